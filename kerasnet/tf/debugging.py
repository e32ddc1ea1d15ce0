"""Assertions that work in traced code."""

from kerasnet_core.ops.debugging import *

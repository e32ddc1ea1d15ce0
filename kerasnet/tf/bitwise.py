"""Ops on the bits of integers."""

from kerasnet_core.ops.math.bitwise import *

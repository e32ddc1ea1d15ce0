"""Fourier transforms, frames and windows."""

from kerasnet_core.ops.signal import *

"""Fourier transforms, frames and windows."""

from kerasnet_core.ops.signal.fourier import *
from kerasnet_core.ops.signal.frames import *
from kerasnet_core.ops.signal.spectrograms import *

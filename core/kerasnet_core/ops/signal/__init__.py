"""Fourier transforms, and the frames and windows that go with them."""

from kerasnet_core.ops.signal.fourier import *
from kerasnet_core.ops.signal.frames import *
from kerasnet_core.ops.signal.spectrograms import *

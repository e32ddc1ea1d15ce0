"""Linear algebra. An op on matrices takes the last two axes, and the axes before them as a batch."""

from kerasnet_core.ops.linalg.products import *

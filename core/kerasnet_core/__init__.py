"""TensorFlow's C runtime from Python. `kerasnet.tf` offers it under TensorFlow's names."""

from kerasnet_core import eager, ops

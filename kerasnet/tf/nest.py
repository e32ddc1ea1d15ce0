"""`tf.nest`."""

from kerasnet_core.nest import *

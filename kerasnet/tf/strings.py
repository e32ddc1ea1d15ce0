"""`tf.strings`."""

from kerasnet_core.ops.strings import *

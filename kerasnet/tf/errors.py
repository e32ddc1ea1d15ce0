"""`tf.errors`."""

from kerasnet_core.errors import *

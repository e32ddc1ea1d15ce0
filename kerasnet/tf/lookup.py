"""`tf.lookup`."""

from kerasnet_core.lookup import *

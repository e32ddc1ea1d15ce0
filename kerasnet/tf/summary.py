"""`tf.summary`."""

from kerasnet_core.summary import *

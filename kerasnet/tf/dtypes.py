"""`tf.dtypes`."""

from kerasnet_core.dtypes import *

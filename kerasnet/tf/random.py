"""`tf.random`."""

from kerasnet_core.ops.random.generator import *
from kerasnet_core.ops.random.stateful import *
from kerasnet_core.ops.random.stateless import *

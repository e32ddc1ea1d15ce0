"""`tf.sparse`."""

from kerasnet_core.ops.sparse import *
from kerasnet_core.sparse import SparseTensor as SparseTensor

"""The ops that neural networks are made of."""

from kerasnet_core.ops.nn.activations import *
from kerasnet_core.ops.nn.convolutions import *
from kerasnet_core.ops.nn.features import *
from kerasnet_core.ops.nn.losses import *
from kerasnet_core.ops.nn.normalization import *
from kerasnet_core.ops.nn.pooling import *

"""The ops that neural networks are made of."""

from kerasnet.ops.nn.activations import *
from kerasnet.ops.nn.attention import *
from kerasnet.ops.nn.classes import *
from kerasnet.ops.nn.convolutions import *
from kerasnet.ops.nn.normalization import *
from kerasnet.ops.nn.pooling import *

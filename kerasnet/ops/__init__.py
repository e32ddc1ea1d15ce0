"""Functions of tensors, under NumPy's names where it has them. Each takes symbolic tensors too."""

from kerasnet.ops import image, linalg, nn, numpy, operators
from kerasnet.ops.control_flow import *
from kerasnet.ops.core import *
from kerasnet.ops.linalg import *
from kerasnet.ops.math import *
from kerasnet.ops.nn import *
from kerasnet.ops.numpy import *
from kerasnet.ops.signal import *

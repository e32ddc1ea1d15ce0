"""Linear algebra."""

from kerasnet.tf.symbolic_calls import accept_symbolic as _accept_symbolic
from kerasnet_core.ops.array import eye
from kerasnet_core.ops.linalg.decompositions import *
from kerasnet_core.ops.linalg.diagonals import *
from kerasnet_core.ops.linalg.norms import global_norm, norm, normalize
from kerasnet_core.ops.linalg.products import *
from kerasnet_core.ops.linalg.solvers import *
from kerasnet_core.ops.math import l2_normalize

_accept_symbolic(globals(), "tf_linalg")

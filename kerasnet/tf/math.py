"""Arithmetic on tensors."""

from kerasnet.tf.symbolic_calls import accept_symbolic as _accept_symbolic
from kerasnet_core.ops.math.arithmetic import *
from kerasnet_core.ops.math.comparisons import *
from kerasnet_core.ops.math.complex_numbers import *
from kerasnet_core.ops.math.functions import *
from kerasnet_core.ops.math.reductions import *
from kerasnet_core.ops.math.segments import *
from kerasnet_core.ops.math.sorting import invert_permutation, top_k
from kerasnet_core.ops.nn import in_top_k, log_softmax, softmax, softplus, softsign, zero_fraction

_accept_symbolic(globals(), "tf_math")

"""The ops that TensorFlow offers at its top level."""

from kerasnet.tf import bitwise
from kerasnet.tf.symbolic_calls import accept_symbolic as _accept_symbolic
from kerasnet_core.ops.array.copying import *
from kerasnet_core.ops.array.creation import *
from kerasnet_core.ops.array.gathering import *
from kerasnet_core.ops.array.joining import *
from kerasnet_core.ops.array.reshaping import *
from kerasnet_core.ops.array.sizes import *
from kerasnet_core.ops.array.slicing import *
from kerasnet_core.ops.debugging import Assert, assert_equal, assert_greater, assert_less, assert_rank
from kerasnet_core.ops.linalg import clip_by_global_norm, clip_by_norm, eig, eigvals, einsum, matmul, norm, tensordot
from kerasnet_core.ops.math import (
    abs,
    acos,
    acosh,
    add,
    add_n,
    argmax,
    argmin,
    argsort,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    clip_by_value,
    complex,
    cos,
    cosh,
    cumsum,
    divide,
    equal,
    exp,
    floor,
    greater,
    greater_equal,
    histogram_fixed_width,
    less,
    less_equal,
    logical_and,
    logical_not,
    logical_or,
    maximum,
    minimum,
    multiply,
    negative,
    not_equal,
    pow,
    realdiv,
    reduce_all,
    reduce_any,
    reduce_logsumexp,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
    round,
    scalar_mul,
    searchsorted,
    sigmoid,
    sign,
    sin,
    sinh,
    sort,
    sqrt,
    square,
    subtract,
    tan,
    tanh,
    truediv,
    truncatediv,
    truncatemod,
    unique,
    unique_with_counts,
)
from kerasnet_core.ops.printing import print
from kerasnet_core.ops.strings import as_string

newaxis = None

_accept_symbolic(globals(), "tf")

"""The ops that TensorFlow offers at its top level."""

from kerasnet.tf.symbolic_calls import accept_symbolic as _accept_symbolic
from kerasnet_core.ops.array.copying import *
from kerasnet_core.ops.array.creation import *
from kerasnet_core.ops.array.gathering import *
from kerasnet_core.ops.array.joining import *
from kerasnet_core.ops.array.reshaping import *
from kerasnet_core.ops.array.sizes import *
from kerasnet_core.ops.array.slicing import *
from kerasnet_core.ops.debugging import Assert as Assert
from kerasnet_core.ops.debugging import assert_equal as assert_equal
from kerasnet_core.ops.debugging import assert_greater as assert_greater
from kerasnet_core.ops.debugging import assert_less as assert_less
from kerasnet_core.ops.debugging import assert_rank as assert_rank
from kerasnet_core.ops.linalg import clip_by_global_norm as clip_by_global_norm
from kerasnet_core.ops.linalg import clip_by_norm as clip_by_norm
from kerasnet_core.ops.linalg import eig as eig
from kerasnet_core.ops.linalg import eigvals as eigvals
from kerasnet_core.ops.linalg import einsum as einsum
from kerasnet_core.ops.linalg import matmul as matmul
from kerasnet_core.ops.linalg import norm as norm
from kerasnet_core.ops.linalg import tensordot as tensordot
from kerasnet_core.ops.math import abs as abs
from kerasnet_core.ops.math import acos as acos
from kerasnet_core.ops.math import acosh as acosh
from kerasnet_core.ops.math import add as add
from kerasnet_core.ops.math import add_n as add_n
from kerasnet_core.ops.math import argmax as argmax
from kerasnet_core.ops.math import argmin as argmin
from kerasnet_core.ops.math import argsort as argsort
from kerasnet_core.ops.math import asin as asin
from kerasnet_core.ops.math import asinh as asinh
from kerasnet_core.ops.math import atan as atan
from kerasnet_core.ops.math import atan2 as atan2
from kerasnet_core.ops.math import atanh as atanh
from kerasnet_core.ops.math import clip_by_value as clip_by_value
from kerasnet_core.ops.math import complex as complex
from kerasnet_core.ops.math import cos as cos
from kerasnet_core.ops.math import cosh as cosh
from kerasnet_core.ops.math import cumsum as cumsum
from kerasnet_core.ops.math import divide as divide
from kerasnet_core.ops.math import equal as equal
from kerasnet_core.ops.math import exp as exp
from kerasnet_core.ops.math import floor as floor
from kerasnet_core.ops.math import greater as greater
from kerasnet_core.ops.math import greater_equal as greater_equal
from kerasnet_core.ops.math import histogram_fixed_width as histogram_fixed_width
from kerasnet_core.ops.math import less as less
from kerasnet_core.ops.math import less_equal as less_equal
from kerasnet_core.ops.math import logical_and as logical_and
from kerasnet_core.ops.math import logical_not as logical_not
from kerasnet_core.ops.math import logical_or as logical_or
from kerasnet_core.ops.math import maximum as maximum
from kerasnet_core.ops.math import minimum as minimum
from kerasnet_core.ops.math import multiply as multiply
from kerasnet_core.ops.math import negative as negative
from kerasnet_core.ops.math import not_equal as not_equal
from kerasnet_core.ops.math import pow as pow
from kerasnet_core.ops.math import realdiv as realdiv
from kerasnet_core.ops.math import reduce_all as reduce_all
from kerasnet_core.ops.math import reduce_any as reduce_any
from kerasnet_core.ops.math import reduce_logsumexp as reduce_logsumexp
from kerasnet_core.ops.math import reduce_max as reduce_max
from kerasnet_core.ops.math import reduce_mean as reduce_mean
from kerasnet_core.ops.math import reduce_min as reduce_min
from kerasnet_core.ops.math import reduce_prod as reduce_prod
from kerasnet_core.ops.math import reduce_sum as reduce_sum
from kerasnet_core.ops.math import round as round
from kerasnet_core.ops.math import scalar_mul as scalar_mul
from kerasnet_core.ops.math import searchsorted as searchsorted
from kerasnet_core.ops.math import sigmoid as sigmoid
from kerasnet_core.ops.math import sign as sign
from kerasnet_core.ops.math import sin as sin
from kerasnet_core.ops.math import sinh as sinh
from kerasnet_core.ops.math import sort as sort
from kerasnet_core.ops.math import sqrt as sqrt
from kerasnet_core.ops.math import square as square
from kerasnet_core.ops.math import subtract as subtract
from kerasnet_core.ops.math import tan as tan
from kerasnet_core.ops.math import tanh as tanh
from kerasnet_core.ops.math import truediv as truediv
from kerasnet_core.ops.math import truncatediv as truncatediv
from kerasnet_core.ops.math import truncatemod as truncatemod
from kerasnet_core.ops.math import unique as unique
from kerasnet_core.ops.math import unique_with_counts as unique_with_counts
from kerasnet_core.ops.printing import print as print
from kerasnet_core.ops.strings import as_string as as_string

newaxis = None

_accept_symbolic(globals(), "tf")

"""The core under TensorFlow's names: `from kerasnet import tf`."""

import sys as _sys

import kerasnet as keras
from kerasnet import initializers, losses, metrics, optimizers
from kerasnet import unsupported as _unsupported
from kerasnet.tf import (
    bitwise,
    compat,
    config,
    data,
    debugging,
    distribute,
    dtypes,
    errors,
    image,
    io,
    linalg,
    lookup,
    math,
    nest,
    nn,
    random,
    saved_model,
    signal,
    sparse,
    strings,
    summary,
    test,
    train,
    version,
)
from kerasnet.tf.aliases import *
from kerasnet.tf.graphs import *
from kerasnet.tf.housekeeping import *
from kerasnet.tf.python_calls import *
from kerasnet_core.autodiff import GradientTape, IndexedSlices, custom_gradient
from kerasnet_core.control_flow import *
from kerasnet_core.dispatch import constant, control_dependencies, convert_to_tensor, executing_eagerly, init_scope
from kerasnet_core.dtypes import *
from kerasnet_core.function import function
from kerasnet_core.shapes import TensorShape, TensorSpec
from kerasnet_core.sparse import SparseTensor, SparseTensorSpec
from kerasnet_core.tensor import Tensor
from kerasnet_core.tensor import static_value as get_static_value
from kerasnet_core.variable import Variable

Module = train.Module
constant_initializer = initializers.Constant
ones_initializer = initializers.Ones
zeros_initializer = initializers.Zeros
random_normal_initializer = initializers.RandomNormal
random_uniform_initializer = initializers.RandomUniform

__version__: str
"""The runtime's version. Reading it loads the library."""


def _lazy_name(name: str) -> str:
    if name != "__version__":
        raise AttributeError(name)
    return version.VERSION


vars()["__getattr__"] = _lazy_name  # Out of a type checker's sight, or it would accept every name.
_unsupported.explain_missing_names(_sys.modules[__name__])

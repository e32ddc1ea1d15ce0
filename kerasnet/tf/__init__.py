"""The core under TensorFlow's names: `from kerasnet import tf`."""

from kerasnet.tf import (
    bitwise,
    compat,
    config,
    data,
    debugging,
    dtypes,
    errors,
    image,
    io,
    linalg,
    math,
    nest,
    nn,
    random,
    signal,
    sparse,
    strings,
    test,
    version,
)
from kerasnet.tf.aliases import *
from kerasnet.tf.graphs import *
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

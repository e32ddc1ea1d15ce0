"""The Keras API on TensorFlow's C runtime. Importing it does not start the runtime."""

from kerasnet import (
    activations,
    callbacks,
    config,
    constraints,
    datasets,
    initializers,
    layers,
    losses,
    metrics,
    mixed_precision,
    models,
    ops,
    optimizers,
    random,
    regularizers,
    utils,
)
from kerasnet.config import DTypePolicy
from kerasnet.initializers import Initializer
from kerasnet.layers import Input, InputSpec, Layer
from kerasnet.losses import Loss
from kerasnet.metrics import Metric
from kerasnet.models import Model, Sequential
from kerasnet.optimizers import Optimizer
from kerasnet.regularizers import Regularizer
from kerasnet.symbolic import KerasTensor, Operation
from kerasnet.variables import Variable, name_scope

__version__ = config.KERAS_VERSION
"""The version of the Keras API that kerasnet follows, since that is what scripts check."""

"""Metrics: measures of a model that add up over batches, and the functions behind the simple ones."""

from kerasnet.losses import (
    BCE,
    KLD,
    MAE,
    MAPE,
    MSE,
    MSLE,
    bce,
    binary_crossentropy,
    binary_focal_crossentropy,
    categorical_crossentropy,
    categorical_focal_crossentropy,
    categorical_hinge,
    hinge,
    huber,
    kl_divergence,
    kld,
    kullback_leibler_divergence,
    log_cosh,
    logcosh,
    mae,
    mape,
    mean_absolute_error,
    mean_absolute_percentage_error,
    mean_squared_error,
    mean_squared_logarithmic_error,
    mse,
    msle,
    poisson,
    sparse_categorical_crossentropy,
    squared_hinge,
)
from kerasnet.metrics.accuracies import *
from kerasnet.metrics.confusion import *
from kerasnet.metrics.curves import *
from kerasnet.metrics.f_scores import *
from kerasnet.metrics.iou import *
from kerasnet.metrics.mean_losses import *
from kerasnet.metrics.means import *
from kerasnet.metrics.metric import *
from kerasnet.metrics.regression import *
from kerasnet.serialization import Catalog

_catalog = Catalog("keras.metrics", "a metric", globals())
get, serialize, deserialize = _catalog.get, _catalog.serialize, _catalog.deserialize

"""`tf.compat.v1`: graphs and sessions as TensorFlow 1 spelled them. Any other name is the one in `tf`."""

import sys as _sys
from typing import Any as _Any

from kerasnet.tf.compat.v1 import logging, nn, train
from kerasnet.tf.compat.v1.placeholders import *
from kerasnet.tf.compat.v1.variables import *
from kerasnet.tf.data import v1 as data
from kerasnet_core.capi.protos import AttrValue, ConfigProto, GPUOptions, GraphDef, NodeDef, RunOptions
from kerasnet_core.graph.defaults import (
    disable_eager_execution,
    enable_eager_execution,
    get_default_graph,
    reset_default_graph,
)
from kerasnet_core.session import InteractiveSession, Session, get_default_session
from kerasnet_core.sparse import SparseTensorValue

disable_v2_behavior = disable_eager_execution


def __getattr__(name: str) -> _Any:
    # `tf` is this package's parent, so it is always loaded first, but not yet filled when this module runs.
    parent = _sys.modules["kerasnet.tf"]
    if (name.startswith("_") and name != "__version__") or not hasattr(parent, name):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(parent, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *dir(_sys.modules["kerasnet.tf"])})

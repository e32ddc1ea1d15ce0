"""`tf.distribute`."""

from kerasnet.distribute import (
    CommunicationOptions,
    MirroredStrategy,
    MultiWorkerMirroredStrategy,
    OneDeviceStrategy,
    ReduceOp,
    Strategy,
    get_strategy,
)
from kerasnet.tf.distribute import experimental

__all__ = [
    "CommunicationOptions",
    "MirroredStrategy",
    "MultiWorkerMirroredStrategy",
    "OneDeviceStrategy",
    "ReduceOp",
    "Strategy",
    "experimental",
    "get_strategy",
]

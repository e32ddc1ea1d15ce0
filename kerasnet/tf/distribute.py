"""`tf.distribute`."""

from types import SimpleNamespace as _Namespace

from kerasnet.distribute import (
    CommunicationOptions,
    MirroredStrategy,
    MultiWorkerMirroredStrategy,
    OneDeviceStrategy,
    ReduceOp,
    Strategy,
    get_strategy,
)

experimental = _Namespace(
    CommunicationOptions=CommunicationOptions, MultiWorkerMirroredStrategy=MultiWorkerMirroredStrategy
)

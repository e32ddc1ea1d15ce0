"""The runtime's switch between the fastest kernels and those that repeat bit for bit."""

from kerasnet_core.capi.binding import api, declare

# This is `tsl::EnableOpDeterminism(bool)`. The C API has only an environment variable, which is read just once.
declare("void _ZN3tsl19EnableOpDeterminismEb(bool)")


def enable_op_determinism() -> None:
    """From now on every kernel gives the same result for the same inputs, and one that cannot raises.

    Datasets then keep their order, and GPUs may be slower. Random draws also need `keras.utils.set_random_seed`.
    """
    api._ZN3tsl19EnableOpDeterminismEb(True)

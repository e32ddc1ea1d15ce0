"""`tf.version`: that of the C runtime, which is loaded when one of these is first read."""

from typing import Any

from kerasnet_core.capi import runtime, signatures

__all__ = ["GRAPH_DEF_VERSION", "VERSION"]

VERSION: str
GRAPH_DEF_VERSION: int


def _lazy_name(name: str) -> Any:
    if name == "VERSION":
        return runtime.version()
    if name == "GRAPH_DEF_VERSION":
        return signatures.graph_def_version()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


vars()["__getattr__"] = _lazy_name  # Out of a type checker's sight, or it would accept every name.

"""`tf.version`: that of the C runtime, which is loaded when one of these is first read."""

from typing import Any

from kerasnet_core.capi import runtime, signatures

__all__ = ["GRAPH_DEF_VERSION", "VERSION"]

VERSION: str
GRAPH_DEF_VERSION: int


def __getattr__(name: str) -> Any:
    if name == "VERSION":
        return runtime.version()
    if name == "GRAPH_DEF_VERSION":
        return signatures.graph_def_version()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""The process's one eager context, started on first use and never deleted, and its devices."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from kerasnet_core.capi import protos
from kerasnet_core.capi.binding import Owned, api, declare

declare("""
    ptr TFE_NewContextOptions()
    void TFE_DeleteContextOptions(ptr)
    void TFE_ContextOptionsSetConfig(ptr, str, size, status)
    ptr TFE_NewContext(ptr, status)
    ptr TFE_ContextListDevices(ptr, status)
    void TF_DeleteDeviceList(ptr)
    int TF_DeviceListCount(ptr)
    str TF_DeviceListName(ptr, int, status)
    str TF_DeviceListType(ptr, int, status)
    int64 TF_DeviceListMemoryBytes(ptr, int, status)
""")

_MAX_COUNT = 1024  # Of threads or devices. The runtime crashes when the system refuses it a thread.

config = protos.ConfigProto(allow_soft_placement=True)
when_starting: list[Callable[[int], None]] = []  # Given the context before any op can use it.
_lock = threading.Lock()
_context = 0


def context() -> int:
    """The `TFE_Context`. The first call starts the runtime, which fixes `config`."""
    global _context
    if not _context:
        with _lock:
            if not _context:
                options = Owned(api.TFE_NewContextOptions(), "TFE_DeleteContextOptions")
                serialized = config.SerializeToString()
                api.TFE_ContextOptionsSetConfig(options, serialized, len(serialized))
                started = api.TFE_NewContext(options)
                for prepare in when_starting:
                    prepare(started)
                _context = started
    return _context


def has_started() -> bool:
    return bool(_context)


def configure(**fields: Any) -> None:
    """Replaces fields of the `ConfigProto` that the runtime will start with."""
    changed = protos.parsed(protos.ConfigProto, config)
    for field in fields:
        changed.ClearField(field)
    changed.MergeFrom(protos.ConfigProto(**fields))
    require_feasible(changed)
    if has_started() and changed != config:
        raise RuntimeError(f"{', '.join(fields)} can only be set before the first tensor or session is made.")
    config.CopyFrom(changed)


def require_feasible(settings: Any) -> None:
    """Refuses a `ConfigProto` with numbers of threads or devices that the runtime could not start."""
    require_count("intra_op_parallelism_threads", settings.intra_op_parallelism_threads)
    # A negative number here asks for no pool at all.
    require_count("inter_op_parallelism_threads", max(settings.inter_op_parallelism_threads, 0))
    for device_type, count in settings.device_count.items():
        require_count(f"The number of {device_type} devices", count)


def require_count(what: str, count: int) -> None:
    """Refuses a number of threads or devices that the runtime could not start."""
    if not 0 <= count <= _MAX_COUNT:
        raise ValueError(f"{what} cannot be negative or above {_MAX_COUNT:,}, but got {count:,}.")


def version() -> str:
    return str(api.TF_Version().decode())


class Device(NamedTuple):
    """A device of the runtime. `memory_limit_bytes` is `None` where it has no limit."""

    name: str
    device_type: str
    memory_limit_bytes: int | None

    def __repr__(self) -> str:
        limit = "no memory limit" if self.memory_limit_bytes is None else f"{self.memory_limit_bytes:,} bytes"
        return f"Device({self.name}, {self.device_type}, {limit})"


def read_devices(pointer: int) -> list[Device]:
    """The entries of a `TF_DeviceList`, which is freed."""
    listed = Owned(pointer, "TF_DeleteDeviceList")
    return [
        Device(
            api.TF_DeviceListName(listed, index).decode(),
            api.TF_DeviceListType(listed, index).decode(),
            max(api.TF_DeviceListMemoryBytes(listed, index), 0) or None,
        )
        for index in range(api.TF_DeviceListCount(listed))
    ]


def devices() -> list[Device]:
    return read_devices(api.TFE_ContextListDevices(context()))

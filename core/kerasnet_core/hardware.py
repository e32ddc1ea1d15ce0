"""The machine's devices, and the settings that decide how the runtime will use them."""

import ctypes
import dataclasses
import functools
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

from kerasnet_core.capi import runtime

_COUNT_GPUS = """
from kerasnet_core.capi import runtime
runtime.configure(gpu_options={"allow_growth": True})
print(sum(device.device_type == "GPU" for device in runtime.devices()))
"""


class PhysicalDevice(NamedTuple):
    """A processor of the machine."""

    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    """A device that ops can be placed on. A physical device may be split into several."""

    name: str
    device_type: str


class LogicalDeviceConfiguration(NamedTuple):
    """One share of a physical device. `memory_limit` is in megabytes, and only for a GPU."""

    memory_limit: float | None = None


@dataclasses.dataclass(frozen=True)
class _Choices:
    hidden: frozenset[PhysicalDevice] = frozenset()
    shares: dict[PhysicalDevice, list[LogicalDeviceConfiguration]] = dataclasses.field(default_factory=dict)


_choices = _Choices()


def count_gpus_in_a_child() -> int:
    """The runtime lists devices only once it has started, which fixes their settings, so another process asks."""
    child = subprocess.run([sys.executable, "-c", _COUNT_GPUS], capture_output=True, text=True)
    if child.returncode:
        raise RuntimeError(f"The GPUs could not be listed:\n{child.stderr}")
    return int(child.stdout.split()[-1])


@functools.cache
def _gpu_count() -> int:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    return count_gpus_in_a_child()


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The processor and the usable GPUs, or those of one type. This does not start the runtime."""
    counts = {"CPU": 1, "GPU": 0 if device_type == "CPU" else _gpu_count()}
    kinds = [kind for kind in counts if device_type in (None, kind)]
    return [PhysicalDevice(f"/physical_device:{kind}:{index}", kind) for kind in kinds for index in range(counts[kind])]


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    """The devices that ops can be placed on. This starts the runtime, which fixes them."""
    devices = [each for each in runtime.devices() if device_type in (None, each.device_type)]
    return [LogicalDevice(each.name[each.name.index("/device:") :], each.device_type) for each in devices]


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The physical devices that the runtime may use."""
    return [device for device in list_physical_devices(device_type) if device not in _choices.hidden]


def set_visible_devices(devices: PhysicalDevice | Sequence[PhysicalDevice], device_type: str | None = None) -> None:
    """Hides the physical devices of `device_type`, or of every type, that are not among `devices`."""
    visible = {_known(device) for device in ([devices] if isinstance(devices, PhysicalDevice) else devices)}
    if any(device_type not in (None, device.device_type) for device in visible):
        raise ValueError(f"Expected only devices of type {device_type}, but got {devices}.")
    # The runtime cannot work without the CPU, so a list that leaves it out hides only the others.
    candidates = {device for device in list_physical_devices(device_type) if device.device_type != "CPU"}
    if device_type == "CPU" and not visible:
        raise ValueError("The CPU cannot be hidden.")
    _choose(dataclasses.replace(_choices, hidden=(_choices.hidden | candidates) - visible))


def get_logical_device_configuration(device: PhysicalDevice) -> list[LogicalDeviceConfiguration] | None:
    """What `set_logical_device_configuration` was given for `device`, if anything."""
    shares = _choices.shares.get(_known(device))
    return shares and list(shares)


def set_logical_device_configuration(
    device: PhysicalDevice, logical_devices: Sequence[LogicalDeviceConfiguration]
) -> None:
    """Splits `device` into one logical device for each configuration."""
    is_gpu = _known(device).device_type == "GPU"
    if not logical_devices or any((each.memory_limit is not None) != is_gpu for each in logical_devices):
        raise ValueError("Expected at least one configuration, each with a memory_limit on a GPU and none on a CPU.")
    _choose(dataclasses.replace(_choices, shares={**_choices.shares, device: list(logical_devices)}))


def get_memory_growth(device: PhysicalDevice) -> bool:
    """Whether the GPU's memory is taken as it is needed, as opposed to all at once."""
    _require_gpu(device)
    return bool(runtime.config.gpu_options.allow_growth)


def set_memory_growth(device: PhysicalDevice, enable: bool) -> None:
    """Takes a GPU's memory as it is needed. The runtime has one such setting for all GPUs."""
    if get_memory_growth(device) != bool(enable):
        _choose(_choices, allow_growth=bool(enable))


def _require_gpu(device: PhysicalDevice) -> None:
    if _known(device).device_type != "GPU":
        raise ValueError(f"Memory growth is a setting of GPUs, but got {device.name}.")


def _known(device: PhysicalDevice) -> PhysicalDevice:
    if device not in list_physical_devices():
        raise ValueError(f"{device!r} is not one of list_physical_devices().")
    return device


def _choose(choices: _Choices, allow_growth: bool | None = None) -> None:
    global _choices
    if choices == _choices and allow_growth is None:
        return
    if runtime.has_started():
        raise RuntimeError("Devices can only be configured before the first tensor or session is made.")
    cpu, *gpus = list_physical_devices()
    visible = [gpu for gpu in gpus if gpu not in choices.hidden]
    limits = [{"memory_limit_mb": [each.memory_limit for each in choices.shares.get(gpu, [])]} for gpu in visible]
    runtime.configure(
        device_count={"CPU": len(choices.shares.get(cpu, [cpu])), "GPU": len(visible)},
        gpu_options={
            "allow_growth": runtime.config.gpu_options.allow_growth if allow_growth is None else allow_growth,
            "visible_device_list": ",".join(str(gpus.index(gpu)) for gpu in visible),
            "experimental": {"virtual_devices": limits if any(gpu in choices.shares for gpu in visible) else []},
        },
    )
    _choices = choices

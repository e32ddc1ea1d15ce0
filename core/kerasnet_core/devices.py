"""Device names, and the block that asks for a device."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from kerasnet_core.dispatch import context, using

_PART = re.compile(
    r"job:(?P<job>[a-z]\w*)|replica:(?P<replica>\d{1,9})|task:(?P<task>\d{1,9})"
    r"|(?:device:|(?=[cg]pu\b))(?P<type>[a-z]\w*)(?::(?:(?P<index>\d{1,9})|\*))?",
    re.IGNORECASE | re.ASCII,
)


@contextlib.contextmanager
def device(device_name: Any) -> Iterator[None]:
    """Runs the ops of a block on a device such as "CPU:1" or "/device:GPU:0".

    What the name leaves out comes from the enclosing block, and `None` lifts that block.
    """
    name = getattr(device_name, "name", device_name)
    if name is not None and not isinstance(name, str):
        raise TypeError(f"A device is given by its name, such as 'CPU:0', but got {device_name!r}.")
    with using(device="" if name is None else _joined(_parts(context.device) | _parts(name))):
        yield


def _parts(name: str) -> dict[str, str]:
    parts: dict[str, str] = {}
    for text in filter(None, name.split("/")):
        match = _PART.fullmatch(text)
        if match is None:
            raise ValueError(f"{name!r} is not a device name. Use one such as 'CPU:0' or '/device:GPU:1'.")
        parts.update((key, value) for key, value in match.groupdict().items() if value is not None)
    return parts


def _joined(parts: dict[str, str]) -> str:
    process = "".join(f"/{key}:{parts[key]}" for key in ("job", "replica", "task") if key in parts)
    return f"{process}/device:{parts['type'].upper()}:{parts.get('index', '*')}" if "type" in parts else process

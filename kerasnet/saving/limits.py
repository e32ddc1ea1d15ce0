"""What a file may ask of its reader."""

import json
from numbers import Integral
from typing import Any

from kerasnet.serialization import Config

FORMAT_KEY = "kerasnet_format"
FORMAT_VERSION = 1

MAX_CONFIG_BYTES = 128 * 2**20
MAX_NESTING = 200
_UNPACKED_ALLOWANCE = 256 * 2**20
_UNPACKED_RATIO = 100


def check_version(version: Any) -> None:
    """Refuses the files of later releases. Keras's own have no version of ours."""
    if not isinstance(version, Integral | None):
        raise ValueError(f"It is damaged: its {FORMAT_KEY} is {version!r}, which is no version.")
    if version is not None and int(version) > FORMAT_VERSION:
        raise ValueError(
            f"It is in kerasnet's format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade kerasnet."
        )


def check_unpacked_size(unpacked: int, stored: int) -> None:
    if unpacked > _UNPACKED_ALLOWANCE + _UNPACKED_RATIO * stored:
        raise ValueError(
            f"Its {stored:,} bytes would unpack to {unpacked:,}. The limit is {_UNPACKED_RATIO} times the size of the "
            f"file, plus {_UNPACKED_ALLOWANCE // 2**20} MiB. Store it without compression."
        )


def check_config_size(size: int) -> None:
    if size > MAX_CONFIG_BYTES:
        raise ValueError(
            f"The config takes {size:,} bytes, and the limit is {MAX_CONFIG_BYTES // 2**20} MiB. "
            "Large arrays belong in weights."
        )


def parse_config(text: str | bytes) -> Config:
    check_config_size(len(text))
    try:
        config = json.loads(text)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise ValueError(f"The config is not valid JSON: {error}.") from None
    if not isinstance(config, dict):
        raise ValueError(f"A config is a JSON object, but got a {type(config).__name__}.")
    _check_nesting(config)
    return config


def config_text(config: Config, **options: Any) -> str:
    """`config` as JSON. It has the reader's limits, so that nothing is saved that would not load."""
    _check_nesting(config)
    text = json.dumps(config, **options)
    check_config_size(len(text))
    return text


def _check_nesting(config: Config) -> None:
    level: list[Any] = [config]
    for _ in range(MAX_NESTING):
        inner = (each for outer in level for each in (outer.values() if isinstance(outer, dict) else outer))
        if not (level := [each for each in inner if isinstance(each, dict | list | tuple)]):
            return
    raise _too_deep()


def _too_deep() -> ValueError:
    return ValueError(f"The config nests more than {MAX_NESTING} levels deep, which is the limit.")

"""What a file may ask of its reader."""

import inspect
import json
from typing import Any

from kerasnet import metrics
from kerasnet.layers.layer import Layer
from kerasnet.serialization import Config, dicts_in, get_registered_object

__all__: list[str] = []

FORMAT_KEY = "kerasnet_format"
FORMAT_VERSION = 1

MAX_CONFIG_BYTES = 128 * 2**20
MAX_NESTING = 200
MAX_NEW_WEIGHTS = 2**31
MAX_METRIC_STATE = 2**28
_COST_OF_A_THRESHOLD = 32  # In numbers. It has four counts, and is itself in lists of Python's.
_UNPACKED_ALLOWANCE = 256 * 2**20
_UNPACKED_RATIO = 100


def check_version(version: Any) -> None:
    """Refuses the files of later releases. Keras's own have no version of ours."""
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


def check_new_weights(model: Layer) -> None:
    """For a config that comes without weights, so that no file vouches for their size."""
    if (count := sum(weight.shape.num_elements() or 0 for weight in model.weights)) > MAX_NEW_WEIGHTS:
        raise ValueError(f"Its weights would hold {count:,} numbers, and the limit is {MAX_NEW_WEIGHTS:,}.")


def check_metric_state(config: Config) -> None:
    """A metric allocates in its constructor, and no file holds its state to compare the size with."""
    total = 0
    for entry in filter(_is_metric, dicts_in(config)):
        given = {key: abs(size) for key, size in entry["config"].items() if isinstance(size, int | float)}
        total += given.get("num_classes", 0) ** 2
        total += given.get("num_thresholds", 200) * given.get("num_labels", 1) * _COST_OF_A_THRESHOLD
        if total > MAX_METRIC_STATE:
            raise ValueError(
                f"With {entry['class_name']}, its metrics would hold {total:,} numbers, and the limit is "
                f"{MAX_METRIC_STATE:,}. To load it without those of compile, pass compile=False."
            )


def _is_metric(entry: Config) -> bool:
    if not isinstance(entry.get("config"), dict):
        return False
    names = [name for name in map(entry.get, ("registered_name", "class_name")) if isinstance(name, str)]
    found = [*map(get_registered_object, names), *map(metrics._catalog.find, names)]
    return any(inspect.isclass(each) and issubclass(each, metrics.Metric) for each in found)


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

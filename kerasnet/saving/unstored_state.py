"""A limit on what a config makes apart from weights. No file holds that, so no file's size vouches for it."""

import inspect
from collections.abc import Callable
from typing import Any

from kerasnet import layers, metrics
from kerasnet.serialization import Config, dicts_in, get_registered_object

MAX_NUMBERS = 2**28

# By argument: about how many numbers' worth of memory it takes, given the object's sizes and the batch size.
_COSTS: dict[str, Callable[[Config], float]] = {
    "num_classes": lambda sizes: sizes["num_classes"] ** 2,
    "num_thresholds": lambda sizes: sizes["num_thresholds"] * (32 + 4 * sizes.get("num_labels", 0)),
    "num_oov_indices": lambda sizes: sizes["num_oov_indices"] * 8,
    "ngrams": lambda sizes: sizes["ngrams"] * 2**20,  # Each width has ops of its own.
    "stateful": lambda sizes: sizes["stateful"] * sizes["batch"] * sizes.get("units", 1) * 2,
}


def check_unstored_state(config: Config) -> None:
    batch, total = max(map(_batch_size, dicts_in(config))), 0.0
    for entry in dicts_in(config):
        sizes = _sizes_in(entry.get("config")) | {"batch": batch}
        for argument in sizes.keys() & _COSTS.keys():
            total += min(_COSTS[argument](sizes), 2 * MAX_NUMBERS) if _has_our_arguments(entry) else 0
            if total > MAX_NUMBERS:
                raise ValueError(
                    f"With {argument}={entry['config'][argument]} in {entry['class_name']}, its metrics and layers "
                    f"would hold more than {MAX_NUMBERS:,} numbers apart from weights, which is the limit."
                )


def _sizes_in(arguments: Any) -> Config:
    given = arguments.items() if isinstance(arguments, dict) else ()
    return {name: value for name, value in given if isinstance(value, int | float) and value > 0}


def _batch_size(arguments: Config) -> float:
    shape = arguments.get("batch_shape") or arguments.get("batch_input_shape")
    return shape[0] if isinstance(shape, list) and isinstance(shape[0], int) else 1


def _has_our_arguments(entry: Config) -> bool:
    """A user's layer may mean anything by `num_classes`, but a user's metric is mostly one of ours with a twist."""
    names = [name for name in map(entry.get, ("registered_name", "class_name")) if isinstance(name, str)]
    if own := next(filter(inspect.isclass, map(get_registered_object, names)), None):
        return issubclass(own, metrics.Metric)
    return any(catalog.find(name) for catalog in (layers._catalog, metrics._catalog) for name in names)

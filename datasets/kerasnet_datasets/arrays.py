"""The shape of what loaders return, and the seeded splits that they share with Keras."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Examples = tuple[Array, Array]
TrainAndTest = tuple[Examples, Examples]


def check_choice(argument: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{argument} must be one of {', '.join(map(repr, choices))}, but got {value!r}.")


def check_test_split(test_split: float) -> None:
    if not 0 <= test_split < 1:
        raise ValueError(f"test_split must be at least 0 and below 1, but got {test_split!r}.")


def shuffled(x: Array, y: Array, random: "np.random.RandomState") -> Examples:
    order = random.permutation(len(x))
    return x[order], y[order]


def split(x: Array, y: Array, test_split: float) -> TrainAndTest:
    size = int(len(x) * (1 - test_split))
    return (x[:size], y[:size]), (x[size:], y[size:])

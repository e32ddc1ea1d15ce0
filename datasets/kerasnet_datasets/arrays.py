"""The shape of what loaders return."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Examples = tuple[Array, Array]
TrainAndTest = tuple[Examples, Examples]

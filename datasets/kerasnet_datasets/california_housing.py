"""House values in California's districts, from the 1990 United States census. By Kelley Pace and Ronald Barry."""

import numpy as np

from kerasnet_datasets.arrays import TrainAndTest, check_choice, check_test_split, shuffled, split
from kerasnet_datasets.pickles import load_npz
from kerasnet_datasets.published import KERAS_ADDRESS, FileName, Source

__all__ = ["load_data"]

SOURCE = Source(
    "california_housing",
    KERAS_ADDRESS,
    {"california_housing.npz": "1a2e3a52e0398de6463aebe6f4a8da34fb21fbb6b934cf88c3425e766f2a1a6f"},
)

_ROWS = {"large": slice(None), "small": slice(600)}


def load_data(
    version: str = "large", path: FileName = "california_housing.npz", test_split: float = 0.2, seed: int | None = 113
) -> TrainAndTest:
    """Eight features of each district, and its median house value in dollars.

    Args:
        version: `"large"` for all 20,640 districts, or `"small"` for the first 600.
        path: The file name in the cache.
        test_split: The share of rows held out.
        seed: Fixes the order of the rows, and so the split.

    Returns `(x_train, y_train), (x_test, y_test)`: features of shape (n, 8) and values of shape (n,).
    """
    check_choice("version", version, _ROWS)
    check_test_split(test_split)
    arrays = load_npz(SOURCE.fetch("california_housing.npz", path))
    rows = _ROWS[version]
    return split(*shuffled(arrays["x"][rows], arrays["y"][rows], np.random.RandomState(seed)), test_split)

"""House values around Boston in the 1970s. By David Harrison and Daniel Rubinfeld, by way of StatLib."""

import numpy as np

from kerasnet_datasets.arrays import TrainAndTest, check_test_split, shuffled, split
from kerasnet_datasets.pickles import load_npz
from kerasnet_datasets.published import KERAS_ADDRESS, FileName, Source

__all__ = ["load_data"]

SOURCE = Source(
    "boston_housing",
    KERAS_ADDRESS,
    {"boston_housing.npz": "f553886a1f8d56431e820c5b82552d9d95cfcb96d1e678153f8839538947dff5"},
)


def load_data(path: FileName = "boston_housing.npz", test_split: float = 0.2, seed: int | None = 113) -> TrainAndTest:
    """Thirteen features of 506 tracts, and the median house value of each in thousands of dollars.

    One feature was built on the premise that racial segregation raises prices. Unless that is your subject,
    use `california_housing`.

    Args:
        path: The file name in the cache.
        test_split: The share of rows held out.
        seed: Fixes the order of the rows, and so the split.

    Returns `(x_train, y_train), (x_test, y_test)`: features of shape (n, 13) and values of shape (n,).
    """
    check_test_split(test_split)
    arrays = load_npz(SOURCE.fetch("boston_housing.npz", path))
    return split(*shuffled(arrays["x"], arrays["y"], np.random.RandomState(seed)), test_split)

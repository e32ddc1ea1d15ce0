"""QMNIST: MNIST rebuilt from NIST Special Database 19, with its 50,000 lost test digits and their writers.

By Chhavi Yadav and Léon Bottou, under a BSD-style licence.
"""

import numpy as np

from kerasnet_datasets.arrays import Examples, TrainAndTest, check_choice
from kerasnet_datasets.idx import load_idx
from kerasnet_datasets.mnist import get_label_names
from kerasnet_datasets.published import Source

__all__ = ["get_label_names", "load_data", "load_nist"]

SOURCE = Source(
    "qmnist",
    "https://raw.githubusercontent.com/facebookresearch/qmnist/master/",
    {
        "qmnist-train-images-idx3-ubyte.gz": "ed72d4157d28c017586c42bc6afe6370",
        "qmnist-train-labels-idx2-int.gz": "0058f8dd561b90ffdd0f734c6a30e5e4",
        "qmnist-test-images-idx3-ubyte.gz": "1394631089c404de565df7b7aeaf9412",
        "qmnist-test-labels-idx2-int.gz": "5b5b05890a5e13444e108efe57b788aa",
        "xnist-images-idx3-ubyte.xz": "7f124b3b8ab81486c9d8c2749c17f834",
        "xnist-labels-idx2-int.xz": "5ed0e788978e45d4a8bd4b7caec3d79d",
    },
    cache_subdir="datasets/qmnist",
)

_TEST_ROWS = {"test": slice(None), "test10k": slice(10_000), "test50k": slice(10_000, None)}


def load_data(test_set: str = "test", extended_labels: bool = False) -> TrainAndTest:
    """QMNIST's 60,000 training digits and its test digits.

    Args:
        test_set: `"test"` for all 60,000, `"test10k"` for those that MNIST has, or `"test50k"` for the rest.
        extended_labels: Whether each label is the whole int32 row of 8 columns: class, NIST series, writer,
            index within the writer, NIST class code, index within NIST, duplicate, and one unused.

    Returns `(x_train, y_train), (x_test, y_test)`: uint8 images of shape (n, 28, 28), and uint8 labels of shape
    (n,) or extended ones of shape (n, 8).
    """
    check_choice("test_set", test_set, _TEST_ROWS)
    train = _load("qmnist-train", "gz", extended_labels)
    x_test, y_test = _load("qmnist-test", "gz", extended_labels)
    rows = _TEST_ROWS[test_set]
    return train, (x_test[rows], y_test[rows])


def load_nist(extended_labels: bool = False) -> Examples:
    """All 402,953 NIST digits as one pair `(x, y)`, with shapes and `extended_labels` as in `load_data`."""
    return _load("xnist", "xz", extended_labels)


def _load(stem: str, ending: str, extended_labels: bool) -> Examples:
    images = load_idx(SOURCE.fetch(f"{stem}-images-idx3-ubyte.{ending}"))
    labels = load_idx(SOURCE.fetch(f"{stem}-labels-idx2-int.{ending}"))
    return images, labels if extended_labels else labels[:, 0].astype(np.uint8)

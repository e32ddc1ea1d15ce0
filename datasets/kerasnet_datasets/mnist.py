"""MNIST: handwritten digits. By Yann LeCun, Corinna Cortes and Christopher Burges, under CC BY-SA 3.0."""

import string

from kerasnet_datasets.arrays import TrainAndTest
from kerasnet_datasets.pickles import load_npz
from kerasnet_datasets.published import KERAS_ADDRESS, FileName, Source

__all__ = ["get_label_names", "load_data"]

SOURCE = Source(
    "mnist", KERAS_ADDRESS, {"mnist.npz": "731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1"}
)


def load_data(path: FileName = "mnist.npz") -> TrainAndTest:
    """MNIST, cached under the file name `path`.

    Returns `(x_train, y_train), (x_test, y_test)`, all uint8: images of shape (60000, 28, 28) and (10000, 28, 28),
    labels of shape (60000,) and (10000,).
    """
    arrays = load_npz(SOURCE.fetch("mnist.npz", path))
    return (arrays["x_train"], arrays["y_train"]), (arrays["x_test"], arrays["y_test"])


def get_label_names() -> tuple[str, ...]:
    """The digits "0" to "9", by label."""
    return tuple(string.digits)

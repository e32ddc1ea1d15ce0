"""Fashion-MNIST: greyscale pictures of clothing in ten classes.

By Han Xiao, Kashif Rasul and Roland Vollgraf. Copyright 2017 Zalando SE, under the MIT licence.
"""

from pathlib import Path

import numpy as np

from kerasnet_datasets.arrays import TrainAndTest

__all__ = ["load_sample"]

SAMPLE = Path(__file__).parent / "sample" / "fashion_mnist.npz"


def load_sample() -> TrainAndTest:
    """A tenth of the set that ships with the package, so it needs no network. Every class is equally frequent.

    Returns `(x_train, y_train), (x_test, y_test)`, all uint8: images of shape (6000, 28, 28) and (1000, 28, 28),
    labels of shape (6000,) and (1000,).
    """
    with np.load(SAMPLE) as arrays:
        return (arrays["x_train"], arrays["y_train"]), (arrays["x_test"], arrays["y_test"])

"""Fashion-MNIST: greyscale pictures of clothing in ten classes.

By Han Xiao, Kashif Rasul and Roland Vollgraf. Copyright 2017 Zalando SE, under the MIT licence.
"""

from pathlib import Path

import numpy as np

from kerasnet_datasets.arrays import TrainAndTest
from kerasnet_datasets.mnist_style import load_mnist_style, mnist_style_source
from kerasnet_datasets.published import KERAS_ADDRESS

__all__ = ["get_label_names", "load_data", "load_sample"]

SAMPLE = Path(__file__).parent / "sample" / "fashion_mnist.npz"
SOURCE = mnist_style_source(
    "fashion_mnist",
    KERAS_ADDRESS,
    hashes=[
        "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
    ],
    content_hashes=[
        "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
        "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
        "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
        "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
    ],
)


def load_data() -> TrainAndTest:
    """Zalando's Fashion-MNIST, whole.

    Returns `(x_train, y_train), (x_test, y_test)`, all uint8: images of shape (60000, 28, 28) and (10000, 28, 28),
    labels of shape (60000,) and (10000,).
    """
    return load_mnist_style(SOURCE)


def load_sample() -> TrainAndTest:
    """A tenth of the set that ships with the package, so it needs no network. Every class is equally frequent.

    Returns `(x_train, y_train), (x_test, y_test)`, all uint8: images of shape (6000, 28, 28) and (1000, 28, 28),
    labels of shape (6000,) and (1000,).
    """
    with np.load(SAMPLE) as arrays:
        return (arrays["x_train"], arrays["y_train"]), (arrays["x_test"], arrays["y_test"])


def get_label_names() -> tuple[str, ...]:
    """The name of each class, by label."""
    return ("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot")

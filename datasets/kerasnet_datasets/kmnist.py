"""Kuzushiji-MNIST: ten characters of cursive Japanese, one from each row of hiragana.

"KMNIST Dataset" (created by CODH), adapted from "Kuzushiji Dataset" (created by NIJL and others),
doi:10.20676/00000341, under CC BY-SA 4.0.
"""

from kerasnet_datasets.arrays import TrainAndTest
from kerasnet_datasets.mnist_style import load_mnist_style, mnist_style_source

__all__ = ["get_label_names", "load_data"]

SOURCE = mnist_style_source(
    "kmnist",
    "http://codh.rois.ac.jp/kmnist/dataset/kmnist/",
    hashes=[
        "bdb82020997e1d708af4cf47b453dcf7",
        "e144d726b3acfaa3e44228e80efcd344",
        "5c965bf0a639b31b8f53240b1b52f4d7",
        "7320c461ea6c1c855c0b718fb2a4b134",
    ],
)


def load_data() -> TrainAndTest:
    """CODH's Kuzushiji-MNIST.

    Returns `(x_train, y_train), (x_test, y_test)`, all uint8: images of shape (60000, 28, 28) and (10000, 28, 28),
    labels of shape (60000,) and (10000,).
    """
    return load_mnist_style(SOURCE)


def get_label_names() -> tuple[str, ...]:
    """The modern form of each character, by label."""
    return tuple("おきすつなはまやれを")

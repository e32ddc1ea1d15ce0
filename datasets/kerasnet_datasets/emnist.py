"""EMNIST: handwritten digits and letters from NIST Special Database 19.

By Gregory Cohen, Saeed Afshar, Jonathan Tapson and André van Schaik; published by NIST.
"""

from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np

from kerasnet_datasets.arrays import Examples, TrainAndTest, check_choice
from kerasnet_datasets.idx import load_idx
from kerasnet_datasets.published import Source

__all__ = ["get_label_names", "load_data"]

SOURCE = Source(
    "emnist",
    "https://biometrics.nist.gov/cs_links/EMNIST/",
    {"gzip.zip": "58c8d27c78d21e728a6bc7b3cc06412e"},
    cache_subdir="datasets/emnist",
)

# The small letters that do not look like their capitals keep a class of their own.
_MERGED = digits + ascii_uppercase + "abdefghnqrt"
_LABEL_NAMES = {
    "byclass": digits + ascii_uppercase + ascii_lowercase,
    "bymerge": _MERGED,
    "balanced": _MERGED,
    "letters": ("", *ascii_lowercase),
    "digits": digits,
    "mnist": digits,
}


def load_data(split: str = "balanced") -> TrainAndTest:
    """One of EMNIST's six splits, with the images upright. All six come in one download of 562 MB.

    Args:
        split: `"byclass"` (62 classes), `"bymerge"` or `"balanced"` (47), `"letters"` (26, labelled from 1 as
            published), `"digits"` or `"mnist"` (10).

    Returns `(x_train, y_train), (x_test, y_test)`, all uint8: images of shape (n, 28, 28), labels of shape (n,).
    """
    check_choice("split", split, _LABEL_NAMES)
    folder = SOURCE.fetch("gzip.zip", "gzip.zip", extract=True) / "gzip"
    return _load(folder, f"emnist-{split}-train"), _load(folder, f"emnist-{split}-test")


def get_label_names(split: str = "balanced") -> tuple[str, ...]:
    """The character of each class of `split`, by label. For `"letters"` the unused label 0 has an empty name."""
    check_choice("split", split, _LABEL_NAMES)
    return tuple(_LABEL_NAMES[split])


def _load(folder: Path, stem: str) -> Examples:
    images = load_idx(folder / f"{stem}-images-idx3-ubyte.gz")
    # They are stored transposed. Turning a few at a time spares a second copy of half a gigabyte.
    for block in np.array_split(images, 64):
        block[:] = block.swapaxes(1, 2).copy()
    return images, load_idx(folder / f"{stem}-labels-idx1-ubyte.gz")

"""The pickled batches in which CIFAR-10 and CIFAR-100 are published."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from kerasnet_datasets.arrays import Examples
from kerasnet_datasets.pickles import load_pickle

DATA_FORMATS = ("channels_last", "channels_first")


def load_batches(paths: Iterable[Path], label_key: str, label_dtype: DTypeLike, data_format: str) -> Examples:
    batches = [load_pickle(path) for path in paths]
    images = [batch[b"data"].reshape(-1, 3, 32, 32) for batch in batches]
    if data_format == "channels_last":
        images = [part.transpose(0, 2, 3, 1) for part in images]
    # Left to itself, concatenate would keep the file's memory order, and every batch drawn later would pay.
    x = np.empty((sum(map(len, images)), *images[0].shape[1:]), np.uint8)
    np.concatenate(images, out=x)
    y = np.concatenate([batch[label_key.encode()] for batch in batches])
    return x, y.astype(label_dtype).reshape(-1, 1)

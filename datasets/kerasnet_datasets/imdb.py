"""The Large Movie Review Dataset: IMDB reviews labelled by sentiment. By Andrew Maas and others, Stanford, 2011."""

import numpy as np

from kerasnet_datasets.arrays import TrainAndTest, shuffled
from kerasnet_datasets.pickles import load_npz
from kerasnet_datasets.published import KERAS_ADDRESS, FileName, Source
from kerasnet_datasets.texts import TextOptions, load_word_index

__all__ = ["get_label_names", "get_word_index", "load_data"]

SOURCE = Source(
    "imdb",
    KERAS_ADDRESS,
    {
        "imdb.npz": "69664113be75683a8fe16e3ed0ab59fda8886cb3cd7ada244f7d9544e4676b9f",
        "imdb_word_index.json": "bfafd718b763782e994055a2d397834f",
    },
)


def load_data(
    path: FileName = "imdb.npz",
    num_words: int | None = None,
    skip_top: int = 0,
    maxlen: int | None = None,
    seed: int | None = 113,
    start_char: int | None = 1,
    oov_char: int | None = 2,
    index_from: int = 3,
) -> TrainAndTest:
    """Reviews as lists of word indices. A word's index is its rank by frequency, from 1, plus `index_from`.

    Args:
        path: The file name in the cache.
        num_words: Indices from this one up are unknown. Defaults to the highest index.
        skip_top: Indices below this one are unknown.
        maxlen: Texts of this many indices or more are left out.
        seed: Fixes the order of the texts.
        start_char: The index put before every text, if not None.
        oov_char: The index that stands for unknown ones; with None they are dropped.
        index_from: What is added to every rank.

    Returns `(x_train, y_train), (x_test, y_test)`, each of shape (25000,): object arrays of lists of ints, and
    integer labels that are 0 for a negative review and 1 for a positive one.
    """
    options = TextOptions(num_words, skip_top, maxlen, start_char, oov_char, index_from)
    arrays = load_npz(SOURCE.fetch("imdb.npz", path))
    random = np.random.RandomState(seed)
    train = shuffled(arrays["x_train"], arrays["y_train"], random)
    test = shuffled(arrays["x_test"], arrays["y_test"], random)
    return options.encode(options.short_enough(*train), options.short_enough(*test))


def get_word_index(path: FileName = "imdb_word_index.json") -> dict[str, int]:
    """Each word's rank, cached under the file name `path`. Add `index_from` to get its index in `load_data`."""
    return load_word_index(SOURCE.fetch("imdb_word_index.json", path))


def get_label_names() -> tuple[str, ...]:
    """The sentiments, by label."""
    return ("negative", "positive")

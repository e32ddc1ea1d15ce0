"""Reuters newswires in 46 topics, from the Reuters-21578 collection of Reuters, Carnegie Group and David Lewis.

Reuters holds the copyright, and allows distribution for research only.
"""

import numpy as np

from kerasnet_datasets.arrays import TrainAndTest, check_test_split, shuffled, split
from kerasnet_datasets.pickles import load_npz
from kerasnet_datasets.published import KERAS_ADDRESS, FileName, Source
from kerasnet_datasets.texts import TextOptions, load_word_index

__all__ = ["get_label_names", "get_word_index", "load_data"]

SOURCE = Source(
    "reuters",
    KERAS_ADDRESS,
    {
        "reuters.npz": "d6586e694ee56d7a4e65172e12b3e987c03096cb01eab99753921ef915959916",
        "reuters_word_index.json": "4d44cc38712099c9e383dc6e5f11a921",
    },
)

_TOPICS = """
    cocoa grain veg-oil earn acq wheat copper housing money-supply coffee
    sugar trade reserves ship cotton carcass crude nat-gas cpi money-fx
    interest gnp meal-feed alum oilseed gold tin strategic-metal livestock retail
    ipi iron-steel rubber heat jobs lei bop zinc orange pet-chem
    dlr gas silver wpi hog lead
"""


def load_data(
    path: FileName = "reuters.npz",
    num_words: int | None = None,
    skip_top: int = 0,
    maxlen: int | None = None,
    test_split: float = 0.2,
    seed: int | None = 113,
    start_char: int | None = 1,
    oov_char: int | None = 2,
    index_from: int = 3,
) -> TrainAndTest:
    """Newswires as lists of word indices. `test_split` is the share held out; the rest is as in `imdb.load_data`.

    Returns `(x_train, y_train), (x_test, y_test)`, by default of shapes (8982,) and (2246,): object arrays of
    lists of ints, and integer labels from 0 to 45.
    """
    check_test_split(test_split)
    options = TextOptions(num_words, skip_top, maxlen, start_char, oov_char, index_from)
    arrays = load_npz(SOURCE.fetch("reuters.npz", path))
    x, y = options.short_enough(*shuffled(arrays["x"], arrays["y"], np.random.RandomState(seed)))
    return options.encode(*split(x, y, test_split))


def get_word_index(path: FileName = "reuters_word_index.json") -> dict[str, int]:
    """Each word's rank, cached under the file name `path`. Add `index_from` to get its index in `load_data`."""
    return load_word_index(SOURCE.fetch("reuters_word_index.json", path))


def get_label_names() -> tuple[str, ...]:
    """The topics, by label."""
    return tuple(_TOPICS.split())

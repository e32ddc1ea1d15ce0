"""Texts stored as lists of word ranks, as IMDB and Reuters are."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kerasnet_datasets.arrays import Array, Examples, TrainAndTest


@dataclass(frozen=True)
class TextOptions:
    """The arguments that both loaders share; `imdb.load_data` describes them."""

    num_words: int | None
    skip_top: int
    maxlen: int | None
    start_char: int | None
    oov_char: int | None
    index_from: int

    def short_enough(self, x: Array, y: Array) -> Examples:
        if not self.maxlen:
            return x, y
        lengths = np.array([len(text) for text in x]) + (self.start_char is not None)
        is_kept = lengths < self.maxlen
        if not is_kept.any():
            raise ValueError(f"No text is shorter than maxlen={self.maxlen}; the shortest has {lengths.min()} indices.")
        return x[is_kept], y[is_kept]

    def encode(self, train: Examples, test: Examples) -> TrainAndTest:
        start = [] if self.start_char is None else [self.start_char]
        texts = [start + [rank + self.index_from for rank in text] for x, _ in (train, test) for text in x]
        # By default Keras ends the vocabulary just below the highest index, and models are sized to match.
        end = self.num_words or max(max(text, default=0) for text in texts)
        first, unknown = self.skip_top, self.oov_char
        for text in texts:
            if unknown is None:
                text[:] = [index for index in text if first <= index < end]
            else:
                text[:] = [index if first <= index < end else unknown for index in text]
        size = len(train[0])
        return (np.array(texts[:size], dtype=object), train[1]), (np.array(texts[size:], dtype=object), test[1])


def load_word_index(path: Path) -> dict[str, int]:
    return dict(json.loads(path.read_bytes()))

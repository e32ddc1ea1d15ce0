"""Draws the bundled sample from the folder that holds Fashion-MNIST's four files, given as the argument."""

import sys

import numpy as np

from kerasnet_datasets.arrays import Examples
from kerasnet_datasets.fashion_mnist import SAMPLE
from kerasnet_datasets.idx import load_idx


def draw_balanced(examples: Examples, per_class: int) -> Examples:
    """`per_class` examples of each class, shuffled."""
    images, labels = examples
    # RandomState's stream is frozen, so every version of NumPy draws the same sample.
    random = np.random.RandomState(0)
    rows = [random.choice(np.flatnonzero(labels == label), per_class, replace=False) for label in np.unique(labels)]
    order = random.permutation(np.concatenate(rows))
    return images[order], labels[order]


def main() -> None:
    train, test = (
        (load_idx(f"{stem}-images-idx3-ubyte.gz"), load_idx(f"{stem}-labels-idx1-ubyte.gz"))
        for stem in (f"{sys.argv[1]}/train", f"{sys.argv[1]}/t10k")
    )
    x_train, y_train = draw_balanced(train, per_class=600)
    x_test, y_test = draw_balanced(test, per_class=100)
    np.savez_compressed(SAMPLE, x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test)


if __name__ == "__main__":
    main()

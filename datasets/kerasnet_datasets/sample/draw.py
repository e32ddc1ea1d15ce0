"""Draws the bundled sample from the whole set: `python -m kerasnet_datasets.sample.draw`."""

import numpy as np

from kerasnet_datasets.arrays import Examples
from kerasnet_datasets.fashion_mnist import SAMPLE, load_data


def draw_balanced(examples: Examples, per_class: int) -> Examples:
    """`per_class` examples of each class, shuffled."""
    images, labels = examples
    # RandomState's stream is frozen, so every version of NumPy draws the same sample.
    random = np.random.RandomState(0)
    rows = [random.choice(np.flatnonzero(labels == label), per_class, replace=False) for label in np.unique(labels)]
    order = random.permutation(np.concatenate(rows))
    return images[order], labels[order]


def main() -> None:
    train, test = load_data()
    x_train, y_train = draw_balanced(train, per_class=600)
    x_test, y_test = draw_balanced(test, per_class=100)
    np.savez_compressed(SAMPLE, x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test)


if __name__ == "__main__":
    main()

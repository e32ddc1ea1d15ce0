"""Tells praise from complaint in made-up reviews. The model takes strings as they are.

"Not" turns the next word round, so counting words is not enough: the convolution reads them in pairs.
"""

import itertools

import numpy as np

import kerasnet as keras
from kerasnet import layers

keras.utils.set_random_seed(0)

THINGS = ["soup", "bread", "coffee", "salad", "cake", "rice"]
GOOD = ["tasty", "fresh", "lovely", "superb", "fine"]
BAD = ["stale", "bland", "awful", "burnt", "soggy"]
FORMS = [
    "The {thing} was {this}, not {that}.",
    "Not {that} at all: {this} {thing}!",
    "I found the {thing} {this} and not {that}.",
    "Their {thing} is not {that}, it is {this}.",
]

reviews = [
    (form.format(thing=thing, this=this, that=that), float(this in GOOD))
    for form, thing, good, bad in itertools.product(FORMS, THINGS, GOOD, BAD)
    for this, that in [(good, bad), (bad, good)]
]
order = np.random.default_rng(0).permutation(len(reviews))
texts, labels = (np.array(column)[order] for column in zip(*reviews, strict=True))
(x_test, x_train), (y_test, y_train) = np.split(texts, [200]), np.split(labels, [200])

vectorize = layers.TextVectorization(output_sequence_length=10)
vectorize.adapt(x_train)

model = keras.Sequential(
    [
        keras.Input((), dtype="string"),
        vectorize,
        layers.Embedding(vectorize.vocabulary_size(), 16),
        layers.Conv1D(32, 2, activation="relu"),
        layers.GlobalMaxPooling1D(),
        layers.Dense(1, activation="sigmoid"),
    ]
)
model.compile(optimizer="adam", loss="binary_crossentropy", metrics=["accuracy"])
model.fit(x_train, y_train, epochs=8)

new_reviews = np.array(["The pie was lovely, not soggy.", "The pie was soggy, not lovely."])
for review, [praise] in zip(new_reviews, model.predict(new_reviews, verbose=0), strict=True):
    print(f"{praise:4.0%} praise: {review}")

loss, accuracy = model.evaluate(x_test, y_test, verbose=0)
print(f"Test accuracy: {accuracy:.3f}")

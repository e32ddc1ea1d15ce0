"""Predicts which parcels arrive late, from a made-up table with columns of numbers and of words.

The table is a dict of columns, as `dict(frame)` makes of a DataFrame. Scaling and encoding are layers of the model,
so it takes raw rows.
"""

import numpy as np

import kerasnet as keras
from kerasnet import layers

keras.utils.set_random_seed(0)
generator = np.random.default_rng(0)


def made_up_parcels(count):
    table = {
        "kilometres": generator.uniform(5, 900, count),
        "kilograms": generator.gamma(2, 3, count),
        "transport": generator.choice(["van", "rail", "air"], count),
    }
    speed = np.select([table["transport"] == "van", table["transport"] == "rail"], [20, 40], 120)
    hours = table["kilometres"] / speed + table["kilograms"] + generator.normal(0, 1, count)
    return table, hours > 18


x_train, y_train = made_up_parcels(4000)
x_test, y_test = made_up_parcels(1000)

inputs, features = {}, []
for name, column in x_train.items():
    is_text = column.dtype.kind == "U"
    encode = layers.StringLookup(output_mode="one_hot") if is_text else layers.Normalization(axis=None)
    encode.adapt(column)
    inputs[name] = keras.Input((1,), dtype="string" if is_text else "float32", name=name)
    features.append(encode(inputs[name]))

hidden = layers.Dense(32, activation="relu")(layers.Concatenate()(features))
model = keras.Model(inputs, layers.Dense(1, activation="sigmoid")(hidden))
model.compile(optimizer=keras.optimizers.Adam(0.01), loss="binary_crossentropy", metrics=["accuracy"])
model.fit(x_train, y_train, epochs=8, validation_split=0.1)

loss, accuracy = model.evaluate(x_test, y_test, verbose=0)
print(f"Accuracy of always giving the commoner answer: {max(y_test.mean(), 1 - y_test.mean()):.3f}")
print(f"Test accuracy: {accuracy:.3f}")

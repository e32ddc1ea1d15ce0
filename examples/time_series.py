"""Forecasts a made-up hourly series six hours ahead, from the two days before, with an LSTM."""

import numpy as np

import kerasnet as keras
from kerasnet import layers

keras.utils.set_random_seed(0)
WINDOW, AHEAD = 48, 6

hours = np.arange(24 * 150)
daily, slower = np.sin(2 * np.pi * hours / 24), np.sin(2 * np.pi * hours / 65)
noise = np.random.default_rng(0).normal(0, 0.1, len(hours))
series = (daily + 0.7 * slower + noise).astype("float32")[:, None]

# The test comes after the training in time. A random split would put nearly equal windows on both sides.
past, future = np.split(series, [24 * 120])


def windows_of(values, shuffle=False):
    targets = values[WINDOW - 1 + AHEAD :]
    return keras.utils.timeseries_dataset_from_array(values, targets, WINDOW, batch_size=64, shuffle=shuffle)


model = keras.Sequential([keras.Input((WINDOW, 1)), layers.LSTM(24), layers.Dense(1)])
model.compile(optimizer=keras.optimizers.Adam(0.01), loss="mse", metrics=["mae"])
model.fit(windows_of(past, shuffle=True), epochs=5)

loss, error = model.evaluate(windows_of(future), verbose=0)
print(f"Mean error of repeating the day before: {np.mean(np.abs(future[24:] - future[:-24])):.3f}")
print(f"Mean error of the model: {error:.3f}")

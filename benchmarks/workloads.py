"""One measurement in this process: `workloads.py LIBRARY WORK DATA_FOLDER [OPTIONS]` prints it as JSON.

The same model code runs on every library. `training.py` starts this file and compares the answers.
"""

import json
import os
import resource
import statistics
import sys
import time
from pathlib import Path

import numpy as np


def load_library(name):
    # Keras imports whichever of these it finds. Hiding them gives each peer its quickest and smallest start.
    needed = {"jax", "scipy", "torch"} if name == "jax" else {name}  # SciPy trips on a hidden torch.
    for optional in {"tensorflow", "jax", "torch", "pandas", "matplotlib", "scipy", "IPython", "tf_keras"} - needed:
        sys.modules[optional] = None
    if name == "kerasnet":
        import kerasnet as keras
    else:
        os.environ["KERAS_BACKEND"] = name
        import keras
    keras.utils.set_random_seed(0)
    return keras


def mlp(layers, x):
    return layers.Dropout(0.2)(layers.Dense(128, activation="relu")(layers.Flatten()(x)))


def convnet(layers, x):
    x = layers.Reshape((28, 28, 1))(x)
    for filters in (32, 64):
        x = layers.MaxPooling2D()(layers.Conv2D(filters, 3, activation="relu")(x))
    return layers.Dropout(0.5)(layers.Flatten()(x))


def lstm(layers, x):
    return layers.LSTM(64)(x)


def transformer(layers, x):
    x = layers.Dense(64)(x)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 16)(x, x))
    x = layers.LayerNormalization()(x + layers.Dense(64)(layers.Dense(128, activation="relu")(x)))
    return layers.GlobalAveragePooling1D()(x)


def embedding(layers, x):
    return layers.GlobalAveragePooling1D()(layers.Embedding(20_000, 64)(x))


def deep_mlp(layers, x):
    x = layers.Flatten()(x)
    for _ in range(6):
        x = layers.ReLU()(layers.BatchNormalization()(layers.Dense(128)(x)))
    return x


def resnet(layers, x):
    x = layers.Conv2D(16, 3, strides=2, padding="same")(layers.Reshape((28, 28, 1))(x))
    for _ in range(3):
        inner = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(16, 3, padding="same")(x)))
        x = layers.ReLU()(x + layers.BatchNormalization()(layers.Conv2D(16, 3, padding="same")(inner)))
    return layers.GlobalAveragePooling2D()(x)


def conv_gru(layers, x):
    x = layers.MaxPooling1D()(layers.Conv1D(32, 3, padding="same", activation="relu")(x))
    return layers.Bidirectional(layers.GRU(32))(layers.LayerNormalization()(x))


# The body of each model, its batch size, and the rows in an epoch. The slowest models take fewer rows.
MODELS = {
    "mlp": (mlp, 32, 60_000),
    "convnet": (convnet, 128, 10_240),
    "lstm": (lstm, 64, 60_000),
    "transformer": (transformer, 64, 60_000),
    "embedding": (embedding, 32, 30_000),
    "deep_mlp": (deep_mlp, 64, 60_000),
    "resnet": (resnet, 64, 6_400),
    "conv_gru": (conv_gru, 32, 30_000),
}


def load_data(folder, name, rows):
    x, y = (np.load(f"{folder}/{part}.npy")[:rows] for part in ("x", "y"))
    if name == "embedding":  # Made-up text: word ranks that fall off as in real text, shifted by the class.
        return ((np.random.default_rng(0).zipf(1.2, (rows, 200)) + y[:, None]) % 20_000).astype("int32"), y
    return np.multiply(x, 1 / 255, dtype="float32"), y


def prepare(keras, name, folder, options):
    body, batch_size, rows = MODELS[name]
    x, y = load_data(folder, name, rows)
    inputs = keras.Input(x.shape[1:], dtype=x.dtype.name)
    model = keras.Model(inputs, keras.layers.Dense(10, activation="softmax")(body(keras.layers, inputs)))
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"], **options)
    return model, x, y, batch_size


def steady_epoch(keras, model, *data, **arguments):
    """The time of the second epoch, by which everything is compiled."""
    ends = []
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: ends.append(time.perf_counter()))
    history = model.fit(*data, **arguments, epochs=2, verbose=0, callbacks=[clock])
    return {"seconds": ends[1] - ends[0], "loss": float(history.history["loss"][-1])}


def median_call(action, calls, groups):
    def group():
        started = time.perf_counter()
        for _ in range(calls):
            action()
        return (time.perf_counter() - started) / calls

    return {"seconds": statistics.median(group() for _ in range(groups))}


def tensorflow_of(library):
    return __import__("kerasnet.tf").tf if library == "kerasnet" else __import__("tensorflow")


def measure(library, work, folder, options):
    keras = load_library(library)
    if work == "eager_op":
        one = tensorflow_of(library).constant([1.0, 2.0])
        return median_call(lambda: one + one, 5000, 9)
    model, x, y, batch_size = prepare(keras, work if work in MODELS else "mlp", folder, options)
    if work in MODELS:
        return steady_epoch(keras, model, x, y, batch_size=batch_size)
    if work == "dataset":
        rows = tensorflow_of(library).data.Dataset.from_tensor_slices((x, y))
        return steady_epoch(keras, model, rows.shuffle(1024).batch(batch_size).prefetch(-1))
    if work == "py_dataset":

        class Batches(keras.utils.PyDataset):
            def __len__(self):
                return len(x) // batch_size

            def __getitem__(self, index):
                rows = slice(index * batch_size, (index + 1) * batch_size)
                return x[rows], y[rows]

        return steady_epoch(keras, model, Batches())
    if work == "predict":
        return median_call(lambda: model.predict(x[:1], verbose=0), 10, 9)
    if work == "first_step":
        ended = []

        def stop(batch, logs):
            ended.append(time.time())
            model.stop_training = True

        model.fit(x, y, batch_size, verbose=0, callbacks=[keras.callbacks.LambdaCallback(on_train_batch_end=stop)])
        return {"ended": ended[0]}
    history = model.fit(x, y, batch_size, epochs=3, verbose=0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    result = {"ended": time.time(), "loss": float(history.history["loss"][-1]), "megabytes": peak}
    if sys.platform == "linux":  # The rest is pages of library files, which processes share.
        result["private"] = int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0]) / 1e3
    return result


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:4], json.loads(sys.argv[4]) if len(sys.argv) > 4 else {})))

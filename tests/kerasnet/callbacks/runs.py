"""A training run that uses everything that a backup must hold, and can kill itself at a chosen moment."""

import json
import os
import random
import signal
import sys
from pathlib import Path

import numpy as np

import kerasnet as keras
from kerasnet import callbacks, tf
from tests.kerasnet.training.programs import labels, rows


class Noisy(keras.layers.Layer):
    """Draws from the generators of the whole process."""

    def call(self, inputs, training=False):
        shape = keras.ops.shape(inputs)
        return inputs + 0.1 * (keras.random.normal(shape) + tf.random.normal(shape)) if training else inputs


class Dice(callbacks.Callback):
    backed_up = ("total",)

    def on_train_begin(self, logs=None):
        self.total = 0.0

    def on_epoch_begin(self, epoch, logs=None):
        self.total += random.random()

    def on_epoch_end(self, epoch, logs=None):
        self.total += np.random.normal()
        logs["dice"] = self.total


def train(folder, save_freq="epoch", extra=(), seed=7):
    """All that the run leaves behind, in a form that is only equal if every bit is."""
    keras.utils.set_random_seed(seed)
    folder, layers = Path(folder), keras.layers
    stack = [Noisy(), layers.Dense(8), layers.BatchNormalization(), layers.Dropout(0.3), layers.Dense(3, "softmax")]
    model = keras.Sequential(stack)
    model.compile(keras.optimizers.Adam(0.05), "sparse_categorical_crossentropy", metrics=["accuracy"])
    stopping = callbacks.EarlyStopping(patience=5, restore_best_weights=True)
    chosen = [
        callbacks.BackupAndRestore(folder / "backup", save_freq),
        Dice(),
        stopping,
        callbacks.LearningRateScheduler(lambda epoch, rate: rate * 0.95),
        callbacks.ReduceLROnPlateau(patience=2, factor=0.5, cooldown=1),
        callbacks.ModelCheckpoint(folder / "best" / "{epoch}.weights.h5", save_best_only=True, save_weights_only=True),
        callbacks.CSVLogger(folder / "log.csv"),
        callbacks.CSVLogger(folder / "all.csv", append=True),
        *extra,
    ]
    history = model.fit(rows(70, 4), labels(70), 8, 30, validation_split=0.25, verbose=0, callbacks=chosen)
    state = [*model.variables, *model.optimizer.variables, model.train_counter]
    return {
        "variables": [np.asarray(variable.numpy()).tobytes().hex() for variable in state],
        "history": history.history,
        "epochs": history.epoch,
        "stopped": stopping.stopped_epoch,
        "files": sorted(str(path.relative_to(folder)) for path in folder.rglob("*")),
        "logs": [(folder / name).read_text() for name in ("log.csv", "all.csv")],
    }


def after(count, action):
    """A function that runs `action` on its `count`th call."""
    calls = []
    return lambda *_: calls.append(None) or (action() if len(calls) == count else None)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_while_writing(name, count):
    """Dies with half of the `count`th version of the file `name` on the disk."""
    replace, written = os.replace, []

    def half_replace(source, target):
        written.extend([source] if str(target).endswith(name) else [])
        if len(written) == count:
            os.truncate(source, os.path.getsize(source) // 2)
            die()
        replace(source, target)

    os.replace = half_replace


def main():
    folder, save_freq, moment, count, seed = json.loads(sys.argv[1])
    extra = []
    if moment.startswith("on_"):
        extra.append(callbacks.LambdaCallback(**{moment: after(count, die)}))
    elif moment:
        die_while_writing(moment, count)
    print(json.dumps(train(folder, save_freq, extra, seed)))

"""Fuzzes the backup of `BackupAndRestore`, and the file and the index of `tf.train.Checkpoint`."""

import io
import tempfile
import warnings
import zipfile
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from harness import Fuzzer, is_deliberate, mutate_bytes, mutate_json

import kerasnet as keras
from kerasnet import callbacks, tf

BACKUP, CHECKPOINT, INDEX = "latest.backup", "ckpt-1.kerasnet", "checkpoint.json"
X = np.sin(np.arange(24, dtype="float32")).reshape(8, 3)


class Case(NamedTuple):
    """The files of a folder, and the one to change."""

    files: dict[str, bytes]
    target: str


class Stop(Exception):
    """Ends a `fit` as a crash would."""


def stop(*arguments: Any) -> None:
    raise Stop


def new_model() -> Any:
    model = keras.Sequential([keras.Input((3,)), keras.layers.Dropout(0.5), keras.layers.Dense(1)])
    model.compile("adam", "mse", run_eagerly=True)
    return model


def fit(model: Any, folder: Path, last: callbacks.Callback) -> None:
    chosen = [
        callbacks.BackupAndRestore(folder, save_freq=3),
        callbacks.EarlyStopping("loss", patience=9, restore_best_weights=True),
        callbacks.ReduceLROnPlateau("loss"),
        callbacks.CSVLogger(folder / "log.csv"),
    ]
    model.fit(X, X[:, :1], batch_size=4, epochs=3, verbose=0, callbacks=[*chosen, last])


def new_manager(model: Any, folder: Path) -> Any:
    parts = [tf.Variable(["a", ""]), {"noise": tf.random.Generator.from_seed(0)}]
    return tf.train.CheckpointManager(tf.train.Checkpoint(model=model, parts=parts), folder, max_to_keep=1)


def seeds() -> list[Case]:
    model = new_model()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        try:
            fit(model, folder, callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: epoch and stop()))
        except Stop:
            new_manager(model, folder).save()
        files = {name: (folder / name).read_bytes() for name in (BACKUP, CHECKPOINT, INDEX)}
    return [Case(files, target) for target in (BACKUP, BACKUP, BACKUP, CHECKPOINT, CHECKPOINT, INDEX)]


def mutate(case: Case, random: Random) -> Case:
    data = case.files[case.target]
    if case.target == INDEX:
        data = mutate_json(data, random)
    elif random.random() < 0.2:
        at = random.choice((0, data.index(b"PK\1\2"), data.rindex(b"PK\5\6")))  # The headers are at both ends.
        data = data[:at] + mutate_bytes(data[at:], random)
    else:
        data = with_a_member_changed(data, random)
    return case._replace(files=case.files | {case.target: data})


def with_a_member_changed(data: bytes, random: Random) -> bytes:
    """Its checksum is right, so that the reader gets as far as the content."""
    with zipfile.ZipFile(io.BytesIO(data)) as source:
        members = {name: source.read(name) for name in source.namelist()}
    if random.random() < 0.1:
        name = random.choice(list(members))
        members[name] = mutate_bytes(members[name], random)
    else:
        # Python's random state is 625 numbers in a row, which would draw most of the changes.
        text = members["state.json"]
        words = max(text.replace(b"]", b"[").split(b"["), key=len) if b'"python"' in text else b"absent"
        members["state.json"] = mutate_json(text.replace(words, b'"WORDS"'), random).replace(b'"WORDS"', words)
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as target:
        for name, content in members.items():
            target.writestr(name, content)
    return result.getvalue()


def load(case: Case, folder: Path) -> None:
    warnings.simplefilter("ignore")
    for name, data in case.files.items():
        (folder / name).write_bytes(data)
    model = new_model()
    before = model.get_weights()
    try:
        if case.target == BACKUP:
            fit(model, folder, callbacks.Callback())
        else:
            manager = new_manager(model, folder)
            manager.checkpoint.restore(manager.latest_checkpoint).expect_partial()
            manager.save()
    except Exception as error:
        if not all(map(np.array_equal, before, model.get_weights())):
            raise AssertionError(f"The weights have changed, and then: {error!r}") from error
        raise


def is_clear(error: Exception) -> bool:
    return isinstance(error, ValueError) and is_deliberate(error) and "fuzz-" in str(error)  # It names the file.


if __name__ == "__main__":
    Fuzzer(seeds(), mutate, load, is_clear, address_gigabytes=8, data_gigabytes=4).main()

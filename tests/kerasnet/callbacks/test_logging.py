"""Callbacks that write the logs down: as CSV, for TensorBoard, and as pictures."""

import csv
import sys
import tempfile
import types
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import kerasnet as keras
from kerasnet import callbacks
from tests.events import summaries_in
from tests.kerasnet.training.programs import classifier, labels, rows, with_fixed_weights
from tests.oracle import assert_close

matplotlib.use("agg")
X, Y = rows(40, 4), labels(40)


def logged(keras, runs, **options):
    with tempfile.TemporaryDirectory() as folder:
        for run in runs:
            logger = keras.callbacks.CSVLogger(Path(folder, "log.csv"), **options)
            logger.on_train_begin()
            for epoch, logs in enumerate(run):
                logger.on_epoch_end(epoch, logs)
            logger.on_train_end()
        return Path(folder, "log.csv").read_bytes().decode()


PLAIN = [{"loss": 0.5, "a,b": -1.0, 'say "x"': np.float32(2)}, {"loss": 0.25, "a,b": np.nan, 'say "x"': "text"}]
LATE = [{"loss": 1.0, "f1": np.array([0.5, 1.0])}, {"loss": 0.5, "f1": [1, 2], "val_loss": 2.0, "val_f1": [3, 4]}]


@pytest.mark.parametrize(
    ("runs", "options"),
    [([PLAIN], {}), ([LATE], {"separator": ";"}), ([LATE, PLAIN], {}), ([LATE, LATE], {"append": True})],
)
def test_csv_is_what_keras_writes(runs, options, oracle):
    assert logged(keras, runs, **options) == oracle.keras(lambda keras: logged(keras, runs, **options))


def test_csv_names_are_never_formulas():
    text = logged(keras, [[{"=1+1": -2.0, "@x": "+cmd", "line\nbreak": 1, "val_a": 0}]])
    assert list(csv.reader(text.splitlines(keepends=True))) == [
        ["epoch", "'=1+1", "'@x", "line\nbreak", "val_a"],
        ["0", "-2.0", "'+cmd", "1", "0"],
    ]


def test_csv_gains_a_column_for_a_late_metric_and_appends_under_the_right_ones():
    text = logged(keras, [[{"val_z": 1}, {"val_z": 2, "b": 3}], [{"a": 4, "b": 5}]], append=True)
    assert text.split() == ["epoch,val_z,b,a", "0,1,NA,NA", "1,2,3,NA", "0,NA,5,4"]


@pytest.mark.parametrize("text", ["\ufeffepoch,val_a\r\n0,1\r\n", "epoch,val_a\n0,1"])
def test_csv_appends_to_a_log_that_a_spreadsheet_saved(text, tmp_path):
    (tmp_path / "log.csv").write_bytes(text.encode())
    logger = callbacks.CSVLogger(tmp_path / "log.csv", append=True)
    logger.on_train_begin()
    logger.on_epoch_end(1, {"val_a": 2})
    assert (tmp_path / "log.csv").read_text().split() == ["epoch,val_a", "0,1", "1,2"]


def test_csv_leaves_a_file_of_another_kind_alone(tmp_path):
    (tmp_path / "data.csv").write_text("height,weight\n")
    with pytest.raises(ValueError, match="is not a log"):
        classifier(keras).fit(X, Y, verbose=0, callbacks=callbacks.CSVLogger(tmp_path / "data.csv", append=True))
    assert (tmp_path / "data.csv").read_text() == "height,weight\n"


def test_progbar_logger_prints_for_a_hand_written_loop_and_not_twice_in_fit(capsys):
    model = classifier(keras)
    hooks = callbacks.CallbackList(add_history=True, add_progbar=True, model=model, epochs=2)
    hooks.on_epoch_begin(0)
    hooks.on_epoch_end(0, {"loss": 0.5})
    assert (capsys.readouterr().out, model.history.history) == ("Epoch 1/2 - loss: 0.5\n", {"loss": [0.5]})
    model.fit(X, Y, verbose=2, callbacks=callbacks.ProgbarLogger())
    assert capsys.readouterr().out.count("Epoch 1/1") == 1


def train_for_tensorboard(keras, folder, **options):
    layers = keras.layers
    stack = [layers.Embedding(5, 2, name="words"), layers.Conv1D(3, 2, name="c"), layers.Flatten(), layers.Dense(3)]
    model = with_fixed_weights(keras.Sequential([keras.Input((4,)), *stack], name="m"))
    model.compile("sgd", "mse", metrics=["mae"])
    x, y = labels(32, 5).reshape(8, 4), rows(8, 3)
    board = keras.callbacks.TensorBoard(str(folder), **options)
    model.fit(x, y, 2, 3, shuffle=False, validation_data=(x, y), validation_freq=2, verbose=0, callbacks=[board])
    return model.get_weights()


@pytest.mark.parametrize("update_freq", ["epoch", 3])
def test_tensorboard_reads_the_curves_that_it_reads_from_keras(update_freq, tmp_path, oracle):
    options = {"update_freq": update_freq, "write_graph": False}
    train_for_tensorboard(keras, tmp_path / "ours", **options)
    oracle.keras(lambda keras: train_for_tensorboard(keras, tmp_path / "theirs", **options))
    ours, theirs = (oracle.tf(summaries_in, tmp_path / side) for side in ("ours", "theirs"))
    assert "train/epoch_loss" in ours and "validation/epoch_mae" in ours
    if update_freq != "epoch":  # Keras then drops the epochs' points that do not fall on a multiple.
        ours, theirs = ({tag: each for tag, each in side.items() if "/batch" in tag} for side in (ours, theirs))
        assert ours["train/batch_loss"]["steps"] == [3, 6, 9, 12]
    assert_close(ours, theirs)


def test_tensorboard_reads_weights_pictures_speed_graph_and_embeddings(tmp_path, oracle):
    options = {"histogram_freq": 2, "write_images": True, "write_steps_per_second": True, "update_freq": "batch"}
    (tmp_path / "words.tsv").write_text("a\nb\nc\nd\ne\n")
    weights = train_for_tensorboard(keras, tmp_path, embeddings_freq=1, embeddings_metadata="words.tsv", **options)
    found = oracle.tf(summaries_in, tmp_path)
    [histogram] = (each for tag, each in found.items() if tag.endswith("c/kernel/histogram"))
    assert histogram["steps"] == [0, 2] and histogram["values"][1][:, 2].sum() == weights[1].size
    assert histogram["values"][1][0, 0] == weights[1].min()
    assert sum(each["plugin"] == "images" for each in found.values()) == len(weights)
    speeds = [found[f"train/{span}_steps_per_second"]["values"] for span in ("epoch", "batch")]
    assert list(map(len, speeds)) == [3, 12] and min(speeds[0] + speeds[1]) > 0

    def shown(tf, layers):
        import json

        from tensorboard.plugins import base_plugin
        from tensorboard.plugins.graph import keras_util
        from tensorboard.plugins.projector import projector_plugin
        from werkzeug.test import Client

        projector = projector_plugin.ProjectorPlugin(base_plugin.TBContext(logdir=str(tmp_path)))
        pages = projector.get_plugin_apps()
        vectors, words = (Client(pages[page]).get("/?run=.&name=words").data for page in ("/tensor", "/metadata"))
        nodes = [node.name for node in keras_util.keras_model_to_graph_def(json.loads(layers)).node]
        return np.frombuffer(vectors, "float32"), words, nodes

    vectors, words, nodes = oracle.tf(shown, found["train/keras"]["values"][0].item())
    np.testing.assert_array_equal(vectors, weights[0].ravel())
    assert words.split() == [b"a", b"b", b"c", b"d", b"e"] and {"m/words", "m/c"} <= set(nodes)


def test_history_plots_each_metric_at_its_own_epochs_with_names_as_text(tmp_path):
    odd = callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: logs.update({r"$\cost$": epoch, "list": [1, 2]}))
    history = classifier(keras).fit(X, Y, epochs=4, validation_split=0.2, validation_freq=2, verbose=0, callbacks=odd)
    figure = history.plot(to_file=tmp_path / "curves.png")
    assert [axes.get_title() for axes in figure.axes] == ["loss", "accuracy", r"$\cost$"]
    training, validation = figure.axes[0].lines
    assert (list(training.get_xdata()), list(validation.get_xdata())) == ([1, 2, 3, 4], [2, 4])
    assert list(validation.get_ydata()) == history.history["val_loss"]
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert len(history.plot("val_accuracy").axes) == 1
    with pytest.raises(ValueError, match=r"no metric 'acc'.*accuracy, loss"):
        history.plot(["acc"])


def test_live_plot_redraws_one_picture_in_a_notebook(monkeypatch):
    shown = []

    class DisplayHandle:
        def display(self, figure):
            shown.append(("new", len(figure.axes[0].lines[0].get_xdata())))

        def update(self, figure):
            shown.append(("again", len(figure.axes[0].lines[0].get_xdata())))

    with pytest.warns(UserWarning, match="to_file"):
        callbacks.LivePlot().on_train_begin()
    shell = types.SimpleNamespace(kernel=object())
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(DisplayHandle=DisplayHandle))
    model, plot = classifier(keras), callbacks.LivePlot()
    for first, epochs in ((0, 2), (2, 3), (0, 1)):
        model.fit(X, Y, initial_epoch=first, epochs=epochs, verbose=0, callbacks=plot)
    assert shown == [("new", 1), ("again", 2), ("new", 3), ("new", 1)]


def test_live_plot_rewrites_its_file(tmp_path):
    path, seen = tmp_path / "curves.svg", []
    watcher = callbacks.LambdaCallback(on_epoch_end=lambda *_: seen.append(path.read_text().count("<use")))
    classifier(keras).fit(X, Y, epochs=2, verbose=0, callbacks=[callbacks.LivePlot("loss", path), watcher])
    assert 0 < seen[0] != seen[1]


def test_plots_name_the_extra_that_they_need(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    for draw in (callbacks.LivePlot, callbacks.History().plot):
        with pytest.raises(ImportError, match=r'pip install "kerasnet\[plot\]"'):
            draw()

"""What we export runs in TensorFlow and here, and what TensorFlow exports runs here."""

from pathlib import Path

import numpy as np
import pytest

import kerasnet as keras
from kerasnet import layers, ops, tf
from kerasnet.saving.export import export_model
from kerasnet.tf import saved_model
from tests.oracle import assert_close, plain

RELEASED = Path(__file__).parent / "exported_0_1"
RANDOM = np.random.default_rng(0)
TEXTS = np.array([["the cat sat"], ["a dog and the unknown"], [""]], object)


def floats(*shape):
    return RANDOM.normal(size=shape).astype("float32")


def chain(shape, *steps, dtype=None):
    return keras.Sequential([keras.Input(shape, dtype=dtype, name="x"), *steps])


def convnet():
    steps = [layers.Conv2D(4, 3), layers.BatchNormalization(), layers.MaxPooling2D(), layers.Dropout(0.5)]
    model = chain((8, 8, 1), *steps, layers.Flatten(), layers.Dense(2))
    model.compile("adam", "mse")
    model.fit(floats(16, 8, 8, 1), floats(16, 2), verbose=0)
    return model, {"x": floats(3, 8, 8, 1)}


def recurrent():
    both_ways = layers.Bidirectional(layers.LSTM(3, return_sequences=True))
    model = chain((None,), layers.Embedding(9, 4, mask_zero=True), both_ways, layers.GRU(2), dtype="int32")
    return model, {"x": np.array([[1, 2, 3, 0], [8, 0, 0, 0], [4, 4, 5, 6]], "int32")}


def vocabulary():
    words = layers.TextVectorization(output_sequence_length=5)
    words.adapt(["the cat sat", "a dog and the cat"])
    return chain((1,), words, layers.Embedding(10, 3), layers.LSTM(2), dtype="string"), {"x": TEXTS}


def several_inputs():
    pixels, code = keras.Input((2,), name="Pixel-values"), keras.Input((), dtype="int64", name="code")
    found = layers.IntegerLookup(vocabulary=[40, 7], output_mode="one_hot")(code)
    joined = ops.concatenate([pixels, ops.cast(found, "float32")], axis=1)
    model = keras.Model([pixels, code], {"score": layers.Dense(1)(joined), "best": ops.argmax(joined, axis=1)})
    return model, {"Pixel-values": floats(3, 2), "code": np.array([7, 40, 5])}


def subclassed():
    class Gated(keras.Model):
        def __init__(self):
            super().__init__()
            self.dense, self.large = layers.Dense(20), tf.constant(floats(20, 20))

        def call(self, inputs):
            mixed = self.dense(inputs) @ self.large
            return ops.cond(ops.mean(inputs) > 0, lambda: mixed, lambda: -mixed), inputs

    model = Gated()
    model(floats(5, 4))
    return model, {"inputs": floats(3, 4)}


def without_weights():
    return chain((2,), layers.Rescaling(3.0)), {"x": floats(3, 2)}


def in_tensorflow(tf, path, feeds, endpoint):
    """The results of the signature in Python and in a session, and of the function."""
    loaded = tf.saved_model.load(path)
    tensors = {name: tf.constant(value) for name, value in feeds.items()}
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        signature = tf.compat.v1.saved_model.load(session, ["serve"], path).signature_def["serving_default"]
        assert signature.method_name == "tensorflow/serving/predict"
        assert {each.tensor_shape.dim[0].size for each in signature.inputs.values()} == {-1}
        fed = {signature.inputs[name].name: value for name, value in feeds.items()}
        served = session.run({name: each.name for name, each in signature.outputs.items()}, fed)
    listed = list(tensors.values())
    called = getattr(loaded, endpoint)(listed if len(listed) > 1 else listed[0])
    return loaded.signatures["serving_default"](**tensors), served, called


@pytest.mark.parametrize("make", [convnet, recurrent, vocabulary, several_inputs, subclassed, without_weights])
def test_an_export_gives_our_predictions_everywhere(make, oracle, tmp_path):
    model, feeds = make()
    listed = list(feeds.values())
    inputs = listed if len(listed) > 1 else listed[0]
    expected = plain(model(inputs))
    flat = {f"output_{index}": each for index, each in enumerate(tf.nest.flatten(expected))}
    named = expected if isinstance(expected, dict) else flat
    export_model(model, tmp_path, verbose=False)
    assert_close(oracle.tf(in_tensorflow, str(tmp_path), feeds, "serve"), (named, named, expected))
    loaded = saved_model.load(tmp_path)
    assert list(loaded.signatures) == ["serve", "serving_default"]
    assert_close(loaded.signatures["serving_default"](**feeds), named)
    assert_close(loaded.serve(inputs), expected)


def test_a_saved_model_can_be_called_and_is_a_layer_for_keras(oracle, tmp_path):
    model, feeds = vocabulary()
    expected = model(TEXTS)
    saved_model.save(model, tmp_path / "saved")
    assert_close(oracle.tf(in_tensorflow, str(tmp_path / "saved"), feeds, "__call__")[2], expected)
    assert_close(saved_model.load(tmp_path / "saved")(TEXTS), expected)

    model, feeds = convnet()
    export_model(model, tmp_path / "exported", verbose=False)
    theirs = oracle.keras(
        lambda keras, path, x: keras.layers.TFSMLayer(path)(x), str(tmp_path / "exported"), feeds["x"]
    )
    assert_close(theirs, model(feeds["x"]))


def save_module(tf, save, path):
    class Account(tf.Module):
        def __init__(self):
            super().__init__()
            self.total, self.large = tf.Variable([1.0, 2.0]), tf.constant(np.arange(300.0, dtype="float32"))
            self.rates = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [2.0, 3.0]), 1.0)

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string), tf.TensorSpec([2], tf.float32)])
        def pay(self, kind, amount):
            self.total.assign_add(amount * tf.reduce_sum(self.rates.lookup(kind)))
            return {"last": amount + self.large[-1]}

        @tf.function
        def read(self, shift, doubled=False):
            return [self.total * (2.0 if doubled else 1.0) + shift, None]

        @tf.function(input_signature=[])
        def clear(self):
            self.total.assign([0.0, 0.0])

    account = Account()
    account.read(tf.constant(0.0)), account.read(tf.constant(0.0), doubled=True)
    (save or tf.saved_model.save)(account, path, signatures={"pay": account.pay})


def use_module(tf, load, path):
    loaded = (load or tf.saved_model.load)(path)
    kinds, amount, shift = tf.constant(["b", "?"]), tf.constant([1.0, 10.0]), tf.constant(0.5)
    results = [list(loaded.signatures), loaded.signatures["pay"](kind=kinds, amount=amount), loaded.read(shift)[0]]
    results += [loaded.pay(kinds, amount=amount), loaded.read(shift, True)[0], loaded.read(shift)[1] is None]
    loaded.clear()
    return [*results, loaded.read(shift=shift)[0]]


def test_a_module_keeps_its_functions_and_state_whoever_saves_and_loads_it(oracle, tmp_path):
    ours, theirs = str(tmp_path / "ours"), str(tmp_path / "theirs")
    save_module(tf, saved_model.save, ours)
    oracle.tf(save_module, None, theirs)
    expected = oracle.tf(use_module, None, theirs)
    assert_close(expected[2], np.float32([5.5, 42.5]))
    assert_close(oracle.tf(use_module, None, ours), expected)
    assert_close(use_module(tf, saved_model.load, ours), expected)
    assert_close(use_module(tf, saved_model.load, theirs), expected)


def test_an_export_of_keras_runs_here(oracle, tmp_path):
    def export(keras, path, texts):
        import tensorflow as tf

        words = keras.layers.TextVectorization(output_sequence_length=4, vocabulary=["the", "cat", "dog"])
        steps = [words, keras.layers.Embedding(6, 3), keras.layers.GRU(2)]
        model = keras.Sequential([keras.Input((1,), dtype="string", name="text"), *steps])
        model.export(path)
        return model(tf.constant(texts))

    expected = oracle.keras(export, str(tmp_path), TEXTS)
    loaded = saved_model.load(tmp_path)
    assert_close(loaded.signatures["serving_default"](text=TEXTS), {"output_0": expected})
    assert_close(loaded.serve(TEXTS.tolist()), expected)


def test_a_session_of_tensorflow_1_with_an_asset_runs_here(oracle, tmp_path):
    def save(tf, folder):
        v1 = tf.compat.v1
        Path(folder, "words.txt").write_text("cat\ndog\n")
        with tf.Graph().as_default(), v1.Session() as session:
            lines = tf.lookup.TextFileInitializer(f"{folder}/words.txt", tf.string, -2, tf.int64, -1)
            word, step = v1.placeholder(tf.string, [None]), v1.Variable(np.int64(10), use_resource=False)
            number = v1.lookup.StaticHashTable(lines, -1).lookup(word) * step
            session.run(step.initializer)
            v1.saved_model.simple_save(
                session, f"{folder}/saved", {"word": word}, {"n": number}, v1.tables_initializer()
            )
        Path(folder, "words.txt").unlink()

    oracle.tf(save, str(tmp_path))
    signature = saved_model.load(tmp_path / "saved", tags="serve").signatures["serving_default"]
    assert_close(signature(["dog", "emu"]), {"n": np.int64([10, -10])})


def test_a_stateful_model_keeps_its_batch_size_and_its_state(tmp_path):
    model = keras.Sequential([keras.Input(batch_shape=(2, 3, 1)), layers.LSTM(2, stateful=True)])
    x = floats(2, 3, 1)
    model(x)
    export_model(model, tmp_path, verbose=False)
    loaded = saved_model.load(tmp_path)
    assert_close([loaded.serve(x), loaded.serve(x)], [model(x), model(x)])


def test_random_draws_go_on_from_the_saved_seed(oracle, tmp_path):
    seeds = keras.random.SeedGenerator(3)
    draw = tf.function(lambda: keras.random.normal((4,), seed=seeds), input_signature=[])
    saved_model.save(draw, tmp_path)
    expected = [draw(), draw()]

    def draw_twice(tf, path):
        loaded = tf.saved_model.load(path)
        return [loaded(), loaded.signatures["serving_default"]()["output_0"]]

    assert_close(oracle.tf(draw_twice, str(tmp_path)), expected)


def test_the_export_of_the_first_release_still_loads():
    # It is StringLookup(["cat", "dog"]), then an embedding of [[0, 0], [1, 2], [3, 4]], then a sum over the words.
    loaded = saved_model.load(RELEASED)
    words, expected = [["dog", "cat"], ["emu", "dog"]], np.float32([[4, 6], [3, 4]])
    assert_close(loaded.signatures["serving_default"](words=words), {"output_0": expected})
    assert_close(loaded.serve(words), expected)

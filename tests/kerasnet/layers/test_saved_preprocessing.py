"""What preprocessing layers have learnt crosses to Keras and back in `.keras` files."""

import copy
import pickle

import numpy as np
import pytest

import kerasnet
from kerasnet import layers, tf
from tests.kerasnet.layers.table import floats, tf_of
from tests.oracle import assert_close

COLUMNS = {
    "text": np.array([["The cat sat"], ["a né, a cat"], ["dog"]], object),
    "number": floats(3, 2),
    "id": np.array([[7], [2**40], [7]]),
    "image": abs(floats(3, 6, 6, 3)) * 50,
}


def shouted(texts):
    return texts + "!"


def whole_model(keras):
    layers = keras.layers
    adapted = [
        ("text", layers.TextVectorization(ngrams=2)),
        ("text", layers.TextVectorization(output_mode="tf_idf", max_tokens=9, pad_to_max_tokens=True)),
        ("text", layers.TextVectorization(standardize=shouted, output_sequence_length=3)),
        ("text", layers.StringLookup(output_mode="tf_idf")),
        ("id", layers.IntegerLookup(mask_token=0, output_mode="one_hot")),
        ("number", layers.Normalization()),
        ("number", layers.Discretization(num_bins=3)),
    ]
    for column, layer in adapted:
        layer.adapt(tf_of(keras).constant(COLUMNS[column][:2]))
    images = [
        layers.Resizing(8, 8),
        layers.CenterCrop(5, 5),
        layers.RandomCrop(5, 5),
        layers.RandomFlip(),
        layers.RandomRotation(0.1),
        layers.RandomZoom(0.1),
        layers.RandomTranslation(0.1, 0.1),
        layers.RandomContrast(0.1),
        layers.RandomBrightness(0.1),
    ]
    given = [
        ("text", layers.StringLookup(vocabulary=["dog", "a"], idf_weights=[2, 3], output_mode="tf_idf")),
        ("text", layers.Hashing(9, salt=1)),
        ("number", layers.Normalization(mean=1, variance=4)),
        ("image", keras.Sequential(images)),
    ]
    inputs = {
        name: keras.Input(values.shape[1:], dtype="string" if name == "text" else values.dtype.name, name=name)
        for name, values in COLUMNS.items()
    }
    return keras.Model(inputs, [layer(inputs[column]) for column, layer in adapted + given])


def outputs(keras, model):
    return model({name: tf_of(keras).constant(values) for name, values in COLUMNS.items()}, training=False)


def saved(keras, path):
    model = whole_model(keras)
    model.save(path)
    return outputs(keras, model)


def loaded(keras, path):
    return outputs(keras, keras.models.load_model(path, custom_objects={"shouted": shouted}))


def test_keras_loads_ours(oracle, tmp_path):
    expected = saved(kerasnet, tmp_path / "model.keras")
    assert_close(expected, oracle.keras(loaded, tmp_path / "model.keras"))
    assert_close(loaded(kerasnet, tmp_path / "model.keras"), expected)


def test_we_load_keras_s(oracle, tmp_path):
    expected = oracle.keras(saved, tmp_path / "model.keras")
    assert_close(loaded(kerasnet, tmp_path / "model.keras"), expected)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda layer: pickle.loads(pickle.dumps(layer))])
def test_a_copy_has_a_vocabulary_of_its_own(duplicate):
    layer = layers.TextVectorization()
    layer.adapt(["a b b"])
    twin = duplicate(layer)
    layer.adapt(["c"])
    assert twin(["a b c"]).numpy().tolist() == [[3, 2, 1]]


def save_lookup(keras, words, path, mode="int"):
    layer = keras.layers.StringLookup(output_mode=mode)
    layer.adapt(words)
    keras.Sequential([keras.Input((None,), dtype="string"), layer]).save(path)
    return look_up(keras, layer, words)


def look_up(keras, source, words):
    model = source if callable(source) else keras.models.load_model(source)
    return model(tf_of(keras).constant(words)[None])


@pytest.mark.parametrize("mode", ["int", "tf_idf"])
@pytest.mark.parametrize("odd", ["two\nlines", "end\r", "para\u2029graph", "", b"\xff\xfe"])
def test_words_that_no_line_can_hold_are_kept(odd, mode, oracle, tmp_path):
    words, path = np.array(["a", "a", odd, "z"], object), tmp_path / "model.keras"
    expected = save_lookup(kerasnet, words, path, mode)
    assert_close(look_up(kerasnet, path, words), expected)
    if isinstance(odd, str):
        assert_close(expected, oracle.keras(look_up, path, words))


def test_a_vocabulary_that_keras_broke_into_more_lines_is_refused(oracle, tmp_path):
    oracle.keras(save_lookup, ["two\nlines", "a"], tmp_path / "model.keras")
    with pytest.raises(ValueError, match=r"saved with 3 words, but its vocabulary\.txt has 4 lines"):
        kerasnet.models.load_model(tmp_path / "model.keras")


def test_a_model_saved_before_adapting_adapts_after_loading(tmp_path):
    kerasnet.Sequential([kerasnet.Input((1,), dtype="string"), layers.TextVectorization()]).save(tmp_path / "m.keras")
    model = kerasnet.models.load_model(tmp_path / "m.keras")
    model.layers[0].adapt(["a b b"])
    assert model(tf.constant([["a b"]])).numpy().tolist() == [[3, 2]]


def test_a_lambda_that_splits_is_loaded_only_on_request(tmp_path):
    layer = layers.TextVectorization(split=lambda text: [text, text + "s"], vocabulary=["cat", "cats"])
    kerasnet.Sequential([kerasnet.Input((1,), dtype="string"), layer]).save(tmp_path / "m.keras")
    with pytest.raises(ValueError, match="safe_mode=False"):
        kerasnet.models.load_model(tmp_path / "m.keras")
    model = kerasnet.models.load_model(tmp_path / "m.keras", safe_mode=False)
    assert model(tf.constant([["cat"]])).numpy().tolist() == [[2, 3]]


@pytest.mark.parametrize("kind", [layers.StringLookup, layers.TextVectorization])
def test_a_config_reads_a_local_file_only_on_request(kind, tmp_path):
    (tmp_path / "words.txt").write_text("secret")
    config = layers.serialize(kind())
    config["config"]["vocabulary"] = str(tmp_path / "words.txt")
    with pytest.raises(ValueError, match="would read the file"):
        kerasnet.saving.deserialize_keras_object(config)
    assert kerasnet.saving.deserialize_keras_object(config, safe_mode=False).get_vocabulary()[-1] == "secret"


def test_keras_2_files_with_augmentation_load(oracle, tmp_path):
    def write(keras, path):
        random = [keras.layers.RandomFlip(), keras.layers.RandomRotation(0.1), keras.layers.RandomZoom(0.1)]
        random += [keras.layers.RandomContrast(0.1), keras.layers.RandomTranslation(0.1, 0.1)]
        model = keras.Sequential([keras.Input((6, 6, 3)), keras.layers.Resizing(4, 4), *random, keras.layers.Dense(2)])
        model.save(path)
        return model(COLUMNS["image"], training=False)

    expected = oracle.tf_keras(write, str(tmp_path / "old.h5"))
    assert_close(kerasnet.models.load_model(tmp_path / "old.h5").predict_on_batch(COLUMNS["image"]), expected, 1e-4)

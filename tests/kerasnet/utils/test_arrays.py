import numpy as np
import pandas as pd
import pytest

from kerasnet import tf, utils

ROWS = np.arange(10, dtype="int32")
WORDS = [[1, 2, 3, 4], [], [5]]
CALLS = [
    ("to_categorical", [1, 0, 3], {}),
    ("to_categorical", np.array([[1], [2]], np.uint8), {"num_classes": 4}),
    ("to_categorical", [[0.0, 1.0], [2.0, -1.0]], {}),
    ("to_categorical", 2, {}),
    ("to_categorical", pd.Series([True, False], index=[7, 3]), {}),
    ("normalize", np.array([[3, 4], [0, 0]], np.uint8), {}),
    ("normalize", np.arange(12, dtype="float32").reshape(2, 3, 2), {"axis": 1, "order": 1}),
    ("normalize", np.array([1.0, 2.0]), {}),
    ("pad_sequences", WORDS, {}),
    ("pad_sequences", WORDS, {"maxlen": 2, "value": -1}),
    ("pad_sequences", WORDS, {"maxlen": 3, "padding": "post", "truncating": "post", "dtype": "float32"}),
    ("pad_sequences", [np.ones((3, 2)), [], np.ones((1, 2))], {"maxlen": 2}),
    ("pad_sequences", [["to", "be"], ["or"]], {"dtype": object, "value": "<pad>"}),
    ("pad_sequences", pd.Series(WORDS, index=[5, 1, 0]), {}),
]


@pytest.mark.parametrize(("name", "argument", "options"), CALLS, ids=[call[0] for call in CALLS])
def test_agrees_with_keras(name, argument, options, oracle):
    oracle.agree_with_keras(lambda keras: getattr(keras.utils, name)(argument, **options))


def test_tensors_stay_tensors():
    rows = tf.data.Dataset.range(2).map(lambda label: utils.to_categorical(label, 3))
    assert [row.tolist() for row in rows.as_numpy_iterator()] == [[1, 0, 0], [0, 1, 0]]
    np.testing.assert_allclose(utils.normalize(tf.constant([3.0, 4.0])).numpy(), [0.6, 0.8], 1e-6)


def test_padding_cuts_no_word():
    assert utils.pad_sequences([["longest", "a"], []], dtype=str, value="_").tolist() == [["longest", "a"], ["_", "_"]]


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (ROWS, {"left_size": 0.25}),
        (ROWS, {"left_size": 2, "right_size": 0.3}),
        ((ROWS, ROWS / 2), {"right_size": 0.35, "shuffle": True, "seed": 3}),
    ],
)
def test_split_of_arrays_agrees_with_keras(data, options, oracle):
    oracle.agree_with_keras(
        lambda keras: [list(part.as_numpy_iterator()) for part in keras.utils.split_dataset(data, **options)]
    )


def test_split_of_batches_agrees_with_keras(oracle):
    def program(tf):
        dataset = tf.data.Dataset.from_tensor_slices((ROWS, ROWS / 2)).batch(3)
        return [list(part.as_numpy_iterator()) for part in tf.keras.utils.split_dataset(dataset, 0.5)]

    oracle.agree_with_tf(program)


def test_the_sides_of_a_shuffled_dataset_share_nothing():
    left, right = utils.split_dataset(tf.data.Dataset.range(20).shuffle(20), 0.5)
    assert sorted([*left.as_numpy_iterator(), *right.as_numpy_iterator()]) == list(range(20))


def test_dicts_and_text_are_split_too():
    dataset = tf.data.Dataset.from_tensor_slices(({"word": ["a", "bc", "d"]}, [1, 2, 3]))
    assert list(utils.split_dataset(dataset, 1)[1].as_numpy_iterator()) == [({"word": b"bc"}, 2), ({"word": b"d"}, 3)]
    assert list(utils.split_dataset(dataset.batch(2), 1)[0].unbatch().as_numpy_iterator()) == [({"word": b"a"}, 1)]


def test_elements_of_different_lengths_are_split_whole():
    left, right = utils.split_dataset(tf.data.Dataset.range(1, 5).map(tf.range), 3)
    assert [[len(row) for row in part] for part in (left, right)] == [[1, 2, 3], [4]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: utils.to_categorical([1, 3], 3), "from 0 to 2, but got 3"),
        (lambda: utils.to_categorical([1, np.nan]), "row 1 is missing"),
        (lambda: utils.to_categorical(pd.Series(["cat"], name="pet")), "'pet' of x holds text"),
        (lambda: utils.pad_sequences([1, 2]), "single sequence in a list"),
        (lambda: utils.pad_sequences(WORDS, value="x"), "dtype=object"),
        (lambda: utils.pad_sequences([[[1]], [[1, 2]]]), "Sequence 1"),
        (lambda: utils.split_dataset(ROWS), "Pass left_size"),
        (lambda: utils.split_dataset(ROWS, 8, 3), "8 and 3"),
        (lambda: utils.split_dataset((ROWS, ROWS[1:]), 2), "same number of rows"),
        (lambda: utils.split_dataset(tf.data.Dataset.range(3).repeat(), 2), "never ends"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_keras_2_modules_have_the_names_of_this_one():
    assert utils.np_utils.to_categorical is utils.to_categorical and utils.vis_utils.plot_model is utils.plot_model

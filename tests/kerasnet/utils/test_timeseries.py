"""`timeseries_dataset_from_array` gives Keras's windows."""

import numpy as np
import pytest

from kerasnet import tf
from kerasnet.utils.timeseries import timeseries_dataset_from_array
from tests.oracle import assert_close
from tests.processes import output_of

SERIES = np.arange(120, dtype="float32").reshape(60, 2)
TARGETS = np.arange(60) * 10


def two_passes(dataset):
    return len(dataset), list(dataset), list(dataset)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"targets": None},
        {"targets": TARGETS[:7], "batch_size": 3},
        {"start_index": 11, "sequence_stride": 2},
        {"sequence_stride": 3, "sampling_rate": 2, "start_index": 4, "end_index": 41, "batch_size": 4},
        {"batch_size": None},
        {"shuffle": True, "seed": 5, "batch_size": 2, "start_index": 3},
        {"shuffle": True, "seed": 5, "batch_size": None, "targets": None},
        {"data": list(range(60)), "targets": [[0.5, 1.5]] * 60},
        {"sequence_length": 60},
        {"sequence_length": 61},
    ],
    ids=lambda arguments: ",".join(arguments),
)
def test_windows_agree_with_keras(arguments, oracle):
    arguments = {"data": SERIES, "targets": TARGETS, "sequence_length": 5} | arguments
    theirs = oracle.keras(lambda keras: two_passes(keras.utils.timeseries_dataset_from_array(**arguments)))
    assert_close(two_passes(timeseries_dataset_from_array(**arguments)), theirs)


def test_windows_past_the_last_target_are_left_out():
    dataset = timeseries_dataset_from_array(np.arange(60), TARGETS[:13], 2, start_index=11)
    assert_close(dataset.get_single_element(), ([[11, 12], [12, 13]], [110, 120]))


def test_a_short_soak_leaves_memory_and_threads_flat():
    assert output_of("import runpy; runpy.run_path('benchmarks/soak.py', run_name='__main__')", "--passes=12").endswith(
        "flat"
    )


def test_a_tensor_needs_no_targets():
    dataset = timeseries_dataset_from_array(tf.constant(SERIES), sequence_length=4, end_index=60)
    assert dataset.element_spec == tf.TensorSpec([None, 4, 2], tf.float32)
    windows = np.lib.stride_tricks.sliding_window_view(SERIES, 4, axis=0).transpose(0, 2, 1)
    assert_close(dataset.get_single_element(), windows)


@pytest.mark.parametrize(
    "mistake",
    [
        {"sequence_length": 0},
        {"sequence_length": None},
        {"sequence_stride": 0},
        {"sampling_rate": 1.5},
        {"batch_size": 0},
        {"start_index": -1},
        {"start_index": 60},
        {"end_index": 61},
        {"end_index": 0},
        {"data": 3},
        {"data": []},
        {"targets": 3},
        {"format": "grain"},
    ],
    ids=str,
)
def test_a_mistake_is_named(mistake):
    with pytest.raises(ValueError, match=next(iter(mistake))):
        timeseries_dataset_from_array(**{"data": SERIES, "targets": None, "sequence_length": 5} | mistake)

import inspect
import pickle
import types

import numpy as np
import pytest

from kerasnet import tf
from kerasnet_core.ops import array, linalg, math, signal
from tests.core.ops.op_table import CASES, SOUND, parameters, static_shapes, traced, values_and_shapes
from tests.oracle import assert_close


@pytest.mark.parametrize("case", CASES, ids=str)
def test_op_gives_tensorflows_values_and_knows_as_much_of_its_shape(case, oracle):
    expected, their_shapes = oracle.tf(values_and_shapes, case)
    tensors, concrete = list(map(tf.constant, case.feeds)), traced(tf, case)
    assert_close(case.call(tf, case.feeds), expected)
    assert_close(concrete(*tensors), expected)
    for ours, theirs in zip(static_shapes(tf, concrete), their_shapes, strict=True):
        assert tf.TensorShape(ours).merge_with(theirs) == tf.TensorShape(ours)


def test_every_op_has_a_case():
    modules = [each for package in (array, math, linalg) for each in vars(package).values()]
    modules = [signal, *(each for each in modules if isinstance(each, types.ModuleType))]
    public = {getattr(module, name) for module in modules for name in getattr(module, "__all__", ())}
    tested_below = {tf.broadcast_static_shape, tf.signal.inverse_stft_window_fn}
    tested = set(map(inspect.unwrap, tested_below | {case.op(tf) for case in CASES}))
    assert sorted(op.__name__ for op in public if inspect.unwrap(op) not in tested) == []


def test_broadcast_static_shape(oracle):
    def program(tf):
        pairs = [([2, 1, None], [None, 3]), ([None], [1]), ([], [0])]
        return [str(tf.broadcast_static_shape(*map(tf.TensorShape, pair)).as_list()) for pair in pairs]

    oracle.agree_with_tf(program)


def test_inverse_stft_window_fn(oracle):
    oracle.agree_with_tf(lambda tf: tf.signal.inverse_stft_window_fn(3)(8, tf.float32))
    spectra = tf.signal.stft(SOUND, 8, 2)
    restored = tf.signal.inverse_stft(spectra, 8, 2, window_fn=tf.signal.inverse_stft_window_fn(2))
    np.testing.assert_allclose(restored[:, 6:14], SOUND[:, 6:14], atol=1e-5)


def test_parameters_have_tensorflows_names_and_order(oracle):
    theirs = oracle.tf(parameters, CASES)
    different = {
        path: (names, theirs[path][1])
        for path, (positional, names) in parameters(tf, CASES).items()
        if positional != theirs[path][0][: len(positional)]
        or not (set(names) <= set(theirs[path][1]) or "kwargs" in theirs[path][1])
    }
    assert different == {}


def test_a_name_reaches_an_op():
    unnamed = set()
    for case in CASES:
        if "name" in inspect.signature(case.op(tf)).parameters:
            with tf.Graph().as_default() as graph:
                case.call(tf, case.feeds, name="chosen")
            if "chosen" not in graph.operations:
                unnamed.add(case.path)
    assert unnamed == {"cast", "math.real", "math.conj", "math.round"}  # In calls that have nothing to change.


def test_ops_are_documented_and_can_be_pickled():
    for op in {case.op(tf) for case in CASES}:
        assert op.__doc__
        assert pickle.loads(pickle.dumps(op)) is op

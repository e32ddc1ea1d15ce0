"""Iterators in a graph, run by a session."""

import numpy as np
import pytest

from kerasnet import tf
from tests.core.data.helpers import each_leaf, numbers

v1 = tf.compat.v1


def drained(tf, session, fetches):
    found = []
    for _ in range(50):
        try:
            found.append(each_leaf(np.asarray, session.run(fetches)))
        except tf.errors.OutOfRangeError:
            return found
    raise AssertionError("The iterator did not end.")


def test_a_one_shot_iterator_makes_one_pass_in_each_session(oracle):
    def program(tf):
        v1 = tf.compat.v1
        with tf.Graph().as_default():
            offset = tf.constant(np.arange(200)) * 2
            dataset = v1.data.Dataset.from_tensor_slices({"x": np.arange(7), "text": list("abcdefg")})
            dataset = dataset.map(lambda row: (row["x"] + offset[1], row)).shuffle(7, seed=1).cache().batch(3).repeat(2)
            element = dataset.make_one_shot_iterator().get_next()
            found = [each_leaf(lambda tensor: str(tensor.shape), element)]
            for _ in range(2):
                with v1.Session() as session:
                    found += [drained(tf, session, element), drained(tf, session, element)]
        return found

    oracle.agree_with_tf(program)


def test_an_iterator_is_initialized_again_from_placeholders_and_variables(oracle):
    def program(tf):
        v1 = tf.compat.v1
        with tf.Graph().as_default(), v1.Session() as session:
            rows, size = v1.placeholder(tf.float32, [None, 2]), v1.placeholder(tf.int64, [])
            scale = tf.Variable(2.0)
            dataset = v1.data.Dataset.from_tensor_slices(rows).map(lambda row: row * scale, 2).batch(size)
            iterator = v1.data.make_initializable_iterator(dataset)
            element = iterator.get_next()
            try:
                session.run(element)
            except tf.errors.FailedPreconditionError:
                found = [str(element.shape)]
            session.run(scale.initializer)
            for count in (5, 0, 2):
                session.run(iterator.initializer, {rows: np.arange(2 * count).reshape(-1, 2), size: count // 2 + 1})
                found.append(drained(tf, session, element))
                session.run(scale.assign_add(1.0))
        return found

    oracle.agree_with_tf(program)


SPARSE_VALUES = {
    "empty rows": ([[0, 0], [0, 1], [3, 2]], [1.0, 2.0, 3.0], [5, 3]),
    "rank 3": ([[0, 0, 1], [1, 2, 0]], [1.0, 2.0], [2, 3, 2]),
    "no values": (np.zeros((0, 2), "int64"), [], [2, 3]),
    "no rows": (np.zeros((0, 4), "int64"), [], [0, 4, 37, 9]),
    "columns out of order": ([[0, 2], [0, 0], [1, 1]], [1.0, 2.0, 3.0], [2, 3]),
    "rows out of order": ([[1, 0], [0, 0]], [1.0, 2.0], [2, 3]),
}


@pytest.mark.parametrize("source", ["from_sparse_tensor_slices", "from_tensor_slices"])
def test_an_iterator_is_initialized_again_from_sparse_values(source, oracle):
    def program(tf):
        v1, found = tf.compat.v1, {}
        with tf.Graph().as_default(), v1.Session() as session:
            sparse = v1.sparse_placeholder(tf.float32)
            iterator = getattr(v1.data.Dataset, source)(sparse).make_initializable_iterator()
            element = iterator.get_next()
            for name, parts in SPARSE_VALUES.items():
                try:
                    session.run(iterator.initializer, {sparse: v1.SparseTensorValue(*parts)})
                    found[name] = drained(tf, session, element)
                except tf.errors.OpError as error:
                    found[name] = type(error).__name__
        return found

    oracle.agree_with_tf(program)


def test_one_iterator_serves_several_datasets(oracle):
    def program(tf):
        v1, found = tf.compat.v1, []
        with tf.Graph().as_default(), v1.Session() as session:
            iterator = v1.data.Iterator.from_structure(tf.int64, [None])
            element = iterator.get_next()
            for dataset in (v1.data.Dataset.range(5).batch(2), v1.data.Dataset.range(7).batch(3, True)):
                session.run(iterator.make_initializer(dataset))
                found.append(drained(tf, session, element))
        return found

    oracle.agree_with_tf(program)


@pytest.mark.parametrize("soft_placement", [False, True])
@pytest.mark.parametrize("layout", ["one stage", "a stage on each"])
def test_a_pipeline_reads_variables_on_two_devices(layout, soft_placement, oracle):
    def program(tf):
        v1, variables = tf.compat.v1, []
        config = v1.ConfigProto(device_count={"CPU": 2}, allow_soft_placement=soft_placement)
        with tf.Graph().as_default(), v1.Session(config=config) as session:
            dataset = v1.data.Dataset.range(4)
            for number in range(2):
                with tf.device(f"/cpu:{number}"):
                    variables.append(tf.Variable(10 ** (number + 1), dtype=tf.int64))
                    if layout == "a stage on each":
                        dataset = dataset.map(lambda x: x + variables[-1])
            if layout == "one stage":
                dataset = dataset.map(lambda x: x + variables[0] + variables[1])
            iterator = dataset.make_initializable_iterator()
            try:
                session.run(v1.global_variables_initializer())
                session.run(iterator.initializer)
                return drained(tf, session, iterator.get_next())
            except tf.errors.OpError as error:
                return type(error).__name__

    oracle.agree_with_tf(program)


def test_text_files_are_read_in_a_session(tmp_path):
    (tmp_path / "lines.txt").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    with tf.Graph().as_default() as graph:
        dataset = v1.data.TextLineDataset(v1.data.Dataset.list_files(tmp_path / "*.txt"))
    assert repr(dataset).endswith("length=unknown>")
    element = v1.data.make_one_shot_iterator(dataset).get_next()
    with v1.Session(graph=graph) as session:
        assert drained(tf, session, element) == [b"one", b"two"]


def test_out_of_a_graph_only_a_one_shot_iterator_exists():
    assert numbers(v1.data.make_one_shot_iterator(tf.data.Dataset.range(3))) == [0, 1, 2]
    with pytest.raises(RuntimeError, match=r"iter\(dataset\)"):
        v1.data.make_initializable_iterator(tf.data.Dataset.range(3))


def test_mistakes_get_clear_errors():
    with tf.Graph().as_default():
        dataset = v1.data.Dataset.range(v1.placeholder(tf.int64, [], name="stop"))
        with pytest.raises(ValueError, match=r"'stop'.*make_initializable_iterator"):
            dataset.make_one_shot_iterator()
        with pytest.raises(TypeError, match="make_one_shot_iterator"):
            iter(dataset)
        with pytest.raises(TypeError, match="same types"):
            v1.data.Iterator.from_structure(tf.float32).make_initializer(dataset)
        with pytest.raises(TypeError, match=r"shape \(3,\)"):
            v1.data.Iterator.from_structure(tf.int64, [3]).make_initializer(dataset)
        with pytest.raises(ValueError, match="no initializer"):
            _ = v1.data.Dataset.range(3).make_one_shot_iterator().initializer
        with pytest.raises(tf.errors.UnimplementedError, match="cannot run Python code"):
            v1.data.Dataset.from_generator(range, tf.int64, args=[3])

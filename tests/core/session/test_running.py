import collections
import threading

import numpy as np
import pytest

from kerasnet import tf
from kerasnet_core.capi.runtime import Device

v1 = tf.compat.v1
Pair = collections.namedtuple("Pair", "left right")


@pytest.fixture
def session():
    with tf.Graph().as_default(), v1.Session() as opened:
        yield opened


@pytest.fixture
def agree(oracle):
    """Compares `build(tf, session)` with TensorFlow's."""

    def compare(build):
        def program(tf):
            with tf.Graph().as_default(), tf.compat.v1.Session() as session:
                return build(tf, session)

        oracle.agree_with_tf(program)

    return compare


def test_nested_fetches_targets_and_names(agree):
    def build(tf, session):
        x, count = tf.compat.v1.placeholder(tf.int32, name="x"), tf.Variable(0)
        y, bump = tf.add(x, 1, name="y"), tf.group(count.assign_add(1), name="bump")
        session.run(count.initializer)
        nested = session.run({"b": [y, (y, "y:0")], "a": Pair(bump, x), "c": "bump", "d": []}, {"x:0": [1, 2]})
        return nested, list(nested), type(nested["a"]).__name__, session.run(count), session.run([]), y.eval({x: 4})

    agree(build)


@pytest.mark.parametrize(
    ("dtype", "scalar"),
    [
        ("bool", True),
        ("uint8", 200),
        ("int32", -3),
        ("int64", 2**40),
        ("float32", 1.5),
        ("float64", 0.1),
        ("string", "\xe9"),
    ],
)
def test_a_placeholder_takes_scalars_lists_and_arrays(agree, dtype, scalar):
    def build(tf, session):
        x = tf.compat.v1.placeholder(dtype)
        numpy_type = np.str_ if dtype == "string" else np.dtype(dtype).type
        arrays = [np.array(np.full(shape, scalar), numpy_type) for shape in ((), (2, 1, 3), (1,) * 7, (2, 0))]
        same = tf.identity(x)
        return [session.run(same, {x: value}) for value in (scalar, numpy_type(scalar), [[scalar] * 2], [], *arrays)]

    agree(build)


def test_a_placeholder_takes_eager_and_host_tensors_and_other_number_types():
    eager, variable, host = tf.constant([1.0, 2.0]), tf.Variable([1.0, 2.0]), tf.HostTensor(tf.float32, [2])
    host.view()[:] = 1, 2
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [2])
        y = x * 2
    for value in (eager, variable, host, np.array([1, 2]), np.array([1.0, 2.0]), (1, 2), range(1, 3)):
        np.testing.assert_array_equal(v1.Session(graph=graph).run(y, {x: value}), np.float32([2, 4]), strict=True)


def test_sparse_values_in_and_out(agree):
    def build(tf, session):
        v1 = tf.compat.v1
        sparse = v1.sparse_placeholder(tf.float32, [None, 3], name="sparse")
        value = v1.SparseTensorValue([[0, 1], [1, 2]], [1.0, 2.0], [2, 3])
        empty = np.zeros((0, 2), np.int64), [], [1, 3]
        results = [session.run([sparse * 2.0, tf.sparse.to_dense(sparse)], {sparse: each}) for each in (value, empty)]
        return results, type(results[0][0]).__name__, str(sparse.shape), sparse.indices.name

    agree(build)


def test_defaults_constants_inner_tensors_and_tuples_can_be_fed(agree):
    def build(tf, session):
        default, constant = tf.compat.v1.placeholder_with_default([1, 2], [None]), tf.constant(10)
        inner = default * constant
        y = inner + tf.constant(1, name="other")
        feeds = [{}, {default: [5]}, {constant: 2}, {inner: [7]}, {(constant, "other:0"): (3, 4)}]
        return [session.run(y, each) for each in feeds]

    agree(build)


@pytest.mark.parametrize(
    ("dtype", "value", "error"),
    [
        (tf.float32, [1.0, 2.0, 3.0], ValueError),
        (tf.float32, 1.0, ValueError),
        (tf.float32, [[1.0], [2.0, 3.0]], ValueError),
        (tf.float32, None, ValueError),
        (tf.float32, ["a", "b"], TypeError),
        (tf.float32, [1j, 2j], TypeError),
        (tf.string, [1, 2], TypeError),
        (tf.int32, [0.5, 1], TypeError),
        (tf.int32, np.array([0.5, 1]), TypeError),
        (tf.int32, np.array([2**40, 1]), TypeError),
        (tf.uint8, [-1, 1], TypeError),
        (tf.bool, [2, 1], TypeError),
    ],
)
def test_a_wrong_value_names_the_placeholder(session, dtype, value, error):
    pair = v1.placeholder(dtype, [2], name="pair")
    with pytest.raises(error, match="'pair:0'"):
        session.run(pair, {pair: value})


@pytest.mark.parametrize(
    ("value", "error"),
    [(([[0, 0]], [1.0], [1, 4]), ValueError), (([[0]], [1.0], [1, 3]), ValueError), (1.0, TypeError)],
)
def test_a_wrong_sparse_value_names_the_placeholder(session, value, error):
    rows = v1.sparse_placeholder(tf.float32, [None, 3], name="rows")
    with pytest.raises(error, match="'rows/"):
        session.run(rows, {rows: value})


def test_a_missing_feed_names_the_placeholder(session):
    with pytest.raises(tf.errors.InvalidArgumentError, match="'forgotten'"):
        session.run(v1.placeholder(tf.float32, name="forgotten") + 1)


def test_what_cannot_be_fetched_or_fed(session):
    x, variable, size = v1.placeholder(tf.float32, name="x"), tf.Variable(1.0), tf.constant(3)
    assert tf.get_static_value(size) == 3
    with tf.Graph().as_default():
        foreign = tf.constant(1.0)
    for fetches, feeds, error, message in [
        (None, {}, TypeError, "but got None"),
        ([x, np.ones(2)], {}, TypeError, "but got array"),
        ("absent:0", {}, KeyError, "absent"),
        (foreign, {}, ValueError, "another graph"),
        (variable.handle, {}, TypeError, "resource tensor"),
        (x, {foreign: 1}, ValueError, "another graph"),
        (x, {"x": 1}, TypeError, "first tensor is 'x:0'"),
        (x, {x: 1, "x:0": 2}, ValueError, "fed twice"),
        (x, {x: x}, TypeError, "has no value"),
        (x, {variable: 1}, TypeError, "cannot be fed"),
        (size, {size: 1}, ValueError, "built into the graph"),
    ]:
        with pytest.raises(error, match=message):
            session.run(fetches, feeds)


def test_a_placeholder_needs_a_graph():
    with pytest.raises(RuntimeError, match="needs a graph"):
        v1.placeholder(tf.float32)


def test_results_are_the_callers_to_change(session):
    variable = tf.Variable([1, 2])
    session.run(variable.initializer)
    session.run(variable)[:] = 0
    assert session.run(variable).tolist() == [1, 2]


def test_the_hash_of_a_string(session):
    bucket = tf.raw_ops.StringToHashBucketFast(input="PleaseHashMe", num_buckets=2**32)
    assert session.run(tf.raw_ops.AsString(input=bucket)) == b"1027741475"


def test_a_partial_run_with_a_target(session):
    a, b, seen = v1.placeholder(tf.int32, []), v1.placeholder(tf.int32, []), tf.Variable(0)
    first = a + 2
    second = first + 3 + b
    target = tf.group(seen.assign(first + 3))
    session.run(seen.initializer)
    handle = session.partial_run_setup([first, second, target], [a, b])
    assert session.partial_run(handle, first, {a: 1}) == 3
    assert session.partial_run(handle, {"sum": second, "target": target}, {b: 4}) == {"sum": 10, "target": None}
    assert session.run(seen) == 6


def test_partial_runs_interleave_and_fail_as_in_tensorflow(agree):
    def build(tf, session):
        a, b = (tf.compat.v1.placeholder(tf.int32, []) for _ in range(2))
        first = a + 2
        second = first + 3 + b
        one, two = (session.partial_run_setup([first, second], [a, b]) for _ in range(2))
        results = []
        for handle, fetch, feeds in [
            (one, first, {a: 1}),
            (two, second, {a: 5}),  # Needs b.
            (two, first, {a: 5}),
            (one, second, {a: 1, b: 4}),  # Feeds a again.
            (one, second, {b: 4}),
            (one, second, {}),  # Has ended.
        ]:
            try:
                results.append(session.partial_run(handle, fetch, feeds))
            except tf.errors.OpError as error:
                results.append(type(error).__name__)
        return results

    agree(build)


def test_callables(agree):
    def build(tf, session):
        x, y, count = tf.compat.v1.placeholder(tf.int32, name="x"), tf.compat.v1.placeholder(tf.int32), tf.Variable(0)
        start, bump = session.make_callable(count.initializer), session.make_callable(count.assign_add(1))
        both = session.make_callable({"difference": y - x, "rest": [count]}, [y, "x:0"])
        return start(), bump(), bump(), both(5, [1, 2]), both([[1]], 1)

    agree(build)


def test_a_callable_counts_its_arguments(session):
    x = v1.placeholder(tf.int32)
    with pytest.raises(TypeError, match="takes 1 values, but got 2"):
        session.make_callable(x, [x])(1, 2)


@pytest.mark.parametrize("form", ["message", "bytes", "tensorflow's bytes"])
def test_a_config_takes_effect(oracle, form):
    def configured(tf):
        config = tf.compat.v1.ConfigProto(device_count={"CPU": 3, "GPU": 0})
        config.gpu_options.allow_growth = True
        return config

    config = {
        "message": lambda: configured(tf),
        "bytes": lambda: configured(tf).SerializeToString(),
        "tensorflow's bytes": lambda: oracle.tf(lambda tf: configured(tf).SerializeToString()),
    }[form]()
    with v1.Session(graph=tf.Graph(), config=config) as session:
        assert [device.name[-5:] for device in session.list_devices()] == ["CPU:0", "CPU:1", "CPU:2"]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"config": b"\xff\xff"}, ValueError, "not a serialized ConfigProto"),
        ({"config": {"CPU": 2}}, TypeError, "Expected a ConfigProto"),
        ({"config": v1.ConfigProto(device_count={"CPU": -1})}, ValueError, "negative"),
        ({"config": v1.ConfigProto(device_count={"CPU": 0})}, tf.errors.NotFoundError, "No CPU"),
        ({"graph": "graph.pb"}, TypeError, "needs a Graph"),
        ({"target": "elsewhere"}, ValueError, "this process only"),
    ],
)
def test_a_bad_session_is_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        v1.Session(**arguments)


def test_devices_are_listed_as_in_tensorflow(agree):
    agree(
        lambda tf, session: [(each.name, each.device_type, each.memory_limit_bytes) for each in session.list_devices()]
    )


def test_a_device_prints_readably_with_and_without_a_limit():
    assert str(Device("/device:CPU:0", "CPU", 2**28)) == "Device(/device:CPU:0, CPU, 268,435,456 bytes)"
    assert str(Device("/device:CPU:0", "CPU", None)) == "Device(/device:CPU:0, CPU, no memory limit)"


@pytest.mark.parametrize("stage_device", ["", "/cpu:{}"], ids=["stages anywhere", "stages beside their variables"])
def test_a_pipeline_that_reads_variables_on_two_devices(oracle, stage_device):
    def program(tf):
        v1 = tf.compat.v1
        # TensorFlow ties a pipeline to one device, so it needs leave to move stages that ask for another.
        config = v1.ConfigProto(device_count={"CPU": 2}, allow_soft_placement=bool(stage_device))
        with tf.Graph().as_default(), v1.Session(config=config) as session:
            dataset = tf.data.Dataset.range(3)
            for index in range(2):
                with tf.device(f"/cpu:{index}"):
                    variable = tf.Variable(np.int64(10**index))
                with tf.device(stage_device.format(index)):
                    dataset = dataset.map(lambda x, variable=variable: x + variable.read_value())
                session.run(variable.initializer)
            iterator = v1.data.make_initializable_iterator(dataset)
            element = iterator.get_next()
            session.run(iterator.initializer)
            return [session.run(element) for _ in range(3)]

    oracle.agree_with_tf(program)


def never_ready():
    return tf.raw_ops.QueueDequeueV2(
        handle=tf.raw_ops.FIFOQueueV2(component_types=[tf.int32]), component_types=[tf.int32]
    )


def test_a_run_can_have_a_time_limit(session):
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(never_ready(), options=v1.RunOptions(timeout_in_ms=10))
    with pytest.raises(tf.errors.DeadlineExceededError):
        v1.Session(config=v1.ConfigProto(operation_timeout_in_ms=10)).run(never_ready())


def test_default_sessions():
    with tf.Graph().as_default() as graph:
        x = tf.constant(1)
    with pytest.raises(ValueError, match="no default session"):
        x.eval()
    plain = v1.Session(graph=graph)
    assert x.eval(session=plain) == 1
    interactive = v1.InteractiveSession(graph=graph)
    try:
        assert (x + 1).eval() == 2
        with plain.as_default():
            assert v1.get_default_session() is plain
        seen = []
        thread = threading.Thread(target=lambda: seen.append(v1.get_default_session()))
        thread.start()
        thread.join()
        assert (v1.get_default_session(), seen) == (interactive, [None])
    finally:
        interactive.close()
    assert v1.get_default_session() is None
    assert tf.executing_eagerly()


@pytest.mark.parametrize("closed", [lambda session: session, lambda session: session.graph], ids=["session", "graph"])
def test_closing_twice_is_harmless_and_use_afterwards_raises(session, closed):
    x = tf.constant(1)
    call, handle = session.make_callable(x), session.partial_run_setup(x)
    closed(session).close()
    closed(session).close()
    for use in (call, x.eval, session.list_devices, lambda: session.partial_run(handle, x)):
        with pytest.raises(RuntimeError, match="session has been closed"):
            use()

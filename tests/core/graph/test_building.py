import threading

import pytest

from kerasnet import tf

v1 = tf.compat.v1


def test_names_and_scopes_agree_with_tensorflow(oracle):
    def program(tf):
        with tf.Graph().as_default() as graph:
            for name in ("a", "a", "A", "a_1", None, None):
                tf.constant(1, name=name)
            with tf.name_scope("layer") as scope:
                tf.no_op(name="_inner")
                with graph.name_scope("deep"):
                    inside = graph.get_name_scope(), tf.get_current_name_scope()
                    tf.no_op()
                with graph.name_scope(None):
                    tf.no_op(name="top")
                tf.no_op(name=scope)
            with tf.name_scope("layer") as second:
                tf.group(name="g")
            with tf.name_scope(scope):
                tf.no_op(name="_inner")
            spare = [graph.unique_name("a", mark_as_used=False), graph.unique_name("a"), graph.unique_name("a")]
        return [operation.name for operation in graph.get_operations()], scope, second, inside, spare

    oracle.agree_with_tf(program)


def test_devices_nest_as_in_tensorflow(oracle):
    def program(tf):
        with tf.Graph().as_default() as graph:
            placed = [tf.no_op()]
            with graph.device("/job:worker/task:1"):
                for name in ("cpu:1", "/GPU:0", "CPU", "/task:2/device:GPU:*", None):
                    with tf.device(name):
                        placed.append(tf.no_op())
            with tf.device("/cpu:3"), tf.device("/job:a"):
                placed.append(tf.constant(1))
        return [each.device for each in placed]

    oracle.agree_with_tf(program)


def test_an_operation_describes_itself_as_in_tensorflow(oracle):
    def program(tf):
        with tf.Graph().as_default():
            x = tf.compat.v1.placeholder(tf.float32, [None, 4], name="x")
            axis, first, second = tf.constant(1, name="axis"), tf.no_op("first"), tf.no_op("second")
            with tf.control_dependencies([first]), tf.control_dependencies([second, first]):
                halves = tf.raw_ops.Split(axis=axis, value=x, num_split=2, name="split")
                with tf.control_dependencies(None):
                    free = tf.raw_ops.AddN(inputs=[halves[0], halves[0], halves[1]], name="sum").op
            tf.raw_ops.Neg(x=halves[0], name="negative")
        split = halves[0].op
        return {
            "what": [split.name, split.type, split.node_def.op, list(split.node_def.input), repr(split), repr(x)],
            "inputs": [(each.name, each.dtype.name) for each in split.inputs],
            "outputs": [(each.name, each.dtype.name, str(each.shape), each.value_index) for each in split.outputs],
            "consumers": sorted(each.name for each in halves[0].consumers()),
            "control inputs": [[each.name for each in op.control_inputs] for op in (split, free)],
            "attributes": [split.get_attr("num_split"), split.get_attr("T").name],
        }

    oracle.agree_with_tf(program)


def test_list_lengths_and_control_outputs():
    with tf.Graph().as_default():
        first = tf.no_op()
        parts = tf.raw_ops.Split(axis=0, value=[1, 2, 3], num_split=3)
        with tf.control_dependencies([first]):
            joined, mixed = tf.raw_ops.ConcatV2(values=parts, axis=0).op, tf.raw_ops.IdentityN(input=[1, "a"])[0].op
    assert parts[0].op.output_list_length("output") == 3
    assert [joined.input_list_length(name) for name in ("values", "axis")] == [3, 1]
    assert (mixed.input_list_length("input"), mixed.output_list_length("output")) == (2, 2)
    assert {joined, mixed} <= set(first.control_outputs)
    assert joined.control_outputs == []
    with pytest.raises(ValueError, match=r"no input 'tensors'. It has: values, axis"):
        joined.input_list_length("tensors")


def test_attributes_of_every_kind():
    with tf.Graph().as_default():
        image = v1.placeholder(tf.float32, [None, 2, 2, 1])
        pool = tf.raw_ops.MaxPool(input=image, ksize=[1, 2, 2, 1], strides=[1] * 4, padding="SAME").op
        assert image.op.get_attr("shape") == [None, 2, 2, 1]
        assert [pool.get_attr(name) for name in ("ksize", "padding", "explicit_paddings")] == [
            [1, 2, 2, 1],
            b"SAME",
            [],
        ]
        assert tf.raw_ops.LeakyRelu(features=image, alpha=0.5).op.get_attr("alpha") == 0.5
        assert tf.raw_ops.Sum(input=image, axis=0).op.get_attr("keep_dims") is False
        assert tf.constant([["a\0"]]).op.get_attr("value").tolist() == [[b"a\0"]]
        assert tf.raw_ops.IdentityN(input=[1, "a"])[0].op.get_attr("T") == [tf.int32, tf.string]
    with pytest.raises(ValueError, match="'MaxPool' has no attribute 'colour'"):
        pool.get_attr("colour")


def test_look_up_by_name():
    with tf.Graph().as_default() as graph:
        x = tf.constant(1, name="x")
    assert graph.get_operation_by_name("x") is x.op is graph.as_graph_element("x")
    assert graph.get_tensor_by_name("x:0") is x is graph.as_graph_element("x:0")


@pytest.mark.parametrize(
    ("method", "name"),
    [
        ("get_operation_by_name", "absent"),
        ("get_operation_by_name", "x:0"),
        ("get_tensor_by_name", "absent:0"),
        ("get_tensor_by_name", "x:1"),
        ("get_tensor_by_name", "x"),
        ("get_tensor_by_name", "x:one"),
    ],
)
def test_a_failed_look_up_raises_what_tensorflow_does_and_gives_the_name(oracle, method, name):
    def program(tf):
        with tf.Graph().as_default() as graph:
            tf.constant(1, name="x")
        try:
            return getattr(graph, method)(name)
        except (KeyError, ValueError) as error:
            return type(error).__name__, name.removesuffix(":0") in str(error)

    oracle.agree_with_tf(program)


@pytest.mark.parametrize("name", ["a b", "a:0", "^a", "_a", "a\0b", "a\n", "\xe9", "/", 3])
def test_a_name_that_would_mean_something_else_is_refused(name):
    with tf.Graph().as_default() as graph:
        with pytest.raises(ValueError, match="not a valid name"):
            tf.no_op(name=name)
        with pytest.raises(ValueError, match="not a valid name"), tf.name_scope(name):
            pass
    assert graph.get_operations() == []


@pytest.mark.parametrize("name", ["bogus", "/gpu:x", "cpu:0:1", "/job:", "CPU:0\0"])
def test_a_bad_device_name_is_refused(name):
    with pytest.raises(ValueError, match="not a device name"), tf.device(name):
        pass


def test_a_failed_operation_leaves_the_graph_usable():
    with tf.Graph().as_default(), v1.Session() as session:
        with pytest.raises(ValueError, match=r"MatMul cannot take float32 \(1, 2\), float32 \(1, 2\)"):
            tf.raw_ops.MatMul(a=[[1.0, 2.0]], b=[[1.0, 2.0]])
        with pytest.raises(TypeError, match="AddV2 cannot take"):
            tf.raw_ops.AddV2(x=tf.constant(1), y=tf.constant(1.0))
        assert session.run(tf.constant(1) + 1) == 2


def test_graphs_do_not_mix():
    eager_variable = tf.Variable(1)
    with tf.Graph().as_default():
        foreign = tf.constant(1)
    with tf.Graph().as_default():
        with pytest.raises(ValueError, match="another graph"):
            foreign + 1
        with pytest.raises(ValueError, match="another graph"):
            tf.group(foreign)
        with pytest.raises(ValueError, match="Make it in the graph"):
            eager_variable + 1


def test_the_default_graph_nests_and_belongs_to_the_thread():
    outer, inner, seen = tf.Graph(), tf.Graph(), []
    with outer.as_default():
        with inner.as_default():
            assert tf.no_op().graph is inner is v1.get_default_graph()
        thread = threading.Thread(target=lambda: seen.append(tf.executing_eagerly()))
        thread.start()
        thread.join()
        assert tf.no_op().graph is outer
    assert seen == [True]
    assert tf.executing_eagerly()
    assert tf.group(tf.constant(1)) is None


def test_a_finalized_graph_runs_but_does_not_grow():
    with tf.Graph().as_default() as graph, v1.Session() as session:
        variable = tf.Variable(1)
        graph.finalize()
        session.run(variable.initializer)
        assert session.run(variable) == 1
        with pytest.raises(RuntimeError, match="finalized"):
            variable + 1


@pytest.mark.parametrize(
    "use",
    [
        lambda graph, x: graph.get_operations(),
        lambda graph, x: graph.get_tensor_by_name("x:0"),
        lambda graph, x: graph.as_graph_def(),
        lambda graph, x: x.op.inputs,
        lambda graph, x: x.op.control_inputs,
        lambda graph, x: x.op.get_attr("dtype"),
        lambda graph, x: x.device,
        lambda graph, x: x.set_shape([1]),
        lambda graph, x: x.consumers(),
        lambda graph, x: tf.raw_ops.Neg(x=x),
        lambda graph, x: tf.import_graph_def(b""),
        lambda graph, x: v1.Session(graph=graph),
    ],
)
def test_closing_twice_is_harmless_and_use_afterwards_raises(use):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, name="x")
        graph.close()
        graph.close()
        with pytest.raises(RuntimeError, match="graph has been closed"):
            use(graph, x)

import numpy as np
import pytest

from kerasnet import tf
from tests.oracle import assert_close

v1 = tf.compat.v1


def export(tf):
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 2], name="x")
        w = tf.Variable([[1.0, 2.0], [3.0, 4.0]])
        product = tf.matmul(x, w, transpose_b=True)
        looped = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y * 2), (0, product))[1]
        tf.identity(tf.cond(x[0, 0] > 0, lambda: looped, lambda: -looped), name="y")
        tf.identity(tf.constant([b"\xff\0", b"text"]) + "!", name="words")
        tf.group(w.initializer, name="start")
    return graph.as_graph_def().SerializeToString()


def run_exported(tf, serialized):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(serialized), name="")
        session.run("start")
        return [session.run(["y:0", "words:0"], {"x:0": [[first, 1]]}) for first in (1, -2)]


EXPECTED = [[np.float32([y]), np.array([b"\xff\0!", b"text!"], object)] for y in ([24, 56], [0, 16])]


def test_tensorflow_runs_our_graph(oracle):
    assert_close(oracle.tf(run_exported, export(tf)), EXPECTED)


def test_we_run_tensorflows_graph_and_can_hand_it_back(oracle):
    theirs = oracle.tf(export)
    assert_close(run_exported(tf, theirs), EXPECTED)
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(theirs, name="")
    assert_close(oracle.tf(run_exported, graph.as_graph_def().SerializeToString()), EXPECTED)


def test_we_run_the_variables_and_loops_of_tensorflow_1(oracle):
    def export_old(tf):
        v1 = tf.compat.v1
        v1.disable_control_flow_v2()
        try:
            with tf.Graph().as_default() as graph:
                limit = v1.Variable(4, use_resource=False, name="limit")
                tf.identity(tf.while_loop(lambda i: i < limit, lambda i: i + 3, [0]), name="y")
        finally:
            v1.enable_control_flow_v2()
        return graph.as_graph_def().SerializeToString()

    with tf.Graph().as_default(), v1.Session() as session:
        start, y = tf.import_graph_def(oracle.tf(export_old), return_elements=["limit/Assign", "y:0"])
        session.run(start)
        assert session.run(y).item() == 6


def test_prefixes_input_maps_devices_and_gradients_agree_with_tensorflow(oracle):
    def program(tf):
        with tf.Graph().as_default() as source:
            x = tf.compat.v1.placeholder(tf.float32, [2], name="x")
            tf.identity(tf.reduce_sum(tf.tanh(x) * [1.0, 2.0], 0), name="y")
        definition = source.as_graph_def()
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            given = tf.constant([0.5, 1.0])
            [first] = tf.import_graph_def(definition, {"x:0": given}, ["y:0"])
            with tf.device("CPU:0"):
                [second] = tf.graph_util.import_graph_def(definition, {"x": given * first}, ["y:0"])
            with tf.name_scope("outer"):
                [named] = tf.import_graph_def(definition, return_elements=["y"], name="inner")
                tf.constant(0, name="y/")
                bare, mapped = tf.import_graph_def(definition, {"x:0": given}, ["y", "x:0"], name="")
            names = [each.name for each in (first, second, named, bare, mapped, tf.no_op(name="outer/inner/y"))]
            return names, second.device, str(first.shape), session.run([second, tf.gradients(second, given)])

    oracle.agree_with_tf(program)


def test_imported_operations_wait_for_control_dependencies():
    with tf.Graph().as_default() as source:
        tf.constant(1, name="one")
    with tf.Graph().as_default(), v1.Session() as session:
        count = tf.Variable(0)
        with tf.control_dependencies([count.assign_add(1)]):
            [one] = tf.import_graph_def(source.as_graph_def(), return_elements=["one:0"])
        assert [session.run(each) for each in (count.initializer, one, count)] == [None, 1, 1]


def test_a_mapping_for_an_output_that_does_not_exist_is_refused():
    with tf.Graph().as_default() as source:
        tf.constant(1, name="one")
    with tf.Graph().as_default(), pytest.raises(ValueError, match="nothing named 'one:5'"):
        tf.import_graph_def(source.as_graph_def(), {"one:5": 2})


def test_shapes_can_be_added():
    with tf.Graph().as_default() as graph:
        v1.placeholder(tf.float32, [None, 3])
    [shape] = graph.as_graph_def(add_shapes=True).node[0].attr["_output_shapes"].list.shape
    assert [dim.size for dim in shape.dim] == [-1, 3]


def test_a_custom_gradient_that_stayed_behind_is_not_silently_replaced(oracle):
    def export_custom(tf):
        with tf.Graph().as_default() as graph:
            flipped = tf.custom_gradient(lambda x: (x * 1, lambda upstream: -upstream))
            tf.identity(flipped(tf.compat.v1.placeholder(tf.float32, [], name="x")), name="y")
        return graph.as_graph_def().SerializeToString()

    with tf.Graph().as_default():
        x, y = tf.import_graph_def(oracle.tf(export_custom), return_elements=["x:0", "y:0"])
        with pytest.raises(LookupError, match="CustomGradient"):
            tf.gradients(y, x)


def nodes(*fields):
    return v1.GraphDef(node=[dict(zip(("name", "op", "input"), each, strict=False)) for each in fields])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ([b"\xff\xff\xff"], ValueError, "not a serialized GraphDef"),
        (["graph.pb"], TypeError, "Expected a GraphDef"),
        ([nodes(("a", "Nonsense"))], tf.errors.NotFoundError, "Nonsense"),
        ([nodes(("a", "NoOp", ["^b"]))], ValueError, "unknown input|Unknown input"),
        ([nodes(("a", "NoOp", ["^b"]), ("b", "NoOp", ["^a"]))], ValueError, "cycle"),
        ([nodes(("a", "NoOp"), ("a", "NoOp"))], ValueError, "not unique"),
        ([nodes(("a", "NoOp")), {"absent:0": 1}], ValueError, "nothing named 'absent:0'"),
        ([nodes(("a", "NoOp")), None, ["absent"]], ValueError, "nothing named 'absent'"),
    ],
)
def test_a_bad_definition_is_refused_and_adds_nothing(arguments, error, message):
    with tf.Graph().as_default() as graph, pytest.raises(error, match=message):
        tf.import_graph_def(*arguments)
    assert not graph.as_graph_def().node

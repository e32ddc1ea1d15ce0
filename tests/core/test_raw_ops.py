import inspect

import pytest

from kerasnet import tf

CALLS = {
    "AddV2": {"x": [1, 2], "y": 3},
    "AddN": {"inputs": [[1.0], [2.0], [3.0]]},
    "ConcatV2": {"values": [[1], [2, 3]], "axis": 0},
    "IdentityN": {"input": [1, "a", [2.5]]},
    "Split": {"axis": 0, "value": [1, 2, 3, 4], "num_split": 2},
    "Unpack": {"value": [[1, 2]], "num": 1},
    "Unique": {"x": [3, 3, 1], "out_idx": "int64"},
    "Sum": {"input": [[1, 2]], "axis": 1, "keep_dims": True},
    "Select": {"condition": [True, False], "x": [1, 2], "y": [3, 4]},
    "Squeeze": {"input": [[[1]]], "axis": [0]},
    "DynamicStitch": {"indices": [[1], [0]], "data": [[1.0], [2.0]]},
    "SparseSplit": {"split_dim": 0, "indices": [[0], [3]], "values": [1, 2], "shape": [4], "num_split": 2},
    "MaxPool": {"input": [[[[1.0], [2.0]]]], "ksize": [1, 2, 2, 1], "strides": [1] * 4, "padding": "SAME"},
    "EnsureShape": {"input": [1], "shape": [None]},
    "LeakyRelu": {"features": [-1.0], "alpha": 0.5},
    "StringJoin": {"inputs": ["a", "b"], "separator": "\xe9"},
    "DecodeCSV": {"records": ["1,x"], "record_defaults": [[0], [""]], "select_cols": None},
}


@pytest.mark.parametrize("op_type", CALLS)
def test_raw_ops_agree_with_tensorflow_eagerly_and_in_a_graph(oracle, op_type):
    arguments = CALLS[op_type]

    def program(tf):
        outputs = getattr(tf.raw_ops, op_type)(**arguments)
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            fetched = session.run(getattr(tf.raw_ops, op_type)(**arguments, name="it"))
        return outputs, getattr(outputs, "_fields", None), fetched

    oracle.agree_with_tf(program)


def test_every_registered_op_takes_tensorflows_arguments(oracle):
    def arguments_by_op(tf):
        names = [name for name in dir(tf.raw_ops) if name[0].isupper()]
        return {name: sorted(inspect.signature(getattr(tf.raw_ops, name)).parameters) for name in names}

    theirs = oracle.tf(arguments_by_op)
    ours = set(dir(tf.raw_ops))
    assert len(ours & set(theirs)) > 1400
    for name in ours & set(theirs):
        assert sorted(inspect.signature(getattr(tf.raw_ops, name)).parameters) == theirs[name], name
    assert all(callable(getattr(tf.raw_ops, name)) for name in ours)


def test_a_function_can_be_an_attribute_and_a_gradient_flows():
    double = tf.function(lambda x: x * 2).get_concrete_function(tf.TensorSpec([]))
    assert tf.raw_ops.PartitionedCall(args=[4.0], Tout=[tf.float32], f=double)[0].numpy() == 8
    x = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        y = tf.raw_ops.Square(x=x)
    assert tape.gradient(y, x).numpy() == 6


def test_reference_variables_work_in_a_graph_only():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        variable = tf.raw_ops.VariableV2(shape=[], dtype=tf.int32)
        session.run(tf.raw_ops.Assign(ref=variable, value=4))
        assert session.run(variable + 1) == 5
    with pytest.raises(RuntimeError, match="only in a Graph"):
        tf.raw_ops.VariableV2(shape=[], dtype=tf.int32)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: tf.raw_ops.Nonsense, AttributeError, "no op named 'Nonsense'"),
        (lambda: tf.raw_ops.AddV2(1, 2), TypeError, "only keyword arguments"),
        (lambda: tf.raw_ops.AddV2(x=1), TypeError, "needs the argument 'y'"),
        (lambda: tf.raw_ops.Cast(x=1), TypeError, "needs the argument 'DstT'"),
        (lambda: tf.raw_ops.AddV2(x=1, y=2, z=3), TypeError, "no argument 'z'"),
        (lambda: tf.raw_ops.AddN(inputs=tf.constant([1])), TypeError, "must be a list"),
        (lambda: tf.raw_ops.LeakyRelu(features=1.0, alpha="steep"), TypeError, "'alpha' of LeakyRelu"),
    ],
)
def test_a_bad_call_says_what_is_wrong(call, error, message):
    with pytest.raises(error, match=message):
        call()

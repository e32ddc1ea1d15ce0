"""The base class, as users build on it."""

import copy
import json
import typing

import numpy as np
import pytest

import kerasnet
from kerasnet import layers, tf
from tests.kerasnet.layers.table import floats, padded, tf_of, type_name

X = floats(4, 3)


def linear(keras):
    class Linear(keras.layers.Layer):
        def __init__(self, units=2, **kwargs):
            super().__init__(**kwargs)
            self.units = units

        def build(self, input_shape):
            self.calls = self.add_weight(shape=(), initializer="zeros", trainable=False, name="calls")
            self.w = self.add_weight(
                shape=(input_shape[-1], self.units), initializer="ones", regularizer="l2", name="w"
            )

        def call(self, inputs, training=False):
            if training:
                self.calls.assign_add(1)
            return keras.ops.matmul(inputs, self.w)

    return Linear


def described(weights):
    return [(weight.path, str(tuple(weight.shape)), type_name(weight), weight.trainable) for weight in weights]


def test_a_layer_without_call_returns_its_input():
    class Empty(layers.Layer):
        pass

    tensor = tf.constant(X)
    assert Empty()(tensor) is tensor
    np.testing.assert_array_equal(layers.Layer()(X), X)
    assert Empty()(layers.Input((3,))).shape == (None, 3)


def test_a_layer_may_be_generic():
    Result = typing.TypeVar("Result")

    class First(typing.Generic[Result], layers.Layer):
        pass

    class Last(layers.Layer, typing.Generic[Result]):
        pass

    for cls in (First, Last):
        np.testing.assert_array_equal(cls[int]()(X), X)


def test_build_runs_once_with_the_shape_of_the_input():
    shapes = []

    class Noting(layers.Layer):
        def build(self, input_shape):
            shapes.append(input_shape)

    layer = Noting()
    assert not layer.built
    layer([X, X[:, :2]])
    layer([X, X])
    assert layer.built
    assert shapes == [[(4, 3), (4, 2)]]


def test_build_gets_a_shape_for_each_argument(oracle):
    def program(keras):
        class Pair(keras.layers.Layer):
            def build(self, left_shape, right_shape):
                self.w = self.add_weight(shape=(left_shape[-1], right_shape[-1]), initializer="ones")

            def call(self, left, right):
                return keras.ops.matmul(left, self.w) + right

        layer, twin = Pair(), Pair()
        outputs = layer(X, right=X[:, :2])
        twin.build_from_config(json.loads(json.dumps(layer.get_build_config())))
        return outputs, layer.get_build_config(), twin.get_weights()

    oracle.agree_with_keras(program)


def test_weights_of_nested_layers_come_in_keras_order(oracle):
    def program(keras):
        Linear = linear(keras)

        class Block(keras.layers.Layer):
            def __init__(self):
                super().__init__(name="block")
                self.stack = [Linear(5, name="a"), [Linear(4, name="b")]]
                self.heads = {"y": Linear(2, name="y"), "z": Linear(1, name="z")}
                self.again = self.stack[0]
                self.gain = self.add_weight(shape=(), initializer="ones", name="gain")
                self.stack.append(Linear(3, name="late"))

            def call(self, x):
                x = self.stack[2](self.stack[1][0](self.again(x)))
                return {key: head(x) * self.gain for key, head in self.heads.items()}

        block = Block()
        outputs = block(X)
        return outputs, sorted(described(block.weights)), described(block.trainable_weights)[:3], block.count_params()

    oracle.agree_with_keras(program)


def test_training_reaches_inner_layers(oracle):
    def program(keras):
        class Outer(keras.layers.Layer):
            def __init__(self):
                super().__init__()
                self.follows, self.never = linear(keras)(3), linear(keras)(3)

            def call(self, x):
                return self.never(self.follows(x), training=False)

        outer = Outer()
        for training in (True, False, None, True):
            outer(X, training=training)
        outer.follows(X)
        return outer.follows.calls.numpy(), outer.never.calls.numpy()

    oracle.agree_with_keras(program)


def test_freezing_reaches_inner_layers_and_can_be_undone(oracle):
    def program(keras):
        outer = keras.layers.Layer(name="outer")
        outer.inner = linear(keras)(name="inner")
        outer.inner(X)
        states = []
        for value in (False, True):
            outer.trainable = value
            states.append([outer.inner.trainable, described(outer.non_trainable_weights), len(outer.losses)])
        return [[trainable, sorted(weights), losses] for trainable, weights, losses in states]

    oracle.agree_with_keras(program)


def test_losses_are_those_of_the_latest_call(oracle):
    def program(keras):
        class Penalty(keras.layers.Layer):
            def call(self, x):
                self.add_loss(keras.ops.sum(x))
                return x

        class Outer(keras.layers.Layer):
            def __init__(self):
                super().__init__(activity_regularizer=keras.regularizers.L1(0.5))
                self.penalty, self.linear = Penalty(), linear(keras)(3)

            def call(self, x):
                return self.penalty(self.linear(self.penalty(x)))

        outer = Outer()
        outer(X * 7)
        outer(X)
        return sorted(map(float, outer.losses))

    oracle.agree_with_keras(program)


def test_a_symbolic_call_leaves_no_losses_and_changes_no_state():
    layer = linear(kerasnet)(activity_regularizer="l1")
    layer(layers.Input((3,)), training=True)
    assert len(layer.losses) == 1  # The kernel's own penalty.
    assert layer.calls.numpy() == 0


def test_masks_pass_through_layers_that_support_them(oracle):
    def program(keras):
        class Doubling(keras.layers.Layer):
            def call(self, x):
                return x * 2

        class Shortening(keras.layers.Layer):
            def call(self, x):
                return x[:, 1:]

            def compute_mask(self, x, mask=None):
                return mask[:, 1:]

        class Counting(keras.layers.Layer):
            def call(self, query, value, query_mask=None, value_mask=None):
                return [keras.ops.cast(mask, "int32") for mask in (query_mask, value_mask)]

        masked = keras.layers.Masking()(floats(2, 4, 3) * padded(3, 1, steps=4)[..., None])
        passing = Doubling()
        passing.supports_masking = True
        return Counting()(passing(masked), value=Shortening()(masked)), getattr(Doubling()(masked), "_keras_mask", 0)

    oracle.agree_with_keras(program)


def test_a_symbolic_tensor_carries_its_mask():
    embedded = layers.Embedding(5, 3, mask_zero=True)(layers.Input((None,), dtype="int32"))
    mask = layers.Dense(2)(embedded)._keras_mask
    assert (mask.shape, mask.dtype) == ((None, None), "bool")


@pytest.mark.parametrize("policy", ["mixed_bfloat16", "mixed_float16", "float64", "float32"])
@pytest.mark.parametrize("autocast", [True, False])
def test_a_policy_sets_the_types_of_inputs_and_weights(policy, autocast, oracle):
    def program(keras):
        tf = tf_of(keras)

        class Noting(keras.layers.Layer):
            def build(self, shape):
                self.cast = self.add_weight(shape=(3,), initializer="ones")
                self.kept = self.add_weight(shape=(3,), initializer="ones", autocast=False)
                self.double = self.add_weight(shape=(3,), initializer="ones", dtype="float64")

            def call(self, x, indices):
                self.types = [type_name(tf.convert_to_tensor(each)) for each in (x, indices, *self.weights)]
                return keras.ops.cast(x, self.compute_dtype) * keras.ops.cast(self.cast, self.compute_dtype)

        layer = Noting(dtype=policy, autocast=autocast)
        with tf.GradientTape() as tape:
            outputs = layer(X, np.arange(3, dtype="int32"))
        stored = [type_name(weight) for weight in layer.weights]
        return layer.types, stored, outputs, tape.gradient(outputs, [layer.cast])

    oracle.agree_with_keras(program, tolerance=0.02)


def test_config_comes_from_the_constructor():
    Linear = linear(kerasnet)
    config = Linear(7, name="head", trainable=False, dtype="mixed_float16").get_config()
    assert config == {"units": 7, "name": "head", "trainable": False, "dtype": "mixed_float16"}
    assert Linear.from_config(config).get_config() == config


def test_a_subclass_adds_to_the_config_of_a_library_layer():
    class Scaled(layers.Dense):
        def __init__(self, factor, **kwargs):
            super().__init__(**kwargs)
            self.factor = factor

        def get_config(self):
            return super().get_config() | {"factor": self.factor}

    saved = json.loads(json.dumps(layers.serialize(Scaled(3, units=2, activation="relu"))))
    restored = layers.deserialize(saved, {"Scaled": Scaled})
    assert (restored.factor, restored.units, restored.activation.__name__) == (3, 2, "relu")
    with pytest.raises(TypeError, match="custom_objects"):
        layers.deserialize(saved)


def test_compute_output_shape_is_traced_unless_a_subclass_gives_it():
    class Declared(layers.Layer):
        def call(self, x):
            return tf.boolean_mask(x, x[0] > 0, axis=1)

        def compute_output_shape(self, input_shape):
            return (input_shape[0], 2)

    assert layers.Conv2D(5, 3).compute_output_shape((None, 8, None, 1)) == (None, 6, None, 5)
    assert layers.Concatenate().compute_output_shape([(None, 2), (None, 3)]) == (None, 5)
    assert Declared()(layers.Input((3,))).shape == (None, 2)


def test_a_declared_shape_keeps_the_type_and_the_mask():
    class Tokens(layers.Layer):
        def call(self, x):
            return x * 2

        def compute_mask(self, x, mask=None):
            return x != 0

        def compute_output_shape(self, input_shape):
            return input_shape

    outputs = Tokens()(layers.Input((3,), dtype="int32"))
    assert (outputs.dtype, outputs._keras_mask.shape) == ("int32", (None, 3))


def test_a_call_that_needs_values_still_has_a_symbolic_shape():
    class Eager(layers.Layer):
        def call(self, x):
            return tf.constant(x.numpy()[:, :2])

    assert Eager()(layers.Input((3,))).shape == (None, 2)


def test_initial_weights_are_assigned_when_built():
    kernel, bias = floats(3, 2), floats(2)
    np.testing.assert_allclose(layers.Dense(2, weights=[kernel, bias])(X), X @ kernel + bias, 1e-5)

    class Gain(layers.Layer):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.gain = self.add_weight(shape=())

        def call(self, x):
            return x * self.gain

    np.testing.assert_allclose(Gain(weights=[np.float32(3)])(X), X * 3)


def test_building_a_library_layer_again_keeps_its_weights():
    layer = layers.Dense(2)
    expected = layer(X)
    layer.build(X.shape)
    assert len(layer.weights) == 2
    np.testing.assert_array_equal(layer(X), expected)


def test_set_weights_assigns_all_or_none():
    layer = layers.Dense(2)
    layer(X)
    before = layer.get_weights()
    with pytest.raises(ValueError, match=r"'bias'.*\(2,\).*\(3,\)"):
        layer.set_weights([np.ones((3, 2)), np.ones(3)])
    np.testing.assert_array_equal(layer.get_weights()[0], before[0])


def test_a_copy_has_weights_of_its_own():
    layer = layers.Dense(2)
    expected = layer(X)
    twin = copy.deepcopy(layer)
    layer.kernel.assign(np.zeros((3, 2)))
    np.testing.assert_array_equal(twin(X), expected)


def test_forgetting_the_base_constructor_is_explained():
    class Forgetful(layers.Layer):
        def __init__(self):
            pass

    with pytest.raises(RuntimeError, match=r"super\(\).__init__"):
        Forgetful()(X)

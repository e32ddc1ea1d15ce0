"""Wrong arguments and inputs get errors that say what was expected and what came."""

import numpy as np
import pytest

from kerasnet import layers, tf


def ones(*shape):
    return np.ones(shape, "float32")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: layers.Dense(0), "units must be an integer of at least 1, but got 0"),
        (lambda: layers.Dense(2.5), "units must be an integer"),
        (lambda: layers.Dense(2, activation="rellu"), "Did you mean 'relu'"),
        (lambda: layers.Conv2D(2, (3, 3, 3)), r"kernel_size must be one integer or 2 of them, but got \(3, 3, 3\)"),
        (lambda: layers.Conv2D(2, 3, padding="causal"), "padding must be one of 'valid', 'same', but got 'causal'"),
        (lambda: layers.Conv2D(2, 3, strides=2, dilation_rate=2), "cannot both exceed 1"),
        (lambda: layers.Conv2D(3, 3, groups=2), "multiple of groups=2, but got 3"),
        (lambda: layers.Conv2DTranspose(3, 3, 2, output_padding=2), "output_padding must be below"),
        (lambda: layers.MaxPooling2D(0), "pool_size must be an integer of at least 1"),
        (lambda: layers.ZeroPadding2D(-1), "padding must be an integer of at least 0"),
        (lambda: layers.UpSampling2D(interpolation="cubic"), "interpolation must be one of"),
        (lambda: layers.Reshape((-1, -1)), "at most one -1"),
        (lambda: layers.Permute((0, 1)), "from 1 to 2 once"),
        (lambda: layers.Dropout(1.5), "rate must be a number from 0 to 1, but got 1.5"),
        (lambda: layers.ReLU(max_value=-1), "max_value must be a number of at least 0"),
        (lambda: layers.BatchNormalization(renorm_clipping={"max": 1}), "'rmin', 'rmax' and 'dmax'"),
    ],
)
def test_a_wrong_argument(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize(
    ("name", "arguments", "inputs", "message"),
    [
        ("Conv2D", (2, 3), ones(1, 8, 8), r"\(batch, height, width, channels\).*\(1, 8, 8\).*expand_dims\(x, 3\)"),
        ("Conv1D", (2, 3), ones(1, 8, 8, 1), r"\(batch, steps, channels\), but got shape \(1, 8, 8, 1\)"),
        ("Conv2D", (2, 3), ones(1, 2, 8, 1), r"at least \(3, 3\), but got \(2, 8\).*padding='same'"),
        ("Conv2D", (2, 3), [ones(1, 8, 8, 1)] * 2, "one tensor, but got a list"),
        ("MaxPooling2D", (), ones(1, 1, 1, 1), r"at least \(2, 2\), but got \(1, 1\)"),
        ("Cropping1D", (2,), ones(1, 4, 1), r"at least \(5,\), but got \(4,\)"),
        ("Dense", (2,), ones(3), r"at least 2 axes.*\(3,\)"),
        ("EinsumDense", ("ab,bc->ac", 2), ones(1, 2, 3), r"2 axes, but got shape \(1, 2, 3\)"),
        ("EinsumDense", ("ab,bc->ac", (2, 2)), ones(1, 2), "output_shape of 1 sizes"),
        ("EinsumDense", ("ab,bc->ac", 2, None, "b"), ones(1, 2), "bias_axes must be labels of the output"),
        ("Embedding", (4, 2), np.array(["a"]), "but got strings"),
        ("Reshape", ((5, -1),), ones(1, 2, 6), r"12 elements .* \(2, 6\) do not fit \(5, -1\)"),
        ("Add", (), ones(1, 2), "a list of tensors.*one tensor"),
        ("Add", (), [ones(1, 2), ones(1, 3)], r"\(1, 2\) and \(1, 3\)"),
        ("Subtract", (), [ones(1, 2)] * 3, "two tensors.*a list of 3"),
        ("Concatenate", (), [ones(1, 2, 3), ones(1, 3, 3)], "differ only along axis -1"),
        ("Dot", (1,), [ones(1, 2), ones(1, 3)], "axes of one size"),
        ("BatchNormalization", (3,), ones(1, 2), r"\(1, 2\), but got axis=3"),
        ("BatchNormalization", (), [ones(1, 2)] * 2, "1 input tensor.*but got 2"),
        ("GroupNormalization", (3,), ones(1, 4), "multiple of groups=3, but got 4"),
    ],
)
def test_a_wrong_input_names_the_layer(name, arguments, inputs, message):
    with pytest.raises(ValueError, match=f"'culprit' \\({name}\\).*{message}"):
        getattr(layers, name)(*arguments, name="culprit")(inputs)


@pytest.mark.parametrize("make", [lambda: layers.Dense(2), lambda: layers.Conv1D(2, 1), layers.LayerNormalization])
def test_the_size_that_the_weights_depend_on_is_known_and_stays(make):
    with pytest.raises(ValueError, match=r"known size .* \(None, 4, None\)"):
        make()(layers.Input((4, None)))
    layer = make()
    layer(ones(1, 4, 3))
    with pytest.raises(ValueError, match=r"size 3 along axis .* \(1, 4, 5\)"):
        layer(ones(1, 4, 5))


def test_unknown_and_unsupported_arguments():
    with pytest.raises(TypeError, match="Dense has no argument 'activaton'"):
        layers.Dense(2, activaton="relu")
    with pytest.raises(NotImplementedError, match="LoRA is not supported"):
        layers.Embedding(4, 2, lora_rank=2)
    with pytest.raises(NotImplementedError, match="Quantization is not supported"):
        layers.Dense(2, quantization_config={"mode": "int8"})
    assert layers.Dense(2, lora_rank=None).units == 2


@pytest.mark.parametrize("index", [4, -1])
@pytest.mark.parametrize("wrap", [lambda layer: layer, tf.function], ids=["eager", "traced"])
def test_an_index_outside_an_embedding(index, wrap):
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"(?s)Embedding words takes indices from 0 to 3.*{index}"):
        wrap(layers.Embedding(4, 2, name="words"))(tf.constant([[1, index]]))


@pytest.mark.parametrize("make", [lambda: layers.Conv2D(2, 3), lambda: layers.AveragePooling2D(3, 1)])
def test_a_kernel_that_turns_out_too_large_in_a_trace(make):
    function = tf.function(make(), input_signature=[tf.TensorSpec((None, None, None, 1))])
    assert function(ones(1, 3, 4, 1)).shape[1:3] == (1, 2)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"at least \(3, 3\), but got.*2 2"):
        function(ones(1, 2, 2, 1))

"""A row of the layer table, and what is observed of it. The same code runs on kerasnet and on real Keras."""

import importlib
import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

DRAWS = 40


@dataclass
class Made:
    """An argument that each library makes for itself, by `make(keras)`."""

    make: Callable
    label: str = "..."

    def __repr__(self):
        return self.label


def nested(name, **arguments):
    """A layer as an argument of another: `layer_case("Bidirectional", (2, 5, 3), layer=nested("GRU", units=4))`."""
    return Made(
        lambda keras: getattr(keras.layers, name)(**_resolved(keras, arguments)), f"{name}({_brief(arguments)})"
    )


def floats(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype("float32")


def integers(*shape, below):
    return np.random.default_rng(shape).integers(below, size=shape, dtype="int32")


def padded(*lengths, steps):
    """The mask of sequences of these lengths."""
    return np.arange(steps) < np.array(lengths)[:, None]


@dataclass
class Case:
    name: str
    inputs: tuple
    arguments: dict
    masks: tuple
    keywords: dict
    prepare: Callable | None
    is_random: bool
    tolerance: float
    ignore: tuple

    def __str__(self):
        extras = ["masked"] * bool(self.masks) + list(self.keywords)
        shapes = ["x".join(map(str, leaf.shape)) for leaf in leaves(self.inputs)]
        return "-".join(filter(None, [self.name, *shapes, _brief(self.arguments), *extras]))


def layer_case(
    name, /, *inputs, masks=(), keywords=None, prepare=None, is_random=False, tolerance=1e-5, ignore=(), **arguments
):
    """A row for `layers.<name>(**arguments)(*inputs, **keywords)`.

    An input is a shape, which stands for random floats; an array of any type; or a list or dict of these.
    `masks` has an array or `None` for each input array in turn, which it carries as its own mask. Arrays among
    `keywords` become tensors. An argument may be `nested` or `Made`. `prepare(layer)` runs first, to `adapt`
    for example. A layer that `is_random` is compared in training by distribution alone. `ignore` names the
    observations (any key of what `observe` returns) in which the layer differs from Keras on purpose.
    """
    seeds = iter(range(100))

    def filled(value):
        if isinstance(value, tuple):
            return floats(*value, seed=next(seeds))
        if isinstance(value, dict):
            return {key: filled(each) for key, each in value.items()}
        return [filled(each) for each in value] if isinstance(value, list) else value

    inputs = tuple(map(filled, inputs))
    return Case(name, inputs, arguments, tuple(masks), keywords or {}, prepare, is_random, tolerance, tuple(ignore))


def observe(keras, case):
    """All that two libraries must agree on, from the same weights."""
    layer = prepared(keras, case)
    seen = {
        "weights": [
            (weight.name, tuple(weight.shape), type_name(weight), weight.trainable) for weight in layer.weights
        ],
        "symbolic": [symbolic_outputs(keras, layer, case, unknown) for unknown in (batch_axis, all_but_features)],
        "inference": run(keras, layer, case, tensors_of(keras, case), training=False),
    }
    if case.is_random:
        seen["distribution"] = _statistics_of_draws(keras, layer, case, seen["inference"]["outputs"][0])
    else:
        seen["training"] = run(keras, layer, case, tensors_of(keras, case), training=True)
        seen["state"] = layer.get_weights()
    return seen


def made(keras, case):
    return getattr(keras.layers, case.name)(**_resolved(keras, case.arguments))


def prepared(keras, case, layer=None):
    """The layer, built, with weights that depend only on their shapes and their order."""
    layer = layer or made(keras, case)
    if case.prepare:
        case.prepare(layer)
    call(keras, layer, case, tensors_of(keras, case), training=False)
    for index, weight in enumerate(layer.weights):
        if "float" in type_name(weight) and (weight.trainable or not case.prepare):
            values = floats(*weight.shape, seed=index) / 2
            weight.assign((values if weight.trainable else abs(values) + 0.5).astype(type_name(weight)))
    return layer


def tensors_of(keras, case):
    tf = tf_of(keras)
    return [tf.constant(leaf) for leaf in leaves(case.inputs)]


def call(keras, layer, case, tensors, **keywords):
    tf = tf_of(keras)
    for tensor, mask in zip(tensors, case.masks, strict=False):
        tensor._keras_mask = None if mask is None else tf.constant(mask)
    given = _mapped(lambda each: tf.constant(each) if isinstance(each, np.ndarray) else each, case.keywords)
    return layer(*_filled_with(case.inputs, tensors), **given | keywords)


def run(keras, layer, case, tensors, training):
    """The outputs, their masks, the losses, and the gradients of a weighted sum of the outputs."""
    tf = tf_of(keras)
    sources = [tensor for tensor in tensors if tensor.dtype.is_floating]
    with tf.GradientTape() as tape:
        tape.watch(sources)
        outputs = leaves(call(keras, layer, case, tensors, training=training))
        losses = list(layer.losses)
        # Unequal factors, since a plain sum of normalized outputs has no gradient.
        terms = [
            tf.reduce_sum(tf.cast(output, "float32") * tf.reshape(_factors(tf, output), tf.shape(output)))
            for output in outputs
            if output.dtype.is_floating
        ]
        total = sum(terms, tf.constant(0.0))
    sources += layer.trainable_weights
    gradients = tape.gradient(total, sources, unconnected_gradients="zero")
    return {
        "outputs": outputs,
        "masks": [getattr(output, "_keras_mask", None) for output in outputs],
        "losses": sum((tf.cast(loss, "float32") for loss in losses), tf.constant(0.0)),
        "gradients": [tf.convert_to_tensor(gradient) for gradient in gradients],
    }


def batch_axis(shape):
    return (None, *shape[1:])[: len(shape)]


def all_but_features(shape):
    return (*[None] * (len(shape) - 1), shape[-1]) if len(shape) > 2 else batch_axis(shape)


def symbolic_outputs(keras, layer, case, unknown):
    """The shapes and types of the outputs when some input sizes are unknown; `None` if real Keras needs them."""

    def symbolic(array):
        dtype = "string" if array.dtype.kind in "OSU" else array.dtype.name
        return keras.KerasTensor(unknown(array.shape), dtype)

    given = _mapped(lambda each: symbolic(each) if isinstance(each, np.ndarray) else each, case.keywords)
    inputs = _mapped(symbolic, case.inputs)
    for tensor, mask in zip(leaves(inputs), case.masks, strict=False):
        if mask is not None:
            tensor._keras_mask = keras.KerasTensor((None,) * mask.ndim, "bool")
    try:
        outputs = layer(*inputs, **given)
    except Exception:
        if keras.__name__ == "keras" or unknown is all_but_features:
            return None
        raise
    return [(tuple(output.shape), output.dtype) for output in leaves(outputs)]


def saved(keras, layer):
    """The layer's config after a trip through JSON."""
    return json.loads(json.dumps(keras.layers.serialize(layer)))


def through_keras(keras, case, our_config):
    """Keras's config of the layer, and what Keras's layer from our config gives."""
    restored = keras.layers.deserialize(our_config)
    configs = [saved(keras, layer) for layer in (made(keras, case), restored)]
    return *configs, inference(keras, case, restored)


def inference(keras, case, layer):
    layer = prepared(keras, case, layer)
    return leaves(call(keras, layer, case, tensors_of(keras, case), training=False))


def tf_of(keras):
    return importlib.import_module("tensorflow" if keras.__name__ == "keras" else "kerasnet.tf")


def type_name(tensor):
    return getattr(tensor.dtype, "name", tensor.dtype)


def leaves(structure):
    if isinstance(structure, dict):
        structure = [structure[key] for key in sorted(structure)]
    if not isinstance(structure, list | tuple):
        return [structure]
    return [leaf for each in structure for leaf in leaves(each)]


def _factors(tf, output):
    return tf.cos(tf.cast(tf.range(tf.size(output)), "float32"))


def _statistics_of_draws(keras, layer, case, usual):
    usual = np.asarray(usual, "float64")
    rows = []
    for _ in range(DRAWS):
        output = leaves(call(keras, layer, case, tensors_of(keras, case), training=True))[0]
        draw = np.asarray(output, "float64")
        change = draw - usual if draw.shape == usual.shape else draw
        rows.append([change.mean(), abs(change).mean(), (change**2).mean(), (draw == 0).mean()])
    return np.array(rows)


def _mapped(convert, structure):
    if isinstance(structure, dict):
        return {key: _mapped(convert, structure[key]) for key in sorted(structure)}
    if isinstance(structure, list | tuple):
        return type(structure)(_mapped(convert, each) for each in structure)
    return convert(structure)


def _filled_with(structure, values):
    remaining = iter(values)
    return _mapped(lambda _: next(remaining), structure)


def _resolved(keras, arguments):
    return _mapped(lambda each: each.make(keras) if isinstance(each, Made) else each, arguments)


def _brief(arguments):
    return ",".join(f"{key}={getattr(value, '__name__', value)}" for key, value in arguments.items()).replace(" ", "")

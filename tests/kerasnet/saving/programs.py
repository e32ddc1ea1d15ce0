"""Models of every kind, written once for kerasnet and for real Keras."""

import numpy as np

from tests.kerasnet.training.programs import labels, rows, with_fixed_weights


def convolutional(keras):
    layers = keras.layers
    stack = [
        keras.Input((8, 8, 2)),
        layers.Rescaling(0.5, 0.1),
        layers.ZeroPadding2D(1),
        layers.Conv2D(3, 3, kernel_regularizer=keras.regularizers.L2(0.01), use_bias=False),
        layers.BatchNormalization(),
        layers.PReLU(shared_axes=[1, 2]),
        layers.MaxPooling2D(),
        layers.SeparableConv2D(2, 2, padding="same"),
        layers.DepthwiseConv2D(2, trainable=False),
        layers.Conv2DTranspose(2, 2, strides=2),
        layers.LeakyReLU(0.1),
        layers.Cropping2D(1),
        layers.Flatten(),
        layers.Dropout(0.0),
        layers.Dense(2, kernel_constraint=keras.constraints.MaxNorm(3.0)),
    ]
    return keras.Sequential(stack), rows(4, 8, 8, 2), rows(4, 2)


def sequences(keras):
    layers = keras.layers
    tokens = keras.Input((3,), dtype="int32")
    x = layers.Embedding(5, 2)(tokens)
    x = layers.Bidirectional(layers.LSTM(2, return_sequences=True))(x)
    x = layers.LayerNormalization()(layers.MultiHeadAttention(2, 2, use_bias=False)(x, x))
    x, state = layers.GRU(2, return_sequences=True, return_state=True)(x)
    x = layers.Attention(use_scale=True)([x, layers.TimeDistributed(layers.Dense(2))(x)])
    x = layers.RNN([layers.SimpleRNNCell(2), layers.GRUCell(2)], return_sequences=True)(x)
    x = layers.SimpleRNN(2)(x, initial_state=state)
    return keras.Model(tokens, x), labels(12, 5).reshape(4, 3), rows(4, 2)


def masked(keras):
    layers = keras.layers
    tokens, steps = keras.Input((3,), dtype="int32"), keras.Input((3, 2))
    words = layers.GlobalAveragePooling1D()(layers.Dense(2)(layers.Embedding(5, 2, mask_zero=True)(tokens)))
    series = layers.GRU(2)(layers.Masking()(layers.Dense(2, use_bias=False)(steps)))
    x = [np.array([[1, 2, 0], [3, 0, 0], [4, 1, 2], [3, 0, 0]]), rows(4, 3, 2) * np.float32([[1], [1], [0]])]
    return keras.Model([tokens, steps], layers.Add()([words, series])), x, rows(4, 2)


def branched(keras):
    """Every Dense has one shape, so that only the order of the layers tells their weights apart."""
    layers, ops = keras.layers, keras.ops
    start = keras.Input((2,))
    inner = keras.Model(start, layers.Dense(2, activation="tanh")(start))
    chain = keras.Sequential([keras.Input((2,)), layers.Dense(2), keras.Sequential([layers.Dense(2)])])
    shared = layers.Dense(2)
    inputs = {"left": keras.Input((2,), name="left"), "right": keras.Input((2,), name="right")}
    left, right = shared(inputs["left"]), layers.Dense(2)(shared(inputs["right"]))
    mixed = 2.0 * chain(left) - inner(inner(right)) * np.float32([1, 3]) + layers.Dense(2)(inputs["left"])
    sliced = ops.concatenate([mixed[:, :1], ops.sum(ops.reshape(right, (-1, 2, 1)), axis=1)], axis=-1)
    model = keras.Model(inputs, {"sliced": sliced, "nested": inner(mixed)})
    return (
        model,
        {"left": rows(4, 2), "right": rows(4, 2, seed=1)},
        {"sliced": rows(4, 2), "nested": rows(4, 2, seed=2)},
    )


def custom_classes(keras):
    class Block(keras.layers.Layer):
        def __init__(self, units, **kwargs):
            super().__init__(**kwargs)
            self.units = units
            self._hidden = keras.layers.Dense(units, activation="tanh")
            self.out = keras.layers.Dense(units)

        def build(self, input_shape):
            self.shift = self.add_weight(shape=(self.units,), trainable=False, name="shift")
            self.scale = self.add_weight(shape=(self.units,), name="scale")
            self._hidden.build(input_shape)
            self.out.build((None, self.units))

        def call(self, inputs):
            return self.out(self._hidden(inputs)) * self.scale + self.shift

        def get_config(self):
            return super().get_config() | {"units": self.units}

    class Network(keras.Model):
        def __init__(self, units, **kwargs):
            super().__init__(**kwargs)
            self.units = units
            self.zed = keras.layers.Dense(units)
            self.head = keras.layers.Dense(units)
            self.blocks = [Block(units), [keras.layers.Dense(units)]]
            self.named = {"z": keras.layers.Dense(units), "a": keras.layers.Dense(units)}

        def call(self, inputs):
            x = self.blocks[1][0](self.blocks[0](self.zed(inputs)))
            return self.head(self.named["a"](self.named["z"](x)))

        def get_config(self):
            return super().get_config() | {"units": self.units}

    return {"Block": Block, "Network": Network}


def subclassed(keras):
    model = custom_classes(keras)["Network"](units=2)
    model(rows(4, 2))
    return model, rows(4, 2), rows(4, 2, seed=1)


def dense(keras):
    stack = [keras.Input((2,)), keras.layers.Dense(2, activation="tanh"), keras.layers.Dense(2)]
    return keras.Sequential(stack), rows(4, 2), rows(4, 2, seed=1)


def adam(keras):
    return keras.optimizers.Adam(0.01, epsilon=1e-3)


def trained(keras, make=dense, optimizer=adam, **options):
    """A model after two steps, with its data. Keras is quicker without tracing at this size."""
    model, x, y = make(keras)
    is_keyed = isinstance(y, dict)
    loss = dict.fromkeys(y, keras.losses.Huber(0.7)) if is_keyed else "mean_squared_error"
    metrics = None if is_keyed else [keras.metrics.RootMeanSquaredError()]
    with_fixed_weights(model).compile(optimizer(keras), loss, metrics=metrics, **{"run_eagerly": True} | options)
    epoch(model, x, y)
    return model, x, y


def epoch(model, x, y):
    logs = model.fit(x, y, batch_size=2, shuffle=False, verbose=0).history
    return {"logs": logs, "weights": model.get_weights()}


def save_and_go_on(keras, path, make=dense, optimizer=adam):
    model, x, y = trained(keras, make, optimizer)
    model.save(path)
    return epoch(model, x, y)


def load_and_go_on(keras, path, make=dense):
    _, x, y = make(keras)
    return epoch(keras.models.load_model(path, custom_classes(keras)), x, y)

"""A script as users write them, which a type checker reads and nothing runs.

Each line at the end is a mistake, and its comment names the error that it must draw.
"""

from typing import Any

import numpy as np

import kerasnet as keras
from kerasnet import backend as K
from kerasnet import layers, ops, tf
from kerasnet.datasets import fashion_mnist
from kerasnet.layers import Conv2D, Dense
from kerasnet.models import Sequential, load_model
from kerasnet.optimizers.schedules import ExponentialDecay

(x_train, y_train), (x_test, y_test) = keras.datasets.mnist.load_data()
x_train = x_train.astype("float32") / 255
x_test = np.expand_dims(x_test, -1) / 255.0
y_hot = keras.utils.to_categorical(y_train, 10)
(a, b), _ = fashion_mnist.load_data()
(words, sentiment), _ = keras.datasets.imdb.load_data(num_words=1000)
words = keras.utils.pad_sequences(words, maxlen=80)
keras.utils.set_random_seed(1)

model = keras.Sequential(
    [
        keras.Input(shape=(28, 28, 1)),
        layers.Rescaling(1 / 255),
        layers.RandomFlip("horizontal"),
        Conv2D(
            32, kernel_size=(3, 3), activation="relu", padding="same", kernel_regularizer=keras.regularizers.l2(0.1)
        ),
        layers.BatchNormalization(),
        layers.MaxPooling2D(pool_size=(2, 2)),
        layers.Flatten(),
        layers.Dropout(0.5),
        keras.layers.Dense(10, activation=tf.nn.softmax, name="digits"),
    ]
)
other = Sequential()
other.add(Dense(3, input_shape=(4,), kernel_initializer=keras.initializers.HeNormal()))
other.add(Dense(3, input_dim=4, activation=keras.activations.relu))
model.summary()
model.compile(
    optimizer=keras.optimizers.Adam(learning_rate=ExponentialDecay(1e-3, 1000, 0.9), clipnorm=1.0),
    loss=keras.losses.SparseCategoricalCrossentropy(from_logits=False),
    metrics=["accuracy", keras.metrics.SparseTopKCategoricalAccuracy(k=3)],
)


class Printer(keras.callbacks.Callback):
    def on_epoch_end(self, epoch, logs=None):
        print(epoch, logs, self.model.optimizer.learning_rate.numpy())
        self.model.stop_training = True

    def on_train_end(self, logs: dict[str, float] | None = None) -> None:
        print(logs)


callbacks = [
    keras.callbacks.EarlyStopping(monitor="val_loss", patience=2, restore_best_weights=True),
    keras.callbacks.ModelCheckpoint("best.keras", save_best_only=True),
    keras.callbacks.ReduceLROnPlateau(factor=0.5),
    keras.callbacks.LearningRateScheduler(lambda epoch: 0.1 / (epoch + 1)),
    Printer(),
]
history = model.fit(x_train, y_train, batch_size=128, epochs=2, validation_split=0.1, callbacks=callbacks, verbose=2)
print(max(history.history["val_loss"]), history.epoch)
loss, accuracy = model.evaluate(x_test, y_test, verbose=0)
print(f"{accuracy:.3f}", model.evaluate(x_test, y_test)[1], model.predict(x_test).argmax(axis=1))
model.save("model.keras")
model.save_weights("m.weights.h5")
restored = load_model("model.keras")
restored.predict(x_test[:1])
keras.models.load_model("model.keras", compile=False).summary()
kernel, bias = model.layers[-1].get_weights()
model.get_layer("digits").trainable = False
features = keras.Model(model.inputs, model.layers[2].output)
print(model.count_params(), model.input_shape, model.layers[0].name, model.weights[0].shape, model.optimizer.iterations)

inputs = keras.Input(shape=(None,), dtype="int32")
x = layers.Embedding(1000, 16, mask_zero=True)(inputs)
x = layers.Bidirectional(layers.LSTM(8, return_sequences=True))(x)
x = layers.LayerNormalization()(x + layers.MultiHeadAttention(num_heads=2, key_dim=4)(x, x))
x, state = layers.GRU(4, return_state=True)(x)
x = layers.concatenate([x, state])
x = layers.Lambda(lambda t: t * 2)(x)
x = ops.relu(x) * 2 + ops.mean(x, axis=-1, keepdims=True)
y = ops.reshape(inputs, (-1, 2))
y = layers.Add()([y, y])
text_model = keras.Model(inputs=inputs, outputs=layers.Dense(1)(x), name="text")
text_model.compile("rmsprop", "binary_crossentropy", metrics=[keras.metrics.AUC(name="auc")])
base = keras.applications.MobileNetV2(include_top=False, weights=None, input_shape=(96, 96, 3))
base.trainable = False
keras.applications.mobilenet_v2.preprocess_input(x_test)
vectorizer = layers.TextVectorization(max_tokens=100, output_sequence_length=5)
vectorizer.adapt(["a b"])
print(vectorizer.get_vocabulary()[:3])


@keras.saving.register_keras_serializable(package="Mine")
class Linear(layers.Layer):
    def __init__(self, units: int = 32, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.w = self.add_weight(shape=(input_shape[-1], self.units), initializer="random_normal", trainable=True)
        self.b = self.add_weight(shape=(self.units,), initializer="zeros", name="b")

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        self.add_loss(tf.reduce_sum(tf.square(self.w)))
        return ops.matmul(inputs, self.w) + self.b

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}


class Noisy(layers.Layer):
    def build(self, input_shape):
        self.scale = self.add_weight(shape=(), initializer="ones")

    def call(self, x, training=False, mask=None):
        batch = ops.shape(x)[0]
        return x * self.scale + keras.random.normal((batch, 2))

    def compute_output_shape(self, input_shape):
        return input_shape


class Classifier(keras.Model):
    def __init__(self) -> None:
        super().__init__()
        self.hidden = Linear(8)
        self.dropout = layers.Dropout(0.1)
        self.head = layers.Dense(10)
        self.tracker = keras.metrics.Mean(name="loss")

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        return self.head(self.dropout(tf.nn.relu(self.hidden(inputs)), training=training))

    def train_step(self, data: tuple[tf.Tensor, tf.Tensor]) -> dict[str, tf.Tensor]:
        x, y = data
        with tf.GradientTape() as tape:
            loss = self.compute_loss(y=y, y_pred=self(x, training=True))
        gradients = tape.gradient(loss, self.trainable_variables)
        self.optimizer.apply_gradients(zip(gradients, self.trainable_variables, strict=True))
        self.tracker.update_state(loss)
        return {metric.name: metric.result() for metric in self.metrics}


class Scaled(keras.losses.Loss):
    def call(self, y_true, y_pred):
        return ops.mean(ops.square(y_true - y_pred), axis=-1)


class Count(keras.metrics.Metric):
    def __init__(self, name="count", **kwargs):
        super().__init__(name=name, **kwargs)
        self.total = self.add_weight(name="total", initializer="zeros")

    def update_state(self, y_true, y_pred, sample_weight=None):
        self.total.assign_add(ops.sum(y_pred))

    def result(self):
        return self.total


dataset = tf.data.Dataset.from_tensor_slices((x_train, y_train))
dataset = dataset.map(lambda x, y: (tf.reshape(tf.cast(x, tf.float32), [-1]), y), num_parallel_calls=tf.data.AUTOTUNE)
dataset = dataset.cache().shuffle(1024).batch(32, drop_remainder=True).prefetch(tf.data.AUTOTUNE)
images = keras.utils.image_dataset_from_directory("photos", image_size=(64, 64), batch_size=8)
print(images.class_names, len(dataset))
net = Classifier()
net.compile(optimizer="sgd", loss=Scaled())
net.fit(dataset, epochs=1, validation_data=dataset.take(2))
optimizer = keras.optimizers.SGD(0.1, momentum=0.9)
optimizer.learning_rate.assign(0.2)
loss_fn = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
metric = keras.metrics.SparseCategoricalAccuracy()


@tf.function
def step(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    with tf.GradientTape() as tape:
        logits = net(x, training=True)
        value = loss_fn(y, logits) + sum(net.losses)
    optimizer.apply(tape.gradient(value, net.trainable_weights), net.trainable_weights)
    metric.update_state(y, logits)
    return value


@tf.function(input_signature=[tf.TensorSpec([None, 784], tf.float32)], jit_compile=True)
def serve(x: tf.Tensor) -> tf.Tensor:
    return tf.argmax(net(x), axis=1)


for index, (batch, labels) in enumerate(dataset):
    print(index, float(step(batch, labels)), float(metric.result()), serve(batch).numpy())
metric.reset_state()
serve.get_concrete_function()
v = tf.Variable([1.0, 2.0], name="v")
v.assign_add([1.0, 1.0])
t = tf.constant([[1.0, 2.0]]) @ tf.ones((2, 2)) - 1
t = -(t**2) / 2 + 3 * t[:, 0, tf.newaxis]
print(t.shape[0], t.dtype, tf.shape(t)[0], tf.where(t > 0, t, 0.0), tf.math.log(t), np.asarray(t), len(t), int(t[0, 0]))
print(np.zeros((2, 2)) + t.numpy(), np.mean(t), ops.convert_to_numpy(t).sum(), K.mean(K.square(t)), t.numpy().item())
first, second = tf.split(t, 2, axis=1)
values, indices = tf.math.top_k(t)
print(tf.__version__, keras.__version__, tf.config.list_physical_devices("GPU"), tf.keras.layers.Dense(2))
print(tf.random.normal([2]), tf.image.resize(t, [2, 2]), tf.linalg.norm(t), tf.strings.lower("A"), tf.io.read_file("a"))
print(ops.image.resize(t, (2, 2)), ops.nn.sigmoid(t), ops.linalg.norm(t), ops.arange(3), ops.sum(t).numpy())
print(ops.add(t, 1).shape, ops.exp(t).shape, ops.concatenate([t, t], axis=0), ops.cast(t, "int32"), ops.abs(t))
keras.mixed_precision.set_global_policy("mixed_float16")
keras.backend.clear_session()
tf.compat.v1.logging.set_verbosity(tf.compat.v1.logging.ERROR)
with tf.distribute.MirroredStrategy().scope(), tf.device("/CPU:0"):
    pass

keras.Sequental()  # type: ignore[attr-defined]
keras.layers.Dence(3)  # type: ignore[attr-defined]
layers.Dense(3, activaton="relu")  # type: ignore[call-arg]
layers.Dense("3")  # type: ignore[arg-type]
layers.LSTM(3, return_sequence=True)  # type: ignore[call-arg]
keras.optimizers.Adam(learning_rat=0.1)  # type: ignore[call-arg]
keras.callbacks.EarlyStopping(patience="2")  # type: ignore[arg-type]
keras.datasets.mnist.load_dta()  # type: ignore[attr-defined]
keras.applications.ResNet50(include_tp=False)  # type: ignore[call-arg]
model.compile(optimiser="adam")  # type: ignore[call-arg]
model.fit(x_train, y_train, epochs="3")  # type: ignore[arg-type]
model.optimizer.aply_gradients([])  # type: ignore[union-attr]
restored.predcit(x_test)  # type: ignore[attr-defined]
dataset.batch(2).shufle(2)  # type: ignore[attr-defined]
ops.sum(t, axs=1)  # type: ignore[call-arg]
K.men(t)  # type: ignore[attr-defined]
tf.reduce_summ(t)  # type: ignore[attr-defined]
tf.nn.relu(t).nmpy()  # type: ignore[attr-defined]
print(tf.version.VERSON)  # type: ignore[attr-defined]

"""Users' own training code runs in the compiled loop and gives Keras's numbers."""

import numpy as np
import pytest

from tests.kerasnet.training.programs import labels, mlp, rows, with_fixed_weights

pytestmark = pytest.mark.filterwarnings("error:.*runs eagerly")


def tensorflow_of(keras):
    return __import__("tensorflow") if keras.__name__ == "keras" else __import__("kerasnet.tf").tf


def stack(keras, *sizes):
    layers = [keras.layers.Dense(size, activation="tanh") for size in sizes[1:]]
    return with_fixed_weights(keras.Sequential([keras.Input(sizes[:1]), *layers]))


def gan(keras):
    tf, ops = tensorflow_of(keras), keras.ops

    class GAN(keras.Model):
        def __init__(self):
            super().__init__()
            self.critic, self.generator = stack(keras, 4, 5, 1), stack(keras, 2, 4)
            self.trackers = [keras.metrics.Mean(name=name) for name in ("critic", "generator")]

        @property
        def metrics(self):
            return self.trackers

        def compile(self, for_critic, for_generator):
            super().compile()
            self.for_critic, self.for_generator = for_critic, for_generator

        def train_step(self, real):
            noise = ops.sin(10 * real[:, :2])
            with tf.GradientTape() as tape:
                with tf.GradientTape() as inner:
                    inner.watch(real)
                    score = self.critic(real)
                penalty = ops.mean(ops.square(inner.gradient(score, real)))
                loss = ops.mean(self.critic(self.generator(noise)) - score) + penalty
            weights = self.critic.trainable_weights
            self.for_critic.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
            self.trackers[0].update_state(loss)
            with tf.GradientTape() as tape:
                loss = -ops.mean(self.critic(self.generator(noise)))
            weights = self.generator.trainable_weights
            self.for_generator.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
            self.trackers[1].update_state(loss)
            return {metric.name: metric.result() for metric in self.metrics}

    model = GAN()
    model.compile(keras.optimizers.Adam(0.01), keras.optimizers.RMSprop(0.01))
    return model.fit(rows(14, 4), batch_size=4, epochs=2, shuffle=False, verbose=0).history, model.get_weights()


def vae(keras):
    ops = keras.ops

    class VAE(keras.Model):
        def __init__(self):
            super().__init__()
            self.encoder, self.decoder = stack(keras, 4, 4), stack(keras, 2, 4)

        def call(self, x):
            mean, log_variance = ops.split(self.encoder(x), 2, axis=1)
            self.add_loss(0.5 * ops.mean(ops.square(mean) + ops.exp(log_variance) - log_variance - 1))
            return self.decoder(mean + ops.exp(log_variance / 2) * ops.cos(10 * x[:, :2]))

        def compute_loss(self, x, y, y_pred, sample_weight=None):
            return ops.mean(ops.square(x - y_pred)) + sum(self.losses)

        def predict_step(self, data):
            return {"code": self.encoder(data), "copy": self(data)}

    model, x = VAE(), rows(14, 4)
    model.compile("adam")
    history = model.fit(x, batch_size=4, epochs=2, shuffle=False, verbose=0, validation_data=(x[:5],)).history
    return history, model.get_weights(), model.predict(x, batch_size=4, verbose=0)


def own_steps_on_a_functional_model(keras):
    tf = tensorflow_of(keras)

    class Own(keras.Model):
        def scores(self, y, y_pred, loss):
            for metric in self.metrics:
                metric.update_state(*([loss] if metric.name == "loss" else [y, y_pred]))
            return {metric.name: metric.result() for metric in self.metrics}

        def train_step(self, data):
            x, y = data
            with tf.GradientTape() as tape:
                y_pred = self(x, training=True)
                loss = self.compute_loss(y=y, y_pred=y_pred)
            self.optimizer.apply(tape.gradient(loss, self.trainable_variables), self.trainable_variables)
            return self.scores(y, y_pred, loss)

        def test_step(self, data):
            y_pred = self(data[0])
            return self.scores(data[1], y_pred, 2 * self.compute_loss(y=data[1], y_pred=y_pred))

    inputs = keras.Input((4,))
    model = Own(inputs, stack(keras, 4, 1)(inputs))
    model.compile("sgd", "mse", metrics=["mae"])
    history = model.fit(rows(10, 4), rows(10, 1), batch_size=4, shuffle=False, verbose=0).history
    return history, model.evaluate(rows(6, 4), rows(6, 1), verbose=0, return_dict=True)


def loop_by_hand(keras):
    tf = tensorflow_of(keras)
    model, optimizer = mlp(keras), keras.optimizers.Adam(0.05)
    loss_of, accuracy = keras.losses.SparseCategoricalCrossentropy(), keras.metrics.SparseCategoricalAccuracy()

    def step(x, y):
        with tf.GradientTape() as tape:
            predicted = model(x, training=True)
            loss = loss_of(y, predicted)
        optimizer.apply_gradients(
            zip(tape.gradient(loss, model.trainable_weights), model.trainable_weights, strict=True)
        )
        accuracy.update_state(y, predicted)
        return loss

    batches = tf.data.Dataset.from_tensor_slices((rows(10, 4), labels(10))).batch(4)
    return (
        [run(*batch) for run in (tf.function(step), step) for batch in batches],
        accuracy.result(),
        model.get_weights(),
    )


def freezing_then_fine_tuning(keras):
    base = keras.Sequential(
        [keras.Input((4,)), keras.layers.Dense(4, use_bias=False), keras.layers.BatchNormalization()]
    )
    inputs = keras.Input((4,))
    model = with_fixed_weights(keras.Model(inputs, keras.layers.Dense(1)(base(inputs))))
    stages = []
    for trainable in (False, True):
        base.trainable = trainable
        model.compile("sgd", "mse", run_eagerly=keras.__name__ == "keras")
        model.fit(rows(8, 4), rows(8, 1), batch_size=4, shuffle=False, verbose=0)
        stages.append((len(model.trainable_weights), model.get_weights()))
    return stages


@pytest.mark.parametrize(
    "program", [gan, vae, own_steps_on_a_functional_model, loop_by_hand, freezing_then_fine_tuning]
)
def test_custom_training_agrees_with_keras(program, oracle):
    oracle.agree_with_keras(program)


@pytest.mark.parametrize(
    ("policy", "tolerance"), [("float64", 1e-6), ("mixed_bfloat16", 3e-2), ("mixed_float16", 5e-3)]
)
def test_other_precisions_agree_with_keras(policy, tolerance, oracle):
    def program(keras):
        keras.mixed_precision.set_global_policy(policy)
        try:
            model = mlp(keras)
            model.compile(keras.optimizers.SGD(0.1), "sparse_categorical_crossentropy")
        finally:
            keras.mixed_precision.set_global_policy("float32")
        history = model.fit(rows(12, 4), labels(12), batch_size=4, epochs=2, shuffle=False, verbose=0).history
        return history, model.get_weights(), type(model.optimizer).__name__, str(np.asarray(model(rows(1, 4))).dtype)

    oracle.agree_with_keras(program, tolerance=tolerance)

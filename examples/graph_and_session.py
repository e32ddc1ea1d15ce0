"""Trains a small classifier as TensorFlow 1 did: build a graph once, then run parts of it in a session."""

import numpy as np

from kerasnet import tf
from kerasnet.datasets import fashion_mnist

v1 = tf.compat.v1
EPOCHS, BATCH_SIZE = 10, 50


def dense(inputs, units, name):
    with tf.name_scope(name):
        fan_in = inputs.shape[-1]
        kernel = tf.Variable(tf.random.normal([fan_in, units], stddev=fan_in**-0.5), name="kernel")
        bias = tf.Variable(tf.zeros([units]), name="bias")
        return inputs @ kernel + bias


(x_train, y_train), (x_test, y_test) = fashion_mnist.load_sample()
tf.random.set_seed(0)

with tf.Graph().as_default() as graph:
    images = v1.placeholder(tf.uint8, [None, 28, 28], name="images")
    labels = v1.placeholder(tf.int64, [None], name="labels")
    pixels = tf.reshape(tf.cast(images, tf.float32) / 255, [-1, 28 * 28])
    logits = dense(tf.nn.relu(dense(pixels, 128, "hidden")), 10, "output")
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
    accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, 1), labels), tf.float32))
    step = v1.train.GradientDescentOptimizer(0.1).minimize(loss)
    initialize = v1.global_variables_initializer()
graph.finalize()

with v1.Session(graph=graph) as session:
    session.run(initialize)
    train_on = session.make_callable([loss, step], feed_list=[images, labels])
    generator = np.random.default_rng(0)
    for epoch in range(1, EPOCHS + 1):
        batches = generator.permutation(len(x_train)).reshape(-1, BATCH_SIZE)
        losses = [train_on(x_train[rows], y_train[rows])[0] for rows in batches]
        print(f"Epoch {epoch}: loss {np.mean(losses):.3f}")
    print(f"Test accuracy: {session.run(accuracy, {images: x_test, labels: y_test}):.3f}")

"""Fine-tunes MobileNetV2 on a folder of images that has a subfolder for each class.

    python examples/fine_tuning.py photos --weights imagenet

Without arguments it needs no network: it draws a folder from the bundled sample and starts from random weights.
"""

import argparse
import tempfile
from pathlib import Path

import kerasnet as keras
from kerasnet import layers, tf
from kerasnet.applications import mobilenet_v2

parser = argparse.ArgumentParser(description="Fine-tunes MobileNetV2 on a folder of images.")
parser.add_argument("folder", nargs="?", help="has a subfolder of images for each class")
parser.add_argument("--weights", help="'imagenet', or a file with the weights of the network without its top")
parser.add_argument("--size", type=int, help="the width that images are resized to: 160, or 32 for the sample")
parser.add_argument("--epochs", type=int, default=3, help="of each stage")
options = parser.parse_args()
size = options.size or (160 if options.folder or options.weights else 32)


def write_sample(folder):
    (images, labels), _ = keras.datasets.fashion_mnist.load_sample()
    for label, name in {1: "trousers", 8: "bags", 9: "boots"}.items():
        Path(folder, name).mkdir()
        for index, image in enumerate(images[labels == label]):
            Path(folder, name, f"{index}.png").write_bytes(tf.io.encode_png(image[..., None]).numpy())
    return folder


def fine_tune(folder):
    training, validation = keras.utils.image_dataset_from_directory(
        folder, image_size=(size, size), validation_split=0.2, subset="both", seed=0
    )
    alpha = 1.0 if options.weights else 0.35  # A narrow network is quicker to train from nothing.
    base = mobilenet_v2.MobileNetV2((size, size, 3), alpha, include_top=False, weights=options.weights, pooling="avg")
    images = keras.Input((size, size, 3))
    features = base(mobilenet_v2.preprocess_input(layers.RandomFlip("horizontal")(images)))
    model = keras.Model(images, layers.Dense(len(training.class_names), "softmax")(layers.Dropout(0.2)(features)))
    normalizations = [layer for layer in base.layers if isinstance(layer, layers.BatchNormalization)]

    def train(learning_rate):
        model.compile(keras.optimizers.Adam(learning_rate), "sparse_categorical_crossentropy", metrics=["accuracy"])
        model.fit(training, epochs=options.epochs, validation_data=validation, verbose=2)

    if options.weights:
        # The new classifier learns alone first, since its early gradients would spoil the features.
        base.trainable = False
        train(1e-3)
        # Then the rest follows, gently, with the statistics that it was pretrained with.
        base.trainable = True
        for layer in normalizations:
            layer.trainable = False
        train(1e-5)
    else:
        # There are no features to keep, and the usual momentum would need thousands of steps to find the statistics.
        for layer in normalizations:
            layer.momentum = 0.7
        train(1e-3)
    print(f"Validation accuracy: {model.evaluate(validation, verbose=0)[1]:.3f}")


keras.utils.set_random_seed(0)
with tempfile.TemporaryDirectory() as scratch:
    fine_tune(options.folder or write_sample(scratch))

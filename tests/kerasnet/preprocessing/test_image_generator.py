import os

import numpy as np
import pandas as pd
import pytest

import kerasnet
from kerasnet.preprocessing import image
from kerasnet.preprocessing.image import ImageDataGenerator
from tests.kerasnet.utils.folders import clean_folder
from tests.oracle import assert_close

IMAGES = np.random.default_rng(0).integers(0, 256, (7, 9, 9, 3), np.uint8)
LABELS = np.arange(7) % 2
MOTION = {
    "rotation_range": 40,
    "width_shift_range": 0.3,
    "height_shift_range": 0.3,
    "shear_range": 20,
    "zoom_range": 0.4,
}
FRAME = pd.DataFrame(
    {
        "filename": ["a/B.png", "b/z.png", "a/z.JPG", "a/10.png", "b/B.png"],
        "class": ["q", "p", "q", "r", "p"],
        "tags": [["x"], ["y", "x"], [], ["z"], ["x"]],
        "age": [1.5, 2, 3, 4, 5],
    },
    index=[9, 3, 4, 0, 1],
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return clean_folder(tmp_path_factory.mktemp("examples"))


def agree(oracle, program, tolerance=1e-3):
    assert_close(program(image), oracle.tf_keras(lambda keras: program(keras.preprocessing.image)), tolerance)


@pytest.mark.parametrize(
    "options",
    [
        *({**MOTION, "fill_mode": mode, "cval": 7} for mode in ("nearest", "constant", "reflect", "wrap")),
        {**MOTION, "interpolation_order": 0},
        {"width_shift_range": 3, "height_shift_range": 3, "horizontal_flip": True, "vertical_flip": True},
        {"channel_shift_range": 40, "rescale": 1 / 255, "preprocessing_function": np.sqrt},
        {"samplewise_std_normalization": True, "dtype": "float64"},
        {"featurewise_std_normalization": True, "rescale": 0.5},
        {"zca_whitening": True, "zca_epsilon": 10.0},
        {**MOTION, "data_format": "channels_first", "featurewise_center": True, "horizontal_flip": True},
    ],
    ids=lambda options: "-".join(options),
)
def test_seeded_batches_agree_with_keras_2(options, oracle):
    def program(image):
        images = IMAGES.transpose(0, 3, 1, 2) if "data_format" in options else IMAGES
        generator = image.ImageDataGenerator(**options)
        generator.fit(images, augment=True, rounds=2, seed=1)
        batches = generator.flow(images, LABELS, 3, sample_weight=LABELS / 2, seed=5)
        return [next(batches) for _ in range(7)]

    agree(oracle, program)


def test_brightness_is_that_of_keras_2_without_its_rounding(oracle):
    def program(image):
        return next(image.ImageDataGenerator(brightness_range=(0.5, 1.5)).flow(IMAGES, seed=1))

    theirs = oracle.tf_keras(lambda keras: program(keras.preprocessing.image))
    np.testing.assert_allclose(program(image), theirs, atol=1.001)
    assert_close(ImageDataGenerator().apply_transform(IMAGES[0] / 255, {"brightness": 0.5}), IMAGES[0] / 510)


def test_an_oblong_image_turns_about_its_centre_and_shifts_along_the_named_axis():
    oblong = IMAGES[0, :5].astype("float32")
    assert_close(ImageDataGenerator().apply_transform(oblong, {"theta": 180}), oblong[::-1, ::-1], 1e-3)
    shifted = ImageDataGenerator(height_shift_range=[2]).random_transform(oblong)
    assert any(np.array_equal(shifted[2], oblong[row]) for row in (0, 4))


def described(batches):
    names = ("filenames", "classes", "class_indices") if getattr(batches, "class_indices", None) else ("filenames",)
    return [len(batches), batches.samples, next(batches), next(batches), [getattr(batches, name) for name in names]]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"subset": "validation", "class_mode": "binary", "color_mode": "grayscale"},
        {"subset": "training", "class_mode": "sparse", "classes": ["b", "a"], "shuffle": False},
        {"class_mode": "input", "interpolation": "bilinear", "keep_aspect_ratio": True},
        {"class_mode": None, "classes": ["a"]},
    ],
    ids=str,
)
def test_a_folder_agrees_with_keras_2(options, folder, oracle):
    def program(image):
        generator = image.ImageDataGenerator(validation_split=0.3, horizontal_flip=True)
        return described(generator.flow_from_directory(folder, (6, 8), batch_size=3, seed=2, **options))

    agree(oracle, program)


@pytest.mark.parametrize(
    "options",
    [
        {"subset": "training"},
        {"classes": ["q", "p"], "class_mode": "binary", "weight_col": "age"},
        {"y_col": "tags"},
        {"y_col": "age", "class_mode": "raw", "subset": "validation"},
        {"y_col": ["age", "age"], "class_mode": "multi_output"},
        {"y_col": None, "class_mode": None, "validate_filenames": False},
    ],
    ids=str,
)
def test_a_frame_agrees_with_keras_2(options, folder, oracle):
    def program(image):
        generator = image.ImageDataGenerator(validation_split=0.4)
        return described(generator.flow_from_dataframe(FRAME, folder, target_size=(6, 8), seed=2, **options))

    agree(oracle, program)


def test_rows_without_a_file_are_left_out_with_a_warning(folder):
    with pytest.warns(UserWarning, match=r"1 rows of 'filename' name no image file, such as .*gone\.png"):
        batches = ImageDataGenerator().flow_from_dataframe(FRAME.replace("a/10.png", "gone.png"), folder)
    assert (batches.samples, batches.class_indices) == (4, {"p": 0, "q": 1})


@pytest.mark.parametrize("lookalike", ["Q", "q ", "\N{FULLWIDTH LATIN SMALL LETTER Q}"])
def test_two_spellings_of_a_class_are_pointed_out(lookalike, folder):
    with pytest.warns(UserWarning, match="'q'.*count as two classes"):
        assert ImageDataGenerator().flow_from_dataframe(FRAME.replace("r", lookalike), folder).num_classes == 3


def test_weights_that_are_text_are_named(folder):
    with pytest.raises(ValueError, match=r"'age'.*#DIV/0!"):
        ImageDataGenerator().flow_from_dataframe(FRAME.assign(age=[*"1234", "#DIV/0!"]), folder, weight_col="age")


def test_smart_resize_agrees_with_keras(oracle):
    def program(keras):
        resize = keras.preprocessing.image.smart_resize
        return resize(IMAGES, (4, 6)), resize(IMAGES[0], (7, 3), "nearest")

    oracle.agree_with_keras(program, tolerance=1e-4)


def test_flow_carries_other_inputs_saves_images_and_leaves_its_data_alone(tmp_path):
    images = IMAGES.astype("float32")
    batches = ImageDataGenerator(rescale=0.5).flow((images, LABELS), LABELS, save_to_dir=tmp_path, save_prefix="new")
    (pixels, others), labels = next(batches)
    assert_close([pixels, others, images], [images[batches.index_array] / 2, labels, IMAGES.astype("float32")])
    assert sorted(name[:6] for name in os.listdir(tmp_path)) == [f"new_{row}_" for row in range(7)]


def test_a_model_gets_new_images_each_epoch_whatever_the_workers():
    def losses(workers):
        kerasnet.utils.set_random_seed(0)
        model = kerasnet.Sequential([kerasnet.layers.Flatten(), kerasnet.layers.Dense(1)])
        model.compile(kerasnet.optimizers.SGD(0.0), "mse", jit_compile=False)
        batches = ImageDataGenerator(**MOTION, rescale=1 / 255).flow(IMAGES, LABELS, 2)
        batches.workers = workers
        assert model.predict(batches, verbose=0).shape == (7, 1)
        return model.fit(batches, epochs=3, verbose=0).history["loss"]

    alone = losses(1)
    assert alone == losses(3) and len(set(np.round(alone, 4))) == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ImageDataGenerator(interpolation_order=3), "interpolation_order must be one of 0, 1"),
        (lambda: ImageDataGenerator(brightness_range=0.2), "lowest and the highest"),
        (lambda: ImageDataGenerator().flow(IMAGES[..., 0]), "adds a channel"),
        (lambda: ImageDataGenerator().flow(IMAGES, LABELS[1:]), "same number of rows"),
        (lambda: ImageDataGenerator().flow(IMAGES, subset="validation"), "has a validation_split"),
        (lambda: ImageDataGenerator(validation_split=0.2).flow(IMAGES, LABELS, subset="training"), "different labels"),
        (lambda: ImageDataGenerator().flow_from_dataframe(FRAME, "elsewhere"), "Check directory"),
    ],
)
def test_bad_arguments_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()

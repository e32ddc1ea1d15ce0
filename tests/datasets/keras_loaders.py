"""Runs in the oracle, so it imports nothing of ours."""

import importlib
from unittest import mock


def load_in_keras(keras, name, function, options, home, data_format="channels_last"):
    """Keras's loader on our cache. It takes any hash, and fails should it want to download."""
    files = importlib.import_module("keras.src.utils.file_utils")
    with (
        mock.patch.object(files, "validate_file", return_value=True),
        mock.patch.object(files, "urlretrieve", side_effect=AssertionError),
        mock.patch.object(files.config, "keras_home", return_value=home),
    ):
        keras.config.set_image_data_format(data_format)
        try:
            return getattr(getattr(keras.datasets, name), function)(**options)
        finally:
            keras.config.set_image_data_format("channels_last")

"""Helpers for data, files, seeds and pictures."""

from kerasnet.serialization import (
    custom_object_scope,
    deserialize_keras_object,
    get_custom_objects,
    get_registered_name,
    get_registered_object,
    register_keras_serializable,
    serialize_keras_object,
)
from kerasnet.training.arrays import pack_x_y_sample_weight, unpack_x_y_sample_weight
from kerasnet.training.py_dataset import PyDataset
from kerasnet.utils.seeding import clear_session, set_random_seed
from kerasnet.utils.timeseries import timeseries_dataset_from_array
from kerasnet_datasets import get_file

CustomObjectScope = custom_object_scope
Sequence = PyDataset

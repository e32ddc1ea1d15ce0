"""TensorFlow's SavedModel: a folder with a graph and the values of its variables."""

from kerasnet_core.saved_model.loading import load
from kerasnet_core.saved_model.messages import DEFAULT_SIGNATURE, SERVING_TAG, contains_saved_model
from kerasnet_core.saved_model.saving import functions_of, save

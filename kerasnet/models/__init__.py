"""Models: sequential, functional and subclassed."""

from kerasnet.models.cloning import clone_model
from kerasnet.models.model import Functional, Model
from kerasnet.models.sequential import Sequential
from kerasnet.saving.loading import load_model, model_from_json
from kerasnet.saving.storing import save_model

__all__ = ["Model", "Sequential", "clone_model", "load_model", "model_from_json", "save_model"]

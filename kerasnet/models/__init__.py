"""Models: sequential, functional and subclassed."""

from kerasnet.models.cloning import clone_model
from kerasnet.models.model import Functional, Model
from kerasnet.models.sequential import Sequential

__all__ = ["Model", "Sequential", "clone_model"]

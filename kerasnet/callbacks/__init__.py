"""Objects that watch and steer `fit`, `evaluate` and `predict`."""

from kerasnet.callbacks.callback import *
from kerasnet.callbacks.history import *

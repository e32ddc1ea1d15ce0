"""Objects that watch and steer `fit`, `evaluate` and `predict`."""

from kerasnet.callbacks.averaging import *
from kerasnet.callbacks.backups import *
from kerasnet.callbacks.callback import *
from kerasnet.callbacks.callback_list import *
from kerasnet.callbacks.history import *
from kerasnet.callbacks.learning_rates import *
from kerasnet.callbacks.loggers import *
from kerasnet.callbacks.model_checkpoint import *
from kerasnet.callbacks.stopping import *
from kerasnet.callbacks.tensorboard import *

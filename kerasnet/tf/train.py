"""`tf.train`."""

from kerasnet.saving.checkpoints import *
from kerasnet.saving.modules import *

"""Input pipelines: `Dataset`, its sources and its iterators."""

from kerasnet.tf.data import experimental as experimental
from kerasnet_core.data import *

"""Checkpoints for hand-written training loops, which `tf.train` offers."""

from kerasnet.saving.checkpoints.checkpoint import Checkpoint
from kerasnet.saving.checkpoints.index import latest_checkpoint
from kerasnet.saving.checkpoints.manager import CheckpointManager

__all__ = ["Checkpoint", "CheckpointManager", "latest_checkpoint"]

"""Older names for parts of `tf.distribute`."""

from kerasnet.distribute import CommunicationOptions, MultiWorkerMirroredStrategy

__all__ = ["CommunicationOptions", "MultiWorkerMirroredStrategy"]

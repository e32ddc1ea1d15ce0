"""`tf.compat`."""

from kerasnet.tf.compat import v1

__all__ = ["v1"]

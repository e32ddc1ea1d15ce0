"""Linear algebra."""

from kerasnet_core.ops.linalg.products import *

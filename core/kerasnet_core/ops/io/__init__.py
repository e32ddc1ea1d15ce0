"""Files, and the formats in them."""

from kerasnet_core.ops.io import gfile
from kerasnet_core.ops.io.contents import *
from kerasnet_core.ops.io.records import *

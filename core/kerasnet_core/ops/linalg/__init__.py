"""Linear algebra. An op on matrices takes the last two axes, and the axes before them as a batch."""

from kerasnet_core.ops.linalg.decompositions import *
from kerasnet_core.ops.linalg.diagonals import *
from kerasnet_core.ops.linalg.norms import *
from kerasnet_core.ops.linalg.products import *
from kerasnet_core.ops.linalg.solvers import *

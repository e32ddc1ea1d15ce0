"""NumPy's functions, for tensors."""

from kerasnet.ops.numpy.arithmetic import *
from kerasnet.ops.numpy.creation import *
from kerasnet.ops.numpy.functions import *
from kerasnet.ops.numpy.indexing import *
from kerasnet.ops.numpy.joining import *
from kerasnet.ops.numpy.logic import *
from kerasnet.ops.numpy.ordering import *
from kerasnet.ops.numpy.products import *
from kerasnet.ops.numpy.reductions import *
from kerasnet.ops.numpy.reshaping import *
from kerasnet.ops.numpy.windows import *

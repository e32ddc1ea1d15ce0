"""The names at the top of `tf` that concern graphs and devices."""

from kerasnet.tf import graph_util
from kerasnet_core.capi.host import HostTensor
from kerasnet_core.devices import device
from kerasnet_core.graph import Graph, Operation
from kerasnet_core.graph.defaults import get_current_name_scope, group, name_scope, no_op
from kerasnet_core.graph.gradients import gradients
from kerasnet_core.graph.importing import import_graph_def
from kerasnet_core.raw_ops import raw_ops

__all__ = [
    "Graph",
    "HostTensor",
    "Operation",
    "device",
    "get_current_name_scope",
    "gradients",
    "graph_util",
    "group",
    "import_graph_def",
    "name_scope",
    "no_op",
    "raw_ops",
]

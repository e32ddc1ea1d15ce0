"""`tf.graph_util`."""

from kerasnet_core.graph.importing import import_graph_def

__all__ = ["import_graph_def"]

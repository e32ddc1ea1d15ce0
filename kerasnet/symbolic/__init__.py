"""Describing a model without data: symbolic tensors, and the operations that are called on them."""

from kerasnet.symbolic.inference import infer_specs
from kerasnet.symbolic.operations import FunctionCall, Node, Operation, operation, replaceable, unwrapped
from kerasnet.symbolic.tensors import (
    KerasShape,
    KerasTensor,
    get_mask,
    has_symbolic,
    map_shapes,
    set_mask,
    shapes_of,
    symbolic_leaves,
)

"""Binds Python's operators to `KerasTensor`, which cannot import the ops that are built on it."""

from collections.abc import Callable
from typing import Any

from kerasnet.ops import core, numpy
from kerasnet.symbolic import KerasTensor
from kerasnet_core.ops.operators import reflected

_Binary = Callable[[Any, Any], Any]


_ARITHMETIC: dict[str, _Binary] = {
    "add": numpy.add,
    "sub": numpy.subtract,
    "mul": numpy.multiply,
    "truediv": numpy.true_divide,
    "floordiv": numpy.floor_divide,
    "mod": numpy.mod,
    "pow": numpy.power,
    "matmul": numpy.matmul,
    "and": numpy.logical_and,
    "or": numpy.logical_or,
    "xor": numpy.logical_xor,
}
# There is no `__eq__`: symbolic tensors are keys and list items, which compare by identity.
_METHODS: dict[str, Any] = {
    **{f"__{name}__": op for name, op in _ARITHMETIC.items()},
    **{f"__r{name}__": reflected(op) for name, op in _ARITHMETIC.items()},
    "__lt__": numpy.less,
    "__le__": numpy.less_equal,
    "__gt__": numpy.greater,
    "__ge__": numpy.greater_equal,
    "__ne__": numpy.not_equal,
    "__neg__": numpy.negative,
    "__abs__": numpy.absolute,
    "__invert__": numpy.logical_not,
    "__round__": numpy.round,
    "__getitem__": numpy.get_item,
    "astype": core.cast,
    "reshape": numpy.reshape,
    "squeeze": numpy.squeeze,
}

for _name, _method in _METHODS.items():
    setattr(KerasTensor, _name, _method)

"""Comparisons, tests and logic, whose results are bool."""

from kerasnet_core import dtypes
from kerasnet_core.dispatch import apply, convert_to_tensor
from kerasnet_core.ops.math.elementwise import binary, unary
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = [
    "equal",
    "greater",
    "greater_equal",
    "is_finite",
    "is_inf",
    "is_nan",
    "less",
    "less_equal",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "not_equal",
]

equal = binary("equal", "Equal", "Whether `x == y`.")
not_equal = binary("not_equal", "NotEqual", "Whether `x != y`.")
less = binary("less", "Less", "Whether `x < y`.")
less_equal = binary("less_equal", "LessEqual", "Whether `x <= y`.")
greater = binary("greater", "Greater", "Whether `x > y`.")
greater_equal = binary("greater_equal", "GreaterEqual", "Whether `x >= y`.")

is_finite = unary("is_finite", "IsFinite", "Whether each element is neither infinite nor NaN.")
is_inf = unary("is_inf", "IsInf", "Whether each element is infinite.")
is_nan = unary("is_nan", "IsNan", "Whether each element is NaN.")

logical_not = unary("logical_not", "LogicalNot", "Whether `x` is false.")
logical_and = binary("logical_and", "LogicalAnd", "Whether both are true.")
logical_or = binary("logical_or", "LogicalOr", "Whether either is true.")


def logical_xor(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """Whether exactly one is true."""
    return apply("NotEqual", convert_to_tensor(x, dtypes.bool), y, name=name)

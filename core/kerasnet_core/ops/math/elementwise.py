"""How an op that works element by element is declared: its name, its meaning and its derivatives, in one place."""

import functools
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

from kerasnet_core.autodiff import Gradients, gradient, no_gradient
from kerasnet_core.dispatch import Call, apply
from kerasnet_core.tensor import Tensor, TensorLike

Slope: TypeAlias = Callable[..., Tensor] | None
"""`slope(upstream, *inputs, output)`: the upstream gradient times the derivative for one input."""


class Unary(Protocol):
    def __call__(self, x: TensorLike, name: str | None = None) -> Tensor: ...


class Binary(Protocol):
    def __call__(self, x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor: ...


def slopes(op_type: str, *for_inputs: Slope) -> None:
    """Registers the rule of an op that broadcasts its inputs. Without any slope, gradients stop at the op."""
    if not for_inputs:
        no_gradient(op_type)
        return

    @gradient(op_type, broadcasts=len(for_inputs) > 1)
    def rule(call: Call, upstream: Tensor) -> Gradients:
        values = [*call.inputs, call.output]
        if upstream.dtype.is_complex:
            # A complex gradient takes the conjugate derivative, which is the derivative at the conjugate.
            values = [apply("Conj", value) for value in values]
        return [slope and functools.partial(slope, upstream, *values) for slope in for_inputs]


def described(function: Any, called: str, meaning: str, module: str = "kerasnet_core.ops.math") -> Any:
    """Gives a generated function what `help` and `pickle` look for."""
    function.__name__ = function.__qualname__ = called
    function.__doc__, function.__module__ = meaning, module
    return function


def unary(called: str, op_type: str, meaning: str, *slope: Slope) -> Unary:
    def function(x: TensorLike, name: str | None = None) -> Tensor:
        return apply(op_type, x, name=name)

    slopes(op_type, *slope)
    described(function, called, meaning)
    return function


def binary(called: str, op_type: str, meaning: str, *for_inputs: Slope) -> Binary:
    def function(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
        return apply(op_type, x, y, name=name)

    slopes(op_type, *for_inputs)
    described(function, called, meaning)
    return function

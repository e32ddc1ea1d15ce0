"""Running sums and products along an axis."""

from typing import Protocol

from kerasnet_core import dtypes
from kerasnet_core.autodiff import Gradients, gradient
from kerasnet_core.dispatch import Call, apply
from kerasnet_core.ops.array import cast, where
from kerasnet_core.ops.math.arithmetic import divide_no_nan
from kerasnet_core.ops.math.comparisons import equal, is_finite
from kerasnet_core.ops.math.complex_numbers import conj
from kerasnet_core.ops.math.elementwise import described
from kerasnet_core.ops.math.functions import exp, log
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = ["cumprod", "cumsum", "cumulative_logsumexp"]


class Scan(Protocol):
    def __call__(
        self,
        x: TensorLike,
        axis: TensorLike = 0,
        exclusive: bool = False,
        reverse: bool = False,
        name: str | None = None,
    ) -> Tensor: ...


def _scan(called: str, op_type: str, meaning: str) -> Scan:
    def function(
        x: TensorLike, axis: TensorLike = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
    ) -> Tensor:
        return apply(op_type, x, axis, exclusive=exclusive, reverse=reverse, name=name)

    described(function, called, f"{meaning} along `axis`. `exclusive` leaves each element out of its own result.")
    return function


cumsum = _scan("cumsum", "Cumsum", "Running sums")
cumprod = _scan("cumprod", "Cumprod", "Running products")
cumulative_logsumexp = _scan("cumulative_logsumexp", "CumulativeLogsumexp", "Running `reduce_logsumexp`")


def _backwards(scan: Scan, call: Call, values: Tensor) -> Tensor:
    """For each input of `call`, `values` combined over the outputs that it has a part in."""
    return scan(values, call.inputs[1], call.attr("exclusive"), not call.attr("reverse"))


@gradient("Cumsum")
def _cumsum_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [_backwards(cumsum, call, upstream)]


@gradient("Cumprod")
def _cumprod_gradient(call: Call, upstream: Tensor) -> Gradients:
    x, axis, reverse = conj(call.inputs[0]), call.inputs[1], call.attr("reverse")
    # Dividing by an element fails at a zero. Only the first zero has a slope: that of the products without it.
    is_zero = equal(x, 0)
    is_first_zero = is_zero & equal(cumsum(cast(is_zero, dtypes.int32), axis, reverse=reverse), 1)
    without_it = cumprod(where(is_first_zero, 1, x), axis, call.attr("exclusive"), reverse)
    elsewhere = divide_no_nan(_backwards(cumsum, call, upstream * conj(call.output)), x)
    return [where(is_first_zero, _backwards(cumsum, call, upstream * without_it), elsewhere)]


@gradient("CumulativeLogsumexp")
def _cumulative_logsumexp_gradient(call: Call, upstream: Tensor) -> Gradients:
    def positive_part(weights: Tensor) -> Tensor:
        # Sums are taken of logarithms, to stay in range, so each sign needs a pass of its own.
        is_counted = (weights > 0) & is_finite(call.output)
        terms = where(is_counted, log(where(is_counted, weights, 1)) - call.output, upstream.dtype.min)
        return exp(_backwards(cumulative_logsumexp, call, terms) + call.inputs[0])

    return [positive_part(upstream) - positive_part(-upstream)]

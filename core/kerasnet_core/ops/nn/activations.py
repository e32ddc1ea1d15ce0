"""Activation functions."""

from math import pi, sqrt

from kerasnet_core import dtypes
from kerasnet_core.autodiff import Gradients, gradient
from kerasnet_core.dispatch import Call, apply, convert_to_tensor
from kerasnet_core.ops import array, math
from kerasnet_core.ops.array.reshaping import move_axis
from kerasnet_core.ops.nn.pooling import Unpooling
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = [
    "crelu",
    "elu",
    "gelu",
    "leaky_relu",
    "log_softmax",
    "relu",
    "relu6",
    "selu",
    "silu",
    "softmax",
    "softplus",
    "softsign",
    "swish",
]


def relu(features: TensorLike, name: str | None = None) -> Tensor:
    """`max(features, 0)`."""
    return apply("Relu", features, name=name)


def relu6(features: TensorLike, name: str | None = None) -> Tensor:
    """`features` clipped to `[0, 6]`."""
    return apply("Relu6", features, name=name)


def elu(features: TensorLike, name: str | None = None) -> Tensor:
    """`exp(features) - 1` below zero, and `features` above."""
    return apply("Elu", features, name=name)


def selu(features: TensorLike, name: str | None = None) -> Tensor:
    """`elu`, scaled so that it keeps a mean of 0 and a variance of 1."""
    return apply("Selu", features, name=name)


@gradient("Relu", "Relu6", "Elu", "Selu")
def _gradient_from_output(call: Call, upstream: Tensor) -> Gradients:
    if (unpooling := Unpooling.behind(upstream)) and unpooling.pooling.inputs[0] is call.output:
        small = apply(f"{call.type}Grad", unpooling.upstream, unpooling.pooling.output)
        return [Unpooling(unpooling.pooling, small).spread()]
    return [apply(f"{call.type}Grad", upstream, call.output)]


def leaky_relu(features: TensorLike, alpha: TensorLike = 0.2, name: str | None = None) -> Tensor:
    """`alpha * features` below zero, and `features` above."""
    x = convert_to_tensor(features)
    x = array.cast(x, dtypes.float32) if x.dtype.is_integer else x
    if isinstance(alpha, Tensor):
        return array.where(x > 0, x, x * array.cast(alpha, x.dtype), name=name)
    return apply("LeakyRelu", x, alpha=alpha, name=name)


def softplus(features: TensorLike, name: str | None = None) -> Tensor:
    """`log(exp(features) + 1)`."""
    return apply("Softplus", features, name=name)


@gradient("Softplus")
def _softplus_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [upstream * math.sigmoid(call.inputs[0])]


def softsign(features: TensorLike, name: str | None = None) -> Tensor:
    """`features / (abs(features) + 1)`."""
    return apply("Softsign", features, name=name)


@gradient("LeakyRelu", "Softsign")
def _gradient_from_input(call: Call, upstream: Tensor) -> Gradients:
    return [apply(f"{call.type}Grad", upstream, call.inputs[0], **call.attrs)]


@gradient("ReluGrad", "Relu6Grad", "LeakyReluGrad")
def _piecewise_linear_second_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [apply(call.type, upstream, call.inputs[1], **call.attrs)]


@gradient("EluGrad", "SeluGrad")
def _exponential_second_gradient(call: Call, upstream: Tensor) -> Gradients:
    incoming, y = call.inputs
    return [lambda: apply(call.type, upstream, y), lambda: apply("SelectV2", y < 0, upstream * incoming, 0)]


@gradient("SoftsignGrad")
def _softsign_second_gradient(call: Call, upstream: Tensor) -> Gradients:
    x = call.inputs[1]
    return [lambda: apply(call.type, upstream, x), lambda: -2 * upstream * call.output * math.sign(x) / (abs(x) + 1)]


def crelu(features: TensorLike, axis: int = -1, name: str | None = None) -> Tensor:
    """The `relu` of `features` and of their negation, side by side along `axis`."""
    x = convert_to_tensor(features)
    return relu(array.concat([x, -x], axis), name)


def silu(features: TensorLike, beta: TensorLike = 1.0) -> Tensor:
    """`features * sigmoid(beta * features)`."""
    x = convert_to_tensor(features)
    return x * math.sigmoid(x if isinstance(beta, float) and beta == 1 else x * array.cast(beta, x.dtype))


swish = silu


def gelu(features: TensorLike, approximate: bool = False, name: str | None = None) -> Tensor:
    """`features` times the normal distribution function at `features`, or its approximation by `tanh`."""
    x = convert_to_tensor(features)
    if not x.dtype.is_floating:
        raise ValueError(f"gelu needs floating-point values, but got {x.dtype.name}. Use cast first.")
    gate = 1 + math.tanh(sqrt(2 / pi) * x * (1 + 0.044715 * x * x)) if approximate else math.erfc(x * -sqrt(0.5))
    return math.multiply(0.5 * x, gate, name=name)


def _along(axis: int | None, op_type: str, logits: TensorLike, name: str | None) -> Tensor:
    """Runs a kernel that only works along the last axis."""
    if axis is None or axis == -1:
        return apply(op_type, logits, name=name)
    x = convert_to_tensor(logits)
    return move_axis(apply(op_type, move_axis(x, axis, -1), name=name), -1, axis)


def softmax(logits: TensorLike, axis: int | None = None, name: str | None = None) -> Tensor:
    """`exp(logits)`, scaled to sum to 1 along `axis`, which defaults to the last."""
    return _along(axis, "Softmax", logits, name)


def through_softmax(probabilities: Tensor, upstream: Tensor) -> Tensor:
    return (upstream - math.reduce_sum(upstream * probabilities, -1, keepdims=True)) * probabilities


@gradient("Softmax")
def _softmax_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [through_softmax(call.output, upstream)]


def log_softmax(logits: TensorLike, axis: int | None = None, name: str | None = None) -> Tensor:
    """The logarithm of `softmax`, without its underflow."""
    return _along(axis, "LogSoftmax", logits, name)


@gradient("LogSoftmax")
def _log_softmax_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [upstream - math.reduce_sum(upstream, -1, keepdims=True) * math.exp(call.output)]

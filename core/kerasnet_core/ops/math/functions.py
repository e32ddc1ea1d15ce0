"""Exponential, trigonometric and special functions, element by element."""

import math

from kerasnet_core.dispatch import apply, convert_to_tensor
from kerasnet_core.ops.array import where
from kerasnet_core.ops.math.arithmetic import negative, rsqrt, sign, square
from kerasnet_core.ops.math.comparisons import equal
from kerasnet_core.ops.math.elementwise import Binary, Unary, binary, slopes, unary
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bessel_i0",
    "bessel_i0e",
    "bessel_i1",
    "bessel_i1e",
    "betainc",
    "cos",
    "cosh",
    "digamma",
    "erf",
    "erfc",
    "erfcinv",
    "erfinv",
    "exp",
    "expm1",
    "igamma",
    "igammac",
    "lgamma",
    "log",
    "log1p",
    "log_sigmoid",
    "ndtri",
    "polygamma",
    "sigmoid",
    "sin",
    "sinh",
    "tan",
    "tanh",
    "xdivy",
    "xlog1py",
    "xlogy",
    "zeta",
]

exp = unary("exp", "Exp", "`e ** x`.", lambda up, x, y: up * y)
expm1 = unary("expm1", "Expm1", "`exp(x) - 1`, accurate near 0.", lambda up, x, y: up * exp(x))
log = unary("log", "Log", "The natural logarithm.", lambda up, x, y: up / x)
log1p = unary("log1p", "Log1p", "`log(1 + x)`, accurate near 0.", lambda up, x, y: up / (1 + x))


xdivy: Binary = binary(
    "xdivy",
    "Xdivy",
    "`x / y`, and 0 where `x` is 0.",
    lambda up, x, y, z: xdivy(up, y),
    lambda up, x, y, z: -up * xdivy(z, y),
)
xlogy: Binary = binary(
    "xlogy",
    "Xlogy",
    "`x * log(y)`, and 0 where `x` is 0.",
    lambda up, x, y, z: xlogy(up, y),
    lambda up, x, y, z: up * xdivy(x, y),
)
xlog1py: Binary = binary(
    "xlog1py",
    "Xlog1py",
    "`x * log1p(y)`, and 0 where `x` is 0.",
    lambda up, x, y, z: xlog1py(up, y),
    lambda up, x, y, z: up * xdivy(x, y + 1),
)

sigmoid = unary("sigmoid", "Sigmoid", "`1 / (1 + exp(-x))`.", lambda up, x, y: apply("SigmoidGrad", y, up))
slopes("SigmoidGrad", lambda up, y, dy, z: up * dy * (1 - 2 * y), lambda up, y, dy, z: apply("SigmoidGrad", y, up))


def log_sigmoid(x: TensorLike, name: str | None = None) -> Tensor:
    """`log(sigmoid(x))`, accurate for very negative `x`."""
    return negative(apply("Softplus", negative(x)), name)


sin = unary("sin", "Sin", "The sine of an angle in radians.", lambda up, x, y: up * cos(x))
cos: Unary = unary("cos", "Cos", "The cosine of an angle in radians.", lambda up, x, y: -up * sin(x))
tan = unary("tan", "Tan", "The tangent of an angle in radians.", lambda up, x, y: up * (1 + square(y)))
asin = unary("asin", "Asin", "The inverse sine.", lambda up, x, y: up * rsqrt(1 - square(x)))
acos = unary("acos", "Acos", "The inverse cosine.", lambda up, x, y: -up * rsqrt(1 - square(x)))
atan = unary("atan", "Atan", "The inverse tangent.", lambda up, x, y: up / (1 + square(x)))


def atan2(y: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """The angle of the point `(x, y)`, between -pi and pi."""
    return apply("Atan2", y, x, name=name)


slopes("Atan2", lambda up, y, x, z: up * x / (x * x + y * y), lambda up, y, x, z: -up * y / (x * x + y * y))

sinh = unary("sinh", "Sinh", "The hyperbolic sine.", lambda up, x, y: up * cosh(x))
cosh: Unary = unary("cosh", "Cosh", "The hyperbolic cosine.", lambda up, x, y: up * sinh(x))
tanh = unary("tanh", "Tanh", "The hyperbolic tangent.", lambda up, x, y: apply("TanhGrad", y, up))
slopes("TanhGrad", lambda up, y, dy, z: up * dy * y * -2, lambda up, y, dy, z: apply("TanhGrad", y, up))
asinh = unary("asinh", "Asinh", "The inverse hyperbolic sine.", lambda up, x, y: up / cosh(y))
acosh = unary("acosh", "Acosh", "The inverse hyperbolic cosine.", lambda up, x, y: up / sinh(y))
atanh = unary("atanh", "Atanh", "The inverse hyperbolic tangent.", lambda up, x, y: up / (1 - square(x)))

_ERF_SLOPE = 2 / math.sqrt(math.pi)  # At 0.

erf = unary("erf", "Erf", "The error function.", lambda up, x, y: up * _ERF_SLOPE * exp(-square(x)))
erfc = unary("erfc", "Erfc", "`1 - erf(x)`, accurate for large `x`.", lambda up, x, y: up * -_ERF_SLOPE * exp(-x * x))
erfinv = unary("erfinv", "Erfinv", "The inverse of `erf`.", lambda up, x, y: up / _ERF_SLOPE * exp(square(y)))
ndtri = unary(
    "ndtri",
    "Ndtri",
    "The quantile function of the standard normal distribution.",
    lambda up, x, y: up * math.sqrt(2 * math.pi) * exp(square(y) / 2),
)


def erfcinv(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `erfc`."""
    return apply("Mul", ndtri(convert_to_tensor(x) / 2), -math.sqrt(0.5), name=name)


lgamma = unary("lgamma", "Lgamma", "The logarithm of the gamma function's size.", lambda up, x, y: up * digamma(x))
digamma: Unary = unary("digamma", "Digamma", "The derivative of `lgamma`.", lambda up, x, y: up * polygamma(1, x))


def polygamma(a: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """The `a`th derivative of `digamma`."""
    return apply("Polygamma", a, x, name=name)


slopes("Polygamma", None, lambda up, a, x, y: up * polygamma(a + 1, x))


def zeta(x: TensorLike, q: TensorLike, name: str | None = None) -> Tensor:
    """Hurwitz's zeta function: the sum of `(q + n) ** -x` over all `n` from 0. Only `q` has a gradient."""
    return apply("Zeta", x, q, name=name)


slopes("Zeta", None, lambda up, x, q, y: -up * x * zeta(x + 1, q))


def igamma(a: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """The regularized lower incomplete gamma function."""
    return apply("Igamma", a, x, name=name)


def igammac(a: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """`1 - igamma(a, x)`, accurate for large `x`."""
    return apply("Igammac", a, x, name=name)


def _gamma_density(a: Tensor, x: Tensor) -> Tensor:
    return exp(xlogy(a - 1, x) - x - lgamma(a))


slopes("Igamma", lambda up, a, x, y: up * apply("IgammaGradA", a, x), lambda up, a, x, y: up * _gamma_density(a, x))
slopes("Igammac", lambda up, a, x, y: -up * apply("IgammaGradA", a, x), lambda up, a, x, y: -up * _gamma_density(a, x))


def betainc(a: TensorLike, b: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """The regularized incomplete beta function. Only `x` has a gradient."""
    return apply("Betainc", a, b, x, name=name)


def _beta_density(a: Tensor, b: Tensor, x: Tensor) -> Tensor:
    return exp(xlogy(a - 1, x) + xlog1py(b - 1, -x) + lgamma(a + b) - lgamma(a) - lgamma(b))


slopes("Betainc", None, None, lambda up, a, b, x, y: up * _beta_density(a, b, x))


def _over(y: Tensor, x: Tensor) -> Tensor:
    """`y / x` for a Bessel function `y` of order 1, which tends to a half at 0."""
    return where(equal(x, 0), 0.5, apply("DivNoNan", y, x))


bessel_i0 = unary("bessel_i0", "BesselI0", "The modified Bessel function I0.", lambda up, x, y: up * bessel_i1(x))
bessel_i1: Unary = unary(
    "bessel_i1", "BesselI1", "The modified Bessel function I1.", lambda up, x, y: up * (bessel_i0(x) - _over(y, x))
)
bessel_i0e = unary(
    "bessel_i0e", "BesselI0e", "`bessel_i0(x) * exp(-abs(x))`.", lambda up, x, y: up * (bessel_i1e(x) - sign(x) * y)
)
bessel_i1e: Unary = unary(
    "bessel_i1e",
    "BesselI1e",
    "`bessel_i1(x) * exp(-abs(x))`.",
    lambda up, x, y: up * (bessel_i0e(x) - sign(x) * y - _over(y, x)),
)

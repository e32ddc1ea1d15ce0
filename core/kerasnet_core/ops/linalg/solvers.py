"""Inverses, determinants and the solutions of linear systems."""

from typing import NamedTuple

from kerasnet_core import dtypes
from kerasnet_core.autodiff import Gradients, filled, gradient
from kerasnet_core.dispatch import Call, apply, apply_all
from kerasnet_core.ops import math
from kerasnet_core.ops.array import cast
from kerasnet_core.ops.linalg.diagonals import band_part
from kerasnet_core.ops.linalg.products import matmul
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = ["cholesky_solve", "det", "inv", "lstsq", "slogdet", "solve", "triangular_solve"]


class LogDeterminant(NamedTuple):
    sign: Tensor
    log_abs_determinant: Tensor


def inv(input: TensorLike, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse of a square matrix, or of its adjoint."""
    return apply("MatrixInverse", input, adjoint=adjoint, name=name)


@gradient("MatrixInverse")
def _inverse_gradient(call: Call, upstream: Tensor) -> Gradients:
    inverse, is_adjoint = call.output, call.attr("adjoint")
    right = matmul(upstream, inverse, adjoint_a=is_adjoint, adjoint_b=not is_adjoint)
    return [-matmul(inverse, right, adjoint_a=not is_adjoint)]


def det(input: TensorLike, name: str | None = None) -> Tensor:
    """The determinants, of shape `(...)`, of matrices `(..., n, n)`."""
    return apply("MatrixDeterminant", input, name=name)


@gradient("MatrixDeterminant")
def _determinant_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [(upstream * math.conj(call.output))[..., None, None] * inv(call.inputs[0], adjoint=True)]


def slogdet(input: TensorLike, name: str | None = None) -> LogDeterminant:
    """The determinant as its sign and the logarithm of its size, which does not overflow."""
    return LogDeterminant(*apply_all("LogMatrixDeterminant", input, name=name))


@gradient("LogMatrixDeterminant")
def _log_determinant_gradient(call: Call, *upstream: Tensor | None) -> Gradients:
    for_sign, weight = filled(call, upstream)
    if weight.dtype.is_complex:  # The sign then turns with the matrix.
        weight = math.complex(math.real(weight), math.imag(for_sign * math.conj(call.output)))
    return [weight[..., None, None] * inv(call.inputs[0], adjoint=True)]


def solve(matrix: TensorLike, rhs: TensorLike, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The `x` for which `matrix @ x == rhs`, or for which the adjoint of `matrix` gives that."""
    return apply("MatrixSolve", matrix, rhs, adjoint=adjoint, name=name)


def _for_matrix(call: Call, for_rhs: Tensor) -> Tensor:
    left, right = (call.output, for_rhs) if call.attr("adjoint") else (for_rhs, call.output)
    return -matmul(left, right, adjoint_b=True)


@gradient("MatrixSolve")
def _solve_gradient(call: Call, upstream: Tensor) -> Gradients:
    for_rhs = solve(call.inputs[0], upstream, not call.attr("adjoint"))
    return [lambda: _for_matrix(call, for_rhs), for_rhs]


def triangular_solve(
    matrix: TensorLike, rhs: TensorLike, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """`solve`, reading only the lower or the upper triangle of `matrix`. Batch axes are broadcast."""
    return apply("MatrixTriangularSolve", matrix, rhs, lower=lower, adjoint=adjoint, name=name)


@gradient("MatrixTriangularSolve", broadcasts=True)
def _triangular_solve_gradient(call: Call, upstream: Tensor) -> Gradients:
    for_rhs = triangular_solve(call.inputs[0], upstream, call.attr("lower"), not call.attr("adjoint"))
    below, above = (-1, 0) if call.attr("lower") else (0, -1)
    return [lambda: band_part(_for_matrix(call, for_rhs), below, above), for_rhs]


def cholesky_solve(chol: TensorLike, rhs: TensorLike, name: str | None = None) -> Tensor:
    """`solve` for the matrix whose `cholesky` factor is `chol`."""
    return triangular_solve(chol, triangular_solve(chol, rhs), adjoint=True, name=name)


def lstsq(
    matrix: TensorLike, rhs: TensorLike, l2_regularizer: TensorLike = 0.0, fast: bool = True, name: str | None = None
) -> Tensor:
    """The least-squares solution. `fast` needs a matrix of full rank, or a regularizer. It has no gradient."""
    if not fast and not (isinstance(l2_regularizer, int | float) and l2_regularizer == 0):
        raise ValueError("lstsq takes an l2_regularizer only with fast=True.")
    return apply("MatrixSolveLs", matrix, rhs, cast(l2_regularizer, dtypes.float64), fast=fast, name=name)

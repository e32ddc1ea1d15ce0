"""The diagonals, bands and transposes of matrices."""

from kerasnet_core.autodiff import Gradients, gradient
from kerasnet_core.dispatch import Call, apply, convert_to_tensor
from kerasnet_core.ops.array import transpose, zeros_like
from kerasnet_core.ops.array.sizes import dimension
from kerasnet_core.ops.math import reduce_sum
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = [
    "adjoint",
    "band_part",
    "diag",
    "diag_part",
    "matrix_transpose",
    "set_diag",
    "tensor_diag",
    "tensor_diag_part",
    "trace",
]


def matrix_transpose(a: TensorLike, name: str | None = None, conjugate: bool = False) -> Tensor:
    """Swaps the last two axes."""
    a = convert_to_tensor(a)
    if (rank := len(a.shape)) < 2:
        raise ValueError(f"A matrix has at least two axes, but got shape {a.shape}.")
    return transpose(a, [*range(rank - 2), rank - 1, rank - 2], conjugate, name)


def adjoint(matrix: TensorLike, name: str | None = None) -> Tensor:
    """The conjugate transpose."""
    return matrix_transpose(matrix, name, conjugate=True)


def band_part(input: TensorLike, num_lower: TensorLike, num_upper: TensorLike, name: str | None = None) -> Tensor:
    """Keeps the main diagonal and so many below and above it, and zeroes the rest. -1 keeps a whole triangle."""
    return apply("MatrixBandPart", input, num_lower, num_upper, name=name)


@gradient("MatrixBandPart")
def _band_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [band_part(upstream, call.inputs[1], call.inputs[2])]


def diag(
    diagonal: TensorLike,
    name: str | None = None,
    k: TensorLike = 0,
    num_rows: TensorLike = -1,
    num_cols: TensorLike = -1,
    padding_value: TensorLike = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """A matrix with `diagonal` placed `k` above the main one, and `padding_value` elsewhere.

    A pair `k` is a band. `align` says at which end its shorter diagonals lie, for those above and those below.
    """
    return apply("MatrixDiagV3", diagonal, k, num_rows, num_cols, padding_value, align=align, name=name)


@gradient("MatrixDiagV3")
def _diag_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [diag_part(upstream, k=call.inputs[1], align=call.attr("align"))]


def diag_part(
    input: TensorLike,
    name: str | None = None,
    k: TensorLike = 0,
    padding_value: TensorLike = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """The diagonal `k` above the main one, or the band between a pair `k`, laid out as `diag` takes it."""
    return apply("MatrixDiagPartV3", input, k, padding_value, align=align, name=name)


@gradient("MatrixDiagPartV3")
def _diag_part_gradient(call: Call, upstream: Tensor) -> Gradients:
    matrix, k, _ = call.inputs
    return [diag(upstream, None, k, dimension(matrix, -2), dimension(matrix, -1), align=call.attr("align"))]


def set_diag(
    input: TensorLike, diagonal: TensorLike, name: str | None = None, k: TensorLike = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """A copy of `input` with a diagonal or a band replaced. The arguments are as for `diag`."""
    return apply("MatrixSetDiagV3", input, diagonal, k, align=align, name=name)


@gradient("MatrixSetDiagV3")
def _set_diag_gradient(call: Call, upstream: Tensor) -> Gradients:
    (_, diagonal, k), align = call.inputs, call.attr("align")
    return [
        lambda: set_diag(upstream, zeros_like(diagonal), k=k, align=align),
        lambda: diag_part(upstream, k=k, align=align),
    ]


def tensor_diag(diagonal: TensorLike, name: str | None = None) -> Tensor:
    """A tensor of twice the rank, with `diagonal[i]` at `[*i, *i]` and zeros elsewhere."""
    return apply("Diag", diagonal, name=name)


@gradient("Diag")
def _tensor_diag_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [tensor_diag_part(upstream)]


def tensor_diag_part(input: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `tensor_diag`."""
    return apply("DiagPart", input, name=name)


@gradient("DiagPart")
def _tensor_diag_part_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [tensor_diag(upstream)]


def trace(x: TensorLike, name: str | None = None) -> Tensor:
    """The sum of the main diagonal."""
    return reduce_sum(diag_part(x), -1, name=name)

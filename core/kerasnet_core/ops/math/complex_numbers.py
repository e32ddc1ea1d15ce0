"""Complex numbers and their parts."""

import numpy as np

from kerasnet_core import dtypes
from kerasnet_core.autodiff import Gradients, gradient
from kerasnet_core.dispatch import Call, apply, convert_to_tensor
from kerasnet_core.ops.array import where, zeros_like
from kerasnet_core.tensor import Tensor, TensorLike

__all__ = ["angle", "complex", "conj", "imag", "real"]


def complex(real: TensorLike, imag: TensorLike, name: str | None = None) -> Tensor:
    """Complex numbers from their float32 or float64 parts."""
    real = convert_to_tensor(real, dtype_hint=imag.dtype if isinstance(imag, Tensor) else None)
    if real.dtype not in (dtypes.float32, dtypes.float64):
        raise TypeError(f"The parts of a complex number are float32 or float64, but got {real.dtype.name}.")
    whole = dtypes.complex64 if real.dtype is dtypes.float32 else dtypes.complex128
    return apply("Complex", real, imag, T=real.dtype, Tout=whole, name=name)


@gradient("Complex", broadcasts=True)
def _complex_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [lambda: real(upstream), lambda: imag(upstream)]


def real(input: TensorLike, name: str | None = None) -> Tensor:
    """The real part."""
    z = convert_to_tensor(input)
    return apply("Real", z, Tout=z.dtype.real_dtype, name=name) if z.dtype.is_complex else z


@gradient("Real")
def _real_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [complex(upstream, 0)]


def imag(input: TensorLike, name: str | None = None) -> Tensor:
    """The imaginary part."""
    z = convert_to_tensor(input)
    return apply("Imag", z, Tout=z.dtype.real_dtype, name=name) if z.dtype.is_complex else zeros_like(z, name=name)


@gradient("Imag")
def _imag_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [complex(0, upstream)]


def angle(input: TensorLike, name: str | None = None) -> Tensor:
    """The angle from the positive real axis, in radians."""
    z = convert_to_tensor(input)
    if z.dtype.is_complex:
        return apply("Angle", z, Tout=z.dtype.real_dtype, name=name)
    return where(z < 0, np.pi, zeros_like(z), name)


@gradient("Angle")
def _angle_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [complex(0, upstream) / conj(call.inputs[0])]


def conj(x: TensorLike, name: str | None = None) -> Tensor:
    """The complex conjugate. Real numbers stay as they are."""
    z = convert_to_tensor(x)
    return apply("Conj", z, name=name) if z.dtype.is_complex else z


@gradient("Conj")
def _conj_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [conj(upstream)]


@gradient("ComplexAbs")
def _magnitude_gradient(call: Call, upstream: Tensor) -> Gradients:
    return [complex(apply("DivNoNan", upstream, call.output), 0) * call.inputs[0]]

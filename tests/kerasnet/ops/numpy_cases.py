"""Rows for `ops.numpy`."""

import numpy as np

from tests.kerasnet.ops.cases import BATCH, bools, case, each, floats, integers, positive

B = BATCH
X, Y, CUBE, VECTOR = floats(B, 4), floats(4), floats(B, 3, 4), floats(6)
INTEGERS, COUNTS = integers(B, 4), integers(B, 4, low=1)
COMPLEX = (floats(B, 2) + 1j * floats(B, 2)).astype("complex64")
SPECIAL = np.array([[np.nan, 1.5, -np.inf, -0.0], [np.inf, np.nan, 0, -2], [np.nan] * 4], "float32")
GAPS = np.where(np.eye(B, 4) > 0, np.nan, X).astype("float32")
GAPS[5] = np.nan


def rough(rows):
    """Rows whose inputs lie on jumps or hold NaNs, where a difference says nothing about the gradient."""
    return [row.but(smooth=False) for row in rows]


def _with_integer_counts(ops, histogram):
    return ops.cast(histogram[0], "int64"), histogram[1]


FLOATING = (
    "arccos arcsin arcsinh arctan arctanh cbrt ceil cos cosh deg2rad exp exp2 expm1 fabs floor i0 log log10 log1p "
    "log2 rad2deg reciprocal sin sinc sinh sqrt tan tanh"
)
SIGNED = "abs absolute negative sign square trunc round copy real imag conj conjugate"
ARITHMETIC = "add subtract multiply divide true_divide divide_no_nan floor_divide mod fmod maximum minimum fmax fmin"
COMPARISONS = "equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor"
REDUCTIONS = "sum mean var std ptp prod max min amax amin all any argmax argmin median"
WITHOUT_NANS = "nansum nanprod nanmax nanmin nanmean nanvar nanstd nanargmax nanargmin nanmedian"

ELEMENTWISE = [
    *each(FLOATING, positive(B, 3)),
    *each("exp sqrt floor cbrt sinc", COUNTS - 1),
    *each("exp reciprocal", COUNTS.astype("int64")),
    case("arccosh", 1 + positive(B)),
    case("cbrt", X),
    *each(SIGNED, X),
    *each(SIGNED, INTEGERS),
    *each("abs sign square", COUNTS.astype("uint8")),
    *each("abs real imag conj angle isreal", COMPLEX),
    *each(ARITHMETIC, X, Y),
    *each(ARITHMETIC, INTEGERS, COUNTS[0]),
    *each("arctan2 copysign heaviside hypot logaddexp logaddexp2", X, Y),
    *rough(each("nextafter", X, Y)),
    *each("power float_power", positive(B, 4), Y),
    case("power", INTEGERS, 2),
    case("power", 2, X),
    case("ldexp", X, INTEGERS),
    *each("gcd lcm", INTEGERS * 3, integers(4) * 2),
    *rough(each("fmax fmin copysign", SPECIAL, SPECIAL[1])),
    *rough(each("divide_no_nan heaviside", np.array([0, 1, -1], "float32"), np.array([0.5, 0, 0], "float32"))),
    *each("logaddexp hypot", X, X),
    case("logaddexp", X * 100, Y).but(tolerance=1e-4),
    *each(COMPARISONS, INTEGERS, INTEGERS[0]),
    *each("less equal", INTEGERS, 0.5),
    *each("logical_not bitwise_not bitwise_invert", INTEGERS),
    *each("bitwise_and bitwise_or bitwise_xor", INTEGERS, COUNTS),
    *each("left_shift right_shift bitwise_left_shift bitwise_right_shift", INTEGERS, 2),
    *rough(each("isfinite isinf isnan isneginf isposinf isreal signbit nan_to_num", SPECIAL)),
    *each("isnan isfinite signbit nan_to_num", INTEGERS),
    *rough(each("nan_to_num", SPECIAL, 1.0, 2.0, -3.0)),
    *each("isclose allclose", X, X + np.eye(B, 4, dtype="float32") / 100),
    *each("isclose allclose", X, X * 1.001, rtol=0.01),
    *rough([case("isclose", SPECIAL, SPECIAL, equal_nan=True).but(like=np.isclose)]),
    case("isin", INTEGERS, integers(5)),
    case("isin", INTEGERS, integers(5), invert=True),
    case("round", X * 100, 1),
    case("round", INTEGERS * 17, -1),
    case("clip", X, -1, 0.5),
    case("clip", INTEGERS, 0, 2),
    case("clip", X, None, 0.5).but(like=np.clip),
]

CREATION = [
    *each("zeros ones empty", (2, 3)),
    *each("zeros ones", 3, "int32"),
    *each("zeros_like ones_like empty_like array", INTEGERS),
    *rough(each("zeros_like ones_like array", X, "float16")),
    case("array", [[1, 2.5]]),
    case("full", (2, 3), 4),
    case("full", (2, 4), Y).but(step=0.01),
    case("full", (2,), 0.1, "float64").but(tolerance=0),
    case("full_like", INTEGERS, 3),
    case("full_like", INTEGERS, 0.5, "float32"),
    case("arange", 5),
    case("arange", 1, 2, 0.25),
    case("arange", 5, 0, -2, "float32"),
    case("arange", 3, dtype="int8"),
    case("arange", 3, dtype="float64"),
    case("arange", 3, 0).but(like=lambda *bounds: np.arange(*bounds, dtype="int32")),
    case("linspace", 0, 1, 5),
    case("linspace", 0.0, 1.0, 1),
    case("linspace", 0.0, 1.0, 4, endpoint=False, retstep=True),
    case("linspace", 0, 10, 4, dtype="int32"),
    case("linspace", Y, Y + 1, 3, axis=1),
    case("logspace", 0.0, 2.0, 4, base=3),
    case("geomspace", 1.0, 100.0, 4),
    *each("eye tri identity", 3),
    *each("eye tri", 3, 4, 1, "int32"),
    case("meshgrid", Y, VECTOR),
    case("meshgrid", Y, VECTOR, Y, indexing="ij"),
    case("vander", positive(4)),
    case("vander", integers(B), 3, True),
    *each("bartlett blackman hamming hanning", 6),
    case("hamming", 1).but(like=lambda length: np.hamming(length).astype("float32")),
    case("kaiser", 6, 4.0),
]

SHAPES = [
    *each("ndim size ravel transpose flip fliplr flipud rot90", CUBE),
    case("reshape", CUBE, (-1, 6, 2)),
    case("reshape", VECTOR, (2, -1)),
    case("expand_dims", X, -1),
    case("expand_dims", X, (0, -1)),
    case("squeeze", floats(B, 1, 3, 1), 1),
    case("squeeze", floats(2, 1, 3, 1)),
    case("transpose", CUBE, (0, 2, 1)),
    case("swapaxes", CUBE, 0, -1),
    case("moveaxis", CUBE, 0, -1),
    case("moveaxis", CUBE, (0, 1), (2, 0)),
    case("broadcast_to", Y, (2, 4)),
    case("flip", CUBE, (0, 2)),
    *(case("rot90", CUBE, k, (1, 2)).but(like=np.rot90) for k in (-1, 0, 1, 2)),
    case("roll", X, 3),
    case("roll", CUBE, (1, -1), (1, 2)),
    case("roll", CUBE, 1, (1, 2)).but(like=np.roll),
    *(case("view", INTEGERS, dtype) for dtype in ("uint32", "int8", "int64")),
    case("concatenate", [X, INTEGERS], -1),
    case("concatenate", [X, X]),
    case("append", X, Y),
    case("append", X, X, 1),
    case("stack", [X, X], 1),
    *each("hstack dstack column_stack", [Y, Y]),
    case("vstack", [Y, Y]).but(like=np.vstack),  # Keras joins vectors end to end, against its documentation.
    *each("hstack vstack dstack column_stack", [X, X]),
    case("split", X, 2, axis=1),
    case("split", CUBE, [1, 3], axis=-1),
    case("array_split", X, 3, axis=1),
    case("array_split", VECTOR, [2, 5]).but(like=np.array_split),
    *each("hsplit vsplit dsplit", floats(2, 4, 6), 2),
    case("hsplit", VECTOR, 3),
    case("tile", X, (1, 2)),
    case("tile", Y, (2, 2)),
    case("tile", X, 2),
    case("repeat", X, 2),
    case("repeat", X, 3, axis=1),
    case("repeat", X, [1, 0, 2, 1], axis=1),
    case("pad", X, ((0, 0), (1, 2))),
    case("pad", INTEGERS, ((1, 0), (1, 2)), constant_values=3),
    *(case("pad", X, ((0, 0), (1, 2)), mode) for mode in ("reflect", "symmetric")),
    *(case("pad", X, (1, 2), mode).but(like=np.pad) for mode in ("constant", "edge", "wrap")),
    case("pad", X, 1).but(like=np.pad),
]

INDEXING = [
    case("get_item", CUBE, (slice(None), 1, slice(None, None, 2))),
    case("get_item", CUBE, (..., None, -1)),
    case("take", X, integers(3)),
    case("take", X, integers(2, 3, low=-4, high=4), axis=1),
    case("take", floats(5, 3), integers(B, 2, low=0, high=5, dtype="int64"), axis=0),
    case("take_along_axis", X, integers(B, 2, low=-4, high=4), axis=1),
    case("take_along_axis", CUBE, integers(B, 2, 1, low=0, high=3), axis=1),
    case("take_along_axis", floats(1, 4), integers(B, 2, low=0, high=4), axis=-1),
    case("take_along_axis", X, integers(3, low=0)),
    case("where", bools(B, 4), X, Y),
    case("where", INTEGERS, 1.0, 0.0),
    case("where", bools(B, 1), X, 0),
    case("where", bools(B, 4)),
    case("select", [X > 1, X > 0], [X, -X], 5),
    case("nonzero", INTEGERS),
    case("unravel_index", integers(B, low=0, high=24), (2, 3, 4)),
    *each("tril triu diagonal trace", CUBE),
    *each("tril triu diagonal trace", CUBE, -1),
    *each("diagonal trace", CUBE, 2, 1, 2),
    *each("diag diagflat", Y),
    *each("diag diagflat", Y, -1),
    case("diag", floats(3, 4), 1),
]

STATISTICS = [
    *each(REDUCTIONS, X),
    *each(REDUCTIONS, CUBE, axis=1, keepdims=True),
    *each(REDUCTIONS, INTEGERS, axis=-1),
    *each("sum mean var max any median", CUBE, axis=(0, 2)),
    *each("sum mean max min prod cumsum", bools(B, 4)),
    *each("sum mean prod", COUNTS.astype("uint8"), axis=1),
    *(row.but(tolerance=2e-3) for row in each("mean var", (X * 100).astype("float16"), axis=1)),
    case("argmax", X, keepdims=True),
    *each("max min", X, axis=1, initial=0.5),
    case("prod", INTEGERS, 1, dtype="float32").but(like=np.prod),  # Keras ignores `dtype`.
    *rough(each(WITHOUT_NANS, GAPS, axis=1)),
    *each(WITHOUT_NANS, X),
    *each("nansum nanmax nanmean", INTEGERS, axis=0, keepdims=True),
    *rough(each("nancumsum nancumprod", GAPS, axis=1)),
    *each("cumsum cumprod count_nonzero average", X),
    *each("cumsum cumprod count_nonzero average", INTEGERS, axis=1),
    case("cumsum", INTEGERS, 0, "float32"),
    case("average", CUBE, 1, positive(3)),
    case("average", X, None, positive(B, 4)),
    case("diff", X),
    case("diff", CUBE, 2, axis=1),
    case("trapezoid", X, dx=0.5),
    case("trapezoid", X, np.sort(Y)),
    *each("sort argsort", X),
    *each("sort argsort", INTEGERS, axis=0),
    *each("sort argsort", X, axis=None),
    case("argpartition", X, 2).but(then=lambda ops, order: order[:, 2]),
    *(case("quantile", X, 0.3, 1, method) for method in ("linear", "lower", "higher", "midpoint", "nearest")),
    case("quantile", CUBE, [0.0, 0.45, 1.0], axis=(1, 2), keepdims=True),
    case("percentile", INTEGERS, 30),
    *rough([case("nanquantile", GAPS, 0.3, axis=1), case("nanpercentile", GAPS, [30, 60], axis=0)]),
    *rough([case("median", GAPS, axis=1).but(like=np.median)]),
    case("searchsorted", np.arange(-2, 3, dtype="int32"), integers(B)),
    case("searchsorted", np.arange(-2, 3, dtype="int32"), integers(B), side="right"),
    case("digitize", X, np.array([-1, 0, 1], "float32")),
    case("bincount", COUNTS[:, 0]),
    case("bincount", COUNTS, minlength=8),
    case("bincount", COUNTS[:, 0], floats(B)),
    *rough([case("histogram", floats(40), 4), case("histogram", floats(40), 3, (-1, 1))]),
    *rough([case("histogram", np.ones(4, "float32"), 3).but(like=np.histogram, then=_with_integer_counts)]),
    case("unique", INTEGERS),
    case("unique", INTEGERS, return_index=True, return_inverse=True, return_counts=True),
    case("unique", INTEGERS, sorted=False),
    *(case("unique", INTEGERS, return_counts=True, size=size, fill_value=9) for size in (3, 20)),
]

PRODUCTS = [
    *each("matmul dot", X, floats(4, 3)),
    *each("matmul dot", CUBE, floats(4, 3)),
    *each("matmul dot inner", X, Y),
    *each("matmul dot inner vdot outer kron", Y, floats(4)),
    *each("matmul dot", Y, floats(B, 4, 3)),
    case("matmul", CUBE, floats(B, 4, 2)),
    *each("matmul dot", INTEGERS.astype("int8"), integers(4, 2, dtype="int8")),
    case("matmul", INTEGERS, floats(4, 2)),
    case("dot", X, 2.0),
    *each("inner kron", CUBE, floats(2, 4)),
    case("tensordot", CUBE, floats(3, 4, 2)),
    case("tensordot", CUBE, floats(2, 3), [[1], [1]]),
    case("einsum", "bij,jk->bik", CUBE, floats(4, 2)),
    case("einsum", "...j,j", X, integers(4)),
    case("cross", floats(B, 3), floats(3)),
    case("cross", floats(B, 2), floats(B, 2)),
    case("cross", floats(2, 4), floats(3, 4), axis=0),
    *(case("correlate", VECTOR, Y, mode) for mode in ("valid", "same", "full")),
    *(case("correlate", Y, VECTOR, mode).but(like=np.correlate) for mode in ("valid", "same", "full")),
    *each("cov corrcoef", floats(3, 6)),
]

CASES = [*ELEMENTWISE, *CREATION, *SHAPES, *INDEXING, *STATISTICS, *PRODUCTS]

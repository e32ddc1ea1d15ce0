from functools import partial

import numpy as np

from kerasnet import tf
from kerasnet_core.dispatch import apply
from tests.core.gradient_table import normal, row, uniform

FRACTIONS, POSITIVE, OTHERS = uniform(0.1, 0.9, (2, 3)), uniform(1.2, 3, (2, 3)), uniform(0.5, 2, (3,), seed=1)
WITH_ZEROS = np.array([[1.5, 0, 2, -1], [0, 3, 0, 2], [2, 1, -3, 0.5]])
SORTED_IDS, IDS = np.array([0, 0, 2, 2, 2]), np.array([2, -1, 0, 2, 0])


def rows(names, *arguments, label="", **options):
    return [row(f"{name} {label}".strip(), getattr(tf.math, name), *arguments, **options) for name in names.split()]


def variations(names, *arguments, choices, **options):
    return [
        row(f"{name} {choice}", partial(getattr(tf.math, name), **choice), *arguments, **options)
        for name in names.split()
        for choice in choices
    ]


REDUCTIONS = "reduce_sum reduce_mean reduce_max reduce_min reduce_prod"
SCANS = [{"axis": 1}, {"axis": -1, "exclusive": True, "reverse": True}]

ROWS = [
    *rows("negative square abs sign exp expm1 sin cos tan atan sinh cosh asinh erf erfc log_sigmoid", (2, 3)),
    *rows("bessel_i0 bessel_i1 bessel_i0e bessel_i1e", (2, 3)),
    *rows("bessel_i1", np.zeros(1), label="at 0"),
    *rows("log log1p acosh lgamma digamma", POSITIVE),
    *rows("asin acos atanh erfinv erfcinv ndtri", FRACTIONS),
    *rows("tanh sigmoid sqrt rsqrt reciprocal", FRACTIONS, order=2),
    *rows("tanh sigmoid sqrt rsqrt reciprocal", (3,), dtype=complex, order=2, label="complex"),
    *rows("abs real imag angle conj exp log square sin", (3,), dtype=complex, label="complex"),
    *rows("add subtract multiply divide maximum minimum squared_difference", (2, 1, 3), (4, 1), order=2),
    *rows("add multiply", (1, 3), (2, 3), unknown="first", label="with a batch of one"),
    *rows("subtract", (), (2, 3), unknown="rank", label="of any rank"),
    *rows("multiply divide pow squared_difference", (2, 3), (3,), dtype=complex, label="complex"),
    *rows("multiply_no_nan divide_no_nan floormod atan2", (2, 3), (3,)),
    *rows("pow xdivy xlogy xlog1py igamma igammac", POSITIVE, OTHERS),
    *rows("xdivy xlogy xlog1py", np.zeros(3), OTHERS, label="at 0"),
    row("a tensor times itself", lambda x: x * x, (2, 3)),
    row("pow of negative numbers", lambda x: x**3 + x**0, WITH_ZEROS, order=2),
    row("Add", lambda x, y: apply("Add", x, y), (2, 3), (3,)),
    row("add_n", lambda x, y: tf.add_n([x, y, x]), (2, 3), (2, 3)),
    row("truncatemod", tf.truncatemod, (2, 3), (3,)),
    row("nextafter", lambda x: tf.math.nextafter(x, 5), (3,)),
    row("clip_by_value", tf.clip_by_value, (4, 3), -OTHERS / 4, np.float64(0.5)),
    row("complex", tf.complex, (2, 3), (3,)),
    row("polygamma", lambda x: tf.math.polygamma(2, x), POSITIVE),
    row("zeta", lambda q: tf.math.zeta(3, q), POSITIVE),
    row("betainc", lambda x: tf.math.betainc(2, 3.5, x), FRACTIONS),
    *variations(REDUCTIONS, (2, 3, 4), choices=[{}, {"axis": [0, -1]}, {"axis": 1, "keepdims": True}]),
    *variations(REDUCTIONS, (2, 3, 4), choices=[{"axis": -1}], unknown="first", order=2),
    *rows(REDUCTIONS, (2, 3), unknown="rank", label="of any rank"),
    *rows("reduce_sum reduce_mean reduce_max", (2, 3, 4), np.array([-1, 1]), label="along a tensor"),
    *rows("reduce_mean reduce_prod reduce_variance cumprod", (2, 3), dtype=complex, label="complex"),
    *variations("reduce_prod", WITH_ZEROS, choices=[{"axis": 1}], order=2),
    *variations("reduce_euclidean_norm reduce_std reduce_logsumexp l2_normalize", (2, 3), choices=[{"axis": 1}]),
    *variations("cumsum cumulative_logsumexp", (2, 4), choices=SCANS[:1]),
    *variations("cumsum cumprod", WITH_ZEROS, choices=SCANS),
    row("exclusive logsumexp", lambda x: tf.math.cumulative_logsumexp(x, 0, True, True)[:-1], (4,)),
    *rows("segment_sum segment_mean segment_max segment_min segment_prod", (5, 2), SORTED_IDS),
    *(
        row(name, lambda x, ids, name=name: getattr(tf.math, name)(x, ids, 3)[::2], (5, 2), IDS, order=2)
        for name in (f"unsorted_segment_{kind}" for kind in ("sum", "mean", "sqrt_n", "max", "min", "prod"))
    ),
    row("segment_prod with zeros", tf.math.segment_prod, WITH_ZEROS, np.array([0, 0, 1])),
    row("bincount", tf.math.bincount, SORTED_IDS, normal((5,))),
    row("top_k", lambda x: tf.math.top_k(x, 2), (2, 3, 4), order=2),
    row("sort", lambda x: tf.sort(x, axis=0), (4, 3)),
]

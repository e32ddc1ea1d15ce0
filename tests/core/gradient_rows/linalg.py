from functools import partial

import numpy as np

from kerasnet import tf
from tests.core.gradient_table import row

la = tf.linalg
FLIPS = [{}, {"transpose_a": True}, {"adjoint_b": True}, {"adjoint_a": True, "transpose_b": True}]
EQUATIONS = {
    "ij,jk->ik": [(2, 3), (3, 4)],
    "...a,ab->...b": [(2, 4, 3), (3, 2)],
    "i...j,...j->i...": [(2, 1, 4, 3), (5, 2, 1, 3)],
    "ij,k->i": [(2, 3), (4,)],
    "ii": [(3, 3)],
    "iij->i": [(3, 3, 2)],
    "ab,bc,cd": [(2, 3), (3, 4), (4, 2)],
}


def positive_definite(x):
    return tf.matmul(x, x, adjoint_b=True) + tf.eye(3, dtype=x.dtype)


def eigh(x):
    values, vectors = la.eigh(x)
    return values, vectors * tf.math.conj(vectors[..., :1, :])  # Free of each vector's arbitrary sign.


ROWS = [
    *(row(f"matmul {flips}", partial(tf.matmul, **flips), (3, 3), (3, 3), dtype=complex) for flips in FLIPS),
    *(
        row(f"batch matmul {flips}", partial(tf.matmul, **flips), (2, 1, 3, 3), (4, 3, 3), dtype=complex)
        for flips in FLIPS
    ),
    row("matmul", tf.matmul, (2, 3), (3, 4), order=2),
    row("matmul of a batch by a matrix", tf.matmul, (2, 5, 3), (3, 4), unknown="first", order=2),
    row("matmul of a matrix by a batch", tf.matmul, (5, 3), (2, 3, 1), unknown="first"),
    row("matvec", la.matvec, (2, 4, 3), (3,)),
    row("cross", la.cross, (2, 3), (2, 3)),
    row("tensordot", lambda a, b: tf.tensordot(a, b, [[0, 2], [1, 0]]), (2, 3, 4), (4, 2, 5)),
    *(row(equation, partial(tf.einsum, equation), *shapes, order=2) for equation, shapes in EQUATIONS.items()),
    row("complex einsum", partial(tf.einsum, "...j,...j"), (2, 3), (2, 3), dtype=complex, unknown="first"),
    row("band_part", lambda x: la.band_part(x, 1, 0), (2, 3, 4)),
    row("diag", lambda x: la.diag(x, k=1), (2, 3)),
    row("diag_part", lambda x: la.diag_part(x, k=(-1, 1)), (2, 3, 4)),
    row("set_diag", la.set_diag, (2, 3, 4), (2, 3)),
    row("tensor_diag", la.tensor_diag, (3,), order=2),
    row("trace", la.trace, (2, 3, 3)),
    *(row(f"inv {flag}", partial(la.inv, adjoint=flag), (2, 3, 3), dtype=complex) for flag in (False, True)),
    row("det", la.det, (2, 3, 3), dtype=complex, order=2),
    row("slogdet", la.slogdet, (2, 3, 3)),
    row("complex slogdet", la.slogdet, (3, 3), dtype=complex),
    *(row(f"solve {flag}", partial(la.solve, adjoint=flag), (3, 3), (3, 2), dtype=complex) for flag in (False, True)),
    row("triangular_solve", la.triangular_solve, (3, 3), (2, 3, 2)),
    row(
        "upper triangular_solve", partial(la.triangular_solve, lower=False, adjoint=True), (3, 3), (3, 1), dtype=complex
    ),
    row("cholesky", lambda x: la.cholesky(positive_definite(x)), (2, 3, 3), order=2),
    row("complex cholesky", lambda x: la.cholesky(positive_definite(x)), (3, 3), dtype=complex),
    *(row(f"qr {shape}", la.qr, shape) for shape in [(2, 4, 3), (3, 3), (2, 4)]),
    row("eigh", eigh, (2, 3, 3)),
    row("complex eigh", lambda x: eigh(positive_definite(x)), (3, 3), dtype=complex),
    row("eigvalsh", la.eigvalsh, (3, 3)),
    *(row(f"svd {shape}", la.svd, shape) for shape in [(2, 4, 3), (2, 4)]),
    row("singular values", partial(la.svd, compute_uv=False), (2, 4, 3), dtype=complex),
    row("pinv", la.pinv, (4, 3)),
    *(row(f"norm {ord}", partial(tf.norm, ord=ord, axis=1), (2, 3)) for ord in (1, 2, 3, np.inf)),
    row("spectral norm", partial(tf.norm, ord=2, axis=(2, 0)), (2, 3, 4)),
    row("clip_by_norm", lambda x: tf.clip_by_norm(x, 1.0, [1]), (4, 3)),
    row("clip_by_global_norm", lambda x, y: tf.clip_by_global_norm([x, y], 1.0), (4, 3), (2,)),
]

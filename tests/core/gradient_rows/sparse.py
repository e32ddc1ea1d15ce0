import numpy as np

from kerasnet import tf
from tests.core.gradient_table import row, uniform

sparse = tf.sparse


def matrix(values):
    return sparse.SparseTensor([[0, 1], [0, 3], [2, 0], [2, 1]], values, [3, 4])


def product(adjoint_a, adjoint_b, shape, dtype):
    def multiply(values, b):
        return sparse.sparse_dense_matmul(matrix(values), b, adjoint_a, adjoint_b)

    return row(f"sparse_dense_matmul {adjoint_a} {adjoint_b}", multiply, (4,), shape, order=2, dtype=dtype)


ROWS = [
    row("sparse to_dense", lambda values, filler: sparse.to_dense(matrix(values), filler), (4,), (), order=2),
    row("sparse transpose", lambda values: sparse.transpose(matrix(values)).values, (4,)),
    row("sparse concat", lambda a, b: sparse.concat(1, [matrix(a), matrix(b)]).values, (4,), (4,)),
    row("sparse fill_empty_rows", lambda a, filler: sparse.fill_empty_rows(matrix(a), filler)[0].values, (4,), ()),
    row("sparse reduce_sum", lambda a: [sparse.reduce_sum(matrix(a), axis) for axis in (None, 0, -1)], (4,)),
    row("sparse add", lambda a, b: sparse.add(matrix(a), sparse.eye(3, 4).with_values(b)).values, (4,), (3,)),
    row("sparse plus dense", lambda values, dense: sparse.add(matrix(values), dense), (4,), (3, 4)),
    row("sparse times dense", lambda values, dense: (matrix(values) * dense).values, (4,), (4,), order=2),
    row("sparse over dense", lambda values, dense: (matrix(values) / dense).values, (4,), uniform(1, 2, (3, 1))),
    product(False, False, (4, 2), np.float64),
    product(True, False, (3, 2), np.complex128),
    product(False, True, (2, 4), np.complex128),
]

"""Three solves and a determinant that can share one factorization."""

import numpy as np
from scipy.linalg import lu_factor, lu_solve


def inputs(rng):
    return (
        rng.normal(size=(700, 700)) / 26 + 3 * np.eye(700),
        rng.normal(size=700),
        rng.normal(size=700),
    )


def kernel(A, b, c):
    x = np.linalg.solve(A, b)
    return np.linalg.solve(A, x), np.linalg.solve(A.T, c), np.linalg.slogdet(A)[1]


def expert(A, b, c):
    lu = lu_factor(A)
    logdet = np.log(np.abs(np.diag(lu[0]))).sum()
    return lu_solve(lu, lu_solve(lu, b)), lu_solve(lu, c, trans=1), logdet

"""A diagonal, a trace, a column and one element, each of a whole product."""

import numpy as np


def inputs(rng):
    return tuple(rng.normal(size=(600, 600)) for _ in range(4))


def kernel(A, B, C, D):
    return np.diag(A @ B), np.trace(B @ C), (C @ D)[:, 7], (A @ D + B)[2, 3]


def expert(A, B, C, D):
    return (
        np.einsum("ij,ji->i", A, B),
        np.einsum("ij,ji->", B, C),
        C @ D[:, 7].copy(),
        A[2] @ D[:, 3] + B[2, 3],
    )

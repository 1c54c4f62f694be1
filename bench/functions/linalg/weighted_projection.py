"""A step of an interior-point method, with a diagonal weight written as a matrix."""

import numpy as np
from numpy.linalg import inv


def inputs(rng):
    return (
        rng.normal(size=(400, 900)),
        rng.uniform(0.5, 2, 900),
        rng.normal(size=400),
        rng.normal(size=900),
    )


def kernel(A, w, b, c):
    W = np.diag(w)
    return W @ (A.T @ inv(A @ W @ A.T) @ b - c)


def expert(A, w, b, c):
    return w * (np.linalg.solve(A * w @ A.T, b) @ A - c)

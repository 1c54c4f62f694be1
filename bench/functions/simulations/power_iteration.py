"""The largest eigenvalue of a matrix, until it settles."""

import numpy as np

SIZES = 5, 700


def inputs(rng, n):
    X = rng.standard_normal((n, n))
    return X @ X.T / n + 0.01, 1e-9


def kernel(A, tolerance):
    v, value, before = np.ones(len(A)), 1.0, 0.0
    while abs(value - before) > tolerance:
        w = A @ v
        before, value = value, np.sqrt(w @ w)
        v = w / value
    return value, v

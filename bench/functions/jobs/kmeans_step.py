"""One Lloyd iteration of k-means: labels and new centres."""

import numpy as np


def inputs(rng):
    X = rng.standard_normal((20000, 32))
    return X, X[:64] * 0.5


def kernel(X, C):
    d = (X**2).sum(1)[:, None] - 2 * X @ C.T + (C**2).sum(1)
    labels = d.argmin(1)
    A = (labels[:, None] == np.arange(len(C))).astype(X.dtype)
    return labels, A.T @ X / np.maximum(A.sum(0), 1)[:, None]

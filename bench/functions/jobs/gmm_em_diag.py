"""One EM step of a diagonal-covariance Gaussian mixture."""

import numpy as np


def inputs(rng):
    return (
        rng.standard_normal((5000, 16)),
        rng.standard_normal((16, 16)),
        rng.random((16, 16)) + 0.5,
        np.full(16, 1 / 16),
    )


def kernel(X, mu, var, pi):
    lp = np.log(pi) - 0.5 * ((X[:, None] - mu) ** 2 / var + np.log(2 * np.pi * var)).sum(-1)
    r = np.exp(lp - lp.max(1, keepdims=True))
    r = r / r.sum(1, keepdims=True)
    N = r.sum(0)
    mu = r.T @ X / N[:, None]
    var = (r[:, :, None] * (X[:, None] - mu) ** 2).sum(0) / N[:, None]
    return mu, var, N / len(X)

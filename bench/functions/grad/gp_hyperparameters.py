"""The gradient of a Gaussian process likelihood in its length scales."""

import numpy as np

from yolk import grad


def loss(scales, X, y):
    K = np.exp(-(((X[:, None] - X) / scales) ** 2).sum(-1)) + 0.1 * np.eye(len(X))
    return y @ np.linalg.solve(K, y) + np.linalg.slogdet(K)[1]


def inputs(rng):
    return rng.uniform(1, 2, 4), rng.normal(size=(350, 4)), rng.normal(size=350)


def kernel(scales, X, y):
    return grad(loss)(scales, X, y)

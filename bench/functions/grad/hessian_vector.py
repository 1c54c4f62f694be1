"""A Hessian that is formed only to be multiplied by a vector."""

import numpy as np

from yolk import hessian


def loss(w, X):
    return np.log(np.exp(X @ w).sum())


def inputs(rng):
    return rng.normal(size=300) / 17, rng.normal(size=(2000, 300)), rng.normal(size=300)


def kernel(w, X, v):
    return hessian(loss)(w, X) @ v

"""The gradient of a table whose rows are looked up, many of them more than once."""

import numpy as np

from yolk import grad


def loss(E, a, b):
    return np.logaddexp(0, -(E[a] * E[b]).sum(1)).mean()


def inputs(rng):
    return rng.normal(size=(2000, 64)) / 8, rng.integers(0, 2000, 8000), rng.integers(0, 2000, 8000)


def kernel(E, a, b):
    return grad(loss)(E, a, b)

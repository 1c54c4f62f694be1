"""The gradients of a low-rank update to a frozen layer."""

import numpy as np

from yolk import grad


def loss(A, B, W, x):
    return np.tanh(x @ (W + A @ B)).sum()


def inputs(rng):
    return (
        rng.normal(size=(1024, 8)) / 32,
        rng.normal(size=(8, 1024)) / 32,
        rng.normal(size=(1024, 1024)) / 32,
        rng.normal(size=(32, 1024)),
    )


def kernel(A, B, W, x):
    return grad(loss, argnums=(0, 1))(A, B, W, x)

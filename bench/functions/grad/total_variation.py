"""The gradient of a denoising energy."""

import numpy as np

from yolk import grad


def loss(u, f):
    dx, dy = u[1:, :-1] - u[:-1, :-1], u[:-1, 1:] - u[:-1, :-1]
    return np.sqrt(dx**2 + dy**2 + 1e-3).sum() + ((u - f) ** 2).sum()


def inputs(rng):
    return rng.random((600, 600)), rng.random((600, 600))


def kernel(u, f):
    return grad(loss)(u, f)

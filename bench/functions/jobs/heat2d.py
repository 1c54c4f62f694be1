"""One explicit 5-point step of the 2-D heat equation with fixed zero boundaries."""

import numpy as np


def inputs(rng):
    return (rng.random((768, 768)),)


def kernel(u):
    p = np.pad(u, 1)
    return u + 0.2 * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u)

"""A tridiagonal solve that overwrites its right side: two passes over long vectors."""

import numpy as np

SIZES = 50, 2_000_000


def inputs(rng, n):
    return rng.uniform(-1, 0, n), rng.uniform(3, 4, n), rng.uniform(-1, 0, n), rng.random(n)


def kernel(lower, diagonal, upper, x):
    c = np.zeros(len(x))
    c[0], x[0] = upper[0] / diagonal[0], x[0] / diagonal[0]
    for i in range(1, len(x)):
        pivot = diagonal[i] - lower[i] * c[i - 1]
        c[i], x[i] = upper[i] / pivot, (x[i] - lower[i] * x[i - 1]) / pivot
    for i in range(len(x) - 2, -1, -1):
        x[i] -= c[i] * x[i + 1]

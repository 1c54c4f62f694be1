"""Sweeps over a grid in place, each point seeing its new neighbours."""

SIZES = 12, 600


def inputs(rng, n):
    return rng.standard_normal((n, n)), rng.standard_normal((n, n)), 10


def kernel(u, f, sweeps):
    for _ in range(sweeps):
        for i in range(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                u[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - f[i, j])

"""A damped power iteration whose matrix is written out in full, though it is low-rank."""

import numpy as np


def inputs(rng):
    return (
        rng.dirichlet(np.ones(1200), 12).T.copy(),
        rng.dirichlet(np.ones(12), 1200).T.copy(),
        0.85,
    )


def kernel(U, V, damping):
    n = len(U)
    G = damping * (0.5 * U @ V + 0.5 * np.eye(n)) + (1 - damping) / n * np.ones((n, n))
    x = np.ones(n) / n
    while True:
        new = G @ x
        if np.abs(new - x).sum() < 1e-12:
            return new
        x = new


def expert(U, V, damping):
    x = np.ones(len(U)) / len(U)
    while True:
        new = damping / 2 * (U @ (V @ x) + x) + (1 - damping) * x.mean()
        if np.abs(new - x).sum() < 1e-12:
            return new
        x = new

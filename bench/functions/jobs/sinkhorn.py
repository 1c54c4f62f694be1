"""Twenty Sinkhorn iterations and the transport cost."""

import numpy as np


def inputs(rng):
    return rng.random((800, 800)), np.full(800, 1 / 800), np.full(800, 1 / 800)


def kernel(C, a, b):
    K = np.exp(-C / 0.05)
    v = np.ones_like(b)
    for _ in range(20):
        u = a / (K @ v)
        v = b / (K.T @ u)
    return (u[:, None] * K * v * C).sum()

"""Gaussian-process posterior mean and variance with an RBF kernel."""

import numpy as np


def inputs(rng):
    return rng.standard_normal((300, 8)), rng.standard_normal(300), rng.standard_normal((200, 8))


def rbf(A, B):
    return np.exp(-0.5 * ((A[:, None] - B[None]) ** 2).sum(-1) / 4.0)


def kernel(X, y, Xs):
    L = np.linalg.cholesky(rbf(X, X) + 0.01 * np.eye(len(X)))
    Ks = rbf(Xs, X)
    alpha = np.linalg.solve(L.T, np.linalg.solve(L, y))
    V = np.linalg.solve(L, Ks.T)
    return Ks @ alpha, 1 - (V**2).sum(0)

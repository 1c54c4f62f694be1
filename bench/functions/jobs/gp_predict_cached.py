"""GP mean and variance at new points, given a precomputed inverse kernel matrix."""

import numpy as np


def inputs(rng):
    X = rng.standard_normal((400, 8))
    K = np.exp(-((X[:, None] - X[None]) ** 2).sum(-1) / 8) + 0.01 * np.eye(400)
    return X, rng.standard_normal(400), np.linalg.inv(K), rng.standard_normal((500, 8))


def kernel(X, y, Kinv, Xs):
    Ks = np.exp(-0.5 * ((Xs[:, None] - X[None]) ** 2).sum(-1) / 4.0)
    return Ks @ Kinv @ y, 1 - np.diag(Ks @ Kinv @ Ks.T)

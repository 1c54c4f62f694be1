"""The analysis step of an ensemble Kalman filter, in information form."""

import numpy as np
from numpy.linalg import inv


def definite(rng, n):
    G = rng.normal(size=(n, n)) / n**0.5
    return G @ G.T + np.eye(n)


def inputs(rng):
    H, Y, X = (rng.normal(size=shape) for shape in ((100, 500), (100, 40), (500, 40)))
    return definite(rng, 500), H / 20, definite(rng, 100), Y, X


def kernel(B, H, R, Y, X):
    return X + inv(inv(B) + H.T @ inv(R) @ H) @ H.T @ inv(R) @ (Y - H @ X)


def expert(B, H, R, Y, X):
    T = B @ H.T
    return X + T @ np.linalg.solve(H @ T + R, Y - H @ X)

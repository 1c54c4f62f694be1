"""A Kalman filter's covariance update in Joseph's form."""

import numpy as np
from numpy.linalg import inv


def definite(rng, n):
    G = rng.normal(size=(n, n)) / n**0.5
    return G @ G.T + np.eye(n)


def inputs(rng):
    return definite(rng, 400), rng.normal(size=(40, 400)) / 20, definite(rng, 40)


def kernel(P, H, R):
    K = P @ H.T @ inv(H @ P @ H.T + R)
    A = np.eye(400) - K @ H
    return A @ P @ A.T + K @ R @ K.T


def expert(P, H, R):
    T = P @ H.T
    K = np.linalg.solve((H @ T + R).T, T.T).T
    Y = P - K @ (H @ P)
    return Y + (K @ R - Y @ H.T) @ K.T

"""Kalman predict and update, 200 states and 50 measurements."""

import numpy as np


def inputs(rng):
    n, m = 200, 50
    A = rng.standard_normal((n, n)) / n**0.5
    return (
        rng.standard_normal(n),
        A @ A.T + np.eye(n),
        np.eye(n) + 0.1 * A,
        0.01 * np.eye(n),
        rng.standard_normal((m, n)) / n**0.5,
        0.1 * np.eye(m),
        rng.standard_normal(m),
    )


def kernel(x, P, F, Q, H, R, z):
    x = F @ x
    P = F @ P @ F.T + Q
    S = H @ P @ H.T + R
    K = P @ H.T @ np.linalg.inv(S)
    return x + K @ (z - H @ x), (np.eye(len(x)) - K @ H) @ P

"""Crank-Nicolson steps that build and solve the same system each time."""

import numpy as np


def inputs(rng):
    M = rng.standard_normal((200, 200)) / 15
    return (
        -(M @ M.T) + 0.1 * (M - M.T),
        rng.standard_normal(200),
        rng.standard_normal((300, 200)),
        0.01,
    )


def kernel(L, u, forcing, dt):
    identity = np.eye(len(u))
    for f in forcing:
        u = np.linalg.solve(identity - dt / 2 * L, (identity + dt / 2 * L) @ u + dt * (f - u**3))
    return u


def expert(L, u, forcing, dt):
    from scipy.linalg import lu_factor
    from scipy.linalg.lapack import dgetrs

    factors, right = lu_factor(np.eye(len(u)) - dt / 2 * L), np.eye(len(u)) + dt / 2 * L
    for f in forcing:
        u = dgetrs(*factors, right @ u + dt * (f - u * u * u))[0]
    return u

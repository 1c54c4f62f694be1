"""Ordinary least squares by the normal equations."""

from numpy.linalg import inv
from scipy.linalg import cho_factor, cho_solve


def inputs(rng):
    return rng.normal(size=(2000, 400)), rng.normal(size=2000)


def kernel(X, y):
    return inv(X.T @ X) @ X.T @ y


def expert(X, y):
    return cho_solve(cho_factor(X.T @ X), y @ X)

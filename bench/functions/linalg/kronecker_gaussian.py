"""The log density of a Gaussian on a grid, whose covariance is a Kronecker product."""

import numpy as np
from numpy.linalg import slogdet, solve


def definite(rng, n):
    G = rng.normal(size=(n, n)) / n**0.5
    return G @ G.T + np.eye(n)


def inputs(rng):
    return definite(rng, 30), definite(rng, 40), rng.normal(size=1200)


def kernel(A, B, y):
    K = np.kron(A, B)
    return -0.5 * (y @ solve(K, y) + slogdet(K)[1])


def expert(A, B, y):
    Y = y.reshape(30, 40)
    quadratic = (Y * solve(B, solve(A, Y).T).T).sum()
    return -0.5 * (quadratic + 40 * slogdet(A)[1] + 30 * slogdet(B)[1])

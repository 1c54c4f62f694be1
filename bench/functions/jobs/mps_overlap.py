"""Overlap of two 20-site matrix product states with bond dimension 96."""

import numpy as np


def inputs(rng):
    return rng.standard_normal((20, 96, 2, 96)) / 10, rng.standard_normal((20, 96, 2, 96)) / 10


def kernel(A, B):
    E = np.eye(96)
    for a, b in zip(A, B):
        E = np.einsum("ab,asc,bsd->cd", E, a, b, optimize=True)
    return np.trace(E)

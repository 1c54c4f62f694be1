"""AO-to-MO four-index transform of two-electron integrals."""

import numpy as np


def inputs(rng):
    return rng.standard_normal((32,) * 4), rng.standard_normal((32, 32))


def kernel(g, C):
    return np.einsum("pqrs,pi,qj,rk,sl->ijkl", g, C, C, C, C, optimize=True)

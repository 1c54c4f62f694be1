"""Builds a NumPy function with the installed package, and calls it. Needs the C compiler."""

import ctypes

import numpy as np

import yolk


@yolk.jit
def traced(A, B):
    return np.tanh(A @ B).sum(0)


A, B = np.random.default_rng(0).normal(size=(2, 300, 300))
traced.build("traced.so", A, B)
result = np.empty(300)
assert ctypes.CDLL("./traced.so").traced(A.ctypes, B.ctypes, result.ctypes) == 0
np.testing.assert_allclose(result, traced.__wrapped__(A, B), atol=1e-10)

"""Products with a column-major matrix and with every other row of another."""

import numpy as np


def inputs(rng):
    return (
        np.asfortranarray(rng.random((3000, 1024))),
        rng.random((3000, 1024))[::2],
        rng.random(1024),
    )


def kernel(A, B, x):
    return A @ x, B @ x

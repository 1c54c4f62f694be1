"""The distance between two series under dynamic time warping, on two rows that swap."""

import numpy as np

SIZES = 20, 1200


def inputs(rng, n):
    return rng.standard_normal(n), rng.standard_normal(n + 7)


def kernel(a, b):
    above, row = np.full(len(b) + 1, np.inf), np.full(len(b) + 1, np.inf)
    above[0] = 0.0
    for x in a:
        row[0] = np.inf
        for j, y in enumerate(b):
            row[j + 1] = abs(x - y) + min(above[j], above[j + 1], row[j])
        above, row = row, above
    return above[-1]

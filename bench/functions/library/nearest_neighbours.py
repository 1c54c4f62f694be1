"""A whole sort of which only the first few are used."""

import numpy as np


def inputs(rng):
    return (
        rng.standard_normal((300, 16)),
        rng.standard_normal((5000, 16)),
        rng.standard_normal(5000),
    )


def kernel(queries, points, values):
    d = (queries**2).sum(1)[:, None] - 2 * queries @ points.T + (points**2).sum(1)
    return values[np.argsort(d, axis=1)[:, :5]].mean(axis=1)


def expert(queries, points, values):
    d = (points**2).sum(1) - 2 * queries @ points.T
    return values[np.argpartition(d, 5, axis=1)[:, :5]].mean(axis=1)

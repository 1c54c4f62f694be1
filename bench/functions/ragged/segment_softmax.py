"""A softmax over each node's edges: slices whose bounds come from an array."""

import numpy as np


def inputs(rng):
    starts = np.concatenate([[0], np.cumsum(rng.integers(1, 40, 8000))])
    return (
        starts,
        rng.integers(0, 8000, starts[-1]),
        rng.standard_normal(starts[-1]),
        rng.standard_normal(8000),
    )


def kernel(starts, columns, scores, x):
    out = np.empty(len(starts) - 1)
    for i in range(len(out)):
        row = scores[starts[i] : starts[i + 1]]
        weights = np.exp(row - row.max())
        out[i] = weights @ x[columns[starts[i] : starts[i + 1]]] / weights.sum()
    return out

"""A bootstrap filter: draws of whole arrays, and resampling when the weights have thinned."""

import numpy as np


def inputs(rng):
    return np.cumsum(rng.normal(0, 0.3, 400)), np.random.default_rng(rng.integers(99)), 500


def kernel(readings, rng, n):
    x, w, means = rng.normal(0, 1, n), np.ones(n) / n, np.empty(len(readings))
    for t in range(len(readings)):
        x = 0.95 * x + 0.1 * np.sin(x) + rng.normal(0, 0.3, n)
        w = w * np.exp(-0.5 * (readings[t] - x) ** 2) + 1e-300
        w /= w.sum()
        means[t] = w @ x
        if 1 / np.sum(w**2) < n / 2:
            x = x[
                np.minimum(np.searchsorted(np.cumsum(w), (rng.random() + np.arange(n)) / n), n - 1)
            ]
            w = np.ones(n) / n
    return means

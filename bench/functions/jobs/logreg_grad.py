"""Loss and gradient of L2-regularised logistic regression."""

import numpy as np


def inputs(rng):
    return (
        rng.standard_normal((20000, 200)),
        (rng.random(20000) < 0.5) * 1.0,
        rng.standard_normal(200) * 0.1,
    )


def kernel(X, y, w):
    z = X @ w
    p = 1 / (1 + np.exp(-z))
    loss = np.mean(np.logaddexp(0, z) - y * z) + 0.005 * (w @ w)
    return loss, X.T @ (p - y) / len(y) + 0.01 * w

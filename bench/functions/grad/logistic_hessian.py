"""The Hessian of a logistic regression."""

import numpy as np

from yolk import hessian


def loss(w, X, y):
    return np.logaddexp(0, -y * (X @ w)).sum()


def inputs(rng):
    return rng.normal(size=150) / 12, rng.normal(size=(3000, 150)), rng.choice([-1.0, 1.0], 3000)


def kernel(w, X, y):
    return hessian(loss)(w, X, y)

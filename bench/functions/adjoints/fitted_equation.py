"""The gradient of a misfit through two thousand steps of a differential equation."""

import numpy as np

from yolk import value_and_grad


def inputs(rng):
    return rng.uniform(0.8, 1.2, 4), rng.uniform(0.5, 1.5, (2000, 2))


def advance(y, p, xp):
    def slope(y):
        return xp.array([p[0] * y[0] - p[1] * y[0] * y[1], p[2] * y[0] * y[1] - p[3] * y[1]])

    return y + 0.01 * slope(y + 0.005 * slope(y))


def misfit(p, observed):
    y, total = np.array([1.5, 0.7]), 0.0
    for target in observed:
        y = advance(y, p, np)
        total += np.sum((y - target) ** 2)
    return total


def kernel(p, observed):
    return value_and_grad(misfit)(p, observed)


def with_jax(p, observed):
    import jax

    def scanned(p):
        def turn(y, target):
            y = advance(y, p, jax.numpy)
            return y, ((y - target) ** 2).sum()

        return jax.lax.scan(turn, jax.numpy.array([1.5, 0.7]), observed)[1].sum()

    return jax.value_and_grad(scanned)(p)

"""A recurrent network's gradient, whose weight updates are one product over all steps."""

import numpy as np

from yolk import grad


def inputs(rng):
    return (
        rng.standard_normal((96, 96)) / 12,
        rng.standard_normal((96, 128)) / 12,
        rng.standard_normal((1500, 128)),
    )


def loss(U, W, xs):
    states = np.zeros((len(xs) + 1, len(U)))
    for t in range(len(xs)):
        states[t + 1] = np.tanh(U @ states[t] + W @ xs[t])
    return np.mean((states[1:] - xs[:, :96]) ** 2)


def kernel(U, W, xs):
    return grad(loss, argnums=(0, 1))(U, W, xs)


def with_jax(U, W, xs):
    import jax

    def scanned(U, W):
        def turn(h, drive):
            h = jax.numpy.tanh(U @ h + drive)
            return h, h

        return ((jax.lax.scan(turn, jax.numpy.zeros(96), xs @ W.T)[1] - xs[:, :96]) ** 2).mean()

    return jax.grad(scanned, argnums=(0, 1))(U, W)

"""The loss and gradients of a three-layer classifier, with its weights in a list of pairs."""

import numpy as np

from yolk import value_and_grad


def loss(layers, h, labels):
    for W, b in layers[:-1]:
        h = np.maximum(h @ W + b, 0)
    z = h @ layers[-1][0] + layers[-1][1]
    z = z - z.max(1, keepdims=True)
    return np.mean(np.log(np.exp(z).sum(1)) - z[np.arange(len(z)), labels])


def inputs(rng):
    sides = 256, 192, 128, 10
    layers = [
        (rng.normal(size=(a, b)) / a**0.5, rng.normal(size=b)) for a, b in zip(sides, sides[1:])
    ]
    return layers, rng.normal(size=(256, 256)), rng.integers(0, 10, 256)


def kernel(layers, x, labels):
    return value_and_grad(loss)(layers, x, labels)

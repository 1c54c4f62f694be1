"""A graph layer that joins the features of both ends of each edge before projecting them."""

import numpy as np


def inputs(rng):
    return (
        rng.normal(size=(500, 128)),
        rng.integers(0, 500, 12000),
        rng.integers(0, 500, 12000),
        rng.normal(size=(256, 64)),
    )


def kernel(h, source, target, W):
    return np.maximum(np.concatenate([h[source], h[target]], axis=1) @ W, 0)


def expert(h, source, target, W):
    return np.maximum((h @ W[:128])[source] + (h @ W[128:])[target], 0)

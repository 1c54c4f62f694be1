"""A softmax in which half of the scores are minus infinity."""

import numpy as np


def inputs(rng):
    return (
        np.where(np.tri(512, dtype=bool), rng.normal(size=(4, 512, 512)), -np.inf).astype(
            np.float32
        ),
    )


def kernel(s):
    e = np.exp(s - s.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)

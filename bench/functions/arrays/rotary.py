"""A rotary position embedding of 16 heads over 1,024 tokens."""

import numpy as np


def inputs(rng):
    angles = np.tile(np.outer(np.arange(1024), 1e4 ** (-np.arange(32) / 32)), 2).astype(np.float32)
    return rng.random((16, 1024, 64), np.float32), np.cos(angles), np.sin(angles)


def kernel(x, cos, sin):
    return x * cos + np.concatenate([-x[..., 32:], x[..., :32]], -1) * sin

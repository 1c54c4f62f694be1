"""Token and position embeddings for 8 sequences of 512, from a vocabulary of 32,000."""

import numpy as np


def inputs(rng):
    table, positions = rng.random((32000, 256), np.float32), rng.random((512, 256), np.float32)
    return table, positions, rng.integers(0, 32000, (8, 512))


def kernel(table, positions, tokens):
    return table[tokens] + positions

"""The likeliest path of a hidden Markov model, with a table of back pointers."""

import numpy as np

SIZES = 4, 96


def inputs(rng, n):
    return np.log(rng.dirichlet(np.ones(n), n)), rng.standard_normal((2000, n))


def kernel(moves, evidence):
    score, back = evidence[0].copy(), np.zeros(evidence.shape, np.int64)
    for t in range(1, len(evidence)):
        options = moves + score.reshape(-1, 1)
        back[t] = options.argmax(axis=0)
        score = options.max(axis=0) + evidence[t]
    path = np.zeros(len(evidence), np.int64)
    path[-1] = score.argmax()
    for t in range(len(evidence) - 1, 0, -1):
        path[t - 1] = back[t, path[t]]
    return path

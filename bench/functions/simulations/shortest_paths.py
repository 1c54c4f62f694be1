"""Dijkstra's algorithm on a dense graph: a lookup, a test and a masked update in each turn."""

import numpy as np

SIZES = 16, 1500


def inputs(rng, n):
    return (rng.uniform(1, 100, (n, n)),)


def kernel(lengths):
    distance, is_open = np.full(len(lengths), np.inf), np.ones(len(lengths), np.bool_)
    distance[0] = 0.0
    while is_open.any():
        nearest = np.argmin(np.where(is_open, distance, np.inf))
        is_open[nearest] = False
        distance = np.minimum(distance, distance[nearest] + lengths[nearest])
    return distance

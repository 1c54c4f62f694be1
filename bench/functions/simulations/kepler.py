"""Newton's method for each of many orbits, on Python's floats."""

import math

import numpy as np

SIZES = 20, 100_000


def inputs(rng, n):
    return rng.uniform(0, 6, n), rng.uniform(0, 0.8, n)


def anomaly(mean, eccentricity):
    angle = mean
    for _ in range(50):
        step = (angle - eccentricity * math.sin(angle) - mean) / (
            1 - eccentricity * math.cos(angle)
        )
        angle -= step
        if abs(step) < 1e-12:
            break
    return angle


def kernel(means, eccentricities):
    out = np.empty(len(means))
    for i in range(len(means)):
        out[i] = anomaly(means[i], eccentricities[i])
    return out

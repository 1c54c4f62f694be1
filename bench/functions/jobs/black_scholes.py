"""European call and put prices, with the Abramowitz-Stegun normal CDF."""

import numpy as np


def inputs(rng):
    n = 300000
    return (
        rng.uniform(50, 150, n),
        rng.uniform(50, 150, n),
        rng.uniform(0.1, 2, n),
        rng.uniform(0.1, 0.5, n),
    )


def cnd(d):
    k = 1 / (1 + 0.2316419 * np.abs(d))
    c = (
        0.3989422804014327
        * np.exp(-0.5 * d**2)
        * k
        * (
            0.31938153
            + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
        )
    )
    return np.where(d > 0, 1 - c, c)


def kernel(S, K, T, v):
    d1 = (np.log(S / K) + (0.02 + 0.5 * v**2) * T) / (v * np.sqrt(T))
    d2 = d1 - v * np.sqrt(T)
    D = K * np.exp(-0.02 * T)
    call = S * cnd(d1) - D * cnd(d2)
    return call, call - S + D

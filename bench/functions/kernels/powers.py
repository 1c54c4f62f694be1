"""Powers with constant and varying exponents."""


def inputs(rng):
    return rng.uniform(0.5, 2, 300000), rng.normal(size=300000)


def kernel(x, y):
    return x**2 + x**-1.5 + x**y

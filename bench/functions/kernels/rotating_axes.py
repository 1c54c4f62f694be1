"""Four products, each after a rotation of the axes."""


def inputs(rng):
    return rng.normal(size=(32,) * 4), rng.normal(size=(32, 32))


def kernel(g, C):
    for _ in range(4):
        g = g.transpose(1, 2, 3, 0) @ C
    return g

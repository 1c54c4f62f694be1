"""One softened all-pairs gravitational step."""


def inputs(rng):
    return rng.standard_normal((500, 3)), rng.standard_normal((500, 3)), rng.random(500)


def kernel(x, v, m):
    d = x[None] - x[:, None]
    inv = ((d**2).sum(-1) + 0.01) ** -1.5
    v = v + 0.01 * (d * (inv * m)[..., None]).sum(1)
    return x + 0.01 * v, v

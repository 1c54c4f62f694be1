"""Thousands of steps of the Gray-Scott model, in place."""

SIZES = 10, 200


def inputs(rng, n):
    return rng.uniform(0.9, 1, (n, n)), rng.uniform(0, 0.1, (n, n)), 1500


def spread(z):
    return z[:-2, 1:-1] + z[2:, 1:-1] + z[1:-1, :-2] + z[1:-1, 2:] - 4 * z[1:-1, 1:-1]


def kernel(U, V, steps):
    u, v = U[1:-1, 1:-1], V[1:-1, 1:-1]
    for _ in range(steps):
        reaction, du, dv = u * v * v, spread(U), spread(V)
        u += 0.16 * du - reaction + 0.035 * (1 - u)
        v += 0.08 * dv + reaction - 0.1 * v

"""A five-point stencil on the inside of a 1000 by 1000 grid."""


def inputs(rng):
    return (rng.random((1000, 1000)),)


def kernel(u):
    return 0.2 * (u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])

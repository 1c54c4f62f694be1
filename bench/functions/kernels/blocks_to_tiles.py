"""A permutation that moves whole rows of 48 elements."""


def inputs(rng):
    return (rng.random((6, 10, 10, 6, 6, 48)),)


def kernel(x):
    return x.transpose(0, 3, 4, 1, 2, 5).copy()

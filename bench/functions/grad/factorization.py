"""Both gradients of a low-rank factorization."""

from yolk import grad


def loss(U, V, X):
    return ((U @ V.T - X) ** 2).sum()


def inputs(rng):
    return rng.normal(size=(1200, 12)), rng.normal(size=(900, 12)), rng.normal(size=(1200, 900))


def kernel(U, V, X):
    return grad(loss, argnums=(0, 1))(U, V, X)

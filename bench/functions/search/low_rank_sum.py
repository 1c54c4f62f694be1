"""A hundred low-rank terms applied to a vector."""


def inputs(rng):
    return (
        [rng.normal(size=(400, 8)) for _ in range(100)],
        [rng.normal(size=(8, 400)) for _ in range(100)],
        rng.normal(size=400),
    )


def kernel(A, B, v):
    return sum(a @ b for a, b in zip(A, B)) @ v


def expert(A, B, v):
    return sum(a @ (b @ v) for a, b in zip(A, B))

"""Twenty Jacobi sweeps that update their arguments."""


def inputs(rng):
    return 10, rng.random((300, 300)), rng.random((300, 300))


def kernel(steps, u, v):
    for _ in range(steps):
        for old, new in (u, v), (v, u):
            new[1:-1, 1:-1] = 0.25 * (
                old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:]
            )

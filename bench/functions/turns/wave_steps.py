"""Many steps of a stencil on a grid that no cache holds."""

import functools


def inputs(rng):
    return rng.standard_normal((2400, 2400)), rng.standard_normal((2400, 2400)), 24


def kernel(u, before, steps):
    for _ in range(steps):
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        before[1:-1, 1:-1] = 1.2 * u[1:-1, 1:-1] + 0.2 * around - before[1:-1, 1:-1]
        u, before = before, u
    return u[::100, ::100].copy()


def sweeps(u, before, steps):
    for _ in range(steps):
        for i in range(1, u.shape[0] - 1):
            up, row, down, out = u[i - 1], u[i], u[i + 1], before[i]
            for j in range(u.shape[1] - 2):
                around = down[j + 1] + up[j + 1] + row[j + 2] + row[j]
                out[j + 1] = 1.2 * row[j + 1] + 0.2 * around - out[j + 1]
        u, before = before, u
    return u[::100, ::100].copy()


@functools.cache
def compiled_sweeps():
    import numba

    return numba.njit(sweeps)


def expert(u, before, steps):
    return compiled_sweeps()(u, before, steps)

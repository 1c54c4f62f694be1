"""The gradient in a medium's speeds, through a simulation that writes in place."""

import numpy as np

from yolk import grad


def inputs(rng):
    return rng.uniform(0.1, 0.2, (94, 94)), rng.standard_normal(600), rng.standard_normal((600, 96))


def bend(u):
    return u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]


def misfit(speed, pulse, recorded):
    u, before, total = np.zeros((96, 96)), np.zeros((96, 96)), 0.0
    for t in range(len(pulse)):
        before[1:-1, 1:-1] = 2 * u[1:-1, 1:-1] - before[1:-1, 1:-1] + speed * bend(u)
        before[48, 48] += pulse[t]
        u, before = before, u
        total += np.sum((u[10] - recorded[t]) ** 2)
    return total


def kernel(speed, pulse, recorded):
    return grad(misfit)(speed, pulse, recorded)


def with_jax(speed, pulse, recorded):
    import jax

    def scanned(speed):
        def turn(fields, given):
            u, before = fields
            new = jax.numpy.pad(2 * u[1:-1, 1:-1] - before[1:-1, 1:-1] + speed * bend(u), 1)
            new = new.at[48, 48].add(given[0])
            return (new, u), ((new[10] - given[1]) ** 2).sum()

        return jax.lax.scan(turn, (jax.numpy.zeros((96, 96)),) * 2, (pulse, recorded))[1].sum()

    return jax.grad(scanned)(speed)

"""Primes by Eratosthenes' sieve, with a step that is known only at run time."""

import numpy as np

SIZES = 200, 2_000_000


def inputs(rng, n):
    return (np.ones(n, np.bool_),)


def kernel(candidates):
    is_prime, count = candidates.copy(), 0
    for p in range(2, len(is_prime)):
        if is_prime[p]:
            count += 1
            for multiple in range(p * p, len(is_prime), p):
                is_prime[multiple] = False
    return count

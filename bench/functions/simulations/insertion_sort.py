"""A while inside a for, whose test guards an index."""

SIZES = 30, 3000


def inputs(rng, n):
    return (rng.standard_normal(n),)


def kernel(values):
    x = values.copy()
    for i in range(1, len(x)):
        key, j = x[i], i - 1
        while j >= 0 and x[j] > key:
            x[j + 1] = x[j]
            j -= 1
        x[j + 1] = key
    return x

"""The Thomas algorithm on 4,096 independent columns of 60 levels."""


def inputs(rng):
    return (
        -rng.random((60, 4096)),
        3 + rng.random((60, 4096)),
        -rng.random((60, 4096)),
        rng.random((60, 4096)),
    )


def kernel(a, b, c, d):
    b, x = b.copy(), d.copy()
    for k in range(1, len(b)):
        w = a[k] / b[k - 1]
        b[k] -= w * c[k - 1]
        x[k] -= w * x[k - 1]
    x[-1] /= b[-1]
    for k in range(len(b) - 2, -1, -1):
        x[k] = (x[k] - c[k] * x[k + 1]) / b[k]
    return x

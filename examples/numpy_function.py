#!/usr/bin/python3
"""Speeds up a NumPy function with one decorator: ./bazelw run //examples:numpy_function"""

import timeit

import numpy as np
from numpy.typing import NDArray

import yolk

Array = NDArray[np.float64]


@yolk.jit
def predict(X: Array, y: Array, K_inverse: Array, X_new: Array) -> tuple[Array, Array]:
    """A Gaussian process's mean and variance at new points."""
    K = np.exp(-((X_new[:, None] - X) ** 2).sum(-1) / 8)
    return K @ K_inverse @ y, 1 - np.diag(K @ K_inverse @ K.T)


def main() -> None:
    rng = np.random.default_rng(0)
    X, y, X_new = rng.normal(size=(400, 8)), rng.normal(size=400), rng.normal(size=(2000, 8))
    K = np.exp(-((X[:, None] - X) ** 2).sum(-1) / 8) + 0.01 * np.eye(len(X))
    arguments = X, y, np.linalg.inv(K), X_new

    plain = predict.__wrapped__
    np.testing.assert_allclose(predict(*arguments), plain(*arguments), atol=1e-9)
    print(predict.numpy(*arguments))
    for name, function in ("NumPy", plain), ("yolk", predict):
        seconds = min(timeit.repeat(lambda: function(*arguments), number=1, repeat=10))  # noqa: B023
        print(f"{name:6}{1e3 * seconds:7.1f} ms")


if __name__ == "__main__":
    main()

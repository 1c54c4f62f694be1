"""The source that `numpy` writes computes what the function does."""

import unittest

import numpy as np

import yolk
from tests.python.agreement import assert_agrees, from_source, uniform

PIVOTED = uniform(4, 4) + 3 * np.eye(4)[[1, 3, 0, 2]]


def reads_between_writes(x, y):
    a = np.exp(x)
    a[0] = y[1]
    total = a.sum(0)
    a[1:3] = a[:2]
    a[3] = 7
    return a + total


def returns_a_write_and_goes_on(x, y):
    a = np.exp(x)
    a[0] = 1
    b = a.copy()
    b[:, 1] = y[0]
    return a, b


def scatters(x, y):
    a = np.exp(x)
    np.add.at(a, [0, 2, 0], y[:3])
    a[[3, 1]] = y[:2]
    return a


def mixes_types(x, y):
    small = (x * 20).astype(np.int8)
    return (
        np.where(x < 1, -0.0, np.inf),
        small.sum(0, np.int8),
        y.astype("f4").sum() * np.float32(3),
    )


def keeps_axes(x, y):
    return x - x.mean(1, keepdims=True), y * x.max(0)[:, None]


def solves(x, y):
    return np.linalg.solve(x, np.stack([y, y + 1])), np.linalg.slogdet(x)[1]


def solves_with_constant_factors(x, y):
    return np.linalg.solve(np.array([[1.0, 2, 0], [4, 1, 1], [2, 7, 3]]), y[:3])


class SourceTest(unittest.TestCase):
    def test_agrees(self):
        def arguments():
            return PIVOTED.copy(), uniform(4, 4)

        for function in (
            reads_between_writes,
            returns_a_write_and_goes_on,
            scatters,
            mixes_types,
            keeps_axes,
            solves,
            solves_with_constant_factors,
        ):
            with self.subTest(function.__name__):
                assert_agrees(function, arguments, from_source(yolk.jit(function), *arguments()))

    def test_sorts_a_list_of_elements(self):
        jitted, x = yolk.jit(scaled := lambda x: sorted([x[0], x[1], x[2]])[0] * x), uniform(3)
        jitted(x)
        assert_agrees(scaled, lambda: [x[::-1]], from_source(jitted, x))

    def test_reads_factors(self):
        gradient = yolk.grad(lambda a: np.linalg.det(a).sum())
        for a in PIVOTED, np.stack([PIVOTED, PIVOTED.T]), np.array([[1.0, 2], [2, 4]]):
            exec(gradient.numpy(a), names := {})
            np.testing.assert_allclose(names["grad_lambda"](a), gradient(a), rtol=1e-6)

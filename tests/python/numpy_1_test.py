"""Under NumPy 1, scalars are promoted by its own rules."""

import itertools
import unittest

import numpy as np

import yolk
from tests.python.agreement import IS_NUMPY_2, AgreementTest, define

ARRAYS = [np.arange(1, 5).astype(name) for name in ("u1", "i1", "i4", "f4", "f8", "c8")]
SCALARS = [3, -3, 300, 70000, 0.1, 1e39, True, np.float64(0.1), np.float32(3), np.uint8(200)]
EXPRESSIONS = "a + b, b * a, a / b, a == b, np.maximum(a, b), np.where(a != 0, a, b)"


def accumulate(x, start):
    total = start
    for i in range(len(x)):
        total += x[i] * 2
    return total, sum(x[:3]), x.mean() * 0.5, x - x.mean(), x[0] ** 2


def in_place(x, y):
    x += 300
    y *= y.sum(dtype=float)
    return x.clip(1, 400), np.clip(y, 0, np.float64(9)), np.append(y, 0.5)


@unittest.skipIf(IS_NUMPY_2, "it has no other rules")
class NumPy1Test(AgreementTest):
    def setUp(self):
        np._set_promotion_state("legacy")
        self.addCleanup(np._set_promotion_state, "weak")

    def test_arguments(self):
        for a, b in itertools.product([*ARRAYS, *[x[1] for x in ARRAYS]], SCALARS):
            with self.subTest(a=repr(a), b=repr(b)):
                self.agree(define(f"def f(a, b): return {EXPRESSIONS}")["f"], a, b)

    def test_constants(self):
        for a, b in itertools.product(ARRAYS[::3], ["300", "1e39", "np.float64(0.1)"]):
            with self.subTest(a=repr(a), b=b):
                self.agree(define(f"def f(a):\n b = {b}\n return {EXPRESSIONS}")["f"], a)

    def test_a_value_that_stops_fitting(self):
        jitted = yolk.jit(scale := lambda x, s: x * s)
        for s in 2, 70000, 3, np.int64(2), np.int64(70000), 0.5, 1e39:
            self.agree(scale, ARRAYS[3], s, jitted=jitted)

    def test_loops_and_writes(self):
        for x, start in itertools.product(ARRAYS[:5], [0, 0.0]):
            self.agree(accumulate, np.tile(x, 500), start)
        self.agree(in_place, ARRAYS[0], ARRAYS[3])


if __name__ == "__main__":
    unittest.main()

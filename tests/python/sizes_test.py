"""Calls whose sizes, integers and floats differ from those of the call before."""

import time
import unittest
import warnings
from unittest import mock

import numpy as np

import yolk
from tests.python.agreement import assert_same, define
from tests.python.history import assert_same_history

# The sizes of a series of calls. Those after the second need no new code.
SIZES = (5, 9, 4, 33, 2, 17, 70)

PRELUDE = f"""
import math
def array(*shape):
    return np.random.default_rng(shape).normal(size=shape)
def arguments(call):
    return given({SIZES}[call])
"""

# Each has `f`, and `given(n)` for the arguments at size `n`.
PROGRAMS = {
    "a batch": """
def given(n): return array(n, 3), array(3, 4)
def f(x, w): return np.tanh(x @ w).mean(0), x / len(x), x.shape
""",
    "two sizes": """
def given(n): return array(n, 100 - n), array(100 - n)
def f(A, x): return A @ x, A.T * 2, A.size
""",
    "sizes that differ by one": """
def given(n): return array(n + 1), array(n)
def f(edges, heights): return np.diff(edges) * heights
""",
    "column-major": """
def given(n): return (array(n + 1, n).T,)
def f(A): return A + 1, A.sum(0)
def look(result, A): return result, result[0].flags.f_contiguous
""",
    "gaps between rows": """
def given(n): return array(3, 80)[:, :n], array(n, 2 * n + 1)[::-1, 0]
def f(rows, column): return rows * column
""",
    "an integer that is a length": """
def given(n): return array(80), n
def f(x, k): return x[:k] + np.arange(k), np.zeros((k, 2 * k + 1)), x[-k:].sum()
""",
    "a negative integer": """
def given(n): return array(80), -n
def f(x, k): return x[k:] * 2
""",
    "an integer that equals an extent": """
def given(n): return array(n), n
def f(x, k): return x + np.ones(k)
""",
    "every other element": """
def given(n): return (array(n + 4),)
def f(x): return x[::2] * 2, x[: len(x) // 2].sum()
""",
    "a view of an argument": """
def given(n): return (array(n + 2, 3),)
def f(x): return x[1:-1, ::-1]
def look(result, x): return result, result.strides, np.shares_memory(result, x)
""",
    "a write at a position": """
def given(n): return array(2, 80, 3), array(2, 3), n
def f(cache, row, position):
    cache[:, position] = row
    return cache[:, : position + 1].sum(1)
""",
    "writes that overlap": """
def given(n): return (array(n + 4, 2),)
def f(x):
    x[1:] += 1
    x[0], x[:-2, 1] = 5, 7
    x[:, 0] *= 2
""",
    "a write in place": """
def given(n): return array(n), array(n)
def f(x, y): x += y
""",
    "arguments that overlap": """
def given(n): return (x := array(n + 1))[1:], x[:-1]
def f(a, b):
    a *= 2
    return a + b
""",
    "state that grows": """
class Log: rows = np.zeros((2, 2))
def given(n): return (array(2),)
def f(x):
    Log.rows = np.vstack([Log.rows, x])
    return Log.rows.mean(0)
""",
    "a result whose length the data decides": """
def given(n): return (array(n, 3),)
def f(x): return x[x[:, 0] > 0] * 2, x.T[:, x[:, 1] > 0]
""",
    "a large result of that kind": """
def given(n): return (array(3000 * n),)
def f(x): return x[x > 0]
""",
    "a function that is left to NumPy": """
def given(n): return (array(n),)
def f(x): return np.sort(x * 2)[1:] + 1
""",
    "a host call": """
def given(n): return (array(n, 2),)
def f(x):
    y = x * 2
    print(len(y))
    return y[1:].sum(0) + x[-1]
""",
    "a length from the data across a host call": """
def given(n): return (np.r_[array(n), 1, 2],)
def f(x):
    kept = x[x > 0] * 2
    print("kept")
    return kept + 1, len(kept)
""",
    "a loop over the rows": """
def given(n): return (array(n, 3),)
def f(x):
    state = np.zeros(3)
    for row in x:
        state = np.tanh(state + row)
    return state
""",
    "a derivative": """
def given(n): return array(3), array(n, 3)
f = lambda w, X: yolk.grad(lambda w: np.tanh(X @ w).mean())(w)
""",
    "a float that math looks at": """
def given(n): return np.float64(n / 7), array(3)
def f(t, y): return y * math.cos(1.2 * t)
""",
    "a float that is tested after NumPy has had it": """
def given(n): return n / 7, array(3)
def f(t, y): return y if np.exp(-t) > 0.3 else -y
""",
}


class BetweenCallsTest(unittest.TestCase):
    def test_the_second_code_takes_any_size(self):
        for name, source in PROGRAMS.items():
            with self.subTest(name):
                jitted, warned = assert_same_history(PRELUDE + source, len(SIZES))
                self.assertEqual(warned, [])
                self.assertIn(jitted.compilations, (1, 2))

    def check(self, source, calls, **options):
        """Return how many compilations there have been after each call."""
        plain, counts = define(source)["f"], []
        jitted = yolk.jit(plain, **options)
        for args in calls:
            assert_same(jitted(*args), plain(*args), str(args))
            counts.append(jitted.compilations)
        return counts

    def test_zero_and_one_get_their_own_code(self):
        calls = [(np.ones((n, 3)), np.ones((1, 3))) for n in (4, 5, 1, 0, 6, 1, 0)]
        counts = self.check("def f(x, y): return np.squeeze(x + y)", calls)
        self.assertEqual(counts, [1, 2, 3, 4, 4, 4, 4])

    def test_equal_sizes_part_when_they_differ(self):
        shapes = (4, 4), (5, 5), (6, 6), (6, 3), (3, 6), (7, 7)
        calls = [(np.ones(m), np.ones(n)) for m, n in shapes]
        counts = self.check("def f(x, y): return np.outer(x, y) / len(y)", calls)
        self.assertEqual(counts, [1, 2, 2, 3, 3, 3])

    def test_a_test_of_a_size_is_a_guard(self):
        calls = [(np.ones(n),) for n in (4, 5, 20, 6, 30)]
        counts = self.check("def f(x): return x[:10] * 2 if len(x) > 10 else x", calls)
        self.assertEqual(counts, [1, 2, 3, 3, 3])

    def test_a_host_calls_result_may_change_its_size(self):
        source = "def f(n): return np.random.default_rng(0).random(n).cumsum()"
        self.assertEqual(self.check(source, [(n,) for n in SIZES])[-1], 2)

    def test_sizes_that_must_agree_are_checked(self):
        jitted = yolk.jit(lambda x, y: x + y)
        for n in 3, 4:
            jitted(np.ones(n), np.ones(n))
        with self.assertRaisesRegex(ValueError, "could not be broadcast"):
            jitted(np.ones(5), np.ones(6))

    def test_a_position_out_of_range_writes_nothing(self):
        def put(x, i):
            x[i] = 1

        jitted, x = yolk.jit(put), np.zeros(8)
        for i in 2, 3:
            jitted(x[:6], i)
        with self.assertRaises(IndexError):
            jitted(x[:6], 6)
        self.assertEqual(x.tolist(), [0, 0, 1, 1, 0, 0, 0, 0])

    def test_a_huge_size_raises_as_in_numpy(self):
        jitted = yolk.jit(lambda n: np.zeros((n, n)))
        for n in 2, 3:
            jitted(n)
        for n in 2**35, 2**70:
            with self.assertRaises(ValueError):
                jitted(n)

    def test_far_sizes_get_another_order(self):
        def chain(m, k, n, p):
            return np.ones((m, k)), np.ones((k, n)), np.ones((n, p))

        calls = [chain(3, 300, 310, 320), chain(2, 330, 340, 350), *[chain(300, 310, 320, 2)] * 3]
        with mock.patch("yolk._call.tunings._FREE_SEARCH_SECONDS", 60):
            counts = self.check("def f(A, B, C): return A @ B @ C", calls)
        self.assertEqual(counts, [1, 2, 3, 3, 3])

    def test_code_that_depends_on_each_size_is_given_up(self):
        jitted = yolk.jit(lambda x: [x[i] * 2 for i in list(range(len(x)))][-1])
        clock = iter(range(10**6))
        with (
            mock.patch.object(time, "process_time", lambda: next(clock) / 10),
            warnings.catch_warnings(record=True, action="always") as seen,
        ):
            self.assertEqual([jitted(np.ones(n)) for n in range(2, 40)], [2] * 38)
        self.assertLess(jitted.compilations, 12)
        self.assertRegex(str(seen[0].message), r"where it has no code yet.*x\.shape\[0\]")


class ToyTest(unittest.TestCase):
    SOURCE = "def main(X<n, 3>, y<n>) { return transpose(X) @ y, y * 2; }"

    def test_a_named_extent_takes_any_size(self):
        for options, count in ({}, 2), ({"symbolic": True}, 1):
            f = yolk.compile(self.SOURCE, **options)
            for n in 4, 9, 1, 0, 40:
                X, y = np.arange(3.0 * n).reshape(n, 3), np.arange(float(n))
                assert_same(f(X, y), (X.T @ y, y * 2))
                assert_same(f(X, y[::-1].copy()), (X.T @ y[::-1], y[::-1] * 2))
            self.assertEqual(f.compilations, count)
            assert_same(f(np.asfortranarray(X), y[::-1]), (X.T @ y[::-1], y[::-1] * 2))

    def test_named_extents_must_agree(self):
        f = yolk.compile(self.SOURCE, symbolic=True)
        f(np.ones((4, 3)), np.ones(4))
        with self.assertRaisesRegex(ValueError, r"'y' has shape \(5,\), .* where n is 4"):
            f(np.ones((4, 3)), np.ones(5))

    def test_out(self):
        f = yolk.compile("def main(x<n>) { return x * 2; }", symbolic=True)
        for n in 4, 7:
            for out in np.empty(n), np.empty(2 * n)[::2]:
                self.assertIs(f(np.ones(n), out=out), out)
                assert_same(out, np.full(n, 2.0))
        with self.assertRaisesRegex(ValueError, "out has shape"):
            f(np.ones(5), out=np.empty(4))

    def test_a_late_result(self):
        f = yolk.compile("def main(x<n>) { return x[x > 0]; }")
        for n in 5, 0, 9000:
            x = np.sin(np.arange(float(n)))
            assert_same(f(x), x[x > 0])
        with self.assertRaisesRegex(ValueError, "out cannot receive"):
            f(x, out=np.empty(n))


if __name__ == "__main__":
    unittest.main()

"""The opening of `explain`."""

import logging
import re
import unittest

import numpy as np

import yolk

log = logging.getLogger(__name__)


def overview(function, *args, **options):
    text = yolk.jit(function, threads=1, **options).explain(*args)
    return re.split(r"\n(?:Before|Compiled part.*)\n", text)[0]


def shares(text):
    """Of each line of source that is listed, in percent."""
    rows = re.findall(r"^ +(\d+)%  \S+:\d+ +(.*)", text, re.MULTILINE)
    return {source: int(share) for share, source in rows}


def seconds(text, after="cost model: "):
    number, unit = re.search(after + r"([\d.]+) (\w+)", text).groups()
    return float(number) * {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}[unit]


def line_in(function, offset):
    return f"overview_test.py:{function.__code__.co_firstlineno + offset}"


def squared(A):
    return A @ A


class OverviewTest(unittest.TestCase):
    def test_the_dearest_line_is_first_even_in_a_helper(self):
        def f(A, x):
            y = np.tanh(x)
            return squared(A), y

        text = overview(f, np.ones((300, 300)), np.ones(20_000))
        self.assertTrue(text.startswith("Where the time of "))
        self.assertRegex(text.splitlines()[1], rf"9\d%  {line_in(squared, 1)}  return A @ A")
        self.assertIn("Nothing is left to Python or to NumPy.", text)
        self.assertIn("No rewrite saves much time.", text)

    def test_a_line_in_a_loop_counts_for_each_turn(self):
        def f(A, x, steps):
            y = np.tanh(A @ x)
            for _ in range(steps):
                y = np.sin(A @ y)
            return y

        A, x = np.ones((200, 200)), np.ones(200)
        short, long = (overview(f, A, x, steps, unroll=0) for steps in (9, 900))
        self.assertAlmostEqual(shares(short)["y = np.sin(A @ y)"], 90, delta=3)
        self.assertAlmostEqual(seconds(long) / seconds(short), 90, delta=15)
        self.assertNotIn("assumed", long)

    def test_a_triangular_nest_counts_half_of_the_square(self):
        def f(x, is_square):
            s = 0.0
            for i in range(len(x)):
                for j in range(len(x) if is_square else i):
                    s = np.sin(s + x[j])
            return s

        square, triangle = (overview(f, np.ones(3000), x) for x in (True, False))
        self.assertAlmostEqual(seconds(triangle) / seconds(square), 0.5, delta=0.15)

    def test_a_loop_that_the_data_ends_has_its_count_stated(self):
        def f(x):
            while x.sum() > 1:
                x = np.sin(x)
            for _ in range(10**6):
                x = np.cos(x)
                if x[0] > 2:
                    break
            return x

        text = " ".join(overview(f, np.ones(1000)).split())
        self.assertIn(f"ends a loop: 100 at {line_in(f, 1)}, 100 at {line_in(f, 3)}.", text)

    def test_a_rule_that_saves_time(self):
        def f(A, x):
            return A @ A @ x

        text = overview(f, np.ones((300, 300)), np.ones(300))
        self.assertRegex(text, rf"{line_in(f, 1)}  order-products\n +A @ A @ x => A @ \(A @ x\)")
        self.assertGreater(seconds(text, "would take "), 10 * seconds(text))

    def test_a_loop_that_is_lifted(self):
        def f(A, B):
            C = np.zeros((64, 64))
            for i in range(64):
                for j in range(64):
                    for k in range(64):
                        C[i, j] += A[i, k] * B[k, j]
            return C

        text = overview(f, np.ones((64, 64)), np.ones((64, 64)))
        self.assertIn(f"{line_in(f, 2)}  the loop becomes an axis", text)

    def test_what_a_guard_falls_back_on_is_not_counted(self):
        def f(U, V, x):
            G = U @ V + np.eye(len(x))
            while x.sum() < 1e9:
                x = G @ x
            return x

        text = overview(f, np.ones((1000, 4)), np.ones((4, 1000)), np.ones(1000))
        self.assertGreater(seconds(text, "would take "), 10 * seconds(text))

    def test_a_call_in_a_loop_is_listed_once_with_its_cause(self):
        def f(x):
            for _ in range(50):
                x = np.sin(x)
                log.debug("%s", x.max())
            return x

        line = f.__code__.co_firstlineno
        text = yolk.jit(f).explain(np.ones(8))
        self.assertEqual(text.count(f"\nLeft to Python: log.debug, at {__file__}:{line + 3}\n"), 1)
        self.assertIn("it may have effects. It is called 50 times.", text)
        self.assertIn(f"`for _ in range(50):`, at {__file__}:{line + 1}", text)
        self.assertLess(len(text.splitlines()), 100)

    def test_why_a_call_is_left(self):
        for function, cause in [
            (lambda x: print(x), "Left to Python: print, .*\n.*may have effects"),
            (lambda x: np.trim_zeros(x), "Left to Python: np.trim_zeros, .*\n.*depends on the"),
            (lambda x: np.i0(x), "Left to NumPy: np.i0, .*\n.*no compiled form"),
        ]:
            with self.subTest(cause):
                self.assertRegex(overview(function, np.ones(8)), cause)

    def test_a_function_that_computes_nothing(self):
        self.assertIn("There is nothing to compute.", yolk.jit(lambda: None).explain())

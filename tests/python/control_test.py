"""Branches and loops, as Python runs them and as compiled code does."""

import unittest
from collections import Counter

import numpy as np

import yolk
from tests.python import control_programs, random_control
from tests.python.agreement import from_source, uniform
from tests.python.history import assert_same_history


class HistoryTest(unittest.TestCase):
    def test_compiled_code_takes_every_call(self):
        for name, source in control_programs.COMPILED.items():
            for options in {}, {"unroll": 0}:
                with self.subTest(name, **options):
                    jitted, warned = assert_same_history(source, whole=True, **options)
                    self.assertEqual(warned, [])
                    self.assertEqual(jitted._engine.plain_calls, 0)
                    self.assertLessEqual(jitted.compilations, 4)

    def test_errors_are_those_of_python(self):
        for name, source in control_programs.FAILING.items():
            with self.subTest(name):
                assert_same_history(source, whole=True, unroll=0)

    def test_python_takes_what_cannot_be_compiled(self):
        for name, source in control_programs.INTERRUPTED.items():
            with self.subTest(name):
                assert_same_history(source)

    def test_a_merged_array_may_be_a_strided_argument(self):
        def f(x, y, limit):
            a = x + 1
            if y[0] > limit:
                a, y = y, a
            a[:2] += 1
            return a[1:], y

        for pick in (lambda x: x[::-1], lambda x: np.repeat(x, 2)[::2]):
            for limit in (-9.0, 9.0):
                outcomes = []
                for function in (f, yolk.jit(f)):
                    x = np.arange(5.0)
                    outcomes.append([*function(x, y := pick(x), limit), x, y])
                np.testing.assert_equal(*outcomes)

    def test_a_result_on_the_other_path_is_not_looked_at(self):
        def f(x):
            total = 0
            for i in range(len(x)):
                if x[i] > 5:
                    return None
                if x[i] < 0:
                    return (total,)
                total = 1 if x[i] > 1 else 0.5
            return total, 1

        jitted = yolk.jit(f, unroll=0, whole=True)
        for x in ([1.0, 9.0], [1.0, 2.0], [9.0, 1.0], [2.0, -1.0]):
            self.assertEqual(jitted(np.array(x)), f(np.array(x)))

    def test_random_functions(self):
        counts = sum(map(random_control.check, range(60)), Counter())
        self.assertLessEqual(counts["functions left plain"], 1)
        self.assertLess(counts["calls that ran plainly"], counts["calls"] / 20)
        self.assertLess(counts["loops declined"], counts["loops taken"] / 5)


class SourceTest(unittest.TestCase):
    def test_a_loop_is_printed_so_that_it_runs_again(self):
        jitted, x, want = yolk.jit(smooth), uniform(40), uniform(40)
        self.assertIn("for i in range(1, 40):", jitted.numpy(x))
        self.assertRegex(jitted.explain(x), r"Loops\n.*control_test.py:\d+  stays a loop")
        from_source(jitted, x)(x)
        smooth(want)
        np.testing.assert_allclose(x, want)

    def test_a_branch_that_python_takes_is_tested(self):
        def f(x):
            if x[0] > 0:
                x = np.union1d(x, x)
            return x * 2

        jitted, x = yolk.jit(f), uniform(3)
        jitted(x)
        printed = from_source(jitted, x)
        np.testing.assert_array_equal(printed(x), f(x))
        self.assertRaisesRegex(ValueError, "left to Python", printed, -x)


def descend(X, y, steps):
    w = np.zeros(X.shape[1])
    for _ in range(steps):
        w = np.maximum(w - 1e-4 * (X.T @ (X @ w - y)), 0.0)
    return w


def smooth(x):
    for i in range(1, len(x)):
        x[i] += 0.5 * x[i - 1]


class UnrollingTest(unittest.TestCase):
    def test_a_loop_unrolls_only_where_that_may_pay(self):
        tall = uniform(300, 8), uniform(300)
        for name, function, args, options, is_rolled in [
            ("products", descend, (*tall, 40), {}, False),
            ("too many turns", descend, (*tall, 5000), {}, True),
            ("a lower limit", descend, (*tall, 40), {"unroll": 39}, True),
            ("single elements", smooth, (uniform(40),), {}, True),
            ("a few turns", smooth, (uniform(4),), {}, False),
            ("no unrolling", smooth, (uniform(4),), {"unroll": 0}, True),
        ]:
            with self.subTest(name):
                self.assertEqual("for " in yolk.jit(function, **options).toy(*args), is_rolled)

    def test_a_loop_that_fails_at_once_is_unrolled(self):
        def series(x):
            ways = 1
            for k in range(1, 26):
                ways *= k
                x = x + 1 / ways
            return x

        jitted, x = yolk.jit(series), uniform(3)
        for _ in range(4):
            np.testing.assert_allclose(jitted(x), series(x))
        self.assertEqual((jitted.compilations, jitted._engine.plain_calls), (2, 1))

    def test_other_counts_soon_need_no_new_code(self):
        jitted, tall = yolk.jit(descend, whole=True, threads=1), (uniform(30, 3), uniform(30))
        for steps in 2000, 2001, 2002, 0, 1, 77:
            np.testing.assert_allclose(jitted(*tall, steps), descend(*tall, steps))
        self.assertEqual(jitted.compilations, 2)


if __name__ == "__main__":
    unittest.main()

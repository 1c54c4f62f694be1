"""What cannot be traced is refused, or runs plainly. It never gives another answer."""

import inspect
import random
import time
import unittest
import warnings

import numpy as np
from numpy.random import normal

import yolk
from tests.python.agreement import assert_same, compiled_only, uniform

X = uniform(4)
GENERATOR = np.random.default_rng(0)
MASKED = np.ma.masked_less(X, 1)
count = 0


class Counter:
    total = 0

    def add(self, x):
        self.total = self.total + x  # The attribute 'total'

    def add_to_class(self, x):
        Counter.total += 1  # The attribute 'total'


def rebinds_a_global(x):
    global count
    count += 1  # The global 'count'
    return x


def closure():
    total = 0.0

    def rebinds_a_nonlocal(x):
        nonlocal total
        total += x  # The nonlocal 'total'

    return rebinds_a_nonlocal


def catches(x):
    try:
        return x if x[0] else -x  # A branch
    except Exception:
        return x


def converges(x):
    while abs(x).max() > 1:  # A branch
        x = x / 2


def loops(x):
    x = x + 1
    for _ in range(10**7):  # This loop unrolls
        x = np.sin(x)


class RefusalsTest(unittest.TestCase):
    def assert_refused(self, function, cause, line):
        before = X.copy()
        with self.assertRaises(yolk.Error) as caught:
            yolk.jit(function)(X)
        self.assertRegex(str(caught.exception), rf"refusals_test.py:{line}: error: .*{cause}.*; ")
        assert_same(X, before)

    def test_expressions(self):
        for cause, function in [
            ("branch", lambda x: x if x.sum() > 0 else -x),
            ("branch", lambda x: sorted(x)),
            ("length", lambda x: x[x > 1]),
            ("length", lambda x: x[x > 1][1:].sum()),
            ("length", lambda x: x[x > 1] + x[x < 1]),
            ("length", lambda x: [y for y in np.where(x > 1)[0]]),  # noqa: C416
            ("shape", lambda x: np.unique(x)),
            ("shape", lambda x: np.bincount(x.astype(int))),
            ("shape", lambda x: np.zeros(x.argmax())),
            ("slice", lambda x: x[: int(x[0])]),
            ("random", lambda x: x + np.random.rand()),
            ("random", lambda x: x + normal(size=4)),
            ("random", lambda x: x + GENERATOR.random(4)),
            ("random", lambda x: x + np.random.default_rng().random(4)),
            ("random", lambda x: x + random.random()),
            ("complex", lambda x: x * 1j),
            ("complex", lambda x: np.fft.fft(x).real),
            ("float16", lambda x: x.astype("f2")),
            ("masked", lambda x: x + MASKED),
            ("masked", lambda x: np.ma.masked_less(x, 1).sum()),
        ]:
            with self.subTest(inspect.getsource(function)):
                self.assert_refused(function, cause, function.__code__.co_firstlineno)

    def test_a_test_that_only_raises_is_no_branch(self):
        def validated(x):
            assert (x > 0).all() and np.allclose(x, x), "not positive"
            if np.isnan(x).any() or x.max() > 5:
                raise ValueError(f"too large: {x.max()}")
            if x[:1] != 3:
                return x * 2
            raise KeyError

        jitted = yolk.jit(validated)
        with compiled_only():
            assert_same(jitted(X), X * 2)
            self.assertRaisesRegex(AssertionError, "not positive", jitted, -X)
            self.assertRaisesRegex(ValueError, "too large: 9.0", jitted, np.full_like(X, 9))
            self.assertRaises(KeyError, jitted, np.full_like(X, 3))
        self.assertEqual(jitted.compilations, 1)

    def test_statements(self):
        counter = Counter()
        functions = counter.add, counter.add_to_class, rebinds_a_global, closure()
        for function in *functions, catches, converges, loops:
            with self.subTest(function.__name__):
                lines, first = inspect.getsourcelines(function)
                ((line, text),) = [(i, x) for i, x in enumerate(lines, first) if "#" in x]
                self.assert_refused(function, text.partition("# ")[2].strip().lower(), line)
        self.assertEqual((count, counter.total), (0, 0))

    def test_numpy_s_own_exceptions(self):
        ids, negative = np.array([1, 4]), -np.eye(2)
        for error, function, good, bad in [
            (ValueError, lambda a, b: a + b, (X, X), (X, X[:3])),
            (IndexError, lambda a, i: a[i], (X, 3), (X, 4)),
            (IndexError, lambda a, i: a[i], (X, ids - 1), (X, ids)),
            (IndexError, lambda a, i: a[i].shape, (X, ids - 1), (X, ids)),
            (IndexError, lambda a, axis: a.sum(axis), (X, 0), (X, 1)),
            (TypeError, lambda a, b: np.add(a, b, out=a), (X * 1, X), (ids, 0.5)),
            (ValueError, lambda a: a.fill(0), (X * 1,), (np.broadcast_to(X, 4),)),
            (ValueError, lambda a: a[a > 0].max(), (X,), (-X,)),
            (ValueError, lambda a, b: a**b, (ids, ids), (ids, -ids)),
            (OverflowError, lambda a, n: a + n, (ids.astype("u1"), 1), (ids.astype("u1"), 256)),
            (ZeroDivisionError, lambda a, s: a * (1 / s), (X, 2.0), (X, 0.0)),
            (ZeroDivisionError, lambda a: a * (1 / max(a[0], 0)), (X,), (-X,)),
            (np.linalg.LinAlgError, lambda a: np.linalg.cholesky(a), (-negative,), (negative,)),
            (KeyError, lambda d: d["x"], ({"x": X},), ({"y": X},)),
        ]:
            with self.subTest(inspect.getsource(function)), warnings.catch_warnings(action="error"):
                jitted = yolk.jit(function)
                for _ in range(2):
                    assert_same(jitted(*good), function(*good))
                    self.assertRaises(error, jitted, *bad)

    def test_data_that_a_trace_does_not_cover_runs_plainly(self):
        for function, good, bad in [
            (lambda x, i: x[i : i + 2] * 1, np.array(1), np.array(3)),
            (lambda x, i: x[i : i + 2] * 1, np.array(1), np.array(-1)),
            (lambda x, t: np.searchsorted(t, x), np.sort(X), np.sort(X)[::-1].copy()),
            (lambda x, y: np.interp(x, [0, 1], y), np.ones(2), np.array([np.inf, np.inf])),
            (lambda x, t: x.astype("f4") * min(t[0], 2.0), X, X + 2),
            (lambda x, t: np.clip(x.astype("f4"), 0, min(t[0], 2.0)), X, X + 2),
            (lambda x, t: x.astype(int) * max(t[0], 0), X, -X),
        ]:
            with self.subTest(inspect.getsource(function)):
                jitted = yolk.jit(function)
                with warnings.catch_warnings(record=True, action="always") as seen:
                    for given in [good, bad] * 15:
                        assert_same(jitted(X, given), function(X, given))
                (warning,) = seen
                self.assertIn("again and again", str(warning.message))
                self.assertEqual(warning.filename, __file__)

    def test_an_exception_may_be_caught_inside(self):
        def is_definite(a):
            try:
                np.linalg.cholesky(a)
            except np.linalg.LinAlgError:
                return False
            return True

        jitted = yolk.jit(is_definite)
        self.assertEqual([jitted(sign * np.eye(2)) for sign in (1, -1, 1)], [True, False, True])

    def test_the_rest_runs_plainly_with_one_warning(self):
        for cause, function in [
            ("time", lambda x: x * (time.time() > 0)),
            ("text", lambda x: len(str(x))),
            ("needs the real one", lambda x: "%.2f" % x[0]),  # noqa: UP031
            ("another type", lambda x: x.view(int)),
            ("passes a function", lambda x: np.apply_over_axes(lambda y, i: y.sum(i), x, 0)),
            ("floating-point error", lambda x: np.errstate(all="raise") and x),
            ("identity", lambda x: np.allclose(x, x) is True),
        ]:
            with self.subTest(cause), warnings.catch_warnings(record=True, action="always") as seen:
                jitted = yolk.jit(function)
                for x in X, X * 3, X[1:]:
                    assert_same(jitted(x), function(x))
                (warning,) = seen
                self.assertRegex(str(warning.message), rf"refusals_test.py:\d+: it .*{cause}")
                self.assertEqual(warning.filename, __file__)

"""What cannot be compiled runs plainly, or with `whole=True` is an error. Both name the line."""

import inspect
import io
import time
import types
import unittest
import warnings
from contextlib import redirect_stdout
from unittest import mock

import numpy as np

import yolk
from tests.python.agreement import assert_same, compiled_only, define, uniform

X = uniform(4)
MASKED = np.ma.masked_less(X, 1)


def catches(x):
    try:
        return x.astype("g")  # No float128
    except BaseException:
        return x


def loops(x):
    x = x + 1
    for _ in range(10**6):
        print(end="")  # uses print


def smooth(x):
    return (x[1:] + x[:-1]) / 2


def add_up(y, axis):
    return y.sum(axis)


def has_obstacles(x):
    y = x.astype("g")
    x = smooth(x) / 2
    return y, x.astype("G")


class RefusalsTest(unittest.TestCase):
    def assert_refused(self, function, cause, line):
        before = X.copy()
        with self.assertRaises(yolk.Error) as caught:
            yolk.jit(function, whole=True)(X)
        self.assertRegex(str(caught.exception), rf"refusals_test.py:{line}: .*{cause}.*; ")
        assert_same(X, before)
        return str(caught.exception)

    def test_expressions(self):
        for cause, function in [
            ("float128", lambda x: x.astype("g")),
            ("complex256", lambda x: x * np.clongdouble(1j)),
            ("masked", lambda x: x + MASKED),
            ("passes a function", lambda x: np.apply_over_axes(add_up, x, 0)),
        ]:
            with self.subTest(inspect.getsource(function)):
                error = self.assert_refused(function, cause, function.__code__.co_firstlineno)
                jitted = yolk.jit(function)
                with warnings.catch_warnings(record=True, action="always") as seen:
                    for x in X, X * 3, X:
                        self.assertEqual(repr(jitted(x)), repr(function(x)))
                (warning,) = seen
                self.assertIn(error, str(warning.message))
                self.assertEqual(warning.filename, __file__)

    def test_explain_lists_each_obstacle(self):
        first = has_obstacles.__code__.co_firstlineno
        text = yolk.jit(has_obstacles).explain(X)
        for line, cause in (1, "yolk has no float128"), (3, "yolk has no complex256"):
            self.assertIn(f"{__file__}:{first + line}: {cause}", text)

    def test_explain_has_no_effect(self):
        def f(x, log, rng):
            print("never")
            log.append(x.sum())
            x += rng.normal(size=4)
            return np.tanh(x) * 2

        jitted, x, log, rng = yolk.jit(f), X.copy(), [], np.random.default_rng(0)
        with redirect_stdout(io.StringIO()) as out:
            self.assertIn("Left to Python: rng.normal", jitted.explain(x, log, rng))
            assert_same([out.getvalue(), log, x], ["", [], X])
            self.assertEqual(rng.random(), np.random.default_rng(0).random())
            jitted(x, log, rng)
        self.assertIn("tanh(", jitted.toy(x, log, rng))  # The call has shown what a draw gives.

    def test_the_helpers_of_a_plain_function_are_compiled(self):
        x, compiled = uniform(20_000) * 4, []
        spy = mock.patch.object(yolk._engine.Engine, "compile", autospec=True)
        original = yolk._engine.Engine.compile
        with spy as compile_program, self.assertWarnsRegex(RuntimeWarning, "float128"):
            compile_program.side_effect = lambda *args: compiled.append(args[0]) or original(*args)
            assert_same(yolk.jit(has_obstacles)(x), has_obstacles(x))
        self.assertEqual({engine.function for engine in compiled}, {smooth})

    def test_no_source(self):
        source = "def f(x): calls.append(1); y = np.zeros(2); y[0] = x @ x * gain; return y.sum()"
        exec(source, names := {"np": np, "calls": [], "gain": 1.0})
        jitted, slope = yolk.jit(names["f"]), yolk.grad(names["f"])
        with self.assertWarnsRegex(RuntimeWarning, "<string>:1: .* no source"):
            assert_same(jitted(X), X @ X)
        for names["gain"] in 2.0, 3.0:
            assert_same((jitted(X), slope(X)), (names["gain"] * X @ X, 2 * names["gain"] * X))
        self.assertEqual(len(names["calls"]), 5)

    def test_a_derivative_with_no_source_leaves_real_values(self):
        source = "def f(x): loss = x @ x; log.append((loss, x * 2)); last.x = -x; return loss"
        exec(source, names := {"log": [], "last": types.SimpleNamespace()})
        slope = yolk.value_and_grad(names["f"])
        for x in X, 2 * X:
            assert_same(slope(x), (x @ x, 2 * x))
        assert_same([names["log"], names["last"].x], [[(X @ X, 2 * X), (4 * X @ X, 4 * X)], -2 * X])

    def test_source_that_has_changed(self):
        function = define("def f(x):\n    return x + 1")["f"]
        other = compile("def f(x):\n    return x + 2", function.__code__.co_filename, "exec")
        function.__code__ = other.co_consts[0]
        with self.assertWarnsRegex(RuntimeWarning, "its source has changed"):
            assert_same(yolk.jit(function)(X), X + 2)

    def test_floating_point_settings_are_obeyed(self):
        jitted, zeros, calls = yolk.jit(lambda x: 1 / x), np.zeros(2), []
        with warnings.catch_warnings(action="ignore"):
            self.assertEqual(jitted(zeros)[0], np.inf)
            with np.errstate(divide="raise"):
                self.assertRaises(FloatingPointError, jitted, zeros)
            with np.errstate(divide="call", call=lambda *args: calls.append(args)):
                jitted(zeros)
            warnings.filterwarnings("error", "divide by zero")
            self.assertRaises(RuntimeWarning, jitted, zeros)
            with np.errstate(all="ignore"):
                self.assertEqual(jitted(zeros)[0], np.inf)
        self.assertEqual((len(calls), jitted.compilations), (1, 1))

    def test_a_derivative_obeys_them_too(self):
        slope = yolk.grad(lambda x: np.log(x).sum())
        with np.errstate(divide="raise"):
            assert_same(slope(X), 1 / X)
            self.assertRaises(FloatingPointError, slope, 0 * X)

    def test_compiling_stops_when_it_does_not_pay(self):
        clock = mock.patch.object(time, "process_time", iter(np.arange(1e4) / 10).__next__)
        jitted = yolk.jit(lambda x: x + 1)
        with clock, self.assertWarnsRegex(RuntimeWarning, "where it has no code yet.*shape"):
            for rank in range(1, 30):
                assert_same(jitted(np.zeros((1,) * rank)), np.ones((1,) * rank))
        self.assertLess(jitted.compilations, 10)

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
        for function in catches, loops:
            with self.subTest(function.__name__):
                lines, first = inspect.getsourcelines(function)
                ((line, text),) = [(i, x) for i, x in enumerate(lines, first) if "#" in x]
                self.assert_refused(function, text.partition("# ")[2].strip()[1:], line)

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
            with self.subTest(inspect.getsource(function)), compiled_only():
                jitted = yolk.jit(function, whole=True)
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

"""Syntax that came after Python 3.11. Each case runs under the Pythons that have it."""

import sys
import unittest
import warnings

import yolk
from tests.python.agreement import assert_agrees, assert_same, define, uniform

# Each is the first version that has it, and the source of `f(x)`.
COMPILED = {
    "type parameters": (
        (3, 12),
        """
        def f[T: np.ndarray](x: T) -> T:
            def twice[U](y: U) -> U:
                return y * 2
            return twice(x)
        """,
    ),
    "a generic class": (
        (3, 12),
        """
        class Scaler[T]:
            def scale[U](self, x: U) -> T:
                return x * 3
        def f(x):
            return Scaler().scale(x)
        """,
    ),
    "nested quotes": ((3, 12), """def f(x): return x * len(f"{"a" + f"{x.ndim:>{3}}"}")"""),
    "a comprehension's own variable": (
        (3, 12),
        "def f(x): return [x * 2 for x in (x, x + 1)], x",
    ),
    "annotations that are never evaluated": (
        (3, 14),
        """
        def f(x: Missing) -> Missing:
            y: Missing = x + 1
            def inner(z: Missing[y]): return z * y
            return inner(y)
        """,
    ),
    "except with no parentheses": (
        (3, 14),
        """
        def f(x):
            try:
                return x + 1
            except KeyError, IndexError:
                return x
        """,
    ),
    "a star in a list": ((3, 15), "def f(x): return [*pair for pair in ((x, -x), (x + 1,))]"),
    "a star in a set": ((3, 15), "def f(x): return x * len({*(k, 1) for k in range(3)})"),
    "stars in a dict": ((3, 15), "def f(x): return {**{k: x * k, 9: x} for k in range(3)}"),
    "a star in a generator": ((3, 15), "def f(x): return sum(*(x, x * k) for k in range(3))"),
    "a star in a generator that is kept": (
        (3, 15),
        """
        def f(x):
            parts = (*[x, x * k] for k in range(3))
            return next(parts), list(parts)
        """,
    ),
    "a lazy import": (
        (3, 15),
        """
        lazy import numpy as late
        lazy from numpy import tanh
        def f(x): return late.exp(x) + tanh(x)
        """,
    ),
}
PLAIN = {
    "a type alias": ((3, 12), "def f(x):\n    type Pair = tuple[int, int]\n    return x + 1"),
    "a type parameter as a value": ((3, 12), "def f[T](x): return x + len(T.__name__)"),
    "a star and an assignment": ((3, 15), "def f(x): return [*(y := (x, k)) for k in (1, 2)], y"),
    "a template": ((3, 14), "def f(x): return t'{x + 1}'.values"),
}


def cases(table):
    return [(name, source) for name, (first, source) in table.items() if sys.version_info >= first]


class NewSyntaxTest(unittest.TestCase):
    def test_what_is_compiled(self):
        for name, source in cases(COMPILED):
            with self.subTest(name):
                # The plain function has globals of its own, so it resolves no lazy import.
                jitted = yolk.jit(define(source)["f"], whole=True)
                for _ in range(3):
                    assert_agrees(define(source)["f"], lambda: [uniform(3)], jitted)
                self.assertNotIn("Left to", jitted.explain(uniform(3)))

    def test_what_may_run_plainly_still_agrees(self):
        for name, source in cases(PLAIN):
            with self.subTest(name), warnings.catch_warnings(action="ignore"):
                function = define(source)["f"]
                assert_same(yolk.jit(function)(uniform(3)), function(uniform(3)))

"""The loops of a function that runs plainly are compiled, and nothing else about it changes."""

import contextlib
import functools
import io
import sys
import textwrap
import traceback
import types
import unittest
import warnings
from unittest import mock

import numpy as np

import yolk
from tests.python.agreement import assert_same, define
from tests.python.history import frozen
from yolk._loops import run
from yolk._python.limits import Limits

# The long double keeps `f` from being compiled whole.
MODULE = """
TOTAL, log = 0, []

def make():
    outer = 0.5

    def f(x):
        x.astype("g")
{body}

    return f

def noisy(items):
    try:
        yield from items
    finally:
        log.append("closed")

f = make()
"""

# By name: how many of its loops compiled code is to take, and the body of `f`.
CASES = {
    "carries what is live": (1, "s = 0\nfor i in range(1, 6): t = x[i]; s += t * i\nreturn s, i"),
    "writes in place": (1, "for i in range(5, 0, -2): x[i] -= x[i - 1]"),
    "adapters": (
        1,
        "s = 0.0\nfor i, (a, b, c) in enumerate(zip(x, reversed(x[1:]), range(9, 0, -2)), start=3):"
        "\n    s += i * a - b * c\nreturn s, i, c",
    ),
    "while": (1, "n = 0\nwhile x.sum() > 1: x = x / 2; n += 1\nreturn x, n"),
    "break skips else": (
        1,
        "for i in range(6):\n    if x[i] > 2: break\nelse: log.append(i)\nreturn i",
    ),
    "else": (1, "for a in x:\n    if a > 9: break\nelse: log.append(a)"),
    "else belongs to the outer loop": (
        1,
        "for _ in [1, 2]:\n    while x[0] < 9: x += 1\n    else: break\n    log.append(1)",
    ),
    "return": (1, "for a in x:\n    if a > 2: return a * 2\nreturn None"),
    "globals and closures": (
        1,
        "global TOTAL\nnonlocal outer\nfor a in x: TOTAL += a * outer; outer += 1\nreturn outer",
    ),
    "in a generator": (
        1,
        "def g():\n    for k in range(1):\n        for i in range(6): x[i] += k + 1\n"
        "        yield x[0]\nreturn list(g())",
    ),
    "inside a loop that calls Python": (
        2,
        "for k in range(2):\n    print(k, x)\n    for i in range(6): x[i] *= 2",
    ),
    "a progress bar": (
        6,
        "s = 0\nfor a in tqdm(x): s += a\nreturn s",
    ),
    "a progress bar that is left": (
        3,
        "s = 0\nfor i in tqdm(range(6)):\n    s += x[i]\n    if s > 5: break\nlog.append(s)",
    ),
    "no turns bind nothing": (0, "for i in range(0): y = x[i]\nreturn y"),
    "an error keeps the turns before it": (
        0,
        "s = 0\ntry:\n    for i in range(9): s += x[i]; x[i] = 0\nexcept IndexError: return s, i",
    ),
    "an error is raised at its line": (0, "for i in range(9):\n    x[0] += 1\n    x[i] = 0"),
    "a closure sees each turn": (
        0,
        "s = 0\nsee = lambda: k\nfor k in range(6): s += see()\nreturn s",
    ),
    "a callee rebinds a variable": (
        0,
        "s = t = 0\ndef bump():\n    nonlocal s\n    s += 1\nfor a in x: bump(); t += s\nreturn t",
    ),
    "an iterator is used up": (
        0,
        "it = iter(x)\nfor a, b in zip(x[:2], it): pass\nreturn list(it)",
    ),
    "a generator is closed at once": (
        0,
        "try:\n    for i, a in enumerate(noisy(x)): 1 / 0\nexcept ArithmeticError: log.append(a)",
    ),
    "a builtin is hidden": (
        0,
        "globals()['zip'] = lambda a: a[::2]\ns = 0\nfor a in zip(x): s += a\nreturn s",
    ),
}


def module_like_tqdm(log):
    class Bar:
        def __init__(self, iterable):
            self.iterable = iterable

        def __iter__(self):
            try:
                for item in self.iterable:
                    yield item
                    log.append("step")
            finally:
                log.append("closed")

    return types.SimpleNamespace(tqdm=Bar)


def observe(body, decorate):
    """All that a call of the function does."""
    names = define(MODULE.format(body=textwrap.indent(body, " " * 8)))
    bars, x = module_like_tqdm(names["log"]), np.arange(1.0, 7)
    names["tqdm"] = bars.tqdm
    with (
        mock.patch.dict(sys.modules, {"tqdm.std": bars}),
        contextlib.redirect_stdout(io.StringIO()) as printed,
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            result = decorate(names["f"])(x)
        except (IndexError, NameError) as error:
            frames = traceback.extract_tb(error.__traceback__)
            result = error, [(y.name, y.lineno) for y in frames if "generated" in y.filename]
    return frozen([result, x, names["TOTAL"], names["log"], printed.getvalue()])


@contextlib.contextmanager
def counting_parts():
    """Yields a list of whether compiled code took each part that it was offered."""
    taken, offer = [], run.Run._offer
    with mock.patch.object(run.Run, "_offer", lambda *a: taken.append(offer(*a)) or taken[-1]):
        yield taken


class HotLoopsTest(unittest.TestCase):
    def test_a_loop_does_what_it_does_plainly(self):
        for name, (parts, body) in CASES.items():
            with (
                self.subTest(name),
                mock.patch.object(run.Site, "is_hot", return_value=True),
                mock.patch.object(run, "_BAR_SECONDS", 0),
                counting_parts() as taken,
            ):
                assert_same(observe(body, yolk.jit), observe(body, lambda f: f))
                self.assertEqual(sum(taken), parts)

    def test_what_makes_a_loop_hot(self):
        for name, parts, seconds_per_look, body in [
            ("a short loop is not", 0, 1e-7, "for i in range(6): x[i] += 1"),
            ("nor are many", 0, 1e-7, "for k in [0] * 3000:\n    for i in range(6): x[i] += 1"),
            ("many turns", 1, 1e-7, "for i in range(60_000): x[i % 6] += 1"),
            ("slow turns", 1, 0.01, "for i in range(60): x[i % 6] += 1"),
            ("a long while", 1, 0.01, "while x[0] < 1000: x[0] += 1"),
        ]:
            clock = (i * seconds_per_look for i in range(10**9)).__next__
            with (
                self.subTest(name),
                mock.patch.object(run, "perf_counter", clock),
                counting_parts() as taken,
            ):
                assert_same(observe(body, yolk.jit), observe(body, lambda f: f))
                self.assertEqual(taken, [True] * parts)

    def test_a_loop_that_would_be_unrolled_is_soon_given_up(self):
        body = "d, i = {}, 0\nwhile i < 100_000: d[str(i % 9)] = i; i += 1\nreturn d"
        count = mock.patch.object(
            Limits, "count_operation", autospec=True, side_effect=Limits.count_operation
        )
        with mock.patch.object(run.Site, "is_hot", return_value=True), count as counted:
            assert_same(observe(body, yolk.jit), observe(body, lambda f: f))
        self.assertIn(counted.call_count, range(1000, 40_000))

    def test_a_long_progress_bar_is_not_traced(self):
        names = define("def f(x):\n    for i in tqdm(range(60_000)):\n        x[i % 6] += 1")
        bars, x = module_like_tqdm(log := []), np.zeros(6)
        # Behind a cache it is out of the tracer's sight, as a library is.
        names["tqdm"], jitted = functools.lru_cache(0)(bars.tqdm), yolk.jit(names["f"])
        with mock.patch.dict(sys.modules, {"tqdm.std": bars}), counting_parts() as taken:
            with self.assertWarnsRegex(RuntimeWarning, "progress bar"):
                jitted(x)
            jitted(x)
        assert_same([x, len(log)], [np.full(6, 20_000.0), 120_002])
        self.assertEqual(set(taken), {True})

    def test_a_helper_that_was_short_still_has_its_loop_compiled(self):
        names = define("""
            def total(x):
                s = 0.0
                for a in x:
                    s += a
                return s

            def f(x):
                x.astype("g")
                return [total(x[:n]) for n in [1] * 100 + [len(x)]]
        """)
        x = np.ones(100_000)
        with (
            mock.patch("time.perf_counter", return_value=0),
            counting_parts() as taken,
            self.assertWarnsRegex(RuntimeWarning, "float128"),
        ):
            assert_same(yolk.jit(names["f"])(x), names["f"](x))
        self.assertEqual(taken, [True])

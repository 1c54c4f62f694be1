"""Checks that a function under `yolk.jit` does what it does plainly."""

import contextlib
import copy
import dataclasses
import itertools
import linecache
import textwrap
import unittest
import warnings

import numpy as np

import yolk

IS_NUMPY_2 = int(np.__version__.split(".")[0]) >= 2
if not IS_NUMPY_2:
    np._set_promotion_state("weak")  # The rules of NumPy 2. numpy_1_test.py tests the others.

_numbers = itertools.count()


def define(source, **names):
    """Run `source` as a module would be, so that its functions have source. Return its globals."""
    source, file = textwrap.dedent(source), f"<generated {next(_numbers)}>"
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    names = {"__name__": "generated", "np": np, "yolk": yolk, **names}
    exec(compile(source, file, "exec"), names)
    return names


def assert_same(actual, expected, where="result"):
    """In class, nesting, shape, element type and, but for rounding, value."""
    assert type(actual) is type(expected), f"{where}: {type(actual)}, not {type(expected)}"
    if dataclasses.is_dataclass(expected):
        names = [field.name for field in dataclasses.fields(expected)]
        actual, expected = ({name: getattr(x, name) for name in names} for x in (actual, expected))
    if isinstance(expected, dict):
        actual, expected = list(actual.items()), list(expected.items())
    if isinstance(expected, tuple | list):
        assert len(actual) == len(expected), f"{where}: {len(actual)} items, not {len(expected)}"
        for i, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same(*pair, f"{where}[{i}]")
    elif isinstance(expected, np.ndarray | np.generic | float | complex):
        a, e = np.asarray(actual), np.asarray(expected)
        assert (a.dtype, a.shape) == (e.dtype, e.shape), (
            f"{where}: {a.dtype}{a.shape}, not {e.dtype}{e.shape}"
        )
        if e.dtype.kind in "fc":
            scale = max(float(np.abs(e[np.isfinite(e)]).max(initial=0)), 1e-2)
            tolerance = (2e-4 if e.real.itemsize <= 4 else 1e-9) * scale
            np.testing.assert_allclose(a, e, rtol=0, atol=tolerance, err_msg=where)
        else:
            np.testing.assert_array_equal(a, e, err_msg=where)
    elif expected is None or isinstance(expected, int | str | np.dtype):
        assert actual == expected, f"{where}: {actual!r}, not {expected!r}"


@contextlib.contextmanager
def compiled_only():
    """Fails if a function is given up on and run plainly."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", ".*runs as plain NumPy")
        yield


def assert_agrees(function, make_arguments, jitted=None):
    """On the results, and on the arguments as a call leaves them."""
    ours, theirs = make_arguments(), make_arguments()
    with compiled_only():
        expected = function(*theirs)
        assert_same((jitted or yolk.jit(function, threads=1))(*ours), expected)
    assert_same(ours, theirs, "arguments")


def from_source(jitted, *args):
    """The function that `jitted.numpy` writes."""
    names = dict(jitted.__wrapped__.__globals__)
    source = jitted.numpy(*args)
    exec(source, names)
    return names[source.partition("def ")[2].partition("(")[0]]


def uniform(*shape, dtype=float):
    return np.random.default_rng(shape).uniform(0.5, 1.5, shape).astype(dtype)


class AgreementTest(unittest.TestCase):
    def agree(self, function, *args, jitted=None):
        assert_agrees(function, lambda: copy.deepcopy(args), jitted)

    def whole(self, function, *args):
        """It agrees with the plain call, in one compiled part."""
        compiled = yolk.jit(function, threads=1)
        self.agree(function, *args, jitted=compiled)
        self.assertEqual(compiled.fallbacks, 0)
        self.assertNotRegex(compiled.explain(*args), "Left to NumPy|Compiled part|not compiled")

    def assert_slope(self, function, x):
        step = 1e-6 * np.random.default_rng(x.size).normal(size=x.shape)
        difference = (function(x + step) - function(x - step)) / 2
        self.assertAlmostEqual(np.vdot(yolk.grad(function)(x), step) / difference, 1, places=5)

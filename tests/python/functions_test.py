"""Each function that yolk compiles, against NumPy itself."""

import itertools
import re
import unittest
from pathlib import Path

import numpy as np

import yolk
from tests.python import calls
from tests.python.agreement import IS_NUMPY_2, assert_agrees, from_source
from yolk._numpy import catalog
from yolk._numpy.scalar_functions import MEANINGS
from yolk._trace import table

ONLY_IN_NUMPY_2 = """
    U < 300, U == -1, np.where(I, F, c)
    np.concat([A, A]), np.permute_dims(T, (2, 0, 1)), np.matrix_transpose(T), T.mT, np.unstack(B)
    np.vecdot(T, v), np.matvec(T, v), np.vecmat(w, T), np.trapezoid(A, v), np.astype(A, int)
    np.linalg.matmul(A, B), np.linalg.outer(v, w), np.linalg.trace(T), np.linalg.diagonal(T)
"""
EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 7.25, 1e-30, -1e30, np.inf, -np.inf, np.nan]


def arguments(seed):
    return tuple(calls.arguments(seed).values())


def left_to_numpy(jitted):
    return re.findall("Left to (?:NumPy|Python): ([^,]*)", jitted.toy(*arguments(0)))


class FunctionsTest(unittest.TestCase):
    def check(self, text, is_compiled=True):
        for line in calls.lines(text):
            with self.subTest(line):
                function = calls.as_function(line)
                jitted = yolk.jit(function, threads=1)
                for seed in 0, 1:
                    assert_agrees(function, lambda seed=seed: arguments(seed), jitted)
                self.assertEqual(jitted.compilations, 1)
                self.assertEqual(jitted._engine.plain_calls, 0)
                self.assertEqual(not left_to_numpy(jitted), is_compiled, left_to_numpy(jitted))
                if "strides" not in line:  # The source is for row-major arrays.
                    assert_agrees(
                        function, lambda: arguments(2), from_source(jitted, *arguments(0))
                    )

    def test_compiled(self):
        for text in calls.COMPILED.values():
            self.check(text)
        self.check(ONLY_IN_NUMPY_2 if IS_NUMPY_2 else "np.trapz(A, v)")

    def test_left_to_numpy(self):
        self.check(calls.LEFT_TO_NUMPY, is_compiled=False)

    def test_ufuncs_on_edges(self):
        for dtype in "f8", "f4", "i8", "i2", "u1", "?":
            values = np.array(EDGES if dtype[0] == "f" else [0, 1, -1, 2, 7, -8, 100]).astype(dtype)
            x, y = np.array(list(itertools.product(values, values)), dtype).T
            ufuncs = [getattr(np, name) for name in MEANINGS]
            ufuncs = [f for f in ufuncs if is_defined(f, x, y)]
            function = lambda x, y, fs=tuple(ufuncs): [f(*(x, y)[: f.nin]) for f in fs]  # noqa: E731
            with np.errstate(all="ignore"):
                results = zip(ufuncs, yolk.jit(function)(x, y), function(x, y), strict=True)
            for ufunc, ours, theirs in results:
                with self.subTest(f"{ufunc.__name__} of {dtype}"):
                    ours, theirs = np.asarray(ours), np.asarray(theirs)
                    self.assertEqual(ours.dtype, theirs.dtype)
                    rtol = {"f4": 1e-5, "f8": 1e-13}.get(theirs.dtype.str[1:], 0)
                    np.testing.assert_allclose(ours, theirs, rtol=rtol)

    def test_every_row_is_tried(self):
        tried = "".join(Path(path).read_text() for path in (calls.__file__, __file__))
        for name in "kernels.py", "library_test.py", "ragged_programs.py", "scipy_test.py":
            tried += Path(calls.__file__).with_name(name).read_text()
        by_row = {}
        for name, row in table.ROWS.items():
            if row.topic in catalog.TOPICS and row.topic not in ("queries", "linalg"):
                by_row.setdefault(row.trace.__code__, []).append(name.rpartition(".")[2])
        for names in by_row.values():
            self.assertTrue(any(f".{name}(" in tried for name in names), names)

    def test_the_manual_lists_them(self):
        self.assertIn(catalog.markdown(), Path("docs/numpy.md").read_text())


def is_defined(ufunc, x, y):
    try:
        with np.errstate(all="ignore"):
            return np.asarray(ufunc(*(x, y)[: ufunc.nin])).dtype != np.float16
    except (TypeError, ValueError):
        return False

"""Compiled functions in a program that runs for long, and what they tell of themselves."""

import copy
import gc
import multiprocessing
import os
import pickle
import sys
import threading
import unittest
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np

import yolk
from tests.python import random_functions
from tests.python.agreement import assert_same, from_source, uniform

X = uniform(4)


def gram(A, x, rate=0.5):
    product = A.T @ A
    return np.i0(product @ x / 1e5) * rate


@yolk.jit
def decorated(x):
    """Doubles."""
    return 2 * x


class ProcessTest(unittest.TestCase):
    def test_it_looks_like_the_function(self):
        self.assertEqual((decorated.__name__, decorated.__doc__), ("decorated", "Doubles."))

    def test_pickles(self):
        self.assertIs(pickle.loads(pickle.dumps(decorated)), decorated)
        A = uniform(3, 4)
        toy = yolk.compile("def main(A, x) { return A @ x; }", math="strict")
        for f in yolk.jit(gram, threads=1), toy:
            for other in pickle.loads(pickle.dumps(f)), copy.deepcopy(f):
                assert_same(other(A, X), f(A, X))

    def test_racing_first_calls(self):
        jitted = yolk.jit(lambda x: x @ x + 1, cache=False)
        arrays = [np.full((8 + i % 2,) * 2, float(i)) for i in range(16)]
        with ThreadPoolExecutor(4) as pool:
            assert_same(list(pool.map(jitted, arrays)), [x @ x + 1 for x in arrays])

    def test_a_fork_while_compiling(self):
        jitted, done = yolk.jit(lambda x: np.tanh(x) @ x, cache=False), threading.Event()

        def keep_compiling():
            for n in range(2, 12):
                done.is_set() or jitted(np.ones((n, n)))

        thread = threading.Thread(target=keep_compiling)
        thread.start()
        child = multiprocessing.get_context("fork").Process(target=jitted, args=[np.ones((13, 13))])
        child.start()
        child.join(60)
        child.kill()
        done.set()
        thread.join()
        self.assertEqual(child.exitcode, 0)

    def test_equal_traces_share_the_cache(self):
        def entries():
            return sum(path.is_file() for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*"))

        yolk.jit(lambda x: np.cos(x) * 1.25)(X)
        before = entries()
        yolk.jit(lambda y: np.cos(y) * 1.25)(X)
        self.assertEqual(entries(), before)
        self.assertGreater(before, 0)

    def test_one_warning_names_what_keeps_changing(self):
        jitted = yolk.jit(lambda x, step: x.reshape([1] * step + [-1]).ndim)
        with warnings.catch_warnings(record=True, action="always") as seen:
            for step in range(20):
                jitted(X, step)
        (warning,) = seen
        self.assertRegex(str(warning.message), "because '.*step.*' changes")
        self.assertEqual(warning.filename, __file__)

    def test_only_recent_code_is_kept(self):
        jitted = yolk.jit(lambda x: x.ndim)
        with mock.patch("yolk._call.variants.MAX_VARIANTS", 2):
            ranks = [1, 2, 1, 3, 1, 2]
            self.assertEqual([jitted(np.ones((2,) * n)) for n in ranks], ranks)
        self.assertEqual(jitted.compilations, 4)

    def test_nothing_is_kept_alive(self):
        def f(x):
            x += 1
            return x * 2, x[1:]

        x, jitted = X.copy(), yolk.jit(f)
        jitted(x)
        gc.collect()
        count = sys.getrefcount(x)
        results = jitted(x)
        references = [weakref.ref(thing) for thing in (x, results[0], jitted, f)]
        del results
        self.assertEqual(sys.getrefcount(x), count)
        del x
        self.assertEqual([reference() is None for reference in references[:2]], [True, True])
        del jitted, f
        gc.collect()
        self.assertEqual([reference() for reference in references], [None] * 4)

    def test_large_results_are_aligned_and_own_their_memory(self):
        results = [decorated(np.ones(5000)) for _ in range(8)]
        self.assertEqual({(x.ctypes.data % 64, x.flags.owndata) for x in results}, {(0, True)})
        result = results.pop()
        result.resize(9000, refcheck=False)
        self.assertEqual(result.sum(), 10000)

    def test_random_functions(self):
        self.assertGreater(sum(map(random_functions.check, range(100))), 95)


class ExplainingTest(unittest.TestCase):
    def setUp(self):
        self.args = uniform(300, 200), uniform(200)
        self.jitted = yolk.jit(gram)

    def test_explain(self):
        text, line = self.jitted.explain(*self.args), gram.__code__.co_firstlineno + 2
        self.assertIn(f"Left to NumPy: np.i0, at {__file__}:{line}", text)
        self.assertIn(f"{__file__}:{line}  return np.i0(product @ x / 1e5) * rate", text)
        self.assertEqual(repr(text), text)
        self.assertIn("A&lt;300,200&gt;", text._repr_html_())

    def test_toy_runs(self):
        A, x = self.args
        program = yolk.compile(yolk.jit(lambda A, x: A[1:, ::-1] @ np.exp(x)).toy(A, x))
        assert_same(program(A=A, x=x), A[1:, ::-1] @ np.exp(x))

    def test_numpy_computes_only_a_diagonal(self):
        A, jitted = self.args[0], yolk.jit(lambda A, B: np.diag(A @ B))
        self.assertNotIn("@", jitted.numpy(A, A.T))
        assert_same(from_source(jitted, A, A.T)(A, A.T), np.diag(A @ A.T))

    def test_numpy_is_the_optimized_form(self):
        source = self.jitted.numpy(*self.args)
        self.assertTrue(source.startswith("# Regrouped"))
        self.assertIn("def gram(A, x, rate=0.5):", source)
        self.assertIn("A @ x", source)
        assert_same(from_source(self.jitted, *self.args)(*self.args, 2.0), gram(*self.args, 2.0))

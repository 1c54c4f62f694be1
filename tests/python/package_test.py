import ast
import collections
import contextlib
import graphlib
import io
import sys
import tempfile
import threading
import tracemalloc
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import yolk

A = np.arange(6.0).reshape(2, 3)
X = np.array([1.0, 10, 100])
PRODUCT = "def main(A<2,3>, x<3>) { return A @ x; }"


def misaligned(array):
    copy = np.empty(array.nbytes + 1, "u1")[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class CallTest(unittest.TestCase):
    def test_arguments_by_position_or_name(self):
        f = yolk.compile(PRODUCT)
        self.assertEqual(f.parameters, ("A", "x"))
        for result in [f(A, X), f(A, x=X), f(x=X, A=A)]:
            assert_array_equal(result, A @ X, strict=True)

    def test_none_one_or_several_results(self):
        self.assertIsNone(yolk.compile("def main() {}")())
        total, same = yolk.compile("def main(x) { return sum(x), x; }")(X)
        assert_array_equal(total, np.array(111.0), strict=True)
        assert_array_equal(same, X)
        self.assertFalse(np.shares_memory(same, X))

    def test_print(self):
        f = yolk.compile("def main(x) { print(-x); return x; }")
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            assert_array_equal(f(X, out=np.empty(3)), X)
        self.assertEqual(printed.getvalue(), f"{-X}\n")

    def test_loops_and_branches(self):
        source = """def main(A, unused, n<i64:>) {
          for i in range(3) { A = A + 1; }
          print(A);
          for i in range(n) { if A[1, i] > 6 { A[0, i] = 0; } }
          return A;
        }"""
        for unroll in (0, 1024):
            f = yolk.compile(source, unroll=unroll)
            for given in (A.copy(), np.asfortranarray(A), np.repeat(A, 2, axis=1)[:, ::2]):
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    assert_array_equal(f(given, X, 3), [[3, 0, 0], [6, 7, 8]])
                self.assertEqual(printed.getvalue(), f"{A + 3}\n")
                assert_array_equal(given, A)
            with self.assertRaisesRegex(yolk.Error, r":4:\d+: error: index 3 is out of range"):
                f(A, X, 4)
            self.assertEqual("range(3)" in f.explain(), unroll == 0)

    def test_any_layout_or_real_type(self):
        f = yolk.compile(PRODUCT)
        cases = {
            "Fortran order": np.asfortranarray(A),
            "strided": np.repeat(A, 2, 1)[:, ::2],
            "reversed": A[::-1].copy()[::-1],
            "broadcast and read-only": np.broadcast_to(X, (2, 3)),
            "misaligned": misaligned(A),
            "big-endian": A.astype(">f8"),
            "explicitly little-endian": A.astype(A.dtype.newbyteorder("<")),
            "float32": A.astype("f4"),
            "int64": A.astype("i8"),
            "bool": A > 2,
            "list": A.tolist(),
            "subclass": A.view(np.recarray),
        }
        for name, array in cases.items():
            with self.subTest(name):
                assert_array_equal(f(array, X), np.asarray(array) @ X)

    def test_scalars_and_empty_arrays(self):
        f = yolk.compile("def main(x, k) { return x * k; }")
        assert_array_equal(f(X, 2), 2 * X)
        assert_array_equal(f(np.float32(3), np.float32(2)), np.array(6, "f4"), strict=True)
        assert_array_equal(f(np.ones((0, 2)), 0.5), np.ones((0, 2)), strict=True)

    def test_a_number_is_weak(self):
        f = yolk.compile("def main(x, k) { return x * (k + 1); }")
        assert_array_equal(f(X.astype("f4"), 0.5), 1.5 * X.astype("f4"), strict=True)
        self.assertRaises(yolk.Error, f, X.astype("f4"), np.float64(0.5))

    def test_integers_and_booleans(self):
        f = yolk.compile("def main(x, ids<i64: 2>) {\n  return x[ids] > 5, ids + 1;\n}")
        above, following = f(X, [2, 0])
        assert_array_equal(above, np.array([True, False]), strict=True)
        assert_array_equal(following, np.array([3, 1]), strict=True)
        self.assertRaisesRegex(yolk.Error, "^<source>:2:.* 3 ", f, X, [3, 0])
        self.assertRaisesRegex(ValueError, "int64 does not hold", f, X, [0.5, 0])
        self.assertRaisesRegex(ValueError, "f64 would round", f, [1, 2, 2**53 + 1], [0, 0])

    def test_narrowing_warns(self):
        f = yolk.compile("def main(x<f32: 3>) { return x; }")
        with self.assertWarnsRegex(UserWarning, "float64 is rounded to float32") as caught:
            assert_array_equal(f(X), X.astype("f4"), strict=True)
        self.assertEqual(caught.filename, __file__)

    def test_specializes_once_per_type(self):
        f = yolk.compile("def main(x) { return transpose(x); }")
        for array in [A, A.T, A.astype("f4")] * 2:
            assert_array_equal(f(array), array.T, strict=True)
        self.assertEqual(f.compilations, 3)

    def test_arrays_are_not_copied(self):
        f = yolk.compile("def main(x<100000>) { return -x; }")
        x, out = np.ones(200000)[::-2], np.ones(100000)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        self.assertIs(f(x, out=out), out)
        self.assertLess(tracemalloc.get_traced_memory()[1], x.nbytes / 10)
        assert_array_equal(out, -x)

    def test_out_may_be_strided_or_overlap(self):
        f = yolk.compile("def main(a<3,3>) { return transpose(a), -a; }")
        cases = {
            "strided": lambda m: (m[9:27:2].reshape(3, 3), m[27:].reshape(3, 3).T),
            "the input itself": lambda m: (m[:9].reshape(3, 3), np.empty((3, 3))),
            "part of the input": lambda m: (np.empty((3, 3)), m[4:13].reshape(3, 3)),
            "misaligned, big-endian": lambda m: (misaligned(np.eye(3)), np.eye(3, dtype=">f8")),
        }
        for name, targets in cases.items():
            with self.subTest(name):
                memory = np.arange(36.0)
                a = memory[:9].reshape(3, 3)
                want, out = (a.T.copy(), -a), targets(memory)
                f(a, out=out)
                assert_array_equal(out, want)

    def test_bad_calls(self):
        f = yolk.compile(PRODUCT)
        cases = [
            (TypeError, "'x' is missing", lambda: f(A)),
            (TypeError, "too many", lambda: f(A, X, X)),
            (TypeError, "'A' is given twice", lambda: f(A, X, A=A)),
            (TypeError, "'y' is not a parameter", lambda: f(A, y=X)),
            (TypeError, "complex", lambda: f(A, 1j * X)),
            (TypeError, "object", lambda: f(A, None)),
            (TypeError, "masked", lambda: f(A, np.ma.masked_less(X, 5))),
            (ValueError, r"'A' has shape \(3, 2\)", lambda: f(A.reshape(3, 2), X)),
            (TypeError, "out holds float32", lambda: f(A, X, out=np.empty(2, "f4"))),
            (ValueError, "out has shape", lambda: f(A, X, out=np.empty(3))),
            (ValueError, "one array per result", lambda: f(A, X, out=())),
            (ValueError, "read-only", lambda: f(A, X, out=np.broadcast_to(0.0, 2))),
        ]
        for error, message, call in cases:
            self.assertRaisesRegex(error, message, call)

    def test_threads_share_a_function(self):
        f = yolk.compile("def main(a) { return a @ a @ a; }")
        arrays = [np.full((60 + i % 2,) * 2, float(i)) for i in range(40)]
        with ThreadPoolExecutor(4) as pool:
            for a, result in zip(arrays, pool.map(f, arrays), strict=True):
                assert_array_equal(result, a @ a @ a)

    def test_the_gil_is_released(self):
        f = yolk.compile("def main(a<300,300>) { return a @ a; }", threads=1)
        a = np.ones((300, 300))
        # With no switch forced, the other thread runs only when a call lets it.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        gate, passed = threading.Lock(), []
        with gate:
            threading.Thread(target=lambda: passed.append(gate.acquire())).start()
        self.assertTrue(any(f(a) is not None and passed for _ in range(1000)))


class CompileTest(unittest.TestCase):
    def test_diagnostics_are_exceptions(self):
        with self.assertRaisesRegex(yolk.Error, r"^<source>:1:21: error: .*\n.*\n +\^$"):
            yolk.compile("def main() { return y; }")
        f = yolk.compile("def main(a, b) { return a @ b; }")
        self.assertRaisesRegex(yolk.Error, "<source>:1:", f, A, A)
        assert_array_equal(f(A, X), A @ X)

    def test_warnings(self):
        with self.assertWarnsRegex(UserWarning, "<source>:1:.*warning"):
            yolk.compile("def main(x<2>) { var dead<3> = x; }")

    def test_a_path_names_the_source(self):
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "größe.toy")
            path.write_text("def main( {}", encoding="utf-16")
            self.assertRaisesRegex(yolk.Error, "größe.toy:1:11: error", yolk.compile, path)

    def test_options(self):
        f = yolk.compile(PRODUCT, optimizer="greedy", library="none", threads=2, cache=False)
        assert_array_equal(f(A, X), A @ X)
        self.assertRaisesRegex(yolk.Error, "threads", yolk.compile, PRODUCT, threads=0)
        self.assertRaisesRegex(yolk.Error, "gone", yolk.compile, PRODUCT, rules=Path("gone"))

    def test_strict_keeps_the_written_grouping(self):
        source = "def main(a<200,200>, x<200>) { return a @ a @ x; }"
        a, x = np.full((200, 200), 1e200), np.full(200, 1e-200)
        self.assertTrue(np.isinf(yolk.compile(source, strict=True)(a, x)).all())
        self.assertTrue(np.isinf(yolk.compile(source, strict=True, math="fast")(a, x)).all())
        self.assertTrue(np.isfinite(yolk.compile(source, math="fast")(a, x)).all())

    def test_fallbacks_are_counted(self):
        small, large, ones = (np.full((200, 200), x) for x in (1e-200, 1e200, 1.0))
        toy = yolk.compile("def main(a, b, x) { return a @ b @ x; }")
        for f in toy, yolk.jit(lambda a, b, x: a @ b @ x):
            f(ones, ones, ones[0])
            self.assertTrue(np.isfinite(f(small, large, large[0])).all())
            self.assertEqual(f.fallbacks, 1)

    def test_the_written_form_need_not_fit_in_memory(self):
        toy = yolk.compile("def main(x) { return transpose(x @ transpose(x)) @ x; }")
        for f in toy, yolk.jit(lambda x: (x @ x.T).T @ x):
            self.assertEqual(f(np.ones((1 << 20, 2)))[0, 0], 1 << 21)
        x = np.ones((1 << 20, 2))
        x[0, 0] = np.inf
        self.assertRaisesRegex(yolk.Error, "must run as written, but .*memory", toy, x)

    def test_explain(self):
        f = yolk.compile("def main(x) { return transpose(transpose(x)); }")
        self.assertRaisesRegex(yolk.Error, "'x'", f.explain)
        self.assertIn("x<2,3>", f.explain(A))
        f(A.T)
        self.assertIn("x<3,2>", f.explain())


class FloorsTest(unittest.TestCase):
    def test_imports_form_no_circle(self):
        """Among the modules, and among the packages too. Imports for type checkers count."""
        root = Path(yolk.__file__).parent
        files = {
            ".".join(["yolk", *path.relative_to(root).with_suffix("").parts]): path
            for path in root.rglob("*.py")
        }
        modules, packages = collections.defaultdict(set), collections.defaultdict(set)
        for name, path in files.items():
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.ImportFrom):
                    named = {node.module, *[f"{node.module}.{x.name}" for x in node.names]}
                    modules[name] |= named & files.keys()
            floor = name.split(".")[1]
            packages[floor] |= {x.split(".")[1] for x in modules[name]} - {floor}
        self.assertIn("_trace", packages["_numpy"])
        for graph in modules, packages:
            graphlib.TopologicalSorter(graph).prepare()

"""`build` on NumPy functions. ctypes calls what it writes, and the C compiler reads the header."""

import ctypes
import dataclasses
import io
import math
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import scipy.sparse

import yolk

rng = np.random.default_rng(0)
TABLE, SCALE = rng.random((3, 4)).T, 2.5
COUNTS = np.zeros(3)


class Model:
    def __init__(self):
        self.weights, self.bias, self.calls = rng.random((4, 3)), 0.25, 0

    @yolk.jit
    def predict(self, x):
        return self.weights @ x + self.bias

    @yolk.jit
    def count(self, x):
        self.calls += 1
        return x * 2


@dataclasses.dataclass
class Pair:
    left: np.ndarray
    right: np.ndarray


def relax(u, tolerance, limit):
    for sweep in range(limit):
        change = (u[:-2] + u[2:]) / 2 - u[1:-1]
        u[1:-1] += change
        if np.abs(change).max() < tolerance:
            return sweep
    return -1


class BuildTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.directory = Path(scratch.name)

    def build(self, function, /, *args, **kwargs):
        """Return the C function's parameters."""
        jitted = function if hasattr(function, "build") else yolk.jit(function)
        jitted.build(self.directory / "f.so", *args, **kwargs)
        self.library = ctypes.CDLL(str(self.directory / "f.so"))
        self.header = (self.directory / "f.h").read_text()
        return re.search(r"^int f\((.*)\);", self.header, re.MULTILINE)[1]

    def call(self, *buffers, status=0):
        arrays = [np.asarray(x) for x in buffers]
        pointers = [x.ctypes.data_as(ctypes.c_void_p) for x in arrays]
        self.assertEqual(self.library.f(*pointers), status)
        self.library.f_last_error.restype = ctypes.c_char_p
        return self.library.f_last_error().decode()

    def refusal(self, function, *args):
        with self.assertRaises(yolk.Error) as caught:
            self.build(function, *args)
        self.assertEqual(list(self.directory.iterdir()), [])
        return str(caught.exception)

    def test_the_parameters_are_the_arguments_in_order(self):
        def f(x, unused, A, *, shift):
            return A.T @ (A @ x) + shift, x.argmax()

        A, x = rng.random((5, 3)), rng.random(3)
        self.assertEqual(
            self.build(f, x, np.ones(2, "i2"), shift=np.ones(3, "f"), A=np.asfortranarray(A)),
            "const double* x, const int16_t* unused, const float* shift, const double* A, "
            "double* out0, int64_t* out1",
        )
        self.call(x, np.ones(2, "i2"), np.ones(3, "f"), A, y := np.empty(3), i := np.array(-1))
        np.testing.assert_allclose(y, A.T @ A @ x + 1)
        self.assertEqual(i, x.argmax())

    def test_a_float_takes_any_value_and_an_integer_is_fixed(self):
        def f(x, rate, power, offset=1.5):
            return x**power * (math.sqrt(rate) if rate > 0 else 1 / rate) + offset

        x, y = rng.random(3), np.empty(3)
        self.assertEqual(
            self.build(f, x, 4.0, 3), "const double* x, const double* rate, double* out0"
        )
        self.assertIn("It was built for power = 3.", self.header)
        for rate in 9.0, -4.0:
            self.call(x, rate, y)
            np.testing.assert_allclose(y, f(x, rate, 3))
        self.assertIn("Python would raise", self.call(x, 0.0, y, status=2))

    def test_what_python_would_raise_is_an_error(self):
        def f(x, places, divisor):
            x[places]
            return x * (1 / divisor)

        x, y = rng.random(3), np.empty(3)
        self.build(f, x, np.array([1]), 2.0)
        self.call(x, [2], 2.0, y)
        self.assertIn("Python would raise", self.call(x, [2], 0.0, y, status=2))
        line = f.__code__.co_firstlineno + 1
        self.assertIn(f"{__file__}:{line}: error: ", self.call(x, [3], 2.0, y, status=2))

    def test_a_loop_writes_its_argument_in_place(self):
        u, sweeps = rng.random(20), np.array(0)
        before, want = u.copy(), u.copy()
        self.assertEqual(
            self.build(relax, u, 1.0, 5000), "double* u, const double* tolerance, int64_t* out0"
        )
        np.testing.assert_array_equal(u, before)
        self.call(u, 1e-6, sweeps)
        self.assertEqual(sweeps, relax(want, 1e-6, 5000))
        np.testing.assert_allclose(u, want)

    def test_a_call_that_fails_writes_no_argument(self):
        def f(x, places):
            x += 1
            x[places] = 0

        self.assertEqual(
            self.build(f, x := np.zeros(3), np.array([1])), "double* x, const int64_t* places"
        )
        self.call(x, [7], status=2)
        self.call(x, [2])
        self.assertEqual(x.tolist(), [1, 1, 0])

    def test_what_is_no_argument_is_fixed(self):
        model, x, y = Model(), rng.random(3), np.empty(4)
        self.assertEqual(self.build(model.predict, x), "const double* x, double* out0")
        self.call(x, y)
        np.testing.assert_allclose(y, model.weights @ x + 0.25)

    def test_the_globals_of_a_function_that_is_an_argument_are_fixed(self):
        x, y = rng.random(3), np.empty(4)
        parameters = self.build(lambda g, x: g(x), lambda x: SCALE * TABLE @ x, x)
        self.assertEqual(parameters, "const double* x, double* out0")
        self.call(x, y)
        np.testing.assert_allclose(y, SCALE * TABLE @ x)

    def test_containers_are_taken_apart(self):
        def f(weights, pair):
            sums = [(pair.right * k).sum() for k in range(2)]
            return {"sums": sums, "pair": Pair(pair.left, weights["w"][0] * 2), "none": None}

        a, b, c = rng.random((3, 2))
        self.assertEqual(
            re.findall(r"\* (\w+)", self.build(f, {"w": (a,)}, Pair(b, c))),
            ["weights_w_0", "pair_right", "pair_left", "out0", "out1", "out2", "out3"],
        )
        self.assertIn("out3: [2], Python's result['pair'].right", self.header)
        self.call(a, c, b, *(results := [np.empty(n) for n in (1, 1, 2, 2)]))
        np.testing.assert_allclose(np.concatenate(results), [0, c.sum(), *b, *a * 2])

    def test_a_list_that_the_data_ends_is_an_array_that_the_call_allocates(self):
        def f(x):
            halves = []
            while x.sum() > 1:
                x = x / 2
                halves.append(x.sum())
            return halves

        self.assertIn("double** out0, int64_t out0_shape[1]", self.build(f, np.ones(2)))
        self.call([3.0, 5.0], address := np.array(0), count := np.array(0))
        self.assertEqual(list((ctypes.c_double * int(count)).from_address(int(address))), [4, 2, 1])

    def test_one_array_given_twice_is_two_parameters(self):
        x, y = rng.random((2, 3))
        self.build(lambda a, b: a - b, x, x)
        self.call(x, y, z := np.empty(3))
        np.testing.assert_array_equal(z, x - y)

    def test_complex_and_float16_arrays_have_numpys_bytes(self):
        turns = np.exp(1j * rng.random(3))

        def f(z, h):
            z *= turns
            return np.fft.fft(z), h * h

        z, h = rng.random(3) + 1j, rng.random(4).astype("e")
        self.assertEqual(
            self.build(f, z, h), "double* z, const uint16_t* h, double* out0, uint16_t* out1"
        )
        self.assertIn("z: [3,2], updated in place, complex, with the real part first", self.header)
        self.assertIn("h: [4], the bits of float16", self.header)
        want = z * turns
        self.call(z, h, spectrum := np.empty_like(z), squares := np.empty_like(h))
        np.testing.assert_allclose([z, spectrum], [want, np.fft.fft(want)])
        np.testing.assert_array_equal(squares, h * h)

    def test_a_sparse_product_does_without_scipy(self):
        A, x = scipy.sparse.random(5, 4, 0.5, "csr", random_state=0), rng.random(4)
        self.build(lambda x: A @ x, x)
        self.call(x, y := np.empty(5))
        np.testing.assert_allclose(y, A @ x)

    def test_a_gradient(self):
        slope, x = yolk.grad(lambda x, rate: np.sum(np.tanh(rate * x))), rng.random(3)
        self.build(slope, x, 1.0)
        self.call(x, 0.5, y := np.empty(3))
        np.testing.assert_allclose(y, slope(x, 0.5))

    def test_names_stay_text(self):
        key = "*/ #error ??/\n/* \\"

        def f(int, größe, table, label):
            return {key: int + größe + table[key]}

        x = np.ones(2)
        self.assertEqual(
            re.findall(r"\* (\w+)", self.build(f, x, x, {key: x.copy()}, key + "\udc80")),
            ["int_", "gr_e", "table_error_n", "out0"],
        )
        self.assertEqual(self.header.count("*/"), self.header.count("/*"))
        for language in "c", "c++":
            flags = ["-x", language, "-trigraphs", "-Wall", "-Werror", "-fsyntax-only"]
            subprocess.run(["clang-22", *flags, self.directory / "f.h"], check=True)

    def test_an_object_file_for_another_cpu(self):
        yolk.jit(lambda x: x + 1).build(self.directory / "g.o", np.ones(2), cpu="x86-64-v3")
        self.assertIn("x86-64-v3", (self.directory / "g.h").read_text())

    def test_each_host_call_is_listed(self):
        def f(x, stream):
            for _ in range(3):
                print(x)
            stream.write("done")
            return np.linalg.eigvalsh(np.outer(x, x))

        message, first = self.refusal(f, np.ones(2), io.StringIO()), f.__code__.co_firstlineno
        self.assertEqual(message.count(f"Left to Python: print, at {__file__}:{first + 2}"), 1)
        self.assertIn(f"Left to Python: stream.write, at {__file__}:{first + 3}", message)
        self.assertRegex(message, rf"eigvalsh.*, at .*:{first + 4}")

    def test_refusals(self):
        def counts(x):
            COUNTS[:] += x

        x = np.ones(3)
        for function, args, cause in [
            (lambda x: np.linalg.eigvalsh(np.outer(x, x)), [x], r"eigvalsh.*, at .*build_test.py"),
            (lambda x: np.sort(x), [x], r"A routine of the Python process: sort"),
            (counts, [x], "changes 'COUNTS', which is not an argument"),
            (Model().count, [x], "changes 'self.calls'"),
            (lambda x, log: log.append(x * 2), [x, []], "changes 'log'"),
            (lambda pair: pair[0] + pair[1], [(x, x)], "are the same array"),
            (lambda x: (x, "text"), [x], r"'result\[1\]' is not made of arrays"),
            (lambda x: x if x[0] > 0 else None, [x], "another kind on each path"),
            (lambda x: x @ np.ones(2), [x], "raises|Left to Python"),
        ]:
            with self.subTest(cause):
                self.assertRegex(self.refusal(function, *args), cause)

    def test_bad_paths_and_cpus(self):
        jitted = yolk.jit(lambda x: x + 1)
        for name, cpu, cause in [
            ("f.dll", None, "NAME.so or NAME.o"),
            ("exp.so", None, "the C library has"),
            ("missing/f.so", None, "No such file"),
            ("f.so", "abacus", "abacus"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(yolk.Error, cause):
                jitted.build(self.directory / name, np.ones(2), cpu=cpu)
        self.assertRaises(ValueError, jitted.build, "f\0.so", np.ones(2))
        self.assertRaises(TypeError, jitted.build, self.directory / "f.so")

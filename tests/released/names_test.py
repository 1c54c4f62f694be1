"""The commands, options, and Python and C names that the manual of 0.2.0 showed still work."""

import ctypes
from pathlib import Path

import numpy as np

import yolk
from tests.driver.command import CommandTest

PROGRAM = "def main(A<2,2>, x<2>) { return A @ A @ x; }"
RULES = "(rule mine :class exact (abs (abs ?x)) (abs ?x))"
A, X = np.array([[1.0, 2.0], [3.0, 4.0]]), np.array([1.0, 10.0])

OPTIONS = {
    "optimizer": ["egraph", "greedy", "none"],
    "extract": ["heuristic", "exact"],
    "math": ["strict", "checked", "fast"],
    "engine": ["jit", "interp"],
    "threads": [1],
    "library": ["blas", "dnnl", "none"],
}
C_FUNCTIONS = """version error_message error_free parse program_free parameter_name parameter_type
    compile executable_free num_results output_type warning call num_fallbacks explain"""


def square(x):
    return (x * x).sum()


class ReleasedNamesTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("f.toy", PROGRAM)
        self.write("my.rules", RULES)
        np.savez(self.directory / "inputs.npz", A=A, x=X)

    def test_options_of_the_command_line(self):
        flags = [f"--{name}={value}" for name, values in OPTIONS.items() for value in values]
        flags += ["--strict", "--rules=my.rules", "--tune", "--no-cache", "--stats", "--trace"]
        for flag in flags:
            output, _ = self.yolk("run", "f.toy", "inputs.npz", flag)
            self.assertEqual(output, "107.000000 235.000000 \n", flag)

    def test_commands(self):
        cases = {
            "run f.toy --random-inputs": ".",
            "opt f.toy": "def main",
            "opt f.toy --emit=plan --cpu=x86-64-v3": "step 1",
            "explain f.toy": "def main",
            "bench f.toy inputs.npz --optimizer=none": "none",
            "rules --check my.rules": "mine",
        }
        for command, shown in cases.items():
            self.assertIn(shown, self.yolk(*command.split())[0], command)
        self.assertIn("3.0", self.yolk("repl", stdin=b"1 + 2;\n")[0])

    def test_a_built_library(self):
        self.yolk("build", "f.toy", "-o", "f.so")
        library, y = ctypes.CDLL(self.directory / "f.so"), np.empty(2)
        self.assertEqual(library.f(A.ctypes, X.ctypes, y.ctypes), 0)
        self.assertEqual((y.tolist(), library.f_fallback_count()), ([107, 235], 0))
        self.assertTrue(hasattr(library, "f_last_error"))

    def test_functions_in_c(self):
        library = ctypes.CDLL(Path("capi/libyolk.so").resolve())
        for name in C_FUNCTIONS.split():
            self.assertTrue(hasattr(library, f"yolk_{name}"), name)

    def test_toy_from_python(self):
        keywords = [{name: value} for name, values in OPTIONS.items() for value in values]
        keywords += [{"strict": True}, {"cache": False}, {"rules": self.directory / "my.rules"}]
        for options in keywords:
            self.assertEqual(yolk.compile(PROGRAM, **options)(A, X).tolist(), [107, 235], options)
        f, y = yolk.compile(self.directory / "f.toy"), np.empty(2)
        f(A=A, x=X, out=y)
        self.assertEqual((y.tolist(), f.compilations, f.fallbacks), ([107, 235], 1, 0))
        self.assertIn("def main", f.explain())
        self.assertRaises(yolk.Error, yolk.compile, "def")
        self.assertIn(yolk.__version__, self.yolk("--version")[0])

    def test_numpy_functions(self):
        f = yolk.jit(math="strict")(square)
        self.assertEqual((f(X), f.compilations, f.fallbacks, f.__wrapped__), (101, 1, 0, square))
        self.assertIn("def main", f.explain(X))
        self.assertIn("def main", f.toy(X))
        self.assertIn("def square(x)", f.numpy(X))

    def test_derivatives(self):
        for derivative in yolk.grad, yolk.jacobian:
            self.assertEqual(derivative(square, argnums=0, has_aux=False)(X).tolist(), [2, 20])
        self.assertEqual(yolk.value_and_grad(square)(X)[0], 101)
        self.assertEqual(yolk.hessian(square)(X).tolist(), [[2, 0], [0, 2]])

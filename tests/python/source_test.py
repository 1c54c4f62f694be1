"""The source that `numpy` writes computes what the compiled function does."""

import unittest

import numpy as np

import yolk
from tests.python.agreement import assert_same, from_source, uniform

UNARY = """acos acosh asin asinh atan atanh cbrt ceil cosh erf erfc exp10 exp2 expm1 fabs floor j0 j1
    lgamma log10 log1p log2 nearbyint rint roundeven sinh tan tgamma trunc y0 y1"""
BINARY = "atan2 copysign fmax fmin fmod hypot nextafter pow"
MATRIX = uniform(4, 4)[[2, 0, 3, 1]] + np.eye(4)[[1, 3, 0, 2]] * 3


def calling(source):
    toy = yolk.compile(source)
    return yolk.jit(lambda x, y: toy(x, y))


def declared(name, parameters):
    return f"extern {name}({parameters}); def main(x, y) {{ return {name}({parameters}); }}"


class SourceTest(unittest.TestCase):
    def check(self, jitted, *args):
        with np.errstate(all="ignore"):
            assert_same(from_source(jitted, *args)(*args), jitted(*args))

    def test_functions_of_libm(self):
        x, y = 2 * uniform(9) - 1, uniform(9)[::-1]
        for names, parameters in (UNARY, "x"), (BINARY, "x, y"):
            for name in names.split():
                with self.subTest(name):
                    self.check(calling(declared(name, parameters)), x, y)

    def test_a_function_that_numpy_lacks_is_named(self):
        for name, parameters in ("round", "x"), ("remainder", "x, y"):
            with self.assertRaisesRegex(yolk.Error, f"NumPy has no function like C's {name}"):
                calling(declared(name, parameters)).numpy(uniform(3), uniform(3))

    def test_programs(self):
        cases = {
            "a read between writes": "var a = x.at[0].set(y[1]); var s = sum(a, [0]);"
            "var b = a.at[1:3].set(a[:2]); return b.at[3].set(7) + s;",
            "a write that is also a result": "var a = x.at[0].set(1); return a, a.at[1].set(2);",
            "repeated indices": "return x.at[[0, 2, 0]].add(y[:3]), x.at[[1, 1]].set(y[:2]);",
            "numbers": "return where(x < 1, -0.0, 1 / 0), f32(x[0, 0]) * 3, i8(x * 50) + 100;",
            "narrow sums": "return i8(sum(i8(x * 80), [0])), x - mean(x, [1], keepdims);",
            "constant factors": f"return solve({MATRIX.tolist()}, x);",
            "shared factors": "return solve(x, broadcast(y, [2, 4, 4])), slogdet(x)[1];",
            "views": "return transpose(x), x, diag(x), broadcast(y[0], [2, 4]), x[1, 2];",
        }
        for name, body in cases.items():
            with self.subTest(name):
                self.check(calling(f"def main(x, y) {{ {body} }}"), MATRIX, uniform(4, 4))

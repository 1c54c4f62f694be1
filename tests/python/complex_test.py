"""Complex numbers, Fourier transforms and float16 under `yolk.jit`."""

import cmath
import itertools
import unittest

import numpy as np

import yolk
from tests.python.agreement import (
    AgreementTest,
    assert_same,
    compiled_only,
    define,
    from_source,
)


def normal(*shape, dtype=complex):
    parts = np.random.default_rng(shape).normal(size=(2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def of(expression, parameters="z"):
    return define(f"def function({parameters}): return {expression}")["function"]


def grid(values):
    pairs = np.array(list(itertools.product(values, repeat=2)))
    return pairs.view(complex).ravel()


class ComplexTest(AgreementTest):
    def test_branch_cuts_follow_the_sign_of_a_zero(self):
        z = grid([0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.0, -2.0])
        names = "sqrt log log10 angle exp conj arcsin arccos arctanh arccosh"
        for name in names.split():
            function = of(f"np.{name}(z)")
            with self.subTest(name), compiled_only():
                ours, theirs = yolk.jit(function)(z).view(float), function(z).view(float)
                np.testing.assert_allclose(ours, theirs, rtol=1e-15, atol=1e-16)
                np.testing.assert_array_equal(np.signbit(ours), np.signbit(theirs))

    def test_nothing_overflows_that_need_not(self):
        z = grid([1e308, -3e307, 1e-310, 1e-200, 1e200, 1.0])
        for expression in "abs(z)", "np.sqrt(z)", "np.log(z)", "z / z[::-1]", "1 / z":
            with self.subTest(expression), compiled_only():
                function = of(expression)
                ours, theirs = yolk.jit(function)(z), function(z)
                is_finite = np.isfinite(theirs)
                np.testing.assert_allclose(ours[is_finite], theirs[is_finite], 1e-14, 1e-320)

    def test_infinities_and_nans(self):
        z = grid([0.0, 1.0, -2.0, np.inf, -np.inf, np.nan])
        names = "abs isnan isinf isfinite sqrt exp log angle negative tanh"
        for name in names.split():
            function = of(f"np.{name}(z)")
            with self.subTest(name), compiled_only():
                ours, theirs = yolk.jit(function)(z), function(z)
                np.testing.assert_allclose(ours.real, theirs.real, rtol=1e-15)
                np.testing.assert_allclose(ours.imag, theirs.imag, rtol=1e-15)

    def test_products_and_solves(self):
        expressions = [
            "a @ b @ v",
            "np.vdot(v, a @ v), np.dot(v, v)",
            "a.conj().T @ a.real + np.outer(v, v.conj())",
            "np.einsum('ij,jk,k->i', a, b, v)",
            "np.kron(a[:2, :2], np.eye(3)) @ v",
            "np.linalg.solve(a, v), np.linalg.inv(b), np.linalg.det(a)",
            "np.linalg.norm(v), np.trace(a @ b), a.var(), np.cumsum(v)",
        ]
        for dtype, expression in itertools.product((complex, np.complex64), expressions):
            with self.subTest(expression, dtype=dtype):
                a = normal(6, 6, dtype=dtype)
                self.whole(of(expression, "a, b, v"), a, a.T + 3 * np.eye(6, dtype=dtype), a[1])

    def test_a_gate_on_one_qubit_never_forms_the_matrix(self):
        def apply(gate, state):
            return np.kron(np.kron(np.eye(512), gate), np.eye(256)) @ state  # A terabyte.

        gate, state = normal(2, 2), normal(2**18)
        expected = np.einsum("ab,ibj->iaj", gate, state.reshape(512, 2, 256)).ravel()
        assert_same(yolk.jit(apply)(gate, state), expected)

    def test_the_parts_are_views(self):
        def function(z, x):
            z.real *= 2
            z.imag[::2] = x[::2]
            part = z[1:].real
            z += 1j * x
            part -= 1
            z[0] = 3
            return z.imag + z.real, part.sum()

        self.agree(function, normal(7), normal(7, dtype=float))

    def test_arguments_in_any_layout(self):
        function = of("z * z.conj()[::-1] + 1j")
        compiled = yolk.jit(function)
        for view in "z", "z.T", "z[::-2, 1:]", "z.real", "z.imag.T", "z[0, 0, ...][None]":
            with self.subTest(view), compiled_only():
                z = of(view)(normal(5, 4))
                assert_same(compiled(z), function(z))

    def test_a_loop_of_python_numbers(self):
        def escape(points, c):
            counts = np.zeros(len(points), int)
            for i in range(len(points)):
                z = complex(points[i])
                while abs(z) < 2 and counts[i] < 30:
                    z = z * z + c * cmath.exp(0.1j * z.real)
                    counts[i] += 1
            return counts, z

        self.agree(escape, normal(200) / 2, -0.4 + 0.6j)

    def test_python_numbers_keep_their_errors(self):
        compiled = yolk.jit(lambda x, c: x * (1 / c))
        assert_same(compiled(np.ones(2), 2j), np.full(2, -0.5j))
        with self.assertRaises(ZeroDivisionError):
            compiled(np.ones(2), 0j)

    def test_sizes_that_change(self):
        function = of("np.fft.ifft(np.fft.fft(z) * z[::-1])[abs(z) > 0.5], np.fft.rfft(z.real)")
        compiled = yolk.jit(function)
        for n in 5, 8, 13, 2, 100, 37, 1, 64:
            self.agree(function, normal(n), jitted=compiled)

    def test_the_numpy_source_gives_the_same(self):
        function = of("np.fft.fft(z @ z.conj().T)[0] * np.exp(1j * x), abs(z).sum()", "z, x")
        args = normal(4, 3), normal(4, dtype=float)
        assert_same(from_source(yolk.jit(function), *args)(*args), function(*args))

    def test_derivatives_pass_through(self):
        gate = normal(6, 6)
        for expression in [
            "np.sum(abs(gate @ np.exp(1j * x)) ** 3)",
            "np.sum(np.angle(np.sqrt(gate[0] * x + 1)) * np.log(gate[1] / (x + 1j)).real)",
            "np.linalg.solve(gate + np.diag(x), gate[0]).imag.sum()",
            "np.sum(abs(np.fft.rfft(x)) * np.arange(4))",
            "np.sum(np.fft.irfft(np.fft.rfft(x[:5]) ** 2, 5) * x[1:])",
            "np.fft.ifft2(np.fft.fft(gate * x) ** 2).real[1, 2]",
        ]:
            with self.subTest(expression):
                function = define(f"def f(x): return {expression}", gate=gate)["f"]
                self.assert_slope(function, normal(6, dtype=float))


class FourierTest(AgreementTest):
    def test_every_transform(self):
        for expression in [
            "np.fft.fft(z), np.fft.ifft(z, axis=0), np.fft.fft(z.real, 11), np.fft.ifft(z, 3, 1)",
            "np.fft.rfft(z.real), np.fft.rfft(z.imag, 4, 0), np.fft.irfft(z), np.fft.irfft(z, 9)",
            "np.fft.fft2(z), np.fft.ifftn(z), np.fft.rfft2(z.real), np.fft.irfft2(z, (5, 7))",
            "np.fft.fft(z, norm='ortho'), np.fft.irfftn(z, norm='forward')",
            "np.fft.fftshift(z) * np.fft.fftfreq(7, 0.5), np.fft.ifftshift(z, 1)",
        ]:
            for dtype in complex, np.complex64:
                with self.subTest(expression, dtype=dtype):
                    self.whole(of(expression), normal(3, 6, 7, dtype=dtype))

    def test_long_lines_are_as_accurate_as_numpys(self):
        function = of("np.fft.fft(z), np.fft.rfft(z.real), np.fft.irfft(z, len(z))")
        for n in 4096, 10_007, 3**9, 2 * 10_009, 44_100, 1 << 18:
            z = normal(n)
            for ours, theirs in zip(yolk.jit(function)(z), function(z), strict=True):
                self.assertLess(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs), 2e-15, n)

    def test_an_infinity_spreads_as_in_numpy(self):
        function, z = of("np.fft.fft(z)"), np.array([1, np.inf, 2, 3j])
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(
                yolk.jit(function)(z).view(float), function(z).view(float)
            )

    def test_no_points_is_numpys_error(self):
        with self.assertRaises(ValueError):
            yolk.jit(of("np.fft.fft(z[:0])"))(normal(4))


class HalfTest(AgreementTest):
    def test_each_step_rounds_as_in_numpy(self):
        x = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
        function = of(
            "z * z[::-1] + z / 3 - 0.1, z.astype(float), (z * np.float32(1.3)).astype('f2')"
        )
        with compiled_only():
            for ours, theirs in zip(yolk.jit(function)(x), function(x), strict=True):
                self.assertEqual(ours.dtype, theirs.dtype)
                np.testing.assert_array_equal(ours, theirs)

    def test_a_double_is_rounded_once(self):
        x = np.array([1 + 2.0**-11 + 2.0**-40, 65519.999999, 65520, 2.0**-25 + 2.0**-60, -1e-9])
        with compiled_only():
            ours = yolk.jit(of("(z + z).astype(np.float16)"))(x / 2)
            np.testing.assert_array_equal(ours.view(np.uint16), x.astype("f2").view(np.uint16))

    def test_weights_are_read_and_written_in_place(self):
        def step(weights, x):
            weights[0] += 1
            return weights @ x

        self.agree(step, normal(5, 40, dtype=np.float16), normal(40, dtype=np.float32))


if __name__ == "__main__":
    unittest.main()

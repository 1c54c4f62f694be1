"""Sums in log space, and `scipy.special`: values at the edges, and derivatives."""

import itertools
import unittest

import numpy as np
from scipy import special

import yolk
from tests.python.agreement import AgreementTest, compiled_only, from_source, uniform
from yolk._numpy.scalar_functions import SCIPY_MEANINGS

EDGES = [0.0, 1.0, -1.0, 0.3, 0.5, 0.5625, -2.5, 7.25, -12.0, 80.0, -80.0, 800.0, -800.0]
EDGES += [1e-30, np.inf, -np.inf, np.nan]
PAIRS = np.array(list(itertools.product(EDGES, EDGES)))


class ValuesTest(AgreementTest):
    def assert_compiled_and_close(self, function, *args, rtol=1e-13):
        jitted = yolk.jit(function, threads=1)
        with compiled_only():
            ours, theirs = jitted(*args), function(*args)
        self.assertNotIn("Left to NumPy", jitted.toy(*args))
        self.assertEqual(ours.dtype, theirs.dtype)
        np.testing.assert_allclose(ours, theirs, rtol=rtol, atol=np.finfo(ours.dtype).tiny)

    def test_ufuncs(self):
        for name, (dtype, rtol) in itertools.product(SCIPY_MEANINGS, [("f8", 1e-13), ("f4", 1e-6)]):
            with self.subTest(f"{name} of {dtype}"):
                ufunc = getattr(special, name)
                operands = PAIRS.astype(dtype).T[: ufunc.nin]
                self.assert_compiled_and_close(lambda *x, f=ufunc: f(*x), *operands, rtol=rtol)

    def test_half_powers_of_minus_infinity(self):
        x = np.array([-np.inf, 4.0])
        for function in (lambda x: x**1.5), (lambda x: x**-0.5), (lambda x: np.float_power(x, 0.5)):
            self.assert_compiled_and_close(function, x)
        self.assert_compiled_and_close(lambda x: x[0] ** 0.5, x)
        self.assert_compiled_and_close(lambda x: x[0, ...] ** 0.5, x)
        self.assert_compiled_and_close(lambda x: np.power(x[0], 0.5), x)

    def test_sinc_is_smooth_around_zero(self):
        x = np.array([0, 1e-200, 1e-9, -1e-4, 0.159, 0.16, 2.5])
        self.assert_compiled_and_close(lambda x: np.sinc(x), x, rtol=1e-15)
        curvature = np.diag(yolk.hessian(lambda x: np.sinc(x).sum())(x[:3]))
        np.testing.assert_allclose(curvature, -(np.pi**2) / 3, rtol=1e-14)
        slope = yolk.grad(lambda x: np.sinc(x).sum())(x[:3])
        np.testing.assert_allclose(slope, -(np.pi**2) / 3 * x[:3], rtol=1e-14)

    def test_folds_keep_small_terms_and_infinities(self):
        for name, function in {
            "logaddexp.reduce": lambda x: np.logaddexp.reduce(x, 1),
            "logaddexp.accumulate": lambda x: np.logaddexp.accumulate(x, 1),
            "fmax.reduce": lambda x: np.fmax.reduce(x, 1),
            "fmin.accumulate": lambda x: np.fmin.accumulate(x, 1),
        }.items():
            with self.subTest(name):
                self.assert_compiled_and_close(function, PAIRS)

    def test_reductions(self):
        def reductions(x):
            return [
                f(x, axis)
                for f in (special.logsumexp, special.softmax, special.log_softmax)
                for axis in (None, 1, (0, -1))
            ] + [special.logsumexp(x, axis=0, keepdims=True)]

        for dtype in "f8", "f4":
            x = 300 * uniform(3, 4, 5, dtype=dtype)
            x[0, 1] = -np.inf
            self.agree(reductions, x)
        self.assertNotIn("Left to NumPy", yolk.jit(reductions).toy(x))

    def test_other_arguments_are_left_to_scipy(self):
        self.agree(lambda x: special.logsumexp(x, 0, b=x), uniform(3, 4))
        self.agree(lambda k: (special.softmax(k), special.expit(k)), np.arange(5))
        self.agree(lambda x: np.logaddexp.reduce(x, initial=1), uniform(3))

    def test_source_names_scipy(self):
        jitted, x = yolk.jit(lambda x: special.erf(x) + special.ndtr(x)), uniform(4)
        np.testing.assert_allclose(from_source(jitted, x)(x), jitted(x))


class DerivativesTest(unittest.TestCase):
    def test_against_closed_forms(self):
        x = np.array([-800, -1.5, 0, 0.25, 800])
        p = special.expit(x)
        for name, function, want in [
            ("expit", lambda x: special.expit(x).sum(), p * (1 - p)),
            ("log_expit", lambda x: special.log_expit(x).sum(), 1 - p),
            ("ndtr", lambda x: special.ndtr(x).sum(), np.exp(-x * x / 2) / np.sqrt(2 * np.pi)),
            ("xlogy", lambda x: special.xlogy(x, 2.0).sum(), np.log(2)),
            ("logsumexp", lambda x: special.logsumexp(x / 400), special.softmax(x / 400) / 400),
            (
                "scan",
                lambda x: np.logaddexp.accumulate(x / 400)[-1],
                special.softmax(x / 400) / 400,
            ),
        ]:
            with self.subTest(name):
                np.testing.assert_allclose(yolk.grad(function)(x), want, atol=1e-15)

    def test_the_hessian_of_a_log_sum_is_right_at_a_tie(self):
        hessian = yolk.hessian(lambda x: np.logaddexp.reduce(x))(np.zeros(4))
        np.testing.assert_allclose(hessian, np.eye(4) / 4 - 1 / 16, atol=1e-15)

"""Sorts, draws, sparse products and decompositions: what compiled code calls by itself."""

import copy
import itertools
import threading
import unittest

import numpy as np
import scipy.linalg
import scipy.signal
import scipy.sparse

import yolk
from tests.python.agreement import (
    AgreementTest,
    assert_same,
    compiled_only,
    define,
    from_source,
)

TURNS = 80  # Too many to unroll.


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def of(expression, parameters="x"):
    return define(f"def function({parameters}): return {expression}", scipy=scipy)["function"]


def in_loop(expression, parameters):
    """A function that adds up what `expression` gives in each turn `i`."""
    source = f"""
        def function({parameters}):
            total = 0.0
            for i in range({TURNS}):
                total = total / 2 + np.sum(abs({expression}) * 1.0)
            return total
    """
    return define(source, scipy=scipy)["function"]


class OrderTest(AgreementTest):
    EXPRESSIONS = (
        "np.sort(x), np.sort(x, 0), np.sort(x, None)",
        "np.argsort(x), np.argsort(x, 0, kind='stable')",
        "np.sort(x)[:, :3], np.sort(x)[:, -2:], np.sort(x)[:, 100], np.sort(x)[:, ::-1][:, :5]",
        "np.argsort(x)[:, :4], np.argsort(x, kind='stable')[:, -4:]",
        "np.median(x, 1), np.median(x[:, 1:], -1, keepdims=True), np.median(x)",
    )

    def test_ties_and_nans_fall_as_in_numpy(self):
        ties = np.round(3 * normal(4, 300))
        nans = np.where(normal(4, 300) > 2.3, np.nan, normal(300, 4).T)
        for expression, x in itertools.product(
            self.EXPRESSIONS, (normal(4, 300), ties, nans, ties.astype(np.int32), nans.astype("f4"))
        ):
            with self.subTest(expression, dtype=x.dtype):
                self.whole(of(expression), np.ascontiguousarray(x))

    def test_quantiles_have_numpys_bits(self):
        function = of("np.quantile(x, q, 1), np.percentile(x, [0, 2.5, 50, 99, 100])", "x, q")
        compiled, x = yolk.jit(function), normal(3, 101)
        for q in 0.0, 0.3, 0.555, 1.0:
            for ours, theirs in zip(compiled(x, q), function(x, q), strict=True):
                np.testing.assert_array_equal(ours, theirs)
        with self.assertRaises(ValueError):
            compiled(x, 1.5)

    def test_a_sorted_array_can_be_written(self):
        def function(x):
            ranked = np.sort(x)
            first = ranked[:2].copy()
            x[:] = 0
            ranked[0] = 7
            return first, ranked

        self.agree(function, normal(50))

    def test_many_keys_in_a_long_table(self):
        function = of(
            "np.searchsorted(u, x), np.searchsorted(u, x, 'right'), np.interp(x, u, v)", "x, u, v"
        )
        table, keys = np.sort(np.round(normal(700), 2)), np.round(1.5 * normal(3000), 2)
        for x in (
            keys,
            np.sort(keys),
            np.sort(keys)[::-1],
            np.where(keys > 2, np.nan, np.sort(keys)),
        ):
            self.whole(function, x, table, normal(700))
        self.whole(function, np.sort(keys), np.linspace(-1, 1, 50_000), normal(50_000))

    def test_a_loop_looks_up_one_point_at_a_time(self):
        function = in_loop("np.interp(i / 20 - total / 9, u, v)", "u, v")
        self.whole(function, np.linspace(-1, 3, 1000), normal(1000))

    def test_histograms(self):
        x = np.round(normal(500), 1)
        self.whole(of("np.histogram(x, 10, (-1.0, 1.0)), np.histogram(x, 7, weights=x * x)"), x)
        self.whole(of("np.histogram(x, np.array([-1, 0, 0.5, 2]), density=True)"), x)

    def test_lengths_that_only_the_call_knows(self):
        function = in_loop("np.median(x[: i + 2]) + np.sort(x[x > i / 100])[:2]", "x")
        self.whole(function, normal(200))

    def test_derivatives_follow_the_elements(self):
        for expression in "np.sort(x) @ np.arange(9.0)", "np.median(x * x)", "np.quantile(x, 0.3)":
            self.assert_slope(of(expression), normal(9))

    def test_the_written_forms_call_numpy(self):
        function, x = (
            of("np.sort(2 * x)[:2] + np.median(x), np.linalg.eigvalsh(x.T @ x)"),
            normal(9, 3),
        )
        compiled = yolk.jit(function)
        assert_same(from_source(compiled, x)(x), function(x))
        self.assertNotIn("foreign", compiled.toy(x))

    def test_a_branch_that_sorts_has_no_written_form(self):
        with self.assertRaisesRegex(yolk.Error, "only compiled code can"):
            yolk.jit(of("np.sort(x) if x[0] > 0 else x")).numpy(normal(5))


class DrawsTest(AgreementTest):
    def same_draws(self, function, generator):
        """Also in what the generator draws next."""
        ours, theirs = copy.deepcopy(generator), copy.deepcopy(generator)
        compiled = yolk.jit(function)
        with compiled_only():
            for _ in range(2):
                assert_same(compiled(ours), function(theirs))
                assert_same(ours.standard_normal(3), theirs.standard_normal(3))
        self.assertEqual(compiled.fallbacks, 0)

    def test_a_generator_in_a_loop(self):
        for call in [
            "random()",
            "random(3, np.float32)",
            "standard_normal((2, 2))",
            "normal(i, 2.0)",
            "normal(np.arange(3.0), 1 + i)",
            "uniform(-1, i)",
            "exponential(2.0, 2)",
            "integers(1 + i)",
            "integers(-5, 2**40, 3)",
            "poisson(3.5 + i)",
            "gamma(0.5 + i, 2.0)",
            "binomial(9 + i, 0.3)",
            "choice(5, p=np.arange(5) / 10)",
            "permutation(6)[0]",
        ]:
            for engine in np.random.PCG64, np.random.MT19937, np.random.Philox:
                with self.subTest(call, engine=engine):
                    function = in_loop(f"rng.{call}", "rng")
                    generator = np.random.Generator(engine(1))
                    ours, theirs = copy.deepcopy(generator), copy.deepcopy(generator)
                    assert_same(yolk.jit(function)(ours), function(theirs))
                    self.assertEqual(ours.random(), theirs.random())

    def test_common_draws_are_compiled(self):
        function = in_loop("rng.normal(size=3)[rng.integers(3)] * rng.random()", "rng")
        self.same_draws(function, np.random.default_rng(2))
        report = yolk.jit(function).explain(np.random.default_rng(2))
        self.assertNotRegex(report, "Left to|Compiled part|not compiled")

    def test_the_legacy_generator_in_a_loop(self):
        for call in "rand()", "randn(3)", "normal(i)", "randint(2 + i)", "uniform(0, 3, 2)":
            with self.subTest(call):
                self.same_draws(in_loop(f"rng.{call}", "rng"), np.random.RandomState(3))

    def test_the_global_generator(self):
        function = in_loop("np.random.randn() + np.random.rand()", "")
        results = []
        for run in function, yolk.jit(function):
            np.random.seed(4)
            results.append((run(), np.random.rand(), run()))
        assert_same(*results)

    def test_a_draw_in_a_branch_is_made_only_there(self):
        def walk(rng):
            x = rng.normal()
            for _ in range(500):
                if x < 0 or rng.random() < 0.3:
                    x += rng.exponential()
                else:
                    x -= 1
            return x, rng.integers(9, size=2)

        self.same_draws(walk, np.random.default_rng(5))

    def test_a_bad_parameter_raises_after_the_draws_before_it(self):
        function = in_loop("rng.normal(0, 70.0 - i)", "rng")
        generators = np.random.default_rng(6), np.random.default_rng(6)
        for run, generator in zip((function, yolk.jit(function)), generators, strict=True):
            self.assertRaises(ValueError, run, generator)
        self.assertEqual(*[generator.random() for generator in generators])

    def test_threads_never_get_the_same_draw(self):
        @yolk.jit
        def fill(rng):
            out = np.empty(2000)
            for i in range(len(out)):
                out[i] = rng.random()
            return out

        rng, drawn = np.random.default_rng(7), []
        threads = [
            threading.Thread(target=lambda: drawn.extend(fill(rng) for _ in range(20)))
            for _ in range(3)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual([x for x in drawn if np.shape(x) != (2000,)], [])
        np.testing.assert_array_equal(
            np.sort(drawn, None), np.sort(np.random.default_rng(7).random(120_000))
        )


class SparseTest(AgreementTest):
    def matrix(self, kind, dtype=float):
        dense = np.where(normal(9, 7) > 0.5, normal(7, 9).T, 0)
        return getattr(scipy.sparse, kind)(dense.astype(dtype))

    def test_products_in_every_format(self):
        function = of("a @ x, a.T @ (a @ x[:, 0]), (a.dot(x)).T @ a, a.shape", "a, x")
        for kind in "csr_matrix", "csc_matrix", "coo_matrix", "csr_array", "csc_array":
            for dtype in float, np.float32, complex:
                with self.subTest(kind, dtype=dtype):
                    self.whole(function, self.matrix(kind, dtype), normal(7, 3).astype(dtype))

    def test_a_loop_reads_the_matrix_of_each_call(self):
        function, a, x = in_loop("a @ (x + i)", "a, x"), self.matrix("csr_matrix"), normal(7)
        self.whole(function, a, x)
        compiled = yolk.jit(function)
        for _ in range(3):
            assert_same(compiled(a, x), function(a, x))
            a.data *= 2
            assert_same(compiled(a, x), function(a, x))
            a = a + scipy.sparse.eye(9, 7, k=a.nnz % 3, format="csr")

    def test_a_wrong_length_is_scipys_error(self):
        with self.assertRaises(ValueError):
            yolk.jit(of("a @ x", "a, x"))(self.matrix("csr_matrix"), normal(8))

    def test_derivatives(self):
        a = self.matrix("csr_matrix")
        self.assert_slope(lambda x: np.sum(np.tanh(a @ x)), normal(7))


class DecompositionsTest(AgreementTest):
    def test_in_a_loop(self):
        for expression in [
            "np.linalg.eigh(x.T @ x + i)[1]",
            "np.linalg.eigvalsh(x.T @ x + i)",
            "np.linalg.svd(x + i)[0]",
            "np.linalg.svd(x.T + i, full_matrices=False)[2]",
            "np.linalg.qr(x + i)[0]",
            "np.linalg.qr(x.T + i, mode='r')",
            "np.linalg.lstsq(x + i, x[:, 0] ** 2, rcond=None)[0]",
            "np.linalg.pinv(x + i)",
            "scipy.linalg.svdvals(x + i)",
            "scipy.linalg.expm(x[:4] * (i / 100))",
        ]:
            for x in normal(6, 4), normal(6, 4) + 1j * normal(4, 6).T:
                with self.subTest(expression, dtype=x.dtype):
                    self.whole(in_loop(expression, "x"), x)

    def test_a_failure_is_numpys(self):
        with self.assertRaises(np.linalg.LinAlgError):
            yolk.jit(in_loop("np.linalg.svd(x + i)[1]", "x"))(np.full((3, 3), np.nan))

    def test_a_loop_calls_back_any_other_pure_function(self):
        self.whole(in_loop("np.unwrap(x * i) + scipy.linalg.toeplitz(x)", "x"), normal(5))

    def test_derivatives(self):
        for expression in [
            "np.sum(np.linalg.eigh(x.T @ x)[1] ** 4) + np.linalg.eigvalsh(x.T @ x)[1]",
            "np.sum(np.linalg.svd(x, full_matrices=False)[0] ** 4)",
            "np.sum(np.linalg.qr(x)[0] ** 3) + np.linalg.qr(x)[1][0, 2]",
            "np.sum(np.linalg.pinv(x) ** 2) + np.linalg.pinv(x.T)[1, 2]",
            "np.sum(np.linalg.lstsq(x[:, 1:], x[:, 0], rcond=None)[0] ** 3)",
            "np.linalg.lstsq(x[:, 2:], x[:, :2], rcond=None)[1][1]",
            "np.sum(np.linalg.lstsq(x.T, x[0], rcond=None)[0] ** 3)",
            "np.sum(np.linalg.eigvalsh(x.reshape(6, 2, 2)) ** 3)",
            "np.linalg.svd(x[:3] + 1j * x[3:], compute_uv=False)[1]",
            "np.sum(abs(np.linalg.eigh(x[:4] + 1j * x[2:])[1]) ** 3)",
            "np.sum(scipy.linalg.expm(x[:4]) ** 2)",
        ]:
            with self.subTest(expression):
                self.assert_slope(of(expression), normal(6, 4))


class RepeatedValuesTest(AgreementTest):
    def test_a_function_of_a_matrix_has_its_derivative(self):
        weights, turn = normal(4, 4), np.linalg.qr(normal(4, 4))[0]

        def root(a):
            values, vectors = np.linalg.eigh(a)
            return np.sum((vectors * np.sqrt(values)) @ vectors.T * weights)

        def shrunk(a):
            u, s, vt = np.linalg.svd(a)
            return np.sum((u * np.tanh(s)) @ vt * weights)

        for function in root, shrunk:
            for a in np.eye(4), np.diag([2.0, 5, 2, 5]), turn * [1, 3, 3, 3] @ turn.T:
                self.assert_slope(function, a)


class SignalTest(AgreementTest):
    def test_convolutions(self):
        for call, mode in itertools.product(
            [
                "scipy.signal.convolve(x, k, MODE), scipy.signal.correlate(x, k, MODE)",
                "scipy.signal.convolve2d(x, k, MODE), scipy.signal.correlate2d(x, k, MODE)",
                "scipy.signal.fftconvolve(x, k, MODE)",
            ],
            ("'full'", "'same'", "'valid'"),
        ):
            with self.subTest(call, mode=mode):
                self.whole(of(call.replace("MODE", mode), "x, k"), normal(9, 12), normal(4, 3))


if __name__ == "__main__":
    unittest.main()

"""yolk.grad and its kin, against derivatives by hand and finite differences."""

import collections
import dataclasses
import functools
import inspect
import os
import pickle
import re
import sys
import unittest
from pathlib import Path

import numpy as np
import scipy.linalg
from numpy.testing import assert_allclose
from scipy import special, stats

import yolk
from tests.driver.command import CommandTest
from tests.python import random_gradients

rng = np.random.default_rng(0)
X, y, w, v = rng.normal(size=(40, 5)), rng.choice([-1.0, 1.0], 40), *rng.normal(size=(2, 5))


def differences(function, x, *rest, step=1e-6):
    """The Jacobian, from plain NumPy."""
    columns = [
        function(x + step * e, *rest) - function(x - step * e, *rest)
        for e in np.eye(x.size).reshape(-1, *x.shape)
    ]
    return np.stack(columns, -1).reshape(np.shape(columns[0]) + x.shape) / (2 * step)


def logistic(w, X, y):
    return np.logaddexp(0, -y * (X @ w)).sum()


def rosenbrock(x):
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def square(x):
    return (x * x).sum()


Pair = collections.namedtuple("Pair", "a b")


@dataclasses.dataclass(frozen=True)
class Layer:
    W: np.ndarray
    scale: float

    def loss(self, x):
        return (self.W @ x).sum() * self.scale


class ValuesTest(unittest.TestCase):
    def test_logistic_regression(self):
        for at in w, np.zeros(5):
            p = 1 / (1 + np.exp(y * (X @ at)))
            value, slope = yolk.value_and_grad(logistic)(at, X, y)
            assert_allclose(value, logistic(at, X, y))
            assert_allclose(slope, -X.T @ (y * p))
            assert_allclose(yolk.hessian(logistic)(at, X, y), X.T @ np.diag(p * (1 - p)) @ X)

    def test_code_that_assigns_to_its_arrays(self):
        def diffuse(u):
            for _ in range(3):
                u[1:-1] += 0.2 * np.diff(np.sin(u), 2)
            out = np.zeros((2, 5))
            row = out[1]
            row[:] = u
            out[0, [0, 3]] = u[:2] ** 2
            out[out < 0] *= 3
            np.add.at(row, [1, 1], u[3:])
            return np.multiply(out, u, out=out)

        before = w.copy()
        assert_allclose(yolk.jacobian(diffuse)(w), differences(diffuse, w), atol=1e-7)
        np.testing.assert_array_equal(w, before)

    def test_numpy_functions(self):
        def system(x):
            return np.outer(x, x[::-1]) + 4 * np.eye(5)

        for i, function in enumerate([
            lambda x: np.log(x[x > 0]).sum(),
            lambda x: np.linalg.norm(x) * x.std() + np.clip(x, -0.5, 0.5),
            lambda x: np.cumsum(x[np.argsort(x)] * v),
            lambda x: np.convolve(np.roll(x, 2), np.tile(x, 2)),
            lambda x: x[0] * np.exp(-x[1] * X[:, 0]) + x[2],
            lambda x: np.linalg.solve(system(x), x) * np.linalg.slogdet(system(x))[1],
            lambda x: np.linalg.inv(system(x)) * np.linalg.det(system(x)) / 100,
            lambda x: np.linalg.cholesky(system(x) @ system(x).T + np.eye(5)),
        ]):  # fmt: skip
            with self.subTest(i):
                assert_allclose(yolk.jacobian(function)(w), differences(function, w), atol=1e-6)

    def test_nested_containers(self):
        def loss(p):
            return p["layer"].loss(p["pair"].a) + p["pair"].b[0] ** 2

        slope = yolk.grad(loss)({"layer": Layer(X, 2.0), "pair": Pair(w, [3.0, None])})
        self.assertEqual((type(slope["layer"]), type(slope["pair"])), (Layer, Pair))
        assert_allclose(slope["layer"].W, np.tile(2 * w, (40, 1)))
        assert_allclose(slope["layer"].scale, (X @ w).sum())
        assert_allclose(slope["pair"].a, 2 * X.sum(0))
        self.assertEqual(slope["pair"].b, [6.0, None])

    def test_jacobians_nest_the_result_outside(self):
        found = yolk.jacobian(lambda a, b: {"p": a * b, "s": a.sum()}, (0, 1))(w, 2.0)
        assert_allclose(found["p"][0], 2 * np.eye(5))
        assert_allclose(found["p"][1], w)
        assert_allclose(found["s"][0], np.ones(5))
        self.assertEqual(found["s"][1], 0)
        (aa, ab), (ba, bb) = yolk.hessian(lambda a, b: a @ X.T @ b, (0, 1))(w, y)
        for block, want in (aa, np.zeros((5, 5))), (ab, X.T), (ba, X), (bb, np.zeros((40, 40))):
            assert_allclose(block, want)

    def test_argnums_keywords_and_aux(self):
        def f(a, b, power=1):
            return a @ b**power, {"size": len(a), "b": b + 1}

        (value, aux), (da, db) = yolk.value_and_grad(f, (0, -1), has_aux=True)(w, w, power=2)
        assert_allclose([value], [w @ w**2])
        assert_allclose([da, db, aux["b"]], [w**2, 2 * w**2, w + 1])
        self.assertEqual(aux["size"], 5)
        curvature, aux = yolk.hessian(f, 1, has_aux=True)(v, w, power=2)
        assert_allclose(curvature, np.diag(2 * v))
        assert_allclose(aux["b"], w + 1)

    def test_nesting(self):
        third = yolk.grad(yolk.grad(yolk.grad(lambda x: x**4)))
        self.assertEqual((third(2.0), third(3.0)), (48, 72))
        # The inner derivative does not see the outer variable as its own.
        self.assertEqual(yolk.grad(lambda x: x * yolk.grad(lambda z: x + z)(x))(1.0), 1)

    def test_a_float_that_is_not_finite(self):
        slope = yolk.grad(lambda x: x**3)
        assert_allclose([slope(2.0), slope(np.nan), slope(-np.inf)], [12, np.nan, np.inf])

    def test_jit_of_a_gradient_inside_a_trace(self):
        assert_allclose(yolk.jit(lambda x: yolk.jit(yolk.grad(square))(x))(w), 2 * w)

    def test_arguments_that_are_known_while_tracing(self):
        @yolk.jit
        def at_constants(x):
            return x + yolk.grad(square)(np.arange(5.0)) + yolk.grad(lambda p: 2.0**p)(0.0)

        assert_allclose(at_constants(w), w + 2 * np.arange(5) + np.log(2))

    def test_types_follow_the_argument(self):
        single = w.astype(np.float32)
        self.assertEqual(yolk.grad(logistic)(single, X, y).dtype, np.float32)
        self.assertEqual(yolk.jacobian(lambda x: X @ x)(single).dtype, np.float32)
        value, slope = yolk.value_and_grad(lambda s: (s * single).sum())(2.0)
        self.assertEqual((type(value), type(slope)), (np.float32, np.float64))

    def test_any_callable_and_what_it_reads(self):
        scale = np.ones(5)
        slope = yolk.grad(lambda x: scale @ x)
        slope(w)
        scale *= 3
        assert_allclose(slope(w), scale)
        self.assertEqual(slope.compilations, 1)
        assert_allclose(yolk.grad(np.sum)(w), np.ones(5))
        assert_allclose(yolk.grad(Layer(X, 2.0).loss)(w), 2 * X.sum(0))
        assert_allclose(yolk.grad(functools.partial(np.dot, v))(w), v)
        assert_allclose(yolk.jit(yolk.grad(yolk.jit(square)), math="strict")(w), 2 * w)
        assert_allclose(pickle.loads(pickle.dumps(yolk.grad(square)))(w), 2 * w)

    def test_numpy_may_run_off_the_path(self):
        slope = yolk.grad(lambda x, c: ((x * np.median(c)).sum(), np.sort(x)), has_aux=True)
        assert_allclose(slope(w, v), [np.full(5, np.median(v)), np.sort(w)])


class StructureTest(unittest.TestCase):
    """At these sizes, a square that should not be there would not fit in memory."""

    def test_a_product_does_not_form_the_hessian(self):
        x, u = rng.normal(size=(2, 1_000_000))
        slope = yolk.grad(rosenbrock)
        want = (slope(x + 1e-6 * u) - slope(x - 1e-6 * u)) / 2e-6
        both = yolk.jit(
            lambda x, u: (yolk.hessian(rosenbrock)(x) @ u, u @ yolk.hessian(rosenbrock)(x))
        )
        assert_allclose(both(x, u), [want, want], atol=1e-3)

    def test_nor_does_it_form_a_damped_one(self):
        def damped(x, u, c):
            H = yolk.hessian(rosenbrock)(x)
            return (c * np.eye(len(x)) - (H + H.T) / 2) @ u

        x, u = rng.normal(size=(2, 1_000_000))
        product = yolk.jit(lambda x, u: yolk.hessian(rosenbrock)(x) @ u)
        assert_allclose(yolk.jit(damped)(x, u, 0.3), 0.3 * u - product(x, u), atol=1e-9)

    def test_products_with_a_jacobian_from_every_side(self):
        def field(A):
            return np.sin(A @ X.T)[:, ::2] * A[0, 0]

        def products(J, A, B):
            return (
                np.tensordot(J, A),
                np.einsum("ijkl,ij", -2 * J + 1, B),
                np.einsum("ijkl,blk->jbi", J, np.stack([A.T, A.T**2])),
                np.einsum("ijkl,jl->ik", J, X[:20]),
            )

        A, B = rng.normal(size=(4, 5)), rng.normal(size=(4, 20))
        found = yolk.jit(lambda A, B: products(yolk.jacobian(field)(A), A, B))(A, B)
        for got, want in zip(found, products(differences(field, A), A, B), strict=True):
            assert_allclose(got, want, atol=1e-6)

    def test_a_jacobian_starts_from_its_smaller_end(self):
        t = np.linspace(0, 1, 1_000_000)
        tall = yolk.jacobian(lambda p: np.cumsum(p[0] * t + p[1]))(np.ones(2))
        assert_allclose(tall, np.stack([t, np.ones_like(t)], 1).cumsum(0))
        wide = yolk.jacobian(lambda x: np.cumsum(x)[[2, -1]])(t)
        assert_allclose(wide, [np.arange(len(t)) <= 2, np.ones_like(t)])

    def test_the_logistic_hessian_is_one_product(self):
        program = yolk.hessian(logistic).toy(w, X, y)
        self.assertNotRegex(program, "eye|diag")
        self.assertEqual(len(re.findall("@|einsum", program)), 2, program)


class ErrorsTest(unittest.TestCase):
    def assert_refused(self, pattern, function, *args):
        """The error names the line of `function` that ends in a comment, or else its first."""
        lines, first = inspect.getsourcelines(function)
        line = first + next((i for i, text in enumerate(lines) if "# here" in text), 0)
        place = f"{re.escape(os.path.basename(__file__))}:{line}: "  # noqa: PTH119
        with self.assertRaisesRegex(yolk.Error, f"{place}.*{pattern}"):
            function(*args)

    def test_a_result_that_is_no_scalar(self):
        @yolk.jit
        def step(x):
            return x - yolk.grad(np.tanh)(x)  # here

        self.assert_refused(r"float scalar, but .* of shape \(5,\)", step, w)
        self.assert_refused("float scalar, but .* type tuple", yolk.grad(lambda x: (x, x)), 1.0)
        self.assert_refused("float scalar, but .*int64", yolk.grad(lambda x: x.argmax()), w)
        self.assert_refused("must return a pair", yolk.grad(square, has_aux=True), w)

    def test_an_argument_that_is_no_float(self):
        self.assert_refused("argument 0 is an array of int64", yolk.grad(square), np.arange(3))
        self.assert_refused("argument 0 holds a value of type int", yolk.grad(square), [1.0, 2])
        with self.assertRaisesRegex(TypeError, "there are 1 positional"):
            yolk.grad(square, 1)(w)
        with self.assertRaisesRegex(ValueError, "twice"):
            yolk.grad(square, (0, -1))(w)

    def test_a_path_through_numpy(self):
        def spread(x):
            middle = np.nanmedian(2 * x)  # here
            return square(x - middle)

        self.assert_refused("goes through np.nanmedian", yolk.grad(spread), w)

    def test_what_cannot_be_traced_has_no_derivative(self):
        def rounds(x):
            return x.astype("g").sum()  # here

        def through_text(x):
            return x.sum() * float(f"{x[0]:.3f}")  # here

        self.assert_refused("float128", yolk.grad(rounds), w)
        self.assert_refused("goes through format", yolk.grad(through_text), w)

    def test_a_slice_may_end_where_the_data_says(self):
        slope = yolk.grad(lambda x: (x[: x.argmax()] ** 2).sum())
        np.testing.assert_array_equal(slope(np.array([1.0, 2, 5, 3])), [2, 4, 0, 0])

    def test_numpy_raises_its_own_errors(self):
        with self.assertRaises(IndexError):
            yolk.grad(lambda x, i: x[i].sum())(w, np.array([7]))
        with self.assertRaisesRegex(ValueError, "broadcast"):
            yolk.grad(lambda x: (x * y).sum())(w)
        with self.assertRaisesRegex(np.linalg.LinAlgError, "singular"):
            yolk.grad(lambda a: np.linalg.slogdet(a)[1])(np.zeros((2, 2)))


def stepped(p, u, steps):
    for _ in range(steps):
        u = u + p[0] * np.tanh(np.roll(u, 1) - p[1] * u)
    return np.sum(u * u)


def settled(p):
    if p[1] <= 0:
        return np.inf
    x = p[0]
    while abs(x * x - p[1]) > 1e-14:
        x = (x + p[1] / x) / 2
    return x * np.log(p[1])


def slopes(function, p, step=1e-6):
    return np.array([function(p + h) - function(p - h) for h in step * np.eye(len(p))]) / (2 * step)


class ControlTest(unittest.TestCase):
    def test_random_functions(self):
        self.assertGreater(sum(map(random_gradients.check, range(40))), 35)

    def test_a_long_loop_stays_a_loop_at_any_count(self):
        p, u = np.array([0.01, 0.7]), np.linspace(-1, 1, 50)
        slope = yolk.grad(stepped)
        for steps in 2000, 1500, 3000, 2:
            want = slopes(lambda p, steps=steps: stepped(p, u, steps), p, 1e-8)
            assert_allclose(slope(p, u, steps), want, rtol=1e-5)
        self.assertEqual(slope.compilations, 2)
        self.assertLess(len(slope.toy(p, u, 2000).splitlines()), 150)

    def test_large_states_are_kept_at_checkpoints(self):
        p, u = np.array([0.001, 0.7]), np.sin(np.arange(9000.0))
        slope, fast = yolk.grad(stepped), yolk.jit(stepped)
        want = slopes(lambda p: fast(p, u, 2025), p, 1e-8)
        assert_allclose(slope(p, u, 2025), want, rtol=1e-5)
        rows = re.findall(r"\[(\d+),9000\]", slope.toy(p, u, 2025))
        self.assertEqual(max(map(int, rows)), 47)

    def test_a_write_of_one_row_saves_one_row(self):
        def unrolled_network(U, xs):
            states = np.zeros((len(xs) + 1, len(U)))
            for t in range(len(xs)):
                states[t + 1] = np.tanh(U @ states[t] + xs[t])
            return np.sum(states**2)

        U, xs = rng.normal(size=(30, 30)) / 9, rng.normal(size=(1100, 30))
        slope, d = yolk.grad(unrolled_network), rng.normal(size=(30, 30))
        want = slopes(lambda h: unrolled_network(U + h * d, xs), np.zeros(1))
        assert_allclose(np.sum(slope(U, xs) * d), want[0], rtol=1e-6)
        self.assertNotIn(",1101,30]", slope.toy(U, xs))
        self.assertIn("are done for all turns after it", slope.explain(U, xs))

    def test_a_path_that_is_not_taken_contributes_nothing(self):
        slope = yolk.value_and_grad(settled)
        value, gradient = slope(np.array([1.0, -2.0]))
        self.assertEqual((value, list(gradient)), (np.inf, [0, 0]))
        p = np.array([1.0, 2.0])
        assert_allclose(slope(p)[1], slopes(settled, p), atol=1e-8)

    def test_nor_does_an_invariant_that_no_turn_computes(self):
        def guarded(p, turns):
            s = p[0]
            for _ in range(turns):
                if p[1] > 0:
                    s = np.sqrt(p[1]) * np.cos(s)
                    if s > 0.5:
                        continue
                s += p[0]
            for _ in range(int(p[1] + 2)):
                s += np.log(p[1])
            return s

        slope = yolk.jit(yolk.grad(guarded), unroll=0)
        for p in np.array([[1.0, -2.5], [1.0, 2.5]]):
            assert_allclose(slope(p, 5), slopes(lambda p: guarded(p, 5), p), atol=1e-7)

    def test_second_derivatives(self):
        u = np.linspace(-1, 1, 5)
        for function in settled, lambda p: stepped(p / 100, u, 1100):
            p = np.array([1.0, 2.0])
            want = slopes(yolk.grad(function), p)
            assert_allclose(yolk.hessian(function)(p), want, rtol=1e-5, atol=1e-7)

    def test_a_loop_that_prints_or_grows_is_unrolled(self):
        def grows(p):
            x = p
            for _ in range(30):
                x = np.concatenate([np.sin(x), p[:1]])
            return x.sum()

        def reports(p):
            y = stepped(p, np.ones(3), 40)
            sys.getrefcount(None)
            return y * y

        p = np.array([0.01, 0.7])
        for function in grows, reports:
            assert_allclose(yolk.grad(function)(p), slopes(function, p, 1e-7), rtol=1e-5)


class StatisticsTest(unittest.TestCase):
    def test_values_and_slopes(self):
        data, counts, M = rng.normal(size=(9, 2)), rng.poisson(3, 9), rng.normal(size=(5, 3))
        S, linalg = M.T @ M, np.linalg
        for name, f in {
            "sort": lambda p: np.sort(M * p, 0)[-2:].sum() + np.sort(M * p, None)[3],
            "median": lambda p: np.median(M * p, 1) @ M[:, 0] + np.median(data * p[0]),
            "quantile": lambda p: np.quantile(M * p, 0.3) * np.percentile(M * p, 90, 0)[1],
            "gammaln": lambda p: special.gammaln(counts + p[0]).sum() + special.betaln(*p[1:]),
            "expm": lambda p: scipy.linalg.expm(M[:3] * p * 4)[0].sum(),
            "eigvalsh": lambda p: linalg.eigvalsh(S * p) @ M[0] + linalg.eigvalsh(S * p, "U")[0],
            "eigh": lambda p: np.sum(linalg.eigh(S + np.diag(p))[1] ** 2 * S),
            "singular values": lambda p: linalg.svd(M * p, compute_uv=False) @ M[1],
            "left vectors": lambda p: np.sum(linalg.svd(M * p, False)[0] ** 2 * M),
            "right vectors": lambda p: np.sum(linalg.svd((M * p).T, False)[2] ** 2 * M.T),
            "qr": lambda p: np.sum(linalg.qr(M + p)[0] * M) + linalg.qr(M + p)[1].sum(),
            "lstsq": lambda p: linalg.lstsq(np.sin(M * p), M @ p**2, None)[0] @ p,
            "least norm": lambda p: linalg.lstsq(np.sin(M * p).T, p, None)[0] @ M[:, 0],
            "t": lambda p: stats.t.logpdf(data, 3 + p[0], p[1], p[2]).sum(),
            "gamma": lambda p: stats.gamma.logpdf(abs(data), p[0], scale=p[1]).sum(),
            "beta": lambda p: stats.beta.logpdf(np.sin(data) ** 2, p[0], p[2]).sum(),
            "lognorm": lambda p: stats.lognorm.logpdf(abs(data), p[0], scale=p[1]).sum(),
            "expon": lambda p: stats.expon.logpdf(abs(data), -p[0], p[1]).sum(),
            "laplace": lambda p: stats.laplace.logpdf(data, p[0], p[1]).sum(),
            "poisson": lambda p: stats.poisson.logpmf(counts, p[2]).sum(),
            "normal": lambda p: stats.multivariate_normal.logpdf(M, p, S + np.diag(p)).sum(),
        }.items():
            with self.subTest(name):
                p = np.array([0.7, 1.3, 2.9])
                value, gradient = yolk.value_and_grad(f)(p)
                assert_allclose(value, f(p), rtol=1e-11)
                assert_allclose(gradient, slopes(f, p), rtol=1e-5, atol=1e-6)

    def test_a_point_outside_the_support(self):
        f = yolk.value_and_grad(lambda a: stats.gamma.logpdf(np.array([-1.0, 2.0]), a).max())
        assert_allclose(f(3.0), (stats.gamma.logpdf(2, 3), np.log(2) - special.digamma(3)))

    def test_repeated_eigenvalues(self):
        slope = yolk.grad(lambda d: np.sum(np.linalg.eigvalsh(np.diag(d)) ** 2))
        assert_allclose(slope(np.ones(3)), 2)

    def test_a_decomposition_has_no_second_derivative(self):
        with self.assertRaisesRegex(yolk.Error, "derivatives_test.py:.*np.linalg.eigvalsh"):
            yolk.hessian(lambda d: np.linalg.eigvalsh(np.outer(d, d))[-1])(np.arange(3.0))


class ManualTest(CommandTest):
    def run_python(self, *arguments):
        package = str(Path("python").absolute())
        return self.start(sys.executable, "-B", *arguments, PYTHONPATH=package)[0]

    def test_the_example_finds_one_optimum_in_three_ways(self):
        printed = self.run_python(str(Path("examples/fit_logistic.py").absolute()))
        losses = re.findall(r"loss (\S+) .* within 0\.[01]", printed)
        self.assertEqual(losses, losses[:1] * 3, printed)
        self.assertEqual(len(losses), 3)

    def test_the_example_recovers_the_constants_of_an_equation(self):
        printed = self.run_python(str(Path("examples/fit_equation.py").absolute()))
        self.assertIn("fitted [1.1 0.9 0.7 1.2]", printed)

    def test_the_manuals_gradient_forms_no_square(self):
        (code,) = re.findall("```python\n(.*?)```", Path("docs/derivatives.md").read_text(), re.S)
        names = {}
        source = self.run_python("-c", code)
        exec(source, names)
        self.assertNotIn("A @ B", source)
        A, B, W, x = (
            rng.normal(size=s) / 30 for s in [(1024, 8), (8, 1024), (1024, 1024), (32, 1024)]
        )
        whole = x.T @ np.cosh(x @ (W + A @ B)) ** -2
        dA, dB = names["grad_loss"](A, B, W, x)
        assert_allclose(dA, whole @ B.T, atol=1e-10)
        assert_allclose(dB, A.T @ whole, atol=1e-10)

"""`numpy.linalg` and SciPy's solves under `yolk.jit`: values, errors and accuracy."""

import unittest

import numpy as np
from numpy.linalg import LinAlgError, cholesky, det, inv, matrix_power, slogdet, solve

import yolk

try:
    from scipy import linalg as scipy_linalg
except ImportError:
    scipy_linalg = None


def normal(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape)


def definite(*shape):
    root = normal(*shape, shape[-1])
    return root @ root.swapaxes(-1, -2) / shape[-1] + np.eye(shape[-1])


def conditioned(rows, columns, condition):
    """A matrix whose singular values fall evenly from 1 to 1 / `condition`."""
    rank = min(rows, columns)
    left, right = (np.linalg.qr(normal(n + i, rank)[:n])[0] for i, n in enumerate((rows, columns)))
    return left * np.geomspace(1, 1 / condition, rank) @ right.T


def eliminate(a, b):
    """A solve and the logarithm of the determinant, in extended precision."""
    n = len(a)
    rows = np.column_stack([a, b]).astype(np.longdouble)
    size = 0
    for k in range(n):
        pivot = k + np.abs(rows[k:, k]).argmax()
        rows[[k, pivot]] = rows[[pivot, k]]
        size += np.log(np.abs(rows[k, k]))
        rows[k] /= rows[k, k]
        others = np.arange(n) != k
        rows[others] -= np.outer(rows[others, k], rows[k])
    return rows[:, n], size


class LinalgTest(unittest.TestCase):
    def check(self, function, *args):
        """It is compiled whole, and agrees with the plain call, as does its NumPy source."""
        compiled = yolk.jit(function)
        names = {"np": np}
        exec(compiled.numpy(*args), names)
        pasted = names.get(function.__name__) or names["function"]
        self.assertNotIn("Left to NumPy", compiled.explain(*args))
        want = function(*args)
        for got in compiled(*args), pasted(*args):
            pairs = zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]
            for ours, theirs in pairs:
                self.assertEqual((ours.shape, ours.dtype), (theirs.shape, theirs.dtype))
                tolerance = 1e4 * np.finfo(np.result_type(theirs, np.float32)).eps
                np.testing.assert_allclose(ours, theirs, 0, tolerance * np.abs(theirs).max())
        self.assertEqual(compiled.fallbacks, 0)

    def test_values(self):
        single = np.float32
        cases = {
            "a vector": (lambda a, b: solve(a, b), normal(7, 7), normal(7)),
            "batches broadcast": (lambda a, b: solve(a, b), definite(3, 1, 4), normal(1, 2, 4, 5)),
            "f32": (lambda a: inv(a) @ a[:2], definite(2, 5).astype(single)),
            "integers": (
                lambda a: (inv(a), det(a), matrix_power(a, 5)),
                np.array([[1, 2], [3, 4]]),
            ),
            "a known matrix": (lambda b: solve([[0.0, 2.0], [3.0, 1.0]], b), normal(2)),
            "signs": (lambda a: (*slogdet(a), det(a)), normal(20, 3, 3)),
            "powers": (lambda a: (matrix_power(a, -3), matrix_power(a, 0)), definite(2, 3)),
            "from the right": (lambda a, b: b @ inv(a), definite(50), normal(3, 4, 50)),
            "a factor": (lambda a, b: solve(cholesky(a).T, b), definite(60), normal(60, 3)),
            "Kronecker": (
                lambda a, b, y: solve(np.kron(a, b), y),
                *(definite(9), definite(8), normal(72)),
            ),
        }
        for name, (function, *args) in cases.items():
            with self.subTest(name):
                self.check(function, *args)

    def test_slogdet_has_numpys_class(self):
        self.assertIs(type(yolk.jit(lambda a: slogdet(a))(np.eye(2))), type(slogdet(np.eye(2))))

    @unittest.skipIf(scipy_linalg is None, "SciPy is not installed")
    def test_scipy(self):
        def solves(a, b):
            return (
                scipy_linalg.cho_solve(scipy_linalg.cho_factor(a), b),
                scipy_linalg.cho_solve(scipy_linalg.cho_factor(a, lower=True), b),
                scipy_linalg.solve_triangular(a, b, "T", lower=True, unit_diagonal=True),
                scipy_linalg.solve_triangular(a, b, check_finite=False),
                scipy_linalg.solve(a, b, assume_a="pos"),
                scipy_linalg.solve(a, b, transposed=True),
                scipy_linalg.cholesky(a),
                scipy_linalg.inv(a),
            )

        a = definite(40) + np.tril(normal(40, 40), -1) / 100
        self.check(solves, a, normal(40, 3))
        with self.assertRaisesRegex(ValueError, "infs or NaNs"):
            yolk.jit(solves)(a, np.full((40, 3), np.nan))

    def test_a_singular_matrix_raises_however_it_is_regrouped(self):
        x = normal(8, 90)
        x[:, 3] = 0
        d = np.arange(90.0)[::-1] * (np.arange(90) != 3)
        cases = {
            "a Gram matrix": lambda x, d: inv(x[:, :5].T @ x[:, :5]) @ d[:5],
            "push-through": lambda x, d: inv(x.T @ x + d[3] * np.eye(90)) @ x.T @ d[:8],
            "Woodbury": lambda x, d: solve(x.T @ x + np.diag(d), d),
            "a diagonal": lambda x, d: x @ inv(np.diag(d)),
            "a corner of one": lambda x, d: inv(np.diag(d) * 2)[:3, :3],
            "a triangle": lambda x, d: solve(np.tril(x[:, :8]), x),
            "no factor": lambda x, d: cholesky(-np.diag(d)) @ d,
        }
        for name, function in cases.items():
            with self.subTest(name), self.assertRaises(LinAlgError):
                yolk.jit(function)(x, d)

    def test_no_rewrite_hides_a_singular_matrix(self):
        cases = {
            "the inverse of an inverse": lambda a: inv(inv(a)),
            "a solve with an inverse": lambda a: solve(inv(a), a[0]),
            "the sign of an inverse": lambda a: slogdet(inv(a))[0],
        }
        for name, function in cases.items():
            for math in "checked", "fast":
                with self.subTest(name, math=math), self.assertRaises(LinAlgError):
                    yolk.jit(function, math=math)(np.ones((60, 60)))

    def test_a_pivot_that_nearly_cancels_is_judged_as_in_numpy(self):
        def raises(function, a):
            try:
                function(a)
            except LinAlgError:
                return True
            return False

        rng = np.random.default_rng(0)
        for function in (lambda a: inv(a)), (lambda a: cholesky(a @ a.T)):
            compiled, outcomes = yolk.jit(function), []
            for _ in range(100):
                a = rng.integers(-9, 9, (3, 2)) @ rng.integers(-9, 9, (2, 3)) * 1.0
                outcomes.append(raises(function, a))
                self.assertEqual(raises(compiled, a), outcomes[-1], a)
            self.assertEqual(set(outcomes), {False, True})

    def test_f32_is_computed_in_f64(self):
        root = conditioned(40, 40, 300)
        a, b = (root @ root.T).astype(np.float32), normal(40).astype(np.float32)

        def everything(a, b):
            return solve(a, b), inv(a), cholesky(a), slogdet(a)[1], matrix_power(a, -1)

        for ours, theirs in zip(yolk.jit(everything)(a, b), everything(a, b), strict=True):
            self.assertEqual(ours.dtype, np.float32)
            np.testing.assert_allclose(ours, theirs, rtol=3e-7)

    def test_a_singular_matrix_has_cofactors(self):
        def cofactors(a):
            minor = lambda i, j: np.delete(np.delete(a, i, 0), j, 1)  # noqa: E731
            return np.array(
                [[(-1) ** (i + j) * det(minor(i, j)) for j in range(3)] for i in range(3)]
            )

        slope, curvature = yolk.grad(lambda a: det(a)), yolk.hessian(lambda a: det(a))
        steps = np.eye(9).reshape(9, 3, 3)
        for a in (
            np.arange(1.0, 10).reshape(3, 3),
            np.ones((3, 3)),
            np.diag([2.0, 0, 3]),
            0 * steps[0],
        ):
            np.testing.assert_allclose(slope(a), cofactors(a), atol=1e-13)
            changes = [cofactors(a + step) - cofactors(a) for step in steps]
            np.testing.assert_allclose(curvature(a).reshape(9, 3, 3), changes, atol=1e-5)

    def assert_promise(self, compiled, args, exact):
        def error(result):
            return np.abs(result - exact).max() / np.abs(exact).max()

        written = error(compiled.__wrapped__(*args))
        if written < 1e-3:
            self.assertLess(error(compiled(*args)), 100 * max(written, np.finfo(float).eps))

    def test_ridge_keeps_the_promise(self):
        for rows, columns in (200, 40), (12, 150):

            @yolk.jit
            def ridge(x, y, shift):
                return inv(x.T @ x + shift * np.eye(x.shape[1])) @ x.T @ y

            for condition in 1e2, 1e6, 1e10, 1e14:
                with self.subTest(rows=rows, condition=condition):
                    x, y = conditioned(rows, columns, condition**0.5), normal(rows)
                    shift, wide = 1 / condition, x.astype(np.longdouble)
                    exact = eliminate(wide.T @ wide + shift * np.eye(columns), y @ wide)[0]
                    self.assert_promise(ridge, (x, y, shift), exact)

    def test_woodbury_keeps_the_promise_and_falls_back(self):
        solved = yolk.jit(lambda w, d, b: solve(w @ w.T + np.diag(d), b))
        logarithm = yolk.jit(lambda w, d, b: slogdet(w @ w.T + np.diag(d))[1])
        w, b = normal(120, 6) / 4, normal(120)
        wide = w.astype(np.longdouble)
        for small in 1, 1e-3, 1e-6, 1e-10, 1e-14:
            for count in 1, 6, 120:
                with self.subTest(small=small, count=count):
                    d = np.linspace(1, 2, 120)
                    d[:count] *= small
                    exact = eliminate(wide @ wide.T + np.diag(d), b)
                    self.assert_promise(solved, (w, d, b), exact[0])
                    self.assert_promise(logarithm, (w, d, b), exact[1])
            fallbacks = solved.fallbacks, logarithm.fallbacks
            self.assertEqual(fallbacks == (0, 0), small == 1, fallbacks)

    def test_small_variances_keep_their_digits(self):
        def joseph(prior, h, noise):
            p, r = np.diag(prior) + 0 * h.T @ h, noise * np.eye(len(h))
            gain = p @ h.T @ inv(h @ p @ h.T + r)
            rest = np.eye(len(p)) - gain @ h
            return rest @ p @ rest.T + gain @ r @ gain.T

        forms = {
            "information": lambda prior, h, noise: inv(np.diag(1 / prior) + h.T @ h / noise),
            "Joseph": joseph,
        }
        prior, h = np.linspace(5e5, 1e6, 200), np.eye(200)[:6]
        for name, form in forms.items():
            compiled = yolk.jit(form)
            for noise in 1e-8, 1e2:
                with self.subTest(name, noise=noise):
                    want = 1 / (1 / prior + h.sum(0) / noise)
                    np.testing.assert_allclose(np.diag(compiled(prior, h, noise)), want, rtol=1e-14)

    def test_a_transposed_solve_keeps_its_tail(self):
        def visits(a, start):
            return solve(a.T, start), solve(a, start)

        steps = np.diag(np.full(119, 0.1), 1) + np.diag(np.full(119, 0.8), -1)
        a = np.eye(120) - 0.99 * (steps + np.diag(1 - steps.sum(1)))
        start = np.eye(120)[0]
        np.testing.assert_allclose(yolk.jit(visits)(a, start), visits(a, start), rtol=1e-11)

    def test_a_nearly_symmetric_matrix_keeps_its_small_elements(self):
        a = np.eye(100) + 1e-3
        a[:2, 2:] = a[2:, :2] = 0
        a[0, 1], a[1, 0] = 1e-16, 3e-16
        b = np.eye(100)[:, :2]
        np.testing.assert_allclose(yolk.jit(lambda a, b: solve(a, b))(a, b), solve(a, b))

    def test_skipped_zeros_still_spread_a_nan(self):
        n, small = 200, np.ones((4, 4))

        def once_in_a_loop(x):
            for i in range(2000):
                x = np.eye(n) @ x if i == 7 else x
            return x

        x = np.ones((n, n))
        x[5, 7] = np.nan
        for f in (
            lambda x: np.eye(n) @ x > 0,
            lambda x: np.pad(small, (0, n - 4)) @ x,
            lambda x: np.trace(np.diag(x[0]) @ x),
            once_in_a_loop,
        ):
            np.testing.assert_array_equal(yolk.jit(f)(x), f(x))

    def test_data_that_a_low_rank_model_fits_fails_no_guard(self):
        solved = yolk.jit(lambda w, noise, y: solve(w @ w.T + noise**2 * np.eye(len(w)), y))
        w = normal(150, 5)
        wide = w.astype(np.longdouble)
        for noise in 1e-1, 1e-3, 1e-5:
            y = w @ normal(5) + noise * normal(150)
            exact = eliminate(wide @ wide.T + noise**2 * np.eye(150), y)[0]
            self.assert_promise(solved, (w, noise, y), exact)
        self.assertEqual(solved.fallbacks, 0)

    def test_the_small_side_may_not_square_a_condition_number(self):
        hat = yolk.jit(lambda w, shift: w.T @ solve(w @ w.T + shift * np.eye(len(w)), w))
        for condition in 1, 1e3, 1e5:
            w, shift = conditioned(90, 4, condition), 0.1 / condition**2
            wide = w.astype(np.longdouble)
            matrix = wide @ wide.T + shift * np.eye(90)
            exact = wide.T @ np.transpose([eliminate(matrix, column)[0] for column in wide.T])
            self.assert_promise(hat, (w, shift), exact)
            self.assertEqual(hat.fallbacks > 0, condition > 1)

    def test_a_general_solve_keeps_the_promise(self):
        compiled = yolk.jit(lambda a, b, c: inv(a) @ b @ c)
        b, c = normal(70, 9), normal(9)
        for condition in 1e2, 1e6, 1e10, 1e14:
            a = conditioned(70, 70, condition)
            exact = eliminate(a, b.astype(np.longdouble) @ c)[0]
            self.assert_promise(compiled, (a, b, c), exact)
        self.assertEqual(compiled.fallbacks, 0)


if __name__ == "__main__":
    unittest.main()

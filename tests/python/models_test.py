"""Corners of NumPy's and SciPy's functions that the sweep is unlikely to come upon."""

import warnings

import numpy as np
from scipy import linalg, special

import yolk
from tests.python import sweep
from tests.python.agreement import AgreementTest, assert_same

RARE_CALLS = """
    np.clip(x, 0, 1, out=y, where=m)
    x.clip(0, 1, y, where=m)
    np.add.accumulate(x, out=np.zeros(x.shape, int))
    np.add.reduce(x, out=np.zeros((2, *x.shape[1:])))
    np.concatenate([x[1:], x[:1]], out=x)
    np.ptp(x, 0, out=x[0])
    np.einsum('...->...', x, dtype=x.dtype).fill(0)
    np.delete(np.outer(v, w), [0, 2], 1).ravel('K')
    (x.flat == 0, x.flat < y.ravel(), np.sum(x.flat != 0))
    scipy.integrate.trapezoid(x, dx=y[1:, :1], axis=0)
    scipy.integrate.cumulative_trapezoid(x, dx=y[1:], axis=0)
    np.correlate(v, np.where(w > 1, np.nan, w), 'full')
    (np.sort(x), np.flip(np.median(np.stack([x, y], -1), -1)))
    np.gradient(x, u, axis=-1, edge_order=2)
    np.gradient(x / m, edge_order=2)
    np.linalg.multi_dot([x, A, B, B.T, np.where(v > 1, np.inf, v)])
    np.sum([x, y], 0, keepdims=np._NoValue)
"""


class ModelsTest(AgreementTest):
    def test_rare_calls(self):
        for call in RARE_CALLS.strip().splitlines():
            for seed in range(12):
                with self.subTest(call.strip(), seed=seed):
                    sweep.check(call.strip(), seed)

    def test_numpy_is_not_asked_at_the_full_size(self):
        tall = np.broadcast_to(1.0, (10**6, 2))
        # The square would take eight terabytes.
        source = yolk.jit(lambda x: np.trace(np.dot(x, x.T))).toy(tall)
        self.assertNotIn("Left to NumPy", source)

    def test_scipy_checks_its_matrix(self):
        solvers = [linalg.solve, lambda a, b: linalg.solve(a, b, assume_a="pos")]
        for solver in *solvers, lambda a, b: linalg.inv(a) @ b:
            function = lambda a, b, solver=solver: solver(a, b)  # noqa: E731
            jitted = yolk.jit(function)
            for a in linalg.hilbert(12), linalg.hilbert(12) + np.eye(12):
                for scale in np.ones(12), 1e-9 ** np.linspace(0, 1, 12):
                    scaled = a * scale * scale[:, None]
                    self.assertEqual(warnings_of(jitted, scaled), warnings_of(function, scaled))
            a[0, 5] = np.inf
            self.assertRaises(ValueError, jitted, a, np.ones(12))

    def test_the_slope_in_a_weight_of_zero(self):
        slope = yolk.grad(lambda b, a: special.logsumexp(a, b=b), argnums=(0, 1))
        a, b = np.array([0.3, -1.0, 0.8]), np.array([1.5, 1.0, 0.0])
        share = np.exp(a) / (b @ np.exp(a))
        assert_same(slope(b, a), (share, b * share))

    def test_a_weighted_logsumexp_keeps_its_digits(self):
        jitted = yolk.jit(lambda a, b: special.logsumexp(a, b=b))
        for a, b, expected in [
            ([0, -50], [1, 2], 2 * np.exp(-50)),
            ([0, 9000], [1e-30, 0], np.log(1e-30)),
            ([1, np.nan], [1, 0], 1),
        ]:
            np.testing.assert_allclose(jitted(np.array(a, float), np.array(b, float)), expected)


def warnings_of(solve, a):
    with warnings.catch_warnings(record=True, action="always") as seen:
        solve(a, np.ones(len(a)))
    return [warning.category for warning in seen]

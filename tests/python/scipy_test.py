"""SciPy's functions that are compiled, and its objects between compiled parts."""

import itertools
import warnings

import numpy as np
from scipy import integrate, interpolate, linalg, ndimage, signal, sparse, spatial, stats
from scipy.sparse.linalg import splu, spsolve
from scipy.spatial.distance import cdist

import yolk
from tests.python.agreement import AgreementTest, assert_same, compiled_only, uniform


class FunctionsTest(AgreementTest):
    def assert_compiled(self, function, *args):
        jitted = yolk.jit(function, threads=1)
        self.agree(function, *args, jitted=jitted)
        self.assertEqual(jitted._engine.plain_calls, 0)
        self.assertNotIn("Left to", jitted.toy(*args))

    def test_convolve2d(self):
        ways = list(itertools.product(["full", "same", "valid"], ["fill", "wrap", "symm"]))
        for kernel in uniform(3, 2), np.array([[1, -2, 0, 4]]):
            self.assert_compiled(
                lambda x, k: [signal.convolve2d(x, k, *way, fillvalue=2) for way in ways],
                uniform(5, 6, dtype="f4"),
                kernel,
            )

    def test_image_filters(self):
        def filters(x, weights):
            modes = "reflect", "mirror", "nearest", "wrap", "constant"
            return [ndimage.convolve(x, weights, mode=mode, cval=3) for mode in modes] + [
                ndimage.correlate(x, weights),
                ndimage.correlate(x[0], [1, 0, -1, 2]),
            ]

        image, weights = uniform(6, 7, dtype="f4"), uniform(3, 4)
        image[0, 2], weights[1] = np.nan, 0
        self.assert_compiled(filters, image, weights)

    def test_integrals(self):
        self.assert_compiled(
            lambda y, x: [
                integrate.cumulative_trapezoid(y, x, axis=0, initial=0),
                integrate.cumulative_trapezoid(y, dx=0.5),
                integrate.cumulative_trapezoid(y, y),
            ],
            uniform(4, 3),
            uniform(4),
        )

    def test_the_normal_distribution(self):
        def normal(x, scale):
            d = stats.norm
            return d.cdf(x), d.sf(x, 1, scale), d.pdf(x, scale=scale), d.logpdf(x[0], loc=2)

        self.assert_compiled(normal, np.array([0.3, -9, np.inf, 2]), np.array([2, 1, 3, -1]))

    def test_matrices(self):
        self.assert_compiled(
            lambda a, b: [
                *[cdist(a, b, metric) for metric in ("euclidean", "sqeuclidean", "cityblock")],
                linalg.block_diag(a, b[0], 2),
                linalg.norm(b[0]),
                linalg.norm(b, axis=1),
            ],
            uniform(4, 3, dtype="f4"),
            uniform(2, 3),
        )
        self.agree(lambda x: linalg.norm(x), np.full(3, 1e200))

    def test_the_slope_of_a_table(self):
        slope = yolk.grad(lambda x, y: np.interp(x, [0, 1, 3], y).sum(), (0, 1))
        by_x, by_y = slope(np.array([-1, 0.25, 2]), np.array([0.0, 4, 5]))
        assert_same((by_x, by_y), (np.array([0, 4, 0.5]), np.array([1.75, 0.75, 0.5])))


class ObjectsTest(AgreementTest):
    def agree_twice(self, function, *args):
        jitted = yolk.jit(function, threads=1)
        self.agree(function, *args, jitted=jitted)
        self.agree(function, *[x * 1.25 if x.dtype == float else x for x in args], jitted=jitted)
        self.assertEqual((jitted.compilations, jitted._engine.plain_calls), (1, 0))

    def test_an_operator_made_from_constants(self):
        def diffuse(u):
            laplacian = sparse.diags([1.0, -2, 1], [-1, 0, 1], shape=(6, 6), format="lil")
            laplacian[0, 0] = -1
            laplacian = laplacian.tocsc()
            laplacian *= 0.1
            laplacian.data[1] += 1
            factors = splu(sparse.identity(laplacian.shape[0], format="csc") - laplacian)
            return factors.solve(u + laplacian @ u), u @ laplacian.T

        self.agree_twice(diffuse, uniform(6))

    def test_an_operator_made_from_arrays(self):
        def solve(k, rows):
            coupling = sparse.coo_matrix((k, (rows, rows[::-1])), shape=(4, 4)).tocsr()
            A = sparse.diags(k + 9) + 2 * coupling.T
            return spsolve(A.tocsc(), np.sin(k)) * A.diagonal(), A.shape

        self.agree_twice(solve, uniform(4), np.array([0, 2, 1, 3]))

    def test_fits(self):
        def fits(x, y):
            x = x.cumsum()
            spline, line = interpolate.CubicSpline(x, y), np.poly1d(np.polyfit(x, y, 2))
            _, nearest = spatial.cKDTree(x[:, None]).query(y[:, None] * 4)
            return spline.derivative()(y) * y, line(x) - y, x[nearest]

        self.agree_twice(fits, uniform(7), uniform(7) ** 2)

    def test_each_call_returns_its_own_object(self):
        jitted, x = yolk.jit(lambda x: (sparse.diags(x * 2), sparse.eye(3).tocsr())), uniform(3)
        with compiled_only():
            for _ in range(2):
                for matrix, diagonal in zip(jitted(x), [x * 2, np.ones(3)], strict=True):
                    assert_same(matrix.diagonal(), diagonal)
                    matrix.data[:] = 0

    def test_an_operator_that_is_changed(self):
        def changes_after_use(x):
            A = sparse.eye(3).tocsr()
            y = A @ x
            A *= 2
            return y, A @ x

        def changes_a_made_one(x):
            A = sparse.diags(x).tocsr()
            A.data *= 2
            return A @ x

        def writes_to_what_it_holds(x):
            data = x * 1
            A = sparse.csr_matrix((data, np.arange(3), np.arange(4)), shape=(3, 3))
            data[0] = 7
            return A @ x

        for function in changes_after_use, changes_a_made_one, writes_to_what_it_holds:
            with self.subTest(function.__name__):
                self.agree_twice(function, uniform(3))

    def test_a_sampler_draws_at_each_call(self):
        for function in lambda x: x + stats.qmc.Sobol(2).random(2), lambda x: stats.norm(x).rvs():
            jitted = yolk.jit(function, whole=True)
            self.assertFalse(np.array_equal(jitted(uniform(2)), jitted(uniform(2))))

    def test_made_up_operands_raise_no_warning(self):
        x = np.linspace(-1, 1, 40)
        with warnings.catch_warnings(record=True, action="always") as seen:
            yolk.jit(lambda x: np.polyfit(x, x * x, 16))(x)
        self.assertEqual(seen, [])

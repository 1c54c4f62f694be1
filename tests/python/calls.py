"""Calls of NumPy's functions and of `ndarray`'s methods, by topic, as source text.

`arguments` gives the arrays that they name.
"""

import numpy as np

from tests.python.agreement import define


def arguments(seed):
    rng = np.random.default_rng(seed)
    gaps = rng.normal(size=(4, 5))
    gaps[rng.random((4, 5)) < 0.3] = np.nan
    gaps[0] = np.nan
    return {
        "v": rng.normal(size=5),
        "w": rng.uniform(0.5, 1, 4),
        "A": rng.normal(size=(4, 5)),
        "B": np.asfortranarray(rng.normal(size=(5, 3))),
        "S": rng.normal(size=(8, 8))[::2, ::-2],
        "T": rng.normal(size=(3, 4, 5)),
        "F": rng.normal(size=(4, 5)).astype(np.float32),
        "N": gaps,
        "I": rng.integers(-9, 10, (4, 5)),
        "J": rng.integers(1, 99, (4, 5), np.int16),
        "U": rng.integers(0, 256, (4, 5), np.uint8),
        "M": rng.permutation(20).reshape(4, 5) < 9,
        "m": rng.permutation(4) < 2,
        "k": rng.integers(-4, 4, 6),
        "p": rng.permutation(4).astype(np.int32),
        "c": float(rng.uniform(0.6, 0.9)),
    }


# Each line is an expression, or statements and then an expression.
COMPILED = {
    "ufunc keywords": """
        np.add(A, v, out=T[1]), np.multiply(A, 2, A), np.abs(F, out=A)
        np.divide(A, I, out=np.zeros_like(A), where=I != 0), np.sqrt(A, out=A, where=M)
        np.add(I, J, dtype=np.float32), np.add(A, A, out=I, casting="unsafe")
        np.add.reduce(T, (0, 2)), np.maximum.reduce(A), np.multiply.reduce(J, 1, keepdims=True)
        np.add.reduce(A, 1, where=M, initial=3), np.logical_and.reduce(I, 0)
        np.add.reduce(A, out=v), np.maximum.reduce([A, F]), np.clip(F, 0, 1, F)
        np.add.accumulate(A), np.minimum.accumulate(N, 1), np.logical_or.accumulate(M, 1)
        np.logaddexp.reduce(T, (0, 2)), np.logaddexp.reduce(A, keepdims=True)
        np.logaddexp.accumulate(A, 1), np.logaddexp.accumulate(T.flat[:13]), np.logaddexp.reduce(v)
        np.fmax.reduce(N, 1), np.fmin.reduce(N, None), np.fmax.accumulate(N), np.fmin.accumulate(v)
        np.subtract.outer(v, A), np.less.outer(k, p), divmod(I, 3), divmod(A, c)
        np.add.at(w, k, c), np.maximum.at(A, (k, 1), v[0]), np.subtract.at(I, k, 1)
        np.multiply.at(T, (0, k), v), np.add.at(A, M, 1)
        A**2, A**-1, abs(A) ** 0.5, abs(A) ** c, 2**J, I**3, F**2.5, c**A, M**2
        U + 3, U * U, -U, J / 2, U + J, F * c, F * v[0], F * I, M + M, M * 2
    """,
    "elementwise": """
        np.where(M, A, 0), np.where(M, 1, 2.5), np.where(m[:, None], U, J)
        np.clip(A, -c, c), A.clip(min=0), np.clip(U, 3, 200), np.clip(I, v, None), np.clip(N, 0, 1)
        np.round(A, 2), np.around(100 * A, -1), A.round(), np.nan_to_num(N / I), np.sinc(I / 2)
        np.select([M, I > 0], [A, F], 7), np.isclose(A, F), np.allclose(A, A + 1e-12)
        np.isposinf(A / I), np.isneginf(A / I), np.polyval(w, A), np.real(A), A.imag, A.conj()
        np.piecewise(A, [A < 0, A > c], [lambda x: -x, 2, np.exp]), np.piecewise(v, v > 0, [c])
        np.vander(v), np.vander(F[0], 3, increasing=True), np.vander(p, 1)
        np.modf(A * 3), np.modf(N / I)
        np.copyto(A, v, where=M), np.putmask(F, M, 0)
    """,
    "statistics": """
        A.sum(), np.sum(T, (0, -1), keepdims=True), U.sum(0), M.sum(), F.sum(1, np.float64)
        A.prod(0), np.max(N, 1), np.amax(U), T.min((1, 2)), np.amin(A, initial=0, where=M)
        M.any(), np.all(I, 1), np.ptp(A, 0), np.count_nonzero(I, 1), np.sum(A, 0, out=v)
        A.argmax(), np.argmin(N, 1), M.argmax(0), np.argmax(T, 1, keepdims=True)
        A.cumsum(), np.cumsum(U, 1), np.cumprod(F, 0), np.cumsum(M, axis=-1)
        np.nancumsum(N), np.nancumprod(N, 1), np.nancumsum(J, 0)
        A.mean(), I.mean(0), np.mean(F, 1, keepdims=True), np.mean(A, where=M), M.mean()
        A.var(), np.var(F, 0, ddof=1), I.std(1), np.std(T, axis=(0, 1), keepdims=True)
        np.nansum(N), np.nanprod(N, 0), np.nanmax(N, 1), np.nanmin(N), np.nanmean(N, 1)
        np.nanvar(N, 0), np.nanstd(N, 1, ddof=1), np.average(A, 0, w), np.average(v, weights=v * v)
        np.cov(A), np.cov(v, A[0]), np.corrcoef(A, rowvar=False), np.array_equal(A, F)
        np.linalg.norm(A), np.linalg.norm(F, axis=1), np.linalg.norm(v, 1), np.linalg.norm(v, 3)
        np.linalg.norm(A, np.inf), np.linalg.norm(T, 1, (2, 0), True), np.linalg.norm(I, 0, 0)
        sum(A), max(v), min(v[0], v[1]), max(-9, v[1]), getattr(A, "value", 1)
        v[0] = max(0, v[0]); F[0, 0] = min(F[0, 1], 0.5, F[0, 2]); max(float(v[1]), c)
        any(m), all(m), np.sum([A, A], 0), np.max([v[0], v[1]])
    """,
    "products": """
        A @ B, T @ v, w @ T, v @ v, F @ B, I @ I.T, M @ M.T, np.matmul(S, S, out=S)
        np.dot(A, B), T.dot(B), np.dot(A, T.swapaxes(1, 2)), np.dot(c, A), np.vdot(A, F)
        np.inner(A, T), np.outer(A, v), np.kron(A, B), np.kron(v, A), np.cross(B, B[0])
        np.tensordot(T, A), np.tensordot(T, B, (2, 0)), np.tensordot(v, w, 0)
        np.einsum("ijk,kl,j->il", T, B, w), np.einsum("ii", S), np.einsum("...k,k", T, v)
        np.einsum(A, [0, 1], B, [1, 2], [2, 0]), np.einsum("ij->ji", A), np.einsum("ij->j", U)
        np.einsum("ij,jk,ki", S, S, S, optimize=True), np.einsum("ij,ij", A, A)
        np.einsum("ii->i", S).fill(0)
        S.trace(), np.trace(T, 1, 1, 2), np.linalg.multi_dot([w, A, B])
        np.linalg.matrix_power(S, 5)
        np.convolve(v, w), np.convolve(w, v, "same"), np.correlate(v, w), np.correlate(w, v, "full")
    """,
    "views": """
        A.T, np.transpose(T, (1, 2, 0)), T.swapaxes(0, 2), np.moveaxis(T, 0, -1), np.rollaxis(T, 2)
        A[None].squeeze(), np.expand_dims(A, (0, 2)), np.atleast_1d(c), np.atleast_2d(v)
        np.atleast_3d(A), np.flip(T, 1), np.fliplr(A), np.flipud(S), np.rot90(A, 3)
        np.split(A, 2), np.array_split(v, 3), np.hsplit(A, [1, 3]), np.vsplit(S, 2), np.dsplit(T, 5)
        np.broadcast_to(v, (3, 5)) + 0, [x + 0 for x in np.broadcast_arrays(v, w[:, None])]
        A.reshape(2, -1), B.reshape(15), np.reshape(T, (6, 10), order="F"), S.reshape(2, 2, 4)
        B.ravel(), np.ravel(B, "K"), S.flatten(), T.flatten("F"), A.flat[3], A.view()
        np.diagonal(T, 1, 0, 2), S.diagonal(-1), np.diag(A), A.flat[::3]
        np.lib.stride_tricks.sliding_window_view(A, (2, 3)).sum((2, 3))
        np.lib.stride_tricks.as_strided(A, (3, 4), A.strides[::-1]) * 1
        X = A * 2; Y = X.T.reshape(-1); Z = X.reshape(-1); Y[0] = 1; Z[1] = 2; X, Y, Z
        X = B + 1; X.T.ravel()[::2] = 0; X.ravel()[:] = 5; X
        X = A + 1; X.shape = (2, 10); X.flat[::3] = 0; X
    """,
    "joins": """
        np.concatenate([A, F, I]), np.concatenate((A, v), None), np.stack([v, v, A[0]], 1)
        np.hstack([v, c, w]), np.vstack([A, v]), np.dstack([A, F]), np.column_stack([A, w])
        np.append(v, c), np.block([[S, A], [A.T, np.eye(5)]]), np.r_[v, 0, w], np.c_[A, w]
        np.roll(A, 7), np.roll(T, (1, -2), (0, 2)), np.tile(v, (2, 3)), np.tile(A, 2)
        np.repeat(A, 2, 1), v.repeat([1, 0, 2, 3, 1]), np.resize(A, (3, 9))
        np.pad(A, 1), np.pad(U, ((0, 2), (1, 0)), constant_values=7), np.pad(A, 2, "edge")
        np.pad(A, (1, 2), mode="reflect"), np.pad(v, 3, "symmetric"), np.pad(A, 1, "wrap")
        np.diff(A), np.diff(I, 2, 0), np.diff(v, prepend=0), np.diff(M), np.gradient(v, c)
        list(np.gradient(A)), np.diag(v, 1), np.diagflat(w), np.tril(T, -1), np.triu(I, 1)
        np.delete(A, 1, 0), np.delete(A, np.s_[::2]), np.insert(v, 2, c), np.insert(A, -1, w, 1)
        np.insert(v, 0, w), np.apply_along_axis(lambda x: x[:2] * x.sum(), 1, T)
    """,
    "calculus": """
        np.gradient(A, np.cumsum(w), axis=0), np.gradient(F, c, axis=-1, edge_order=2)
        list(np.gradient(A, w.cumsum(), np.arange(5) ** 2, edge_order=2)), np.ediff1d(A)
        np.unwrap(9 * A), np.unwrap(300 * F, axis=0, period=360), np.unwrap(I * 1.0, period=4)
    """,
    "interpolation": """
        np.interp(N, w.cumsum() - 2, w), np.interp(c, [0, 1], v[:2]), np.interp(I, [-3, 2, 2, 5], w)
        np.interp(T, np.linspace(-1, 1, 120), np.tile(A, 6).ravel(), -7, c)
        np.searchsorted(w.cumsum(), N), np.arange(-9, 9).searchsorted(I, "right")
        [np.searchsorted(np.arange(n) // 3, J, s) for n in (64, 65, 128) for s in ("left", "right")]
        np.polynomial.polynomial.polyval(A, w), np.polynomial.chebyshev.chebval(F, F[0])
        np.polynomial.legendre.legval(A, k), np.polynomial.chebyshev.chebval(c, v[:2])
    """,
    "numbers of either class": """
        x = min(c, w.max() + 9); x, x / 2 * F[0].astype(float), np.sqrt(x), np.clip(A, -x, x)
        x = max(v[0] - 9, 0); x, -x * A, x**2, x / 2, 1 / (-x * w), np.where(M, A, x), float(x)
        x = max(v[0] + 9, 0); x, x**2, x * c, A[min(p[0] + 9, 3)]
    """,
    "makers": """
        np.zeros((2, 3), int), np.ones(4, order="F") * w, np.full((2, 2), c), np.full(5, v)
        np.zeros_like(U), np.ones_like(B, bool), np.full_like(I, 2.5), np.empty_like(A).shape
        np.eye(4, 5, 1) * A, np.identity(4) @ S, np.tri(4, 5) * A, np.arange(9, 1, -2) * w
        np.arange(0, 1, 0.25) + w, np.linspace(0, c, 5), np.linspace(v[0], 1, 4, endpoint=False)
        np.indices((2, 3)), list(np.meshgrid(v, w)), np.mgrid[0:4, 0:5][1] * A
        np.fromfunction(lambda i, j: i * j + c, (2, 3)), np.array([[v[0], 1], [c, I[0, 0]]])
        np.array(A, np.float32, ndmin=3), np.asarray(A) is np.asanyarray(A)
        np.ascontiguousarray(B).flags.c_contiguous
        np.asfortranarray(A).strides, np.copy(S), A.astype(int), I.astype("u1"), A.astype(bool)
        np.float32(c), np.int32(A), np.float64(I[0, 0]), float(v[0]), int(v[1] * 9), bool(m[0])
        np.shape(T), np.ndim(c), np.size(A, 1), np.isscalar(c), np.result_type(F, U), len(A)
        A.nbytes, F.itemsize, v.tolist(), I.item(3), np.finfo(F.dtype).eps * F
    """,
    "indexing": """
        A[1], A[-1, 2], T[..., ::-2], A[None, 1:99, None], S[3:0:-2, 1], A[2:2], A[()]
        A[k], A[:, [0, 2]], T[1, k, ::2], T[[0, 1], :, [1, 2]], A[p[:, None], k], A[k[0]], v[k[1]]
        A[np.array([True, False, True, True])], A[np.ix_(p, k)], A[np.triu_indices(4)]
        A[1:3] = v; A[:, 0] = 2; T[0, ::-1] *= A; S[1:] += S[:-1]; B[2, 1] = c; I[0] = v * 9
        A[k] += 1; T[:, p, 0] = w; v[k] = np.arange(6); A[k[0], 1:] = 0; A[k[1]][2] = 9
        A[M] = 0; F[F < 0] *= -1; T[:, M] += 1; I[m] = I[0]; S[:, m] = c; N[M] = np.exp(A[M])
        A[M].sum(), A[m].mean(0), np.log(abs(A[M]) + F[M]).max(), T[:, m].std(1), len(A[M])
        A[m].T @ A[m], A[m][:, [1, 0]].sum(0), w[m] @ S[m], A[M][A[M] > -9].min(), A[M].size
        X = A[m]; X[:, 1] = 0; X += 1; A[m] = X
        i = np.where(m)[0]; w[i] = S[i, 0]; A[np.nonzero(M)] = 1
        np.flatnonzero(M).sum(), np.argwhere(M).sum(0), np.extract(M, A).sum()
        A.compress(m, 0).sum(0)
        i = p[0]; T.ravel()[i : i + 3] * 1, T[..., i : i + 2].sum(0), np.roll(A, -i, 1)
        i = int(p[1]); T.reshape(4, 15)[:, 3 * i : 3 * (i + 1) : 2] += 1; np.roll(v, k[0])
        i = p[0] // 2 + 1; X = A[i - 1 : i + 2, None, i : 2 + i]; X *= 2; A[i] = 0; X.sum(0)
        np.take(A, k), A.take(k, 1), np.take(v, I, mode="wrap"), np.take(v, I, mode="clip")
        np.take_along_axis(A, A.argmax(1)[:, None], 1), np.put_along_axis(F, p[:, None], 0, 1)
        np.put(A, p, w), np.fill_diagonal(S, w), np.fill_diagonal(F, 0), np.choose(M, [A, c])
        np.bincount(p // 2, minlength=4), np.bincount(p, w, 5), np.histogram2d(v, A[0], 3)
        np.unravel_index(T.argmax(), T.shape), np.unravel_index(p, (2, 2))
    """,
    "complex numbers": """
        z = A + 1j * I; np.imag(z), np.angle(z), np.iscomplex(z), np.isreal(z), z.conj() @ B
        np.fft.fft(A), np.fft.irfftn(T), np.fft.rfft2(S), np.fft.hfft(v), np.fft.ihfft(w)
        np.fft.fftshift(A), np.fft.fftfreq(5, c), np.fft.rfftfreq(4, c)
    """,
}

# `toy` and `numpy` leave these to NumPy, though compiled code calls most of them by itself.
LEFT_TO_NUMPY = """
    np.sort(A * 2, 0) + 1, np.argsort(v)[:2], np.median(A, 1), np.percentile(v, [10, 90])
    np.linalg.svd(A)[1], np.linalg.eigh(S + S.T)[0], np.linalg.qr(B)[1], np.linalg.pinv(A) @ w
    np.quantile(A, 0.3), np.linalg.eigvalsh(S), np.linalg.lstsq(B, v, rcond=None)[0]
    np.digitize(v, np.sort(w)), np.interp(v, w, w, period=2), np.histogram(A, 3)[0]
    np.median(A[M]), A[M][0], np.gcd(I, J), np.hypot.reduce(A), np.pad(A, 1, "mean")
    A.sort(1); np.negative.at(v, k); A[np.argsort(A[:, 0])], np.sort(np.sort(v) * v) + v.max()
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


def as_function(line):
    *statements, last = line.split("; ")
    is_expression = not any(f" {sign}= " in last for sign in ("", "+", "*"))
    body = "; ".join([*statements, "return " * is_expression + last])
    return define(f"def call({', '.join(arguments(0))}): {body}")["call"]

"""Numerical kernels in the styles that people write them, each with arguments of size about `n`."""

import math

import numpy as np

KERNELS = {}


def kernel(arguments):
    """`arguments` takes `n`, and a function that makes a random array of a given shape."""

    def register(function):
        KERNELS[function.__name__] = function, arguments
        return function

    return register


def definite(r, n):
    root = r(n, n)
    return root @ root.T + n * np.eye(n)


def single(*arrays):
    return [array.astype(np.float32) for array in arrays]


@kernel(lambda n, r: (1.5, 1.2, r(n, n + 1), r(n, n + 2), r(n + 2, n + 1)))
def scaled_product(alpha, beta, C, A, B):
    C[:] = alpha * A @ B + beta * C


@kernel(lambda n, r: (np.float64(1.5), np.float64(1.2), r(n, n), *r(8, n)))
def rank_two_update(alpha, beta, A, u1, v1, u2, v2, w, x, y, z):
    A += np.outer(u1, v1) + np.outer(u2, v2)
    x += beta * y @ A + z
    w += alpha * A @ x


@kernel(lambda n, r: (n, n + 1, n + 2, r(n, n + 1, n + 2), r(n + 2, n + 2)))
def transform_last_axis(R, Q, P, A, C):
    A[:] = np.reshape(np.reshape(A, (R, Q, 1, P)) @ C, (R, Q, P))


@kernel(lambda n, r: (1.5, 1.2, r(n, n), r(n, n - 2)))
def rank_k_by_rows(alpha, beta, C, A):
    for i in range(A.shape[0]):
        C[i, : i + 1] *= beta
        for k in range(A.shape[1]):
            C[i, : i + 1] += alpha * A[i, k] * A[: i + 1, k]


@kernel(lambda n, r: (1.5, 1.2, r(n, n + 1), r(n, n), r(n, n + 1)))
def symmetric_product(alpha, beta, C, A, B):
    below = np.empty((C.shape[1],), dtype=C.dtype)
    C *= beta
    for i in range(C.shape[0]):
        for j in range(C.shape[1]):
            C[:i, j] += alpha * B[i, j] * A[i, :i]
            below[j] = B[:i, j] @ A[i, :i]
        C[i, :] += alpha * B[i, :] * A[i, i] + alpha * below


@kernel(lambda n, r: (1.5, r(n, n), r(n, n + 1)))
def triangular_product(alpha, A, B):
    for i in range(B.shape[0]):
        for j in range(B.shape[1]):
            B[i, j] += np.dot(A[i + 1 :, i], B[i + 1 :, j])
    B *= alpha


@kernel(lambda n, r: (definite(r, n),))
def cholesky_by_hand(A):
    A[0, 0] = np.sqrt(A[0, 0])
    for i in range(1, A.shape[0]):
        for j in range(i):
            A[i, j] -= np.dot(A[i, :j], A[j, :j])
            A[i, j] /= A[j, j]
        A[i, i] -= np.dot(A[i, :i], A[i, :i])
        A[i, i] = math.sqrt(A[i, i])


@kernel(lambda n, r: (definite(r, n),))
def cholesky_in_place(A):
    A[:] = np.linalg.cholesky(A) + np.triu(A, k=1)


@kernel(lambda n, r: (definite(r, n), r(n)))
def solve_by_hand(A, b):
    x, y = np.zeros_like(b), np.zeros_like(b)
    for i in range(A.shape[0]):
        for j in range(i):
            A[i, j] -= A[i, :j] @ A[:j, j]
            A[i, j] /= A[j, j]
        for j in range(i, A.shape[0]):
            A[i, j] -= A[i, :i] @ A[:i, j]
    for i in range(A.shape[0]):
        y[i] = b[i] - A[i, :i] @ y[:i]
    for i in range(A.shape[0] - 1, -1, -1):
        x[i] = (y[i] - A[i, i + 1 :] @ x[i + 1 :]) / A[i, i]
    return x, y


@kernel(lambda n, r: (0.5 ** np.arange(1, 4 * n) * r(4 * n - 1),))
def levinson(r):
    y = np.empty_like(r)
    alpha, beta = -r[0], 1.0
    y[0] = -r[0]
    for k in range(1, r.shape[0]):
        beta *= 1.0 - alpha * alpha
        alpha = -(r[k] + np.dot(np.flip(r[:k]), y[:k])) / beta
        y[:k] += alpha * np.flip(y[:k])
        y[k] = alpha
    return y


@kernel(lambda n, r: (r(n + 3, n),))
def gram_schmidt(A):
    Q = np.zeros_like(A)
    R = np.zeros((A.shape[1], A.shape[1]), dtype=A.dtype)
    for k in range(A.shape[1]):
        R[k, k] = np.sqrt(np.dot(A[:, k], A[:, k]))
        Q[:, k] = A[:, k] / R[k, k]
        for j in range(k + 1, A.shape[1]):
            R[k, j] = np.dot(Q[:, k], A[:, j])
            A[:, j] -= Q[:, k] * R[k, j]
    return Q, R


@kernel(lambda n, r: (n, np.float64(n + 5), r(n + 5, n)))
def correlation(M, count, data):
    mean, spread = np.mean(data, axis=0), np.std(data, axis=0)
    spread[spread <= 0.1] = 1.0
    data -= mean
    data /= np.sqrt(count) * spread
    result = np.eye(M, dtype=data.dtype)
    for i in range(M - 1):
        result[i + 1 : M, i] = result[i, i + 1 : M] = data[:, i] @ data[:, i + 1 : M]
    return result


@kernel(lambda n, r: ((99 * r(n, n)).astype(np.int32),))
def shortest_paths(path):
    for k in range(path.shape[0]):
        path[:] = np.minimum(path[:], np.add.outer(path[:, k], path[k, :]))


@kernel(lambda n, r: (3, n, r(n, n)))
def gauss_seidel(steps, N, A):
    for _ in range(steps - 1):
        for i in range(1, N - 1):
            A[i, 1:-1] += A[i - 1, :-2] + A[i - 1, 1:-1] + A[i, 2:] + A[i + 1, 1:-1]
            for j in range(1, N - 1):
                A[i, j] += A[i, j - 1]
                A[i, j] /= 6.0


@kernel(lambda n, r: (n, r(n * n), r(n * n)))
def smooth_a_line(steps, A, B):
    for _ in range(1, steps):
        B[1:-1] = 0.33333 * (A[:-2] + A[1:-1] + A[2:])
        A[1:-1] = 0.33333 * (B[:-2] + B[1:-1] + B[2:])


@kernel(lambda n, r: (4, r(n, n, n), r(n, n, n)))
def heat_in_a_cube(steps, A, B):
    for _ in range(1, steps):
        for u, v in (A, B), (B, A):
            middle = u[1:-1, 1:-1, 1:-1]
            v[1:-1, 1:-1, 1:-1] = (
                0.125 * (u[2:, 1:-1, 1:-1] - 2.0 * middle + u[:-2, 1:-1, 1:-1])
                + 0.125 * (u[1:-1, 2:, 1:-1] - 2.0 * middle + u[1:-1, :-2, 1:-1])
                + 0.125 * (u[1:-1, 1:-1, 2:] - 2.0 * middle + u[1:-1, 1:-1, 0:-2])
                + middle
            )


@kernel(lambda n, r: (5, *r(3, n, n + 1), r(5)))
def maxwell(steps, ex, ey, hz, source):
    for t in range(steps):
        ey[0, :] = source[t]
        ey[1:, :] -= 0.5 * (hz[1:, :] - hz[:-1, :])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])


@kernel(lambda n, r: (2, n, r(n, n)))
def alternating_directions(steps, N, u):
    v, p, q = (np.empty(u.shape, dtype=u.dtype) for _ in range(3))
    a = -(float(N) ** 2) / steps
    for _ in range(steps):
        for old, new in (u, v), (v.T, u.T):
            new[0, :] = new[N - 1, :] = 1.0
            new[:, 0] = new[:, -1] = 0.5
            p[1 : N - 1, 0] = 0.0
            q[1 : N - 1, 0] = new[0, 1 : N - 1]
            for j in range(1, N - 1):
                pivot = a * p[1 : N - 1, j - 1] + 1.0 - 2 * a
                p[1 : N - 1, j] = -a / pivot
                q[1 : N - 1, j] = (old[j, : N - 2] - a * q[1 : N - 1, j - 1]) / pivot
            for j in range(N - 2, 0, -1):
                new[j, 1 : N - 1] = p[1 : N - 1, j] * new[j + 1, 1 : N - 1] + q[1 : N - 1, j]


@kernel(lambda n, r: (np.float32(0.25), *single(r(n, n + 2))))
def recursive_filter(alpha, image):
    k = (1.0 - np.exp(-alpha)) ** 2 / (1.0 + alpha * np.exp(-alpha) - np.exp(2.0 * alpha))
    b1, b2 = 2.0 ** (-alpha), -np.exp(-2.0 * alpha)
    y = np.empty_like(image)
    y[:, 0] = k * image[:, 0]
    y[:, 1] = k * image[:, 1] + b1 * y[:, 0]
    for j in range(2, image.shape[1]):
        y[:, j] = k * image[:, j] + b1 * y[:, j - 1] + b2 * y[:, j - 2]
    return y


@kernel(lambda n, r: (r(n + 4, n + 4, 3), r(n, n, 3), r(n, n, 3)))
def limited_diffusion(field, out, rate):
    rows, columns = out.shape[:2]
    lap = 4.0 * field[1:-1, 1:-1] - (
        field[2:, 1:-1] + field[:-2, 1:-1] + field[1:-1, 2:] + field[1:-1, :-2]
    )
    flux = lap[1:, 1 : columns + 1, :] - lap[:-1, 1 : columns + 1, :]
    slope = field[2 : rows + 3, 2:-2, :] - field[1 : rows + 2, 2:-2, :]
    flux = np.where(flux * slope > 0, 0, flux)
    out[:, :, :] = field[2:-2, 2:-2, :] - rate * (flux[1:, :, :] - flux[:-1, :, :])


SHARE = 0.5


@kernel(lambda n, r: (r(n, n, n), r(n + 1, n, n), 0.15))
def vertical_sweep(u, wind, rate):
    rows, columns, levels = u.shape
    c = np.ndarray((rows, columns, levels), dtype=u.dtype)
    column = np.ndarray((rows, columns), dtype=u.dtype)
    c[:, :, 0] = 0
    for k in range(1, levels):
        drift = 0.25 * (wind[1:, :, k] + wind[:-1, :, k]) * SHARE
        c[:, :, k] = drift / (1 + rate + c[:, :, k - 1] * drift)
    column[:] = 0
    for k in range(levels - 1, -1, -1):
        column[:] = u[:, :, k] - c[:, :, k] * column[:, :]
        u[:, :, k] = rate * (column - u[:, :, k])


def relax(turns, p, dx, dy, b):
    for _ in range(turns):
        old = p.copy()
        p[1:-1, 1:-1] = (
            (old[1:-1, 2:] + old[1:-1, 0:-2]) * dy**2 + (old[2:, 1:-1] + old[0:-2, 1:-1]) * dx**2
        ) / (2 * (dx**2 + dy**2)) - dx**2 * dy**2 / (2 * (dx**2 + dy**2)) * b[1:-1, 1:-1]
        p[:, -1] = p[:, -2]
        p[0, :] = p[1, :]
        p[-1, :] = 0


@kernel(lambda n, r: (n, 2, 3, r(n, n), r(n, n), 0.001, 2 / n, 2 / n, 1.0))
def lid_driven_flow(size, steps, turns, u, p, dt, dx, dy, rho):
    b = np.zeros((size, size))
    for _ in range(steps):
        old = u.copy()
        b[1:-1, 1:-1] = rho * (1 / dt * (u[1:-1, 2:] - u[1:-1, :-2]) / (2 * dx))
        relax(turns, p, dx, dy, b)
        u[1:-1, 1:-1] = old[1:-1, 1:-1] - dt / (2 * rho * dx) * (p[1:-1, 2:] - p[1:-1, :-2])
        u[0, :], u[:, 0], u[-1, :] = 0, 0, 1


def pull(position, mass, G, softening):
    x, y = position[:, 0:1], position[:, 1:2]
    dx, dy = x.T - x, y.T - y
    cube = dx**2 + dy**2 + softening**2
    cube[cube > 0] = cube[cube > 0] ** (-1.5)
    return np.hstack((G * (dx * cube) @ mass, G * (dy * cube) @ mass))


def energy(position, velocity, mass, G):
    x = position[:, 0:1]
    inverse = np.sqrt((x.T - x) ** 2)
    inverse[inverse > 0] = 1.0 / inverse[inverse > 0]
    kinetic = 0.5 * np.sum(np.sum(mass * velocity**2))
    return kinetic, G * np.sum(np.sum(np.triu(-(mass * mass.T) * inverse, 1)))


@kernel(lambda n, r: (r(n, 1), r(n, 2), r(n, 2), 3, 0.01, 1.0, 0.1))
def leapfrog(mass, position, velocity, steps, dt, G, softening):
    velocity -= np.mean(mass * velocity, axis=0) / np.mean(mass)
    acceleration = pull(position, mass, G, softening)
    kinetic, potential = np.ndarray(steps + 1, dtype=np.float64), np.ndarray(steps + 1)
    kinetic[0], potential[0] = energy(position, velocity, mass, G)
    t = 0.0
    for i in range(steps):
        velocity += acceleration * dt / 2.0
        position += velocity * dt
        acceleration = pull(position, mass, G, softening)
        velocity += acceleration * dt / 2.0
        t += dt
        kinetic[i + 1], potential[i + 1] = energy(position, velocity, mass, G)
    return kinetic, potential, t


@kernel(lambda n, r: (r(n * n), r(n * n), 4))
def ring_means(data, radius, rings):
    largest = radius.max()
    means = np.zeros(rings, dtype=np.float64)
    for i in range(rings):
        inside = np.logical_and(largest * i / rings <= radius, radius < largest * (i + 1) / rings)
        means[i] = data[inside].mean()
    return means


@kernel(lambda n, r: (r(n * n), r(n * n), 4))
def ring_histogram(data, radius, rings):
    return np.histogram(radius, rings, weights=data)[0] / np.histogram(radius, rings)[0]


@kernel(lambda n, r: r(4, n * n))
def haversine(theta1, phi1, theta2, phi2):
    h = np.sin((theta2 - theta1) / 2) ** 2
    h = h + np.cos(theta1) * np.cos(theta2) * np.sin((phi2 - phi1) / 2) ** 2
    return 2 * np.arctan2(np.sqrt(h), np.sqrt(1 - h))


@kernel(lambda n, r: (*(20 * r(2, n, n)).astype(np.int64), np.int64(4), np.int64(3), np.int64(9)))
def clipped_integers(first, second, a, b, c):
    return np.clip(first, 2, 10) * a + second * b + c


@kernel(lambda n, r: (r(n, n),))
def shift_by_trace(a):
    total = 0.0
    for i in range(a.shape[0]):
        total += np.tanh(a[i, i])
    return a + total


def convolve(x, weights):
    K, rows, columns = weights.shape[0], *(side - weights.shape[0] + 1 for side in x.shape[1:3])
    out = np.empty((x.shape[0], rows, columns, weights.shape[3]), dtype=np.float32)
    for i in range(rows):
        for j in range(columns):
            out[:, i, j, :] = np.sum(
                x[:, i : i + K, j : j + K, :, np.newaxis] * weights[np.newaxis, :, :, :],
                axis=(1, 2, 3),
            )
    return out


def pool(x):
    out = np.empty([x.shape[0], x.shape[1] // 2, x.shape[2] // 2, x.shape[3]], dtype=x.dtype)
    for i in range(x.shape[1] // 2):
        for j in range(x.shape[2] // 2):
            out[:, i, j, :] = np.max(x[:, 2 * i : 2 * i + 2, 2 * j : 2 * j + 2, :], axis=(1, 2))
    return out


@kernel(lambda n, r: single(r(2, n, n, 1), r(3, 3, 1, 4), r(4), r(4 * (n // 2 - 1) ** 2, 5)))
def small_classifier(x, weights, bias, dense):
    x = pool(np.maximum(convolve(x, weights) + bias, 0))
    x = np.reshape(x, (len(x), -1)) @ dense
    x = np.exp(x - np.max(x, axis=-1, keepdims=True))
    return x / np.sum(x, axis=-1, keepdims=True)


@kernel(lambda n, r: single(r(4, n // 2, n // 2, 3), r(1, 1, 3, 2), r(3, 3, 2, 3)))
def residual_block(x, narrow, wide):
    padded = np.zeros((x.shape[0], x.shape[1] + 2, x.shape[2] + 2, narrow.shape[3]))
    padded[:, 1:-1, 1:-1, :] = convolve(x, narrow)
    mean, spread = np.mean(padded, axis=0, keepdims=True), np.std(padded, axis=0, keepdims=True)
    return np.maximum(convolve((padded - mean) / np.sqrt(spread + 1e-5), wide) + x, 0)


@kernel(lambda n, r: (-2.0, 0.5, -1.2, 1.2, n, 6, 2.0))
def escape_times(left, right, bottom, top, side, turns, horizon):
    x, y = np.meshgrid(np.linspace(left, right, side), np.linspace(bottom, top, side))
    times, real, imaginary = np.zeros(x.shape, dtype=np.int64), np.zeros_like(x), np.zeros_like(x)
    for turn in range(turns):
        alive = np.less(np.hypot(real, imaginary), horizon)
        times[alive] = turn
        a, b = real[alive], imaginary[alive]
        real[alive], imaginary[alive] = a**2 - b**2 + x[alive], 2 * a * b + y[alive]
    times[times == turns - 1] = 0
    return times


@kernel(lambda n, r: ((r(n, n) > 0.6).astype(np.uint8), 3))
def game_of_life(board, turns):
    for _ in range(turns):
        shifts = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
        around = sum(np.roll(np.roll(board, i, 0), j, 1) for i, j in shifts)
        born, stays = (around == 3) & (board == 0), ((around == 2) | (around == 3)) & (board == 1)
        board[...] = 0
        board[born | stays] = 1
    return board


@kernel(lambda n, r: (r(n, 3), r(n + 1, 3)))
def pairwise_by_loops(X, Y):
    D = np.empty((len(X), len(Y)))
    for i, x in enumerate(X):
        D[i] = [np.linalg.norm(x - y) for y in Y]
    return D, max(D[0]), min(D[1, 1], D[2, 2])


@kernel(lambda n, r: (definite(r, n), r(n), 5))
def conjugate_gradients(A, b, turns):
    x = np.zeros(len(b))
    residual = b - A.dot(x)
    direction, old = residual.copy(), float(residual.T.dot(residual))
    for _ in range(turns):
        product = np.dot(A, direction)
        step = old / np.vdot(direction, product)
        x += step * direction
        residual -= step * product
        new = float(np.inner(residual, residual))
        direction, old = residual + new / old * direction, new
    return x


@kernel(lambda n, r: (r(4 * n, 3), r(3, 3), 2))
def k_means(points, centres, turns):
    for _ in range(turns):
        labels = np.argmin([((points - c) ** 2).sum(axis=1) for c in centres], axis=0)
        centres = np.array([points[labels == k].mean(axis=0) for k in range(len(centres))])
    return centres, np.bincount(labels, minlength=len(centres))


@kernel(lambda n, r: (r(4, 4), r(4, 3), (3 * r(n)).astype(int)))
def viterbi(moves, emissions, seen):
    score, back = np.zeros((len(seen), 4)), np.zeros((len(seen), 4), dtype=int)
    score[0] = np.log(emissions[:, seen[0]])
    for t in range(1, len(seen)):
        options = score[t - 1][:, None] + np.log(moves)
        back[t], score[t] = options.argmax(0), options.max(0) + np.log(emissions[:, seen[t]])
    path = [np.argmax(score[-1])]
    for t in range(len(seen) - 1, 0, -1):
        path.append(back[t, path[-1]])
    return np.array(path[::-1])


@kernel(lambda n, r: ((3 * r(n)).astype(int), (3 * r(n - 1)).astype(int)))
def edit_distance(a, b):
    D = np.zeros((len(a) + 1, len(b) + 1), np.int32)
    D[:, 0], D[0] = range(len(a) + 1), np.arange(len(b) + 1)
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            cost = int(a[i - 1] != b[j - 1])
            D[i, j] = min(D[i - 1, j] + 1, D[i, j - 1] + 1, D[i - 1, j - 1] + cost)
    return D[-1, -1]


@kernel(lambda n, r: (r(n, n, 4), r(n, n) > 0.8))
def lattice_step(f, solid):
    for i, cx, cy in zip(range(4), np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1]), strict=True):
        f[:, :, i] = np.roll(np.roll(f[:, :, i], cx, axis=1), cy, axis=0)
    bounced = f[solid, :]
    bounced = bounced[:, [2, 3, 0, 1]]
    f += 0.5 * (np.sum(f, 2)[..., None] / 4 - f)
    f[solid, :] = bounced


@kernel(lambda n, r: (r(4 * n), r(4 * n), n))
def deposit_charge(position, charge, cells):
    left = np.floor(position * cells).astype(int)
    share = position * cells - left
    density = np.bincount(left, weights=charge * (1 - share), minlength=cells)
    np.add.at(density, np.mod(left + 1, cells), charge * share)
    return density, np.interp(position, np.linspace(0, 1, cells), density)


@kernel(lambda n, r: (r(n, 3), r(7, 16) - 0.5))
def recurrent_cell(inputs, W):
    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    h, c, states = np.zeros(4), np.zeros(4), {}
    for t, x in enumerate(inputs):
        i, f, o, g = np.split(np.r_[x, h] @ W, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        states[t] = h = sigmoid(o) * np.tanh(c)
    return np.stack(list(states.values()))


@kernel(lambda n, r: (r(n, 8), r(8, 24), 2))
def causal_attention(x, W, heads):
    mask = (1 - np.tri(x.shape[0], dtype=x.dtype)) * -1e10
    parts = [np.split(part, heads, axis=-1) for part in np.split(x @ W, 3, axis=-1)]
    scores = [
        np.exp(q @ k.T / np.sqrt(q.shape[-1]) / 9 + mask) for q, k, _ in zip(*parts, strict=True)
    ]
    return np.hstack([s / s.sum(-1)[:, None] @ v for s, v in zip(scores, parts[2], strict=True)])


@kernel(lambda n, r: (r(4 * n),))
def rosenbrock_slope(x):
    slope = np.zeros_like(x)
    middle, before, after = x[1:-1], x[:-2], x[2:]
    slope[1:-1] = 200 * (middle - before**2) - 400 * (after - middle**2) * middle - 2 * (1 - middle)
    slope[0] = -400 * x[0] * (x[1] - x[0] ** 2) - 2 * (1 - x[0])
    slope[-1] = 200 * (x[-1] - x[-2] ** 2)
    return slope, sum(100.0 * (x[1:] - x[:-1] ** 2.0) ** 2.0)


@kernel(lambda n, r: (r(8 * n) - 0.5, 5))
def drawdown(returns, window):
    wealth = np.cumprod(1 + returns / 10)
    sums = np.cumsum(np.insert(wealth, 0, 0))
    peak = np.maximum.accumulate(wealth)
    return (sums[window:] - sums[:-window]) / window, ((peak - wealth) / peak).max()


@kernel(lambda n, r: (r(n + 2, n),))
def householder(A):
    rows, columns = A.shape
    Q, R = np.identity(rows), np.copy(A)
    for j in range(columns):
        v = R[j:, j].copy()
        v[0] += np.copysign(np.linalg.norm(v), v[0])
        v /= np.linalg.norm(v)
        R[j:] -= 2 * np.outer(v, v @ R[j:])
        Q[:, j:] -= 2 * np.outer(Q[:, j:] @ v, v)
    return Q, R


@kernel(lambda n, r: (r(n, n) + np.eye(n), r(n)))
def eliminate_with_pivots(A, b):
    M = np.column_stack([A, b])
    for k in range(len(b)):
        p = k + np.argmax(abs(M[k:, k]))
        M[[k, p]] = M[[p, k]]
        M[k] /= M[k, k]
        M[np.arange(len(b)) != k] -= np.outer(np.delete(M[:, k], k), M[k])
    return M[:, -1]

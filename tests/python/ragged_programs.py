"""Functions whose arrays have lengths that only a call knows, by topic.

Each is the body of `f(x, y, M, v, k)`. `arguments` says what those are.
"""

import textwrap

import numpy as np

from tests.python.agreement import define


def arguments(n, seed):
    """`x` and `y` are vectors, `M` is square, `v` ascends from 0 to at most n, and `k` is a bound.

    The seeds 0, 1 and 2 leave no element, one and all of `x` positive, and as many before `k`.
    """
    rng = np.random.default_rng([n, seed])
    count = min((0, 1, n)[seed] if seed < 3 else rng.integers(n + 1), n)
    x = rng.uniform(0.5, 2, n) * np.where(rng.permutation(n) < count, 1, -1)
    matrix = rng.uniform(-1, 1, (n, n)) + (n + 1) * np.eye(n)
    starts = np.append(0, np.sort(rng.integers(0, n + 1, n)))
    return x, rng.uniform(-1, 1, n), matrix, starts, np.array(count)


def as_function(body):
    body = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return define(f"def f(x, y, M, v, k):\n{body}\n")["f"]


SLICES = {
    "a head and a tail": "return x[:k] * 2, x[k:] + 1, x[k:][::-1], x[-k:].sum()",
    "bounds past the ends": "return x[k - 3 : 2 * k] * 1, x[-2 * k : 99].sum(), x[k::-1].cumsum()",
    "steps": "return x[k::2] * 1, x[k:0:-3] * 1, x[:: k + 1] * 1, M[:: k + 1, k::2].sum()",
    "one length on both sides": "return x[:k] @ y[:k], M[:k, :k] @ x[:k], np.outer(x[k:], y[:k])",
    "lengths that agree by the data": "return x[x > 0] + y[:k], y[len(y) - k :] * x[:k]",
    "views of an argument": "return x[:k], M[k:, :k], M[:k].T",
    "writes": "x[:k] = y[:k] * 2; M[k:, :k] += 1; y[k:] = 7; return x.sum()",
    "a write that a view sees": "a = x * 1; b = a[:k]; a += 1; b *= 2; return a, b.sum()",
    "a write that overlaps its source": "x[1 : k + 1] = x[: len(x[1 : k + 1])]",
    "lengths": "a = M[:k]; return len(a), a.shape, a.size, a.shape == (k[()], len(x)), a.T.nbytes",
    "reshapes": "a = M[:k]; return a.reshape(-1) * 1, a.reshape(len(a), 1, len(x)).sum(1)",
    "an initial value": "return x[:k].max(initial=-5), M[:k].min(0, initial=9), sum(x[:k])",
    "a split": "return [part.sum() for part in np.split(x, [k, k + 1])]",
}

MASKS = {
    "returned": "return x[x > 0], M[x > 0], M[:, x > 0] * 2, M[M > 0.5]",
    "sliced": "a = x[x > 0]; return a[1:] - a[:-1], a[:2].sum(), a[::-1].cumsum()",
    "positions": "return np.flatnonzero(x > 0), np.nonzero(M > 0.5), np.argwhere(M > 0.5)",
    "positions in use": "(i,) = np.where(x > 0); return np.diff(i), y[i[1:]], M[np.ix_(i, i)]",
    "joined": "return np.concatenate([x[x > 0], y[y > 0]]), np.stack([x[x > 0], y[x > 0]])",
    "filled from a vector": "y[x > 0] = np.arange(k); M[x > 0] = M[:k] * 2",
    "written": "a = x[x > 0]; a[:1] = 5; a[1:] *= 2; return a",
    "a view that is written": "a = M[x > 0]; b = a.T; b[:, :1] = 0; a[1:] += 1; return a, b.sum(1)",
    "beside an index array": "return M[x > 0, np.arange(k)], M[np.arange(k), x > 0]",
    "a counted shape": "n = (x > 0).sum(); return np.zeros((n, 2)), np.eye(n), np.tri(n, k=k - 2)",
    "ranges": "return np.arange(k), np.arange(k, 5), np.arange(7, k, -2), np.arange(0, 9, k + 1)",
    "more makers": "return np.full(k, 2.5), np.tile(x, k), np.repeat(x, k), np.pad(x, (k, 1))",
    "counts from an array": "return np.repeat(x, np.diff(v)), np.bincount(v), np.delete(v, k)",
    "unique": "return np.unique(v), np.unique(v // 2, True, True, True)",
    "rolled": "return np.roll(x[x > 0], 2), np.roll(x[:k], -1), np.flip(M[x > 0])",
    "a system": "i = np.flatnonzero(x > 0); return np.linalg.solve(M[np.ix_(i, i)], y[i])",
}

LOOPS = {
    "substitution": """
        out = np.zeros_like(x)
        for i in range(len(x)):
            out[i] = (x[i] - M[i, :i] @ out[:i]) / M[i, i]
        return out
    """,
    "elimination": """
        for i in range(len(M)):
            M[i + 1 :, i:] -= np.outer(M[i + 1 :, i] / M[i, i], M[i, i:])
    """,
    "a triangle": """
        total = 0.0
        for i in range(len(M)):
            for j in range(i):
                total += M[i, j:i] @ M[j:i, j]
        return total
    """,
    "sparse rows": """
        out = np.zeros(len(v) - 1)
        for i in range(len(out)):
            out[i] = x[v[i] : v[i + 1]] @ y[v[i] : v[i + 1]]
            y[v[i] : v[i + 1]] -= out[i]
        return out
    """,
    "windows that run off the end": """
        return [x[i : i + 12].sum() for i in range(len(x))]
    """,
    "a sieve": """
        is_prime = np.ones(len(x) + 2, bool)
        for i in range(2, len(x)):
            if is_prime[i]:
                is_prime[i * i :: i] = False
        return np.flatnonzero(is_prime)
    """,
    "candidates that shrink": """
        rest, kept = np.arange(len(x)), [-1]
        while rest.size:
            first, rest = rest[0], rest[1:]
            kept.append(first)
            rest = rest[abs(x[rest] - x[first]) > 0.3]
        return np.array(kept), rest
    """,
    "two arrays that shrink together": """
        a, b, turns = x * 1, y * 1, 0
        while len(a) > 1:
            is_kept = a < a.max()
            a, b = a[is_kept], (a + b)[is_kept]
            turns += 1
        return a, b, turns
    """,
    "two that start alike and part": """
        a, b = x * 1, x * 1
        for i in range(len(x)):
            a = a[a < 2 - i / 9]
            b = b[1:] * 2
        return a, b
    """,
    "a cache that grows": """
        keys = np.zeros((0, len(x)))
        for row in M:
            keys = np.vstack([keys, row])
            y = y + (keys @ x / 99) @ keys
        return keys, y
    """,
    "a join on some turns": """
        found = np.empty(0)
        for value in x:
            if value > 0:
                found = np.append(found, value + len(found))
        return found
    """,
    "lists that become arrays": """
        values, rows = [], [y * 1]
        for i in range(len(x)):
            if x[i] > 0:
                values.append(x[i])
                rows.append(M[i] * 2)
        rows.append(x)
        return np.array(values), np.sum(values), np.stack(rows, 1), np.concatenate(rows)
    """,
    "a list of arrays of different lengths": """
        pieces, pairs = [y[:2] * 1], []
        for i in range(len(x)):
            if x[i] > 0:
                pieces.append(M[i, :i] * 2)
            pairs.append((i, M[v[i] : v[i + 1]] + 1))
        lengths = [len(piece) + piece.sum() for piece in pieces]
        return np.concatenate(pieces), pieces, pairs, lengths
    """,
    "over what a mask selects": """
        total = 0.0
        for i in np.flatnonzero(x > 0):
            total = total / 2 + y[i]
        for row, value in zip(M[x > 0], x[x > 0], strict=True):
            y += row * value
        return total, [value * 2 for value in x[:k]]
    """,
    "a selection from before the loop": """
        a = x[x > 0]
        for i in range(len(x)):
            a *= 0.5
            a[:i] += 1
        return a
    """,
    "a masked write in each turn": """
        for i in range(len(x)):
            a = y[y > x[i]]
            a -= 1
            if x[i] > 0:
                a *= 2
            M[i, : len(a)] = a
            y[y < 0] += 0.125
    """,
    "arms of different lengths": """
        for i in range(len(x)):
            part = x[:i] * 2 if x[i] > 0 else y[i:] + 1
            M[i, 0] = part.sum() + len(part)
    """,
    "every element of a matrix": """
        total = 0.0
        for i, j in np.ndindex(M.shape):
            total += M[i, j] * (i - j)
        return total
    """,
}

# NumPy raises, warns or broadcasts in some calls.
EDGES = {
    "the first of none": "return x[x > 0][0], x[:k][-1]",
    "the greatest of none": "return x[:k].max(), np.argmin(x[x > 0]), max(x[:k])",
    "the mean of none": "return x[:k].mean(), x[:k].var(ddof=1)",
    "lengths that differ": "return x[:k] + y[k:]",
    "a length of one broadcasts": "return x[:k] * y, M[:, :k] + M",
    "a squeeze": "return np.squeeze(M[:k] * 1), np.argwhere(x > 0).squeeze()",
    "equality": "return np.array_equal(x[:k], x[x > 0]), np.array_equal(x[:k], x)",
    "a negative length": "return np.zeros(k - 1)",
    "pairs": "return x[:k].reshape(-1, 2).sum(1)",
    "a ravel that may be a view": "a = M[:, :k].ravel(); a += 1; return a.sum()",
    "an empty list": "return np.array([i for i in range(len(x)) if x[i] > 0])",
    "a truth": "return 1 if x[:k] > 0 else 2",
    "a step of zero": "return x[::k] * 1",
    "a library's function": "return np.sort(x[x > 0]), np.median(x[: k + 1])",
    "a write by a library": "a = x[x > 0]; b = a[::-1]; a.sort(); np.put(a, [], []); return b * 1",
}

# These have the lengths of their arguments, or polynomials in them.
OF_ARGUMENTS = {
    "attention": """
        n = len(x)
        q = np.tile(M[:, :2], 4).reshape(n, 2, 4).transpose(1, 0, 2)
        scores = q @ q.swapaxes(1, 2) / n + np.triu(np.full((n, n), -np.inf), 1)
        e = np.exp(scores - scores.max(-1, keepdims=True))
        return (e / e.sum(-1, keepdims=True) @ q).transpose(1, 0, 2).reshape(n, -1)
    """,
    "a rotation of pairs": """
        a, b = np.split(np.stack([x, y, x, y], 1).reshape(len(x), 2, 2), 2, axis=-1)
        angle = np.outer(np.arange(len(x)), [1, 0.1])[..., None]
        return np.concatenate([a * np.cos(angle), b * np.sin(angle)], -1).reshape(len(x), -1)
    """,
    "a Markov chain": """
        alpha = np.zeros((len(x), 2))
        alpha[0] = 0.5
        for t in range(1, len(x)):
            alpha[t] = alpha[t - 1] @ np.array([[0.9, 0.1], [0.2, 0.8]]) * (1 + x[t] / 9)
        return alpha[::-1], np.log(alpha[-1].sum())
    """,
    "boxes": """
        boxes = np.zeros((x.shape[0], 4))
        boxes[:, 0::2], boxes[:, 1::2] = x[:, None], np.exp(y)[:, np.newaxis]
        return np.clip(boxes, 0, len(x) - 1)[x > 0]
    """,
    "stencils": """
        padded = np.pad(M, 1, mode="edge")
        return padded[2:, 1:-1] - padded[:-2, 1:-1], np.diff(x), np.roll(M, 1, 1), np.gradient(x)
    """,
    "statistics": "return M.mean(0), x.std(), np.average(x, 0, y * y), np.cov(x, y), np.ptp(M)",
    "makers": "n = len(x); return np.eye(n) + np.tri(n), np.linspace(0, 1, n), np.ones(2 * n + 1)",
    "products": "return np.einsum('ij,j->i', M, x), np.trace(M), np.diag(M) * 1, np.kron(x, y)",
    "linear algebra": "return np.linalg.solve(M, x), np.linalg.inv(M), np.linalg.slogdet(M)[1]",
    "lookups": """
        np.add.at(y, v[1:] % len(y), 1)
        return M[np.arange(len(x)), v[1:] // 2], x[len(x) - 1]
    """,
    "left to NumPy": "return np.sort(x) + y, np.argsort(M, 0), np.median(M, 1)",
    "a test of shapes": "assert M.shape == (len(x), y.size); return x / x.size",
    "a convolution": "return np.convolve(x, [0.25, 0.5], 'same'), np.cumsum(M, 1)[:, -1]",
    "batches": "return sum(x[i : i + 4].sum() * i for i in range(0, len(x), 4))",
}

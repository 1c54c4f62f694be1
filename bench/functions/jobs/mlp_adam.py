"""One Adam step of a 2-layer ReLU MLP with softmax cross-entropy and hand-written gradients."""

import numpy as np


def inputs(rng):
    f = np.float32
    X = rng.standard_normal((256, 784)).astype(f)
    y = rng.integers(0, 10, 256)
    p = [(rng.standard_normal(s) * 0.05).astype(f) for s in [(784, 256), (256,), (256, 10), (10,)]]
    m = [(rng.standard_normal(a.shape) * 0.01).astype(f) for a in p]
    v = [(rng.random(a.shape) * 1e-3 + 1e-5).astype(f) for a in p]
    return (X, y, *p, *m, *v, np.array(3, f))


def kernel(X, y, W1, b1, W2, b2, m1, m2, m3, m4, v1, v2, v3, v4, t):
    n = len(X)
    z = X @ W1 + b1
    h = np.maximum(z, 0)
    o = h @ W2 + b2
    o = o - o.max(1, keepdims=True)
    logp = o - np.log(np.exp(o).sum(1, keepdims=True))
    loss = -logp[np.arange(n), y].mean()
    do = (np.exp(logp) - np.eye(10, dtype=X.dtype)[y]) / n
    dz = (do @ W2.T) * (z > 0)
    grads = X.T @ dz, dz.sum(0), h.T @ do, do.sum(0)
    out = [loss]
    for p, g, m, v in zip((W1, b1, W2, b2), grads, (m1, m2, m3, m4), (v1, v2, v3, v4)):
        m = 0.9 * m + 0.1 * g
        v = 0.999 * v + 0.001 * g**2
        out += [p - 1e-3 * (m / (1 - 0.9**t)) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8), m, v]
    return tuple(out)

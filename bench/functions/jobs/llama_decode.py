"""One Llama block decoding one token (RoPE, causal mask, GQA, KV cache, SwiGLU)."""

import numpy as np

LAYERS, PAST = 1, 2048


def rms(x, g):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * g


def rope(x, cos, sin):
    return x * cos + np.concatenate([-x[..., 32:], x[..., :32]], -1) * sin


def block(x, cos, sin, Kc, Vc, g1, Wq, Wk, Wv, Wo, g2, Wg, Wu, Wd):
    T, past = len(x), Kc.shape[1]
    h = rms(x, g1)
    q = rope((h @ Wq).reshape(T, 8, 64).transpose(1, 0, 2), cos, sin)
    k = rope((h @ Wk).reshape(T, 2, 64).transpose(1, 0, 2), cos, sin)
    v = (h @ Wv).reshape(T, 2, 64).transpose(1, 0, 2)
    K = np.repeat(np.concatenate([Kc, k], 1), 4, 0)
    V = np.repeat(np.concatenate([Vc, v], 1), 4, 0)
    s = q @ K.transpose(0, 2, 1) / 8
    s = np.where(np.arange(past + T) <= past + np.arange(T)[:, None], s, -np.inf)
    p = np.exp(s - s.max(-1, keepdims=True))
    p = p / p.sum(-1, keepdims=True)
    x = x + (p @ V).transpose(1, 0, 2).reshape(T, 512) @ Wo
    h = rms(x, g2)
    a = h @ Wg
    return x + (a / (1 + np.exp(-a)) * (h @ Wu)) @ Wd, k, v


def layer(rng, past):
    w = lambda *s: (rng.standard_normal(s) / s[0] ** 0.5).astype(np.float32)
    g = np.ones(512, np.float32)
    return (
        w(2, past, 64),
        w(2, past, 64),
        g,
        w(512, 512),
        w(512, 128),
        w(512, 128),
        w(512, 512),
        g,
        w(512, 1408),
        w(512, 1408),
        w(1408, 512),
    )


def inputs(rng):
    T, past = 1, PAST
    ang = np.tile(np.arange(past, past + T)[:, None] * 1e4 ** (-np.arange(32) / 32), 2).astype(
        np.float32
    )
    x = rng.standard_normal((T, 512)).astype(np.float32)
    return (x, np.cos(ang), np.sin(ang), *[a for _ in range(LAYERS) for a in layer(rng, past)])


def kernel(x, cos, sin, *w):
    new = []
    for i in range(0, len(w), 11):
        x, k, v = block(x, cos, sin, *w[i : i + 11])
        new += [k, v]
    return (x, *new)

"""A convolution layer as courses teach it: a loop for each output."""

import numpy as np


def inputs(rng):
    return rng.standard_normal((4, 16, 30, 30), np.float32), rng.standard_normal(
        (24, 16, 3, 3), np.float32
    )


def kernel(x, w):
    out = np.zeros((len(x), len(w), x.shape[2] - 2, x.shape[3] - 2), dtype=np.float32)
    for n in range(out.shape[0]):
        for f in range(out.shape[1]):
            for i in range(out.shape[2]):
                for j in range(out.shape[3]):
                    out[n, f, i, j] = np.sum(x[n, :, i : i + 3, j : j + 3] * w[f])
    return out


def expert(x, w):
    windows = np.lib.stride_tricks.sliding_window_view(x, (3, 3), (2, 3))
    return np.einsum("ncijab,fcab->nfij", windows, w, optimize=True)

"""A pseudo-spectral right side in two dimensions, on real transforms."""

import numpy as np


def inputs(rng):
    return np.fft.rfft2(rng.standard_normal((192, 192))), 1e-3


def kernel(w_hat, viscosity):
    n = len(w_hat)
    kx, ky = np.meshgrid(np.fft.fftfreq(n, 1 / n), np.fft.rfftfreq(n, 1 / n), indexing="ij")
    k2 = kx**2 + ky**2
    psi = w_hat / np.where(k2 == 0, 1, k2)
    u, v = np.fft.irfft2(1j * ky * psi), np.fft.irfft2(-1j * kx * psi)
    wx, wy = np.fft.irfft2(1j * kx * w_hat), np.fft.irfft2(1j * ky * w_hat)
    return (
        -(np.fft.rfft2(u * wx) + np.fft.rfft2(v * wy)) * (k2 < (n / 3) ** 2)
        - viscosity * k2 * w_hat
    )

"""The nonlinear Schrödinger equation, by steps in space and in frequency."""

import numpy as np


def inputs(rng):
    x = np.linspace(-20, 20, 1024, endpoint=False)
    return (
        rng.uniform(0.8, 1.2) / np.cosh(x) + 0j,
        2 * np.pi * np.fft.fftfreq(1024, x[1] - x[0]),
        0.005,
        400,
    )


def kernel(psi, k, dt, steps):
    for _ in range(steps):
        psi = psi * np.exp(1j * dt * np.abs(psi) ** 2)
        psi = np.fft.ifft(np.exp(-0.5j * dt * k**2) * np.fft.fft(psi))
    return psi

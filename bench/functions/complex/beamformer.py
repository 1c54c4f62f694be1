"""Capon's spectrum as on paper: a Hermitian inverse, and the diagonal of a product."""

import numpy as np


def inputs(rng):
    return rng.standard_normal((48, 2000)) + 1j * rng.standard_normal((48, 2000)), np.linspace(
        -1.5, 1.5, 720
    )


def kernel(X, angles):
    R = X @ X.conj().T / X.shape[1]
    A = np.exp(-1j * np.pi * np.outer(np.arange(len(X)), np.sin(angles)))
    return 1 / np.diag(A.conj().T @ np.linalg.inv(R) @ A).real


def expert(X, angles):
    R = X @ X.conj().T / X.shape[1]
    A = np.exp(-1j * np.pi * np.outer(np.arange(len(X)), np.sin(angles)))
    return 1 / np.einsum("ij,ij->j", A.conj(), np.linalg.inv(R) @ A).real

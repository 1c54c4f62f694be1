"""Fits a logistic regression with scipy.optimize, and derivatives from yolk."""

from typing import Any

import numpy as np
from scipy.optimize import minimize

import yolk

Array = np.ndarray[Any, Any]


def loss(w: Array, X: Array, y: Array) -> Any:
    """The negative log-likelihood of labels that are 1 or -1, and a small ridge."""
    return np.logaddexp(0, -y * (X @ w)).sum() + 0.5 * w @ w


@yolk.jit
def curvature_along(w: Array, v: Array, X: Array, y: Array) -> Any:
    """The Hessian is never formed."""
    return yolk.hessian(loss)(w, X, y) @ v


def main() -> None:
    rng = np.random.default_rng(0)
    X, truth = rng.normal(size=(5000, 20)), rng.normal(size=20) / 2
    y = np.sign(X @ truth + rng.logistic(size=len(X)))

    objective = yolk.value_and_grad(loss)
    methods: dict[str, dict[str, Any]] = {
        "L-BFGS-B": {},
        "Newton-CG": {"hessp": curvature_along},
        "trust-exact": {"hess": yolk.hessian(loss)},
    }
    for method, second_order in methods.items():
        fit = minimize(objective, np.zeros(20), (X, y), method, jac=True, **second_order)
        error = np.abs(fit.x - truth).max()
        print(f"{method:12} loss {fit.fun:.3f} in {fit.nit} steps, weights within {error:.2f}")


if __name__ == "__main__":
    main()

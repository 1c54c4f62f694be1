"""Fits the constants of a predator-prey equation to noisy counts, by a plain loop over time."""

import numpy as np
import scipy.optimize

import yolk

Array = np.ndarray

STEP = 0.01


def simulate(rates: Array, steps: int) -> Array:
    """The two populations at each time, by the midpoint rule."""

    def slope(y: Array) -> Array:
        meetings = y[0] * y[1]
        return np.array(
            [rates[0] * y[0] - rates[1] * meetings, rates[2] * meetings - rates[3] * y[1]]
        )

    path = np.empty((steps, 2))
    path[0] = 2.0, 1.0
    for t in range(1, steps):
        y = path[t - 1]
        path[t] = y + STEP * slope(y + STEP / 2 * slope(y))
    return path


def misfit(rates: Array, counts: Array) -> float:
    if (rates <= 0).any():
        return np.inf
    return float(np.mean((simulate(rates, len(counts)) - counts) ** 2))


def main() -> None:
    truth = np.array([1.1, 0.9, 0.7, 1.2])
    counts = simulate(truth, 2000) + np.random.default_rng(0).normal(0, 0.05, (2000, 2))
    fit = scipy.optimize.minimize(
        yolk.value_and_grad(misfit), np.array([1.0, 1.0, 0.8, 1.3]), (counts,), "BFGS", jac=True
    )
    print("true  ", truth)
    print("fitted", fit.x.round(2), f"after {fit.nfev} gradients")


if __name__ == "__main__":
    main()

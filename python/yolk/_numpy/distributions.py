"""The logarithms of densities in `scipy.stats`, where a derivative goes through them.

Elsewhere SciPy keeps them, since it takes more care at extreme parameters.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk._numpy.differentiable import log_beta, log_gamma
from yolk._trace import pure_calls
from yolk._trace.array import as_array
from yolk._trace.table import Declined, compiles

_LOG_TWO_PI = math.log(2 * math.pi)


def _varying_floats(*operands: Any) -> list[Any]:
    arrays = [as_array(x, float) for x in operands]
    if not any(map(pure_calls.varies, arrays)):
        raise Declined
    return arrays


def _times_log(factor: Any, x: Any) -> Any:
    """Zero if both are."""
    return factor * np.log(np.where((factor == 0) & (x == 0), 1, x))


def _log_density(
    standard: Callable[..., Any], support: tuple[float, float], x: Any, *parameters: Any
) -> Any:
    """`parameters` are the shapes, which are positive, and then the location and the scale."""
    x, *shapes, loc, scale = _varying_floats(x, *parameters)
    z, is_valid = (x - loc) / scale, scale > 0
    for shape in shapes:
        is_valid = is_valid & (shape > 0)
    is_outside = (z < support[0]) | (z > support[1])
    inside = standard(z, *shapes) - np.log(scale)
    return np.where(is_valid, np.where(is_outside, -math.inf, inside), math.nan)[()]


@compiles("scipy.stats.t.logpdf")
def student(x: Any, df: Any, loc: Any = 0.0, scale: Any = 1.0) -> Any:
    def standard(z: Any, df: Any) -> Any:
        top = log_gamma((df + 1) / 2) - log_gamma(df / 2) - np.log(df * math.pi) / 2
        return top - (df + 1) / 2 * np.log1p(z * z / df)

    return _log_density(standard, (-math.inf, math.inf), x, df, loc, scale)


@compiles("scipy.stats.gamma.logpdf")
def gamma(x: Any, a: Any, loc: Any = 0.0, scale: Any = 1.0) -> Any:
    def standard(z: Any, a: Any) -> Any:
        return _times_log(a - 1, z) - z - log_gamma(a)

    return _log_density(standard, (0, math.inf), x, a, loc, scale)


@compiles("scipy.stats.beta.logpdf")
def beta(x: Any, a: Any, b: Any, loc: Any = 0.0, scale: Any = 1.0) -> Any:
    def standard(z: Any, a: Any, b: Any) -> Any:
        return _times_log(a - 1, z) + _times_log(b - 1, 1 - z) - log_beta(a, b)

    return _log_density(standard, (0, 1), x, a, b, loc, scale)


@compiles("scipy.stats.lognorm.logpdf")
def lognormal(x: Any, s: Any, loc: Any = 0.0, scale: Any = 1.0) -> Any:
    def standard(z: Any, s: Any) -> Any:
        return -((np.log(z) / s) ** 2 + _LOG_TWO_PI) / 2 - np.log(s * z)

    return _log_density(standard, (math.ulp(0), math.inf), x, s, loc, scale)


@compiles("scipy.stats.expon.logpdf")
def exponential(x: Any, loc: Any = 0.0, scale: Any = 1.0) -> Any:
    return _log_density(np.negative, (0, math.inf), x, loc, scale)


@compiles("scipy.stats.laplace.logpdf")
def laplace(x: Any, loc: Any = 0.0, scale: Any = 1.0) -> Any:
    return _log_density(lambda z: -abs(z) - math.log(2), (-math.inf, math.inf), x, loc, scale)


@compiles("scipy.stats.poisson.logpmf")
def poisson(k: Any, mu: Any) -> Any:
    k, mu = _varying_floats(k, mu)
    inside = _times_log(k, mu) - mu - log_gamma(k + 1)
    return np.where(mu >= 0, np.where((k < 0) | (k > np.floor(k)), -math.inf, inside), math.nan)[()]


@compiles("scipy.stats.multivariate_normal.logpdf", rehearsed=False)
def multivariate_normal(x: Any, mean: Any, cov: Any) -> Any:
    """Like SciPy, it reads the lower triangle of `cov`."""
    x, mean, cov = _varying_floats(x, mean, cov)
    if (mean.ndim, cov.ndim) != (1, 2) or x.ndim not in (1, 2) or mean.shape[0] == 1:
        raise Declined
    factor = np.linalg.cholesky(cov)
    scores = np.linalg.solve(factor, (x - mean).T)
    half_log_determinant = np.log(np.diag(factor)).sum()
    return np.squeeze(-(scores * scores + _LOG_TWO_PI).sum(0) / 2 - half_log_determinant)[()]

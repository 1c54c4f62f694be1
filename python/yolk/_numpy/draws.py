"""The methods of NumPy's random generators, on a state that compiled code carries."""

import ctypes
import functools
import math
import sys
from typing import Any

import numpy as np

from yolk import _native
from yolk._call import generators
from yolk._call.layout import Dims
from yolk._trace import foreign, pure_calls
from yolk._trace.array import Array, as_array, fitted, fresh
from yolk._trace.extents import as_length, as_shape, conformed, require_at_most
from yolk._trace.number import number_of
from yolk._trace.table import Declined
from yolk._trace.trace import current

_CYCLES_PER_DRAW = 20
_EXACT_AS_FLOAT = 2**53


@functools.cache
def _routine(name: str, signature: str) -> int:
    """NumPy exports its distributions, for the use of other compiled code."""
    library = ctypes.CDLL(sys.modules["numpy.random._generator"].__file__)
    address = ctypes.cast(getattr(library, f"random_{name}"), ctypes.c_void_p).value
    return _native.register_draw(f"draw {name} {signature}", signature, address or 0)


def _plainly_unless(holds: Any) -> None:
    """NumPy refuses most other parameters."""
    current().call_plainly_if(as_array(~np.all(holds)).value)


def _shape_of(size: Any, *parameters: Any) -> Dims:
    return (
        np.broadcast_arrays(0, *map(as_array, parameters))[0].shape
        if size is None
        else as_shape(size)
    )


def _scale(scale: Any) -> Array:
    _plainly_unless(~np.signbit(scales := as_array(scale, float)))
    return scales


class _Draws:
    """What both kinds of generator have. Each draw replaces `state`."""

    _normal = "standard_normal", "d()"
    _bounded: str

    def __init__(self, engine: str, state: Array) -> None:
        self._engine, self.state = list(generators.LENGTHS).index(engine), state

    def _draw(self, name: str, signature: str, shape: Dims, *parameters: Any) -> Any:
        """As f64."""
        given = [as_array(x, float) for x in parameters]
        if any(map(pure_calls.varies, given)):
            raise Declined
        given = [fresh(fitted(x, shape)) if x.ndim else x for x in given]
        count, words = math.prod(shape), self.state.size
        plan = self._engine, count, *[x.ndim > 0 for x in given]
        result = foreign.Result((words + count,), np.dtype(float))
        work = words + _CYCLES_PER_DRAW * count
        drawn = foreign.call(
            _routine(name, signature), plan, [self.state, *given], result, work
        ).value
        add = current().add
        self.state = fresh(add("slice", drawn, (0,), (1,), (words,)))
        return fresh(add("reshape", add("slice", drawn, (words,), (1,), (count,)), shape))

    def _uniform(self, shape: Dims) -> Any:
        return self._draw("standard_uniform", "d()", shape)

    def _integers(self, low: Any, high: Any, size: Any, dtype: Any, endpoint: bool = False) -> Any:
        low, high = (as_array(x) for x in ((0, low) if high is None else (low, high)))
        if (
            np.dtype(dtype) not in (np.int64, np.int32)
            or not low.dtype.kind == high.dtype.kind == "i"
        ):
            raise Declined
        low, last = as_array(low, int), as_array(high, int) - (not endpoint)
        most = min(np.iinfo(dtype).max, _EXACT_AS_FLOAT // 2)
        _plainly_unless((-most <= low) & (low <= last) & (last <= most))
        offsets = self._draw(
            "bounded_uint64_fill", self._bounded, _shape_of(size, low, last), last - low
        )
        return as_array(low + as_array(offsets, int), dtype)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        shape = _shape_of(size, loc, scale)
        return as_array(loc, float) + _scale(scale) * self._draw(*self._normal, shape)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return np.exp(self.normal(mean, sigma, size))

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        low = as_array(low, float)
        _plainly_unless(np.isfinite(width := _scale(as_array(high, float) - low)))
        return low + width * self._uniform(_shape_of(size, width))

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return _scale(scale) * self.standard_exponential(_shape_of(size, scale))

    def standard_exponential(self, size: Any = None) -> Any:
        raise NotImplementedError

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        _plainly_unless(((lam := as_array(lam, float)) >= 0) & (lam < _EXACT_AS_FLOAT // 2))
        return as_array(self._draw("poisson", "i(d)", _shape_of(size, lam), lam), int)

    def _order(self, count: Any) -> Array:
        return as_array(self._draw("interval", "permutation", (count,)), int)

    def permutation(self, x: Any) -> Any:
        return as_array(x)[self._order(np.shape(x)[0])] if np.ndim(x) else self._order(as_length(x))

    def shuffle(self, x: Any) -> None:
        if type(x) is not Array or not x.is_writeable:
            raise Declined
        x[...] = self.permutation(x)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        if replace is not True:
            raise Declined
        require_at_most(1, count := np.shape(a)[0] if np.ndim(a) else as_length(a))
        if p is None:
            places = self._integers(0, number_of(count), size, int)
        else:
            totals = np.cumsum(p := conformed(as_array(p, float), (count,)))
            _plainly_unless((p >= 0) & (abs(totals[-1] - 1) < np.sqrt(np.finfo(float).eps) / 2))
            bounds, picks = totals / totals[-1], self._uniform(_shape_of(size))
            places = (
                np.searchsorted(bounds, picks, "right") if picks.ndim else np.sum(bounds <= picks)
            )
        return as_array(np.take(as_array(a), places, 0) if np.ndim(a) else places)


class Generator(_Draws):
    _bounded = "bounded"

    def _standard(self, name: str, size: Any, dtype: Any) -> Any:
        is_single = np.dtype(dtype) == np.float32
        drawn = self._draw(
            f"standard_{name}" + "_f" * is_single, "f()" if is_single else "d()", _shape_of(size)
        )
        return as_array(drawn, dtype)

    def random(self, size: Any = None, dtype: Any = float) -> Any:
        return self._standard("uniform", size, dtype)

    def standard_normal(self, size: Any = None, dtype: Any = float) -> Any:
        return self._standard("normal", size, dtype)

    def standard_exponential(self, size: Any = None, dtype: Any = float) -> Any:
        return self._standard("exponential", size, dtype)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: bool = False
    ) -> Any:
        return self._integers(low, high, size, dtype, endpoint)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        n, p = as_array(n), as_array(p, float)
        _plainly_unless((n >= 0) & (n < _EXACT_AS_FLOAT) & (p >= 0) & (p <= 1))
        return as_array(self._draw("binomial", "binomial", _shape_of(size, n, p), n, p), int)

    def _of_positive(self, name: str, size: Any, *parameters: Any) -> Any:
        for x in parameters:
            _plainly_unless(as_array(x, float) > 0)
        return self._draw(
            name, f"d({'d' * len(parameters)})", _shape_of(size, *parameters), *parameters
        )

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        return _scale(scale) * self._of_positive(
            "standard_gamma", _shape_of(size, shape, scale), shape
        )

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        return self._of_positive("beta", size, a, b)

    def chisquare(self, df: Any, size: Any = None) -> Any:
        return self._of_positive("chisquare", size, df)

    def standard_t(self, df: Any, size: Any = None) -> Any:
        return self._of_positive("standard_t", size, df)

    def standard_cauchy(self, size: Any = None) -> Any:
        return self._draw("standard_cauchy", "d()", _shape_of(size))

    def _shifted(self, name: str, loc: Any, scale: Any, size: Any) -> Any:
        standard = self._draw(name, "d(dd)", _shape_of(size, loc, scale), 0, 1)
        return as_array(loc, float) + _scale(scale) * standard

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._shifted("laplace", loc, scale, size)

    def logistic(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._shifted("logistic", loc, scale, size)

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._shifted("gumbel", loc, scale, size)


class RandomState(_Draws):
    """Also the functions of `np.random` itself."""

    _normal = "standard_uniform", "polar"
    _bounded = "masked"

    def random(self, size: Any = None) -> Any:
        return self._uniform(_shape_of(size))

    random_sample = random

    def rand(self, *shape: Any) -> Any:
        return self.random(shape)

    def standard_normal(self, size: Any = None) -> Any:
        return self._draw(*self._normal, _shape_of(size))

    def randn(self, *shape: Any) -> Any:
        return self.standard_normal(shape)

    def standard_exponential(self, size: Any = None) -> Any:
        return -np.log(1 - self.random(size))

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return self._integers(low, high, size, dtype)

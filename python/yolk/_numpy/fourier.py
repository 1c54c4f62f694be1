"""The Fourier transforms of NumPy and SciPy."""

import functools
import math
import operator
from enum import IntEnum
from typing import Any

import numpy as np

from yolk._call.extent import Extent, Size
from yolk._call.layout import Dims
from yolk._numpy.joins import along
from yolk._numpy.promotion import IS_NUMPY_2
from yolk._numpy.views import as_dims
from yolk._trace.array import Array, as_array, built, fresh
from yolk._trace.extents import as_length, conformed, require_at_most
from yolk._trace.number import number_of
from yolk._trace.table import Declined, compiles
from yolk._trace.trace import current


class Kind(IntEnum):
    """As in ir/ops/fourier.h."""

    FORWARD = 0
    BACKWARD = 1
    FROM_REAL = 2
    TO_REAL = 3


def _resized(x: Any, axis: int, n: Extent) -> Any:
    """Cut short, or padded with zeros."""
    if x.shape[axis] == n:
        return x
    if x.shape[axis] < n:
        return np.pad(x, [(0, n - x.shape[axis] if i == axis else 0) for i in range(x.ndim)])
    return conformed(along(x, axis, slice(n)), (*x.shape[:axis], n, *x.shape[axis + 1 :]))


def _half_of(n: Extent) -> Extent:
    """How many elements the spectrum of `n` reals has."""
    return current().add("quotient", n + 2, 2) if type(n) is Size else n // 2 + 1


def _leave_infinities_to_numpy(parts: list[Array], axes: Dims) -> None:
    """Which results an infinity or a NaN spoils depends on the method. It spoils the first two.

    The real and the imaginary part are read apart, so that each may be in a buffer of its own.
    """
    first = tuple([slice(2 if i in axes else None) for i in range(parts[0].ndim)])
    is_finite = functools.reduce(operator.and_, [np.isfinite(part[first]) for part in parts])
    current().call_plainly_if(as_array(~is_finite.all()).value)


def _transform(x: Any, kind: Kind, axes: Dims, lengths: Any, norm: str | None) -> Array:
    """A length of None is that of `x`. A real transform is along the last of `axes`."""
    x, graph = as_array(x), current().graph
    axes = tuple([range(x.ndim)[axis] for axis in axes])
    if not axes or len(set(axes)) < len(axes) or x.dtype == np.float16:
        raise Declined
    sizes = [
        x.shape[axis] if n is None else as_length(n) for axis, n in zip(axes, lengths, strict=True)
    ]
    if kind is Kind.TO_REAL and lengths[-1] is None:
        sizes[-1] = 2 * (sizes[-1] - 1)
    for axis, n in zip(axes, sizes, strict=True):
        require_at_most(1, n)
        x = _resized(x, axis, _half_of(n) if kind is Kind.TO_REAL and axis == axes[-1] else n)

    is_backward = kind in (Kind.BACKWARD, Kind.TO_REAL)
    others = Kind.BACKWARD if is_backward else Kind.FORWARD
    stages = [(others, axis, n) for axis, n in zip(axes, sizes, strict=True)]
    part = np.dtype("f4" if x.dtype in (np.float32, np.complex64) else "f8")
    if kind is Kind.FROM_REAL:
        stages[-1], result = (kind, axes[-1], _half_of(sizes[-1])), as_array(x, part)
    else:
        stages[-1] = kind, axes[-1], sizes[-1]
        result = fresh(graph.joined(as_array(x, np.result_type(part, np.complex64)).value, 0))
    for stage in stages if kind is Kind.TO_REAL else reversed(stages):
        result = built("fourier", result.value, *stage)

    if not current().variables:
        _leave_infinities_to_numpy([result] if kind is Kind.TO_REAL else list(result), axes)

    count = number_of(math.prod(sizes))
    if norm == "ortho":
        result = result * as_array(1 / np.sqrt(count), part)
    elif (norm == "forward") != is_backward:
        result = result * (1 / count)
    return result if kind is Kind.TO_REAL else fresh(graph.parted(result.value, 0))


def _as_given(module: str, a: Any) -> Array:
    """NumPy 1 transforms in double precision."""
    x = as_array(a)
    return x if IS_NUMPY_2 or module != "fft" else as_array(x, np.result_type(x.dtype, float))


def _define(module: str, name: str, kind: Kind) -> None:
    @compiles(f"{module}.{name}", sizes=True)
    def along_one_axis(
        a: Any, n: Any = None, axis: int = -1, norm: Any = None, workers: Any = None
    ) -> Any:
        return _transform(_as_given(module, a), kind, (operator.index(axis),), (n,), norm)

    @compiles(f"{module}.{name}n", sizes=True)
    def along_axes(
        a: Any,
        s: Any = None,
        axes: Any = None,
        norm: Any = None,
        workers: Any = None,
        out: Any = None,
    ) -> Any:
        if out is not None:  # NumPy has each axis in turn write there, broadcast if need be.
            raise Declined
        axes = as_dims(range(-(np.ndim(a) if s is None else len(s)), 0) if axes is None else axes)
        return _transform(
            _as_given(module, a), kind, axes, [None] * len(axes) if s is None else list(s), norm
        )

    @compiles(f"{module}.{name}2", sizes=True)
    def along_two_axes(
        a: Any,
        s: Any = None,
        axes: Any = (-2, -1),
        norm: Any = None,
        workers: Any = None,
        out: Any = None,
    ) -> Any:
        return along_axes(a, s, axes, norm, workers, out)


def _mirrored(norm: str | None) -> str:
    """The `norm` that scales a transform in the other direction alike."""
    return {"ortho": "ortho", "forward": "backward"}.get(norm or "", "forward")


def _define_hermitian(module: str) -> None:
    @compiles(f"{module}.hfft", sizes=True)
    def hfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None) -> Any:
        x, axes = _as_given(module, a).conj(), (operator.index(axis),)
        return _transform(x, Kind.TO_REAL, axes, (n,), _mirrored(norm))

    @compiles(f"{module}.ihfft", sizes=True)
    def ihfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None) -> Any:
        x, axes = _as_given(module, a), (operator.index(axis),)
        return _transform(x, Kind.FROM_REAL, axes, (n,), _mirrored(norm)).conj()


for _module in "fft", "scipy.fft":
    for _name, _kind in zip(("fft", "ifft", "rfft", "irfft"), Kind, strict=True):
        _define(_module, _name, _kind)
    _define_hermitian(_module)


def _define_shift(name: str, direction: int) -> None:
    @compiles(f"fft.{name}", f"scipy.fft.{name}")
    def shift(x: Any, axes: Any = None) -> Any:
        x = as_array(x)
        for axis in range(x.ndim) if axes is None else as_dims(axes):
            x = np.roll(x, direction * (number_of(x.shape[axis]) // 2), axis)
        return x


_define_shift("fftshift", 1)
_define_shift("ifftshift", -1)


def _spacing(n: Extent, d: Any) -> Any:
    require_at_most(1, n)
    return 1.0 / (number_of(n) * d)


@compiles("fft.fftfreq", "scipy.fft.fftfreq", sizes=True)
def fftfreq(n: Any, d: Any = 1.0) -> Any:
    k = built("arange", 0, n := as_length(n), 1)
    return np.where(2 * k < n, k, k - n) * _spacing(n, d)


@compiles("fft.rfftfreq", "scipy.fft.rfftfreq", sizes=True)
def rfftfreq(n: Any, d: Any = 1.0) -> Any:
    return built("arange", 0, _half_of(n := as_length(n)), 1) * _spacing(n, d)

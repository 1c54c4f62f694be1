"""Convolutions and correlations, as products with sliding windows."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from yolk._trace.array import Array, as_array
from yolk._trace.extents import conformed
from yolk._trace.table import Declined, compiles
from yolk._trace.trace import KNOWN, current

# A larger kernel is left to SciPy.
_MAX_TAPS = 81
# What SciPy's ways to extend an array are called in `np.pad`.
_SIGNAL_BOUNDARIES = {"fill": "constant", "wrap": "wrap", "symm": "symmetric"}
_IMAGE_MODES = {
    "reflect": "symmetric",
    "mirror": "reflect",
    "nearest": "edge",
    "wrap": "wrap",
    "constant": "constant",
}


def _widths(taps: int, mode: str) -> tuple[int, int]:
    if mode not in ("valid", "same", "full"):
        raise Declined
    return {"valid": (0, 0), "same": (taps // 2, (taps - 1) // 2), "full": (taps - 1,) * 2}[mode]


@compiles("correlate")
def correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    a, v = as_array(a), as_array(v)
    if a.ndim != 1 or v.ndim != 1 or not a.size or not v.size:
        raise Declined
    if v.size > a.size:
        return correlate(v, a, mode)[::-1].copy()
    v = conformed(v, (len(v),))
    widths = _widths(len(v), mode)
    # NumPy has no terms for the padding, and zero times infinity is NaN.
    if any(widths) and (v.level != KNOWN or not np.isfinite(v).all()):
        current().call_plainly_if(as_array(~np.isfinite(v).all()).value)
    return sliding_window_view(np.pad(a, widths), len(v)) @ v


@compiles("convolve")
def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    longer, shorter = sorted(
        [np.atleast_1d(as_array(x)) for x in (a, v)], key=np.size, reverse=True
    )
    return correlate(longer, shorter[::-1], mode)


def _padded(x: Any, kernel: Array, widths: Any, mode: Any, fill: Any) -> Any:
    fits = x.ndim == kernel.ndim and all(map(operator.le, kernel.shape, x.shape))
    if not (fits and mode and x.dtype.kind == "f" and 0 < kernel.size <= _MAX_TAPS):
        raise Declined
    return (
        np.pad(x, widths, constant_values=fill) if mode == "constant" else np.pad(x, widths, mode)
    )


def _stencil(padded: Any, kernel: Array, term: Callable[[Any, Any], Any] = np.multiply) -> Any:
    """The sum of `term(weight, window)` over the kernel."""
    shape = tuple(map(int, kernel.shape))
    windows = sliding_window_view(padded, shape)
    return sum(term(kernel[at], windows[(..., *at)]) for at in np.ndindex(shape))


@compiles("scipy.signal.convolve2d")
def convolve2d(
    in1: Any, in2: Any, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0
) -> Any:
    x, kernel = as_array(in1), as_array(in2)
    if x.ndim != 2:
        raise Declined
    x = as_array(x, np.result_type(x.dtype, kernel.dtype))
    widths = [_widths(taps, mode) for taps in map(int, kernel.shape)]
    padded = _padded(x, kernel, widths, _SIGNAL_BOUNDARIES.get(boundary), fillvalue)
    return _stencil(padded, as_array(np.flip(kernel), x.dtype))


def _image_term(weight: Any, window: Any) -> Any:
    """`scipy.ndimage` skips a weight that is all but zero, even where the image has a NaN."""
    counts = abs(weight) > np.finfo(float).eps
    if getattr(weight, "level", KNOWN) == KNOWN:
        return weight * window if counts else np.zeros_like(window)
    return np.where(counts, weight * window, 0)


def _define_image_filter(name: str, is_flipped: bool) -> None:
    @compiles(f"scipy.ndimage.{name}")
    def image_filter(input: Any, weights: Any, *, mode: Any = "reflect", cval: Any = 0.0) -> Any:
        x, kernel = as_array(input), as_array(weights, float)
        if x.dtype.kind != "f" or type(mode) is not str or not x.ndim:
            raise Declined
        step = -1 if is_flipped else 1
        widths = [_widths(taps, "same")[::step] for taps in map(int, kernel.shape)]
        padded = _padded(as_array(x, float), kernel, widths, _IMAGE_MODES.get(mode), cval)
        kernel = as_array(np.flip(kernel)) if is_flipped else kernel
        return as_array(_stencil(padded, kernel, _image_term), x.dtype)


_define_image_filter("correlate", is_flipped=False)
_define_image_filter("convolve", is_flipped=True)

"""Convolutions and correlations, as products with sliding windows."""

import operator
import sys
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
        return correlate(v, a, mode)[::-1].conj().copy()
    v = conformed(v, (len(v),))
    widths = _widths(len(v), mode)
    # NumPy has no terms for the padding, and zero times infinity is NaN.
    if any(widths) and (v.level != KNOWN or not np.isfinite(v).all()):
        current().call_plainly_if(as_array(~np.isfinite(v).all()).value)
    return sliding_window_view(np.pad(a, widths), len(v)) @ v.conj()


@compiles("convolve")
def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    longer, shorter = sorted(
        [np.atleast_1d(as_array(x)) for x in (a, v)], key=np.size, reverse=True
    )
    return correlate(longer, shorter[::-1].conj(), mode)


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


def _by_transforms(x: Array, kernel: Array) -> Any:
    """The full convolution."""
    full = [int(m) + int(n) - 1 for m, n in zip(x.shape, kernel.shape, strict=True)]
    lengths, axes = [sys.modules["scipy.fft"].next_fast_len(n, True) for n in full], range(x.ndim)
    spectrum = np.fft.rfftn(x, lengths, axes) * np.fft.rfftn(kernel, lengths, axes)
    return np.fft.irfftn(spectrum, lengths, axes)[tuple(map(slice, full))]


@compiles("scipy.signal.convolve")
def signal_convolve(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Any:
    """SciPy's transforms leave errors that are small only beside the largest result.

    So a sum of terms may stand in for them, but not they for a sum.
    """
    x, kernel = as_array(in1), as_array(in2)
    if not (
        x.ndim
        and x.dtype.kind == kernel.dtype.kind == "f"
        and all(map(operator.le, kernel.shape, x.shape))
    ):
        raise Declined
    dtype = np.result_type(x.dtype, kernel.dtype)
    x, kernel = as_array(x, dtype), as_array(kernel, dtype)
    widths = [_widths(taps, mode) for taps in map(int, kernel.shape)]
    if kernel.size <= _MAX_TAPS:
        result = _stencil(_padded(x, kernel, widths, "constant", 0), as_array(np.flip(kernel)))
    elif method == "fft" or (method == "auto" and _picks_transforms(x, kernel, mode)):
        margins = [(n - 1 - a, n - 1 - b) for n, (a, b) in zip(kernel.shape, widths, strict=True)]
        result = _by_transforms(x, kernel)[tuple([slice(a, -b or None) for a, b in margins])].copy()
    elif x.ndim == 1:
        result = convolve(x, kernel, mode)
    else:
        raise Declined
    # The two methods spread an infinity or a NaN differently.
    current().call_plainly_if((~np.isfinite(x.sum() + kernel.sum())).value)
    return result


def _picks_transforms(x: Array, kernel: Array, mode: str) -> bool:
    blanks = [np.broadcast_to(np.zeros((), y.dtype), tuple(map(int, y.shape))) for y in (x, kernel)]
    return bool(sys.modules["scipy.signal"].choose_conv_method(*blanks, mode) == "fft")


@compiles("scipy.signal.correlate")
def signal_correlate(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Any:
    return signal_convolve(in1, np.flip(as_array(in2)), mode, method)


@compiles("scipy.signal.fftconvolve", "scipy.signal.oaconvolve")
def fftconvolve(in1: Any, in2: Any, mode: str = "full") -> Any:
    return signal_convolve(in1, in2, mode, "fft")


@compiles("scipy.signal.correlate2d")
def correlate2d(
    in1: Any, in2: Any, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0
) -> Any:
    return np.flip(convolve2d(np.flip(as_array(in1)), in2, mode, boundary, fillvalue)).copy()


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

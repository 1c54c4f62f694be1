"""Counts of values in bins."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from yolk._trace.array import Array, as_array
from yolk._trace.extents import conformed
from yolk._trace.table import Declined, compiles
from yolk._trace.trace import KNOWN, current


def _plainly_unless(holds: Any) -> None:
    current().call_plainly_if(as_array(~np.all(holds)).value)


def _samples(a: Any) -> Array:
    """For narrower floats NumPy rounds the edges too, in a way that depends on its version."""
    x = as_array(a)
    if not (x.dtype == np.float64 or x.dtype.kind == "i") or x.size == 0 or x.level == KNOWN:
        raise Declined
    return as_array(x.ravel(), float)


def _even_bins(x: Array, count: int, limits: Any) -> tuple[Any, Any]:
    low, high = (x.min(), x.max()) if limits is None else map(as_array, limits)
    if any(end.dtype not in (np.float64, np.int64) for end in (low, high)):
        raise Declined
    margin = np.where(low == high, 0.5, 0)
    low, high = low - margin, high + margin
    edges = np.linspace(low, high, count + 1)
    _plainly_unless((edges[:-1] < edges[1:]) & np.isfinite(count / (high - low)))
    # The guess may be one bin off, since the edges are rounded. Each is computed as `edges` has it.
    step = (high - low) / count
    guess = np.minimum(np.floor((x - low) * (count / (high - low))), count - 1)
    places = (
        guess - (x < guess * step + low) + ((x >= (guess + 1) * step + low) & (guess < count - 1))
    )
    return as_array(np.where((x >= low) & (x <= high), places, count), int), edges


def _binned(x: Array, bins: Any, limits: Any) -> tuple[Any, Any]:
    """The bin of each element, which is one past the last if it lies in none; and the edges."""
    if type(bins) is str:
        raise Declined
    if not np.ndim(bins):
        return _even_bins(x, operator.index(bins), limits)
    if (edges := as_array(bins)).dtype not in (np.float64, np.int64):
        raise Declined
    count = edges.shape[0] - 1
    places = np.minimum(np.searchsorted(edges, x, "right") - 1, count - 1)
    return np.where((x >= edges[0]) & (x <= edges[-1]), places, count), edges


def _histogram(binned: Sequence[tuple[Any, Any]], weights: Any, density: bool) -> Any:
    places, edges = zip(*binned, strict=True)
    shape, flat = [x.shape[0] for x in edges], places[0]
    for place, n in zip(places[1:], shape[1:], strict=True):
        flat = flat * n + place
    if weights is not None and as_array(weights).dtype != np.float64:
        raise Declined
    totals = np.zeros_like(flat, int if weights is None else float, shape=math.prod(shape))
    np.add.at(
        totals, flat, 1 if weights is None else conformed(as_array(weights).ravel(), flat.shape)
    )
    counts = totals.reshape(shape)[(slice(-1),) * len(shape)].copy()
    if not density:
        return counts
    result = counts
    for axis, x in enumerate(edges):
        result = result / np.diff(x)[(..., *[None] * (len(edges) - 1 - axis))]
    return result / counts.sum()


@compiles("histogram")
def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    binned = _binned(_samples(a), bins, range)
    return _histogram([binned], weights, density), binned[1]


@compiles("histogram2d")
def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    x = _samples(x)
    samples = x, conformed(_samples(y), x.shape)
    each = bins if np.iterable(bins) and len(list(bins)) == 2 else (bins, bins)
    limits = (None, None) if range is None else range
    binned = [_binned(*axis) for axis in zip(samples, each, limits, strict=True)]
    return _histogram(binned, weights, density).astype(float), binned[0][1], binned[1][1]


@compiles("digitize")
def digitize(x: Any, bins: Any, right: bool = False) -> Any:
    bins = as_array(bins)
    ascends = bins[0] <= bins[-1]
    count = np.searchsorted(
        np.where(ascends, bins, bins[::-1]), as_array(x), "left" if right else "right"
    )
    return np.where(ascends, count, bins.shape[0] - count)[()]

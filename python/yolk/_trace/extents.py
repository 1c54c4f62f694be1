"""Extents in a trace: how integers become them, and what is decided or required of them.

The arithmetic is that of ir/numpy/extents.h. A size is *given* if a call knows it before it
computes anything, and otherwise *late*. Guards answer questions about the first kind alone.
"""

import operator
from enum import IntEnum
from typing import Any

import numpy as np

from yolk._call.extent import Extent, Size, Undecided, at_most, has_symbols, surely_differ
from yolk._call.layout import Dims
from yolk._trace import integers
from yolk._trace.array import Array, Scalar, as_array, certain, fresh, order_like, unwrapped
from yolk._trace.number import Number, number_of
from yolk._trace.trace import KNOWN, current

# What code is tuned for where nothing hints at a length.
_TYPICAL_LENGTH = 256


class _Relation(IntEnum):
    """As in ir/numpy/run_time_sizes.h."""

    EQUAL = 0
    AT_MOST = 1


class _Judge:
    def at_most(self, a: Extent, b: Extent) -> bool | None:
        return current().add("decide", _Relation.AT_MOST, a, b)  # type: ignore[return-value]

    def pin(self, size: Size) -> int:
        if is_late(size):
            raise Undecided
        return current().given.pin(size)

    def number(self, size: Size) -> Any:
        return number_of(size)


Size.judge = _Judge()


def is_late(*extents: Extent) -> bool:
    return has_symbols(extents) and not current().given.has(*extents)


def as_integer(x: Any) -> Extent | Scalar:
    """What `operator.index` would give: an extent, which may be negative, or else an i64 scalar."""
    x = certain(x)
    if type(x) not in (Number, Scalar, Array):
        return x if type(x) is Size else operator.index(x)
    dtype = np.dtype(x.kind) if type(x) is Number else x.dtype
    if np.ndim(x) or not (dtype.kind in "iu" or x.__class__ is bool):
        raise TypeError("it is not an integer")
    if x.level == KNOWN or (x.step is not None and x.step in current().segment.fixed):
        return operator.index(x.real_value())
    if (step := x.step) is not None and x.__class__ is int:
        return current().given.extent(step)
    return as_scalar(x.item() if dtype == np.uint64 else x)


def as_scalar(integer: Any) -> Scalar:
    """An `np.int64`, even if it is known."""
    return unwrapped(fresh(as_array(integer, int).value))  # type: ignore[no-any-return]


def as_extent(x: Any) -> Extent:
    """The length that an integer gives. If compiled code finds it negative, the call is plain."""
    if type(x := as_integer(x)) is not Scalar:
        return x
    trace, (low, high) = current(), integers.bounds_of(x.value)
    trace.tally.is_ragged = True
    if low >= 0:
        return trace.graph.symbol(x.value, min(high, _TYPICAL_LENGTH), 0, "")
    return trace.add("length", x.value, _TYPICAL_LENGTH)


def as_length(x: Any) -> Extent:
    """The same, for a use in which no negative number has a meaning."""
    require_at_most(0, extent := as_extent(x))
    return extent


def as_shape(shape: Any) -> Dims:
    """A negative constant is left for its user to refuse, or to take as -1."""
    given = map(as_extent, shape if np.iterable(shape) else (shape,))
    return tuple([n if type(n) is int else as_length(n) for n in given])


def require_at_most(a: Extent, b: Extent) -> None:
    """Raise `ValueError`, or else have a call run plainly, unless that holds."""
    if not at_most(a, b):
        current().add("require", _Relation.AT_MOST, a, b)


def may_agree(a: Dims, b: Dims) -> bool:
    return len(a) == len(b) and not any(map(surely_differ, a, b))


def conformed(x: Array, shape: Dims) -> Array:
    """`x` or a copy, with that very shape. It fails as `require_at_most` does."""
    if x.shape == shape:
        return x
    if not may_agree(x.shape, shape):
        raise ValueError("the shapes differ")
    return fresh(current().add("conform", x.value, shape), *order_like(x))

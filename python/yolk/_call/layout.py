"""Arithmetic on strides, which count elements here. Any of the numbers may be a `Size`."""

import math
import operator
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from yolk._call.extent import (
    Extent,
    exact_quotient,
    has_symbols,
    is_negative,
    magnitude,
    may_be_long,
    surely_differ,
)

Dims = tuple[Extent, ...]

# Loops meet the same few layouts again and again. Nothing that may make a guard is remembered.
_remembered = lru_cache(maxsize=4096)


class Layout(NamedTuple):
    """Where an array's elements lie in some memory."""

    shape: Dims
    strides: Dims
    offset: Extent

    @property
    def extents(self) -> Dims:
        """All of its numbers."""
        return *self.shape, *self.strides, self.offset

    @property
    def has_symbols(self) -> bool:
        return has_symbols(self.extents)

    def bounds(self) -> tuple[Extent, Extent]:
        """The lowest position, and the one past the highest. With symbols, it must not be empty."""
        if 0 in self.shape:
            return self.offset, self.offset
        reach = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        low = sum([r for r, stride in zip(reach, self.strides, strict=True) if is_negative(stride)])
        return self.offset + low, self.offset + sum(reach) - low + 1

    def may_repeat(self) -> bool:
        """Whether two elements may have one position."""
        if self.has_symbols:  # Views that overlap in another way are never made writeable.
            return any(may_be_long(n) and stride == 0 for n, stride in zip(*self[:2], strict=True))
        span = 1
        for stride, n in sorted(zip(map(abs, self.strides), self.shape, strict=True)):
            if n > 1 and stride < span:
                return 0 not in self.shape
            span += (n - 1) * stride
        return False


def count_long(shape: Dims) -> int:
    """How many axes may have several elements."""
    return sum(map(may_be_long, shape))


def permute(dims: Sequence[Extent], order: Sequence[int]) -> Dims:
    return tuple([dims[axis] for axis in order])


def inverse(order: Sequence[int]) -> Dims:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


@_remembered
def dense(shape: Dims, order: Dims | None = None) -> Layout:
    """With the axes in `order`, outermost first; by default row-major."""
    strides, stride = [0] * len(shape), 1
    for axis in reversed(order or range(len(shape))):
        strides[axis] = stride
        stride *= 1 if shape[axis] == 0 else shape[axis]
    return Layout(shape, tuple(strides), 0)


def is_dense(shape: Dims, strides: Dims, order: Dims | None = None) -> bool:
    """In every call."""
    wanted = zip(shape, strides, dense(shape, order).strides, strict=True)
    return 0 in shape or all(n == 1 or stride == want for n, stride, want in wanted)


def may_merge_by_chance(shape: Dims, strides: Dims) -> bool:
    """Whether axes may walk memory as one in some calls alone, as rows do if a slice takes all."""
    if not has_symbols((*shape, *strides)):
        return False
    axes = [(n, stride) for n, stride in zip(shape, strides, strict=True) if may_be_long(n)]
    if not all(surely_differ(n, 1) and surely_differ(n, 0) for n, _ in axes):
        return True
    gaps = [(outer, n * stride) for (_, outer), (n, stride) in pairwise([*axes, (1, 1)])]
    return any(a != b and not surely_differ(a, b) for a, b in gaps)


@_remembered
def axis_order(shape: Dims, strides: Dims) -> Dims:
    """The axes by falling stride. Those that go nowhere stay in their places."""
    moving = [axis for axis, n in enumerate(shape) if may_be_long(n) and strides[axis] != 0]
    ranked = iter(sorted(moving, key=lambda axis: magnitude(strides[axis]), reverse=True))
    return tuple([next(ranked) if axis in moving else axis for axis in range(len(shape))])


@_remembered
def common_order(shape: Dims, operands: tuple[tuple[Dims, Dims], ...]) -> tuple[Dims | None, bool]:
    """The order of an elementwise result's axes, and whether NumPy is sure to choose it."""
    rankings = []
    for extents, strides in operands:
        moving = [axis for axis in axis_order(extents, strides) if may_be_long(extents[axis])]
        rankings.append([axis + len(shape) - len(extents) for axis in moving if strides[axis] != 0])
    if all(ranking == sorted(ranking) for ranking in rankings):
        return None, True
    longest = max(rankings, key=len)
    if len(longest) < count_long(shape):
        return None, False
    ranked = iter(longest)
    order = tuple([next(ranked) if may_be_long(n) else axis for axis, n in enumerate(shape)])
    return order, all(ranking == sorted(ranking, key=order.index) for ranking in rankings)


def reshaped(view: Layout, shape: Dims) -> Layout | None:
    """The same elements in row-major order under `shape`, unless no strides give that."""
    if 0 in shape:
        return dense(shape)._replace(offset=view.offset)
    runs = _merged([(n, stride) for n, stride in zip(*view[:2], strict=True) if may_be_long(n)])
    strides: list[Extent] = []
    left: Extent = 1
    stride: Extent = 1
    for n in reversed(shape):
        if left == 1 and may_be_long(n) and runs:
            left, stride = runs.pop()
        if (left := exact_quotient(left, n)) is None:
            return None
        strides.append(stride)
        stride *= n
    return None if runs or left != 1 else Layout(shape, tuple(reversed(strides)), view.offset)


def only_splits(old: Dims, new: Dims) -> bool:
    """Whether such a reshape gives a view whatever the strides."""
    return {1, *accumulate(old, operator.mul)} <= {1, *accumulate(new, operator.mul)}


def _merged(axes: list[tuple[Extent, Extent]]) -> list[tuple[Extent, Extent]]:
    """Join neighbours, each an extent and a stride, that walk memory as one axis would."""
    runs: list[tuple[Extent, Extent]] = []
    for n, stride in axes:
        if runs and runs[-1][1] == n * stride:
            n *= runs.pop()[0]
        runs.append((n, stride))
    return runs


@_remembered
def relocated(base: Layout, strides: Dims, view: Layout) -> Layout | None:
    """A view of the dense array `base`, were that to have `strides`; unless no strides give it.

    Requires constants. `boxes.relocated` is for the rest.
    """
    order = axis_order(*base[:2])
    runs = _merged([(base.shape[axis], strides[axis]) for axis in order if base.shape[axis] > 1])
    extents = [n for n, _ in runs]

    def coordinates(position: int) -> np.ndarray[Any, Any]:
        return np.array(np.unravel_index(position, extents), int)

    first = coordinates(view.offset)
    moves = [coordinates(view.offset + s * (n > 1)) - first for n, s in zip(*view[:2], strict=True)]
    reaches = [move * (n - 1) for move, n in zip(moves, view.shape, strict=True)]
    low, high = (first + sum(side(r, 0) for r in reaches) for side in (np.minimum, np.maximum))
    if (low < 0).any() or (high >= extents).any():
        return None
    offset, *steps = [int(x @ [stride for _, stride in runs]) for x in (first, *moves)]
    return Layout(view.shape, tuple(steps), offset)


def strides_along_axes(base: Layout, strides: Dims, view: Layout) -> Dims | None:
    """The strides that `relocated` would give, if each axis of the view follows one of `base`."""
    moved = {old: new for n, old, new in zip(*base[:2], strides, strict=True) if n != 1}
    found = [moved.get(old) if n != 1 else 0 for n, old in zip(*view[:2], strict=True)]
    return None if None in found else tuple(found)


class Access(NamedTuple):
    """A view as a slice of its memory, but for axes that have one element or repeat one.

    Reading is: lay out the memory as `memory`, if that is given; take `box`; transpose it by
    `gather`; reshape it to `extents`; and transpose it by `spread`.
    """

    memory: Dims | None
    box: tuple[int | slice, ...]
    gather: Dims
    runs: Dims  # The shape after `gather`.
    extents: Dims
    spread: Dims


@_remembered
def locate(base: Layout, view: Layout) -> Access | None:
    """Find a view, which is not empty, in the dense array `base`. Requires constants."""
    axes = [(n, stride) for n, stride in zip(*view[:2], strict=True) if n > 1 and stride]
    if found := _find_box(base, axes, view.offset):
        extents = tuple([n for n, _ in axes])
        return Access(None, *found, extents, extents, tuple(range(len(axes))))
    ranking = sorted(range(len(axes)), key=lambda i: -abs(axes[i][1]))
    axes = [axes[i] for i in ranking]
    extents = tuple([n for n, _ in axes])
    for runs, is_reshaped in (_merged(axes), False), (_merged(axes), True), (axes, True):
        memory = _factors(math.prod(base.shape), runs) if is_reshaped else None
        if found := _find_box(dense(memory) if memory else base, runs, view.offset):
            return Access(memory, *found, tuple([n for n, _ in runs]), extents, inverse(ranking))
    return None


def _factors(size: int, runs: list[tuple[int, int]]) -> Dims:
    """A shape of `size` elements with an axis along which each run may go."""
    strides = list(accumulate([stride for _, stride in runs], math.gcd, initial=size))
    if len(runs) > 1 and strides[-1] > 1:
        strides.append(1)
    strides[-1] = 1
    return tuple([outer // inner for outer, inner in pairwise(strides)])


def _find_box(
    base: Layout, runs: list[tuple[int, int]], offset: int
) -> tuple[tuple[int | slice, ...], Dims] | None:
    """The subscripts of `base`, and for each run its axis of what they select."""
    axes = list(zip(*base[:2], strict=True))
    box: list[int | slice] = [offset // stride % n for n, stride in axes]
    taken = []
    for count, stride in runs:
        fits = [i for i, (n, unit) in enumerate(axes) if unit <= abs(stride) < n * unit]
        if not fits or stride % axes[fits[0]][1] or not isinstance(start := box[fits[0]], int):
            return None
        n, unit = axes[fits[0]]
        step = stride // unit
        if not 0 <= start + (count - 1) * step < n:
            return None
        stop = start + count * step
        box[fits[0]] = slice(start, stop if stop >= 0 else None, step)
        taken.append(fits[0])
    return tuple(box), tuple(map(sorted(taken).index, taken))


_ANCHOR = np.zeros(1, np.uint8)
_ADDRESS: int = _ANCHOR.__array_interface__["data"][0]


class _Interface:
    __array_interface__: dict[str, Any]


def ghost(view: Layout) -> np.ndarray[Any, Any]:
    """An array of that layout with no memory behind it, for NumPy to make views of."""
    holder = _Interface()
    holder.__array_interface__ = {
        "version": 3,
        "typestr": "|u1",
        "shape": view.shape,
        "strides": view.strides,
        "data": (_ADDRESS, False),
    }
    return np.asarray(holder)


def of_ghost(array: np.ndarray[Any, Any], origin: Layout) -> Layout:
    """The layout of a view of `ghost(origin)`."""
    moved = array.__array_interface__["data"][0] - _ADDRESS
    return Layout(array.shape, array.strides, origin.offset + moved)

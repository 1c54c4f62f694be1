"""Subscripts, to read and to write: basic ones, arrays of integers, and masks."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from yolk._call import layout
from yolk._call.extent import Size, has_symbols
from yolk._numpy import slices, windows
from yolk._numpy.scalar_functions import function_of
from yolk._trace import extents
from yolk._trace.array import (
    Array,
    Scalar,
    as_array,
    built,
    certain,
    coerced,
    fitted,
    fresh,
    unwrapped,
)
from yolk._trace.number import Number
from yolk._trace.rows import RowCell, ShiftedCell, scatter
from yolk._trace.selection import Selection, lines_up, pack_all, unmasked, whole
from yolk._trace.table import Declined
from yolk._trace.trace import ARRAYS, current
from yolk._trace.traced import Traced, is_real

_ALL = slice(None)
# The ufuncs whose `at` is compiled.
SCATTERS = (np.add, np.subtract, np.multiply, np.maximum, np.minimum)


def get_item(x: Any, key: Any) -> Any:
    if type(x) is Selection:
        return _get_of_selection(x, key)
    x, parts = _prepared(as_array(x), key)
    if all(map(_is_basic, parts)):
        view = _view(x, parts)
        if view.shape or Ellipsis in parts:
            if type(view.cell) is ShiftedCell:
                view.cell.read(
                    view.layout
                )  # An index out of range fails even if the view is unused.
            return view
        return view.real_value()[()] if view.is_at_hand else unwrapped(fresh(view.value))
    if _has_selections(parts):
        return _get_by_selection(x, parts)
    if masked := _Masked.of(x, parts):
        return masked.selection()
    if _is_known_truth(parts):
        return _view(x, [None])[: int(parts[0])].copy()
    subscripts = _subscripts(parts)
    value = current().add("index", x.value, subscripts)
    result = fresh(value, is_order_sure=_keeps_order(x, parts))
    if result.shape and not any(type(part) is Array for part in parts):
        # Integers that only the call knows make a basic index, and so a view.
        cell = RowCell(x, tuple(parts), result.shape, lambda: _subscripts(parts))
        return Array(cell, cell.base, x.is_writeable)
    return result if any(part is Ellipsis for part in parts) else unwrapped(result)


def set_item(x: Any, key: Any, source: Any) -> None:
    if type(x) is Selection:
        return _set_of_selection(x, key, source)
    x, parts = _prepared(x, key, is_written=True)
    if _has_selections(parts) and _try_scatter_by_selection(x, parts, source, set_item):
        return
    is_filled = len(parts) == 1 and _is_mask(parts[0]) and np.ndim(source) == 0
    if (masked := _Masked.of(x, parts, is_filled)) and masked.try_assign(source):
        return
    if _is_known_truth(parts):
        _view(x, [None])[: int(parts[0])].assign(source)
    elif all(map(_is_basic, parts)):
        _view(x, parts).assign(source)
    elif not _try_set_known(x, parts, source):
        subscripts = _subscripts(parts)
        scatter(x, subscripts, current().add("assign", x.value, subscripts, _as_source(source, x)))


def apply_at(ufunc: np.ufunc, x: Any, key: Any, source: Any = None) -> None:
    """`ufunc.at`."""
    pack_all([x])
    if type(x) is not Array:
        raise Declined
    x, key = _through_slices(x, key)
    parts = _parse(key)
    if _has_selections(parts) and _try_scatter_by_selection(x, parts, source, ufunc.at):
        return
    if _Masked.of(x, parts):
        return set_item(x, key, ufunc(get_item(x, key), *[source][: ufunc.nin - 1]))
    # Unlike a call, `at` takes Python's numbers for arrays.
    if ufunc in SCATTERS and np.result_type(x.dtype, as_array(source).dtype) == x.dtype:
        function, subscripts = function_of(ufunc, x.dtype), _subscripts(parts)
        new = current().add("apply_at", function, x.value, subscripts, _as_source(source, x))
        return scatter(x, subscripts, new)
    if ufunc in SCATTERS and type(source) is int and x.dtype.kind in "fiu":
        return apply_at(ufunc, x, key, as_array(source, x.dtype))
    raise Declined


def _as_source(source: Any, target: Array) -> int:
    return coerced(source, target.dtype).value


def _prepared(x: Array, key: Any, is_written: bool = False) -> tuple[Array, list[Any]]:
    """A view of `x` and parts that mean what `key` does. Its slices have constant bounds."""
    x, key = _through_slices(x, key)
    parts = _parse(key, is_written)
    if x.layout.has_symbols or has_symbols(parts):
        parts = _with_sure_indices(x, parts)
    return windows.shifted(x, parts)


def _as_tuple(key: Any) -> tuple[Any, ...]:
    return key if is_real(key, tuple) else (key,)


def _is_moving(part: Any) -> bool:
    """Whether it is a slice whose bounds may differ between calls or turns."""
    bounds = (part.start, part.stop, part.step) if type(part) is slice else ()
    return any(is_real(x, (Traced, Size)) for x in bounds)


def _through_slices(x: Array, key: Any) -> tuple[Array, Any]:
    """A view of what the moving slices in `key` name, and the key into that."""
    given = _as_tuple(key)
    if not any(map(_is_moving, given)):
        return x, key
    rest = [_ALL if _is_moving(part) else part for part in given]
    parts = list(map(_parse_part, rest))
    _check_count(parts, x.ndim)
    for i in [i for i, part in enumerate(given) if _is_moving(part)]:
        axis = _first_axis(parts, i, x.ndim)
        if length := windows.length_of(given[i], x.shape[axis]):
            x = windows.view(x, axis, given[i], length)
        elif slices.is_constant(part := slices.with_integers(given[i])):
            rest[i] = part
        else:
            x = slices.view(x, axis, part)
    return x, tuple(rest)


def _check_count(parts: list[Any], ndim: int) -> None:
    if sum(map(_axes_taken, parts)) > ndim or sum(part is Ellipsis for part in parts) > 1:
        raise IndexError("too many indices for array")


def _first_axis(parts: list[Any], i: int, ndim: int) -> int:
    """That which `parts[i]` indexes."""
    if any(part is Ellipsis for part in parts[:i]):
        return ndim - sum(map(_axes_taken, parts[i:]))
    return sum(map(_axes_taken, parts[:i]))


def _with_sure_indices(x: Array, parts: list[Any]) -> list[Any]:
    """An integer that the call has to check becomes a Scalar, as does a size beside an array."""
    _check_count(parts, x.ndim)
    parts = parts.copy()
    for i, part in enumerate(parts):
        is_integer = type(part) in (int, Size)
        if is_integer and slices.position(part, x.shape[_first_axis(parts, i, x.ndim)]) is None:
            parts[i] = extents.as_scalar(part)
    if all(map(_is_basic, parts)):
        return parts
    return [extents.as_scalar(part) if type(part) is Size else part for part in parts]


def _parse(key: Any, is_written: bool = False) -> list[Any]:
    """Each part is basic, an Array, a Selection, or a Scalar that only the call knows."""
    parts = [_parse_part(part, is_written) for part in _as_tuple(key)]
    for i, part in enumerate(parts):
        # All of `np.nonzero(mask)` is as good as the mask.
        if type(part) is Selection and part.coordinate:
            mask, _ = part.coordinate
            found = [type(p) is Selection and p.coordinate for p in parts[i : i + mask.ndim]]
            is_whole = [c[1] for c in found if c and c[0] is mask] == list(range(mask.ndim))
            if is_whole and sum(not _is_basic(p) for p in parts) == mask.ndim:
                return [*parts[:i], mask, *parts[i + mask.ndim :]]
    return parts


def _parse_part(part: Any, is_written: bool = False) -> Any:
    if type(part) in (int, Size, Selection) or part is None or part is Ellipsis:
        return part
    if type(part) is slice:
        return slices.with_integers(part)
    if is_real(part, np.integer):
        return int(part)
    if _places_view(part := certain(part), is_written):
        return extents.as_integer(part)
    array = as_array(part)
    if array.size == 0 and is_real(part, (list, tuple)):
        return as_array(array, int)
    if array.dtype.kind not in "iub":
        raise IndexError("arrays used as indices must be of integer (or boolean) type")
    if type(part) in (Scalar, Number) and array.dtype != bool:
        return int(part) if _is_steady(part) else unwrapped(array)
    return array


def _is_steady(index: Scalar | Number) -> bool:
    """Whether it may well be the same at every call."""
    trace = current()
    if index.level >= ARRAYS or (index.step is not None and index.step not in trace.segment.fixed):
        return False
    return not any(x in trace.given.inputs for x in trace.graph.unsettled_inputs(index.value))


def _places_view(index: Any, is_written: bool) -> bool:
    """Whether it is an integer from outside that had better be a size than be looked up.

    That is so if it is one already, or if it says which part of an array is stored.
    """
    if type(index) is not Number or index.kind is not int or index.step is None:
        return False
    trace = current()
    is_stored = is_written and not trace.changes.is_watching
    return is_stored or trace.given.value(index.step) is not None


def _is_basic(part: Any) -> bool:
    return not is_real(part, Traced)


def _is_mask(part: Any) -> bool:
    return type(part) is Array and part.dtype == bool


def _is_unknown_mask(part: Any) -> bool:
    return _is_mask(part) and part.level >= ARRAYS


def _is_known_truth(parts: list[Any]) -> bool:
    return len(parts) == 1 and _is_mask(parts[0]) and not parts[0].ndim


def _view(x: Array, parts: list[Any]) -> Array:
    if x.layout.has_symbols or has_symbols(parts):
        return x.viewed(slices.indexed(x.layout, _without_ellipsis(parts, x.ndim)))
    # With an ellipsis, NumPy gives a view even of a single element.
    key = tuple(parts) if Ellipsis in parts else (*parts, ...)
    return x.viewed(layout.of_ghost(layout.ghost(x.layout)[key], x.layout))


def _subscripts(parts: list[Any]) -> tuple[Any, ...]:
    """As the builder takes them."""

    def value(part: Any) -> int:
        is_known = _is_mask(part) and not _is_unknown_mask(part)
        return current().constant(part.real_value()) if is_known else int(part.value)

    return tuple([part if _is_basic(part) else (value(part),) for part in parts])


def _keeps_order(x: Array, parts: list[Any]) -> bool:
    """Whether NumPy is sure to give a row-major result."""
    arrays = [x, *[part for part in parts if type(part) is Array]]
    looked_up = [not (part is None or part is Ellipsis or type(part) is slice) for part in parts]
    return looked_up == sorted(looked_up, reverse=True) and all(
        a.real_strides() == layout.dense(a.shape).strides for a in arrays
    )


def _try_set_known(x: Array, parts: list[Any], source: Any) -> bool:
    source = coerced(source, x.dtype)
    traced = [x, source, *[part for part in parts if not _is_basic(part)]]
    if not all(part.is_at_hand for part in traced):
        return False
    elements = x.real_value().copy()
    key = tuple([part if _is_basic(part) else part.real_value() for part in parts])
    elements[key] = source.real_value()
    x.assign(elements)
    return True


def _axes_taken(part: Any) -> int:
    return 0 if part is None or part is Ellipsis else part.ndim if _is_mask(part) else 1


def _without_ellipsis(parts: list[Any], ndim: int) -> list[Any]:
    """With a part for every axis."""
    at = next((i for i, part in enumerate(parts) if part is Ellipsis), len(parts))
    return [*parts[:at], *[_ALL] * (ndim - sum(map(_axes_taken, parts))), *parts[at + 1 :]]


def _placement(parts: list[Any], ndim: int) -> tuple[int, bool]:
    """How many axes come before the first that is looked up, and if all those stand together."""

    def looked_up(parts: list[Any]) -> list[int]:
        return [i for i, part in enumerate(parts) if type(part) is int or not _is_basic(part)]

    given = looked_up(parts)
    return looked_up(_without_ellipsis(parts, ndim))[0], given[-1] - given[0] < len(given)


class _Masked(NamedTuple):
    """`x[..., mask, ...]`, where the rest is basic."""

    view: Array  # With the mask's axes whole.
    mask: Array
    first: int  # The first axis of `view` that the mask covers.
    axis: int  # Where NumPy puts what it selects.

    @staticmethod
    def of(x: Array, parts: list[Any], even_if_known: bool = False) -> "_Masked | None":
        """None unless the parts are such, with a mask that only the call knows."""
        mask, *others = [part for part in parts if not _is_basic(part)] or [None]
        if others or not (even_if_known or _is_unknown_mask(mask)):
            return None
        _check_count(parts, x.ndim)
        _, is_in_place = _placement(parts, x.ndim)
        parts = _without_ellipsis(parts, x.ndim)
        at = next(i for i, part in enumerate(parts) if part is mask)
        view = _view(x, [*parts[:at], *[_ALL] * mask.ndim, *parts[at + 1 :]])
        first = sum(type(part) is not int for part in parts[:at])
        if not extents.may_agree(shape := view.shape[first : first + mask.ndim], mask.shape):
            raise IndexError("boolean index did not match indexed array")
        return _Masked(view, extents.conformed(mask, shape), first, first if is_in_place else 0)

    def selection(self) -> Selection:
        shape, last = self.view.shape, self.first + self.mask.ndim
        full = built(
            "reshape", self.view.value, (*shape[: self.first], self.mask.size, *shape[last:])
        )
        flat_mask = built("reshape", self.mask.value, (-1,))
        return Selection(np.moveaxis(full, self.first, self.axis), self.axis, flat_mask)

    def try_assign(self, source: Any) -> bool:
        """False if the source has an element for each that is selected, and is not under it."""
        trailing = self.view.ndim - self.first - self.mask.ndim
        if type(source) is not Selection:
            source = coerced(source, self.view.dtype)
        if type(source) is Selection or source.ndim > trailing or self.axis != self.first:
            if not lines_up(selected := self.selection(), source):
                return False
            full = as_array(whole(source), self.view.dtype)
            full = np.moveaxis(fresh(fitted(full, selected.full.shape)), self.axis, self.first)
            source = built("reshape", full.value, self.view.shape)
        mask = self.mask[(..., *[None] * trailing)]
        self.view.store_where(mask, source)
        return True


def _has_selections(parts: list[Any]) -> bool:
    """Of integers under one mask. Any others are packed."""
    arrays = [part for part in parts if not _is_basic(part)]
    if any(x.dtype == bool for x in arrays):
        pack_all(arrays)
    return unmasked(arrays)[1] is not None


def _unmasked_key(x: Array, parts: list[Any]) -> tuple[list[Any], Selection, int]:
    """The key for all elements, selected or not; its selection; and the axis that that gives."""
    model = next(part for part in parts if type(part) is Selection)
    first, is_in_place = _placement(parts, x.ndim)
    rank = max([part.ndim for part in parts if not _is_basic(part)])
    return list(map(whole, parts)), model, first * is_in_place + rank + model.axis - model.ndim


def _get_by_selection(x: Array, parts: list[Any]) -> Selection:
    key, model, axis = _unmasked_key(x, parts)
    pairs = zip(parts, key, strict=True)
    safe = [np.where(p.spread_mask, k, 0) if type(p) is Selection else k for p, k in pairs]
    return model.like(x[tuple(safe)], axis)


def _try_scatter_by_selection(x: Array, parts: list[Any], source: Any, write: Any) -> bool:
    """What is not selected goes to a spare place past the end of an axis.

    If the source is not under the same mask, it only packs the parts.
    """
    key = list(map(whole, parts))
    if not lines_up(_get_by_selection(x, parts), source):
        pack_all(parts)
        return False
    parts, key = _without_ellipsis(parts, x.ndim), _without_ellipsis(key, x.ndim)
    widths: list[tuple[int, int]] = []
    for i, part in enumerate(parts):
        if part is None:
            continue
        extent = x.shape[len(widths)]
        widths.append((0, int(type(part) is Selection)))
        if type(part) is Selection:
            index, mask = as_array(key[i], int), part.spread_mask
            is_outside = np.any(mask & ((index < -extent) | (index >= extent)))
            current().call_plainly_if(as_array(is_outside).value)
            key[i] = np.where(mask, np.where(index < 0, index + extent, index), extent)
    spare = np.pad(x, widths)
    write(spare, tuple(key), whole(source))
    touched = np.zeros_like(spare, bool)
    inside = tuple(map(slice, x.shape))

    def marks() -> int:
        touched[tuple(key)] = True
        return as_array(touched[inside]).value

    x.store(as_array(spare[inside]).value, marks)
    return True


def _get_of_selection(x: Selection, key: Any) -> Any:
    if _narrows(key, x):
        return Selection(x.full.snapshot(), 0, x.mask & key.full)
    if (axis := _kept_axis(x, key)) is None:
        return get_item(as_array(x), key)
    if all(map(_is_basic, parts := _parse(key))):
        return x.viewed_by(lambda array: get_item(array, tuple(parts)), axis)
    return x.like(get_item(x.full, key), axis)


def _narrows(key: Any, x: Selection) -> bool:
    """Whether it is a mask for the selected axis, under the same mask."""
    is_mask = type(key) is Selection and key.dtype == bool and key.ndim == 1
    return is_mask and x.axis == 0 and key.mask.value == x.mask.value


def _kept_axis(x: Selection, key: Any) -> int | None:
    """Which axis of `x[key]` is the selected one, if all elements may be indexed in its place."""
    given = _as_tuple(key)
    if any(_is_moving(part) or type(part) is Selection for part in given):
        return None
    parts = _parse(key)
    if any(type(part) in (Scalar, Size) or _is_unknown_mask(part) for part in parts):
        return None
    _check_count(parts, x.ndim)
    each = _without_ellipsis(parts, x.ndim)
    ends = itertools.accumulate(map(_axes_taken, each))
    at = next(i for i, end in enumerate(ends) if end > x.axis)
    if type(each[at]) is not slice or each[at] != _ALL:
        return None
    return _axis_of(at, parts, x.ndim, get_item(x.full, key).ndim)


def _axis_of(at: int, parts: list[Any], ndim: int, result_ndim: int) -> int:
    """Which axis of the result a slice gives, from its place among a part for every axis."""
    is_kept = [part is None or type(part) is slice for part in _without_ellipsis(parts, ndim)]
    before = sum(is_kept[:at])
    if all(map(_is_basic, parts)):
        return before
    first, is_in_place = _placement(parts, ndim)
    return before if is_in_place and at < first else before + result_ndim - sum(is_kept)


def _set_of_selection(x: Selection, key: Any, source: Any) -> None:
    if not (x.can_be_written() and _try_set_unpacked(x, key, source)):
        set_item(as_array(x), key, source)


def _try_set_unpacked(x: Selection, key: Any, source: Any) -> bool:
    if type(key) is Selection and key.dtype == bool and key.ndim == x.ndim and lines_up(x, key):
        is_under_key = x.ndim == 1 and lines_up(x[key], source)
        if np.ndim(source) and not is_under_key:
            return False
        new = np.where(key.full, coerced(whole(source), x.dtype), x.full)
        x.write(lambda full: full.assign(new))
        return True
    if (axis := _kept_axis(x, key)) is None or not lines_up(x.like(x.full[key], axis), source):
        return False
    x.write(lambda full: set_item(full, key, whole(source)))
    return True

"""Subscripts, to read and to write: basic ones, arrays of integers, and masks."""

import itertools
import operator
from typing import Any, NamedTuple

import numpy as np

from yolk._call import layout
from yolk._numpy import windows
from yolk._numpy.scalar_functions import meaning_of
from yolk._trace import pure_calls, purity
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
from yolk._trace.selection import Selection, unmasked, unmasked_like
from yolk._trace.table import Declined
from yolk._trace.trace import ARRAYS, current, refuse
from yolk._trace.traced import Traced, is_real

_ALL = slice(None)
# The ufuncs whose `at` is compiled.
SCATTERS = (np.add, np.subtract, np.multiply, np.maximum, np.minimum)


def get_item(x: Any, key: Any) -> Any:
    if type(x) is Selection:
        return _get_of_selection(x, key)
    x, key = _through_windows(as_array(x), key)
    x, parts = windows.shifted(x, _parse(key))
    if all(map(_is_basic, parts)):
        view = _view(x, parts)
        if view.shape or Ellipsis in parts:
            if type(view.cell) is ShiftedCell:
                view.cell.read(
                    view.layout
                )  # An index out of range fails even if the view is unused.
            return view
        return view.real_value()[()] if x.cell.is_at_hand else unwrapped(fresh(view.value))
    if any(type(part) is Selection for part in parts):
        return _get_by_selection(x, parts)
    if any(map(_is_unknown_mask, parts)):
        return _Masked.of(x, parts).selection()
    if len(parts) == 1 and _is_mask(parts[0]) and not parts[0].ndim:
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
    x, key = _through_windows(x, key)
    x, parts = windows.shifted(x, _parse(key))
    is_masked = any(map(_is_unknown_mask, parts))
    if any(type(part) is Selection for part in parts):
        _scatter_by_selection(x, parts, source, set_item)
    elif is_masked or (len(parts) == 1 and _is_mask(parts[0]) and np.ndim(source) == 0):
        _Masked.of(x, parts).assign(source)
    elif type(source) is Selection:
        source.refuse_length()
    elif len(parts) == 1 and _is_mask(parts[0]) and not parts[0].ndim:
        _view(x, [None])[: int(parts[0])].assign(source)
    elif all(map(_is_basic, parts)):
        _view(x, parts).assign(source)
    elif not _try_set_known(x, parts, source):
        subscripts = _subscripts(parts)
        scatter(x, subscripts, current().add("assign", x.value, subscripts, _as_source(source, x)))


def apply_at(ufunc: np.ufunc, x: Any, key: Any, source: Any = None) -> None:
    """`ufunc.at`."""
    if type(x) is not Array:
        raise Declined
    parts = _parse(key)
    if any(type(part) is Selection for part in parts):
        return _scatter_by_selection(x, parts, source, ufunc.at)
    if any(map(_is_unknown_mask, parts)):
        return set_item(x, key, ufunc(get_item(x, key), *[source][: ufunc.nin - 1]))
    # Unlike a call, `at` takes Python's numbers for arrays.
    if ufunc in SCATTERS and np.result_type(x.dtype, as_array(source).dtype) == x.dtype:
        function, subscripts = meaning_of(ufunc, x.dtype), _subscripts(parts)
        new = current().add("apply_at", function, x.value, subscripts, _as_source(source, x))
        return scatter(x, subscripts, new)
    if ufunc in SCATTERS and type(source) is int and x.dtype.kind in "fiu":
        return apply_at(ufunc, x, key, as_array(source, x.dtype))
    raise Declined


def _as_source(source: Any, target: Array) -> int:
    return coerced(source, target.dtype).value


def _through_windows(x: Array, key: Any) -> tuple[Array, Any]:
    """A view of the windows that `key` names, and the key into that."""
    given = key if is_real(key, tuple) else (key,)
    if not any(type(part) is slice and is_real(part.start, Traced) for part in given):
        return x, key
    lengths = list(map(windows.length_of, given))
    rest = tuple([_ALL if length else part for part, length in zip(given, lengths, strict=True)])
    parts = list(map(_parse_part, rest))
    for i, length in enumerate(lengths):
        if length:
            axis = sum(map(_axes_taken, parts[:i]))
            if any(part is Ellipsis for part in parts[:i]):
                axis = x.ndim - sum(map(_axes_taken, parts[i:]))
            x = windows.view(x, axis, given[i], length)
    return x, rest


def _parse(key: Any) -> list[Any]:
    """Each part is basic, an Array, a Selection, or a Scalar that only the call knows."""
    parts = [_parse_part(part) for part in (key if is_real(key, tuple) else (key,))]
    for i, part in enumerate(parts):
        # All of `np.nonzero(mask)` is as good as the mask.
        if type(part) is Selection and part.coordinate:
            mask, _ = part.coordinate
            found = [type(p) is Selection and p.coordinate for p in parts[i : i + mask.ndim]]
            is_whole = [c[1] for c in found if c and c[0] is mask] == list(range(mask.ndim))
            if is_whole and sum(not _is_basic(p) for p in parts) == mask.ndim:
                return [*parts[:i], mask, *parts[i + mask.ndim :]]
    return parts


def _parse_part(part: Any) -> Any:
    if type(part) in (int, Selection) or part is None or part is Ellipsis:
        return part
    if type(part) is slice:
        bounds = part.start, part.stop, part.step
        return slice(*[None if bound is None else operator.index(bound) for bound in bounds])
    if is_real(part, np.integer):
        return int(part)
    part = certain(part)
    array = as_array(part)
    if not array.size and is_real(part, (list, tuple)):
        return as_array(array, int)
    if array.dtype.kind not in "iub":
        raise IndexError("arrays used as indices must be of integer (or boolean) type")
    if type(part) in (Scalar, Number) and array.dtype != bool:
        changes = part.step is not None and part.step not in current().segment.fixed
        return int(part) if part.level < ARRAYS and not changes else unwrapped(array)
    return array


def _is_basic(part: Any) -> bool:
    return not is_real(part, Traced)


def _is_mask(part: Any) -> bool:
    return type(part) is Array and part.dtype == bool


def _is_unknown_mask(part: Any) -> bool:
    return _is_mask(part) and part.level >= ARRAYS


def _view(x: Array, parts: list[Any]) -> Array:
    # With an ellipsis, NumPy gives a view even of a single element.
    key = tuple(parts) if Ellipsis in parts else (*parts, ...)
    return x.viewed(layout.of_ghost(layout.ghost(x.layout)[key], x.layout))


def _subscripts(parts: list[Any]) -> tuple[Any, ...]:
    """As the builder takes them."""

    def value(part: Any) -> int:
        return current().constant(part.real_value()) if _is_mask(part) else int(part.value)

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
    if not all(part.cell.is_at_hand for part in traced):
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
    def of(x: Array, parts: list[Any]) -> "_Masked":
        (mask, *others) = [part for part in parts if not _is_basic(part)]
        if others:
            refuse(
                "how a mask pairs up with another index array depends on its values",
                "index with one at a time, or use np.where",
            )
        _, is_in_place = _placement(parts, x.ndim)
        parts = _without_ellipsis(parts, x.ndim)
        at = next(i for i, part in enumerate(parts) if part is mask)
        view = _view(x, [*parts[:at], *[_ALL] * mask.ndim, *parts[at + 1 :]])
        first = sum(type(part) is not int for part in parts[:at])
        if view.shape[first : first + mask.ndim] != mask.shape:
            raise IndexError("boolean index did not match indexed array")
        return _Masked(view, mask, first, first if is_in_place else 0)

    def selection(self) -> Selection:
        shape, last = self.view.shape, self.first + self.mask.ndim
        full = built(
            "reshape", self.view.value, (*shape[: self.first], self.mask.size, *shape[last:])
        )
        flat_mask = built("reshape", self.mask.value, (-1,))
        return Selection(np.moveaxis(full, self.first, self.axis), self.axis, flat_mask)

    def assign(self, source: Any) -> None:
        trailing = self.view.ndim - self.first - self.mask.ndim
        if type(source) is not Selection:
            source = coerced(source, self.view.dtype)
        if type(source) is Selection or source.ndim > trailing or self.axis != self.first:
            selected = self.selection()
            full = as_array(unmasked_like(selected, source), self.view.dtype)
            full = np.moveaxis(fresh(fitted(full, selected.full.shape)), self.axis, self.first)
            source = built("reshape", full.value, self.view.shape)
        mask = self.mask[(..., *[None] * trailing)]
        self.view.store_where(mask, source)


def _unmasked_key(x: Array, parts: list[Any]) -> tuple[list[Any], Selection, int]:
    """The key for all elements, selected or not; its selection; and the axis that that gives."""
    if any(map(_is_mask, parts)):
        refuse("it indexes by a mask and by what another selects")
    arrays, model = unmasked([part for part in parts if not _is_basic(part)])
    assert model is not None
    if model.dtype == bool:
        model.refuse_length()
    whole = iter(arrays)
    key = [part if _is_basic(part) else next(whole) for part in parts]
    first, is_in_place = _placement(parts, x.ndim)
    rank = max([array.ndim for array in arrays])
    return key, model, first * is_in_place + rank + model.axis - model.ndim


def _get_by_selection(x: Array, parts: list[Any]) -> Selection:
    key, model, axis = _unmasked_key(x, parts)
    pairs = zip(parts, key, strict=True)
    safe = [np.where(p.spread_mask, k, 0) if type(p) is Selection else k for p, k in pairs]
    return model.like(x[tuple(safe)], axis)


def _scatter_by_selection(x: Array, parts: list[Any], source: Any, write: Any) -> None:
    """What is not selected goes to a spare place past the end of an axis."""
    key, model, axis = _unmasked_key(x, parts)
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
    write(spare, tuple(key), unmasked_like(model.like(spare[tuple(key)], axis), source))
    touched = np.zeros_like(spare, bool)
    inside = tuple(map(slice, x.shape))

    def marks() -> int:
        touched[tuple(key)] = True
        return as_array(touched[inside]).value

    x.store(as_array(spare[inside]).value, marks)


def _get_of_selection(x: Selection, key: Any) -> Any:
    if type(key) is Selection and key.dtype == bool and key.ndim == 1 and x.axis == 0:
        inner = unmasked_like(key, x.like(x.mask, 0))
        return Selection(x.full.snapshot(), 0, inner & key.full)
    parts = _parse(key)
    if not any(type(part) is Selection or _is_unknown_mask(part) for part in parts):
        whole = _without_ellipsis(parts, x.ndim)
        ends = itertools.accumulate(map(_axes_taken, whole))
        at = next(i for i, end in enumerate(ends) if end > x.axis)
        if type(whole[at]) is slice and whole[at] == _ALL:
            x.coordinate = None  # A write through the view would not show there.
            full = get_item(x.full, tuple(parts))
            return x.like(full, _axis_of(at, parts, x.ndim, full.ndim))
    if any(type(part) is slice and part.stop is None for part in parts[x.axis : x.axis + 1]):
        x.refuse_length()
    return pure_calls.call(_element_of, (x, key), {})


def _axis_of(at: int, parts: list[Any], ndim: int, result_ndim: int) -> int:
    """Which axis of the result a slice gives, from its place among a part for every axis."""
    is_kept = [part is None or type(part) is slice for part in _without_ellipsis(parts, ndim)]
    before = sum(is_kept[:at])
    if all(map(_is_basic, parts)):
        return before
    first, is_in_place = _placement(parts, ndim)
    return before if is_in_place and at < first else before + result_ndim - sum(is_kept)


@purity.spelled("(lambda x, key: x[key].copy())")
def _element_of(array: Any, key: Any) -> Any:
    return array[key].copy()


def _set_of_selection(x: Selection, key: Any, source: Any) -> None:
    x.coordinate = None
    if type(key) is Selection and key.dtype == bool and key.ndim == x.ndim:
        inner = unmasked_like(x, key)
        if type(source) is Selection:
            source = unmasked_like(x[key], source)
        elif np.ndim(source):
            x.refuse_length()
        x.full.assign(np.where(inner, coerced(source, x.dtype), x.full))
    elif type(part := _get_of_selection(x, key)) is Selection and part.full.cell is x.full.cell:
        part.full.assign(unmasked_like(part, source))
    elif type(part) is Selection:
        x.full[key] = unmasked_like(part, source)
    else:
        x.refuse_length()

"""A stand-in for `x[mask]`, for as long as nothing needs its elements side by side."""

import math
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from yolk._call import layout
from yolk._call.extent import typical
from yolk._trace import integers
from yolk._trace.array import (
    Array,
    DType,
    as_array,
    define_in_place_operators,
    fresh,
    is_row_major,
)
from yolk._trace.table import Handlers
from yolk._trace.trace import ARRAYS, current
from yolk._trace.traced import Traced, leaves

Order = Literal["C", "F"] | None


class _View(NamedTuple):
    selection: "weakref.ref[Selection]"
    make: Callable[[Any], Any]  # Of the array that it is a view of.
    views: list["_View"]


class Selection(Traced):
    """It keeps every element, selected or not. Whatever reduces or writes it looks at the mask.

    So a reduction is one pass, and fuses. For any other use, `pack` turns it into an `Array`.
    """

    # If it is `np.nonzero(mask)[axis]`, the mask and the axis.
    coordinate: tuple[Array, int] | None = None
    step = None  # Only an `Array` is ever given to Python.
    _base: "Selection | None" = None  # If it is a view.

    def __init__(self, full: Array, axis: int, mask: Array, order: Order = None) -> None:
        self.full = full
        self.axis = axis
        self.mask = mask  # A vector as long as that axis, which nothing writes to.
        self.order = order  # In memory. None is the order that indexing by a mask gives.
        self._views: list[_View] = []

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ndarray

    @property
    def level(self) -> int:
        return max(self.full.level, self.mask.level, ARRAYS)

    @property
    def dtype(self) -> DType:
        return self.full.dtype

    @property
    def ndim(self) -> int:
        return self.full.ndim

    @property
    def count(self) -> Any:
        """How many the mask selects."""
        count = self.mask.sum().item()
        integers.note_bounds(count.value, *integers.bounds_of_extent(self.mask.size, least=0))
        return count

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple([self.count if i == self.axis else n for i, n in enumerate(self.full.shape)])

    @property
    def size(self) -> Any:
        return self.count * math.prod([n for i, n in enumerate(self.full.shape) if i != self.axis])

    @property
    def spread_mask(self) -> Any:
        """The mask, to broadcast against `full`."""
        return self.mask[(..., *[None] * (self.ndim - 1 - self.axis))]

    def like(self, full: Any, axis: int | None = None) -> "Selection":
        """A new array under the same mask. By default its axis is as far from the last as here."""
        axis = self.axis + full.ndim - self.ndim if axis is None else axis
        return Selection(as_array(full), axis, self.mask, self.order)

    def viewed_by(self, make: Callable[[Any], Any], axis: int) -> "Selection":
        """`make` takes a view of an array, which leaves the selected axis whole, as `axis`."""
        view = self.like(make(self.full), axis)
        view._base, self.coordinate = self, None  # A write through the view would not show there.
        self._views.append(_View(weakref.ref(view), make, view._views))
        return view

    def snapshot(self) -> "Selection":
        return self.like(self.full.snapshot())

    def can_be_written(self) -> bool:
        """Without being packed, as it cannot be once paths with different states share it."""
        changes = current().changes
        is_alone = self._base is None and not self._views
        return not changes.is_watching or (is_alone and self.full.cell.birth > changes.last_parting)

    def write(self, write: Callable[[Array], Any]) -> None:
        """Requires `can_be_written`. `write` is given all the elements."""
        self.coordinate = None
        if not current().changes.is_watching:
            write(self.full)
            return
        write(scratch := self.full.snapshot())
        self.full = scratch.snapshot()  # Which no path puts back as it was.

    def pack(self) -> Any:
        """Become the `Array` of the selected elements, as do its views. Return itself."""
        if self._base is not None:
            self._base.pack()
            return self
        trace, full, axis = current(), self.full, self.axis
        count = trace.graph.symbol(self.count.value, typical(self.mask.size) // 2, 0, "")
        trace.tally.is_ragged = True
        places = trace.add("nonzero", self.mask.value, count)
        is_positions = self.coordinate is not None and self.coordinate[0].ndim == 1
        value = places if is_positions else trace.add("take", full.value, places, axis)
        packed = fresh(value, *self._packed_order())
        packed.cell.replace(full.cell)
        _become(self, packed, self._views)
        return self

    def _packed_order(self) -> tuple[layout.Dims | None, bool]:
        axes = range(self.ndim)
        if self.order:
            return tuple(axes[:: 1 if self.order == "C" else -1]), True
        order = (self.axis, *[axis for axis in axes if axis != self.axis])
        return order, self.axis == 0 and is_row_major(self.full)

    def __getitem__(self, key: Any) -> Any:
        return Handlers.get_item(self, key)

    def __setitem__(self, key: Any, source: Any) -> None:
        Handlers.set_item(self, key, source)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'ndarray' object has no attribute {name!r}")
        return Handlers.method(self, name)

    def __len__(self) -> int:
        return self.full.shape[0] if self.axis else len(self.pack())

    def __iter__(self) -> Any:
        return map(self.__getitem__, range(len(self)))

    __hash__ = None  # type: ignore[assignment]


define_in_place_operators(Selection)


def _become(selection: Selection | None, array: Array, views: list[_View]) -> None:
    if selection is not None:
        selection.__dict__.clear()
        selection.__dict__.update(vars(array))
        vars(object)["__class__"].__set__(selection, Array)
    for view in views:
        _become(view.selection(), view.make(array), view.views)


def pack_all(operands: Any) -> bool:
    """Each selection in these tuples and lists. Return whether there was one."""
    found = [x for x in leaves(operands) if type(x) is Selection]
    for x in found:
        as_array(x)
    return bool(found)


def unmasked(operands: Sequence[Any]) -> tuple[list[Any], Selection | None]:
    """Operands that broadcast together, with each selection whole; and one of the selections.

    If their elements do not pair up in that way, they are packed instead.
    """
    model = next((x for x in operands if type(x) is Selection), None)
    if model is None:
        return list(operands), None
    if not all(lines_up(model, x) for x in operands):
        pack_all(operands)
        return list(operands), None
    return list(map(whole, operands)), model


def lines_up(model: Selection, operand: Any) -> bool:
    """Whether `whole(operand)` broadcasts against all the elements of `model` as it should."""
    from_end = model.axis - model.ndim
    if type(operand) is Selection:
        return operand.mask.value == model.mask.value and operand.axis - operand.ndim == from_end
    shape = np.shape(operand)
    return len(shape) < -from_end or shape[from_end] == 1


def whole(x: Any) -> Any:
    return x.full if type(x) is Selection else x


def as_operand(source: Any) -> Any:
    """`as_array`, which lets a selection be."""
    return source if type(source) is Selection else as_array(source)

"""What a slot may hold where paths meet, and how that is carried as values of the graph.

A *form* describes all that the paths bring. `flatten` takes one of those things apart into values,
and `build` makes a new one of the values that control merges.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from yolk._call import layout
from yolk._call.extent import Extent, typical
from yolk._call.layout import Dims, Layout
from yolk._python.control.paths import Label, Paths, Snapshot
from yolk._python.values import Ref, is_fixed
from yolk._trace import mixes
from yolk._trace.array import Array, DType, Scalar, doubt_of
from yolk._trace.cell import Cell, Shift
from yolk._trace.changes import Held
from yolk._trace.extents import is_late
from yolk._trace.number import Number
from yolk._trace.rows import ShiftedCell
from yolk._trace.trace import current, type_name


class Values:
    """Those from which something is being built."""

    def __init__(self, values: Sequence[int]) -> None:
        self._values, self.position = values, 0
        self.cells: dict[int, Cell] = {}  # Those that `Copy` has made, by their values' positions.

    def __next__(self) -> int:
        self.position += 1
        return self._values[self.position - 1]


class Length(int):
    """A value that is the extent of an axis of the next value that is none of these."""

    axis: int
    typical: int
    key: Any = None  # By which a merge knows it.

    @staticmethod
    def of(extent: Extent, axis: int) -> "Length":
        length = Length(current().add("size", extent))
        length.axis, length.typical = axis, typical(extent)
        return length


class Mismatch(Exception):
    """No one form describes what the paths bring."""


@dataclass
class Arrival:
    """One path at a label, and what it has been taken apart into."""

    paths: Paths
    label: Label
    state: Snapshot
    values: list[int] = field(default_factory=list)
    roots: dict[int, Cell] = field(default_factory=dict)  # What is copied, by its value's position.
    roundings: list[int] = field(default_factory=list)  # Booleans. See `Mix.parts`.
    objects: set[Ref] = field(default_factory=set)
    is_flexible: bool = False  # Whether arrays of different fixed shapes get a form in common.

    def is_inside(self, x: Any) -> bool:
        """Of a value, a cell or an object: whether it is valid only before the label."""
        if not isinstance(x, int):
            return bool(x.birth > self.label.since)
        first = self.label.first_value
        return x >= first and bool(self.paths.trace.graph.depends_on_control(x, first))

    def has_inside(self, extents: Dims) -> bool:
        """Whether one of them is valid only before the label."""
        trace, first = self.paths.trace, self.label.first_value
        values = [trace.add("size", x) for x in extents if is_late(x)]
        return any(trace.graph.depends_on_control(x, first) for x in values)


class Form:
    def flatten(self, x: Any, at: Arrival) -> None:
        """Requires that the path's state is the present one."""
        raise NotImplementedError

    def blank(self) -> list[int]:
        """Values for a path that has no such thing."""
        raise NotImplementedError

    def build(self, values: Values) -> Any:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Same(Form):
    """One thing from outside, on every path."""

    x: Any
    at: Arrival

    def __eq__(self, other: Any) -> bool:
        return type(other) is Same and _identity(self.x) == _identity(other.x)

    __hash__ = None  # type: ignore[assignment]

    def flatten(self, x: Any, at: Arrival) -> None:
        pass

    def blank(self) -> list[int]:
        return []

    def build(self, values: Values) -> Any:
        return self.x


def _identity(x: Any) -> Any:
    if type(x) is Held:
        return x
    if type(x) is Number:
        return x.kind, x.step or x.value
    if type(x) is Scalar and not doubt_of(x):
        return x.dtype.name, x.value
    if type(x) is Array:
        source, shifts = source_of(x)
        return source, shifts, x.layout, x.is_writeable
    return (type(x), repr(x)) if is_fixed(x) else id(x)


def source_of(x: Array) -> tuple[Cell, tuple[Shift, ...]]:
    return (x.cell.source, x.cell.shifts) if type(x.cell) is ShiftedCell else (x.cell, ())


@dataclass(frozen=True)
class Storage(Form):
    """The elements of one cell. They are carried as they lie in memory."""

    order: Dims

    def flatten(self, x: Held, at: Arrival) -> None:
        at.values.append(current().add("transpose", x.value, self.order))

    def build(self, values: Values) -> Held:
        value = current().add("transpose", next(values), layout.inverse(self.order))
        return Held(value, self.order)


@dataclass(frozen=True)
class Numeric(Form):
    mix: mixes.Mix

    def flatten(self, x: Any, at: Arrival) -> None:
        value, tag, is_rounded = self.mix.parts(x)
        at.values += value, tag
        at.roundings.append(is_rounded)

    def blank(self) -> list[int]:
        return [current().constant(np.zeros((), self.mix.dtype)), current().integer(0)]

    def build(self, values: Values) -> Any:
        return self.mix.number(next(values), next(values))


@dataclass(frozen=True)
class Copy(Form):
    """Different arrays. The new one has the elements and the identity of the one that has come."""

    shape: Dims  # With None for an axis whose length it carries too.
    dtype: DType
    order: Dims
    is_order_sure: bool
    is_writeable: bool
    is_partial: bool  # As of a cell, and so is the next.
    is_listed: bool
    # The views of arrays from outside that it may be. It carries where each starts, or -1.
    views: tuple["View", ...] = ()
    is_flexible: bool = field(default=False, compare=False)  # As of an arrival.

    def __or__(self, other: "Copy") -> "Copy":
        if (len(self.shape), self.dtype) != (len(other.shape), other.dtype):
            raise Mismatch
        pairs = list(zip(self.shape, other.shape, strict=True))
        is_flexible = self.is_flexible or other.is_flexible
        if not all(m == n or is_flexible or None in (m, n) or is_late(m, n) for m, n in pairs):
            raise Mismatch
        shape = tuple([m if m == n else None for m, n in pairs])
        views = (*self.views, *[view for view in other.views if view not in self.views])
        return dataclasses.replace(
            self,
            shape=shape,
            is_order_sure=self.is_order_sure and other.is_order_sure and self.order == other.order,
            is_writeable=self.is_writeable and other.is_writeable,
            is_partial=self.is_partial or other.is_partial,
            is_listed=self.is_listed or other.is_listed,
            views=() if None in shape else views,
        )

    def _lengths(self, shape: Dims) -> list[Length]:
        """For an array of that shape."""
        pairs = enumerate(self.order)
        return [Length.of(shape[axis], i) for i, axis in pairs if self.shape[axis] is None]

    def flatten(self, x: Array, at: Arrival) -> None:
        at.values += self._lengths(x.shape)
        at.roots[len(at.values)] = x.cell.root
        x.cell.is_merged |= x.step is None and x.cell is x.cell.root and x.layout == x.cell.base
        at.values += current().add("transpose", x.value, self.order), x.cell.root.identity
        known = x.cell.starts if x.layout == x.cell.base else {}
        for view in self.views:
            start = view.start_of(x) if view.describes(x) else known.get(view)
            at.values.append(current().integer(-1) if start is None else start)

    def blank(self) -> list[int]:
        trace, shape = current(), tuple([0 if n is None else n for n in self.shape])
        unset = trace.graph.unset((layout.permute(shape, self.order), type_name(self.dtype)))
        starts = [trace.integer(-1) for _ in self.views]
        return [*self._lengths(shape), unset, trace.integer(0), *starts]

    def build(self, values: Values) -> Array:
        values.position += self.shape.count(None)
        position = values.position
        value = current().add("transpose", next(values), layout.inverse(self.order))
        shape, _ = current().graph.type(value)
        cell = Cell(value, self.dtype, layout.dense(shape, self.order), self.is_order_sure)
        cell.identify(next(values))
        cell.starts = {view: next(values) for view in self.views}
        cell.is_merged, cell.is_partial, cell.is_listed = True, self.is_partial, self.is_listed
        values.cells[position] = cell
        return Array(cell, cell.base, self.is_writeable)


@dataclass(frozen=True)
class View(Form):
    """Views of one array from outside, which differ only in where they start."""

    source: Cell
    shape: Dims
    strides: Dims
    is_writeable: bool
    copy: Copy = field(compare=False)  # What it comes to beside any other array.

    @property
    def _lowest(self) -> Layout:
        """The one that starts first."""
        view = Layout(self.shape, self.strides, 0)
        return view._replace(offset=-view.bounds()[0])

    def describes(self, x: Array) -> bool:
        return View(source_of(x)[0], *x.layout[:2], x.is_writeable, self.copy) == self

    def flatten(self, x: Array, at: Arrival) -> None:
        at.values.append(self.start_of(x))

    def start_of(self, x: Array) -> int:
        trace = current()
        start = trace.add("size", x.layout.offset - self._lowest.offset)
        for index, stride, extent, wraps in source_of(x)[1]:
            wrapped = (
                trace.add("map", "mod", (index, trace.add("size", extent))) if wraps else index
            )
            distance = trace.add("map", "*", (wrapped, trace.add("size", stride)))
            start = trace.add("map", "+", (start, distance))
        return start

    def blank(self) -> list[int]:
        return [current().integer(0)]

    def build(self, values: Values) -> Array:
        places = self.source.base.bounds()[1] - self._lowest.bounds()[1] + 1
        cell = ShiftedCell(self.source, (Shift(next(values), 1, places, wraps=False),))
        return Array(cell, self._lowest, self.is_writeable)


@dataclass(frozen=True)
class Parts(Form):
    """A tuple or a slice, or the contents of a list, a dict or a set."""

    kind: type
    keys: tuple[Any, ...]
    parts: tuple[Form, ...]

    @staticmethod
    def items_of(x: Any) -> list[Any]:
        if type(x) is slice:
            return [x.start, x.stop, x.step]
        return [] if type(x) is set else list(x.values() if type(x) is dict else x)

    def flatten(self, x: Any, at: Arrival) -> None:
        for form, item in zip(self.parts, self.items_of(x), strict=True):
            form.flatten(item, at)

    def blank(self) -> list[int]:
        return [value for form in self.parts for value in form.blank()]

    def build(self, values: Values) -> Any:
        items = [form.build(values) for form in self.parts]
        if self.kind is dict:
            return dict(zip(self.keys, items, strict=True))
        if self.kind in (list, set):
            return self.kind(items or self.keys)
        return slice(*items) if self.kind is slice else tuple.__new__(self.kind, items)


@dataclass(frozen=True)
class Made(Form):
    """Different containers or instances that the function has made."""

    kind: type
    contents: Form
    # Whether one is from outside. The new one then stands for it, and neither may change.
    is_sealed: bool

    def flatten(self, x: Ref, at: Arrival) -> None:
        if x in at.objects and not self.is_sealed:
            raise Mismatch
        at.objects.add(x)
        if not at.is_inside(x):
            x.is_copied = x.is_sealed = True
        self.contents.flatten(x.contents, at)

    def blank(self) -> list[int]:
        return self.contents.blank()

    def build(self, values: Values) -> Ref:
        new = Ref(self.kind)
        new.restore(self.contents.build(values))
        new.is_sealed = self.is_sealed
        return new

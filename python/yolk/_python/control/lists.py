"""Lists that a compiled loop or branch appends to."""

import dataclasses
import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from yolk._call import layout, memory
from yolk._python.control.forms import Arrival, Form, Mismatch, Values
from yolk._trace import integers
from yolk._trace.cell import Shift
from yolk._trace.number import Number, depends_on_arrays
from yolk._trace.table import Declined
from yolk._trace.trace import current

# The room for a list whose length has no bound. Memory that a call never touches costs nothing, and
# a call that needs more runs plainly.
_MOST_BYTES = 1 << 28
_MOST_ITEMS_ONE_BY_ONE = 1000


@dataclass
class Grown:
    """The contents of such a list: a column, with room to spare, for each value of an item."""

    item: Form
    columns: tuple[int, ...]
    count: int  # A value: how many items are in the columns. It lies between the next two.
    least: int
    most: int
    appended: list[Any] = field(default_factory=list)  # Since paths last met.

    @property
    def length(self) -> Any:
        if self.least == self.most:
            return len(self)
        integers.note_bounds(self.count, 0, self.capacity)
        return Number(self.count, int) + len(self.appended)

    @property
    def capacity(self) -> int:
        return current().graph.type(self.columns[0])[0][0] if self.columns else _MOST_BYTES

    def copy(self) -> "Grown":
        return dataclasses.replace(self, appended=self.appended.copy())

    def append(self, item: Any) -> None:
        self.appended.append(item)

    def __len__(self) -> int:
        if self.least != self.most:
            raise Declined
        return self.least + len(self.appended)

    def __iter__(self) -> Iterator[Any]:
        if len(self) > _MOST_ITEMS_ONE_BY_ONE:
            raise Declined
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        if not depends_on_arrays(index):
            index = operator.index(index)
            if index >= 0 and self.least == self.most:
                index = range(-len(self), 0)[index]
            if -len(self.appended) <= index < 0:
                return self.appended[index]
        trace, (count, columns) = current(), self.stored()
        place = index.value if depends_on_arrays(index) else trace.integer(index)
        if integers.bounds_of(place)[0] < 0:
            is_negative = trace.add("map", "less", (place, trace.integer(0)))
            from_end = trace.add("map", "+", (place, count))
            place = trace.add("map", "where", (is_negative, from_end, place))
            integers.require_between(place, 0, self.capacity)
        trace.call_plainly_if(trace.add("map", "less_equal", (count, place)))
        return self.item.build(Values([trace.graph.read(x, _row(x, place)) for x in columns]))

    def stored(self) -> tuple[int, tuple[int, ...]]:
        """The count and the columns. Requires that nothing is waiting to go into them."""
        if self.appended:
            raise Declined
        return self.count, self.columns


def sizes_of(items: list[Any] | Grown) -> tuple[int, int]:
    """The least and the most that its length may be."""
    if type(items) is Grown:
        return items.least + len(items.appended), items.most + len(items.appended)
    return len(items), len(items)


def _row(column: int, place: int) -> Any:
    (capacity, *shape), _ = current().graph.type(column)
    return *layout.dense(tuple(shape)), (Shift(place, math.prod(shape), capacity, wraps=False),)


@dataclass(frozen=True)
class Growing(Form):
    """The contents of a list that has different lengths on different paths."""

    item: Form
    room: int  # For so many items, or for `most` if that is more.
    least: int = field(compare=False)
    most: int = field(compare=False)

    def flatten(self, x: list[Any] | Grown, at: Arrival) -> None:
        trace, graph, columns = current(), current().graph, self._unset()
        count, waiting = (x.count, x.appended) if type(x) is Grown else (trace.integer(0), x)
        if type(x) is Grown:
            if len(x.columns) != len(columns):
                raise Mismatch
            columns = list(map(_moved_into, columns, x.columns))
        for item in waiting:
            own = Arrival(at.paths, at.label, at.state, roundings=at.roundings)
            self.item.flatten(item, own)
            for root in own.roots.values():
                for cell in root, *at.state.aliases.get(root, ()):
                    cell.is_listed = True
            pairs = zip(columns, own.values, strict=True)
            columns = [graph.write(column, _row(column, count), value) for column, value in pairs]
            count = trace.add("map", "+", (count, trace.integer(1)))
        at.values += count, *columns

    def blank(self) -> list[int]:
        return [current().integer(0), *self._unset()]

    def build(self, values: Values) -> Grown:
        count, columns = next(values), [next(values) for _ in self.item.blank()]
        return Grown(self.item, tuple(columns), count, self.least, self.most)

    def _unset(self) -> list[int]:
        types = list(map(current().graph.type, self.item.blank()))
        size = sum([math.prod(shape) * memory.DTYPES[name].itemsize for shape, name in types])
        capacity = max(min(max(self.room, self.most), _MOST_BYTES // max(size, 1)), 1)
        return [current().graph.unset(((capacity, *shape), name)) for shape, name in types]


def _moved_into(unset: int, column: int) -> int:
    graph = current().graph
    (shape, name), (old_shape, old_name) = graph.type(unset), graph.type(column)
    if (shape[1:], name) != (old_shape[1:], old_name) or shape[0] < old_shape[0]:
        raise Mismatch
    return (
        column if shape == old_shape else graph.write(unset, (*layout.dense(old_shape), ()), column)
    )

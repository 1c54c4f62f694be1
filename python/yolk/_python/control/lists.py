"""Lists that a compiled loop or branch appends to."""

import dataclasses
import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from yolk._call import layout, memory
from yolk._call.extent import Extent, typical
from yolk._python.control.forms import Arrival, Form, Length, Mismatch, Values
from yolk._trace import integers
from yolk._trace.cell import Shift
from yolk._trace.number import Number, depends_on_arrays
from yolk._trace.table import Declined
from yolk._trace.trace import current

# The room for a list whose length has no bound. Memory that a call never touches costs nothing, and
# a call that needs more runs plainly.
_MOST_BYTES = 1 << 28
_MOST_ITEMS_ONE_BY_ONE = 1000
_TYPICAL_COUNT = 256


@dataclass
class Grown:
    """The contents of such a list: a column, with room to spare, for each value of an item.

    Arrays of different lengths are joined into a *pool* instead. The column before has their ends.
    """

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
        pools = pools_of(self.item)
        values = [
            _piece(x, columns[i - 1], place) if i in pools else trace.graph.read(x, _row(x, place))
            for i, x in enumerate(columns)
        ]
        return self.item.build(Values(values))

    def stored_extent(self) -> Extent:
        """How many items are in the columns."""
        guess = min((self.least + self.most) // 2, max(2 * self.least, _TYPICAL_COUNT))
        return current().graph.symbol(self.count, guess, self.least, "")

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


def pools_of(item: Form) -> list[int]:
    """Which columns are pools."""
    return [i + 1 for i, value in enumerate(item.blank()) if type(value) is Length]


def _piece(pool: int, ends: int, place: int) -> int:
    trace, zero = current(), current().integer(0)
    before = trace.add("map", "maximum", (trace.add("map", "-", (place, trace.integer(1))), zero))
    start, stop = (trace.graph.read(ends, _row(ends, x)) for x in (before, place))
    start = trace.add("map", "where", (trace.add("map", "less", (zero, place)), start, zero))
    return trace.add("index", pool, (slice((start,), (stop,)),))


def _length_of(pool: int) -> Length:
    return Length.of(current().graph.type(pool)[0][0], axis=0)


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
        trace, columns, pools = current(), self._unset(), pools_of(self.item)
        count, waiting = (x.count, x.appended) if type(x) is Grown else (trace.integer(0), x)
        if type(x) is Grown:
            if len(x.columns) != len(columns):
                raise Mismatch
            pairs = enumerate(zip(columns, x.columns, strict=True))
            columns = [old if i in pools else _moved_into(new, old) for i, (new, old) in pairs]
        for item in waiting:
            own = Arrival(at.paths, at.label, at.state, roundings=at.roundings)
            self.item.flatten(item, own)
            for root in own.roots.values():
                for cell in root, *at.state.aliases.get(root, ()):
                    cell.is_listed = True
            for i in pools:
                columns[i] = trace.add("concatenate", [columns[i], own.values[i]], 0)
                own.values[i - 1] = _length_of(columns[i])
            for i in [i for i in range(len(columns)) if i not in pools]:
                columns[i] = trace.graph.write(columns[i], _row(columns[i], count), own.values[i])
            count = trace.add("map", "+", (count, trace.integer(1)))
        at.values += count, *self._with_lengths(columns)

    def blank(self) -> list[int]:
        return [current().integer(0), *self._with_lengths(self._unset())]

    def build(self, values: Values) -> Grown:
        count, columns, pools = next(values), [], pools_of(self.item)
        for i in range(len(self.item.blank())):
            values.position += i in pools
            columns.append(next(values))
        return Grown(self.item, tuple(columns), count, self.least, self.most)

    def _with_lengths(self, columns: list[int]) -> list[int]:
        values = columns.copy()
        for i in reversed(pools_of(self.item)):
            values.insert(i, _length_of(columns[i]))
        return values

    def _unset(self) -> list[int]:
        graph, pools = current().graph, pools_of(self.item)
        types = list(map(graph.type, self.item.blank()))
        size = sum(
            [typical(math.prod(shape)) * memory.DTYPES[name].itemsize for shape, name in types]
        )
        capacity = max(min(max(self.room, self.most), _MOST_BYTES // max(size, 1)), 1)
        return [
            graph.unset((shape if i in pools else (capacity, *shape), name))
            for i, (shape, name) in enumerate(types)
        ]


def _moved_into(unset: int, column: int) -> int:
    graph = current().graph
    (shape, name), (old_shape, old_name) = graph.type(unset), graph.type(column)
    if (shape[1:], name) != (old_shape[1:], old_name) or shape[0] < old_shape[0]:
        raise Mismatch
    return (
        column if shape == old_shape else graph.write(unset, (*layout.dense(old_shape), ()), column)
    )

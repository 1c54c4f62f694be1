"""What a compiled loop carries from one turn to the next."""

import dataclasses
from typing import Any

from yolk._python.control import merges
from yolk._python.control.counted import ENDLESS, Count, Items
from yolk._python.control.forms import Form, Length, Same, Storage
from yolk._python.control.lists import Growing, sizes_of
from yolk._python.control.paths import Label, Snapshot, Variable
from yolk._python.tracer import Tracer
from yolk._trace import integers
from yolk._trace.cell import Cell
from yolk._trace.changes import Slot
from yolk._trace.number import Number
from yolk._trace.trace import current

# What the code for an array that grows is tuned for.
_TYPICAL_LENGTH = 256


def value_of(count: Count) -> int:
    return int(count.value) if type(count) is Number else current().integer(count)


class Head:
    """The start of a compiled loop's turn."""

    def __init__(
        self, tracer: Tracer, items: Items | None, first: int, num_last: int, is_flexible: bool
    ) -> None:
        """It takes the turns from `first` on, but for so many at the end."""
        self._trace, self._paths = tracer.trace, tracer.paths
        self._items, self._first, self._num_last = items, first, num_last
        self._merge = merges.Merge(self._paths, is_loop=True, is_flexible=is_flexible)
        self._turns = items.count - first - num_last if items and type(items.count) is int else None
        self._phis: list[int] = []
        # By the key of each length that it carries, a number that those share which are equal.
        self._classes: dict[Any, int] = {}
        self._entry = self._state = Snapshot({}, {})
        # The least and the most that a turn appends to each list.
        self._growth: dict[Slot, tuple[int, int]] = {}

    def begin(self, label: Label, entry: Snapshot) -> Number | None:
        """Open the loop in the graph, and take the state of any turn. Return the counter."""
        trace, graph, merge, self._entry = self._trace, self._trace.graph, self._merge, entry
        merge.widen(label, [entry])
        self._bound_lists()
        fed, counter = merge.flatten(label, entry), None
        trace.note_position()
        if self._items is None:
            label.number, edge = graph.begin_loop()
        else:
            label.number, edge, counter = self._begin_for(self._items)

        def length(i: int) -> tuple[Any, int]:
            trace.tally.is_ragged = True
            first = fed[i]
            assert type(first) is Length
            key = self._classes.get(first.key, first.key)
            return (key, first), max(first.typical, _TYPICAL_LENGTH)

        self._phis = merge.phis(label.number, fed, lambda _: None, length)
        self._feed(edge, fed)
        merge.enter(label, self._phis)
        self._state = self._paths.snapshot(label.variables)
        trace.changes.note(trace.turns)
        trace.turns.value = trace.add("map", "+", (trace.turns.save().value, trace.integer(1)))
        return counter

    def _begin_for(self, items: Items) -> tuple[int, int, Number]:
        start, stop, step = items.bounds or (0, items.count, 1)
        start = start + self._first * step if self._first else start
        stop = stop - self._num_last * step if self._num_last else stop
        number, edge, counter = self._trace.graph.begin_for(*map(value_of, (start, stop, step)))
        starts, stops = integers.bounds_of(value_of(start)), integers.bounds_of(value_of(stop))
        low, high = (starts[0], stops[1] - 1) if step > 0 else (stops[0] + 1, starts[1])
        if self._turns is not None:
            low, high = sorted([start, start + (self._turns - 1) * step])
        integers.note_bounds(counter, low, high)
        return number, edge, Number(counter, int)

    def short_turns(self, counter: Number | None) -> int:
        """How many of the last turns, but not all, slice past the end of an array."""
        limits = self._trace.tally.limits
        if counter is None or counter.value not in limits or not (self._items and self._turns):
            return 0
        step, (_, last) = (self._items.bounds or (1,))[-1], integers.bounds_of(counter.value)
        short = -((limits[counter.value] - last) // step) if step > 0 else 0
        return short if short < self._turns else 0

    def end(self, label: Label) -> bool:
        """Return whether the start covers the states that turns end in. If so, close the loop."""
        merge, states = self._merge, [edge.state for edge in label.edges]
        before = self._summary()
        for _ in range(2):  # To be put in a list changes what may be done with an array.
            merge.widen(label, [self._entry, *states])
            self._note_growth(states)
            self._bound_lists()
            fed = [merge.flatten(label, state) for state in states]
        self._split_classes(fed)
        if self._views_written_array() and self._first < 2:
            raise merges.SlotMismatch(Variable())
        if self._summary() != before:
            return False
        for edge, values in zip(label.edges, fed, strict=True):
            self._feed(edge.number, values)
        self._trace.graph.end()
        self._paths.restore(self._state)
        self._count_lists()
        return True

    def swaps_arrays(self) -> bool:
        """Whether a variable may be one of several arrays, and it would cost to ask which.

        That is so if they are arguments that change, or if a derivative goes through the loop.
        """
        for partners in self._merge.partners.values():
            cells = [x for x in partners if isinstance(x, Cell)]
            buffers = [x.buffer for x in cells if x.buffer is not None]
            is_written = len(buffers) > 1 and any(x.is_written for x in buffers)
            if is_written or (len(cells) > 1 and self._trace.variables):
                return True
        return False

    def _feed(self, edge: int, values: list[int]) -> None:
        for phi, value in dict(zip(self._phis, values, strict=True)).items():
            self._trace.graph.feed(edge, phi, value)

    def _split_classes(self, fed: list[list[int]]) -> None:
        """Lengths are taken to be equal until the end of a turn shows otherwise."""
        numbers: dict[Any, int] = {}
        self._classes = {
            first.key: numbers.setdefault(
                (self._classes.get(first.key), first, *rest), len(numbers)
            )
            for first, *rest in zip(*fed, strict=True)
            if type(first) is Length
        }

    def _summary(self) -> Any:
        carried: dict[Slot, Form] = {
            slot: form for slot, form in self._merge.forms.items() if type(form) is not Same
        }
        partners = {array: set(others) for array, others in self._merge.partners.items() if others}
        return carried, partners, self._growth.copy(), self._classes

    def _views_written_array(self) -> bool:
        """Whether a copy stands for rows of an array that changes, as after `last = table[i]`."""
        merge = self._merge
        return any(
            isinstance(partner, Cell) and type(merge.forms.get(partner, Same)) is Storage
            for (slot, _), partners in merge.partners.items()
            if getattr(merge.forms[slot], "is_partial", False)
            for partner in partners
        )

    # Lists.

    def _sizes(self, state: Snapshot, slot: Slot) -> tuple[int, int]:
        return sizes_of(self._paths.content(state, slot))

    def _lists(self) -> list[tuple[Slot, Growing]]:
        return [(x, form) for x, form in self._merge.forms.items() if type(form) is Growing]

    def _note_growth(self, states: list[Snapshot]) -> None:
        for slot, _ in self._lists() if states else ():
            least, most = self._sizes(self._state, slot)
            lows, highs = zip(*[self._sizes(state, slot) for state in states], strict=True)
            if min(lows) < least:
                raise merges.SlotMismatch(slot)
            self._growth[slot] = min(lows) - least, max(highs) - most

    def _bound_lists(self) -> None:
        turns = ENDLESS if self._turns is None else self._turns
        for slot, form in self._lists():
            least, most = self._sizes(self._entry, slot)
            _, step = self._growth.get(slot, (0, 0))
            self._merge.forms[slot] = dataclasses.replace(
                form,
                room=max(form.room, most + step * turns),
                least=least,
                most=most + step * (turns - 1),
            )

    def _count_lists(self) -> None:
        """After the last turn."""
        for slot, _ in self._lists():
            grown, (least, most) = slot.save(), self._growth.get(slot, (0, 0))
            grown.least += least * (self._turns or 0)
            grown.most += most
            slot.restore(grown)

"""Makes one state of those that several paths bring to a label."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from yolk._python.control import joins
from yolk._python.control.forms import Arrival, Form, Length, Mismatch, Same, Storage, Values
from yolk._python.control.paths import Edge, Label, Paths, Snapshot, Variable
from yolk._python.values import UNBOUND, Ref
from yolk._trace.cell import Cell
from yolk._trace.changes import Slot

# An array that a merge makes: its slot, and its position among that slot's values.
_NewArray = tuple[Slot, int]


class SlotMismatch(Exception):
    """Says which slot it is, in the user's terms."""

    def __init__(self, slot: Slot) -> None:
        name = getattr(slot, "name", "")
        kind = slot.kind.__name__ if type(slot) is Ref else "value"
        super().__init__(f"'{name}'" if name else f"a {kind}")


class Merge:
    """A loop's is kept from one try at tracing its body to the next, and only ever widens."""

    def __init__(self, paths: Paths, is_loop: bool, is_flexible: bool) -> None:
        """With `is_flexible` it makes one array of those whose fixed shapes differ."""
        self._paths, self._trace = paths, paths.trace
        self._is_loop, self._is_flexible = is_loop, is_flexible
        self.forms: dict[Slot, Form] = {}
        # For each new array, the others that it is in some calls: new ones, and cells from outside.
        self.partners: dict[_NewArray, dict[_NewArray | Cell, None]] = {}

    def widen(self, label: Label, states: list[Snapshot]) -> None:
        """Have it cover these paths too."""
        arrivals = [Arrival(self._paths, label, x, is_flexible=self._is_flexible) for x in states]
        for slot in self._slots(label):
            try:
                forms = [joins.form_of(self._paths.content(x.state, slot), x) for x in arrivals]
                known = [self.forms[slot]] if slot in self.forms else []
                join = functools.partial(joins.join, is_loop=self._is_loop)
                self.forms[slot] = functools.reduce(join, [*known, *forms])
            except (Mismatch, RecursionError):
                raise SlotMismatch(slot) from None

    def flatten(self, label: Label, state: Snapshot) -> list[int]:
        """What a path that it covers has to feed. The last says whether a number was rounded."""
        trace, values, roundings = self._trace, list[int](), list[int]()
        self._paths.restore(state)
        roots: dict[_NewArray, Cell] = {}
        objects: set[Any] = set()
        for slot, form in self.forms.items():
            at = Arrival(self._paths, label, state, roundings=roundings, objects=objects)
            try:
                form.flatten(slot.save(), at)
            except Mismatch:
                raise SlotMismatch(slot) from None
            for number, length in enumerate([x for x in at.values if type(x) is Length]):
                length.key = slot, number
            values += at.values
            roots |= {(slot, position): root for position, root in at.roots.items()}
        for array, root in roots.items():
            related = root, *state.aliases.get(root, ())
            found: list[Any] = [cell for cell in related if cell.birth < label.since]
            found += [other for other, x in roots.items() if x in related and other != array]
            self.partners.setdefault(array, {}).update(dict.fromkeys(found))
        never = trace.constant(np.asarray(False))
        rounded = [x for x in roundings if x != never] or [never]
        return [
            *values,
            functools.reduce(lambda *pair: trace.add("map", "bitwise_or", pair), rounded),
        ]

    def phis(
        self,
        label: int,
        fed: list[int],
        same: Callable[[int], int | None],
        length: Callable[[int], tuple[Any, int]],
    ) -> list[int]:
        """What stands for each value of `flatten`, of which `fed` are those of one path.

        By a value's position, `same` gives it if no path has another. Of a `Length`, `length` gives
        a key that equal ones share, and its typical value.
        """
        graph, merged = self._trace.graph, []
        lengths: dict[Any, int] = {}
        extents: dict[int, Any] = {}  # Of the next array, by axis.
        for i, (value, name) in enumerate(zip(fed, self._names(), strict=True)):
            (shape, element), phi = graph.type(value), same(i)
            if type(value) is Length:
                key, typical = length(i)
                if phi is None and (phi := lengths.get(key)) is None:
                    phi = lengths[key] = graph.phi(label, (shape, element), "")
                extents[value.axis] = graph.symbol(phi, typical, 0, "")
            else:
                shape = tuple([extents.pop(axis, n) for axis, n in enumerate(shape)])
                phi = graph.phi(label, (shape, element), name) if phi is None else phi
            merged.append(phi)
        return merged

    def _names(self) -> list[str]:
        names = []
        for slot, form in self.forms.items():
            values = [0] if type(form) is Storage else form.blank()
            first = next((i for i, x in enumerate(values) if type(x) is not Length), None)
            names += [getattr(slot, "name", "") * (i == first) for i in range(len(values))]
        return [*names, ""]

    def enter(self, label: Label, merged: list[int]) -> None:
        """Go on from the label, where `merged` stand for what the paths have fed."""
        trace, start = self._trace, 0
        cells: dict[Any, Cell] = {}
        for variable in label.variables:
            variable.restore(UNBOUND)
        for slot, form in self.forms.items():
            content = form.build(values := Values(merged[start:]))
            if type(form) is not Same and type(slot) is not Variable:
                trace.changes.note(slot)
            slot.restore(content)
            start += values.position
            cells |= {(slot, position): cell for position, cell in values.cells.items()}
        aliases = {
            cell: [x for x in others if x.birth < label.since]
            for cell, others in trace.aliases.items()
            if cell.birth < label.since
        }
        for array, partners in self.partners.items():
            for partner in partners if array in cells else ():
                other = partner if isinstance(partner, Cell) else cells.get(partner)
                if other is not None:
                    aliases.setdefault(cells[array], []).append(other)
                    aliases.setdefault(other, []).append(cells[array])
        trace.aliases = {cell: tuple(dict.fromkeys(x)) for cell, x in aliases.items() if x}
        trace.call_plainly_if(merged[-1])

    def _slots(self, label: Label) -> Iterable[Slot]:
        live = [variable for variable in label.variables if variable.name in label.live]
        others = *self._paths.shared, *self._trace.changes.originals
        return [*live, *[slot for slot in others if slot.birth < label.since]]


def arrive(paths: Paths, label: Label, is_reached: bool) -> bool:
    """Come to a label ahead, on this path too if `is_reached`. Return whether any path does."""
    if label.edges:
        if is_reached:
            paths.jump(label)
        _merge(paths, label, label.edges)
        is_reached = True
    paths.close(label)
    return is_reached


def _merge(paths: Paths, label: Label, edges: list[Edge]) -> None:
    assert label.number is not None
    graph, states = paths.trace.graph, [x.state for x in edges]
    # Outside a loop, Python may take the branch, and each way on then has fixed shapes.
    merge = Merge(paths, is_loop=False, is_flexible=paths.is_in_loop)
    before: dict[Slot, Form] | None = None
    while merge.forms != before:  # To be put in a list changes what may be done with an array.
        before = merge.forms.copy()
        merge.widen(label, states)
        fed = [merge.flatten(label, state) for state in states]
    graph.bind(label.number)
    at, columns = Arrival(paths, label, states[0]), list(zip(*fed, strict=True))

    def same(i: int) -> int | None:
        return columns[i][0] if len(set(columns[i])) == 1 and not at.is_inside(fed[0][i]) else None

    def length(i: int) -> tuple[Any, int]:
        return columns[i], max([x.typical for x in columns[i]])

    merged = merge.phis(label.number, fed[0], same, length)
    for phi, i in {phi: i for i, phi in enumerate(merged) if same(i) is None}.items():
        for edge, value in zip(edges, columns[i], strict=True):
            graph.feed(edge.number, phi, value)
    merge.enter(label, merged)

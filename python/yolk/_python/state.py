"""The one owner of what a segment reads from and stores to the objects outside.

A store waits until the segment's work has succeeded, and later reads of that place see it. All of
Python's state comes down to a few kinds of place: an item of a dict (so also a global, and most
attributes), an item of a list, and a slot (so also a closure's variable).
"""

import operator
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from yolk._call import steps
from yolk._call.steps import Step
from yolk._native import MISSING
from yolk._python.control.lists import sizes_of
from yolk._python.reader import Reader
from yolk._python.values import Choice, Ref, made
from yolk._trace.trace import Flush, Trace


class Store(NamedTuple):
    """`function(owner, *operands)`."""

    function: Callable[..., Any]
    owner: Ref
    operands: tuple[Any, ...]
    spelling: str
    condition: Any = True  # Whether the call has taken a path that makes it.


@dataclass(frozen=True)
class _Stored:
    """A place outside, as a slot. It holds what a read would give, and whether that is new."""

    state: "State"
    place: tuple[Ref, Hashable]
    store: Store = field(compare=False)
    birth = 0

    def save(self) -> tuple[Any, Any]:
        store = self.state.stores.get(self.place)
        return self.state.values[self.place], store is not None and store.condition

    def restore(self, content: tuple[Any, Any]) -> None:
        value, condition = content
        self.state.values[self.place] = value
        if condition is False:
            self.state.stores.pop(self.place, None)
        else:
            operands = (*self.store.operands[:-1], value)
            store = self.store._replace(operands=operands, condition=condition)
            self.state.stores[self.place] = store


@dataclass(frozen=True)
class _Waiting:
    """Any other store, as a slot. Paths cannot meet unless all have it, or none."""

    state: "State"
    key: Hashable
    birth = 0

    def save(self) -> dict[str, Store]:
        return {"store": self.state.stores[self.key]} if self.key in self.state.stores else {}

    def restore(self, content: dict[str, Store]) -> None:
        if content:
            self.state.stores[self.key] = content["store"]
        else:
            self.state.stores.pop(self.key, None)


class State:
    def __init__(self, trace: Trace, reader: Reader) -> None:
        self._trace, self._reader = trace, reader
        self.values: dict[tuple[Ref, Hashable], Any] = {}  # What each place is known to hold.
        self.stores: dict[Hashable, Store] = {}  # In order. The last to a place replaces others.
        self._used: dict[Ref, None] = {}
        self._changed: dict[Ref, None] = {}
        self._resized: set[Ref] = set()
        self._tails: dict[Ref, Ref] = {}  # What compiled branches and loops append to a list.

    def item(self, owner: Ref, key: Hashable, spelling: str = "") -> Any:
        """Of a dict, MISSING if it has none. Of a list, it raises if it has none."""
        assert owner.step is not None
        if owner in self._tails and operator.index(key) < 0:  # type: ignore[arg-type]
            return self._last_item(owner, operator.index(key))  # type: ignore[arg-type]
        if issubclass(owner.kind, list) and (owner, key) not in self.values:
            self._check_current(owner, has_items=operator.index(key) < 0)  # type: ignore[arg-type]
        return self._get(owner, key, steps.item(owner.step, key, spelling))

    def set_item(
        self,
        owner: Ref,
        key: Hashable,
        value: Any,
        spelling: str = "",
        method: Any = dict.__setitem__,
    ) -> None:
        """Requires, for a list, a key in range that is not negative. A subclass needs `method`."""
        if self._trace.changes.is_watching and (owner, key) not in self.values:
            self.item(owner, key, spelling)
        if self.values.get((owner, key), MISSING) is MISSING and issubclass(owner.kind, dict):
            self._resized.add(owner)
        self._forget_negative_indices(owner)
        target = steps.literally(spelling) or "{0}[{1}]"
        function = operator.setitem if owner.kind in (dict, list) else method
        self._set(key, Store(function, owner, (key, value), target + " = {2}"))

    def slot(self, owner: Ref, name: str, spelling: str = "") -> Any:
        """An attribute that Python reads with no code of anyone's. MISSING if it is not set."""
        assert owner.step is not None
        return self._get(owner, (Ref, name), steps.attribute(owner.step, name, spelling))

    def set_slot(self, owner: Ref, name: str, value: Any) -> None:
        if self._trace.changes.is_watching and (owner, (Ref, name)) not in self.values:
            self.slot(owner, name)
        store = Store(object.__setattr__, owner, (name, value), f"{{0}}.{name} = {{2}}")
        self._set((Ref, name), store)

    def attributes(self, owner: Ref) -> Ref:
        """Its `__dict__`."""
        assert owner.step is not None
        if owner.step.opcode == "constant":
            return self._reader.constant(vars(*owner.step.detail), f"vars({owner.step})")  # type: ignore[no-any-return]
        return self.slot(owner, "__dict__", f"vars({owner.step})")  # type: ignore[no-any-return]

    def grow(self, owner: Ref, method: Any, value: Any) -> None:
        """Call a method such as `list.append`, which does not care what the container holds."""
        self._resized.add(owner)
        self._forget_negative_indices(owner)
        if method is not list.append or not (
            self._trace.changes.is_watching or owner in self._tails
        ):
            self.defer(object(), Store(method, owner, (value,), f"{{0}}.{method.__name__}({{1}})"))
            return
        if owner not in self._tails:
            tail = self._tails[owner] = made([])
            tail.birth = 0
            self._queue(tail, Store(list.extend, owner, (tail,), "{0}.extend({1})"))
        self._trace.changes.note(self._tails[owner])
        self._tails[owner].contents.append(value)
        self._trace.writes += 1

    def defer(self, key: Hashable, store: Store) -> None:
        self._trace.changes.note(_Waiting(self, key))
        self._queue(key, store)

    def cancel(self, key: Hashable) -> None:
        self._trace.changes.note(_Waiting(self, key))
        del self.stores[key]

    def _queue(self, key: Hashable, store: Store) -> None:
        self.stores[key] = store
        self._used[store.owner] = self._changed[store.owner] = None
        self._trace.writes += 1

    def _last_item(self, owner: Ref, index: int) -> Any:
        """Only one that this path has appended is at hand."""
        tail = self._tails[owner].contents
        if sizes_of(tail)[0] < -index:
            raise Flush
        return tail[index]

    def stored_values(self) -> dict[tuple[Ref, Hashable], Any]:
        return {place: value for place, value in self.values.items() if place in self.stores}

    def ask(self, function: Callable[..., Any], owner: Ref, *operands: Any, spelling: str) -> Any:
        """`function(owner, *operands)`, which is pure and looks at its size or its keys alone."""
        assert owner.step is not None
        self._check_current(owner, has_items=False)
        step = steps.call(function, owner.step, *map(steps.constant, operands), spelling=spelling)
        return self._reader.once((function, owner, operands), lambda: self._reader.read(step))

    def require_distinct(self) -> None:
        """Guard that no store changes an object that the trace knows by another name too."""
        changed = [owner.step for owner in self._changed if owner.step]
        others = [owner.step for owner in self._used if owner.step and owner not in self._changed]
        operands: list[Step] = [*changed, *others]
        if changed and len(operands) > 1 and any(x.opcode != "constant" for x in operands):
            test = steps.test("distinct", operands, len(changed), spelling="which objects are one")
            self._trace.script.guards.append(test)

    def _get(self, owner: Ref, key: Hashable, step: Step) -> Any:
        self._used[owner] = None
        if (owner, key) not in self.values:
            self.values[owner, key] = self._reader.read(step)
        value = self.values[owner, key]
        if type(value) is Choice and any(option is MISSING for option in value.options):
            raise Flush
        return value

    def _set(self, key: Hashable, store: Store) -> None:
        place, value = (store.owner, key), store.operands[-1]
        # `self.w -= x` writes into the array, and then binds the name to it again.
        if self.values.get(place, MISSING) is not value:
            self._trace.changes.note(_Stored(self, place, store))
            self.values[place] = value
            self._queue(place, store)

    def _check_current(self, owner: Ref, has_items: bool) -> None:
        """Before the real container is looked at, it must have its size, and maybe its items."""
        self._used[owner] = None
        if owner in self._resized or (has_items and owner in self._changed):
            raise Flush

    def _forget_negative_indices(self, owner: Ref) -> None:
        if issubclass(owner.kind, list):
            for place in [x for x in self.values if x[0] is owner and x[1] < 0]:  # type: ignore[operator]
                del self.values[place]

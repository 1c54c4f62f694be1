"""What branches and turns have changed, so that it can be put back and merged."""

import itertools
from typing import Any, NamedTuple, Protocol

from yolk._call.layout import Dims


class Slot(Protocol):
    """Anything that may hold different things on different paths, such as an array's storage."""

    birth: int  # From `Changes.now`. Zero if it is older than the call.

    def save(self) -> Any:
        """Its content, which nothing changes afterwards."""

    def restore(self, content: Any) -> None: ...


class Held(NamedTuple):
    """The content of a slot that holds a value of the graph, whose axes lie in `order`."""

    value: int
    order: Dims = ()


class Changes:
    def __init__(self) -> None:
        self.now = itertools.count(1).__next__
        # Whether some paths of the call miss the code that is being traced, or come to it twice.
        self.is_watching = False
        self.last_parting = 0  # When a state was last saved, for another path to go on from.
        self.originals: dict[
            Slot, Any
        ] = {}  # From before the watch, of each slot that has changed.

    def note(self, slot: Slot) -> None:
        """Call it before a change."""
        if self.is_watching and slot not in self.originals:
            self.originals[slot] = slot.save()

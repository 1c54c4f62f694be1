"""Remembers which numbers have changed between the calls of a function that were traced."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# What is read again and again in one call counts as changing after so many values.
_VALUES_UNTIL_CHANGING = 3
_MAX_TRACES_KEPT = 8


class Change(NamedTuple):
    """Of a number that has had several values."""

    past: dict[int, float]  # By the number of the trace.

    @property
    def largest(self) -> int:
        return int(max(map(abs, self.past.values()), default=0))

    def has_kept_pace_with(self, other: "Change") -> bool:
        """Whether the two were equal whenever both were sizes that a symbol can stand for."""
        shared = self.past.keys() & other.past.keys()
        pairs = [(self.past[trace], other.past[trace]) for trace in shared]
        return bool(pairs) and all(a == b or min(a, b) < 2 for a, b in pairs)


@dataclass
class _Record:
    past: dict[int, float] = field(default_factory=dict)
    has_changed: bool = False


class History:
    """A *site* is any key that names one reading in a trace, and the same one in the next."""

    def __init__(self) -> None:
        self.pinned: set[Hashable] = set()  # The sites of floats whose values code has depended on.
        self._trace = 0
        self._records: dict[Hashable, _Record] = {}
        self._values: dict[Hashable, set[int]] = {}

    def begin_trace(self) -> None:
        self._trace += 1

    def note(
        self, site: Hashable, numbers: Sequence[float], are_changing: Sequence[bool] = ()
    ) -> tuple[Change | None, ...]:
        """For each number, None if it has always been the same and is not said to be changing."""
        changes = []
        for i, number in enumerate(numbers):
            record = self._records.setdefault((site, len(numbers), i), _Record())
            record.past.pop(self._trace, None)
            record.has_changed |= any(number != old for old in record.past.values())
            record.past = dict([*record.past.items(), (self._trace, number)][-_MAX_TRACES_KEPT:])
            has_changed = record.has_changed or any(are_changing[i : i + 1])
            changes.append(Change(record.past.copy()) if has_changed else None)
        return tuple(changes)

    def keeps_changing(self, source: Hashable, value: Hashable) -> bool:
        """Note a value of something that one call may read many times, as in a loop."""
        values = self._values.setdefault(source, set())
        if len(values) < _VALUES_UNTIL_CHANGING:
            values.add(hash(value))
        return len(values) == _VALUES_UNTIL_CHANGING

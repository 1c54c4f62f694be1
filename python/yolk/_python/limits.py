"""Stops a trace whose loops unroll too far, and does so early where their turns can be counted."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from yolk._trace.places import Place
from yolk._trace.trace import MAX_OPERATIONS, Trace, refuse

MAX_HOST_CALLS = 1000
MAX_DEPTH = 100  # Of calls. Each takes several of the 1,000 frames that Python allows.
# So many of Python's operations take about as long to trace as one on arrays takes to compile.
_PYTHON_OPERATIONS_PER_OPERATION = 4
_PYTHON_OPERATIONS_BETWEEN_CHECKS = 1000
_OPERATIONS_BEFORE_FORECAST = 10_000
_HOST_CALLS_BEFORE_FORECAST = 50
# A loop's first turns may be its longest: by three times the mean, in a nest of three.
_FORECAST_MARGIN = 4


class _Loop(NamedTuple):
    place: Place
    turns: int  # 0 unless that is sure.
    remaining: Iterator[Any]
    operations_before: int
    host_calls_before: int

    def forecast(self, done: int) -> int:
        """Of a count that has grown by `done` in the turns so far."""
        begun = self.turns - operator.length_hint(self.remaining) if self.turns else 0
        return done * self.turns // begun if begun > 2 else 0


class Limits:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._loops: list[_Loop] = []
        self._python_operations = 0
        self._depth = 0
        self.host_calls = 0

    @property
    def _operations(self) -> int:
        python_share = self._python_operations // _PYTHON_OPERATIONS_PER_OPERATION
        return max(self._trace.graph.size(), python_share)

    def watch(self, place: Place, items: Iterator[Any], turns: int) -> Iterator[Any]:
        """The items of a `for`. If `turns` is not 0, it takes all, and they have a length hint."""
        self._loops.append(loop := _Loop(place, turns, items, self._operations, self.host_calls))
        try:
            for item in items:  # noqa: UP028 (that would close a generator that the user holds)
                yield item
        finally:
            self._loops = [other for other in self._loops if other is not loop]

    @contextmanager
    def deeper(self) -> Iterator[None]:
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def count_operation(self) -> None:
        if self._depth > MAX_DEPTH:
            refuse(f"its calls nest more than {MAX_DEPTH} deep", "write a loop instead")
        self._python_operations += 1
        if self._python_operations % _PYTHON_OPERATIONS_BETWEEN_CHECKS:
            return
        size = self._operations
        loops = self._loops if size > _OPERATIONS_BEFORE_FORECAST else []
        forecasts = [loop.forecast(size - loop.operations_before) for loop in loops]
        if max([size, *[x // _FORECAST_MARGIN for x in forecasts]]) > MAX_OPERATIONS:
            self._refuse(f"this loop unrolls to more than {MAX_OPERATIONS:,} operations")

    def count_host_call(self) -> None:
        self.host_calls += 1
        loops = self._loops if self.host_calls > _HOST_CALLS_BEFORE_FORECAST else []
        forecasts = [loop.forecast(self.host_calls - loop.host_calls_before) for loop in loops]
        if max([self.host_calls, *forecasts]) > MAX_HOST_CALLS:
            self._refuse(f"this loop goes back to Python more than {MAX_HOST_CALLS:,} times")

    def _refuse(self, cause: str) -> None:
        place = self._loops[0].place if self._loops else None
        refuse(cause, "move its body into a function, which is then compiled by itself", place)

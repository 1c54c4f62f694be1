"""Stops a trace whose loops unroll too far, and does so early where their turns can be counted."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

from yolk._python.control.paths import Paths
from yolk._trace.places import Place
from yolk._trace.trace import Obstacle, Trace, user_place
from yolk._trace.traced import refuse_branch

MAX_HOST_CALLS = 1000
_MAX_BRANCHES = 2000  # Compiled ones. Each takes LLVM some 3 ms, and longer the more there are.
_MAX_OPEN_ENDED_TURNS = 5000  # Of a loop such as a `while`, if it cannot be compiled.
_MAX_QUESTIONS = 32  # Each ends a segment, and each answer leads to code of its own.
MAX_DEPTH = 100  # Of calls. Each takes several of the 1,000 frames that Python allows.
# So many of Python's operations take about as long to trace as one on arrays takes to compile.
_PYTHON_OPERATIONS_PER_OPERATION = 4
_PYTHON_OPERATIONS_BETWEEN_CHECKS = 1000
_OPERATIONS_BEFORE_FORECAST = 10_000
_HOST_CALLS_BEFORE_FORECAST = 50
# A loop's first turns may be its longest: by three times the mean, in a nest of three.
_FORECAST_MARGIN = 4


@dataclass(eq=False)
class _Loop:
    place: Place
    turns: int  # 0 unless that is sure.
    cause: Obstacle | None  # Why it is not compiled.
    operations_before: int
    host_calls_before: int
    begun: int = 0

    def forecast(self, done: int) -> int:
        """Of a count that has grown by `done` in the turns so far."""
        return done * self.turns // self.begun if self.begun > 2 else 0


class Limits:
    def __init__(self, trace: Trace, most_operations: int) -> None:
        self._trace, self._most_operations = trace, most_operations
        self._loops: list[_Loop] = []
        self._python_operations = 0
        self._depth = 0
        self.host_calls = self._questions = 0

    @property
    def _operations(self) -> int:
        python_share = self._python_operations // _PYTHON_OPERATIONS_PER_OPERATION
        return max(int(self._trace.graph.size()), python_share)

    def watch(
        self, place: Place, items: Iterator[Any], turns: int, cause: Obstacle | None = None
    ) -> Iterator[Any]:
        """The items of a loop that is unrolled. If `turns` is not 0, it takes so many."""
        self._loops.append(loop := _Loop(place, turns, cause, self._operations, self.host_calls))
        try:
            for item in items:
                loop.begun += 1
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

    def count_operation(self, paths: Paths) -> None:
        if self._depth > MAX_DEPTH:
            cause = f"its calls nest more than {MAX_DEPTH} deep"
            if self._trace.changes.is_watching:
                cause = "the depth of its recursion depends on an array's value"
            self._stop_at(Obstacle(user_place(), cause, "write a loop instead"))
        self._python_operations += 1
        if self._python_operations % _PYTHON_OPERATIONS_BETWEEN_CHECKS:
            return
        if paths.num_compiled > _MAX_BRANCHES:
            self._refuse(f"its loops unroll to more than {_MAX_BRANCHES:,} branches")
        if any(x.cause and not x.turns and x.begun > _MAX_OPEN_ENDED_TURNS for x in self._loops):
            self._refuse(f"this loop unrolls to more than {_MAX_OPEN_ENDED_TURNS:,} turns")
        size = self._operations
        loops = self._loops if size > _OPERATIONS_BEFORE_FORECAST else []
        forecasts = [loop.forecast(size - loop.operations_before) for loop in loops]
        if max([size, *[x // _FORECAST_MARGIN for x in forecasts]]) > self._most_operations:
            self._refuse(f"this loop unrolls to more than {self._most_operations:,} operations")

    def count_host_call(self) -> None:
        self.host_calls += 1
        loops = self._loops if self.host_calls > _HOST_CALLS_BEFORE_FORECAST else []
        forecasts = [loop.forecast(self.host_calls - loop.host_calls_before) for loop in loops]
        if max([self.host_calls, *forecasts]) > MAX_HOST_CALLS:
            self._refuse(f"this loop goes back to Python more than {MAX_HOST_CALLS:,} times")

    def count_question(self) -> None:
        """For a branch on an array's value that Python has to take."""
        self._questions += 1
        if self._trace.changes.is_watching:
            refuse_branch()
        if self._questions > _MAX_QUESTIONS:
            self._refuse(
                f"this loop tests an array's value in Python more than {_MAX_QUESTIONS} times"
            )

    def _obstacle(self, cause: str) -> Obstacle:
        """What keeps a loop from being compiled says more than what comes of unrolling it."""
        place = self._loops[0].place if self._loops else user_place()
        advice = "loop over a range or an array, which is compiled"
        causes = [loop.cause for loop in self._loops if loop.cause]
        return causes[0] if causes else Obstacle(place, cause, advice)

    def _refuse(self, cause: str) -> NoReturn:
        self._stop_at(self._obstacle(cause))

    def _stop_at(self, obstacle: Obstacle) -> NoReturn:
        obstacle.is_final = True
        self._trace.obstacle = self._trace.obstacle or obstacle
        raise self._trace.obstacle

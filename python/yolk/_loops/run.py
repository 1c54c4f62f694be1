"""Decides, while a loop runs, which of its turns compiled code is to take."""

import enum
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from time import perf_counter
from types import FrameType
from typing import Any

import numpy as np

from yolk._loops.code import LoopCode
from yolk._loops.items import Items, items_of
from yolk._rewrite.offers import Adapter
from yolk._trace.trace import active

# A loop is hot once it has run, or is about to run, as long as compiling it takes.
_COMPILE_SECONDS = 0.05
# So is one of so many turns, which take about that long if each is a few lines of arithmetic.
_MANY_TURNS = 50_000
# A run that is shorter than this gains less than it costs to call compiled code.
_SHORT_RUN_SECONDS = 50e-6
# Of short runs only one in so many is timed, which takes some microseconds.
_UNWATCHED_RUNS = 255
# A `while` is looked at when a run gets to this turn, unless it is hot.
_UNWATCHED_TURNS = 64
_LONGEST_PAUSE = 4096  # In runs, for a loop whose code keeps declining.
# A progress bar is advanced about this often.
_BAR_SECONDS = 0.05


class Site:
    """One loop in the source, over all its runs. Threads that race here only skew its counts."""

    __slots__ = ("_pause", "_runs", "_seconds", "_skips", "_turns", "code", "first_part", "head")

    def __init__(self, code: LoopCode, head: Adapter | int | None) -> None:
        self.code, self.head = code, head
        self.first_part = range(0)  # What a `while` does before it asks for a `Run`.
        self._runs, self._turns, self._seconds = 0, 0, 0.0  # Of plain turns that were timed.
        self._skips, self._pause = 0, 1

    def begin(self, iterable: Any, first: Any, *rest: Any) -> "Run | None":
        """For a `for`, given the operands of its head. None if it is just to run plainly."""
        if self._skips > 0:
            self._skips -= 1
            if type(first) is range:
                if -_MANY_TURNS < first.stop - first.start < _MANY_TURNS:
                    return None
            elif type(first) is not np.ndarray or first.size <= _MANY_TURNS:
                return None
        assert self.head is not None
        if (items := items_of(self.head, (first, *rest), self.code.names)) is None:
            self._skips = _UNWATCHED_RUNS
            return None
        return self._watch(items, iter(iterable))

    def begin_while(self) -> "Run":
        return self._watch(None, repeat(None))

    def _watch(self, items: Items | None, iterator: Iterator[Any]) -> "Run":
        if self._pause == 1:
            is_cold = self._seconds < self._runs * _SHORT_RUN_SECONDS
            self._skips = _UNWATCHED_RUNS * is_cold
            self.first_part = range(_UNWATCHED_TURNS * is_cold)
        return Run(self, items, iterator)

    @property
    def seconds_per_turn(self) -> float:
        return self._seconds / max(self._turns, 1)

    def is_hot(self, turns_done: int, turns_left: int | None) -> bool:
        """Whether to hand over the rest of a run, which may be of unknown length."""
        if turns_left is None:
            is_long = self._seconds > self._runs * _SHORT_RUN_SECONDS
            is_long = is_long or turns_done * self.seconds_per_turn > _COMPILE_SECONDS
            return is_long and self._seconds > _COMPILE_SECONDS
        ahead = turns_left * self.seconds_per_turn
        # The first turns may be slow, as they fill caches and compile helpers.
        is_foreseen = self._turns > 2 and ahead > _COMPILE_SECONDS
        has_proved = self._seconds > _COMPILE_SECONDS and ahead > _SHORT_RUN_SECONDS
        return turns_left >= _MANY_TURNS or is_foreseen or (has_proved and turns_done <= 1)

    def note_plain(self, turns: int, seconds: float) -> None:
        self._turns += turns
        self._seconds += seconds

    def note_plain_run(self) -> None:
        self._runs += 1

    def note_offer(self, has_gained: bool) -> None:
        self._pause = 1 if has_gained else min(self._pause * 4, _LONGEST_PAUSE)
        self._skips = self._pause - 1
        self.first_part = range(self._skips)


class _State(enum.Enum):
    WATCHING = enum.auto()  # Plain parts are timed, each twice as long as the last.
    COMPILED = enum.auto()  # Compiled code takes part after part, as a progress bar asks.
    OVER = enum.auto()  # The last part has been handed out.


class Run:
    """One run of a loop. Its function calls `advance` whenever it has used up a part."""

    __slots__ = ("_done", "_items", "_iterator", "_part", "_site", "_started", "_state", "outcome")

    def __init__(self, site: Site, items: Items | None, iterator: Iterator[Any]) -> None:
        self._site, self._items, self._iterator = site, items, iterator
        self._done = self._part = 0  # Turns in all, and in the latest part.
        self._started = 0.0
        self._state = _State.WATCHING
        self.outcome: tuple[Any, ...] | None = None  # Of the part that compiled code has just done.

    def advance(self) -> Iterable[Any] | None:
        """The next part's items, or None at the end. A part with an `outcome` has none."""
        self.outcome = None
        if self._state is _State.OVER:
            return None
        if self._state is _State.WATCHING and self._part:
            self._site.note_plain(self._part, perf_counter() - self._started)
        left = len(self._items.indices) - self._done if self._items else None
        if left == 0 or active() is not None:
            return self._rest()
        if self._state is _State.COMPILED or self._site.is_hot(self._done, left):
            variables = _variables(sys._getframe(1), self._site.code.lifted.needs)
            # The first turn usually binds those that are missing.
            if self._done or len(variables) == len(self._site.code.lifted.needs):
                return () if self._offer(variables, left) else self._rest()
        if not self._done:
            self._site.note_plain_run()
        self._part = min(self._done + 1, left or sys.maxsize)
        self._done += self._part
        self._started = perf_counter()
        return islice(self._iterator, self._part)

    def _rest(self) -> Iterator[Any]:
        self._state = _State.OVER
        return self._iterator

    def _offer(self, variables: dict[str, Any], left: int | None) -> bool:
        items, site = self._items, self._site
        turns = left or 0
        if items and items.has_bar:
            turns = min(turns, self._part if self._state is _State.COMPILED else 1 + turns // 1000)
        engine = site.code.engine(items and items.turns, tuple(variables))
        arguments = items.arguments(self._done, self._done + turns) if items else []
        compilations, start = engine.compilations, perf_counter()
        self.outcome = engine.call(*arguments, *variables.values())
        seconds = perf_counter() - start
        is_slower = (
            engine.compilations == compilations and 0 < turns * site.seconds_per_turn < seconds
        )
        site.note_offer(self.outcome is not None and not is_slower)
        if self.outcome is None:
            return False
        self._state = _State.OVER
        if items and items.has_bar:
            deque(islice(self._iterator, self.outcome[1]), maxlen=0)
            self._state, self._done = _State.COMPILED, self._done + turns
            self._part = turns * 2 if seconds < _BAR_SECONDS else turns
        return True


def _variables(frame: FrameType, names: tuple[str, ...]) -> dict[str, Any]:
    """Those of them that are bound."""
    everything = frame.f_locals
    found = {name: everything[name] for name in names if name in everything}
    if type(everything) is dict:
        everything.clear()  # It is a copy, which would keep its values alive.
    return found

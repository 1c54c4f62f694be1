"""What a trace has learnt of the world, so that it can be made again when the world has moved on.

A call that has had an effect cannot start over. To go on from its middle, yolk runs the function
from the top with the answers that it got the first time, and with no effects, until it is back
there. For that, a trace must depend on nothing but its journal.
"""

import weakref
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")

_NO_ANSWER = object()


class Unanswered(Exception):
    """The question raised an exception."""


class Journal:
    def __init__(self, answers: Iterable[Any] = ()) -> None:
        self._answers = list(answers)
        self._position = 0
        self._start_of_segment = 0
        self._tracked: list[weakref.ref[Any]] = []
        # The collector may free a cycle at another time in a replay, so there nothing is let go.
        self._retained: list[Any] = []

    @property
    def is_replaying(self) -> bool:
        return self._position < len(self._answers)

    def ask(self, question: Callable[[], T]) -> T:
        """The answer is kept, so it should hold no object that the program may want freed."""
        if not self.is_replaying:
            try:
                self._answers.append(question())
            except Exception:
                self._answers.append(_NO_ANSWER)
        answer: T = self._answers[self._position]
        self._position += 1
        if answer is _NO_ANSWER:
            raise Unanswered
        return answer

    def track(self, stand_in: Any) -> None:
        """Have `survivors` list it for as long as the function can still reach it."""
        self._tracked.append(weakref.ref(stand_in))
        if self.is_replaying:
            self._retained.append(stand_in)

    def survivors(self) -> list[Any]:
        alive = [reference() for reference in self._tracked]
        places = self.ask(lambda: [i for i, x in enumerate(alive) if x is not None])
        self._tracked = [self._tracked[i] for i in places]
        survivors = [alive[i] for i in places]
        self._retained = survivors.copy() if self.is_replaying else []
        return survivors

    def end_segment(self) -> list[Any]:
        """Return the answers since the last call."""
        start, self._start_of_segment = self._start_of_segment, self._position
        return self._answers[start : self._position]

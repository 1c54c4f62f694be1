"""A call that stops between compiled segments, for Python to make a call that yolk does not model.

Each segment is a routine. One that is not the last returns `Paused`. What comes next may depend on
what the host call gave or changed, so the segments of a function form a tree, whose branches are
chosen by their guards.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from yolk import _native
from yolk._call.steps import Script

State = tuple[Any, ...]

_NO_KEYWORDS: dict[str, Any] = {}


@dataclass(eq=False)
class Pause:
    """The end of a segment that is not the last."""

    before: "Pause | None"
    script: Script
    answers: list[Any]  # The journal of the segment, with which a trace can get here again.
    host_call: Callable[..., Any] | None  # None where the segment only had to store its writes.
    routines: list[_native.Routine] = field(default_factory=list)  # The segments that may follow.

    def path(self) -> Iterator["Pause"]:
        """This pause, and those before it."""
        pause: Pause | None = self
        while pause is not None:
            yield pause
            pause = pause.before


class Paused(list[Any]):
    """Holds the pause, the objects that the next segment needs, and the host call's operands."""

    __slots__ = ()


class Raised:
    """Stands in the place of the result of a host call that raised."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class Failed:
    """What a routine gives when its work fails. It has then changed nothing."""

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        pass


@dataclass(slots=True)
class Progress:
    """How far one call has come. All that it did up to there stands."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    pause: Pause | None = None
    state: State = ()  # The arguments of the next segment. The last is the host call's outcome.

    @property
    def entry(self) -> Script:
        """The first segment. Requires a pause."""
        assert self.pause is not None
        return [*self.pause.path()][-1].script

    def dispatch(self, routines: list[_native.Routine]) -> Any:
        """Run the first of these segments that can come next."""
        if self.pause is None:
            return _native.dispatch(routines, self.args, self.kwargs)
        return _native.dispatch(routines, self.state, _NO_KEYWORDS)

    def advance(self, paused: Paused) -> None:
        """Make the host call. Objects that no longer matter are freed first, as a file must be."""
        pause, carried, operands = paused
        paused.clear()
        self.state = ()
        try:
            outcome = pause.host_call and pause.host_call(*operands)
        except BaseException as error:
            outcome = Raised(error)
        self.pause, self.state = pause, (*carried, outcome)

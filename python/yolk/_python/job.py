"""What one run of a rewritten function is for, and the ways in which it is abandoned."""

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from yolk._call.history import History
from yolk._python.control.paths import Decisions, SiteKey
from yolk._python.reader import Finding
from yolk._python.schedule import Work
from yolk._trace.places import Place
from yolk._trace.trace import MAX_OPERATIONS, Origin


class Reason(enum.Enum):
    FINISHED = enum.auto()
    RAISES = enum.auto()  # An exception is raised, which plain code must make.
    FAILED = enum.auto()  # A segment did not cover this call's data.
    RETRACE = enum.auto()  # The trace has learnt that it should have taken another way.


class Stop(GeneratorExit):
    """Abandons a run. No `except Exception` catches it, and a closing generator may raise it."""

    def __init__(self, reason: Reason | BaseException, place: Place) -> None:
        self.reason = reason  # An obstacle, or an interrupt, if it is an exception.
        self.place = place
        self.error: Exception | None = None  # What code that was not rewritten has raised.


class PathEnded(Stop):
    """No call goes on from here. The branch or the loop around it traces its other paths."""


@dataclass
class Lessons:
    """What the traces of one function have learnt for later ones."""

    home: str  # The installed package, if any, whose code counts as the user's.
    history: History = field(default_factory=History)
    needs_exact_sizes: bool = False  # Whether symbols have stood in the way of compiling it.
    opaque: set[Any] = field(default_factory=set)  # Libraries' code that is not to be followed.
    # Loops, with their counts, whose compiled form has failed at once where Python did not.
    unrolled: set[tuple[SiteKey, int]] = field(default_factory=set)
    hints: dict[Origin, Finding] = field(default_factory=dict)  # Host calls' results.


class Job(NamedTuple):
    start: Place
    lessons: Lessons
    compile: Callable[[Any], Any]
    unroll: int  # The most turns of a loop that is unrolled by choice.
    decisions: Decisions
    run: Callable[[Work], Any] | None = (
        None  # Compiles and runs a segment, and makes its host call.
    )
    is_for_reading: bool = False  # If so, nothing is run.
    is_portable: bool = False  # If so, its programs call nothing that only this process has.
    is_exact: bool = False  # If so, no size that changes between calls becomes a symbol.
    is_whole: bool = False
    is_one_segment: bool = False  # If so, a call either does all of its work or none.
    most_operations: int = MAX_OPERATIONS
    has_plain_form: bool = True  # A derivative has none.
    obeys_errstate: bool = True
    # What to do on getting back to where the call is, if not to trace on: go on plainly, and first
    # raise the interrupt if there is one.
    goes_on_plainly: bool = False
    interrupt: BaseException | None = None
    # Why it does. That is raised if a derivative is under way, which plain code cannot finish.
    failure: BaseException | None = None

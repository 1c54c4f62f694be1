"""The code that one function has for different arguments."""

from collections.abc import Callable
from typing import Any

from yolk import _native
from yolk._call.pauses import Pause
from yolk._call.steps import Script, Step

MAX_VARIANTS = 256
MAX_LATER_SEGMENTS = 4096
COMPILATIONS_BEFORE_WARNING = 12


class Variants:
    """It takes no lock, so a fork cannot leave it stuck. Racing first calls each compile."""

    def __init__(self, name: str) -> None:
        self.routines: list[_native.Routine] = []  # The last used is first.
        self.later: list[_native.Routine] = []  # The segments that follow a pause.
        self.compilations = 0
        self._name = name
        self._changes = 0
        self._past_fallbacks = 0
        self._newest: tuple[_native.Routine, list[Step]] | None = None  # With its guards.

    @property
    def fallbacks(self) -> int:
        return self._past_fallbacks + sum(
            [routine.fallbacks() for routine in self.routines + self.later]
        )

    def add(
        self, script: Script, recover: Callable[..., Any] | None = None, after: Pause | None = None
    ) -> _native.Routine:
        routine = script.assemble(recover)
        if after is not None:
            if len(self.later) >= MAX_LATER_SEGMENTS:
                self._past_fallbacks, self.later[:], self.routines[:] = self.fallbacks, [], []
            self.later.append(routine)
            after.routines.insert(0, routine)
            return routine
        self.compilations += 1
        self._newest = routine, script.phases()[0]
        self.routines.insert(0, routine)
        while len(self.routines) > MAX_VARIANTS:
            self._past_fallbacks += self.routines.pop().fallbacks()
        return routine

    def remove(self, routine: _native.Routine, after: Pause | None) -> None:
        for routines in (after.routines, self.later) if after else (self.routines,):
            routines[:] = [other for other in routines if other is not routine]

    def failed_guard(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Step | None:
        """Why the newest variant does not apply to these arguments."""
        if self._newest is None:
            return None
        routine, guards = self._newest
        failed = routine.failed_guard(args, kwargs)
        return None if failed is None else guards[failed]

    def note_miss(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str | None:
        """Return a warning, once, if call after call needs new code."""
        if (guard := self.failed_guard(args, kwargs)) is None:
            return None
        self._changes += 1
        if self._changes != COMPILATIONS_BEFORE_WARNING:
            return None
        return f"{self._name} is compiled again and again, because {describe_change(guard)}"


def describe_change(guard: Step) -> str:
    if guard.opcode == "like":
        return f"the shape, strides or type of '{guard}' change"
    if guard.opcode in ("bits", "equal", "sign", "between"):
        return f"'{guard}' changes, and the code depends on its value"
    return f"'{guard}' changes"

"""All of a call but its fast path: later segments, tracing, and falling back on plain Python."""

import inspect
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from yolk import _native, _numpy
from yolk._call import float_errors, steps
from yolk._call.bargain import Bargain, Stopwatch
from yolk._call.pauses import Failed, Paused, Progress
from yolk._call.steps import Script
from yolk._call.variants import Variants, describe_change
from yolk._native import MISSING, dispatch
from yolk._python import session
from yolk._python.job import Job, Lessons, Reason, Stop
from yolk._python.models import Args, Kwargs
from yolk._python.schedule import Work
from yolk._trace.places import Place, installed_package, package_of
from yolk._trace.trace import Obstacle, active, refuse, suspended

# The classes of what `dispatch` gives when the call is not over. MISSING is an `object`.
UNFINISHED = frozenset({Paused, Failed, object})
NO_DERIVATIVE = (
    "the derivative cannot be computed for these arguments, "
    "as when it needs the inverse of a singular matrix"
)
PLAIN_CALLS_BEFORE_WARNING = 12

_MAX_LATER_SEGMENTS = 4096
# A trace that has compiled so many programs, and for so long, is in a loop that never repeats.
_MANY_PROGRAMS, _LONG_TRACE_SECONDS = 8, 2.0
_NO_KEYWORDS: Kwargs = {}

_numpy.install()


def start_of(function: Any) -> Place | None:
    """Where the user's code behind a callable begins."""
    inner = inspect.unwrap(function, stop=lambda x: hasattr(x, "start"))
    if isinstance(start := getattr(inner, "start", None), Place):
        return start
    inner = inspect.unwrap(getattr(inner, "func", inner))
    code = getattr(inner, "__code__", None) or getattr(type(inner).__call__, "__code__", None)
    return Place.of(code) if code and not package_of(getattr(inner, "__module__", "")) else None


def lessons_for(function: Any) -> Lessons:
    return Lessons(installed_package(getattr(function, "__module__", "")))


class _Unwind(BaseException):
    """Runs the `finally` blocks of a call that is about to raise `yolk.Error`."""


class Engine:
    """That of one function. Threads may use it at once."""

    def __init__(
        self,
        function: Any,
        options: _native.Options,
        is_whole: bool,
        plain: Callable[..., Any],
        bargain: Bargain,
        warns: bool = True,
    ) -> None:
        """`plain` is called instead of compiled code, with the same arguments."""
        self.function, self.options, self.plain = function, options, plain
        self.name = getattr(function, "__qualname__", type(function).__name__)
        self.is_derivative = hasattr(function, "recover")
        self.is_whole = is_whole or self.is_derivative
        self.bargain, self.lessons = bargain, lessons_for(function)
        self.start = start_of(function) or Place(self.name, 1)
        self.variants = Variants(self.name)
        self.later: list[_native.Routine] = []  # The segments that are not the first of a call.
        self.compilations = 0
        self.plain_calls = 0  # For data that the code does not cover.
        self._warns = warns
        self._notes: set[str] = set()

    @property
    def fallbacks(self) -> int:
        return self.variants.fallbacks + sum([routine.fallbacks() for routine in self.later[:]])

    def call(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.go_on(dispatch(self.variants.routines, args, kwargs), args, kwargs)

    def go_on(self, result: Any, args: Args, kwargs: Kwargs) -> Any:
        """Finish a call, given what its first segment has returned."""
        progress = Progress()
        try:
            while type(result) is Paused:
                routines = result[0].routines
                progress.advance(result)
                result = dispatch(routines, progress.state, _NO_KEYWORDS)
        except BaseException as interrupt:
            if not progress.state:
                raise
            return self._resume(args, kwargs, progress, interrupt)
        if result is MISSING:
            return self._miss(args, kwargs, progress)
        return self._recover(args, kwargs, progress) if type(result) is Failed else result

    def job(self) -> Job:
        """For a trace that is only to be read."""
        return Job(self.start, self.lessons, self.compile, obeys_errstate=not self.is_derivative)

    def compile(self, program: _native.Program) -> _native.Executable:
        executable, notes = program.compile(self.options)
        for note in [x for x in notes if x not in self._notes]:
            self._notes.add(note)
            _warn(f"{self.start}: {note}")
        return executable

    def warn(self, message: str) -> None:
        """Of the first thing that makes the function slower than it should be."""
        if self._warns:
            self._warns = False
            _warn(message)

    def _miss(self, args: Args, kwargs: Kwargs, progress: Progress) -> Any:
        if (trace := active()) is not None and trace.look:
            return trace.look(self.function, *args, **kwargs)
        if progress.pause is None and (message := self.variants.note_miss(args, kwargs)):
            self.warn(message)
        if self.is_whole or self.bargain.allows(args, kwargs):
            return self._trace(args, kwargs, progress)
        guard = None if progress.pause else self.variants.failed_guard(args, kwargs)
        cause = describe_change(guard) if guard else "what its calls give keeps changing"
        self.warn(
            f"{self.name} runs as plain NumPy where it has no code yet: {self.start}: {cause}"
        )
        if progress.pause is None:
            return self.bargain.call_plainly(self.plain, args, kwargs)
        self._leave_plain(progress.entry)
        return self._resume(args, kwargs, progress)

    def _trace(self, args: Args, kwargs: Kwargs, progress: Progress) -> Any:
        stopwatch = Stopwatch()
        while True:
            attempt = _Attempt(self, args, kwargs, progress, stopwatch)
            try:
                result = attempt.run()
                reason = None
            except Stop as stop:
                result, reason, place = None, stop.reason, stop.place
            if reason is not Reason.RETRACE:
                break
        tracer, entry = attempt.tracer, progress.entry if progress.pause else attempt.entry
        if reason is Reason.RAISES:
            attempt.take_back()
        else:
            self.compilations += 1
            self.bargain.pay(attempt.seconds)
        obstacles, is_replayable = tracer.obstacles, tracer.is_replayable
        del attempt, tracer
        if reason is None:
            for obstacle in obstacles:
                self.warn(f"part of {self.name} runs as plain NumPy: {obstacle}")
            return result
        if not is_replayable:
            raise self._error_of_no_source(reason)
        if reason is Reason.FAILED:
            return self._recover(args, kwargs, progress)
        if isinstance(reason, Obstacle):
            return self._refuse(reason, entry, args, kwargs, progress)
        if isinstance(reason, BaseException):
            return self._resume(args, kwargs, progress, reason)
        result = self._resume(args, kwargs, progress)
        caught = Obstacle(
            place, "it raises an exception and catches it", "test for the cause instead"
        )
        if self.is_whole:
            raise _native.Error(str(caught))
        self._leave_plain(entry)
        self.warn(f"{self.name} runs as plain NumPy: {caught}")
        return result

    def _error_of_no_source(self, reason: Reason | BaseException) -> BaseException:
        """Such a function has run for real, and cannot be run again."""
        if isinstance(reason, Obstacle):
            return _native.Error(str(reason))
        return reason if isinstance(reason, BaseException) else np.linalg.LinAlgError(NO_DERIVATIVE)

    def _refuse(
        self, obstacle: Obstacle, entry: Script, args: Args, kwargs: Kwargs, progress: Progress
    ) -> Any:
        error = _native.Error(str(obstacle))
        if self.is_whole:
            if progress.pause is not None:
                with suppress(_Unwind):
                    self._resume(args, kwargs, progress, _Unwind())
            raise error
        self._leave_plain(entry)
        result = self._resume(args, kwargs, progress, failure=error)
        self.warn(f"{self.name} runs as plain NumPy: {obstacle}")
        return result

    def _leave_plain(self, entry: Script) -> None:
        """Have calls that pass the guards of this first segment run plainly."""
        plain, script = self.plain, Script(entry.args, entry.kwargs, entry.guards)
        script.result = steps.call(
            lambda args, kwargs: plain(*args, **kwargs), script.args, script.kwargs
        )
        self.variants.add(script)

    def _recover(self, args: Args, kwargs: Kwargs, progress: Progress) -> Any:
        """After a segment has failed, for NumPy to raise its exception or to do without it."""
        is_for_data = progress.pause is not None or float_errors.are_harmless()
        result = self._resume(args, kwargs, progress)
        self.plain_calls += is_for_data
        if (
            is_for_data
            and self.plain_calls == PLAIN_CALLS_BEFORE_WARNING
            and not self.is_derivative
        ):
            self.warn(
                f"{self.name} runs as plain NumPy again and again: {self.start}: "
                "its data or its floating-point settings are of a kind that its code does not cover"
            )
        if progress.pause and self.plain_calls >= PLAIN_CALLS_BEFORE_WARNING and not self.is_whole:
            self._leave_plain(progress.entry)  # Getting back to the middle of a call is slow.
        return result

    def _resume(
        self,
        args: Args,
        kwargs: Kwargs,
        progress: Progress,
        interrupt: BaseException | None = None,
        failure: Exception | None = None,
    ) -> Any:
        """Go on plainly from where the call is, or raise `interrupt` there."""
        if progress.pause is None:
            if interrupt is not None:
                raise interrupt
            return self.plain(*args, **kwargs)
        job = self.job()._replace(
            run=_never_runs,
            is_whole=self.is_whole,
            goes_on_plainly=True,
            interrupt=interrupt,
            failure=failure or np.linalg.LinAlgError(NO_DERIVATIVE),
        )
        return session.run(session.start(job, progress), self.function, args, kwargs)


def _never_runs(_: Work) -> None:
    raise AssertionError("a replay has gone past the end of its journal")


class _Attempt:
    """Traces on from where a call is, and compiles and runs each segment as it ends."""

    def __init__(
        self, engine: Engine, args: Args, kwargs: Kwargs, progress: Progress, stopwatch: Stopwatch
    ) -> None:
        self._engine, self._args, self._kwargs = engine, args, kwargs
        self._progress, self._stopwatch = progress, stopwatch
        self._executables: dict[bytes, _native.Executable] = {}
        self._added: list[tuple[list[_native.Routine], _native.Routine]] = []
        job = engine.job()._replace(run=self._run_segment, is_whole=engine.is_whole)
        self.tracer = session.start(job, progress)
        self.entry = self.tracer.trace.script
        self.seconds = 0.0

    def run(self) -> Any:
        try:
            last = session.run(self.tracer, self._engine.function, self._args, self._kwargs)
            try:
                return self._run_segment(last)
            except Exception as error:
                self.tracer.abandon(Obstacle(self._engine.start, f"compiling it met {error}"))
            except BaseException as interrupt:
                self.tracer.abandon(interrupt)
        finally:
            self.seconds = self._stopwatch.seconds
            self.tracer.close()
            self._args, self._kwargs = (), {}

    def take_back(self) -> None:
        """Forget the new code, which may have taken a slow way around what then raised."""
        for siblings, routine in self._added:
            for routines in siblings, self._engine.later:
                routines[:] = [other for other in routines if other is not routine]

    def _compile(self, program: _native.Program) -> _native.Executable:
        if (key := program.key()) not in self._executables:
            is_endless = len(self._executables) >= _MANY_PROGRAMS and not self._engine.is_whole
            if is_endless and self._stopwatch.seconds > _LONG_TRACE_SECONDS and active():
                refuse("each turn of this loop needs new code", "keep the shapes in it the same")
            self._executables[key] = self._engine.compile(program)
        return self._executables[key]

    def _run_segment(self, work: Work) -> Any:
        engine, progress, script = self._engine, self._progress, work.compile(self._compile)
        if not self.tracer.is_replayable:
            routine = script.assemble(Failed)
        elif progress.pause is None:
            self._added.append(
                (engine.variants.routines, routine := engine.variants.add(script, Failed))
            )
        else:
            if len(engine.later) >= _MAX_LATER_SEGMENTS:
                engine.later.clear()
                engine.variants.routines.clear()
            engine.later.append(routine := script.assemble(Failed))
            progress.pause.routines.insert(0, routine)
            self._added.append((progress.pause.routines, routine))
        given = (progress.state, _NO_KEYWORDS) if progress.pause else (self._args, self._kwargs)
        with self._stopwatch.stopped(), suspended():
            result = dispatch([routine], *given)
            del given
            if type(result) is Paused:
                return progress.advance(result)
        # A guard fails here if another thread has changed what the function reads.
        if result is MISSING or type(result) is Failed:
            self.tracer.abandon(Reason.FAILED)
        return result


def _warn(message: str) -> None:
    """From the line that called into yolk."""
    frame, level = sys._getframe(), 1
    while frame.f_back and package_of(frame.f_globals.get("__name__")) == "yolk":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RuntimeWarning, stacklevel=level)

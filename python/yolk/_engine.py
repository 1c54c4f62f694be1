"""All of a call but its fast path: later segments, tracing, and falling back on plain Python."""

import abc
import inspect
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from yolk import _native, _numpy
from yolk._attempt import Attempt
from yolk._call import float_errors, steps, tunings
from yolk._call.bargain import Bargain, Stopwatch
from yolk._call.pauses import Failed, Paused, Progress
from yolk._call.steps import Script
from yolk._call.variants import Variants, describe_change
from yolk._native import MISSING
from yolk._python import session
from yolk._python.control.paths import Decisions
from yolk._python.job import Job, Lessons, Reason, Stop
from yolk._python.models import Args, Kwargs
from yolk._trace.places import Place, installed_package, package_of
from yolk._trace.trace import Obstacle, active

# The classes of what `dispatch` gives when the call is not over. MISSING is an `object`.
UNFINISHED = (Paused, Failed, object)
PLAIN_CALLS_BEFORE_WARNING = 12

_numpy.install()


class OnlyTraced(abc.ABC):
    """A callable, such as a derivative, that plain Python cannot compute."""

    start: Place | None = None
    obeys_errstate = True

    @abc.abstractmethod
    def recover(self, /, *args: Any, **kwargs: Any) -> Any:
        """Called where another function would be called plainly."""


def no_derivative() -> Exception:
    return np.linalg.LinAlgError(
        "the derivative cannot be computed for these arguments, "
        "as when it needs the inverse of a singular matrix"
    )


def start_of(function: Any) -> Place | None:
    """Where the user's code behind a callable begins."""
    inner = inspect.unwrap(function, stop=lambda x: isinstance(x, OnlyTraced))
    if isinstance(inner, OnlyTraced):
        return inner.start
    inner = inspect.unwrap(getattr(inner, "func", inner))
    code = getattr(inner, "__code__", None) or getattr(type(inner).__call__, "__code__", None)
    return Place.of(code) if code and not package_of(getattr(inner, "__module__", "")) else None


def home_of(function: Any) -> str:
    """The installed package that it is in, if any, whose code then counts as the user's."""
    return installed_package(getattr(function, "__module__", ""))


class _Unwind(BaseException):
    """Runs the `finally` blocks of a call that is about to raise `yolk.Error`."""


class Engine:
    """That of one function. Threads may use it at once."""

    def __init__(
        self,
        function: Any,
        options: _native.Options,
        plain: Callable[..., Any],
        bargain: Bargain,
        *,
        is_whole: bool = False,
        warns: bool = True,
    ) -> None:
        """`plain` is called instead of compiled code, with the same arguments."""
        self.function, self.options, self._plain, self._bargain = function, options, plain, bargain
        self.name = getattr(function, "__qualname__", type(function).__name__)
        is_derivative = isinstance(function, OnlyTraced)
        self.job = Job(
            start_of(function) or Place(self.name, 1),
            Lessons(home_of(function)),
            self.compile,
            options.unroll(),
            Decisions(),
            is_whole=is_whole or is_derivative,
            has_plain_form=not is_derivative,
            obeys_errstate=not is_derivative or function.obeys_errstate,
        )
        self.variants = Variants(self.name)
        self.compilations = 0
        self.plain_calls = 0  # For data that the code does not cover.
        self._warns = warns
        self._notes: set[str] = set()
        self.call = _native.Dispatcher(self.variants.routines, UNFINISHED, self.go_on)

    def go_on(self, result: Any, args: Args, kwargs: Kwargs) -> Any:
        """Finish a call, given what its first segment has returned."""
        progress = Progress(args, kwargs)
        try:
            while type(result) is Paused:
                routines = result[0].routines
                progress.advance(result)
                result = progress.dispatch(routines)
        except BaseException as interrupt:
            if not progress.state:
                raise
            return self._resume(progress, interrupt)
        if result is MISSING:
            return self._miss(progress)
        return self._recover(progress) if type(result) is Failed else result

    def compile(self, program: _native.Program) -> _native.Executable:
        executable, notes = program.compile(self.options)
        for note in [x for x in notes if x not in self._notes]:
            self._notes.add(note)
            _warn_caller(f"{self.job.start}: {note}")
        return executable

    def _code(self, program: _native.Program) -> tunings.Code:
        return tunings.compiled(program, self.options, self._bargain, self.compile, self._recompile)

    def _recompile(self, program: _native.Program) -> _native.Executable:
        self.compilations += 1
        return self.compile(program)

    def _warn(self, message: str) -> None:
        """Of the first thing that makes the function slower than it should be."""
        if self._warns:
            self._warns = False
            _warn_caller(message)

    def _miss(self, progress: Progress) -> Any:
        """There is no code for the rest of this call."""
        args, kwargs, is_at_start = progress.args, progress.kwargs, progress.pause is None
        if (trace := active()) is not None and trace.look:
            return trace.look(self.function, *args, **kwargs)
        if is_at_start and (message := self.variants.note_miss(args, kwargs)):
            self._warn(message)
        if self.job.is_whole or self._bargain.allows(args, kwargs):
            return self._trace(progress)
        guard = self.variants.failed_guard(args, kwargs) if is_at_start else None
        cause = describe_change(guard) if guard else "what its calls give keeps changing"
        place = self.job.start
        self._warn(f"{self.name} runs as plain NumPy where it has no code yet: {place}: {cause}")
        if is_at_start:
            return self._bargain.call_plainly(self._plain, args, kwargs)
        self._leave_plain(progress.entry)
        return self._resume(progress)

    def _attempt(self, progress: Progress, clock: Stopwatch, is_exact: bool) -> tuple[Attempt, Any]:
        """Trace until there is no reason to start again. Return the last attempt and its result."""
        decisions = Decisions(unrolled=self.job.lessons.unrolled.copy())
        job = self.job._replace(decisions=decisions, is_exact=is_exact)
        while True:
            attempt = Attempt(job, self.variants, progress, clock, self._code)
            result = attempt.run(self.function)
            if attempt.stop is None or attempt.stop.reason is not Reason.RETRACE:
                return attempt, result

    def _trace(self, progress: Progress) -> Any:
        clock, lessons = Stopwatch(), self.job.lessons
        lessons.history.begin_trace()
        attempt, result = self._attempt(progress, clock, lessons.needs_exact_sizes)
        entry = attempt.entry
        if attempt.may_need_exact_sizes and not lessons.needs_exact_sizes:
            general = attempt
            attempt, result = self._attempt(progress, clock, is_exact=True)
            if not attempt.is_blocked:
                lessons.needs_exact_sizes, entry = True, attempt.entry
            elif progress.pause and attempt.may_need_exact_sizes and self.job.has_plain_form:
                # Its earlier segments have symbols too, so only the next call can do without.
                general.take_back()
                result = self._resume(progress)
                lessons.needs_exact_sizes = True
                return result
        reason, unrolled = attempt.stop and attempt.stop.reason, lessons.unrolled
        self._bargain.pay(clock.seconds)
        if reason is Reason.RAISES:
            attempt.take_back()
        else:
            self.compilations += 1
        if attempt.stop is None:
            for obstacle in attempt.tracer.obstacles:
                self._warn(f"part of {self.name} runs as plain NumPy: {obstacle}")
            return result
        if not attempt.tracer.is_replayable:  # Code with no source has run, and cannot run again.
            raise _as_error(attempt.stop)
        result = self._stopped(attempt.stop, progress.entry if progress.pause else entry, progress)
        # Unrolled, a loop has Python's own integers, and slices of any length.
        if reason is Reason.FAILED and not attempt.tracer.paths.unrollable <= unrolled:
            unrolled |= attempt.tracer.paths.unrollable
            attempt.take_back()
        return result

    def _stopped(self, stop: Stop, entry: Script, progress: Progress) -> Any:
        """Finish a call whose trace, which began with `entry`, was abandoned."""
        if stop.reason is Reason.FAILED:
            return self._recover(progress)
        if isinstance(stop.reason, Obstacle):
            obstacle = stop.reason
            if self.job.is_whole and progress.pause is not None:
                with suppress(_Unwind):
                    self._resume(progress, _Unwind())
            self._give_up(obstacle, entry)
            result = self._resume(progress, failure=_as_error(stop))
        elif isinstance(stop.reason, BaseException):
            return self._resume(progress, stop.reason)
        else:
            result = self._resume(progress)  # If it raises, that is all there was to it.
            cause, advice = "it raises an exception and catches it", "test for the cause instead"
            self._give_up(obstacle := Obstacle(stop.place, cause, advice), entry)
        self._warn(f"{self.name} runs as plain NumPy: {obstacle}")
        return result

    def _give_up(self, obstacle: Obstacle, entry: Script) -> None:
        if self.job.is_whole:
            raise _native.Error(str(obstacle))
        self._leave_plain(entry)

    def _leave_plain(self, entry: Script) -> None:
        """Have calls that pass the guards of this first segment run plainly."""
        script = Script(entry.args, entry.kwargs, entry.guards)
        script.result = steps.call(_apply, steps.constant(self._plain), entry.args, entry.kwargs)
        self.variants.add(script)

    def _recover(self, progress: Progress) -> Any:
        """After a segment has failed, for NumPy to raise its exception or to do without it."""
        if progress.pause is None and not float_errors.are_harmless():
            return self._resume(progress)
        result = self._resume(progress)
        self.plain_calls += 1
        if self.plain_calls >= PLAIN_CALLS_BEFORE_WARNING:
            self._warn(
                f"{self.name} runs as plain NumPy again and again: {self.job.start}: "
                "its data or its floating-point settings are of a kind that its code does not cover"
            )
            if progress.pause and not self.job.is_whole:
                self._leave_plain(progress.entry)  # Getting back to the middle of a call is slow.
        return result

    def _resume(
        self,
        progress: Progress,
        interrupt: BaseException | None = None,
        failure: BaseException | None = None,
    ) -> Any:
        """Go on plainly from where the call is, or raise `interrupt` there."""
        if progress.pause is None:
            if interrupt is not None:
                raise interrupt
            return self._plain(*progress.args, **progress.kwargs)
        job = self.job._replace(
            goes_on_plainly=True, interrupt=interrupt, failure=failure or no_derivative()
        )
        try:
            return session.run(session.start(job, progress), self.function)
        except Stop as stop:
            if isinstance(stop.reason, Exception | Reason):
                message = f"{stop.place}: yolk could not get back to the middle of this call"
                raise _native.Error(message) from _as_error(stop)
            raise stop.reason from None


def _apply(function: Callable[..., Any], args: Args, kwargs: Kwargs) -> Any:
    return function(*args, **kwargs)


def _as_error(stop: Stop) -> BaseException:
    if isinstance(stop.reason, Obstacle):
        return _native.Error(str(stop.reason))
    if isinstance(stop.reason, BaseException):
        return stop.reason
    return stop.error or no_derivative()


def _warn_caller(message: str) -> None:
    """From the line that called into yolk."""
    frame, level = sys._getframe(), 1
    while frame.f_back and package_of(frame.f_globals.get("__name__")) == "yolk":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RuntimeWarning, stacklevel=level)

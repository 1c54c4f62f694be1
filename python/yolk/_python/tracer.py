"""Performs the operations of rewritten code: by a model, by a host call, or at last plainly."""

import operator
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any, NoReturn, Protocol

import numpy as np

from yolk._call import steps
from yolk._call.pauses import Pause, Paused, Progress, Raised
from yolk._call.steps import Script, Step
from yolk._python import host_calls, leaks, relay
from yolk._python.builder import Builder, Outputs, ResultBuilder
from yolk._python.control.paths import Paths, Site
from yolk._python.job import Job, PathEnded, Reason, Stop
from yolk._python.limits import Limits
from yolk._python.models import Args, Kwargs, Then
from yolk._python.plain import RealValues
from yolk._python.reader import Form, Reader
from yolk._python.schedule import Work
from yolk._python.segments import Ending, Handover
from yolk._python.state import State
from yolk._python.values import Ref, Unknown
from yolk._trace import pure_calls
from yolk._trace.array import Scalar, certain
from yolk._trace.journal import Journal
from yolk._trace.number import Number
from yolk._trace.places import Place, user_frames
from yolk._trace.trace import Flush, Obstacle, Origin, Segment, Trace, activate, refuse, user_place
from yolk._trace.traced import leaves

# The attribute of a stand-in exception that holds the `Ref` for the real one.
REAL_ERROR = "_yolk_real_error"
_MAX_GUESSES = 64
_LOOP_ADVICE = "do that before or after the loop"
# Where one of these is raised on a path that a call may not take, Python would raise it too.
RUN_TIME_ERRORS = (ArithmeticError, LookupError, NameError, np.linalg.LinAlgError)


class Calls(Protocol):
    """The module `calls`, which the models stand below."""

    def stage(self, tracer: "Tracer", function: Any, args: Args, kwargs: Kwargs) -> Any: ...

    def perform(self, tracer: "Tracer", function: Any, args: Args, kwargs: Kwargs) -> Any: ...

    def follows(self, tracer: "Tracer", function: Any) -> bool: ...


class Tracer:
    """One run of a rewritten function. It first replays as much as the call has already done."""

    def __init__(self, job: Job, progress: Progress, calls: Calls) -> None:
        self.job, self.progress, self._calls = job, progress, calls
        done = [*progress.pause.path()][::-1] if progress.pause else []
        self._pauses_to_replay = len(done)
        journal = Journal([answer for pause in done for answer in pause.answers])
        history = None if job.is_exact else job.lessons.history
        self.trace = Trace(job.start, Segment(Script(), {}), journal, job.is_for_reading, history)
        self.trace.is_portable = job.is_portable
        self.reader = Reader(self.trace, job.lessons.history, [])
        self.state = State(self.trace, self.reader)
        self.limits = Limits(self.trace, job.most_operations)
        self.paths = Paths(self.trace, job.decisions)
        self.real = RealValues(self.trace, job.compile)
        self.is_over = False  # Whether operations are now plain ones, on real values.
        self.stop: Stop | None = None
        self.is_replayable = True
        # Those that did not stop it: where a helper is left to Python, or in a trace to be read.
        self.obstacles: list[Obstacle] = []
        self.works: list[Work] = []  # The segments of a trace to be read.
        self._unmade_stores: dict[Any, Any] = {}  # What such a trace would have stored.
        self._unbroken: list[str | CodeType] = ["it needs Python"] * job.is_one_segment
        self._lent: list[tuple[Any, Step]] = []  # See `Handover`.
        self._unseen: Obstacle | None = None  # Why it has first guessed.
        self._guesses: Counter[Place] = Counter()
        self._outer_exception = sys.exception()

    def do(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """`function(*args, **kwargs)`."""
        trace = self.trace
        while not self.is_over:
            if self.stop:
                raise self.stop
            writes, alarm, must_flush = trace.writes, trace.segment.alarm, trace.segment.must_end
            try:
                self.limits.count_operation(self.paths)
                result = None if must_flush else self._calls.perform(self, function, args, kwargs)
            except Flush:
                must_flush = True
            except Exception as error:  # Python will do it, and so raise whatever it should.
                if self.paths.active and isinstance(error, RUN_TIME_ERRORS) and not trace.obstacle:
                    self.abandon(Reason.RAISES)
            else:
                if not (must_flush or trace.obstacle):
                    return result() if type(result) is Then else result
            if trace.writes != writes and not trace.obstacle:
                trace.obstacle = Obstacle(user_place(), "an operation fails after it has written")
            if trace.obstacle:
                return self._meet(trace.obstacle)
            trace.segment.alarm = alarm
            if not must_flush:
                return self._host_call(function, args, kwargs)
            self._pause(None, (), {})
        real = self.real
        return real(function)(*map(real, args), **{key: real(x) for key, x in kwargs.items()})

    def stage(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """For a model that comes down to another: apply that, and return what it does."""
        return self._calls.stage(self, function, args, kwargs)

    def follows(self, x: Any) -> bool:
        """Whether it is a function of the user's."""
        return self._calls.follows(self, x)

    def truth(self, x: Any) -> bool:
        if type(x) is not bool:
            x = self.do(operator.truth, x)
        return x if type(x) is bool else self.guess()

    def guess(self) -> bool:
        """For a trace to be read, which goes on where it cannot know, and so finds more."""
        place = user_place()
        if not self.obstacles:
            cause = "what follows depends on the result of a call that yolk has not seen yet"
            self._unseen = Obstacle(place, cause, "call the function once first")
            self.obstacles.append(self._unseen)
        self._guesses[place] += 1
        if self._guesses.total() > _MAX_GUESSES:
            self.abandon(self.obstacles[0])
        return self._guesses[place] % 2 == 1

    def flush(self) -> None:
        """Make the stores and the writes that are waiting."""
        if self.state.stores or any(cell.buffer.is_written for cell in self.trace.segment.buffers):
            self._pause(None, (), {})

    def abandon(self, reason: Reason | BaseException) -> NoReturn:
        if self.stop:
            raise self.stop
        if reason is Reason.RAISES and self.paths.active:
            self.trace.fail()
            self.end_path()
        if reason is Reason.RAISES:
            self._avoid_library()
        if isinstance(reason, Obstacle):
            self._give_up_control(reason, [] if reason.value is None else [reason.value])
        frames = user_frames()
        self.stop = Stop(reason, Place.at(frames[0]) if frames else self.job.start)
        raise self.stop

    def end_path(self) -> NoReturn:
        """Call it when the path has jumped or failed."""
        self.stop = PathEnded(Reason.RAISES, user_place())
        raise self.stop

    def leave_uncompiled(self, site: Site, cause: str, advice: str) -> NoReturn:
        """Trace again, and let Python run that branch or loop."""
        self.job.decisions.obstacles[site.key] = Obstacle(site.place, cause, advice)
        self.abandon(Reason.RETRACE)

    def unroll_for_derivatives(self) -> None:
        """Trace again with no compiled loop or branch under a derivative, if there was one."""
        if self.paths.is_differentiated and self.is_replayable:
            self.job.decisions.unrolls_derivatives = True
            self.abandon(Reason.RETRACE)

    def _give_up_control(self, obstacle: Obstacle, values: list[int]) -> None:
        """Trace again if it would help to compile one branch or loop fewer."""
        if self.is_replayable and self.paths.give_up_one(obstacle, values):
            self.abandon(Reason.RETRACE)

    def _unroll_what_pays(self) -> None:
        if self.paths.grant_wishes() and self.is_replayable:
            self.abandon(Reason.RETRACE)

    def leave_to_python(self, cause: str, advice: str) -> None:
        """Note that some of the user's own code is about to run in a host call."""
        if self.job.is_whole or self.trace.variables:
            refuse(cause, advice)
        self.obstacles.append(Obstacle(user_place(), cause, advice))

    @property
    def is_handling_exception(self) -> bool:
        return sys.exception() is not self._outer_exception

    @contextmanager
    def unbroken(self, complaint: str | CodeType) -> Iterator[None]:
        """Allow no host call meanwhile.

        One would be an obstacle with the `complaint` as its cause. If that is a library's code
        instead, the trace starts again, and then does not follow that code.
        """
        self._unbroken.append(complaint)
        try:
            yield
        finally:
            self._unbroken.pop()

    def finish(self, results: list[Any]) -> Work:
        """End the last segment. Takes the one result out of the list, so that nothing holds it."""
        self._unroll_what_pays()
        trace, builder = self.trace, ResultBuilder(Outputs(self.trace))
        ending = Ending(trace, self.state, builder)
        trace.script.result = builder.build(results.pop())
        builder.finish()
        self.reader.note_pinned()
        del self.reader, self.state, self._lent
        builder.built.clear()
        if not trace.is_for_reading:
            leaks.replace_at_end(trace, builder)
        ending.store_arrays()
        return self._work(ending)

    def close(self) -> None:
        """Let go of the call's objects, which would otherwise wait for the garbage collector."""
        self.trace.segment.samples.clear()
        del self.progress
        self.paths.shared.clear()
        for error in self.stop, self.trace.obstacle, *self.obstacles:
            if error is not None:
                error.__traceback__ = error.__context__ = None
        # A generator that the collector closes later must do nothing more.
        self.stop = self.stop or Stop(Reason.FINISHED, self.job.start)

    def _work(self, ending: Ending) -> Work:
        """A segment whose arithmetic could raise under `np.errstate` must fail there.

        A derivative cannot then go on plainly. It can only have NumPy try the whole function, and
        so is tested only if that has no effect.
        """
        trace, script = self.trace, self.trace.script
        is_pure = self.is_replayable and not (script.effects or script.inherited)
        may_fail = not (trace.variables or trace.segment.given) and (
            is_pure or self.job.has_plain_form
        )
        return ending.work(trace.segment.does_arithmetic and self.job.obeys_errstate and may_fail)

    def _meet(self, obstacle: Obstacle) -> Ref:
        self._give_up_control(obstacle, [] if obstacle.value is None else [obstacle.value])
        self._avoid_library()
        if not self.trace.is_for_reading or self.trace.variables:
            self.abandon(obstacle)
        known = [x for x in self.obstacles if x is not self._unseen]
        self.obstacles = [*known, obstacle.with_traceback(None)]
        self.trace.obstacle = None
        return Ref(Unknown, Step("outcome"))

    def _avoid_library(self) -> None:
        for code in self._unbroken:
            if type(code) is CodeType and self.is_replayable:
                self.job.lessons.opaque.add(code)
                self.abandon(Reason.RETRACE)

    def _host_call(self, function: Any, args: Args, kwargs: Kwargs) -> Any:
        step, origin = self._pause(function, args, kwargs)
        if self.is_over:
            if type(outcome := step.detail[0]) is Raised:
                raise outcome.error
            return outcome
        hints = self.job.lessons.hints
        if self.trace.is_for_reading:
            return self.reader.read(step, varies=True, hint=hints.get(origin))
        if (found := self.reader.find(step, varies=True)).form not in (Form.SEEN, Form.RAISED):
            hints[origin] = found._replace(changes=())
        try:
            result = self.reader.stand_in(found, step, varies=True)
        except Obstacle as obstacle:
            return self._meet(obstacle)
        if found.form is Form.RAISED:
            raise self._stand_in_for(self.reader.read(steps.attribute(step, "error")))
        return result

    def _stand_in_for(self, error: Ref) -> BaseException:
        """An empty exception of the same class, for the function to catch."""
        if not issubclass(error.kind, Exception) or issubclass(error.kind, ExceptionGroup):
            self.abandon(Reason.RAISES)
        native: Any = next(kind for kind in error.kind.__mro__ if kind.__module__ == "builtins")
        empty: BaseException = native.__new__(error.kind)
        vars(empty)[REAL_ERROR] = error
        return empty

    def _pause(self, function: Any, args: Args, kwargs: Kwargs) -> tuple[Step, Origin]:
        """End the segment, call `function` unless it is None, and begin the next segment.

        Return the step for the call's outcome, and which call it was.
        """
        if self.paths.active:
            operands = [certain(x) for x in leaves((args, kwargs)) if type(x) in (Number, Scalar)]
            obstacle = Obstacle(user_place(), host_calls.cause_of(function), _LOOP_ADVICE)
            self._give_up_control(obstacle, [x.value for x in operands if x.step is None])
            self.abandon(obstacle)
        self._unroll_what_pays()
        try:
            if self._unbroken:
                self._avoid_library()
                refuse(str(self._unbroken[-1]))
            self.limits.count_host_call()
            if self.trace.is_for_reading:
                self._unmade_stores |= self.state.stored_values()
            outcome, origin, handover = self._end_segment(function, args, kwargs)
            self._begin_segment(outcome, handover)
        except Exception as error:
            cause = f"tracing it met {type(error).__name__}: {error}"
            self.abandon(self.trace.obstacle or Obstacle(user_place(), cause))
        if self.is_over and self.job.interrupt:
            raise self.job.interrupt
        return outcome, origin

    def _end_segment(
        self, function: Any, args: Args, kwargs: Kwargs
    ) -> tuple[Step, Origin, Handover]:
        if self.trace.variables:  # A backward pass needs the loops, and a segment forgets them.
            self.unroll_for_derivatives()
        self.paths.is_differentiated = False
        trace, builder = self.trace, Builder(Outputs(self.trace))
        ending = Ending(trace, self.state, builder)
        operands = [builder.build(x) for x in (function, *args, *kwargs.values())]
        ending.store_arrays()
        outcome, name = host_calls.outcome_of(function, operands, tuple(kwargs))
        origin = Origin(name, user_place())
        if trace.variables:
            host_calls.pass_on_origin(trace, builder, outcome, origin)
            self._lent += [pair for pair in self.reader.seen if pure_calls.varies(pair[0])]
        self.reader.note_pinned()
        del self.reader, self.state
        handover = Handover(trace, builder, self._lent)
        answers = trace.journal.end_segment()
        if trace.is_for_reading:
            trace.left_to_python[outcome] = f"Left to Python: {name}, at {origin.place}"
            trace.script.effects += [*handover.carried, *[outcome] * (function is not None)]
            self.works.append(self._work(ending))
        elif self.job.run and not self._pauses_to_replay:
            call = None if function is None else relay.for_host_call(function, tuple(kwargs))
            pause = Pause(self.progress.pause, trace.script, answers, call)
            parts = steps.constant(pause), steps.pack(handover.carried), steps.pack(operands)
            trace.script.result = steps.call(Paused, steps.pack(parts))
            work = self._work(ending)
            trace.segment.samples.clear()
            self.job.run(work)
        return outcome, origin, handover

    def _begin_segment(self, outcome: Step, handover: Handover) -> None:
        self._pauses_to_replay = max(self._pauses_to_replay - 1, 0)
        seen = handover.begin(outcome, None if self._pauses_to_replay else self.progress.state)
        if self.job.goes_on_plainly and not self._pauses_to_replay:
            self.is_over = True
            self.real.take_over()
            self.progress.state = ()
            activate(None)
            return
        self.reader = Reader(self.trace, self.job.lessons.history, seen)
        self.state = State(self.trace, self.reader)
        self.state.values |= self._unmade_stores
        handover.check_arrays()

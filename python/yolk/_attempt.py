"""One try at tracing on from where a call is. Each segment is compiled and run as it ends."""

from collections.abc import Callable
from typing import Any

from yolk import _native
from yolk._call.bargain import Stopwatch
from yolk._call.pauses import Failed, Pause, Paused, Progress
from yolk._call.tunings import Code
from yolk._call.variants import Variants
from yolk._python import session
from yolk._python.job import Job, Reason, Stop
from yolk._python.schedule import Work
from yolk._trace.trace import Obstacle, active, refuse, suspended

# A trace that has compiled so many programs, and for so long, is in a loop that never repeats.
_MANY_PROGRAMS, _LONG_TRACE_SECONDS = 8, 2.0


class Attempt:
    def __init__(
        self,
        job: Job,
        variants: Variants,
        progress: Progress,
        clock: Stopwatch,
        compiler: Callable[[_native.Program], Code],
    ) -> None:
        self._job, self._variants, self._clock, self._compiler = job, variants, clock, compiler
        self._progress: Progress = progress
        self._codes: dict[bytes, Code] = {}
        self._added: list[tuple[Pause | None, _native.Routine]] = []
        self.tracer = session.start(job._replace(run=self._run_segment), progress)
        self.entry = self.tracer.trace.script  # The first segment, as far as it was traced.
        self.stop: Stop | None = None  # Why it did not get to the end.

    def run(self, function: Any) -> Any:
        """Return the call's result, unless it has to stop."""
        try:
            return self._run_last(session.run(self.tracer, function))
        except Stop as stop:
            self.stop = stop
            return None
        finally:
            self.tracer.close()
            del self._progress

    @property
    def is_blocked(self) -> bool:
        """Whether it has met an obstacle or an exception."""
        reason = self.stop and self.stop.reason
        return isinstance(reason, Obstacle) or reason is Reason.RAISES

    @property
    def may_need_exact_sizes(self) -> bool:
        return self.is_blocked and self.tracer.trace.given.is_general and self.tracer.is_replayable

    def take_back(self) -> None:
        """Forget the new code, which may have taken a slow way around what then raised."""
        for pause, routine in self._added:
            self._variants.remove(routine, pause)

    def _run_last(self, work: Work) -> Any:
        try:
            return self._run_segment(work)
        except Exception as error:
            self.tracer.abandon(Obstacle(self._job.start, f"it cannot be compiled: {error}"))
        except BaseException as interrupt:
            self.tracer.abandon(interrupt)

    def _run_segment(self, work: Work) -> Any:
        progress, script = self._progress, work.compile(self._compile)
        if self.tracer.is_replayable:
            routine = self._variants.add(script, Failed, progress.pause)
            self._added.append((progress.pause, routine))
        else:
            routine = script.assemble(Failed)
        with self._clock.stopped(), suspended():
            if type(result := progress.dispatch([routine])) is Paused:
                return progress.advance(result)
        # A guard fails here if another thread has changed what the function reads.
        if result is _native.MISSING or type(result) is Failed:
            self.tracer.abandon(Reason.FAILED)
        return result

    def _compile(self, program: _native.Program) -> Code:
        if (key := program.key()) not in self._codes:
            is_endless = len(self._codes) >= _MANY_PROGRAMS and not self._job.is_whole
            if is_endless and self._clock.seconds > _LONG_TRACE_SECONDS and active():
                refuse("each turn of this loop needs new code", "keep the shapes in it the same")
            self._codes[key] = self._compiler(program)
        return self._codes[key]

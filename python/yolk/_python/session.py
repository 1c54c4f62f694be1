"""Runs the rewritten form of a function once, from its arguments to its result."""

from typing import Any, NoReturn

from yolk._call import steps
from yolk._call.pauses import Progress
from yolk._python import attributes, calls, iteration, names, numbers, operators, subscripts
from yolk._python.job import Job, Reason, Stop
from yolk._python.tracer import REAL_ERROR, Tracer
from yolk._rewrite.signatures import signature_of
from yolk._trace.places import run_traced
from yolk._trace.table import Declined
from yolk._trace.trace import Obstacle, activated

# Importing them registers their models.
_MODULES = attributes, calls, iteration, names, numbers, operators, subscripts


def start(job: Job, progress: Progress) -> Tracer:
    return Tracer(job, progress, calls)


def run(tracer: Tracer, function: Any) -> Any:
    """Return the last segment's `Work`, or the real result if the tracer has gone on plainly.

    Raises `Stop`, unless it has gone on plainly; then the exceptions are the function's own.
    """
    with activated(tracer.trace):
        try:
            results = [run_traced(lambda: _call(tracer, function))]
            if tracer.is_over:
                return tracer.real(results[0])
            if tracer.stop:  # A generator has swallowed it.
                raise tracer.stop
        except Stop:
            raise
        except BaseException as error:
            if not tracer.is_over:
                _abandon_for(tracer, error)
            if REAL_ERROR not in vars(error):
                raise
            raise tracer.real(vars(error)[REAL_ERROR]) from None
        try:
            return tracer.finish(results)
        except Exception as error:
            cause = f"tracing it met {type(error).__name__}: {error}"
            tracer.abandon(tracer.trace.obstacle or Obstacle(tracer.job.start, cause))


def _abandon_for(tracer: Tracer, error: BaseException) -> NoReturn:
    if not isinstance(error, Exception):
        tracer.abandon(error)
    if tracer.trace.obstacle or tracer.stop:
        tracer.abandon(tracer.trace.obstacle or Reason.RAISES)
    if isinstance(error, Declined):  # Only code that was not rewritten lets that through.
        cause = "with no source, it cannot hand a traced value to Python, as `float` does"
        tracer.abandon(Obstacle(tracer.job.start, cause, "define it in a file or a notebook"))
    tracer.stop = Stop(Reason.RAISES, tracer.job.start)
    tracer.stop.error = None if tracer.is_replayable else error
    raise tracer.stop


def _call(tracer: Tracer, function: Any) -> Any:
    args, kwargs = tracer.progress.args, tracer.progress.kwargs
    script, reader = tracer.trace.script, tracer.reader
    tracer.trace.segment.samples |= {script.args: args, script.kwargs: kwargs}
    script.require("length", script.args, tuple, len(args))
    script.require("length", script.kwargs, dict, len(kwargs))
    if kwargs:
        script.require("keys", script.kwargs, tuple(kwargs))
    spellings = _positional_names(function, len(args))
    given = [reader.read(steps.element(script.args, i, x)) for i, x in enumerate(spellings)]
    named = {key: reader.read(steps.item(script.kwargs, key, key)) for key in kwargs}
    callee = reader.constant(function, getattr(function, "__name__", "self"))
    del reader
    return tracer.do(callee, *given, **named)


def _positional_names(function: Any, count: int) -> list[str]:
    signature = signature_of(function)
    parameters = list(signature.parameters.values()) if signature else []
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    rest = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), "args")
    return [*names, *[f"{rest}[{i}]" for i in range(count - len(names))]][:count]

"""A trace that is only read. It makes no host call and no store."""

import dataclasses
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from yolk._call.history import History
from yolk._call.pauses import Progress
from yolk._python import session
from yolk._python.control.paths import Decisions
from yolk._python.job import Job, Reason, Stop
from yolk._python.tracer import Tracer
from yolk._trace.trace import Obstacle

T = TypeVar("T", bound=Tracer)


def read(function: Any, job: Job, progress: Progress, start: Callable[[Job, Progress], T]) -> T:
    """Return the closed tracer, which `start` has made. It has obstacles, or else all the works."""
    # What earlier calls have seen to change is shown as fixed, as it is for a first call.
    lessons = dataclasses.replace(job.lessons, history=History())
    job = job._replace(
        lessons=lessons, decisions=Decisions(), is_for_reading=True, is_exact=True, is_whole=False
    )
    while True:
        tracer = start(job, progress)
        with suppress(Stop):
            tracer.works.append(session.run(tracer, function))
        tracer.close()
        assert tracer.stop is not None
        if isinstance(reason := tracer.stop.reason, Obstacle):
            tracer.obstacles.append(reason)
        elif isinstance(reason, BaseException):
            raise reason
        elif reason is Reason.RAISES:
            tracer.obstacles.append(Obstacle(tracer.stop.place, "it raises an exception"))
        if reason is not Reason.RETRACE:
            return tracer

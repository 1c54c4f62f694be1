"""Progress bars of tqdm's, which pass on the items of what they wrap."""

import sys
from typing import Any

import numpy as np

from yolk._python.limits import MAX_HOST_CALLS
from yolk._python.tracer import Tracer
from yolk._python.values import Ref
from yolk._trace.trace import Obstacle, user_place


def _is_bar(kind: type) -> bool:
    bar = getattr(sys.modules.get("tqdm.std"), "tqdm", None)
    return bar is not None and getattr(kind, "__iter__", None) is bar.__iter__


def inside_bar(x: Any) -> Any:
    """What it wraps, or else `x` itself."""
    return x.iterable if _is_bar(type(x)) else x


def leave_long_bar(tracer: Tracer, source: Any) -> None:
    """Give up at once on a loop that would take a host call for each of too many turns."""
    trace = tracer.trace
    if type(source) is not Ref or not _is_bar(source.kind) or trace.is_for_reading:
        return

    def is_long() -> bool:
        items: Any = source.step and trace.sample(source.step).iterable
        is_sequence = type(items) is range or (type(items) is np.ndarray and items.ndim > 0)
        return is_sequence and len(items[: MAX_HOST_CALLS + 1]) > MAX_HOST_CALLS

    if trace.journal.ask(is_long):
        cause = "it loops over a progress bar, so that loop is compiled by itself"
        tracer.abandon(Obstacle(user_place(), cause))

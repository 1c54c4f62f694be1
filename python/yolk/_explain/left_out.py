"""What a trace has left to Python or to NumPy, and why."""

import linecache
from collections import Counter
from typing import NamedTuple

from yolk._call.steps import Step
from yolk._python.models import MODELS
from yolk._python.tracer import Tracer
from yolk._trace import purity
from yolk._trace.places import package_of

_OPERANDS = "yolk cannot compile it for these operands."
_UNKNOWN = "yolk cannot see what it does, and it may have effects."


class Call(NamedTuple):
    line: str  # Such as "Left to Python: print, at f.py:3".
    reason: str
    times: int  # How often the trace has made it.


def steps_of(tracer: Tracer) -> list[Step]:
    """Those that do the work of a call, in order."""
    scripts = [work.script for work in tracer.works]
    return list(dict.fromkeys([x for script in scripts for x in (*script.work, *script.effects)]))


def calls(tracer: Tracer) -> list[Call]:
    left = tracer.trace.left_to_python
    counts = Counter([(left[step], _reason(step)) for step in steps_of(tracer) if step in left])
    return [Call(line, reason, times) for (line, reason), times in counts.items()]


def statements(tracer: Tracer) -> list[str]:
    """Two lines for each loop or branch that is not compiled as one."""
    lines = []
    for (place, _), obstacle in sorted(tracer.job.decisions.obstacles.items()):
        source, cause = linecache.getline(*place).strip(), str(obstacle).partition("\n")[0]
        lines.append(f"Not compiled as one piece: `{source}`, at {place}\n  {cause}")
    return list(dict.fromkeys(lines))


def _reason(step: Step) -> str:
    if step.opcode != "outcome":
        return "yolk has no compiled form of it, so NumPy runs it between two compiled parts."
    if not step.detail:  # An operator, an attribute or a subscript.
        return _OPERANDS
    callee = step.operands[-1]
    if callee.opcode != "constant" or not hasattr(function := callee.detail[0], "__name__"):
        return _UNKNOWN
    if purity.finds_shape(function):
        return "The shape of its result depends on the data."
    if function in MODELS or purity.is_pure(function):
        return _OPERANDS
    if package_of(getattr(function, "__module__", None)) in ("numpy", "scipy"):
        return "yolk has no compiled form of it."
    return _UNKNOWN

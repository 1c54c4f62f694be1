"""What `explain`, `toy` and `numpy` give."""

import linecache
import re
from collections.abc import Callable
from typing import Any

from yolk import _native
from yolk._call.steps import Step
from yolk._explain import Text, source
from yolk._trace import recording
from yolk._trace.trace import Place, Trace

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]

# What the optimizer is to call the source file. A position's column then says which file it is.
_FILE = "<python>"
_POSITION = re.compile(rf"{_FILE}:(\d+):(\d+)")


def _trace(function: Callable[..., Any], args: Arguments, kwargs: Keywords) -> Trace:
    """With the defaults passed too, so that they show as parameters."""
    if (signature := source.signature_of(function)) is not None:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        args, kwargs = bound.args, bound.kwargs
    return recording.record(function, args, kwargs, is_for_reading=True)


def _traced(function: Callable[..., Any], args: Arguments, kwargs: Keywords) -> Trace:
    if (trace := _trace(function, args, kwargs)).failure is not None:
        raise _native.Error(f"{trace.failure}, so it runs as plain NumPy and has no program")
    return trace


def _parts(trace: Trace, show: Callable[[_native.Program], str], mark: str) -> str:
    """Each compiled part, and each call that is left to NumPy on a line that opens with `mark`."""
    calls = {call.step: call for call in trace.host_calls}
    work: list[Step] = trace.script.work
    runs = [step for step in work if step.opcode == "run"]
    blocks = []
    for step in work:
        if step in calls:
            blocks.append(f"{mark}Left to NumPy: {calls[step].name}, at {calls[step].place}")
        elif step.opcode == "run":
            heading = f"{mark}Compiled part {runs.index(step) + 1} of {len(runs)}\n"
            blocks.append(heading * (len(runs) > 1) + show(step.detail[0]).rstrip("\n"))
    return "\n\n".join(blocks or [f"{mark}There is nothing to compute."]) + "\n"


def explain(
    function: Callable[..., Any], args: Arguments, kwargs: Keywords, options: _native.Options
) -> str:
    trace = _trace(function, args, kwargs)
    if trace.failure is not None:
        return Text(f"{trace.failure}, so it runs as plain NumPy.\n")
    places: set[Place] = set()

    def place(position: re.Match[str]) -> str:
        places.add(found := Place(trace.files[int(position[2]) - 1], int(position[1])))
        return str(found)

    text = _POSITION.sub(place, _parts(trace, lambda program: program.explain(options, _FILE), ""))
    lines = [
        f"  {at}  {line}\n" for at in sorted(places) if (line := linecache.getline(*at).strip())
    ]
    return Text(text + "\nSource\n" * bool(lines) + "".join(lines))


def toy(function: Callable[..., Any], args: Arguments, kwargs: Keywords) -> str:
    return Text(_parts(_traced(function, args, kwargs), _native.Program.toy, "# "))


def numpy(
    function: Callable[..., Any], args: Arguments, kwargs: Keywords, options: _native.Options
) -> str:
    script = _traced(function, args, kwargs).script
    return Text(source.of_script(function, script, options))

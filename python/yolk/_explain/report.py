"""What `explain`, `toy` and `numpy` give."""

import linecache
import re
from collections import Counter

from yolk import _native
from yolk._call.pauses import Progress
from yolk._engine import Engine
from yolk._explain import Text, left_out, reading, source
from yolk._explain.overview import Overview
from yolk._python import session
from yolk._python.models import Args, Kwargs
from yolk._python.tracer import Tracer
from yolk._rewrite.signatures import signature_of
from yolk._trace.places import Place
from yolk._trace.trace import Obstacle

# What the optimizer is to call the source file. A position's column then says which file it is.
_FILE = "<python>"
_POSITION = re.compile(rf"{_FILE}:(\d+):(\d+)")


def _trace(engine: Engine, args: Args, kwargs: Kwargs, is_portable: bool = False) -> Tracer:
    """The defaults are passed, to show as parameters."""
    if (signature := signature_of(engine.function)) is not None:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        args, kwargs = bound.args, bound.kwargs
    job = engine.job._replace(is_portable=is_portable)
    return reading.read(engine.function, job, Progress(args, kwargs), session.start)


def _whole(engine: Engine, args: Args, kwargs: Kwargs) -> Tracer:
    if not (tracer := _trace(engine, args, kwargs, is_portable=True)).obstacles:
        return tracer
    obstacles = _trace(engine, args, kwargs).obstacles or [
        Obstacle(
            tracer.obstacles[0].place,
            "only compiled code can make this loop's or branch's sort, draw or call of NumPy",
            "`explain` shows that code",
        )
    ]
    raise _native.Error(f"{engine.name} has no program: {obstacles[0]}")


def _toy_parts(tracer: Tracer) -> str:
    """Each compiled part, and a comment for each call that is left to Python."""
    left, steps = tracer.trace.left_to_python, left_out.steps_of(tracer)
    runs = [step for step in steps if step.opcode == "run"]
    blocks = []
    for step in steps:
        if step in left:
            blocks.append(f"# {left[step]}")
        elif step.opcode == "run":
            heading = f"# Compiled part {runs.index(step) + 1} of {len(runs)}\n"
            blocks.append(heading * (len(runs) > 1) + step.detail[0].toy().rstrip("\n"))
    return "\n\n".join(blocks or ["# There is nothing to compute."]) + "\n"


def _with_places(text: str, files: list[str]) -> str:
    """With `file:line` for each position, and at the end the source of those lines."""
    places: set[Place] = set()

    def place(position: re.Match[str]) -> str:
        places.add(found := Place(files[int(position[2]) - 1], int(position[1])))
        return str(found)

    text = _POSITION.sub(place, text)
    lines = [
        f"  {at}  {line}\n" for at in sorted(places) if (line := linecache.getline(*at).strip())
    ]
    return text + "\nSource\n" * bool(lines) + "".join(lines)


def explain(engine: Engine, args: Args, kwargs: Kwargs) -> str:
    tracer = _trace(engine, args, kwargs)
    if tracer.obstacles:
        listed = "".join([f"{x}\n" for x in dict.fromkeys(map(str, tracer.obstacles))])
        return Text(f"{engine.name} is not compiled whole.\n\n{listed}")
    # A loop that Python runs has the same parts in each turn.
    programs = [step.detail[0] for step in left_out.steps_of(tracer) if step.opcode == "run"]
    keys = [program.key() for program in programs]
    distinct, runs = dict(zip(keys, programs, strict=True)), Counter(keys)
    overview, details = Overview(engine.name, tracer), []
    for number, (key, program) in enumerate(distinct.items(), 1):
        overview.add(summary := program.summarize(engine.options, _FILE), runs[key])
        heading = f"Compiled part {number} of {len(distinct)}"
        heading += f", which runs {runs[key]:,} times" * (runs[key] > 1)
        details.append(f"\n{heading}" * (len(programs) > 1) + f"\n{summary[0]}")
    text = "".join(details) or "\nThere is nothing to compute.\n"
    return Text(f"{overview}{_with_places(text, tracer.trace.files)}")


def toy(engine: Engine, args: Args, kwargs: Kwargs) -> str:
    return Text(_toy_parts(_whole(engine, args, kwargs)))


def numpy(engine: Engine, args: Args, kwargs: Kwargs) -> str:
    scripts = [work.script for work in _whole(engine, args, kwargs).works]
    return Text(source.of_scripts(engine.function, scripts, engine.options))

"""What `explain`, `toy` and `numpy` give."""

import dataclasses
import linecache
import re
from collections.abc import Callable
from contextlib import suppress

from yolk import _native
from yolk._call.history import History
from yolk._call.pauses import Progress
from yolk._engine import Engine
from yolk._explain import Text, source
from yolk._python import session
from yolk._python.control.paths import Decisions
from yolk._python.job import Reason, Stop
from yolk._python.models import Args, Kwargs
from yolk._python.tracer import Tracer
from yolk._trace.places import Place
from yolk._trace.trace import Obstacle

# What the optimizer is to call the source file. A position's column then says which file it is.
_FILE = "<python>"
_POSITION = re.compile(rf"{_FILE}:(\d+):(\d+)")


def _trace(engine: Engine, args: Args, kwargs: Kwargs) -> Tracer:
    """One that makes no host call and no store. The defaults are passed, to show as parameters."""
    if (signature := source.signature_of(engine.function)) is not None:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        args, kwargs = bound.args, bound.kwargs
    # What earlier calls have seen to change is shown as fixed, as it is for a first call.
    lessons = dataclasses.replace(engine.job.lessons, history=History())
    job = engine.job._replace(
        lessons=lessons, decisions=Decisions(), is_for_reading=True, is_exact=True, is_whole=False
    )
    while True:
        tracer = session.start(job, Progress(args, kwargs))
        with suppress(Stop):
            tracer.works.append(session.run(tracer, engine.function))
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


def _whole(engine: Engine, args: Args, kwargs: Kwargs) -> Tracer:
    if (tracer := _trace(engine, args, kwargs)).obstacles:
        raise _native.Error(f"{engine.name} has no program: {tracer.obstacles[0]}")
    return tracer


def _parts(tracer: Tracer, show: Callable[[_native.Program], str], mark: str) -> str:
    """Each compiled part, and each call that is left to Python on a line that opens with `mark`."""
    left = tracer.trace.left_to_python
    steps = [step for work in tracer.works for step in (*work.script.work, *work.script.effects)]
    runs = [step for step in steps if step.opcode == "run"]
    blocks = []
    for step in dict.fromkeys(steps):
        if step in left:
            blocks.append(mark + left[step])
        elif step.opcode == "run":
            heading = f"{mark}Compiled part {runs.index(step) + 1} of {len(runs)}\n"
            blocks.append(heading * (len(runs) > 1) + show(step.detail[0]).rstrip("\n"))
    return "\n\n".join(blocks or [f"{mark}There is nothing to compute."]) + "\n"


def explain(engine: Engine, args: Args, kwargs: Kwargs) -> str:
    tracer = _trace(engine, args, kwargs)
    if tracer.obstacles:
        listed = "".join([f"{x}\n" for x in dict.fromkeys(map(str, tracer.obstacles))])
        return Text(f"{engine.name} is not compiled whole.\n\n{listed}")
    places: set[Place] = set()

    def place(position: re.Match[str]) -> str:
        places.add(found := Place(tracer.trace.files[int(position[2]) - 1], int(position[1])))
        return str(found)

    text = _parts(tracer, lambda program: program.explain(engine.options, _FILE), "")
    text = _POSITION.sub(place, text)
    lines = [
        f"  {at}  {line}\n" for at in sorted(places) if (line := linecache.getline(*at).strip())
    ]
    return Text(text + "\nSource\n" * bool(lines) + "".join(lines))


def toy(engine: Engine, args: Args, kwargs: Kwargs) -> str:
    return Text(_parts(_whole(engine, args, kwargs), _native.Program.toy, "# "))


def numpy(engine: Engine, args: Args, kwargs: Kwargs) -> str:
    scripts = [work.script for work in _whole(engine, args, kwargs).works]
    return Text(source.of_scripts(engine.function, scripts, engine.options))

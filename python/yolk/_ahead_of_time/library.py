"""What `build` does."""

import os
import re
from typing import Any

import numpy as np

from yolk import _native
from yolk._ahead_of_time.tracer import WholeTracer, argument_of
from yolk._call.memory import Array
from yolk._call.pauses import Progress
from yolk._engine import Engine
from yolk._explain import left_out, reading
from yolk._python.models import Args, Kwargs
from yolk._rewrite.signatures import signature_of
from yolk._trace.places import Place

_COMPLEX = "complex, with the real part first"
_LAYOUTS = {"complex64": _COMPLEX, "complex128": _COMPLEX, "float16": "the bits of float16"}


def build(
    engine: Engine, function: Any, path: bytes, cpu: str | None, args: Args, kwargs: Kwargs
) -> None:
    """`function` is the engine's own, or that as a method of some instance."""
    if b"\0" in path:
        raise ValueError("embedded null byte in the path")
    if (signature := signature_of(function)) is not None:
        signature.bind(*args, **kwargs)
    given = Progress(tuple(map(_own, args)), {key: _own(x) for key, x in kwargs.items()})
    tracer = reading.read(function, engine.job, given, WholeTracer)
    if causes := _needs_of_python(tracer):
        # Some routines of this process, such as a sparse product, have a slower form without it.
        tracer = reading.read(function, engine.job._replace(is_portable=True), given, WholeTracer)
        if _needs_of_python(tracer):
            listed = "".join([f"\n{cause}" for cause in dict.fromkeys(causes)])
            raise _native.Error(f"{engine.name} cannot be built, because it needs Python:{listed}")
    program, inputs = tracer.program
    parameters = _parameters(tracer, list(kwargs))
    program = _with_parameters(tracer, program, inputs, parameters)
    details = _details(tracer, parameters)
    _native.build_library(program, engine.options, cpu, path, details)


def _own(x: Any) -> Any:
    """As C will pass it: row-major, and apart from the other arguments."""
    return np.array(x, order="C") if type(x) in (np.ndarray, np.memmap) else x


def _needs_of_python(tracer: WholeTracer) -> list[str]:
    """A line for each thing that keeps the function from being built."""
    causes = [*[call.line for call in left_out.calls(tracer)], *map(str, tracer.obstacles)]
    if len(tracer.works) > 1 and not causes:
        causes.append("It reads what it has changed in a way that only Python can follow.")
    if causes:
        programs = [step.detail[0] for step in left_out.steps_of(tracer) if step.opcode == "run"]
    else:
        programs = [tracer.program[0]]
    if len(tracer.works) == 1:
        causes += _changes(tracer)
    files = tracer.trace.files
    for name, (line, file) in [x for program in programs for x in _native.foreign_calls(program)]:
        place = Place(files[file - 1], line) if line else tracer.job.start
        causes.append(f"A routine of the Python process: {name}, at {place}")
    return causes


def _changes(tracer: WholeTracer) -> list[str]:
    """Those that the caller of a C function could not see."""
    written = map(tracer.source_of, tracer.written)
    outside = [step for step in written if argument_of(step, tracer.trace.script) is None]
    causes = [f"It changes '{step}', which is not an argument." for step in outside]
    causes += [f"It changes '{name}', which is not an array." for name in tracer.stores]
    return [re.sub(r"'\w+\.__self__", "'self", cause) for cause in causes]


def _parameters(tracer: WholeTracer, keywords: list[str]) -> list[int]:
    """The inputs that the arguments hold, in the order of those."""
    script, order = tracer.trace.script, {}
    for value, (step, _) in tracer.trace.inputs.items():
        if (argument := argument_of(step, script)) is not None:
            is_named, key = argument.operands[0] is script.kwargs, argument.detail[0]
            order[value] = is_named, keywords.index(key) if is_named else key
    return sorted(order, key=order.__getitem__)


def _with_parameters(
    tracer: WholeTracer, program: _native.Program, inputs: tuple[int, ...], parameters: list[int]
) -> _native.Program:
    """Its other inputs are arrays from outside, which become constants."""
    graph = tracer.trace.graph
    declared = [(_c_name(str(tracer.source_of(x))), graph.type(x)) for x in parameters]
    passed = [(i, parameters.index(x)) for i, x in enumerate(inputs) if x in parameters]
    constants = [
        (i, _bytes_of(tracer.arrays[tracer.source_of(x)]))
        for i, x in enumerate(inputs)
        if x not in parameters
    ]
    return _native.with_parameters(program, declared, passed, constants)


def _bytes_of(array: Array) -> bytes:
    """In row-major order. Any byte but zero is true, and compiled code knows only 1."""
    return (array.view("u1") != 0 if array.dtype == bool else array).tobytes()


def _c_name(spelling: str) -> str:
    return re.sub(r"\W+", "_", spelling, flags=re.ASCII).strip("_") or "x"


def _details(tracer: WholeTracer, parameters: list[int]) -> "_native._CDetails":
    count = len(tracer.results)
    updates = [(count + i, parameters.index(x)) for i, x in enumerate(tracer.written)]
    of_parameters = []
    for step in map(tracer.source_of, parameters):
        spelling = str(step) * (str(step) != _c_name(str(step)))
        of_parameters.append(_note(spelling, getattr(tracer.arrays.get(step), "dtype", None)))
    of_results = [_note(name * (name != "result"), x.dtype) for name, x in tracer.results]
    notes = [f"It was built for {name} = {value!r}." for name, value in tracer.fixed.items()]
    files = tracer.trace.files or [tracer.job.start.file]
    return (
        updates,
        [(i, _encoded(note)) for i, note in enumerate(of_parameters) if note],
        [(i, _encoded(note)) for i, note in enumerate(of_results) if note],
        list(map(_encoded, notes)),
        list(map(os.fsencode, files)),
    )


def _note(spelling: str, dtype: np.dtype[Any] | None) -> str:
    """What the header says of an array that C has another name or another type for."""
    layout = "" if dtype is None else _LAYOUTS.get(dtype.name, "")
    return ", ".join(filter(None, [layout, spelling and f"Python's {spelling}"]))


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")

"""Traces one call of a function, and writes the script that does what it did."""

import inspect
import operator
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from yolk import _native
from yolk._call import memory, steps
from yolk._call.steps import Input, Step
from yolk._trace import host
from yolk._trace.buffers import Region
from yolk._trace.reader import Reader
from yolk._trace.results import Builder, Lender, Outputs
from yolk._trace.trace import Place, Trace, Untraceable, give_up, run_traced


def record(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    is_for_reading: bool = False,
) -> Trace:
    """Return the trace. Each "run" in its script has a program, which is yet to be compiled.

    If its `failure` is set, the script has only guards: under those, call the function plainly.
    """
    inner = inspect.unwrap(function)
    code = getattr(inspect.unwrap(getattr(inner, "func", inner)), "__code__", None)
    start = Place.of(code) if code else Place(host.name_of(function), 1)
    regions: list[Region] | None = []
    while regions is not None:
        with Trace(start, is_for_reading) as trace:
            trace.reader = Reader(trace, regions)
            try:
                regions = _attempt(trace, function, args, kwargs)
            except Exception as error:
                cause = f"{start}: tracing it met {type(error).__name__}: {error}"
                trace.failure = trace.failure or Untraceable(cause)
        if isinstance(trace.failure, _native.Error):
            raise trace.failure.with_traceback(None) from None
        if trace.failure is not None:
            trace.script = steps.Script(trace.script.args, trace.script.kwargs, trace.script.guards)
            return trace
    for append in [] if is_for_reading else trace.reader.appends:
        append()
    return trace


def _attempt(
    trace: Trace, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> list[Region] | None:
    """Finish the trace, or return the regions with which to try again."""
    reader, script = trace.reader, trace.script
    script.require("length", script.args, tuple, len(args))
    script.require("length", script.kwargs, dict, len(kwargs))
    if kwargs:
        script.require("keys", script.kwargs, tuple(kwargs))
    names = _positional_names(function, len(args))
    args = tuple(
        [reader.read(x, steps.element(script.args, i, names[i])) for i, x in enumerate(args)]
    )
    kwargs = {key: reader.read(x, steps.item(script.kwargs, key, key)) for key, x in kwargs.items()}
    result = run_traced(reader.follow(function), args, kwargs)
    reader.functions.check_unchanged()
    reader.objects.check_unchanged()
    regions = reader.buffers.shared_regions()
    if regions is None and trace.failure is None:
        _schedule(trace, _conclude(trace, result))
        if len(trace.shown_texts) < len(trace.texts):
            give_up("uses the text of a traced value other than to print or return it")
    return regions


def _positional_names(function: Callable[..., Any], count: int) -> list[str]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        parameters = []
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    rest = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), "args")
    return names + [f"{rest}[{i}]" for i in range(count - len(names))]


def _conclude(trace: Trace, result: Any) -> Outputs:
    """Write the script's effects and its result. Return what the last part must give for them."""
    reader, script, outputs = trace.reader, trace.script, Outputs(trace)
    for function, args, kwargs in trace.effects:
        step = Lender(outputs).call(host.applier(function), host.name_of(function), args, kwargs)
        script.effects.append(step)
    reader.buffers.require_apart()
    builder = Builder(outputs)
    changed = reader.changed_containers()
    for container, _, step in changed:
        spelling = "{0}[:] = {1}" if type(container) is list else "{0}.clear(); {0}.update({1})"
        script.effects.append(
            steps.call(_refill, step, builder.contents(container), spelling=spelling)
        )
    script.result = builder.build(result)
    builder.finish()
    _write_arrays(trace, outputs)
    if reader.compares_identity:
        reader.require_distinct(list(trace.originals.values()))
    elif changed:
        reader.require_distinct([original for original, _ in reader.containers])
    return outputs


def _write_arrays(trace: Trace, outputs: Outputs) -> None:
    """Store what was written to the caller's arrays, once nothing can fail or read them."""
    graph, buffers = trace.graph, trace.reader.buffers.by_cell.values()
    writes = [(buffer, *write) for buffer in buffers for write in buffer.writes()]
    unread: set[int] = set()
    if writes and not (trace.host_calls or trace.is_for_reading) and trace.alarm is None:
        roots = [value for value, _ in outputs.arrays] + [write[-1] for write in writes]
        if not graph.unused_checks([]):
            unread = set(trace.inputs) - set(graph.inputs_of(roots))
    for buffer, target, box, value in writes:
        if buffer.parameter in unread and buffer.is_all(box):
            outputs.arrays.append((trace.add("transpose", value, buffer.order), target))
            continue
        array = outputs.array(value, buffer.order if box else None)
        write = target, steps.constant(box or ..., _spell_box(box)), array
        trace.script.effects.append(steps.call(operator.setitem, *write, spelling="{0}[{1}] = {2}"))


def _spell_box(box: tuple[slice, ...]) -> str:
    parts = [f"{part.start}:{part.stop}" + f":{part.step}" * (part.step > 1) for part in box]
    return ", ".join(parts) or "..."


def _refill(container: Any, contents: Any) -> None:
    container.clear()
    (container.extend if type(container) is list else container.update)(contents)


def _schedule(trace: Trace, last: Outputs) -> None:
    """Write the script's work: compiled parts, with what is left to NumPy between them."""
    levels = defaultdict(list)
    for call in trace.host_calls:
        levels[call.level].append(call)
    parts: list[tuple[Outputs, list[Step]]] = []
    for level in sorted(levels):
        lender = Lender(outputs := Outputs(trace), may_borrow=True)
        for call in levels[level]:
            call.step.become(lender.call(call.run, call.name, *call.arguments))
        parts.append((outputs, [call.step for call in levels[level]]))
    parts.append((last, []))
    if trace.alarm is not None and not trace.is_for_reading:
        parts[-1][1].append(steps.call(_check_quiet, last.array(trace.alarm)))
    if not trace.is_for_reading:
        roots = [value for outputs, _ in parts for value, _ in outputs.arrays]
        for check in trace.graph.unused_checks(roots):
            last.array(check)
    inputs = dict(trace.inputs)
    programs = trace.graph.split([[value for value, _ in outputs.arrays] for outputs, _ in parts])
    for (outputs, calls), (program, taken, given) in zip(parts, programs, strict=True):
        arrays = [step for _, step in outputs.arrays]
        for shape, name in map(trace.graph.type, given[len(arrays) :]):
            arrays.append(steps.empty(memory.DTYPES[name], shape))
        if arrays:
            trace.script.work.append(steps.run(program, [inputs[x] for x in taken], arrays))
        for value, array in zip(given, arrays, strict=True):
            inputs.setdefault(value, Input(array))
        trace.script.work += calls


def _check_quiet(alarm: memory.Array) -> None:
    if alarm:
        raise ArithmeticError("a plain call would raise, or compute something else")

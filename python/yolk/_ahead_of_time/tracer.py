"""A trace for code that runs with no Python beside it, and so with no guards and no stores."""

import functools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from yolk import _native
from yolk._call.history import Change
from yolk._call.pauses import Progress
from yolk._call.steps import Script, Step
from yolk._python import calls
from yolk._python.control.lists import Grown
from yolk._python.job import Job
from yolk._python.reader import Finding, Form, Reader
from yolk._python.schedule import Work
from yolk._python.state import State, Store
from yolk._python.tracer import Tracer
from yolk._python.values import ATOMS, Choice, Ref
from yolk._trace.array import Array, as_array, certain
from yolk._trace.trace import activated, refuse
from yolk._trace.traced import Traced, is_real

_FAILURE = "Python would raise an exception here, or compiled code does not cover these values"
# The attributes through which a function that is an argument reaches what is not one.
_OUTSIDE = ("__globals__", "__builtins__", "__closure__", "__defaults__", "__kwdefaults__")


def argument_of(step: Step, script: Script) -> Step | None:
    """The argument that holds what `step` yields, if one does."""
    while step.operands and not (step.opcode == "attribute" and step.detail[0] in _OUTSIDE):
        if step.operands[0] in (script.args, script.kwargs):
            return step
        step = step.operands[0]
    return None


def _target_of(store: Store) -> str:
    """As the source spells it: the place that is assigned, or else the object that changes."""
    place, is_assignment, _ = store.spelling.partition(" = ")
    return place.format() if is_assignment and "{0}" not in place else str(store.owner.step)


class _Reader(Reader):
    """A float among the arguments is an input of compiled code. Any other number is fixed."""

    def __init__(self, tracer: "WholeTracer") -> None:
        super().__init__(tracer.trace, tracer.job.lessons.history, [])
        self._arrays, self._fixed_values = tracer.arrays, tracer.fixed

    def find(self, step: Step, varies: bool) -> Finding:
        trace, found = self._trace, super().find(step, varies)
        real, is_argument = trace.sample(step), argument_of(step, trace.script) is not None
        if found.form is Form.VARYING and is_argument and isinstance(real, float | np.floating):
            return found._replace(changes=(Change({}),))
        if found.form is Form.ARRAY:
            self._arrays[step] = real
        elif found.form is Form.SEEN and isinstance(real, np.ndarray):
            first = self.seen[found.detail][1]
            if is_argument or argument_of(first, trace.script):
                refuse(f"'{first}' and '{step}' are the same array", "pass a copy")
        elif found.form in (Form.VARYING, Form.FIXED):
            if is_argument and type(real) in ATOMS:
                self._fixed_values[str(step)] = real
            return Finding(Form.FIXED, found.kind, real)
        return found


class WholeTracer(Tracer):
    """It also keeps what a C function needs to know of its only segment."""

    def __init__(self, job: Job, progress: Progress) -> None:
        super().__init__(job, progress, calls)
        self.arrays: dict[Step, Any] = {}  # The real ones that the function reads.
        self.fixed: dict[str, Any] = {}  # The arguments that are not inputs, by their spelling.
        self.results: list[tuple[str, Array]] = []  # Each with its place in what is returned.
        self.written: dict[int, int] = {}  # The new value of each input that has one.
        self.stores: list[str] = []  # The objects outside that it changes.
        self.reader = _Reader(self)
        self.state = State(self.trace, self.reader)
        vars(self.trace)["fail"] = functools.partial(self.trace.graph.fail, _FAILURE)

    def finish(self, results: list[Any]) -> Work:
        trace = self.trace
        if not (self.works or self.obstacles):
            self.results = list(self._flattened(results[0], "result"))
        written = [cell for cell in trace.segment.buffers if cell.buffer.is_written]
        self.written = {cell.buffer.parameter: cell.value for cell in written}
        self.stores = list(map(_target_of, self.state.stores.values()))
        return super().finish(results)

    def source_of(self, parameter: int) -> Step:
        """Yields the array or the float that an input of the graph stands for."""
        step = self.trace.inputs[parameter].step
        is_repacked = step.opcode == "call" and step.detail[0] is np.asarray  # As a complex one is.
        return step.operands[0] if is_repacked else step

    @functools.cached_property
    def program(self) -> tuple[_native.Program, tuple[int, ...]]:
        """With the inputs that it takes. Requires that nothing was left to Python or to NumPy.

        It gives the results and then the written arrays, and fails where a call would run plainly.
        """
        trace, graph = self.trace, self.trace.graph
        with activated(trace):
            values = [*[x.value for _, x in self.results], *self.written.values()]
            outputs = list(map(graph.stored, values))
        for check in graph.unused_checks(outputs, trace.segment.first_value):
            graph.require(check)
        if trace.segment.alarm is not None:
            graph.set_position(0, 0)  # It stands for the tests of many lines.
            graph.begin_if(trace.segment.alarm)
            trace.fail()
            graph.end()
        ((program, inputs, _),) = graph.split([outputs], ())
        return program, inputs

    def _flattened(self, x: Any, name: str) -> Iterator[tuple[str, Array]]:
        contents = x.contents if type(x) is Ref and x.step is None else x
        if is_real(x, Traced) or isinstance(x, int | float | complex | np.number | np.bool_):
            yield name, as_array(certain(x))
        elif type(contents) is Grown:
            yield f"np.array({name})", self._stacked(x, name)
        elif isinstance(contents, tuple | list):
            for i, part in enumerate(contents):
                yield from self._flattened(part, f"{name}[{i}]")
        elif isinstance(contents, dict):
            for key, part in contents.items():
                is_item = issubclass(x.kind, dict)
                yield from self._flattened(part, f"{name}[{key!r}]" if is_item else f"{name}.{key}")
        elif type(x) is Choice:
            refuse(
                f"'{name}' is of another kind on each path", "return arrays of one type and rank"
            )
        elif x is not None:
            refuse(f"'{name}' is not made of arrays and numbers that the function computes")

    def _stacked(self, x: Ref, name: str) -> Array:
        """A list that a compiled loop has appended to, as one array."""
        with suppress(Exception):
            if type(array := self.stage(np.array, x)) is Array:
                return array
        refuse(f"'{name}' is a list that does not make one array", "fill an array instead")

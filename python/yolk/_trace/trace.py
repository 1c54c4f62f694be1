"""The state of one trace, and the two ways for it to stop."""

import linecache
import operator
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from yolk import _native
from yolk._call import memory
from yolk._call.steps import Input, Script, Step
from yolk._trace import bytecode
from yolk._trace.layout import Layout

if TYPE_CHECKING:
    from yolk._trace.host import HostCall
    from yolk._trace.reader import Reader

# A value's level is the highest of those of the inputs that it depends on. The results of a
# function that is left to NumPy are a level above its operands.
KNOWN, FLOATS, ARRAYS = range(3)

MAX_OPERATIONS = 500_000
# Loops are sized up each time that the trace has grown by so many operations.
_OPERATIONS_BETWEEN_CHECKS = 10_000
# A loop's first turns may be its longest: by three times the mean, in a nest of three.
_FORECAST_MARGIN = 4

_STANDARD_LIBRARY = os.path.dirname(os.__file__)  # noqa: PTH120


def package_of(module_name: object) -> str:
    """The library that a module belongs to, or "" if its code is the user's."""
    package = str(module_name).partition(".")[0]
    if package in ("numpy", "scipy", "yolk"):
        return package
    if package not in sys.stdlib_module_names or package not in sys.modules:
        return ""
    # The user's module may have the name of a standard one.
    file = getattr(sys.modules[package], "__file__", None) or _STANDARD_LIBRARY
    return package if file.startswith(_STANDARD_LIBRARY) else ""


class Place(NamedTuple):
    file: str
    line: int

    @staticmethod
    def of(code: CodeType) -> "Place":
        return Place(code.co_filename, code.co_firstlineno)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Untraceable(Exception):
    """The function is sound, but does what a trace cannot hold. It is called plainly instead."""


@dataclass
class Loop:
    """A `for` over a range, which is under way and cannot end early."""

    place: Place
    turns: int
    operations_before: int
    remaining: Iterator[int]


class Linear(NamedTuple):
    """An integer, as `scale * base + offset`. A constant has no base."""

    base: int | None
    scale: int
    offset: int


class Original(NamedTuple):
    """What a stand-in for an argument, a global or an attribute stands for."""

    stand_in: Any
    real: Any
    step: Step


class Trace:
    reader: "Reader"

    def __init__(self, start: Place, is_for_reading: bool = False) -> None:
        self.graph = _native.new_graph()
        self.script = Script()
        self.start = start
        # Its programs are to be shown, so they get positions and take row-major arrays.
        self.is_for_reading = is_for_reading
        self.files: list[str] = []  # A position's column is a number in this list, from 1.
        self.inputs: dict[int, Input] = {}
        self.floats: dict[int, float] = {}  # The present values of the inputs that are floats.
        self.whole_arrays: dict[int, Step] = {}  # Values that a call has in an array anyway.
        self.originals: dict[int, Original] = {}  # By the stand-in's id.
        self.linear_forms: dict[int, Linear] = {}  # Of integer scalars, by value.
        self.host_calls: list[HostCall] = []
        self.effects: list[tuple[Any, tuple[Any, ...], dict[str, Any]]] = []
        # Each value that was put in a string, with the function that shows it and its spelling.
        self.texts: list[tuple[Any, Callable[[Any], str], str]] = []
        self.shown_texts: set[int] = set()
        self.compares_with_truth = False  # Whether the code has a test like `x is True`.
        self.alarm: int | None = None  # A boolean value. See `call_plainly_if`.
        self.loops: list[Loop] = []
        # The first reason to stop. It stands even if the function catches it.
        self.failure: Exception | None = None
        self._next_check = _OPERATIONS_BETWEEN_CHECKS
        self.add: Callable[..., int] = self._add_with_position if is_for_reading else self.graph.add

    def __enter__(self) -> "Trace":
        self._outer, _state.trace = _state.trace, self
        return self

    def __exit__(self, *_: object) -> None:
        _state.trace = self._outer

    def constant(self, array: memory.Array) -> int:
        return self.graph.constant(array.tobytes(), (array.shape, type_name(array.dtype)))

    def add_input(
        self, name: str, dtype: memory.DType, view: Layout, level: int
    ) -> tuple[int, int]:
        """Return the parameter for the memory that `view` spans, and the array's value."""
        # Names are part of the cache's key, and only matter to a reader.
        if not self.is_for_reading:
            return memory.add_input(self.graph, "x", dtype, view, level)
        name = re.sub(r"[\W_]+", "_", name, flags=re.ASCII).strip("_") or "x"
        parameter = self.graph.input(name, (view.shape, type_name(dtype)), level)
        return parameter, parameter

    def add_float(self, step: Step, value: float) -> int:
        parameter, _ = self.add_input(str(step), np.dtype(float), Layout((), (), 0), FLOATS)
        self.inputs[parameter] = Input(step)
        self.floats[parameter] = value
        return parameter

    def evaluate(self, value: int) -> memory.Array:
        """The elements of a value that depends on no array. Its floats become fixed in the code."""
        for parameter in self.graph.unsettled_inputs(value):
            self.script.require("bits", self.inputs[parameter].step, self.floats[parameter])
            self.graph.settle(parameter, self.floats[parameter])
        data, (shape, name) = self.graph.evaluate(value), self.graph.type(value)
        return np.frombuffer(data, memory.DTYPES[name]).reshape(shape)

    def call_plainly_if(self, condition: int) -> None:
        """Have a call run plainly if this boolean scalar is true, as where Python would raise."""
        if self.alarm is not None:
            condition = self.add("map", "bitwise_or", (self.alarm, condition))
        self.alarm = condition

    def check_size(self) -> None:
        size = self.graph.size()
        if size < self._next_check:
            return
        self._next_check = size + _OPERATIONS_BETWEEN_CHECKS
        for loop in self.loops:
            begun = loop.turns - operator.length_hint(loop.remaining)
            forecast = (size - loop.operations_before) * loop.turns // max(begun, 1)
            if begun > 2 and forecast > _FORECAST_MARGIN * MAX_OPERATIONS:
                self._refuse_size(self.loops[0].place)
        if size > MAX_OPERATIONS:
            self._refuse_size(_outermost_loop() or self.start)

    def _refuse_size(self, place: Place) -> NoReturn:
        refuse(
            f"this loop unrolls to more than the limit of {MAX_OPERATIONS:,} operations",
            "compile its body and keep the loop outside, or work on whole arrays",
            place,
        )

    def _add_with_position(self, operation: str, *arguments: object) -> int:
        file, line = user_place()
        if file not in self.files:
            self.files.append(file)
        self.graph.set_position(line, self.files.index(file) + 1)
        return self.graph.add(operation, *arguments)  # type: ignore[no-any-return]


class _State(threading.local):
    trace: Trace | None = None


_state = _State()


def active() -> Trace | None:
    """The trace that this thread is making."""
    return _state.trace


def current() -> Trace:
    if (trace := _state.trace) is None:
        raise _native.Error("a traced value was used outside the call that made it")
    return trace


@contextmanager
def suspended() -> Iterator[None]:
    """For running real code on real arrays."""
    trace, _state.trace = _state.trace, None
    try:
        yield
    finally:
        _state.trace = trace


def run_traced(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    """Call `function`. Frames outside this one are no part of the trace."""
    return function(*args, **kwargs)


def _user_frames() -> list[FrameType]:
    """Those inside the trace, innermost first."""
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code is not run_traced.__code__:
        if not package_of(frame.f_globals.get("__name__")):
            frames.append(frame)
        frame = frame.f_back
    return frames if frame else []


def user_place() -> Place:
    """The line of the user's code that is running."""
    frames = _user_frames()
    return Place(frames[0].f_code.co_filename, frames[0].f_lineno) if frames else current().start


def outcome_that_goes_on() -> bool | None:
    """The outcome of the user's running test that does not lead straight to a `raise`, if any."""
    frames = _user_frames()
    return bytecode.summarize(frames[0].f_code).checks.get(frames[0].f_lasti) if frames else None


def _outermost_loop() -> Place | None:
    for frame in reversed(_user_frames()):
        for first, last, line in bytecode.summarize(frame.f_code).loops:
            if first <= frame.f_lasti <= last:
                return Place(frame.f_code.co_filename, line)
    return None


def _stop(failure: Exception) -> NoReturn:
    trace = current()
    trace.failure = trace.failure or failure
    raise failure


def refuse(cause: str, way_out: str, place: Place | None = None) -> NoReturn:
    """Raise `yolk.Error` from the call."""
    place = place or user_place()
    source = linecache.getline(*place).strip()
    _stop(_native.Error(f"{place}: error: {cause}; {way_out}" + f"\n    {source}" * bool(source)))


def give_up(cause: str) -> NoReturn:
    """Have the function called plainly, with a warning. `cause` completes "it ..."."""
    _stop(Untraceable(f"{user_place()}: it {cause}"))


def type_name(dtype: np.dtype[Any]) -> str:
    """yolk's name for an element type. Stops the trace if it has none."""
    if name := memory.TYPE_NAMES.get(dtype):
        return name
    if dtype.kind == "c":
        refuse("yolk has no complex arrays", "use two real arrays, or do this outside the function")
    if dtype.kind == "f" and dtype.isnative:
        refuse(f"yolk has no {dtype.name} arrays", "convert to float32 or float64 first")
    give_up(f"has an array of {dtype}")

"""The state of one trace, and the obstacles that stop it."""

import linecache
import re
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np

from yolk import _native
from yolk._call import memory, steps
from yolk._call.history import History
from yolk._call.layout import Layout
from yolk._call.silence import silence
from yolk._call.steps import Input, Script, Step
from yolk._trace.changes import Changes, Held
from yolk._trace.given import GivenSizes
from yolk._trace.graph import Graph
from yolk._trace.journal import Journal
from yolk._trace.places import Place, user_frames
from yolk._trace.tally import Tally

T = TypeVar("T")

# A value's level is the highest of those of the inputs that it depends on. FLOATS are the numbers
# that a call has before it computes anything. The results of a pure function that is left to NumPy
# are a level above its operands.
KNOWN, FLOATS, ARRAYS = range(3)

MAX_OPERATIONS = 500_000

# The operations that may fail, and those that may if one of their subscripts is an array.
_FAILING = ("take", "cholesky", "factorize", "inv", "solve", "matrix_power", "foreign")
_SUBSCRIPTED = {"index": 1, "assign": 1, "apply_at": 2}


class Obstacle(Exception):
    """Something that the function does and that a trace cannot hold."""

    value: int | None = None  # That of which it would have had to know the elements.
    is_final = False  # Whether it would not help to leave a branch or a loop to Python.

    def __init__(self, place: Place, cause: str, advice: str = "") -> None:
        source = linecache.getline(*place).strip()
        advice, source = f"; {advice}" * bool(advice), f"\n    {source}" * bool(source)
        super().__init__(f"{place}: {cause}{advice}{source}")
        self.place = place


class Flush(Exception):
    """The operation must wait until what was written so far is stored. It has changed nothing."""


class Linear(NamedTuple):
    """An integer, as `scale * base + offset`. A constant has no base."""

    base: int | None
    scale: int
    offset: int


class Origin(NamedTuple):
    """A call that yolk does not compile."""

    name: str
    place: Place


class Loan(NamedTuple):
    """The state of a random generator that compiled code draws from."""

    engine: str
    before: Step
    state: Any  # An array.


@dataclass
class Segment:
    """The part of a trace between two host calls. It becomes one routine."""

    script: Script
    samples: dict[Step, Any]  # What steps yield in the call that is being traced.
    first_value: int = 0  # In the graph.
    given: tuple[int, ...] = ()  # Values that an earlier segment has saved, as inputs to this one.
    fixed: dict[Step, Any] = field(default_factory=dict)  # The steps whose values are guarded.
    whole_arrays: dict[int, Step] = field(default_factory=dict)  # Values that are in memory anyway.
    buffers: list[Any] = field(default_factory=list)  # The cells that stand for real arrays.
    pure_calls: list[Any] = field(default_factory=list)
    loans: dict[Step | None, Loan] = field(default_factory=dict)  # By the generator's step.
    alarm: int | None = None  # A boolean value. See `Trace.call_plainly_if`.
    does_arithmetic: bool = False
    has_control: bool = False  # A compiled branch or loop, which may fail or never end.
    must_end: bool = False  # After a write that other arrays may see.


class TurnCount:
    """How many turns compiled loops have begun. It tells apart the arrays that one line makes."""

    birth = 0

    def __init__(self) -> None:
        self.value: int | None = None  # Outside all loops there is no need of it.

    def save(self) -> Held:
        return Held(current().integer(0) if self.value is None else self.value)

    def restore(self, content: Held) -> None:
        self.value = content.value


class Trace:
    def __init__(
        self,
        start: Place,
        segment: Segment,
        journal: Journal,
        is_for_reading: bool = False,
        history: History | None = None,
    ) -> None:
        self.graph = Graph()
        self.start = start
        self.segment = segment
        self.journal = journal
        # Its programs are to be shown, so they get positions and take row-major arrays.
        self.is_for_reading = is_for_reading
        self.is_portable = False  # If so, they are to run elsewhere, and call no foreign routine.
        self.files: list[str] = []  # A position's column is a number in this list, from 1.
        self.inputs: dict[int, Input] = {}
        self.linear_forms: dict[int, Linear] = {}  # Of integer scalars, by value.
        self.bounds: dict[int, tuple[int, int]] = {}  # Likewise. See `integers`.
        self.variables: list[int] = []  # Of the derivatives that are being taken.
        self.open_derivatives = 0
        # The steps and the inputs that depend on a variable in a way that has no derivative.
        self.origins: dict[Step | int, Origin] = {}
        self.left_to_python: dict[Step, str] = {}  # What a report says of those steps.
        self.writes = 0  # Counts stores too.
        self.changes = Changes()
        self.turns = TurnCount()
        self.tally = Tally()  # Of the turn that is being traced.
        self.given = GivenSizes(self, history, FLOATS)
        # For each cell, the others that are the same array in some calls. It is never changed.
        self.aliases: dict[Any, tuple[Any, ...]] = {}
        self.num_identities = 0
        self._assumption: int | None = None
        self.direct_writes = 0
        self.clamps_windows = False  # Whether `x[i : i + 3]` is expected to be shorter at times.
        self.obstacle: Obstacle | None = None  # It stands even if NumPy swallows the exception.
        # Set while code with no source runs. It applies a function to real values.
        self.look: Callable[..., Any] | None = None
        self.unwatched: list[weakref.ref[Any]] = []  # The stand-ins that such code has made.
        self._add: Callable[..., int] = (
            self._add_with_position if is_for_reading else self.graph.add
        )
        self.add = self._add

    @property
    def script(self) -> Script:
        return self.segment.script

    def sample(self, step: Step) -> Any:
        """What `step` yields in this call. Only a question to the journal may look."""
        samples = self.segment.samples
        if step not in samples:
            if step.opcode in ("empty", "outcome"):
                raise LookupError("only a call that is run has it")
            operands = [self.sample(operand) for operand in step.operands]
            samples[step] = _native.evaluate(step.opcode, operands, step.detail)
        return samples[step]

    def keep_sample(self, step: Step) -> None:
        """Work out what `step` yields now, so that no long chain of steps is left to do later."""
        if all(x in self.segment.samples or x.opcode == "constant" for x in step.operands):
            self.sample(step)

    def peek(self, step: Step) -> Any:
        """The same for an immutable value, which is not guarded."""
        return self.journal.ask(lambda: self.sample(step))

    def fix(self, step: Step) -> Any:
        """The number or the text that `step` yields, which becomes fixed in the code."""
        if step not in self.segment.fixed:
            value = self.segment.fixed[step] = self.peek(step)
            if isinstance(value, complex | np.complexfloating):
                self.fix(self.part_of(step, "real"))
                self.fix(self.part_of(step, "imag"))
                return value
            is_float = isinstance(value, float | np.floating)
            if is_float and step in self.origins:
                refuse_derivative(self.origins[step])
            self.script.require("bits" if is_float else "equal", step, value)
        return self.segment.fixed[step]

    def run_silent(self, function: Callable[[], T], floats: str = "ignore") -> T:
        """Call a pure function on real values. Raises if it warns, which it must do at each call.

        Whether Python repeats a warning depends on its past, so the journal keeps the outcome.
        """
        try:
            with silence("error", floats), suspended():
                results = [function()]
        except Exception:
            results = []
        if self.journal.ask(lambda: not results):
            raise RuntimeError("it warns or raises")
        if not results:
            with silence("ignore"), suspended():
                results.append(function())
        return results[0]

    def constant(self, array: memory.Array) -> int:
        return self.graph.constant(array.tobytes(), (array.shape, type_name(array.dtype)))

    def integer(self, number: int) -> int:
        return self.constant(np.asarray(number, np.int64))

    def add_input(
        self, name: str, source: Input, dtype: memory.DType, view: Layout, level: int
    ) -> tuple[int, int]:
        """Return the parameter for the memory that `view` spans, and the array's value."""
        if self.is_for_reading:
            name = re.sub(r"[\W_]+", "_", name, flags=re.ASCII).strip("_") or "x"
            parameter = self.graph.input(name, memory.stored_type(view.shape, dtype), level)
            value = self.graph.loaded(parameter, type_name(dtype))
            if memory.is_packed(dtype):
                spelling = (
                    "np.stack([{0}.real, {0}.imag], -1)"
                    if dtype.kind == "c"
                    else "{0}.view(np.uint16)"
                )
                source = Input(steps.call(np.asarray, source.step, spelling=spelling))
                self.inherit_origin(source.step)
        else:  # Names are part of the cache's key, and only matter to a reader.
            parameter, value = memory.add_input(self.graph, "x", dtype, view, level)
        self.inputs[parameter] = source
        if dtype.kind in "fc" and source.step in self.origins:
            self.origins[parameter] = self.origins[source.step]
        return parameter, value

    def add_number(self, step: Step, dtype: memory.DType, level: int = FLOATS) -> int:
        """An input for the number that `step` yields. It travels as an f64, which must hold it."""
        if dtype.kind == "c":
            parts = [
                self.add_number(self.part_of(step, name), np.dtype(float), level)
                for name in ("real", "imag")
            ]
            return self.add("cast", self.graph.complex(*parts), type_name(dtype))
        name = str(step) if self.is_for_reading else ""
        parameter, _ = self.add_input(name, Input(step), np.dtype(float), Layout((), (), 0), level)
        if dtype.kind != "f":
            self.origins.pop(parameter, None)
        return self.add("cast", parameter, type_name(dtype))

    def part_of(self, step: Step, name: str) -> Step:
        """Yields the "real" or the "imag" of a number."""
        self.inherit_origin(part := steps.attribute(step, name))
        return part

    def present_float(self, value: int) -> float | None:
        """What a value is in this call, if it is one of the FLOATS itself."""
        is_float = value in self.inputs and self.graph.level(value) == FLOATS
        return float(self.peek(self.inputs[value].step)) if is_float else None

    def evaluate(self, value: int) -> memory.Array:
        """The elements of a value that depends on no array. Its floats become fixed in the code."""
        for parameter in self.graph.unsettled_inputs(value):
            self.graph.settle(parameter, self.fix(self.inputs[parameter].step))
        data, (shape, name) = self.graph.evaluate(value), self.graph.type(value)
        return np.frombuffer(data, memory.DTYPES[name]).reshape(shape)

    def inherit_origin(self, step: Step) -> None:
        """What comes from the result of a call that has no derivative has none either."""
        for operand in step.operands if self.origins else ():
            if operand in self.origins:
                self.origins.setdefault(step, self.origins[operand])

    def varies(self, value: int) -> bool:
        """Whether a derivative that is being taken may go through it."""
        if not self.variables:
            return False
        sources = [*self.variables, *[x for x in self.origins if isinstance(x, int)]]
        return bool(self.graph.varies_with(value, sources))

    def note_new(self, stand_in: Any) -> None:
        if self.look:
            self.unwatched.append(weakref.ref(stand_in))

    def check_size(self) -> None:
        """For a single call, such as of `np.polyval`, that goes on making operations."""
        if self.graph.size() > 2 * MAX_OPERATIONS:
            refuse(f"this call unrolls to more than {MAX_OPERATIONS:,} operations")

    def call_plainly_if(self, condition: int) -> None:
        """Have the segment run plainly if this boolean scalar is true, as where Python raises."""
        if condition == self.constant(np.asarray(False)):
            return
        if self._assumption is not None:
            condition = self.add("map", "bitwise_and", (self._assumption, condition))
        if self.changes.is_watching:
            self.note_position()
            self.graph.begin_if(condition)
            self.fail()
            self.graph.end()
            return
        if self.segment.alarm is not None:
            condition = self.add("map", "bitwise_or", (self.segment.alarm, condition))
        self.segment.alarm = condition

    def fail(self) -> None:
        """End this path. A call that comes here runs plainly."""
        self.graph.fail("this call is left to Python")

    @contextmanager
    def assuming(self, condition: int) -> Iterator[None]:
        """For computing a value that is only used if the condition holds."""
        outer, self._assumption = self._assumption, condition
        try:
            yield
        finally:
            self._assumption = outer

    def watch(self, is_watching: bool) -> None:
        """Say when the first branch or loop opens, and when all paths have met again."""
        self.changes.is_watching, self.changes.originals = is_watching, {}
        self.add = self._add_on_path if is_watching else self._add
        self.turns.value, self.segment.has_control = None, True
        alarm, self.segment.alarm = self.segment.alarm, None
        if alarm is not None:  # On what Python would not have computed, a loop might never end.
            self.call_plainly_if(alarm)

    def choose(self, condition: int, value: int, otherwise: int) -> int:
        """As `np.where` by a scalar, but the value that is not chosen costs nothing."""
        graph, label = self.graph, self.graph.new_label()
        graph.begin_if(condition)
        first = graph.jump(label)
        graph.begin_else()
        second = graph.jump(label)
        graph.end()
        graph.bind(label)
        chosen = graph.phi(label, graph.type(value), "")
        graph.feed(first, chosen, value)
        graph.feed(second, chosen, otherwise)
        return chosen

    def note_position(self) -> None:
        """For what the graph gets next, if it is to be shown."""
        if self.is_for_reading:
            file, line = user_place()
            if file not in self.files:
                self.files.append(file)
            self.graph.set_position(line, self.files.index(file) + 1)

    def _add_on_path(self, operation: str, *arguments: Any) -> int:
        result = self._add(operation, *arguments)
        subscripts = arguments[_SUBSCRIPTED[operation]] if operation in _SUBSCRIPTED else ()
        if operation in _FAILING or tuple in map(type, subscripts):
            self.graph.require(result)
        self.tally.count(self.graph, operation, arguments, result)
        return result

    def _add_with_position(self, operation: str, *arguments: object) -> int:
        self.note_position()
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


def activate(trace: Trace | None) -> None:
    _state.trace = trace


@contextmanager
def activated(trace: Trace | None) -> Iterator[None]:
    outer, _state.trace = _state.trace, trace
    try:
        yield
    finally:
        _state.trace = outer


def suspended() -> Any:
    """For running real code on real arrays."""
    return activated(None)


def user_place() -> Place:
    """The line of the user's code that is running."""
    frames = user_frames()
    return Place.at(frames[0]) if frames else current().start


def refuse(
    cause: str, advice: str = "", place: Place | None = None, value: int | None = None
) -> NoReturn:
    """Have the function run plainly, or raise `yolk.Error` where it must compile whole."""
    trace = current()
    if trace.obstacle is None:
        trace.obstacle = Obstacle(place or user_place(), cause, advice)
        trace.obstacle.value = value
    raise trace.obstacle


def refuse_derivative(origin: Origin) -> NoReturn:
    refuse(
        f"the derivative goes through {origin.name}, which yolk does not compile",
        "write that step with functions that it does",
        origin.place,
    )


def type_name(dtype: np.dtype[Any]) -> str:
    """yolk's name for an element type. Raises if it has none."""
    if name := memory.TYPE_NAMES.get(dtype):
        return name
    refuse_arithmetic(dtype)
    raise TypeError(f"yolk has no arrays of {dtype}")


def refuse_arithmetic(dtype: np.dtype[Any]) -> None:
    """Stop at numbers that yolk lacks. NumPy would be left with each operation on them in turn."""
    if dtype.kind in "fc" and dtype.isnative and dtype not in memory.TYPE_NAMES:
        refuse(f"yolk has no {dtype.name} arrays", "convert to float64 or complex128 first")

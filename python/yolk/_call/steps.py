"""The steps of a call. python/native/instructions.cc says what each opcode does."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from yolk import _native
from yolk._call import layout, memory
from yolk._call.extent import Extent, Size, symbols_of
from yolk._call.layout import Dims, Layout


@dataclass(eq=False, slots=True)
class Step:
    """One instruction. It also stands for the object that it yields."""

    opcode: str
    operands: tuple["Step", ...] = ()
    detail: tuple[Any, ...] = ()
    # As Python source, with `{0}` and so on for the operands.
    spelling: str = ""

    def __str__(self) -> str:
        return self.spelled(depth=8)

    def spelled(self, depth: int) -> str:
        """For a message. Operands that lie deeper than `depth` are left out."""
        if not depth:
            return "..."
        return self.spelling.format(*[operand.spelled(depth - 1) for operand in self.operands])

    def become(self, other: "Step") -> None:
        """Fill in a step that others already use."""
        self.opcode, self.operands = other.opcode, other.operands
        self.detail, self.spelling = other.detail, other.spelling


# Gives a step that yields the value of a symbol.
Source = Callable[[Size], Step]


class Input(NamedTuple):
    """Where a call finds a parameter's buffer: in a number, or in an array."""

    step: Step
    offset: Extent = 0  # In bytes, from the array's first element.


def constant(value: object, spelling: str = "") -> Step:
    return Step("constant", (), (value,), literally(spelling))


def element(sequence: Step, index: int, spelling: str = "") -> Step:
    return Step("element", (sequence,), (index,), literally(spelling) or f"{{0}}[{index}]")


def item(container: Step, key: object, spelling: str = "") -> Step:
    """Yield `_native.MISSING` if a dict has no such item."""
    return Step(
        "item", (container,), (key,), literally(spelling) or "{0}" + literally(f"[{key!r}]")
    )


def attribute(owner: Step, name: str, spelling: str = "") -> Step:
    """Yield `_native.MISSING` if there is no such attribute."""
    return Step("attribute", (owner,), (name,), literally(spelling) or f"{{0}}.{name}")


def lookup(classes: Iterable[type], name: str, spelling: str) -> Step:
    """Yield what the first of the classes to define `name` has there, or `_native.MISSING`."""
    return Step("lookup", (), (tuple(map(vars, classes)), name), literally(spelling))


def test(opcode: str, operands: Sequence[Step], *expected: object, spelling: str = "{0}") -> Step:
    return Step(opcode, tuple(operands), expected, spelling)


def call(function: Callable[..., Any], *operands: Step, spelling: str = "") -> Step:
    return Step("call", operands, (function,), spelling)


def pack(items: Iterable[Step]) -> Step:
    items = tuple(items)
    return Step("tuple", items, (), f"({blanks(len(items))}{',' * (len(items) == 1)})")


def with_sizes(step: Step, source: Source) -> Step:
    """The same step, with a formula for each `Size` in its detail. Its symbols become operands."""
    places: dict[Size, int] = {}

    def place(symbol: Size) -> int:
        return places.setdefault(symbol, len(step.operands) + len(places))

    def convert(part: Any) -> Any:
        if type(part) is Size:
            return tuple([(c, tuple(map(place, x))) for c, x in part.polynomial.terms()])
        return tuple(map(convert, part)) if type(part) is tuple else part

    detail = convert(step.detail)
    return Step(step.opcode, (*step.operands, *map(source, places)), detail, step.spelling)


def size(extent: Size, source: Source) -> Step:
    return with_sizes(Step("size", (), (extent,), _spelled(extent)), source)


def sign_test(extent: Size, signs: tuple[bool, ...], source: Source) -> Step:
    """`signs` says whether it may be negative, zero and positive."""
    return with_sizes(test("sign", (), extent, *signs, spelling=_spelled(extent)), source)


def _spelled(extent: Size) -> str:
    blank = {symbol: f"{{{i}}}" for i, symbol in enumerate(symbols_of([extent]))}
    terms = [
        " * ".join([str(scale)] * (scale != 1 or not factors) + [blank[x] for x in factors])
        for scale, factors in extent.polynomial.terms()
    ]
    return f"({' + '.join(terms)})".replace("+ -", "- ").replace("- 1 * ", "- ")


def extent(array: Step, axis: int) -> Step:
    return Step("extent", (array,), (axis,), f"{{0}}.shape[{axis}]")


def stride(array: Step, axis: int, unit: int) -> Step:
    """In units of so many bytes, which may be negative."""
    return Step("stride", (array,), (axis, unit), f"({{0}}.strides[{axis}] // {unit})")


def view(array: Step, place: Layout, is_writeable: bool, source: Source) -> Step:
    """Of the memory around an array. `place` is in bytes, from its first element."""
    return with_sizes(Step("view", (array,), (*place, is_writeable)), source)


def output(dtype: memory.DType, order: Dims | None = None) -> Step:
    """A dense array that a program gives, for `allocate` to fill in.

    The program sees its axes in `order`, which is how they lie in memory.
    """
    return Step("empty", (), (dtype, order))


def run(code: object, inputs: Sequence[Input], outputs: Sequence[Step], source: Source) -> Step:
    """`code` must be compiled by the time that the step is assembled."""
    operands = (*[step for step, _ in inputs], *outputs)
    offsets = tuple([offset for _, offset in inputs])
    return with_sizes(Step("run", operands, (code, offsets)), source)


def allocate(program: _native.Program, run: Step) -> None:
    """Fill in the outputs of the step that runs a program. It makes the late ones itself."""
    sizes = {symbol: run.operands[i] for symbol, i in program.sizes()}
    operands, num_late = list(run.operands), 0
    for i, shape in enumerate(program.output_shapes(), program.num_inputs()):
        dtype, order = (step := operands[i]).detail
        back = layout.inverse(order) if order else None
        if shape is not None:
            shape = shape[:-1] if dtype.kind == "c" else shape
            shape = layout.permute(shape, back) if back else shape
            strides = tuple([x * dtype.itemsize for x in layout.dense(shape, order).strides])
            detail = dtype, shape, strides, math.prod(shape) * dtype.itemsize
            step.become(with_sizes(Step("empty", (), detail), sizes.__getitem__))
            continue
        made = element(run, num_late)
        operands[i], num_late = constant(dtype), num_late + 1
        if dtype.kind == "c":
            operands[i], made = constant(np.finfo(dtype).dtype), call(_as_complex, made)
        is_turned = back and back != tuple(sorted(back))
        step.become(call(np.ndarray.transpose, made, constant(back)) if is_turned else made)
    run.operands = tuple(operands)


def _as_complex(pairs: memory.Array) -> memory.Array:
    return pairs.view(f"c{2 * pairs.itemsize}")[..., 0]


def literally(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def blanks(count: int) -> str:
    return ", ".join([f"{{{i}}}" for i in range(count)])


@dataclass
class Script:
    """The steps of a call, in its three phases.

    Only a step that nothing uses need be listed. Any other runs just before its first use.
    """

    args: Step = field(default_factory=lambda: Step("args", spelling="the arguments"))
    kwargs: Step = field(default_factory=lambda: Step("kwargs", spelling="the keywords"))
    guards: list[Step] = field(default_factory=list)  # If one fails, the script does not apply.
    work: list[Step] = field(default_factory=list)  # Changes nothing that the caller can see.
    effects: list[Step] = field(default_factory=list)
    result: Step = field(default_factory=lambda: constant(None, "None"))
    label: Any = None  # For its maker to know the routine by.
    # Steps of an earlier script. This one is given what they yielded, as its arguments.
    inherited: Sequence[Step] = ()

    def require(self, opcode: str, step: Step, *expected: object) -> None:
        if step.opcode != "constant" or opcode not in ("is", "equal", "type"):
            self.guards.append(test(opcode, (step,), *expected))

    def require_like(self, step: Step, array: memory.Description, source: Source) -> None:
        self.guards.append(with_sizes(test("like", (step,), *array), source))

    def require_apart(
        self, arrays: dict[Step, tuple[memory.Description, bool]], holds: bool, source: Source
    ) -> None:
        """Guard whether the arrays that are flagged overlap none of the others."""
        spans = tuple([(*array.extent, flag) for array, flag in arrays.values()])
        self.require_of("apart", list(arrays), spans, holds)
        self.guards.append(with_sizes(self.guards.pop(), source))

    def require_of(self, opcode: str, steps: Sequence[Step], *expected: object) -> None:
        spelling = f"the way that {blanks(len(steps))} share memory"
        self.guards.append(test(opcode, steps, *expected, spelling=spelling))

    def phases(self) -> list[list[Step]]:
        """Every step, after its operands."""
        placed = {self.args, self.kwargs, *self.inherited}
        phases: list[list[Step]] = []
        for listed in self.guards, self.work, [*self.effects, self.result]:
            phases.append([])
            pending = [(step, False) for step in reversed(listed)]
            while pending:
                step, is_ready = pending.pop()
                if is_ready:
                    phases[-1].append(step)
                elif step not in placed:
                    placed.add(step)
                    pending.append((step, True))
                    pending += [(operand, False) for operand in reversed(step.operands)]
        return phases

    def assemble(self, recover: Callable[..., Any] | None = None) -> _native.Routine:
        """If the work fails, `recover` is called with the same arguments instead."""
        guards, work, effects = self.phases()
        if self.result not in effects[-1:]:
            effects += [packed := pack([self.result]), element(packed, 0)]
        steps = [*guards, *work, *effects]
        used = {operand for step in steps for operand in step.operands}
        taken = {step: i for i, step in enumerate(self.inherited) if step in used}
        number = {step: i for i, step in enumerate([self.args, self.kwargs, *taken, *steps])}
        listing: list[tuple[str, tuple[int, ...], tuple[Any, ...]]]
        listing = [("element", (number[self.args],), (i,)) for i in taken.values()]
        listing += [
            (step.opcode, tuple([number[operand] for operand in step.operands]), step.detail)
            for step in steps
        ]
        num_guards = len(taken) + len(guards)
        return _native.new_routine(tuple(listing), num_guards, len(work), recover, self.label)

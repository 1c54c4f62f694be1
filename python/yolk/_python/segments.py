"""Ends a segment, and hands the next one all that the function can still reach."""

import functools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from yolk._call import memory, steps
from yolk._call.extent import Size, symbols_of
from yolk._call.steps import Input, Script, Step
from yolk._python import schedule
from yolk._python.builder import Builder
from yolk._python.control.lists import Grown
from yolk._python.state import State
from yolk._python.values import Choice, Ref
from yolk._trace import buffers, pure_calls
from yolk._trace.array import Array, Shaped
from yolk._trace.cell import VIEW_ADVICE, Cell
from yolk._trace.graph import parts_of
from yolk._trace.number import Number
from yolk._trace.rows import ShiftedCell
from yolk._trace.trace import ARRAYS, FLOATS, Segment, Trace, refuse


def _store_if(function: Callable[..., Any], *operands: Any) -> None:
    if operands[-1]:
        function(*operands[:-1])


class Ending:
    """The stores of a segment."""

    def __init__(self, trace: Trace, state: State, builder: Builder) -> None:
        self._trace, self._builder = trace, builder
        self._parts = schedule.lend_operands(trace)
        self._updates: list[schedule.Update] = []
        self._commits = schedule.return_loans(trace, builder.outputs)
        state.require_distinct()
        for function, owner, operands, spelling, condition in state.stores.values():
            built = list(map(builder.build, (owner, *operands)))
            if condition is True:
                store = steps.call(function, *built, spelling=spelling)
            else:
                store_if = functools.partial(_store_if, function)
                words = f"if {{{len(built)}}}: {spelling}"
                store = steps.call(store_if, *built, builder.build(condition), spelling=words)
            trace.script.effects.append(store)

    def store_arrays(self) -> None:
        """They come first, so that a thread that sees a flag set also sees the data."""
        script = self._trace.script
        later, script.effects = script.effects, []
        self._updates = schedule.store_writes(self._trace, self._builder.outputs)
        script.effects += later

    def work(self, tests_errstate: bool) -> schedule.Work:
        parts = [*self._parts, (self._builder.outputs, [])]
        return schedule.Work(self._trace, parts, self._updates, self._commits, tests_errstate)


class Handover:
    """What lives across a host call, which may change any real array that it can reach.

    So every value that depends on an array is computed first, and is an input from then on. One
    that a derivative goes through is saved, and also stays in the graph.
    """

    def __init__(self, trace: Trace, builder: Builder, lent: list[tuple[Any, Step]]) -> None:
        """`lent` are the differentiated values that have escaped, and is added to."""
        self._trace, self._builder, self._lent = trace, builder, lent
        self.carried: dict[Step, None] = {}
        self._cells: list[Cell] = []
        self._seen: list[tuple[Any, Step]] = []
        self._symbolic: list[int] = list(trace.variables)
        self._given: dict[int, Input] = {}
        if trace.variables:
            lent += [pair for pair in builder.built.values() if pure_calls.varies(pair[0])]
        builder.built.clear()
        survivors = self._survivors()
        if self._build_lists(survivors):
            survivors = self._survivors()
        for choice in [x for x in survivors if type(x) is Choice]:
            choice.require_bound()
        for stand_in in [x for x in survivors if type(x) is not Choice]:
            self._carry(stand_in)
        builder.finish()
        builder.built.clear()
        trace.segment.buffers, trace.aliases = [], {}
        for stand_in, step in lent if trace.variables else ():
            self._see(stand_in, step)
        self._inputs = self._carry_inputs()
        self._sizes = self._carry_sizes(survivors)

    def _survivors(self) -> list[Any]:
        """All that the function can still reach, and each real array that one of those may be."""
        trace, ref = self._trace, weakref.ref
        kept = [cell for cell in trace.segment.buffers if cell in trace.aliases]
        pairs = [(ref(cell), ref(other)) for cell, x in trace.aliases.items() for other in x]
        real = [ref(cell) for cell in trace.segment.buffers]
        trace.segment.buffers, trace.aliases = [], {}
        survivors = trace.journal.survivors()
        cells = {x for x in (*kept, *survivors) if isinstance(x, Cell)}
        for a, b in pairs:
            if a() in cells and b() in cells:
                trace.aliases[a()] = (*trace.aliases.get(a(), ()), b())
        trace.segment.buffers = [cell() for cell in real if cell() in cells]
        return survivors

    def _build_lists(self, survivors: list[Any]) -> bool:
        """Those that compiled code has grown. Their items escape, and so have to be carried too."""
        grown = [x for x in survivors if type(x) is Ref and type(x.contents) is Grown]
        for x in grown:
            self._builder.build(x)
        return bool(grown)

    def _carry(self, x: Any) -> None:
        if isinstance(x, Cell):
            self._carry_cell(x)
        elif type(x) is Number:
            self._carry_number(x)
        elif x.step is not None:
            if type(x) is Array or (type(x) is Ref and x.kind not in (str, bytes)):
                self._see(x, x.step)
            self.carried[x.step] = None

    def _see(self, stand_in: Any, step: Step) -> None:
        self._seen.append((stand_in, step))
        self.carried[step] = None

    def _carry_cell(self, cell: Cell) -> None:
        if cell.root is not cell:
            return
        if cell.has_twin:
            refuse(
                "it makes a call while it holds an array that may or may not be a view of another",
                VIEW_ADVICE,
            )
        is_alone = not (cell.is_listed or cell in self._trace.aliases)
        if cell.buffer is None and is_alone and (cell.is_known or self._keeps(cell.value)):
            return
        if cell.buffer is not None and self._trace.varies(cell.value):
            self._keeps(cell.value)
        self.carried[self._builder.publish(cell)] = None
        self._cells.append(cell)

    def _carry_number(self, number: Number) -> None:
        if number.step is not None or not self._keeps(number.value):
            self.carried[step := self._builder.build(number)] = None
            number.reset(None, step)
            number.depth = 0

    def _keeps(self, value: int) -> bool:
        """Whether the value stays in the graph. If so, what it needs is carried."""
        trace = self._trace
        is_differentiated = trace.varies(value)
        for part in parts_of(value) if is_differentiated else ():
            if part not in self._given and part not in trace.segment.given:
                self._given[part] = Input(self._builder.outputs.array(part))
        if is_differentiated or trace.graph.level(value) < ARRAYS:
            self._symbolic.append(value)
            return True
        return False

    def _carry_inputs(self) -> dict[int, Input]:
        trace, inputs = self._trace, {}
        given = trace.segment.given if trace.variables else ()
        for value in dict.fromkeys([*trace.graph.inputs_of(self._symbolic), *given]):
            is_safe = trace.graph.level(value) == FLOATS or value in trace.segment.given
            if is_safe or (trace.is_for_reading and value in trace.inputs):
                inputs[value] = trace.inputs[value]
            else:
                self._given.setdefault(value, Input(self._builder.outputs.array(value)))
        self._given = {value: inputs[value] for value in given} | self._given
        inputs |= self._given
        self.carried |= dict.fromkeys([source.step for source in inputs.values()])
        return inputs

    def _carry_sizes(self, survivors: list[Any]) -> dict[Size, Step]:
        """Return the late sizes that live on. The next segment is given them."""
        extents = [n for x in survivors if isinstance(x, Cell) for n in x.base.shape]
        extents += [n for x in survivors if isinstance(x, Shaped) for n in x.layout.extents]
        shifts = [shift for x in survivors if type(x) is ShiftedCell for shift in x.shifts]
        extents += [n for shift in shifts for n in (shift.stride, shift.extent)]
        given, outputs = self._trace.given, self._builder.outputs
        late = {x: outputs.size(x) for x in symbols_of(extents) if not given.has(x)}
        self.carried |= dict.fromkeys([*given.carried(), *late.values()])
        return late

    def begin(self, outcome: Step, state: Sequence[Any] | None) -> list[tuple[Any, Step]]:
        """Start the next segment, whose arguments are `state` unless it is only replayed.

        Return the stand-ins that it may meet again, with their steps.
        """
        trace, inherited = self._trace, [*self.carried, outcome]
        script = Script(inherited=inherited)
        if trace.is_for_reading:
            samples = trace.segment.samples
        else:
            samples = {} if state is None else dict(zip(inherited, state, strict=True))
        trace.segment = Segment(script, samples, trace.graph.size(), tuple(self._given))
        trace.inputs = self._inputs
        trace.graph.end_segment()
        trace.given.begin_segment(self._sizes)
        for cell in self._cells:
            self._reload(cell)
        return self._seen

    def _reload(self, cell: Cell) -> None:
        trace, before = self._trace, cell.value
        buffers.load(cell)
        cell.identify(None)
        cell.is_partial, cell.is_listed, cell.starts = False, False, {}
        if all(
            part in self._given for part in parts_of(before)
        ):  # The derivative goes on, unless the host call wrote to it.
            add, after = trace.add, cell.value
            same, *are_numbers = (
                add("map", "equal", pair)
                for pair in ((before, after), (before, before), (after, after))
            )
            is_number = add("map", "bitwise_or", are_numbers)
            differs = add("map", "bitwise_and", (add("map", "invert", (same,)), is_number))
            axes = tuple(range(len(cell.base.shape)))
            trace.call_plainly_if(add("reduce", "bitwise_or", differs, axes, False))
            cell.reset(before)

    def check_arrays(self) -> None:
        """Stop if the host call has given an array another shape or type."""
        trace = self._trace
        samples = trace.segment.samples
        arrays = [cell.buffer for cell in self._cells if cell.buffer]

        def is_same(step: Step, old: memory.Description) -> bool:
            if step not in samples:
                return True
            new = memory.Description.of(samples[step])
            return new == old._replace(
                shape=tuple(map(trace.given.sample, old.shape)), strides=new.strides
            )

        if not trace.journal.ask(lambda: all(is_same(x.step, x.array) for x in arrays)):
            refuse("it has a call change the shape, the type or the flags of an array")

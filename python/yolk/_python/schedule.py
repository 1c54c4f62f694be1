"""Writes a segment's work: compiled parts, with the pure calls that NumPy makes between them."""

import operator
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from yolk import _native
from yolk._call import float_errors, generators, layout, memory, steps
from yolk._call.steps import Input, Script, Step
from yolk._call.tunings import Code
from yolk._python.builder import Lender, Outputs, call_step
from yolk._trace import buffers, purity, write_back
from yolk._trace.cell import Cell
from yolk._trace.pure_calls import PureCall
from yolk._trace.trace import Trace
from yolk._trace.traced import map_leaves, read_only


class Update(NamedTuple):
    """A run of a real array's memory is replaced. Compiled code may be able to write it there."""

    target: Step
    is_whole: bool
    parameter: int  # The array as it was.
    result: Step  # The new array that otherwise receives the values,
    store: Step  # and the effect that then copies them.


def store_writes(trace: Trace, outputs: Outputs) -> list[Update]:
    """Add the effects that store what was written to real arrays."""
    updates = []
    for cell in [cell for cell in trace.segment.buffers if cell.buffer.is_written]:
        stores = list(write_back.stores(cell, outputs.size))
        for target, key, value, mask in stores:
            order = layout.axis_order(*cell.base[:2]) if key else None
            result, box = outputs.array(value, order), steps.constant(key or ..., _spell_box(key))
            if mask is None:
                store = steps.call(operator.setitem, target, box, result, spelling="{0}[{1}] = {2}")
            elif _is_whole_and_dense(cell, key):
                given = target, result, outputs.array(mask, order)
                spelling = "np.copyto({0}, {1}, where={2})"
                store = Step("store_where", given, (cell.dtype.itemsize,), spelling)
            else:
                operands = target, box, result, outputs.array(mask, order)
                spelling = "np.copyto({0}[{1}], {2}, where={3})"
                store = steps.call(_copy_where, *operands, spelling=spelling)
            trace.script.effects.append(store)
            if len(stores) == 1 and mask is None and _is_one_run(cell, target, key):
                is_whole = trace.graph.type(value)[0] == cell.base.shape
                view = target if is_whole else steps.item(target, key)
                updates.append(Update(view, is_whole, cell.buffer.parameter, result, store))
        cell.buffer.marks, cell.buffer.flagged = None, {}
    buffers.require_apart(trace)
    return updates


def _is_one_run(cell: Cell, target: Step, key: write_back.Key) -> bool:
    assert cell.buffer is not None
    if target is not cell.buffer.step or cell.real_strides or cell.buffer.is_shared:
        return False
    part = write_back.view_at(cell, key)
    return layout.is_dense(part.shape, part.strides, layout.axis_order(*cell.base[:2]))


def _is_whole_and_dense(cell: Cell, key: write_back.Key) -> bool:
    is_whole = write_back.view_at(cell, key).shape == cell.base.shape
    return is_whole and bool(key) and not cell.real_strides


def _copy_where(target: memory.Array, box: Any, values: memory.Array, mask: memory.Array) -> None:
    np.copyto(target[box], values, where=mask)


def _spell_box(box: write_back.Key) -> str:
    parts = [
        f"{part.start}:{part.stop}" + f":{part.step}" * (part.step not in (1, None)) for part in box
    ]
    return ", ".join(parts).replace("None", "") or "..."


def lend_operands(trace: Trace) -> list[tuple[Outputs, list[Step]]]:
    """Fill in the pure calls. Return for each level what they need, and their steps."""
    levels: dict[int, list[PureCall]] = defaultdict(list)
    for call in trace.segment.pure_calls:
        levels[call.level].append(call)
    trace.segment.pure_calls = []
    parts = []
    for level in sorted(levels):
        lender = Lender(Outputs(trace))
        for call in levels[level]:
            args, kwargs = call.arguments
            operands = [lender.build(x) for x in (*args, *kwargs.values())]
            run = _quietly(call.function, len(args), tuple(kwargs))
            call.step.become(call_step("call", run, call.name, operands, tuple(kwargs)))
            trace.left_to_python[call.step] = f"Left to NumPy: {call.name}, at {call.place}"
        parts.append((lender.outputs, [call.step for call in levels[level]]))
    return parts


def return_loans(trace: Trace, outputs: Outputs) -> list[Step]:
    """The test that stores the states of the generators that were drawn from, if any."""
    loans, trace.segment.loans = trace.segment.loans, {}
    uses = [
        steps.pack([generator, before, outputs.array(state.value)])
        for generator, (_, before, state) in loans.items()
        if generator and not trace.is_for_reading
    ]
    return [steps.test("is", [steps.call(generators.commit, *uses)], True)] if uses else []


def _quietly(function: Callable[..., Any], count: int, keys: tuple[str, ...]) -> Callable[..., Any]:
    def run(*operands: Any) -> Any:
        given = (
            operands if purity.copies_if_read_only(function) else map_leaves(read_only, operands)
        )
        with np.errstate(all="ignore"):
            return function(*given[:count], **dict(zip(keys, given[count:], strict=True)))

    return run


class Work:
    """A segment's script, whose "run" steps have programs that are yet to be compiled."""

    def __init__(
        self,
        trace: Trace,
        parts: list[tuple[Outputs, list[Step]]],
        updates: list[Update],
        commits: list[Step],
        tests_errstate: bool,
    ) -> None:
        """Each of the `parts` is what a program gives, and the steps that follow it.

        `commits` come last, since nothing may fail after them.
        """
        segment, graph, (last, tests) = trace.segment, trace.graph, parts[-1]
        self.script: Script = segment.script
        if not trace.is_for_reading:
            if tests_errstate:
                self.script.work.append(float_errors.require_harmless())
            if segment.alarm is not None:
                alarm = steps.item(last.array(segment.alarm), ())
                tests.append(steps.test("is", [alarm], np.False_))
            tests += commits
            roots = [value for outputs, _ in parts for value, _ in outputs.arrays]
            for check in graph.unused_checks(roots, segment.first_value):
                last.array(check)
        has_control = segment.has_control or graph.has_statements()
        if has_control and not last.arrays:  # It has to run all the same.
            last.array(trace.integer(0))
        # A segment that fails is done again, so until then it must leave the arrays as they are.
        # A pure call may return its operand, which would then be read as it is written.
        self._updates = [] if tests or len(parts) > 1 or trace.is_for_reading else updates
        self._has_checks = has_control or bool(
            self._updates and graph.unused_checks([], segment.first_value)
        )
        self._last_inputs: tuple[int, ...] = ()
        inputs = trace.inputs | trace.given.inputs
        wanted = [[value for value, _ in outputs.arrays] for outputs, _ in parts]
        programs = graph.split(wanted, (*segment.given, *trace.given.inputs))
        for (outputs, after), (program, taken, given) in zip(parts, programs, strict=True):
            arrays = [step for _, step in outputs.arrays]
            for _, name in map(graph.type, given[len(arrays) :]):
                arrays.append(steps.output(memory.DTYPES[name]))
            if arrays:
                run = steps.run(program, [inputs[x] for x in taken], arrays, trace.given.step)
                if not trace.is_for_reading:
                    steps.allocate(program, run)
                self.script.work.append(run)
            for value, array in zip(given, arrays, strict=True):
                inputs.setdefault(value, Input(array))
            self.script.work += after
            self._last_inputs = taken

    def compile(self, compiler: Callable[[Any], Code]) -> Script:
        """`compiler` makes code of a program."""
        for step in [step for step in self.script.work if step.opcode == "run"]:
            program, offsets = step.detail
            code = compiler(program)
            step.detail = code.runner, offsets
            for update in self._updates:  # With any, there is just one program.
                self._try_in_place(step, code.executable, update)
        return self.script

    def _try_in_place(self, run: Step, executable: _native.Executable, update: Update) -> None:
        if update.result not in run.operands:  # It is late.
            return
        count = len(self._last_inputs)
        output = run.operands.index(update.result, count) - count
        if update.parameter in self._last_inputs:
            position = self._last_inputs.index(update.parameter)
            is_safe = update.is_whole and executable.may_overwrite(output, position)
        else:
            is_safe = not self._has_checks
        if is_safe:
            run.operands = tuple([update.target if x is update.result else x for x in run.operands])
            self.script.effects.remove(update.store)

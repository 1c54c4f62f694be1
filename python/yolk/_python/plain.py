"""Real objects for the stand-ins that a function still holds when it has to go on plainly."""

import functools
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk import _native
from yolk._call import layout, steps
from yolk._call.steps import Step
from yolk._python.builder import Builder, Outputs
from yolk._python.values import ATOMS, Ref, holds, is_stand_in
from yolk._trace.trace import ARRAYS, Trace, activated

_CERTAINLY_REAL = ATOMS | {np.ndarray, list, dict}
_LONG_TUPLE = 32


def _evaluate(step: Step) -> Any:
    """The step becomes a constant, so that its object lives as long as whatever holds the step."""
    if step.opcode != "constant":
        operands = list(map(_evaluate, step.operands))
        step.become(steps.constant(_native.evaluate(step.opcode, operands, step.detail)))
    return step.detail[0]


class _Immediate(Outputs):
    """Computes each array at once."""

    def __init__(self, trace: Trace, compiler: Callable[[Any], Any]) -> None:
        super().__init__(trace)
        self._compiler = compiler

    def array(self, value: int, order: layout.Dims | None = None) -> Step:
        trace, step = self.trace, super().array(value, order)
        value_in_order, _ = self.arrays.pop()
        whole = trace.segment.whole_arrays.get(value)
        if whole or trace.graph.level(value) < ARRAYS:
            elements = _evaluate(whole) if whole else trace.evaluate(value)
            order = step.detail[1]
            step.become(
                steps.constant(elements.transpose(order).copy().transpose(layout.inverse(order)))
            )
            return step
        given, inputs = (
            (*trace.segment.given, *trace.given.inputs),
            trace.inputs | trace.given.inputs,
        )
        ((program, taken, _),) = trace.graph.split([[value_in_order]], given)
        run = steps.run(
            self._compiler(program), [inputs[x] for x in taken], [step], trace.given.step
        )
        steps.allocate(program, run)
        _evaluate(run)
        return step


class _PlainBuilder(Builder):
    def __init__(self, outputs: Outputs, real: Callable[[Any], Any]) -> None:
        super().__init__(outputs)
        self._real = real

    def _code(self, x: Ref) -> Step:
        """Rewritten code works on real values too."""
        is_rewritten = x.kind in (types.FunctionType, types.GeneratorType)
        return steps.constant(x.contents if is_rewritten else map(self._real, x.contents))


class RealValues:
    """Call it with any value to get the real one. Requires that `take_over` has been called."""

    def __init__(self, trace: Trace, compiler: Callable[[Any], Any]) -> None:
        self._trace = trace
        self._outputs = functools.partial(_Immediate, trace, compiler)
        self._last_real: Any = None  # A long tuple is not searched at each use.

    def take_over(self) -> None:
        """At the start of a segment, when all that depends on an array is in real arrays."""
        samples = self._trace.segment.samples
        for step, real in samples.items():
            step.become(steps.constant(real))
        samples.clear()
        self._trace.script.inherited = ()
        self._trace.script.guards.clear()
        self._trace.left_to_python.clear()

    def __call__(self, x: Any) -> Any:
        if type(x) in _CERTAINLY_REAL or x is self._last_real:
            return x
        if not holds(x, is_stand_in):
            if type(x) is tuple and len(x) > _LONG_TUPLE:
                self._last_real = x
            return x
        with activated(self._trace):
            return _evaluate(_PlainBuilder(self._outputs(), self).build(x))

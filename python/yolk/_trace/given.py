"""The sizes that a call has before it computes anything, and the guards on them."""

import operator
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, Protocol

from yolk._call import steps, tunings
from yolk._call.extent import Extent, Size, evaluate, symbols_of
from yolk._call.history import Change, History
from yolk._call.steps import Input, Script, Step
from yolk._trace.journal import Journal

# Smaller sizes get code of their own, since they broadcast or have no elements.
_LEAST = 2
# No array is longer. A larger integer is fixed in the code.
_MOST = 1 << 40
# Code that is tuned for a few elements is slow for many, but not the other way round.
_LEAST_TYPICAL = 32
# Python's arithmetic becomes a polynomial up to these limits, within which none overflows.
_MAX_DEGREE, _MAX_COEFFICIENT, _MAX_DEPTH = 3, 1 << 30, 32

_POLYNOMIAL = (operator.add, operator.sub, operator.mul, operator.neg)
# By the names that the graph has for them.
_ARITHMETIC: dict[str, Callable[..., int]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "neg": operator.neg},
    **{"floor_divide": operator.floordiv, "mod": operator.mod, "minimum": min, "maximum": max},
}


class _Trace(Protocol):
    """What the sizes use of the trace that owns them."""

    graph: Any
    segment: Any
    journal: Journal
    inputs: dict[int, Input]
    is_for_reading: bool
    add: Callable[..., int]

    @property
    def script(self) -> Script: ...
    def peek(self, step: Step) -> Any: ...
    def fix(self, step: Step) -> Any: ...


class GivenSizes:
    """Each symbol here has a step that yields it, and a value in the call that is being traced.

    A question that no proof settles is answered from those values, under a guard.
    """

    def __init__(self, trace: _Trace, history: History | None, level: int) -> None:
        """With no `history`, nothing that changes becomes a symbol. They are inputs of `level`."""
        self._trace, self.history, self._level = trace, history, level
        self.inputs: dict[int, Input] = {}  # For the value that defines each symbol.
        self.is_general = False  # Whether the trace has taken something as changing.
        self._sources: dict[Size, Step] = {}
        self._samples: dict[Size, int] = {}
        self._changes: dict[Size | Step, Change] = {}  # Of symbols, and of integers that were read.
        self._extents: dict[Step, Extent] = {}
        self._steps: dict[Size, Step] = {}  # Those of this segment.
        self._late: set[Size] = set()
        self._guarded: set[tuple[Size, tuple[bool, ...]]] = set()
        self._segment = 0
        self._readings: Counter[Hashable] = Counter()
        trace.graph.decide_by(self._decide)

    def site(self, step: Step) -> Hashable:
        """Names the reading of a step for the history. Call it once for each."""
        self._readings[path := _path_of(step, _MAX_DEPTH // 4)] += 1
        return self._segment, path, self._readings[path]

    def has(self, *extents: Extent) -> bool:
        return all(x in self._samples or self._derive(x) for x in symbols_of(extents))

    def sample(self, extent: Extent) -> int:
        """Its value in this call, which is not guarded."""
        self.has(extent)
        return evaluate(extent, self._samples.__getitem__)

    def pin(self, extent: Extent) -> int:
        """Its value in this call, which becomes fixed in the code."""
        self._decide(True, extent, value := self.sample(extent))
        return value

    def step(self, extent: Extent) -> Step:
        """One that yields it as an `int`."""
        if type(extent) is not Size:
            return steps.constant(extent, str(extent))
        if extent not in self._steps:
            self.has(extent)
            self._steps[extent] = self._sources.get(extent) or steps.size(extent, self.step)
            self._extents[self._steps[extent]] = extent
        return self._steps[extent]

    def value(self, step: Step) -> int | None:
        """The i64 that `step` yields, if that is a polynomial in the symbols that there are."""
        extent = self._polynomial(step, self._extents.get)
        return self._trace.add("size", extent) if type(extent) is Size else None

    def extent(self, step: Step) -> Extent:
        """For the `int` that `step` yields. It gets a symbol if it is seen to change."""
        return self._polynomial(step, self._integer)

    def expect_change(self, step: Step, change: Change) -> None:
        """Of an integer, which gets a symbol only if it is used as a size."""
        self._changes[step], self.is_general = change, True

    def measure(self, step: Step, sample: int, change: Change | None) -> Extent:
        """For an extent or a stride. If that is constant, the caller must guard it."""
        if change is None or not _LEAST <= sample <= _MOST:
            return sample
        self.is_general = True
        for known, other in self._changes.items():
            is_equal = type(known) is Size and self._samples[known] == sample
            if is_equal and change.has_kept_pace_with(other):
                return known
        graph, typical = self._trace.graph, max(change.largest, sample, _LEAST_TYPICAL)
        self._trace.script.require("between", step, _LEAST, _MOST)
        value = graph.input("x", ((), "i64"), self._level)
        symbol: Size = graph.symbol(value, tunings.rounded(min(typical, _MOST)), _LEAST, "n")
        self._bind(symbol, step, sample)
        self._trace.inputs[value], self._changes[symbol] = self.inputs[value], change
        return symbol

    def carried(self) -> list[Step]:
        """What the next segment needs of this one."""
        return list(self._sources.values())

    def begin_segment(self, saved: dict[Size, Step]) -> None:
        """From now on it has those `saved` symbols too, which compiled code has found."""
        trace = self._trace
        self._segment += 1
        self._readings.clear()
        self._steps.clear()
        self._late.clear()
        for symbol, step in saved.items():
            self._bind(symbol, step, None if trace.is_for_reading else trace.peek(step))
        trace.inputs |= self.inputs

    def _bind(self, symbol: Size, step: Step, sample: int | None) -> None:
        self._sources[symbol], self._extents[step] = step, symbol
        self.inputs[self._trace.graph.definition(symbol)] = Input(step)
        if sample is not None:
            self._samples[symbol] = sample

    def _decide(self, is_equality: bool, a: Extent, b: Extent) -> bool | None:
        """Whether `a == b`, or else whether `a <= b`."""
        if not self.has(gap := b - a):
            return None
        sample = self.sample(gap)
        if is_equality:
            signs = sample != 0, sample == 0, sample != 0
        else:
            signs = sample < 0, sample >= 0, sample >= 0
        if type(gap) is Size and (gap, signs) not in self._guarded:
            self._guarded.add((gap, signs))
            self._trace.script.guards.append(steps.sign_test(gap, signs, self.step))
        return sample == 0 if is_equality else sample >= 0

    def _derive(self, symbol: Size) -> bool:
        """Take in a symbol such as `(n + 1) // 2`, if given sizes are all that it comes from."""
        if symbol not in self._late and symbol not in self._sources:
            if found := self._computed(self._trace.graph.definition(symbol)):
                self._bind(symbol, *found)
                return True
            self._late.add(symbol)
        return False

    def _computed(self, value: int) -> tuple[Step, int] | None:
        """A step for an integer scalar, and its sample."""
        graph = self._trace.graph
        if graph.level(value) > self._level and not self._segment:
            return None
        is_bound = value in self.inputs
        found = self._extents[self.inputs[value].step] if is_bound else graph.arithmetic(value)
        if type(found) is not tuple:
            is_given = found is not None and self.has(found)
            return (self.step(found), self.sample(found)) if is_given else None
        if (function := _ARITHMETIC.get(found[0])) is None:
            return None
        operands = list(filter(None, map(self._computed, found[1])))
        if len(operands) < len(found[1]):
            return None
        given, samples = zip(*operands, strict=True)
        if function in (operator.floordiv, operator.mod) and not samples[1]:
            return None
        spelling = f"{function.__name__}({steps.blanks(len(given))})"
        return steps.call(function, *given, spelling=spelling), function(*samples)

    def _polynomial(self, step: Step, leaf: Callable[[Step], Extent], depth: int = 0) -> Extent:
        """Sees through sums and products. It is None if `leaf` gives that for another step."""
        if step in self._extents:
            return self._extents[step]
        if step.opcode == "constant":
            return int(step.detail[0])
        if step in self._trace.segment.fixed:
            return int(self._trace.fix(step))
        function = step.detail[0] if step.opcode == "call" else None
        if (
            function not in _POLYNOMIAL
            or depth == _MAX_DEPTH
            or step in self._trace.script.inherited
        ):
            return leaf(step)
        operands = [self._polynomial(x, leaf, depth + 1) for x in step.operands]
        if None in operands:
            return None
        if all(map(_is_modest, operands)) and _is_modest(extent := function(*operands)):
            self._extents[step] = extent
            return extent
        return leaf(step)

    def _integer(self, step: Step) -> Extent:
        trace = self._trace
        sample = trace.peek(step)
        change = self._change_of(step, sample) if _LEAST <= abs(sample) <= _MOST else None
        if change is None:
            extent = int(trace.fix(step))
        else:
            source = step if sample > 0 else steps.call(operator.neg, step, spelling="(-{0})")
            extent = self.measure(source, abs(sample), change)
            if (shared := self._sources[extent]) is not source:
                gap = steps.call(operator.sub, source, shared, spelling="{0} - {1}")
                trace.script.require("between", gap, 0, 0)
            extent = extent if sample > 0 else -extent
        self._extents[step] = extent
        return extent

    def _change_of(self, step: Step, sample: int) -> Change | None:
        """None if the integer may well be the same at every call."""
        if step in self._changes:
            return self._changes[step]
        site, follows = self.site(step), self._follows_change(step, _MAX_DEPTH // 4)

        def question() -> Change | None:
            if (history := self.history) is None:
                return None
            is_changing = history.keeps_changing(("size", str(step)), sample) or follows
            return history.note(site, [sample], [is_changing])[0]

        return self._trace.journal.ask(question)

    def _follows_change(self, step: Step, depth: int) -> bool:
        if step in self._changes or type(self._extents.get(step)) is Size:
            return True
        is_derived = depth > 0 and step.opcode in ("call", "tuple", "element")
        return is_derived and any(self._follows_change(x, depth - 1) for x in step.operands)


def _path_of(step: Step, depth: int) -> Hashable:
    """How it is reached. A call's operands are left out: a trace may have fixed some."""
    if step.opcode in ("call", "outcome") or not depth:
        return step.spelling
    return step.spelling, *[_path_of(x, depth - 1) for x in step.operands]


def _is_modest(extent: Extent) -> bool:
    terms = extent.polynomial.terms() if type(extent) is Size else [(extent, ())]
    return all(abs(c) <= _MAX_COEFFICIENT and len(x) <= _MAX_DEGREE for c, x in terms)

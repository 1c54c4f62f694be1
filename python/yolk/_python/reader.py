"""Gives the function a value for each thing that it reads from outside, and guards the reading.

Arguments, globals, attributes, items and the results of host calls all come through `Reader.read`,
with the step by which a later call finds the same thing.
"""

import enum
import types
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from yolk._call import memory, steps
from yolk._call.history import Change, History
from yolk._call.pauses import Raised
from yolk._call.steps import Step
from yolk._python.values import (
    ATOMS,
    IMMUTABLE_TYPE,
    Ref,
    Unknown,
    is_fixed,
    is_named_tuple,
    is_stand_in,
)
from yolk._trace import buffers
from yolk._trace.array import fresh, unwrapped
from yolk._trace.number import Number, add_number
from yolk._trace.places import package_of
from yolk._trace.table import distribution_name
from yolk._trace.trace import ARRAYS, Trace, user_place

_PINNED = (
    *(type, types.ModuleType, enum.Enum, np.ufunc, type(np.sum), np.finfo, np.iinfo),
    *(types.MethodDescriptorType, types.WrapperDescriptorType, types.ClassMethodDescriptorType),
    *(types.MemberDescriptorType, types.GetSetDescriptorType, types.UnionType, types.GenericAlias),
    *(property, classmethod, staticmethod, types.CodeType),
)
# The classes of the functions of `scipy.fft`, and of the methods of random generators.
_LIBRARY_FUNCTIONS = ("_Function", "cython_function_or_method")
_GRID_MAKERS = (np.s_, np.index_exp, np.r_, np.c_, np.mgrid, np.ogrid)


class Form(enum.Enum):
    """How an object is stood in for. The comments say what a `Finding` then has as its detail."""

    SEEN = enum.auto()  # Its number among those that the segment has already seen.
    FIXED = enum.auto()  # The value.
    PINNED = enum.auto()  # The object.
    VARYING = enum.auto()  # None. It is a number or a string, of which only the class is guarded.
    ARRAY = enum.auto()  # Its description.
    TUPLE = enum.auto()  # Its length.
    SLICE = enum.auto()  # None.
    OBJECT = enum.auto()  # The element type, if it is an array of a kind that yolk lacks.
    RAISED = enum.auto()  # None. It is the outcome of a host call that failed.


class Finding(NamedTuple):
    form: Form
    kind: type
    detail: Any = None
    # Of an integer or a float, or of an array's extents and then its strides.
    changes: tuple[Change | None, ...] = ()


def _is_pinned(x: Any) -> bool:
    kind = type(x)
    if is_stand_in(x):  # Code that was not rewritten has stored it.
        return True
    if kind is types.FunctionType:
        return bool(package_of(x.__module__)) and "<locals>" not in x.__qualname__
    if kind is types.BuiltinFunctionType:
        return x.__self__ is None or isinstance(x.__self__, types.ModuleType | type)
    return (
        issubclass(kind, _PINNED)
        or kind is object
        or kind.__name__ == "_tuplegetter"
        or any(x is maker for maker in _GRID_MAKERS)
        or distribution_name(x) is not None
        or (kind.__name__ in _LIBRARY_FUNCTIONS and bool(package_of(x.__module__)))
    )


class Reader:
    """It serves one segment, since a host call may change whatever was read before."""

    def __init__(self, trace: Trace, history: History, seen: list[tuple[Any, Step]]) -> None:
        self._trace = trace
        self._history = history
        self.seen = seen  # The stand-ins for objects that have an identity, and their steps.
        self._ids: dict[int, int] = {}  # Their numbers by the id of the real object, when asked.
        self._num_indexed = 0
        self._memo: dict[Any, Any] = {}
        self._floats: dict[Step, Hashable] = {}  # With their sites in the history.

    def once(self, key: Any, make: Callable[[], Any]) -> Any:
        """What `make` gave when the segment first came here with that key."""
        if key not in self._memo:
            self._memo[key] = make()
        return self._memo[key]

    def constant(self, real: Any, spelling: str = "") -> Any:
        """For an object that is the same one at every call."""
        return self.once(id(real), lambda: (real, self.read(steps.constant(real, spelling))))[1]

    def ref(self, x: Any) -> Ref:
        """A `Ref` through which to look into `x`, which may be pinned."""
        if type(x) is Ref:
            return x
        step = steps.constant(x, getattr(x, "__name__", ""))
        return self.once((Ref, id(x)), lambda: Ref(type(x), step))  # type: ignore[no-any-return]

    def class_attribute(self, kind: type, name: str, after: type | None = None) -> Any:
        """What the class or a base defines, unbound, or MISSING. With `after`, as `super` looks."""

        def look_up() -> Any:
            order = kind.__mro__
            classes = order[order.index(after) + 1 :] if after else order
            step = steps.lookup(classes, name, f"{kind.__name__}.{name}")
            if kind.__flags__ & IMMUTABLE_TYPE:
                step = steps.constant(self._trace.sample(step), str(step))
            return self.read(step)

        return self.once((id(kind), name, id(after)), look_up)

    def read(self, step: Step, varies: bool = False, hint: Finding | None = None) -> Any:
        """The value for what `step` yields. With `varies`, it is expected to differ at each call.

        A trace that is only read knows no more of a host call's result than the `hint`.
        """
        trace = self._trace
        trace.inherit_origin(step)
        if trace.is_for_reading and not self._can_sample(step):
            if hint:
                return self.stand_in(hint, step, varies)
            trace.journal.track(unknown := Ref(Unknown, step))
            return unknown
        return self.stand_in(self.find(step, varies), step, varies)

    def find(self, step: Step, varies: bool) -> Finding:
        """The first half of `read`. `stand_in` is the second."""
        return self._trace.journal.ask(lambda: self._classify(step, varies))

    def note_pinned(self) -> None:
        """Tell the history on which of the floats that were read the segment's code depends."""
        fixed = self._trace.segment.fixed
        pending = [step for step, value in fixed.items() if isinstance(value, float | np.floating)]
        reached: set[Step] = set()
        while pending:
            if (step := pending.pop()) not in reached:
                reached.add(step)
                pending += step.operands if step.opcode in ("call", "tuple") else ()
        self._history.pinned |= {site for step, site in self._floats.items() if step in reached}

    def _can_sample(self, step: Step) -> bool:
        if step in self._trace.segment.samples:
            return True
        return step.opcode not in ("outcome", "empty") and all(map(self._can_sample, step.operands))

    def _classify(self, step: Step, varies: bool) -> Finding:
        real = self._trace.sample(step)
        kind, is_constant = type(real), step.opcode == "constant"
        if (number := self._number_of(real)) is not None:
            return Finding(Form.SEEN, kind, number)
        if kind in (np.float32, np.float64) or (kind is float and not is_constant):
            return Finding(Form.VARYING, kind, None, self._float_changes(step, real))
        if kind in (np.complex64, np.complex128) or (kind is complex and not is_constant):
            return Finding(Form.VARYING, kind)
        is_count = kind is int or (kind in ATOMS and issubclass(kind, np.integer))
        if (is_count or kind in (str, bytes)) and not is_constant:
            if varies:
                return Finding(Form.VARYING, kind)
            keeps_changing = self._history.keeps_changing(str(step), real)
            changes = self._note(step, [int(real)], [keeps_changing]) if is_count else ()
            if keeps_changing or any(changes):
                return Finding(Form.VARYING, kind, None, changes)
        if kind in ATOMS or issubclass(kind, np.dtype):
            return Finding(Form.FIXED, kind, real)
        if issubclass(kind, np.ndarray):
            array = memory.Description.of(real)
            if array.is_addressable:
                return Finding(Form.ARRAY, kind, array, self._array_changes(step, array))
            return Finding(Form.OBJECT, kind, real.dtype)
        if kind is tuple or (is_named_tuple(kind) and not getattr(real, "__dict__", None)):
            if is_constant and is_fixed(real):
                return Finding(Form.FIXED, kind, real)
            return Finding(Form.TUPLE, kind, len(real))
        if _is_pinned(real):
            return Finding(Form.PINNED, kind, real)
        return Finding({slice: Form.SLICE, Raised: Form.RAISED}.get(kind, Form.OBJECT), kind)

    def _note(
        self, step: Step, numbers: Sequence[float], are_changing: Sequence[bool]
    ) -> tuple[Change | None, ...]:
        given = self._trace.given
        return given.history.note(given.site(step), numbers, are_changing) if given.history else ()

    def _float_changes(self, step: Step, value: float) -> tuple[Change | None, ...]:
        """A float's change matters only if some code has depended on its value."""
        given = self._trace.given
        if given.history is None or step.opcode == "call" or value != value:
            return ()
        site = self._floats[step] = given.site(step)
        changes = given.history.note(site, [value])
        return changes if site in given.history.pinned else ()

    def _array_changes(self, step: Step, array: memory.Description) -> tuple[Change | None, ...]:
        given, view = self._trace.given, array.layout
        if (history := given.history) is None or not view.shape:
            return ()
        site, are_changing = given.site(step), []
        if "outcome" in (step.opcode, *[x.opcode for x in step.operands[:1]]):
            source = user_place(), str(step)  # A loop may make that host call many times.
            axes = enumerate(view.shape)
            are_changing = [history.keeps_changing((source, axis), n) for axis, n in axes]
        extents = history.note(site, view.shape, are_changing)
        if array.is_dense:
            return *extents, *[None] * len(extents)
        return *extents, *history.note((site, "strides"), view.strides)

    def _number_of(self, real: Any) -> int | None:
        samples = self._trace.segment.samples
        for number in range(self._num_indexed, len(self.seen)):
            if (step := self.seen[number][1]) in samples:
                self._ids.setdefault(id(samples[step]), number)
        self._num_indexed = len(self.seen)
        return self._ids.get(id(real))

    def stand_in(self, finding: Finding, step: Step, varies: bool) -> Any:
        script, (form, kind, detail, changes) = self._trace.script, finding
        if form is Form.SEEN:
            stand_in, first = self.seen[detail]
            if step.opcode != "constant" or first.opcode != "constant":
                script.require_of("same", (first, step))
            return stand_in
        if form is Form.PINNED:
            script.require("is", step, detail)
            return detail
        if form is Form.FIXED:
            return self._fixed(step, detail)
        if form is Form.TUPLE:
            script.require("length", step, kind, detail)
            parts = [self.read(steps.element(step, i), varies) for i in range(detail)]
            return tuple.__new__(kind, parts)
        if form is Form.ARRAY:
            if changes:
                extents, strides = changes[: len(detail.shape)], changes[len(detail.shape) :]
                detail = buffers.with_symbols(self._trace, step, detail, extents, strides)
            stand_in = buffers.read(self._trace, step, detail)
            stand_in.set_step(step)
        else:
            script.require("type", step, kind)
            if form is Form.VARYING:
                return self._varying(step, kind, *changes)
            if form is Form.SLICE:
                bounds = [steps.attribute(step, name) for name in ("start", "stop", "step")]
                return slice(*map(self.read, bounds))
            stand_in = Ref(kind, step)
            if detail is not None:
                stand_in.dtype = detail
                script.require("equal", steps.attribute(step, "dtype"), detail)
        self._trace.journal.track(stand_in)
        self.seen.append((stand_in, step))
        return stand_in

    def _fixed(self, step: Step, value: Any) -> Any:
        script = self._trace.script
        if step.opcode != "constant" and isinstance(value, np.inexact | range):
            # Two of these may be equal and still differ, as in the sign of a zero.
            script.require("type", step, type(value))
            script.require("equal", steps.call(repr, step, spelling="{0}"), repr(value))
        else:
            script.require("equal", step, value)
        return value

    def _varying(self, step: Step, kind: type, change: Change | None = None) -> Any:
        trace = self._trace
        if change and issubclass(kind, float | np.floating):
            # As an array's element, it is one that compiled code looks at, and no guard.
            trace.given.is_general, value = True, trace.add_number(step, np.dtype(kind), ARRAYS)
            return Number(value, kind) if kind is float else unwrapped(fresh(value))
        if change:
            trace.given.expect_change(step, change)
        if kind in (int, float, complex):
            return Number(None, kind, step)
        if kind in (str, bytes):
            stand_in: Any = Ref(kind, step)
        else:
            stand_in = unwrapped(fresh(add_number(step, np.dtype(kind))))
            stand_in.set_step(step)
        self._trace.journal.track(stand_in)
        return stand_in

"""The steps that make real objects of traced ones."""

import collections
import dataclasses
import itertools
import types
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from yolk._call import memory, steps
from yolk._call.steps import Step
from yolk._trace import layout
from yolk._trace.array import Array, Scalar, order_like
from yolk._trace.buffers import view_step
from yolk._trace.cell import Cell
from yolk._trace.fixed import is_fixed
from yolk._trace.foreign import Made
from yolk._trace.libraries import Routed
from yolk._trace.number import Number
from yolk._trace.objects import Mirror
from yolk._trace.opaque import Grown
from yolk._trace.selection import Selection
from yolk._trace.trace import Trace, give_up, package_of
from yolk._trace.traced import TEXT_MARK, Traced, is_real


class Outputs:
    """What one compiled part is to give."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.arrays: list[tuple[int, Step]] = []  # Each value, and the array that receives it.

    def array(self, value: int, order: layout.Dims | None = None, step: Step | None = None) -> Step:
        """A new array, whose axes lie in `order`. It fills in `step`, if that is given."""
        shape, name = self.trace.graph.type(value)
        if order is None or self.trace.is_for_reading:
            order = tuple(range(len(shape)))
        step = step or Step("to be filled")
        step.become(steps.empty(memory.DTYPES[name], shape, order))
        self.arrays.append((self.trace.add("transpose", value, order), step))
        return step


class Builder:
    """Builds objects that the caller keeps. Call `finish` after the last."""

    def __init__(self, outputs: Outputs) -> None:
        self._outputs, self._trace = outputs, outputs.trace
        self._built: dict[int, tuple[Any, Step]] = {}
        self._views: dict[Cell, list[tuple[Array, Step]]] = collections.defaultdict(list)

    def build(self, x: Any) -> Step:
        if (original := self._trace.originals.get(id(x))) is not None:
            return original.step
        if id(x) not in self._built:
            self._built[id(x)] = x, self._build(x)
        return self._built[id(x)][1]

    def contents(self, x: Any) -> Step:
        """A new list, set or dict with what this one holds."""
        if is_real(x, dict):
            parts = [self.build(part) for pair in x.items() for part in pair]
            pairs = ", ".join([f"{{{i}}}: {{{i + 1}}}" for i in range(0, len(parts), 2)])
            return steps.call(_dict, *parts, spelling=f"{{{{{pairs}}}}}")
        parts = list(map(self.build, x))
        listed = steps.call(_list, *parts, spelling=f"[{steps.blanks(len(parts))}]")
        return listed if type(x) is list else steps.call(type(x), listed, spelling="set({0})")

    def finish(self) -> None:
        """Views of one cell that overlap become views of one array."""
        for cell, views in self._views.items():
            spans = sorted([x.layout.bounds() for x, _ in views])
            is_shared = any(a[1] > b[0] for a, b in itertools.pairwise(spans))
            if not is_shared or self._trace.is_for_reading:
                for x, step in views:
                    self._fill(step, x)
                continue
            whole = self._outputs.array(cell.value, layout.axis_order(*cell.base[:2]))
            size = cell.dtype.itemsize
            for x, step in views:
                step.become(view_step(whole, x.layout, size, x.is_writeable))

    def _fill(self, step: Step, x: Array) -> None:
        order, is_sure = order_like(x)
        self._outputs.array(x.value, order if is_sure else None, step)

    def _array(self, x: Array) -> Step:
        buffers = self._trace.reader.buffers.by_cell
        if (buffer := buffers.get(x.cell)) is None and not buffers.keys().isdisjoint(
            x.cell.twins or ()
        ):
            give_up("returns an array that may or may not be a view of an argument")
        if buffer is not None and not self._trace.is_for_reading:
            return buffer.view(x.layout, x.is_writeable)
        self._views[x.cell].append((x, step := Step("to be filled")))
        return step

    def _selection(self, x: Selection) -> Step:
        x.refuse_length(x.place)

    def _made(self, x: Made) -> Step:
        return x.kept()

    def _other(self, x: Any) -> Step:
        give_up(f"returns a {type(x).__name__}")

    def _build(self, x: Any) -> Step:
        kind = type(x)
        if kind is Array:
            return self._array(x)
        if kind is Selection:
            return self._selection(x)
        if kind is Scalar and x.doubt and len(x.doubt.classes) == 1:
            (python_class,) = x.doubt.classes
            return steps.call(
                lambda value, is_pythons: python_class(value) if is_pythons else value,
                self.build(x.doubt.sure),
                self._outputs.array(x.doubt.condition.value),
                spelling=f"({python_class.__name__}({{0}}) if {{1}} else {{0}})",
            )
        if kind is Scalar:
            return steps.item(self._outputs.array(x.value), ())
        if kind is Number:
            return steps.call(np.ndarray.item, self._outputs.array(x.value), spelling="{0}.item()")
        if kind is str and TEXT_MARK.search(x):
            return self._text(x)
        if kind is tuple:
            return steps.pack(map(self.build, x))
        if is_fixed(x):
            return steps.constant(x, spelling_of(x))
        if kind is Grown:
            return x._step  # type: ignore[no-any-return]
        if issubclass(kind, Made):
            return self._made(x)
        if kind is Routed:
            return self.build(x.__wrapped__)
        if kind in (list, set, dict):
            return self.contents(x)
        if kind is collections.OrderedDict:
            return steps.call(kind, self.contents(x), spelling="collections.OrderedDict({0})")
        if kind is collections.defaultdict:
            made = self.build(x.default_factory), self.contents(x)
            return steps.call(kind, *made, spelling="collections.defaultdict({0}, {1})")
        if kind is slice:
            bounds = map(self.build, (x.start, x.stop, x.step))
            return steps.call(slice, *bounds, spelling="slice({0}, {1}, {2})")
        if kind is np.ndarray:
            return steps.call(np.copy, steps.constant(x.copy("K"), spelling_of(x)), spelling="{0}")
        if is_real(x, np.ufunc) or (is_real(x, type) and package_of(x.__module__)):
            return steps.constant(x, spelling_of(x))
        return self._instance(x)

    def _instance(self, x: Any) -> Step:
        original = self._trace.originals.get(id(type(x)))
        kind = type(x) if original is None else original.real
        name = steps.literally(kind.__name__)
        if is_real(x, tuple) and hasattr(kind, "_fields") and not getattr(x, "__dict__", None):
            if original is None and not package_of(kind.__module__):
                return self._other(x)
            fields = self.build(tuple(x))
            return steps.call(partial(tuple.__new__, kind), fields, spelling=f"{name}(*{{0}})")
        is_plain = kind is types.SimpleNamespace or (original and type(type(x)) is Mirror)
        if not is_plain or is_real(x, tuple):
            return self._other(x)
        is_record = dataclasses.is_dataclass(kind) or kind is types.SimpleNamespace
        spelling = f"{name}(**{{0}})" if is_record else ""
        return steps.call(partial(_instance, kind), self.contents(vars(x)), spelling=spelling)

    def _text(self, text: str) -> Step:
        """A string in which marks stand for the texts of traced values."""
        parts = []
        for i, part in enumerate(TEXT_MARK.split(text)):
            if i % 2 == 0:
                parts.append(steps.constant(part, repr(part)))
                continue
            value, show, spelling = self._trace.texts[int(part)]
            self._trace.shown_texts.add(int(part))
            parts.append(steps.call(show, Lender(self._outputs).build(value), spelling=spelling))
        return steps.call("".join, steps.pack(parts), spelling="''.join({0})")


class Lender(Builder):
    """Builds the operands of a function, as they were when it was called."""

    def __init__(self, outputs: Outputs, may_borrow: bool = False) -> None:
        super().__init__(outputs)
        self._may_borrow = may_borrow

    def _array(self, x: Array) -> Step:
        if self._may_borrow and (step := self._trace.whole_arrays.get(x.value)):
            return step
        self._fill(step := Step("to be filled"), x)
        return step

    def _selection(self, x: Selection) -> Step:
        operands = self._array(x.mask), self._array(x.full), self.build(x.axis)
        return steps.call(np.compress, *operands, spelling="np.compress({0}, {1}, {2})")

    def _made(self, x: Made) -> Step:
        return x._step  # type: ignore[no-any-return]

    def _other(self, x: Any) -> Step:
        if is_real(x, Traced) or type(type(x)) is Mirror:
            give_up(f"passes a {type(x).__name__} to a library")
        return steps.constant(x, spelling_of(x))

    def call(self, function: Callable[..., Any], name: str, args: Any, kwargs: Any) -> Step:
        """`function` takes the arguments and the keywords. `name` is how source text calls it."""
        operands = [*map(self.build, args), *map(self.build, kwargs.values())]
        words = [f"{{{i}}}" for i in range(len(args))]
        words += [f"{key}={{{i}}}" for i, key in enumerate(kwargs, len(args))]
        callee = words.pop(0) + name if name.startswith(".") else name

        def run(*given: Any) -> Any:
            return function(given[:count], dict(zip(keys, given[count:], strict=True)))

        count, keys = len(args), tuple(kwargs)
        return steps.call(run, *operands, spelling=f"{callee}({', '.join(words)})")


def spelling_of(value: Any) -> str:
    """As source text, with NumPy imported as `np`."""
    if is_real(value, np.dtype):
        return f"np.dtype({value.name!r})"
    if is_real(value, np.ndarray | np.number | np.bool_):
        if value.size > 1 << 16:
            return ""
        made = f"np.array({spelling_of(value.tolist())}, {value.dtype.name!r})"
        return made if is_real(value, np.ndarray) else f"{made}[()]"
    if type(value) is list:
        return f"[{', '.join(map(spelling_of, value))}]"
    if type(value) is float and not np.isfinite(value):
        return repr(value).replace("inf", "np.inf").replace("nan", "np.nan")
    if name := getattr(value, "__name__", None):
        return f"np.{name}" if vars(np).get(name) is value else str(name)
    return repr(value)


def _list(*items: Any) -> list[Any]:
    return list(items)


def _dict(*parts: Any) -> dict[Any, Any]:
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _instance(kind: Any, attributes: dict[str, Any]) -> Any:
    base = types.SimpleNamespace if issubclass(kind, types.SimpleNamespace) else object
    instance = base.__new__(kind)
    for name, value in attributes.items():
        object.__setattr__(instance, name, value)
    return instance

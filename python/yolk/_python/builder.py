"""The steps that make real objects of stand-ins."""

import collections
import dataclasses
import functools
import itertools
import operator
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk import _native
from yolk._call import layout, memory, steps
from yolk._call.extent import Extent
from yolk._call.layout import Layout
from yolk._call.steps import Step
from yolk._python.control import results
from yolk._python.control.forms import Values
from yolk._python.control.lists import Grown
from yolk._python.values import Bound, Choice, Ref, has_parts, is_fixed
from yolk._trace import buffers, purity
from yolk._trace.array import Array, Scalar, as_class, order_like, tag_of
from yolk._trace.cell import VIEW_ADVICE, Buffer, Cell
from yolk._trace.number import Number
from yolk._trace.parts import PART_NAMES, PartCell
from yolk._trace.rows import RowCell, ShiftedCell
from yolk._trace.selection import Selection
from yolk._trace.trace import Trace, refuse
from yolk._trace.traced import Facet, is_real, read_only

# Past this many of Python's own operations, compiled code is the quicker way to a number.
_MAX_NUMBER_DEPTH = 32


class Outputs:
    """What one compiled part is to give."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.arrays: list[tuple[int, Step]] = []  # Each value, and the array that receives it.
        self._sizes: dict[Extent, Step] = {}

    def array(self, value: int, order: layout.Dims | None = None) -> Step:
        """A new array, whose axes lie in `order`."""
        shape, name = self.trace.graph.type(value)
        if order is None or self.trace.is_for_reading:
            order = tuple(range(len(shape)))
        step = steps.output(dtype := memory.DTYPES[name], order)
        self.arrays.append(
            (self.trace.graph.stored(self.trace.add("transpose", value, order)), step)
        )
        if self.trace.is_for_reading and memory.is_packed(dtype):
            spelling = f"np.ascontiguousarray({{0}}).view(np.{dtype.name})"
            return steps.call(
                np.asarray, step, spelling=spelling + "[..., 0]" * (dtype.kind == "c")
            )
        return step

    def size(self, extent: Extent) -> Step:
        """Yields it as an `int`."""
        if self.trace.given.has(extent):
            return self.trace.given.step(extent)
        if extent not in self._sizes:
            array = self.array(self.trace.add("size", extent))
            self._sizes[extent] = steps.call(np.ndarray.item, array, spelling="{0}.item()")
        return self._sizes[extent]


class Builder:
    """Builds objects that the function may go on using. What it builds has escaped."""

    def __init__(self, outputs: Outputs) -> None:
        self.outputs, self._trace = outputs, outputs.trace
        self.built: dict[int, tuple[Any, Step]] = {}  # By the stand-in's id.
        self._elements: dict[int, Step] = {}
        self._unfinished: set[int] = set()
        self._published: dict[Cell, Step] = {}  # With the new array for each.
        self._listed: Step | None = None

    def build(self, x: Any) -> Step:
        if id(x) not in self.built:
            if id(x) in self._unfinished:
                refuse("it hands out an object that holds itself")
            self._unfinished.add(id(x))
            self.built[id(x)] = x, self._build(x)
            self._unfinished.remove(id(x))
        return self.built[id(x)][1]

    def publish(self, cell: Cell) -> Step:
        """The real array behind a cell, which gets one if it has none."""
        if cell.buffer is None:
            if cell.has_twin:
                refuse(
                    "it hands out an array that may or may not be a view of another", VIEW_ADVICE
                )
            step = self.outputs.array(cell.value, layout.axis_order(*cell.base[:2]))
            self._published[cell] = step
            may_be_other = cell in self._trace.aliases and not self._trace.is_for_reading
            cell.buffer = Buffer(
                Step("to be filled") if may_be_other else step, buffers.describe(cell)
            )
        return cell.buffer.step

    def finish(self) -> None:
        """Call it last. Arrays that are one in some calls become one object in those."""
        trace, settled = self._trace, dict.fromkeys(self._trace.segment.buffers)
        for cell, step in self._published.items():
            assert cell.buffer is not None
            if cell.buffer.step is not step:
                for other in filter(settled.__contains__, trace.aliases.get(cell, ())):
                    step = self._or_alias(cell, other, step)
                cell.buffer.step.become(steps.element(steps.pack([step]), 0))
            settled[cell] = None
        if self._listed is not None:
            cells = [cell for cell in settled if cell.is_listed]
            parts = [x for cell in cells for x in (self._item(cell.identity), cell.buffer.step)]
            self._listed.become(steps.call(_dict, *parts, spelling="{{}}"))

    def _or_alias(self, cell: Cell, other: Cell, step: Step) -> Step:
        assert other.buffer is not None
        trace, is_same = self._trace, cell.is_same_as(other)
        # Whatever views the merged array, or reads it later, takes it to have no gaps.
        if cell.can_stand_for(other) and other.real_strides is None:
            return steps.call(_either, self._element(is_same), other.buffer.step, step)
        for view, start in [x for x in cell.starts.items() if x[0].source is other]:
            is_view = trace.add("map", "less_equal", (trace.integer(0), start))
            safe = Values([trace.add("map", "maximum", (trace.integer(0), start))])
            step = steps.call(_either, self._element(is_view), self._array(view.build(safe)), step)
            is_same = trace.add("map", "less", (is_view, is_same))  # It is the same in another way.
        trace.call_plainly_if(is_same)
        return step

    def _item(self, value: int) -> Step:
        return steps.call(np.ndarray.item, self._element(value), spelling="{0}.item()")

    def _build(self, x: Any) -> Step:
        if type(x) is Selection:
            x.pack()
        kind = type(x)
        if kind is Number:
            return self._number(x)
        if kind in (Array, Scalar, Ref):
            return x.step or self._escaped(x, self._stand_in(x))
        if kind is Choice:
            x.require_bound()
            options = steps.pack(map(self.build, x.options))
            return steps.call(operator.getitem, options, self.build(x.tag), spelling="{0}[{1}]")
        if kind is Bound:
            return self._method(x)
        if is_real(x, Facet):
            return steps.attribute(self.build(x.array), x.attribute)
        if is_fixed(x) or not has_parts(x):
            return steps.constant(x, spelling_of(x))
        if kind is slice:
            bounds = map(self.build, (x.start, x.stop, x.step))
            return steps.call(slice, *bounds, spelling="slice({0}, {1}, {2})")
        parts = steps.pack(map(self.build, x))
        if kind is tuple:
            return parts
        maker = functools.partial(tuple.__new__, kind)
        return steps.call(maker, parts, spelling=f"{kind.__name__}(*{{0}})")

    def _escaped(self, x: Any, step: Step) -> Step:
        if type(x) is Ref:
            x.step, x.contents = step, None
        else:
            vars(x)["step"] = step
        self._trace.journal.track(x)
        return step

    def _stand_in(self, x: Any) -> Step:
        if type(x) is Array:
            return self._array(x)
        if type(x) is Scalar:
            return self._scalar(x)
        return self._object(x)

    def _method(self, x: Bound) -> Step:
        function, owner = self.build(x.function), self.build(x.owner)
        name = steps.literally(str(function).rpartition(".")[2])
        if isinstance(x.function, types.MethodDescriptorType | types.WrapperDescriptorType):
            return steps.call(x.function.__get__, owner, spelling=f"{{0}}.{name}")
        return steps.call(types.MethodType, function, owner, spelling=f"{{1}}.{name}")

    def _number(self, x: Number) -> Step:
        if x.step is not None and x.depth <= _MAX_NUMBER_DEPTH:
            return x.step
        return self._item(x.value)

    def _scalar(self, x: Scalar) -> Step:
        if x.doubt:
            classes = {tag_of(kind): kind for kind in x.doubt.classes}
            return steps.call(
                # A number on a path that the call has not taken has no tag.
                lambda value, tag: as_class(classes[tag], value) if tag in classes else value,
                self.build(x.doubt.sure),
                self._item(x.doubt.tag.value),
                spelling=f"{results.spelled_classes(x.doubt.classes)}[{{1}}]({{0}})",
            )
        return steps.item(self._element(x.value), ())

    def _element(self, value: int) -> Step:
        """An array with no axes, from which numbers are taken."""
        if value not in self._elements:
            self._elements[value] = self.outputs.array(value)
        return self._elements[value]

    def _copy(self, x: Any) -> Step:
        order, is_sure = order_like(x)
        return self.outputs.array(x.value, order if is_sure else None)

    def _array(self, x: Array) -> Step:
        cell = x.cell
        if isinstance(cell, RowCell):
            return self._row(x, cell)
        if isinstance(cell, ShiftedCell):
            return self._shifted(x, cell)
        if isinstance(cell, PartCell):
            whole = self._array(Array(cell.source, x.layout, x.is_writeable))
            return steps.attribute(whole, PART_NAMES[cell.index])
        is_new = cell.buffer is None or cell.is_merged
        whole = self.publish(cell)
        if is_new and x.layout == cell.base and x.is_writeable:
            return whole
        if self._trace.is_for_reading:
            return self._copy(x)
        real = buffers.real_layout(cell, x.layout)
        view = buffers.view_step(
            whole, real, cell.dtype.itemsize, x.is_writeable, self.outputs.size
        )
        return view if x.kind is np.ndarray else steps.call(_as_view_of, view, whole)

    def _row(self, x: Array, cell: RowCell) -> Step:
        operands = self.build(cell.parent), self.build(cell.key)
        row = steps.call(operator.getitem, *operands, spelling="{0}[{1}]")
        if x.layout == cell.base and x.is_writeable == cell.parent.is_writeable:
            return row
        viewer = functools.partial(_view_of_row, x.is_writeable)
        return steps.call(viewer, self._layout(cell.base), self._layout(x.layout), row)

    def _layout(self, view: Layout) -> Step:
        if not view.has_symbols:
            return steps.constant(view)
        shape, strides = (steps.pack(map(self.outputs.size, dims)) for dims in view[:2])
        return steps.call(Layout, shape, strides, self.outputs.size(view.offset))

    def _shifted(self, x: Array, cell: ShiftedCell) -> Step:
        everywhere = Array(cell.source, cell.unshifted(x.layout), x.is_writeable).of_class(x.kind)
        indices = [self._item(shift.index) for shift in cell.shifts]
        operands = self._array(everywhere), steps.pack([*indices, steps.constant(..., "...")])
        return steps.call(operator.getitem, *operands, spelling="{0}[{1}]")

    def _object(self, x: Ref) -> Step:
        kind, contents = x.kind, x.contents
        if x.is_copied:
            refuse("it hands out a container that another variable holds on some paths", "copy it")
        if type(contents) is Grown:
            self._listed = self._listed or Step("to be filled")
            return results.ListBuilder(self.outputs.array, self.build, self._listed).list_of(
                contents
            )
        if kind in (list, set):
            parts = list(map(self.build, contents))
            listed = _list_of(parts)
            return listed if kind is list else steps.call(set, listed, spelling="set({0})")
        if kind is functools.partial:
            function, args, keywords = contents
            operands = self.build(function), self.build(args), self._dict(keywords)
            return steps.call(_partial, *operands, spelling="functools.partial({0}, *{1}, **{2})")
        if kind is super:
            return steps.call(super, *map(self.build, contents), spelling="super({0}, {1})")
        if type(contents) is Bound:  # A view of a dict.
            return steps.call(operator.call, self.build(contents), spelling="{0}()")
        if type(contents) is not dict:
            return self._code(x)
        if kind is dict:
            return self._dict(contents)
        is_record = dataclasses.is_dataclass(kind) or kind is types.SimpleNamespace
        spelling = f"{kind.__name__}(**{{0}})" if is_record else ""
        maker = functools.partial(_instance, kind)
        return steps.call(maker, self._dict(contents), spelling=spelling)

    def _dict(self, contents: dict[Any, Any]) -> Step:
        parts = [self.build(part) for pair in contents.items() for part in pair]
        pairs = ", ".join([f"{{{i}}}: {{{i + 1}}}" for i in range(0, len(parts), 2)])
        return steps.call(_dict, *parts, spelling=f"{{{{{pairs}}}}}")

    def _code(self, x: Ref) -> Step:
        """For a function or an iterator, which has traced values inside it."""
        what = "a function" if x.kind is types.FunctionType else "an iterator"
        advice = "make a list of it" if what == "an iterator" else "compile that function instead"
        refuse(f"it hands {what} of its own to code that yolk does not compile", advice)


class ResultBuilder(Builder):
    """For the last segment, which need not make all of an array that is seen in part."""

    def __init__(self, outputs: Outputs) -> None:
        super().__init__(outputs)
        self._views: dict[Cell, list[tuple[Array, Step]]] = collections.defaultdict(list)
        self._is_finishing = False

    def finish(self) -> None:
        """Call it last. Views of one cell that may overlap become views of one array."""
        pending, self._views = self._views, {}
        self._is_finishing = True
        for root, views in pending.items():
            is_shared = _may_overlap([x for x, _ in views])
            others = self._trace.aliases.get(root, ())
            is_shared |= root.is_listed or any(x.buffer or x in pending for x in others)
            if not is_shared or self._trace.is_for_reading:
                for x, step in views:
                    self._become_copy(step, x)
                continue
            for x, step in views:
                self._become(step, super()._array(x))
        super().finish()

    def _array(self, x: Array) -> Step:
        root = x.cell.root
        if self._is_finishing or (root.buffer is not None and not self._trace.is_for_reading):
            return super()._array(x)
        if any(twin.buffer for twin in root.twins or ()):
            refuse("it returns an array that may or may not be a view of an argument", VIEW_ADVICE)
        self._views[root].append((x, step := Step("to be filled")))
        return step

    def _become_copy(self, step: Step, x: Array) -> None:
        copy = self._copy(x)
        if not x.is_writeable and not self._trace.is_for_reading:
            step.become(steps.call(read_only, copy))
            return
        step.become(copy)
        if self.outputs.arrays[-1][1] is copy:
            self.outputs.arrays[-1] = self.outputs.arrays[-1][0], step

    def _become(self, step: Step, other: Step) -> None:
        step.become(steps.element(steps.pack([other]), 0))


class Lender(Builder):
    """Builds the operands of a pure function, which keeps none of them and writes to none."""

    def _build(self, x: Any) -> Step:
        if type(x) is Selection:
            x.pack()
        if type(x) is Array:
            return self._trace.segment.whole_arrays.get(x.value) or self._copy(x)
        if type(x) is Scalar:
            return self._stand_in(x)
        if type(x) is list:
            return _list_of(list(map(self.build, x)))
        return super()._build(x)


def call_step(
    opcode: str,
    function: Callable[..., Any],
    callee: str,
    operands: list[Step],
    keys: tuple[str, ...],
) -> Step:
    """A call whose last operands are passed as the keywords `keys`. `callee` is its spelling."""
    count = len(operands) - len(keys)
    words = [f"{{{i}}}" for i in range(count)]
    words += [f"{key}={{{i}}}" for i, key in enumerate(keys, count)]
    return Step(opcode, tuple(operands), (function,), f"{callee}({', '.join(words)})")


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
    if type(value) is tuple:
        return f"({', '.join(map(spelling_of, value))}{',' * (len(value) == 1)})"
    if type(value) is float and not np.isfinite(value):
        return repr(value).replace("inf", "np.inf").replace("nan", "np.nan")
    if type(value) is complex:
        return f"complex({spelling_of(value.real)}, {spelling_of(value.imag)})"
    if callable(value):
        return purity.name_of(value)
    return repr(value) if is_fixed(value) else getattr(value, "__name__", "")


def _may_overlap(views: list[Array]) -> bool:
    """Of one cell."""
    if any(x.cell is not x.cell.root or x.layout.has_symbols for x in views):
        return len(views) > 1
    spans = [x.layout.bounds() for x in views]
    return any(a[1] > b[0] for a, b in itertools.pairwise(sorted(spans)))


def _either(test: Any, value: Any, otherwise: Any) -> Any:
    return value if test else otherwise


def _list_of(parts: list[Step]) -> Step:
    return steps.call(lambda *items: list(items), *parts, spelling=f"[{steps.blanks(len(parts))}]")


def _as_view_of(view: memory.Array, whole: Any) -> Any:
    """With the class of `whole`, so that a view of a mapped file knows that file."""
    view = view.view(type(whole))
    view.__array_finalize__(whole)
    return view


def _view_of_row(is_writeable: bool, base: Layout, view: Layout, row: memory.Array) -> Any:
    real = layout.relocated(base, row.strides, view) if 0 not in view.shape else view
    assert real is not None
    return _native.evaluate("view", [row], (*real, is_writeable))


def _partial(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    return functools.partial(function, *args, **keywords)


def _dict(*parts: Any) -> dict[Any, Any]:
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _instance(kind: Any, attributes: dict[str, Any]) -> Any:
    instance = kind.__new__(kind)
    for name, value in attributes.items():
        object.__setattr__(instance, name, value)
    return instance

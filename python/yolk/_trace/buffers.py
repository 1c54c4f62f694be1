"""The cells that stand for real arrays: how they are read, and how they are viewed."""

from yolk._call import boxes, layout, memory, steps
from yolk._call.extent import Extent, at_most, has_symbols
from yolk._call.history import Change
from yolk._call.layout import Layout
from yolk._call.memory import Description
from yolk._call.steps import Input, Source, Step
from yolk._trace.array import Array
from yolk._trace.cell import Buffer, Cell, overlaps
from yolk._trace.trace import ARRAYS, Flush, Trace, refuse

Changes = tuple[Change | None, ...]  # For each axis.


def with_symbols(
    trace: Trace, step: Step, array: Description, extents: Changes, strides: Changes
) -> Description:
    """With a symbol for each extent and each stride that has changed."""
    view, measure = array.layout, trace.given.measure
    moving = [axis for axis, n in enumerate(view.shape) if n > 1 and view.strides[axis]]
    if not any((*extents, *strides)) or _overlaps_itself(view, moving):
        return array
    axes = enumerate(zip(view.shape, extents, strict=True))
    shape = tuple([measure(steps.extent(step, axis), n, change) for axis, (n, change) in axes])
    if array.is_dense:
        return (
            array.with_shape(shape, layout.axis_order(*view[:2])) if has_symbols(shape) else array
        )
    # From the innermost axis, where a stride may follow from the extents inside it.
    found, span, size = list(array.strides), 1, array.dtype.itemsize
    run: tuple[int, Extent] = 1, 1
    for axis in sorted(moving, key=lambda axis: abs(view.strides[axis])):
        sample, sign = abs(view.strides[axis]), 1 if view.strides[axis] > 0 else -1
        if strides[axis] and sample == run[0]:
            stride = run[1]
        else:
            stride = measure(steps.stride(step, axis, sign * size), sample, strides[axis])
        at_most(span, stride)  # For its guard: no two elements are in one place.
        found[axis], span = sign * size * stride, span + (shape[axis] - 1) * stride
        run = sample * view.shape[axis], stride * shape[axis]
    return array._replace(shape=shape, strides=tuple(found))


def _overlaps_itself(view: Layout, moving: list[int]) -> bool:
    """As sliding windows do. A broadcast does not count."""
    shape, strides = (layout.permute(dims, moving) for dims in view[:2])
    return Layout(shape, strides, 0).may_repeat()


def read(trace: Trace, step: Step, array: Description) -> Array:
    """The stand-in for an addressable array that the segment has not seen yet."""
    buffer, others = Buffer(step, array), trace.segment.buffers
    if overlaps(trace, buffer, [cell for cell in others if cell.buffer.is_written]):
        raise Flush
    if trace.variables and overlaps(trace, buffer, [x for x in others if trace.varies(x.value)]):
        refuse("it reads a differentiated array through a view that a library has made")
    view = array.layout
    order = layout.axis_order(*view[:2])
    cell = Cell(None, array.dtype, layout.dense(view.shape, order))
    if not layout.is_dense(view.shape, view.strides, order):
        cell.real_strides = view.strides
    cell.buffer, cell.birth = buffer, 0
    load(cell)
    return Array(cell, cell.base, array.is_writeable).of_class(array.kind)


def load(cell: Cell) -> None:
    """Give a cell the value that its real array has when the segment starts."""
    assert cell.buffer is not None
    trace, step, array = cell.trace, cell.buffer.step, cell.buffer.array
    trace.script.require_like(step, array, trace.given.step)
    name, source = str(step) if trace.is_for_reading else "", Input(step, array.extent[0])
    parameter, value = trace.add_input(name, source, array.dtype, array.layout, ARRAYS)
    cell.buffer = Buffer(step, array, parameter)
    cell.reset(value)
    trace.segment.buffers.append(cell)
    trace.segment.whole_arrays[value] = step


def describe(cell: Cell) -> Description:
    """Of a new array that is laid out as the cell is."""
    strides = tuple([stride * cell.dtype.itemsize for stride in cell.base.strides])
    return Description(memory.PLAIN_CLASSES[0], cell.dtype, cell.base.shape, strides)


def real_layout(cell: Cell, view: Layout) -> Layout | None:
    """Where a view lies in the real array, from its first element; unless no strides give that."""
    if not cell.real_strides or 0 in view.shape:
        return view
    if view == cell.base:
        return view._replace(strides=cell.real_strides)
    finder = boxes if view.has_symbols or cell.base.has_symbols else layout
    return finder.relocated(cell.base, cell.real_strides, view)  # type: ignore[no-any-return]


def view_step(
    array: Step, view: Layout | None, size: int, is_writeable: bool, source: Source
) -> Step:
    """`view` counts elements of `size` bytes from the first of the array."""
    if view is None:
        refuse("it hands out a view of a strided array that yolk cannot express")
    strides = tuple([stride * size for stride in view.strides])
    return steps.view(array, Layout(view.shape, strides, view.offset * size), is_writeable, source)


def require_apart(trace: Trace) -> None:
    """Guard that written arrays overlap others only where the trace has allowed for it."""
    buffers: list[Buffer] = [cell.buffer for cell in trace.segment.buffers]
    for is_shared in (False, True) if len(buffers) > 1 else ():
        chosen = [x.is_written and x.is_shared == is_shared for x in buffers]
        if any(chosen):
            arrays = {x.step: (x.array, flag) for x, flag in zip(buffers, chosen, strict=True)}
            trace.script.require_apart(arrays, not is_shared, trace.given.step)

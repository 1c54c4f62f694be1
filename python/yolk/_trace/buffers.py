"""The cells that stand for real arrays: how they are read, and how they are viewed."""

from functools import partial

from yolk._call import layout, memory, steps
from yolk._call.layout import Layout
from yolk._call.memory import Description
from yolk._call.steps import Input, Step
from yolk._trace.array import Array
from yolk._trace.cell import Buffer, Cell, overlaps
from yolk._trace.trace import ARRAYS, Flush, Trace, refuse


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
    trace.script.require_like(step, array)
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
    return layout.relocated(cell.base, cell.real_strides, view)


def view_step(array: Step, view: Layout | None, size: int, is_writeable: bool) -> Step:
    """`view` counts elements of `size` bytes from the first of the array."""
    if view is None:
        refuse("it hands out a view of a strided array that yolk cannot express")
    strides = tuple([stride * size for stride in view.strides])
    viewer = partial(memory.view_of, view.shape, strides, view.offset * size, is_writeable)
    return steps.call(viewer, array)


def require_apart(trace: Trace) -> None:
    """Guard that written arrays overlap others only where the trace has allowed for it."""
    buffers: list[Buffer] = [cell.buffer for cell in trace.segment.buffers]
    operands = [buffer.step for buffer in buffers]
    for is_shared in (False, True) if len(buffers) > 1 else ():
        chosen = [x.is_written and x.is_shared == is_shared for x in buffers]
        if any(chosen):
            extents = [(*x.array.extent, flag) for x, flag in zip(buffers, chosen, strict=True)]
            trace.script.require_of("apart", operands, extents, not is_shared)

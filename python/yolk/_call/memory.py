"""How compiled code reads an array where it lies."""

from typing import Any

import numpy as np

from yolk import _native
from yolk._trace import layout
from yolk._trace.layout import Layout

Array = np.ndarray[Any, Any]
DType = np.dtype[Any]

# The element types that compiled code has, and yolk's names for them.
TYPE_NAMES: dict[np.dtype[Any], str] = {
    np.dtype(code): "bool" if code == "?" else f"{code[0]}{8 * int(code[1])}"
    for code in ("f4", "f8", "?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")
}
DTYPES = {name: dtype for dtype, name in TYPE_NAMES.items()}
# Any other subclass may be more than its memory.
PLAIN_CLASSES = (np.ndarray, np.memmap)


def is_addressable(array: Array) -> bool:
    return type(array) in PLAIN_CLASSES and array.dtype in TYPE_NAMES and array.flags.aligned


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def extent_of(array: Array) -> tuple[int, int]:
    """Where an array's memory begins and ends, in bytes from its first element."""
    low, high = Layout(array.shape, array.strides, 0).bounds()
    return low, high + (array.itemsize - 1) * (low < high)


def layout_of(array: Array) -> Layout:
    """Of an addressable array, with offset 0 at its lowest address."""
    strides = tuple([stride // array.itemsize for stride in array.strides])
    return Layout(array.shape, strides, -Layout(array.shape, strides, 0).bounds()[0])


def add_input(
    graph: _native.Graph, name: str, dtype: np.dtype[Any], view: Layout, level: int
) -> tuple[int, int]:
    """Add a parameter for the memory that `view` spans. Return it, and the array's value."""
    type_name = TYPE_NAMES[dtype]
    order = layout.axis_order(view.shape, view.strides)
    if not layout.is_dense(view.shape, view.strides, order):
        memory = graph.input(name, ((view.bounds()[1],), type_name), level)
        return memory, graph.add("restride", memory, *view)
    memory = graph.input(name, (layout.permute(view.shape, order), type_name), level)
    return memory, graph.add("transpose", memory, layout.inverse(order))


def view_of(
    shape: layout.Dims, strides: layout.Dims, offset: int, is_writeable: bool, array: Array
) -> Array:
    """Another view of the memory around `array`. Strides and offset are in bytes."""
    place = {
        "shape": shape,
        "strides": strides,
        "data": (address_of(array) + offset, not is_writeable),
    }
    return np.asarray(_Memory(array.__array_interface__ | place, array))


class _Memory:
    def __init__(self, interface: dict[str, Any], owner: Array) -> None:
        self.__array_interface__ = interface
        self.owner = owner

"""How compiled code reads an array where it lies."""

from typing import Any, NamedTuple

import numpy as np

from yolk._call import layout
from yolk._call.extent import Extent
from yolk._call.layout import Dims, Layout

Array = np.ndarray[Any, Any]
DType = np.dtype[Any]

# The element types that a trace has, and yolk's names for them. The IR lacks the last three.
TYPE_NAMES: dict[np.dtype[Any], str] = {
    np.dtype(code): "bool" if code == "?" else f"{code[0]}{8 * int(code[1:])}"
    for code in ("f4", "f8", "?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "c8", "c16")
}
DTYPES = {name: dtype for dtype, name in TYPE_NAMES.items()}
# Any other subclass may be more than its memory.
PLAIN_CLASSES = (np.ndarray, np.memmap)
# NumPy's flags of an array.
_ALIGNED, _WRITEABLE = 0x100, 0x400


class Description(NamedTuple):
    """All that compiled code assumes of an array. Its extents and strides may have symbols."""

    kind: type
    dtype: DType
    shape: Dims
    strides: Dims  # In bytes.
    flags: int = _ALIGNED | _WRITEABLE

    @staticmethod
    def of(array: Array) -> "Description":
        flags = _ALIGNED * array.flags.aligned | _WRITEABLE * array.flags.writeable
        return Description(type(array), array.dtype, array.shape, array.strides, flags)

    def with_shape(self, shape: Dims, order: Dims | None) -> "Description":
        """Of a dense array whose axes lie in `order`."""
        strides = layout.dense(shape, order).strides
        return self._replace(shape=shape, strides=tuple([x * self.dtype.itemsize for x in strides]))

    @property
    def is_dense(self) -> bool:
        shape, strides, _ = self.layout
        return layout.is_dense(shape, strides, layout.axis_order(shape, strides))

    @property
    def is_addressable(self) -> bool:
        is_aligned = bool(self.flags & _ALIGNED)
        if self.dtype.kind == "c":  # NumPy aligns only their parts.
            is_aligned &= not any(stride % self.dtype.itemsize for stride in self.strides)
        return self.kind in PLAIN_CLASSES and self.dtype in TYPE_NAMES and is_aligned

    @property
    def is_writeable(self) -> bool:
        return bool(self.flags & _WRITEABLE)

    @property
    def extent(self) -> tuple[Extent, Extent]:
        """Where its memory begins and ends, in bytes from its first element."""
        low, high = Layout(self.shape, self.strides, 0).bounds()
        return low, high + (self.dtype.itemsize - 1) * (0 not in self.shape)

    @property
    def layout(self) -> Layout:
        """Of an addressable array, with offset 0 at its lowest address."""
        strides = tuple([stride // self.dtype.itemsize for stride in self.strides])
        return Layout(self.shape, strides, -Layout(self.shape, strides, 0).bounds()[0])


def is_packed(dtype: DType) -> bool:
    """Whether the IR lacks it. See `yolk._trace.graph`."""
    return dtype.kind == "c" or dtype == np.float16


def stored_type(shape: Dims, dtype: DType) -> tuple[Dims, str]:
    """The type of the IR that has the same bytes."""
    if dtype.kind == "c":
        return (*shape, 2), f"f{4 * dtype.itemsize}"
    return shape, "u16" if dtype == np.float16 else TYPE_NAMES[dtype]


def add_input(graph: Any, name: str, dtype: DType, view: Layout, level: int) -> tuple[int, int]:
    """Add a parameter for the memory that `view` spans. Return it, and the array's value."""
    order = layout.axis_order(view.shape, view.strides)
    is_dense = layout.is_dense(view.shape, view.strides, order)
    shape = layout.permute(view.shape, order) if is_dense else (view.bounds()[1],)
    memory = value = graph.input(name, stored_type(shape, dtype), level)
    if is_packed(dtype):
        value = graph.loaded(memory, TYPE_NAMES[dtype])
    if not is_dense:
        return memory, graph.add("restride", value, *view)
    return memory, graph.add("transpose", value, layout.inverse(order))

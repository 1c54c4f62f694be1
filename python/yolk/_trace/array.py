"""Stand-ins for NumPy's arrays and scalars: a cell, and a view of it."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from yolk._call import layout, memory
from yolk._call.extent import Extent, Size, may_be_long
from yolk._call.layout import Dims, Layout
from yolk._call.steps import Step
from yolk._trace.cell import Cell, Touched
from yolk._trace.number import Number, number_of
from yolk._trace.table import Declined, Handlers
from yolk._trace.trace import ARRAYS, KNOWN, current, type_name
from yolk._trace.traced import ARITHMETIC, Traced, any_traced, is_real

DType = np.dtype[Any]


class Shaped(Traced):
    """What arrays and scalars share."""

    # Reads the value in a better way than the strides would, as of a diagonal.
    reader: Callable[[], int] | None = None
    step: Step | None = None  # Yields the very object, if it has one that Python has seen.
    kind: type = np.ndarray  # The class of its views, which may be `np.memmap`.
    _version = -1

    def __init__(self, cell: Cell, view: Layout, is_writeable: bool = True) -> None:
        self.__dict__.update(cell=cell, layout=view, is_writeable=is_writeable)
        cell.trace.note_new(self)
        if view is not cell.base and cell.is_ragged(view):  # A host call must keep its sizes.
            cell.trace.journal.track(self)

    cell: Cell
    layout: Layout
    is_writeable: bool

    @property
    def value(self) -> int:
        """Its present value in the graph."""
        cell, own = self.cell, self.__dict__
        if self._version != cell.version or cell.trace is not current():
            own["_value"] = self.reader() if self.reader else cell.read(self.layout)
            own["_version"] = cell.version
        value: int = own["_value"]
        return value

    @property
    def shape(self) -> Dims:
        return self.layout.shape

    @property
    def ndim(self) -> int:
        return len(self.layout.shape)

    @property
    def size(self) -> Extent:
        return math.prod(self.layout.shape)

    @property
    def dtype(self) -> DType:
        return self.cell.dtype

    @property
    def level(self) -> int:
        return KNOWN if self.is_known else self.cell.trace.graph.level(self.value)

    @property
    def is_known(self) -> bool:
        return self.cell.is_known and not self.layout.has_symbols

    @property
    def is_at_hand(self) -> bool:
        """Whether `real_value` takes little work."""
        return self.cell.is_at_hand and not self.layout.has_symbols

    def real_value(self) -> Any:
        if self.is_known:
            return self.cell.elements(self.layout)
        return self.cell.trace.evaluate(self.value)

    def real_strides(self) -> Dims | None:
        """The strides that NumPy would give it, in elements, if that is sure."""
        return self.cell.real_strides_of(self.layout)

    def viewed(self, view: Layout, is_writeable: bool = True) -> "Array":
        return Array(self.cell, view, is_writeable and self.is_writeable).of_class(self.kind)

    def __getitem__(self, key: Any) -> Any:
        return Handlers.get_item(self, key)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(self.__class__, name):
            raise AttributeError(f"{self.__class__.__name__!r} object has no attribute {name!r}")
        return Handlers.method(self, name)

    def set_step(self, step: Step) -> None:
        self.__dict__["step"] = step

    def __setattr__(self, name: str, value: Any) -> None:
        Handlers.method(self, f"set_{name}")(value)

    def __array_namespace__(self, api_version: str | None = None) -> Any:
        return np


class Doubt(NamedTuple):
    """Of a number whose class only the call knows, as that of `total` after `total = 0`."""

    sure: "Scalar"  # The same number, in a type that holds it whichever class it has.
    classes: frozenset[type]  # Of Python's, and at most one of NumPy's.
    tag: "Scalar"  # The `tag_of` its class.

    def has_class(self, first: type, *others: type) -> int:
        """A boolean value."""
        add = current().add
        found = add("map", "equal", (self.tag.value, current().integer(tag_of(first))))
        return add("map", "bitwise_or", (found, self.has_class(*others))) if others else found

    def require_class(self, *kinds: type) -> None:
        """Have a call run plainly unless it has one of these."""
        if others := sorted(self.classes - set(kinds), key=tag_of):
            current().call_plainly_if(self.has_class(*others))


def tag_of(kind: type) -> int:
    return {bool: 1, int: 2, float: 3, complex: 4}.get(kind, 0)


def as_class(kind: type, number: Any) -> Any:
    """A real number, from the wider type in which compiled code has held it."""
    return kind(number if issubclass(kind, complex | np.complexfloating) else number.real)


class Scalar(Shaped):
    """Such as `np.float64`. It has a cell of its own."""

    doubt: Doubt | None = None

    def doubted(self, classes: frozenset[type], tag: int) -> "Scalar":
        """To read the result's `value` is to have a call run plainly unless it has this class."""
        other = Scalar(self.cell, self.layout, False)
        other.__dict__.update(doubt=Doubt(self, classes, unwrapped(fresh(tag))))
        return other

    @property
    def value(self) -> int:
        if self.doubt:
            self.doubt.require_class(self.dtype.type)
        return super().value

    @property
    def level(self) -> int:
        return (
            max(self.doubt.sure.level, self.doubt.tag.level, ARRAYS)
            if self.doubt
            else super().level
        )

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self.dtype.type

    def real_value(self) -> Any:
        return super().real_value()[()]

    def operate(self, ufunc: np.ufunc, *operands: Any) -> Any:
        repeats = ufunc is np.multiply and self.dtype.kind in "iu"
        if repeats and any(type(operand) in (list, tuple, str) for operand in operands):
            return NotImplemented
        return super().operate(ufunc, *operands)

    def __hash__(self) -> int:
        return hash(self._looked_at())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self.item()) if digits is None else np.round(self, digits)

    def __copy__(self) -> "Scalar":
        return self

    def __deepcopy__(self, _: object) -> "Scalar":
        return self

    __iter__ = None


class Array(Shaped):
    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self.kind

    def of_class(self, kind: type) -> "Array":
        self.__dict__["kind"] = kind
        return self

    def snapshot(self) -> "Array":
        return self.copied(layout.axis_order(*self.layout[:2]))

    def copied(self, order: Dims | None = None, is_order_sure: bool = True) -> "Array":
        if self.is_known and self.is_at_hand and order is None:
            return adopt(self.real_value().copy())
        base = layout.dense(self.shape, order)
        return Array(Cell(self.value, self.dtype, base, is_order_sure), base)

    def store(self, value: int, touched: Touched = None) -> None:
        """Write a value of its shape and element type, which is as before unless `touched`."""
        self._check_writeable()
        self.cell.write(self.layout, value, touched)

    def store_where(self, mask: Any, source: Any) -> None:
        """`np.copyto(self, source, where=mask)`, for a source of its element type."""
        mask = as_array(np.broadcast_to(as_array(mask, bool), self.shape))
        new = fitted(as_array(np.where(mask, source, self)), self.shape)
        self.store(new, lambda: mask.value)

    def assign(self, source: Any) -> None:
        """`self[...] = source`."""
        self._check_writeable()
        if type(source) is Array and source.cell is self.cell and source.layout == self.layout:
            return
        source = coerced(source, self.dtype)
        is_known = self.is_known and source.is_at_hand
        if not (is_known and self.cell.try_write_known(self.layout, source.real_value())):
            self.store(fitted(source, self.shape))

    def _check_writeable(self) -> None:
        if not self.is_writeable:
            raise ValueError("assignment destination is read-only")

    def __setitem__(self, key: Any, source: Any) -> None:
        Handlers.set_item(self, key, source)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return operator.index(self.shape[0])

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, element: Any) -> bool:
        return bool(np.equal(self, element).any())

    def __bool__(self) -> bool:
        return bool(np.empty(min(self.size, 2))) if self.size > 1 else super().__bool__()

    def __copy__(self) -> Any:
        return self.copy("K")

    def __deepcopy__(self, _: object) -> Any:
        return self.copy("K")

    __hash__ = None  # type: ignore[assignment]


def define_in_place_operators(kind: type) -> None:
    def in_place(ufunc: np.ufunc) -> Callable[[Any, Any], Any]:
        return lambda self, other: Handlers.ufunc(
            ufunc, "operator", (self, other), {"out": (self,)}
        )

    for name, ufunc in ARITHMETIC.items():
        if ufunc.nout == 1:
            setattr(kind, f"__i{name}__", in_place(ufunc))


define_in_place_operators(Array)


def doubt_of(x: Any) -> Doubt | None:
    return x.doubt if type(x) is Scalar else None


def certain(x: Any) -> Any:
    """`x`, for a use in which the class of a scalar makes no difference."""
    return doubt.sure if (doubt := doubt_of(x)) else x


def as_strong(x: Any) -> Any:
    """`x`, for a use in which a `float` is as good as an `np.float64`, and so on."""
    if not (doubt := doubt_of(x)):
        return x
    doubt.require_class(*[kind for kind in doubt.classes if np.dtype(kind) == x.dtype])
    return doubt.sure


def fresh(value: int, order: Dims | None = None, is_order_sure: bool = True) -> Array:
    """A new array that holds `value`."""
    shape, name = current().graph.type(value)
    base = layout.dense(shape, order)
    is_order_sure = is_order_sure or layout.count_long(shape) < 2
    return Array(Cell(value, memory.DTYPES[name], base, is_order_sure), base)


def built(operation: str, *arguments: object) -> Array:
    """A new array from a row of python/native/operations.cc."""
    return fresh(current().add(operation, *arguments))


def unwrapped(array: Array) -> Any:
    """A scalar in the place of a new array with no axes, as NumPy's functions give."""
    return array if array.shape else Scalar(array.cell, array.layout, False)


def adopt(array: memory.Array) -> Array:
    """A new array with a copy of known elements."""
    cell = Cell.holding(array)
    return Array(cell, cell.base)


def as_array(source: Any, dtype: Any = None) -> Array:
    """`np.asarray`."""
    if type(source) is Array:
        array = source
    elif type(source) is Scalar:
        array = fresh(as_strong(source).value)
    elif type(source) is Number:
        array = fresh(source.value_as(np.dtype(dtype or source.kind)))
    elif type(source) is Size:
        return as_array(number_of(source), dtype)
    elif is_real(source, Traced):
        array = source.pack()
    elif is_real(source, (list, tuple)) and any_traced(source):
        parts = [as_array(part, dtype) for part in source]
        common = np.result_type(*{part.dtype for part in parts})
        array = built("stack", [cast(part, common) for part in parts], 0)
    else:
        check_plain(source)
        array = adopt(np.asarray(source, dtype))
    if dtype is None or array.dtype == dtype:
        return array
    return fresh(cast(array, np.dtype(dtype)), *order_like(array))


def check_plain(source: object) -> None:
    """Stop at an array whose class gives it another meaning."""
    if is_real(source, np.ndarray) and type(source) not in memory.PLAIN_CLASSES:
        raise Declined


def coerced(source: Any, dtype: DType) -> Array:
    """What an assignment makes of `source`."""
    source = certain(source)
    if dtype.kind in "iu" and type(source) is Scalar and source.dtype != dtype:
        # NumPy refuses a scalar that does not fit, though it wraps the elements of an array.
        source = source.item()
    return as_array(source, dtype)


def cast(array: Shaped, dtype: DType) -> int:
    value = array.value
    return value if array.dtype == dtype else current().add("cast", value, type_name(dtype))


def fitted(source: Array, shape: Dims) -> int:
    """The value of `source`, broadcast as an assignment does."""
    if source.shape == shape:
        return source.value
    add, extra = current().add, source.ndim - len(shape)
    value = add("reshape", source.value, source.shape[extra:]) if extra > 0 else source.value
    return add("broadcast_to", value, shape)


def order_like(array: Shaped) -> tuple[Dims | None, bool]:
    """The order of axes that NumPy calls "K", and whether that is sure."""
    if array.ndim < 2:
        return None, True
    strides = array.real_strides()
    repeats = any(
        may_be_long(n) and s == 0 for n, s in zip(array.shape, strides or (), strict=False)
    )
    order = layout.axis_order(array.shape, strides or array.layout.strides)
    return order, strides is not None and not repeats


def is_row_major(array: Shaped) -> bool:
    """Whether its strides are sure to fall from each axis to the next."""
    order, is_sure = order_like(array)
    return is_sure and order in (None, tuple(range(array.ndim)))

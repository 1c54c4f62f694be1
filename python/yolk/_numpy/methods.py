"""The methods and attributes of `ndarray`."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from yolk._call import layout
from yolk._call.extent import has_symbols
from yolk._numpy import dispatch, makers, views
from yolk._numpy.rehearsal import rehearse
from yolk._trace import integers
from yolk._trace.array import Array, Scalar, as_array, built, coerced
from yolk._trace.number import PYTHON_TYPES, Number
from yolk._trace.selection import Selection
from yolk._trace.table import Declined
from yolk._trace.trace import KNOWN, current, refuse
from yolk._trace.traced import Facet

# Each takes what NumPy's function of that name takes.
AS_FUNCTIONS = (
    *("argmax", "argmin", "argpartition", "argsort", "cumprod"),
    *("cumsum", "diagonal", "dot", "max", "mean", "min", "nonzero", "prod", "ptp", "ravel"),
    *("repeat", "round", "searchsorted", "squeeze", "std", "sum", "swapaxes", "take", "trace"),
    "var",
)
# An integer that changes between calls need not be fixed for these.
TAKING_SIZES = ("clip", "fill", "repeat", "reshape")
NOT_COMPILED = ("partition", "set_flat", "set_shape", "set_real", "set_imag")
# These take a shape or a position, or are assignments.
_NOT_REHEARSED = ("item", "reshape", "set_flat", "set_shape", "set_real", "set_imag")
_LONGEST_LIST = 256  # NumPy makes a longer one faster than compiled code gives its elements.


def look_up(x: Any, name: str) -> Any:
    """An attribute or a bound method. That which sets the attribute `a` is named `set_a`."""
    if name in ATTRIBUTES:
        return ATTRIBUTES[name](x)
    if name in METHODS or name in AS_FUNCTIONS:
        return functools.partial(_call, name, x)
    if name in ("base", "ctypes", "data"):
        refuse(f"it asks for an array's {name!r}, which depends on how it lies in memory")
    raise Declined


def _call(name: str, x: Any, /, *args: Any, **kwargs: Any) -> Any:
    # A method may lack a keyword of the function, or have its parameters in other places.
    is_usual = name in AS_FUNCTIONS and len(args) < 2 and set(kwargs) <= {"axis"}
    if not is_usual and name not in _NOT_REHEARSED:
        rehearse(lambda y, *rest, **named: getattr(y, name)(*rest, **named), (x, *args), kwargs)
    if name in METHODS:
        return METHODS[name](x, *args, **kwargs)
    return dispatch.call(getattr(np, name), (x, *args), kwargs)


def _one_or_all(values: tuple[Any, ...]) -> Any:
    return values[0] if len(values) == 1 else values


def _transpose(x: Any, *axes: Any) -> Any:
    if type(x) is Selection and not axes:
        return x.viewed_by(np.transpose, x.ndim - 1 - x.axis)
    return np.transpose(x, _one_or_all(axes) if axes else None)


def _copy(x: Any, order: str = "C") -> Any:
    return x if type(x) is Scalar else makers.copy(x, order)


def _flatten(x: Any, order: str = "C") -> Any:
    if order == "C" and type(x) is not Selection:
        return built("reshape", x.value, (-1,))
    return np.ravel(x, order).copy()  # type: ignore[call-overload]


def _item(x: Any, *index: Any) -> Any:
    if index:
        x = (
            x.flatten()[index[0]]
            if type(_one_or_all(index)) is not tuple
            else x[_one_or_all(index)]
        )
    x = as_array(x).reshape(())
    kind = PYTHON_TYPES[x.dtype.kind]
    if x.level == KNOWN:
        return x.real_value().item()
    if x.dtype == np.uint64:
        current().call_plainly_if(as_array(as_array(x, int) < 0).value)
    value = as_array(x, kind).value
    if kind is int and x.dtype.itemsize < 8:
        integers.note_bounds(value, np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
    return Number(value, kind)


def _to_list(x: Any) -> Any:
    if (x := as_array(x)).level == KNOWN:
        return x.real_value().tolist()
    if (has_symbols(x.shape) or x.size > _LONGEST_LIST) and not current().variables:
        raise Declined
    return [_to_list(as_array(row)) for row in x] if x.ndim else _item(x)


def _in_place(function: Callable[..., Any]) -> Callable[..., None]:
    def method(x: Any, *args: Any, **kwargs: Any) -> None:
        x[...] = function(x, *args, **kwargs)

    return method


def _truth_fold(function: Callable[..., Any]) -> Callable[..., Any]:
    """Unlike the function, the method has a `dtype`."""

    def method(
        x: Any, axis: Any = None, dtype: Any = None, out: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        return function(x, axis, out, *args, **kwargs)

    return method


def _view(x: Any, dtype: Any = np.ndarray) -> Any:
    if dtype is not np.ndarray and dtype != x.dtype:
        raise Declined
    return x[...]


def _set_shape(x: Any, shape: Any) -> None:
    reshaped = views.reshape(as_array(x), shape)
    if type(x) is not Array or reshaped.cell is not x.cell or x.step is not None:
        refuse("it sets the shape of an array")
    x.__dict__.update(layout=reshaped.layout, reader=None, _version=-1)


def _strides(x: Any) -> tuple[int, ...]:
    if (strides := as_array(x).real_strides()) is None:
        refuse("it asks how an array lies in memory", "copy that array with order='C' first")
    return tuple([int(stride) * x.dtype.itemsize for stride in strides])


class _Flags(Facet):
    attribute = "flags"

    def __getattr__(self, name: str) -> bool:
        x = self.array
        if name == "writeable":
            return bool(x.is_writeable)
        order = {"c_contiguous": "C", "contiguous": "C", "f_contiguous": "F"}.get(name)
        if order is None or (answer := views.is_contiguous(x, order)) is None:
            refuse("it asks how an array lies in memory", "copy that array with order='C' first")
        return answer

    def __getitem__(self, name: str) -> bool:
        return self.__getattr__(name.lower())

    def __setattr__(self, name: str, value: object) -> None:
        refuse("it sets an array's flags")


class _Flat(Facet):
    attribute = "flat"

    def __len__(self) -> int:
        return int(self.array.size)

    def __iter__(self) -> Iterator[Any]:
        return map(self.array.__getitem__, np.ndindex(self.array.shape))

    def __getitem__(self, key: Any) -> Any:
        return self.array.flatten()[key]

    def __setitem__(self, key: Any, source: Any) -> None:
        if (view := layout.reshaped(self.array.layout, (self.array.size,))) is not None:
            self.array.viewed(view)[key] = source
            return
        flat, touched = self.array.flatten(), makers.zeros(self.array.size, bool)
        flat[key], touched[key] = source, True
        self.array.store_where(touched.reshape(self.array.shape), flat.reshape(self.array.shape))


def _conjugate(x: Any) -> Any:
    return np.conjugate(x) if x.dtype.kind == "c" else x


ATTRIBUTES: dict[str, Callable[[Any], Any]] = {
    "T": _transpose,
    "mT": lambda x: np.swapaxes(x, -1, -2),
    "real": views.real,
    "imag": views.imag,
    "flat": lambda x: _Flat(as_array(x)),
    "flags": lambda x: _Flags(as_array(x)),
    "strides": _strides,
    "itemsize": lambda x: x.dtype.itemsize,
    "nbytes": lambda x: x.size * x.dtype.itemsize,
    "device": lambda x: "cpu",
}
METHODS: dict[str, Callable[..., Any]] = {
    "all": _truth_fold(np.all),
    "any": _truth_fold(np.any),
    "choose": lambda x, *choices, **named: np.choose(x, _one_or_all(choices), **named),
    "clip": lambda x, min=None, max=None, *out, **named: np.clip(x, min, max, *out, **named),
    "put": lambda x, indices, values, mode="raise": np.put(x, indices, values, mode),
    "astype": makers.astype,
    "compress": lambda x, condition, axis=None: np.compress(condition, x, axis),
    "conj": _conjugate,
    "conjugate": _conjugate,
    "copy": _copy,
    "fill": lambda x, value: x.__setitem__(..., coerced(value, x.dtype).reshape(())),
    "flatten": _flatten,
    "item": _item,
    "partition": _in_place(np.partition),
    "reshape": lambda x, *shape, order="C": views.reshape(x, _one_or_all(shape), order),
    "sort": _in_place(np.sort),
    "tolist": _to_list,
    "transpose": _transpose,
    "view": _view,
    "set_shape": _set_shape,
    "set_real": lambda x, source: views.real(x).__setitem__(..., source),
    "set_imag": lambda x, source: views.imag(x).__setitem__(..., source),
    "set_flat": lambda x, source: _Flat(x).__setitem__(slice(None), as_array(source).flatten()),
}

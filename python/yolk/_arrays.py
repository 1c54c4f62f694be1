"""Turns what callers of a Toy program pass into what compiled code takes."""

import warnings
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from yolk._call import memory
from yolk._call.extent import Size
from yolk._call.layout import Dims
from yolk._call.memory import Array

# A shape, and an element type as Toy spells it.
Type: TypeAlias = tuple[Dims, str]


def as_input(name: str, value: Any, declared: Type | None, sizes: dict[Size, int]) -> Array | float:
    """Return an array of the parameter's type, copied only if it must be, or a weak number.

    `sizes` has the values of the named extents so far, and gets those that are new.
    """
    if type(value) in (float, int, bool) and declared is None:
        return float(value)
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"input {name!r} is a masked array; fill it first")
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"input {name!r} holds {array.dtype}, not floats, integers or booleans")
    is_float = array.dtype.kind == "f"
    shape, type_name = declared or (
        array.shape,
        "f32" if is_float and array.itemsize <= 4 else "f64",
    )
    _check_shape(name, array.shape, shape, sizes)
    dtype = memory.DTYPES[type_name]
    if array.dtype == dtype and array.flags.aligned:
        return array
    with np.errstate(invalid="ignore"):
        converted = array.astype(dtype)
    if dtype.kind != "f" and not np.array_equal(converted, array):
        raise ValueError(f"input {name!r} has values that {dtype} does not hold")
    if declared is None and not is_float and np.any(abs(converted) >= 2**53):
        raise ValueError(
            f"input {name!r} has integers of 2^53 or more, which f64 would round; declare "
            "the parameter with an integer type to keep them, or f64 to round them"
        )
    # Python's own floats have no width that the caller chose.
    if (
        is_float
        and dtype.kind == "f"
        and array.itemsize > dtype.itemsize
        and hasattr(value, "dtype")
    ):
        warnings.warn(f"input {name!r}: {array.dtype.name} is rounded to {dtype}", stacklevel=4)
    return converted


def _check_shape(name: str, shape: Dims, declared: Dims, sizes: dict[Size, int]) -> None:
    known = [f"{n} is {sizes[n]}" for n in dict.fromkeys(declared) if n in sizes]
    pairs = zip(declared, shape, strict=False)
    wanted = [sizes.setdefault(n, given) if type(n) is Size else n for n, given in pairs]
    if len(shape) != len(declared) or tuple(wanted) != shape:
        where = f", where {' and '.join(known)}" * bool(known)
        raise ValueError(f"input {name!r} has shape {shape}, but is declared {declared}{where}")


def type_of(given: Array | float) -> Type:
    return (
        ((), "f64") if isinstance(given, float) else (given.shape, memory.TYPE_NAMES[given.dtype])
    )


def check_targets(out: Array | tuple[Array, ...], types: Sequence[Type]) -> None:
    """Check that `out` can receive results of these types."""
    targets = tuple(out) if isinstance(out, tuple | list) else (out,)
    if len(targets) != len(types):
        raise ValueError(f"out needs one array per result: {len(types)}, not {len(targets)}")
    for target, (shape, type_name) in zip(targets, types, strict=True):
        if not isinstance(target, np.ndarray):
            raise TypeError(f"out takes NumPy arrays, not {type(target).__name__}")
        if target.dtype.newbyteorder("=") != (dtype := memory.DTYPES[type_name]):
            raise TypeError(f"out holds {target.dtype}, but the result is {dtype}")
        if target.shape != shape:
            raise ValueError(f"out has shape {target.shape}, but the result has {shape}")
        if not target.flags.writeable:
            raise ValueError("out is read-only")

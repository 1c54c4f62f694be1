"""NumPy 2's rules for element types, under any version of NumPy."""

from functools import lru_cache
from typing import Any

import numpy as np

from yolk._call.extent import Size
from yolk._trace.array import Array, DType, Scalar, as_array, cast
from yolk._trace.number import Number, number_of
from yolk._trace.selection import Selection
from yolk._trace.trace import current

IS_NUMPY_2 = np.lib.NumpyVersion(np.__version__).major >= 2

_BOOL = np.dtype(bool)
_READY = (Array, Scalar, Number, Selection, float, int, bool, complex)


def operand(source: Any) -> Any:
    """Something traced, or one of Python's numbers."""
    if type(source) in _READY:
        return source
    return number_of(source) if type(source) is Size else as_array(source)


def kind_of(x: Any) -> Any:
    """Of an `operand`: its dtype, or its class if it is weak."""
    kind = x.__class__
    return kind if kind in (float, int, complex) else _BOOL if kind is bool else x.dtype


def shape_of(x: Any) -> tuple[int, ...]:
    return x.layout.shape if type(x) is Array else ()


def common_type(*operands: Any) -> DType:
    kinds = [kind_of(x) for x in operands]
    strong = np.result_type(_BOOL, *[kind for kind in kinds if isinstance(kind, np.dtype)])
    if any(kind is complex for kind in kinds):
        return np.result_type(strong if strong.kind in "fc" else float, np.complex64)
    if strong.kind not in "fc" and any(kind is float for kind in kinds):
        return np.dtype(float)
    return np.dtype(int) if strong == _BOOL and any(kind is int for kind in kinds) else strong


def fits(number: int, dtype: DType) -> bool:
    return dtype.kind not in "iu" or np.iinfo(dtype).min <= number <= np.iinfo(dtype).max


def value_as(x: Any, dtype: DType) -> int:
    """The value of an `operand`, converted."""
    if type(x) is Array or type(x) is Scalar:
        return cast(x, dtype)
    if type(x) is Number:
        return x.value_as(dtype)
    if type(x) is int and not fits(x, dtype):
        raise OverflowError(f"Python integer {x} out of bounds for {dtype}")
    return current().constant(np.asarray(x, dtype))


def loop_types(
    ufunc: np.ufunc, kinds: tuple[Any, ...], signature: tuple[Any, ...] | None, casting: Any
) -> tuple[DType, ...]:
    """The types in which `ufunc` works, given those of its operands and of `out`, or None."""
    # A dtype equals the Python type that it goes with, which is weak and must not be taken for it.
    return _loop_types(ufunc, signature, casting, *kinds)


@lru_cache(maxsize=1024, typed=True)
def _loop_types(ufunc: Any, signature: Any, casting: Any, *kinds: Any) -> tuple[DType, ...]:
    if not any(isinstance(kind, np.dtype) for kind in kinds[: ufunc.nin]) and signature is None:
        kinds = (*map(np.dtype, kinds[: ufunc.nin]), *kinds[ufunc.nin :])
    fixed = {} if signature is None else {"signature": signature}
    return tuple(ufunc.resolve_dtypes(kinds, casting=casting, **fixed))


def sum_type(dtype: DType) -> DType:
    """What sums and products of that type accumulate in."""
    return dtype if dtype.kind in "fc" else np.dtype("u8" if dtype.kind == "u" else "i8")


def float_type(dtype: DType) -> DType:
    return dtype if dtype.kind in "fc" else np.dtype(float)

"""Calls of ufuncs, and their methods."""

import contextlib
import operator
from functools import partial
from typing import Any

import numpy as np

from yolk._call import layout
from yolk._call.extent import Size, at_most
from yolk._numpy import complexes, differentiable, doubts, folds, indexing, promotion, windows
from yolk._numpy.promotion import kind_of, operand, value_as
from yolk._numpy.rehearsal import rehearse
from yolk._numpy.scalar_functions import function_of, meaning_of
from yolk._trace import pure_calls
from yolk._trace.array import (
    Array,
    DType,
    Scalar,
    as_array,
    cast,
    doubt_of,
    fitted,
    fresh,
    order_like,
    unwrapped,
)
from yolk._trace.extents import require_at_most
from yolk._trace.mixes import PYTHONS
from yolk._trace.number import Number
from yolk._trace.selection import Selection, as_operand, lines_up, pack_all, unmasked, whole
from yolk._trace.table import FUNCTIONS, Declined, Handlers, Order, Row
from yolk._trace.trace import FLOATS, current, type_name
from yolk._trace.traced import COMPARISONS, Traced, is_real

_ARRAY_LIKE = (Traced, Size, np.ndarray, np.generic, int, float, complex, list, tuple, range)
# The ufuncs that the IR folds with. folds.py writes some others in terms of them.
FOLDS = (np.add, np.multiply, np.maximum, np.minimum, np.logical_and, np.logical_or)
# Exponents for which NumPy takes a shorter way than `pow`.
_EASY_EXPONENTS = (2.0, 0.5, -1.0, 1.0)


def apply(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """As `__array_ufunc__`. One more method, "operator", is Python's spelling of a call."""
    if method == "operator":
        stranger = next((x for x in inputs if not is_real(x, _ARRAY_LIKE)), inputs)
        if stranger is not inputs:
            return _defer_to(stranger, ufunc, inputs)
        if ufunc is np.power and _squares_booleans(*inputs):
            return call(np.square, inputs[0], **kwargs)
    if method in ("operator", "__call__") and not ufunc.signature:
        if set(kwargs) <= {"out"} and any(map(doubt_of, inputs)):
            plain = partial(call, ufunc, **kwargs)
            return doubts.apply(ufunc, method == "operator", inputs, plain, kwargs.get("out"))
        if ufunc is np.power and set(kwargs) <= {"out"} and _takes_root(method, *inputs):
            ufunc, inputs = np.sqrt, inputs[:1]
        return _call_as_numpy_does(ufunc, inputs, kwargs)
    if method == "outer":
        first, second = map(as_array, inputs)
        return _call_as_numpy_does(ufunc, (first[(..., *[None] * second.ndim)], second), kwargs)
    if method == "at":
        rehearse(ufunc.at, inputs, {})
        return indexing.apply_at(ufunc, *inputs)
    if "out" in kwargs:
        (out,) = kwargs["out"]
        kwargs = kwargs | {"out": out}
    is_call = method in ("operator", "__call__")  # Such as of matmul.
    return Handlers.function(ufunc if is_call else getattr(ufunc, method), inputs, kwargs)


def _call_as_numpy_does(ufunc: np.ufunc, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Only rare keywords, and operands that lie in different orders, take a rehearsal."""
    are_numbers = all(x.__class__ in PYTHONS for x in inputs)
    is_usual = set(kwargs) <= ({"signature", "casting"} if are_numbers else {"out"})
    try:
        rehearsal = None if is_usual else rehearse(ufunc, inputs, kwargs)
    except Declined:
        return pure_calls.call(ufunc, inputs, kwargs)
    result = call(ufunc, *inputs, **kwargs)
    if "out" in kwargs:
        return result
    first = result if ufunc.nout == 1 else result[0]
    if rehearsal is None and type(first) is Array and not first.cell.is_order_sure:
        rehearsal = rehearse(ufunc, inputs, kwargs)
    return result if rehearsal is None else rehearsal.conform(result)


def _fold_by_formula(
    ufunc: np.ufunc, method: str, array: Any, axis: Any = 0, *, keepdims: bool = False
) -> Any:
    x = as_array(array)
    if x.dtype not in (np.float32, np.float64) or not x.ndim or x.size == 0:
        raise Declined
    if method == "reduce":
        result = folds.REDUCTIONS[ufunc](x, axes_of(axis, x.ndim), keepdims)
    else:
        result = folds.SCANS[ufunc](x, operator.index(axis))
    return unwrapped(fresh(result.value, is_order_sure=False))


def _defer_to(stranger: Any, ufunc: np.ufunc, inputs: tuple[Any, ...]) -> Any:
    is_scalar = not any(type(x) in (Array, Selection) for x in inputs)
    opts_out = getattr(stranger.__class__, "__array_ufunc__", True) is None
    if is_scalar or opts_out or hasattr(stranger.__class__, "__array_priority__"):
        return NotImplemented
    raise Declined


def _squares_booleans(base: Any, exponent: Any) -> bool:
    return type(base) is Array and base.dtype == bool and type(exponent) is int and exponent == 2


def _takes_root(method: str, base: Any, exponent: Any) -> bool:
    """Whether NumPy takes the root of one element, where a scalar's operator would call `pow`."""
    if type(exponent) is not float or exponent != 0.5 or type(base) not in (Array, Scalar):
        return False
    is_shortened = type(base) is Array if method == "operator" else promotion.IS_NUMPY_2
    return is_shortened and not base.ndim and base.dtype.kind == "f"


def call(
    ufunc: np.ufunc,
    *inputs: Any,
    out: tuple[Any, ...] | None = None,
    where: Any = True,
    dtype: Any = None,
    signature: tuple[Any, ...] | None = None,
    casting: str = "same_kind",
    order: str = "K",
    subok: bool = True,
) -> Any:
    outs = out or (None,) * ufunc.nout
    targets = [x for x in outs if x is not None]
    if not all(type(x) is Selection and x.can_be_written() for x in targets):
        pack_all((inputs, where, targets))
    operands, selection = unmasked([*map(operand, inputs), operand(where), *targets])
    *operands, where = operands[: len(inputs) + 1]
    if dtype is not None:
        signature = (None,) * ufunc.nin + (np.dtype(dtype),) * ufunc.nout
    if ufunc in COMPARISONS.values():
        operands = _widened_to_compare(operands)
    kinds = (*map(kind_of, operands), *[None if x is None else x.dtype for x in outs])
    types = promotion.loop_types(ufunc, kinds, signature, casting)
    results = []
    for value, target in zip(_compute(ufunc, operands, types), outs, strict=True):
        if type(target) is Selection:
            target.write(partial(_write, result=fresh(value), where=where))
        elif target is not None:
            _write(target, fresh(value), where)
        else:
            target = elementwise_result(value, operands, order)
            target = selection.like(target) if selection is not None else unwrapped(target)
        results.append(target)
    return results[0] if ufunc.nout == 1 else tuple(results)


def _widened_to_compare(operands: list[Any]) -> list[Any]:
    """An integer compares by its value, even with an array whose type cannot hold it."""
    dtype = promotion.common_type(*operands)
    return [
        as_array(x)
        if kind_of(x) is int
        and dtype.kind in "iu"
        and (type(x) is Number or not promotion.fits(x, dtype))
        else x
        for x in operands
    ]


def _compute(ufunc: np.ufunc, operands: list[Any], types: tuple[DType, ...]) -> list[int]:
    """The value of each result."""
    for dtype in types:
        type_name(dtype)
    values = [value_as(x, wanted) for x, wanted in zip(operands, types, strict=False)]
    dtype, add = types[0], current().add
    is_uniform = all(other == dtype for other in types[: ufunc.nin])
    meaning = meaning_of(ufunc, dtype) if is_uniform else None
    if meaning and dtype == np.float16:  # NumPy works in f32, and rounds.
        wide = tuple([np.dtype("f4") if x == dtype else x for x in types])
        results = _compute(ufunc, list(map(fresh, values)), wide)
        return [
            add("cast", x, type_name(to)) for x, to in zip(results, types[ufunc.nin :], strict=True)
        ]
    if ufunc is np.square and (z := current().graph.moduli.get(values[0])) is not None:
        return [complexes.squared_size(fresh(z)).value]
    if meaning == "power":
        return [_power(values[0], values[1], operands[1], dtype)]
    if isinstance(meaning, str):
        result = add("map", meaning, values)
        if (
            ufunc in windows.LINEAR_UFUNCS
            and dtype.kind == "i"
            and not any(map(promotion.shape_of, operands))
        ):
            windows.note_arithmetic(ufunc, values[0], values[1], result)
        return [result]
    arrays = tuple(map(fresh, values))
    found: Any = None
    with contextlib.suppress(Declined):
        found = meaning(*arrays) if meaning else None
    if found is None:
        found = differentiable.call(ufunc, arrays, {})
    return [as_array(x).value for x in (found if ufunc.nout > 1 else [found])]


def _power(base: int, exponent: int, given: Any, dtype: DType) -> int:
    trace = current()
    is_count = type(given) is Number and given.kind is int and given.level == FLOATS
    if is_count or (is_real(given, Traced) and trace.present_float(given.value) in _EASY_EXPONENTS):
        exponent = trace.constant(np.asarray(given.real_value(), dtype))
    if base in trace.graph.moduli and exponent == trace.constant(np.asarray(2, dtype)):
        return np.square(fresh(base)).value  # type: ignore[no-any-return]
    if dtype.kind == "i":
        is_negative = as_array(np.any(fresh(exponent) < 0))
        if is_negative.level > FLOATS:
            trace.call_plainly_if(is_negative.value)
        elif is_negative:
            raise ValueError("Integers to negative integer powers are not allowed.")
    return trace.add("power", base, exponent)


def elementwise_result(value: int, operands: list[Any], order: str = "K") -> Array:
    """A new array whose axes lie in memory as those of the operands do."""
    matrices = [x for x in operands if type(x) is Array and x.ndim > 1]
    if not matrices or order == "C":
        return fresh(value)
    shape, _ = current().graph.type(value)
    if order == "F":
        return fresh(value, tuple(reversed(range(len(shape)))))
    strides = [x.real_strides() for x in matrices]
    layouts = [(x.shape, s or x.layout.strides) for x, s in zip(matrices, strides, strict=True)]
    axes, is_sure = layout.common_order(shape, tuple(layouts))
    return fresh(value, axes, is_sure and None not in strides and order == "K")


def _write(target: Any, result: Any, where: Any) -> Any:
    if type(target) is not Array:
        raise Declined
    if result.ndim > target.ndim:
        raise ValueError("non-broadcastable output operand")
    result = as_array(result, target.dtype)
    if where is True:
        target.store(fitted(result, target.shape))
    elif as_array(where).dtype == bool:
        target.store_where(where, result)
    else:
        raise TypeError("`where` must hold booleans")
    return target


def axes_of(axis: Any, ndim: int) -> layout.Dims:
    """`axis` as reductions take it, counted from the front and in order."""
    if axis is None:
        return tuple(range(ndim))
    axes = [range(ndim)[i] for i in (axis if type(axis) is tuple else (axis,))]
    if len(set(axes)) < len(axes):
        raise ValueError("duplicate value in 'axis'")
    return tuple(sorted(axes))


def _fold(ufunc: np.ufunc, given: DType, dtype: Any) -> tuple[str, DType]:
    """The IR's function for a fold, and the type that it works in."""
    if ufunc not in FOLDS:
        raise Declined
    if ufunc in (np.logical_and, np.logical_or):
        dtype = bool
    elif dtype is None:
        dtype = promotion.sum_type(given) if ufunc in (np.add, np.multiply) else given
    type_name(dtype := np.dtype(dtype))
    return function_of(ufunc, dtype), dtype


def _neutral(ufunc: np.ufunc, dtype: DType) -> Any:
    if ufunc.identity is not None:
        return dtype.type(ufunc.identity)
    if dtype.kind in "iu":
        ends: tuple[Any, Any] = np.iinfo(dtype).min, np.iinfo(dtype).max
    else:
        ends = (-np.inf, np.inf) if dtype.kind == "f" else (False, True)
    return dtype.type(ends[ufunc is np.minimum])


def reduce(
    ufunc: np.ufunc,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Any:
    array = as_operand(array)
    function, dtype = _fold(ufunc, array.dtype, dtype)
    axes = axes_of(None if array.ndim == 0 and axis in (0, -1) else axis, array.ndim)
    needs_element = ufunc.identity is None and initial is None
    if where is not True and needs_element:
        raise ValueError("to use a where mask one has to specify 'initial'")
    if type(array) is not Selection or not lines_up(array, where):
        pack_all((array, where))
    else:
        where = whole(where)
        if array.axis not in axes:
            full = reduce(
                ufunc, array.full, axes, dtype, keepdims=keepdims, initial=initial, where=where
            )
            return array.like(full, array.axis - (not keepdims) * sum(i < array.axis for i in axes))
        if needs_element:
            current().call_plainly_if((~array.mask.any()).value)
        array, where = array.full, array.spread_mask & where
    terms: Any = as_array(array, dtype)
    if where is not True:
        terms = np.where(np.broadcast_to(where, array.shape), terms, _neutral(ufunc, dtype))
    if initial is not None and 0 in layout.permute(array.shape, axes):
        shape = [1 if i in axes else n for i, n in enumerate(array.shape)]
        terms = np.broadcast_to(as_array(_neutral(ufunc, dtype)), shape)
    elif ufunc.identity is None and initial is not None:
        terms = _never_empty(terms, axes, _neutral(ufunc, dtype))
    elif needs_element and dtype.kind == "b":  # The IR folds booleans by `&` or `|`, even none.
        for i in axes:
            require_at_most(1, terms.shape[i])
    value = current().add("reduce", function, terms.value, axes, bool(keepdims))
    if initial is not None:
        value = current().add("map", function, (value, as_array(initial, dtype).value))
    order, is_sure = order_like(array)
    if order is not None and not keepdims:
        kept = [axis for axis in order if axis not in axes]
        order = tuple(map(sorted(kept).index, kept))
    return unwrapped(fresh(value, order, is_sure and where is True))


def _never_empty(terms: Any, axes: layout.Dims, neutral: Any) -> Any:
    widths = [(0, int(i in axes and not at_most(1, n))) for i, n in enumerate(terms.shape)]
    return np.pad(terms, widths, constant_values=neutral) if np.any(widths) else terms


def accumulate(ufunc: np.ufunc, array: Any, axis: int = 0, dtype: Any = None) -> Any:
    if not (array := as_array(array)).ndim:
        raise Declined
    function, dtype = _fold(ufunc, array.dtype, dtype)
    value = current().add("accumulate", function, cast(array, dtype), operator.index(axis))
    return fresh(value, *order_like(array))


def _define_method(ufunc: np.ufunc, name: str, model: Any) -> None:
    row = Row(f"{ufunc.__name__}.{name}", "ufuncs", model, Order.EXACT, False, True, False, True)
    FUNCTIONS[getattr(ufunc, name)] = row


for _ufunc in FOLDS:
    _define_method(_ufunc, "reduce", partial(reduce, _ufunc))
    _define_method(_ufunc, "accumulate", partial(accumulate, _ufunc))
for _by_formula in folds.SCANS:
    for _name in "reduce", "accumulate":
        _define_method(_by_formula, _name, partial(_fold_by_formula, _by_formula, _name))

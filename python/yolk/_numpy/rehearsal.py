"""Asks NumPy about a call, by making it on small made-up operands.

That shows what this version of NumPy refuses or warns of, and what class, element type and memory
order its result has. So a model need only say what the elements are.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from yolk._call import layout, memory
from yolk._call.extent import Extent, Size, may_be_long, typical
from yolk._call.layout import Dims, Layout
from yolk._call.silence import silence
from yolk._trace.array import Array, Scalar, as_array, unwrapped
from yolk._trace.extents import is_late
from yolk._trace.mixes import PYTHONS
from yolk._trace.number import Number
from yolk._trace.selection import Selection
from yolk._trace.table import NO_VALUE, Declined
from yolk._trace.trace import FLOATS, KNOWN, current, suspended
from yolk._trace.traced import is_real, leaves, map_leaves

# An extent up to this may matter for itself, as in a cross product.
_LARGEST_KEPT_EXTENT = 3
_INERT = (bool, int, float, complex, str, range, type, np.dtype, np.number, np.bool_)


class Rehearsal(NamedTuple):
    result: Any
    arrays: list[tuple[Any, memory.Array]]  # Each array operand, and what stood in for it.
    is_order_sure: bool  # Whether the stand-ins are sure to lie as the operands do.

    def conform(self, ours: Any, may_overwrite: bool = False) -> Any:
        """A model's result, in the form that NumPy gives. Raises `Declined` if it cannot be.

        With `may_overwrite`, the function may put its result in an operand, as SciPy's solves do.
        """
        return self._conform(ours, self.result, may_overwrite)

    def _conform(self, ours: Any, theirs: Any, may_overwrite: bool) -> Any:
        if is_real(ours, (tuple, list)) and is_real(theirs, (tuple, list)):
            if len(ours) != len(theirs):
                raise Declined
            parts = [self._conform(a, b, may_overwrite) for a, b in zip(ours, theirs, strict=True)]
            return getattr(theirs, "_make", type(theirs))(parts)
        if type(theirs) in PYTHONS and type(ours) is Scalar:
            return ours.item()
        if not isinstance(theirs, np.ndarray | np.generic):
            return ours
        if type(ours) in (Number, *PYTHONS):
            ours = as_array(ours)
        if type(ours) not in (Array, Scalar, Selection):
            return ours
        if ours.ndim != theirs.ndim or ours.dtype != theirs.dtype:
            raise Declined
        if type(ours) is Selection:
            return ours
        if isinstance(theirs, np.generic):
            return ours if type(ours) is Scalar else unwrapped(ours.copied())
        return self._placed(as_array(ours), theirs, may_overwrite)

    def _placed(self, ours: Array, theirs: memory.Array, may_overwrite: bool) -> Array:
        """`ours`, in the memory of an operand or else in NumPy's order."""
        is_view = any(type(x) is Array and x.cell is ours.cell for x, _ in self.arrays)
        base = next((x for x, small in self.arrays if np.may_share_memory(theirs, small)), None)
        if may_overwrite and not is_view and type(base) is Array and base.shape == ours.shape:
            base.assign(ours)
            return base
        if ours.cell.twins or (is_view and (base is not None or not theirs.size)):
            return ours
        if base is not None:
            raise Declined
        if ours.ndim < 2:
            return ours.copied() if is_view else ours
        order = layout.axis_order(theirs.shape, theirs.strides)
        is_alike = [m > 1 for m in theirs.shape] == list(map(may_be_long, ours.shape))
        is_dense = theirs.transpose(order).flags.c_contiguous
        if self.is_order_sure and is_alike and is_dense:
            if is_view or not layout.is_dense(*ours.layout[:2], order):
                return ours.copied(order)
            ours.cell.is_order_sure = True
        return ours.copied(None, False) if is_view else ours


def rehearse(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    may_warn: bool = False,
) -> Rehearsal | None:
    """None if an operand cannot be made up, such as a callback.

    Raises `Declined` if NumPy refuses the call, or warns of it: that is for NumPy to do each time.
    """
    operands = leaves((args, kwargs))
    if not all(map(_can_be_made_up, operands)):
        return None
    shapes = [_full(x).shape for x in operands if _is_array(x)]
    for extents in _trial_extents({n for shape in shapes for n in shape}):
        for integer in 1, 0:
            make = functools.partial(_made_up, extents=extents, integer=integer)
            made_args, made_kwargs = made = map_leaves(make, (args, kwargs))
            call = functools.partial(function, *made_args, **made_kwargs)
            try:
                result = _ignoring_warnings(call) if may_warn else current().run_silent(call)
            except Exception:
                continue
            arrays = [
                pair for pair in zip(operands, leaves(made), strict=True) if _is_array(pair[0])
            ]
            return Rehearsal(result, arrays, all(map(_is_order_sure, operands)))
    raise Declined


def _ignoring_warnings(call: Callable[[], Any]) -> Any:
    with silence("ignore"), suspended():
        return call()


def _is_array(x: Any) -> bool:
    return type(x) in (Array, Selection, np.ndarray)


def _full(x: Any) -> Any:
    return x.full if type(x) is Selection else x


def _can_be_made_up(x: Any) -> bool:
    if _is_array(x):
        return x.dtype in memory.TYPE_NAMES
    is_constant = x is None or x is Ellipsis or x is NO_VALUE or is_real(x, _INERT)
    return is_constant or type(x) in (Scalar, Number, Size)


def _is_order_sure(x: Any) -> bool:
    if type(x) is Number:  # A made-up integer may be an axis.
        return x.kind in (float, complex) or x.level != FLOATS
    if type(x) is Selection:
        return x.ndim < 2
    return type(x) is not Array or x.ndim < 2 or x.real_strides() is not None


def _trial_extents(extents: set[Extent]) -> Iterator[dict[Extent, int]]:
    """Numbers for them. One that only compiled code knows may have to equal any of the others."""
    late = set(filter(is_late, extents))
    real = {n: current().given.sample(n) if type(n) is Size else n for n in extents - late}
    small = _shrunk(set(real.values()))
    shrunk = {n: small.get(number, number) for n, number in real.items()}
    guess = _LARGEST_KEPT_EXTENT + 1
    for number in guess, *sorted(set(shrunk.values()) - {guess} if late else (), reverse=True):
        yield shrunk | dict.fromkeys(late, number)
    # The call may need the real extents, as for the place to insert at, or other integers.
    yield real | {n: max(typical(n), guess) for n in late}


def _shrunk(extents: set[int]) -> dict[int, int]:
    """Small extents that compare as these do. Those that differ by one still do."""
    small, last, last_small = {}, _LARGEST_KEPT_EXTENT, _LARGEST_KEPT_EXTENT
    for n in sorted([n for n in extents if n > _LARGEST_KEPT_EXTENT]):
        last_small = small[n] = last_small + min(n - last, 2)
        last = n
    return small


def _made_up(x: Any, extents: dict[Extent, int], integer: int) -> Any:
    """Something that few functions refuse: a square is positive definite."""
    if type(x) is Number:
        return (
            x.real_value()
            if x.level == KNOWN
            else x.kind(0.75 if x.kind in (float, complex) else integer)
        )
    if type(x) is Scalar:
        return x.real_value() if x.level == KNOWN else x.dtype.type(integer)
    if not _is_array(x):
        return extents.get(x, integer) if type(x) is Size else x
    x = _full(x)
    shape = tuple([extents.get(n, n) for n in x.shape])
    if type(x) is Array:
        strides, is_writeable = x.real_strides() or x.layout.strides, x.is_writeable
    else:
        strides, is_writeable = tuple([s // x.itemsize for s in x.strides]), x.flags.writeable
    array = _allocated(_laid_out_like(x.shape, strides, shape), x.dtype)
    is_float = x.dtype.kind in "fc"
    if not is_float and shape == x.shape and (type(x) is np.ndarray or x.level == KNOWN):
        array[...] = x if type(x) is np.ndarray else x.real_value()
    else:
        array[...] = is_float or integer
        if len(shape) > 1 and shape[-1] == shape[-2] and (is_float or integer):
            array[...] = x.dtype != bool
            np.einsum("...ii->...i", array)[...] = 2
    array.flags.writeable = is_writeable
    return array


@functools.lru_cache(maxsize=1024)
def _laid_out_like(real_shape: Dims, real_strides: Dims, shape: Dims) -> Layout:
    """With the axes in the same order and directions, and with gaps between the same ones."""
    strides, span, real_span = [0] * len(shape), 1, 1
    for axis in reversed(layout.axis_order(real_shape, real_strides)):
        sign = -1 if typical(real_strides[axis]) < 0 else 1
        real = sign * real_strides[axis]
        if shape[axis] < 2:
            strides[axis] = span
        elif real != 0:
            stride = span + (real != real_span)
            strides[axis] = sign * stride
            span, real_span = stride * shape[axis], real * real_shape[axis]
    view = Layout(shape, tuple(strides), 0)
    return view._replace(offset=-view.bounds()[0])


def _allocated(view: Layout, dtype: memory.DType) -> memory.Array:
    size, elements = dtype.itemsize, np.empty(view.bounds()[1], dtype)
    strides = [stride * size for stride in view.strides]
    return np.ndarray(view.shape, dtype, elements.data, view.offset * size, strides)

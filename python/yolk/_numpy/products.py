"""Sums of products."""

import functools
import math
import operator
import string
from typing import Any

import numpy as np

from yolk._call.extent import surely_differ, typical
from yolk._numpy import complexes
from yolk._numpy.rehearsal import rehearse
from yolk._numpy.views import as_dims, through_ghost
from yolk._trace.array import Array, as_array, built, cast, is_row_major, unwrapped
from yolk._trace.selection import Selection, as_operand
from yolk._trace.table import Declined, Order, compiles

_LABELS = string.ascii_uppercase + string.ascii_lowercase
# NumPy's own `einsum` nests a loop for each label. With more, even small operands take too long.
_MAX_REHEARSED_LABELS = 6


def _as_einsum(left_rank: int, right_rank: int) -> str:
    """Of `matmul`."""
    rows, columns = "i" * (left_rank > 1), "k" * (right_rank > 1)
    return f"...{rows}j,...j{columns}->...{rows}{columns}"


def _contract(operation: str, operands: Any, *first: Any, dtype: Any = None) -> Any:
    arrays = list(map(as_array, operands))
    dtype = np.result_type(*{x.dtype for x in arrays}) if dtype is None else np.dtype(dtype)
    if dtype.kind == "c":
        subscripts = first[0] if first else _as_einsum(*[x.ndim for x in arrays])
        return unwrapped(complexes.einsum(subscripts, arrays, dtype))
    # Booleans are counted, and the counts then compared with zero.
    wide = np.dtype(int if dtype.kind == "b" else np.float32 if dtype == np.float16 else dtype)
    values = [cast(x, wide) for x in arrays]
    result = built(operation, *first, values) if first else built(operation, *values)
    return unwrapped(as_array(result, dtype))


@compiles("matmul", "linalg.matmul", order=Order.EXACT, selections=True)
def matmul(x1: Any, x2: Any, /) -> Any:
    x, y = as_operand(x1), as_operand(x2)
    if type(x) is not Selection and type(y) is not Selection:
        product = _contract("matmul", (x, y))
        if product.ndim > 2:
            product.cell.is_order_sure = is_row_major(x) and is_row_major(y)
        return product
    x_sums = type(x) is Selection and x.axis == x.ndim - 1
    y_sums = type(y) is Selection and y.axis == max(y.ndim - 2, 0)
    if x_sums and y_sums and x.mask.value == y.mask.value:
        return matmul(*[np.where(s.spread_mask, s.full, s.dtype.type(0)) for s in (x, y)])
    if x_sums or y_sums or type(x) is type(y) or max(x.ndim, y.ndim) > 2:
        return matmul(as_array(x), as_array(y))
    if type(x) is Selection:
        return x.like(matmul(x.full, y), 0)
    return y.like(matmul(x, y.full), x.ndim - 1)


@compiles("dot", order=Order.EXACT, selections=True)
def dot(a: Any, b: Any) -> Any:
    a, b = as_operand(a), as_operand(b)
    if not a.ndim or not b.ndim:
        product = a * b
        if type(product) is Array:
            product.cell.is_order_sure = product.ndim < 2
        return product
    return matmul(a, b) if b.ndim <= 2 else tensordot(a, b, (-1, -2))


@compiles("vdot")
def vdot(a: Any, b: Any, /) -> Any:
    return matmul(as_array(a).flatten().conj(), as_array(b).flatten())


@compiles("inner")
def inner(a: Any, b: Any, /) -> Any:
    a, b = as_array(a), as_array(b)
    return tensordot(a, b, (-1, -1))[()] if a.ndim and b.ndim else a * b


@compiles("vecdot", "linalg.vecdot")
def vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> Any:
    x, y = (np.moveaxis(as_array(x), axis, -1) for x in (x1, x2))
    return matmul(x.conj()[..., None, :], y[..., None])[..., 0, 0][()]


@compiles("matvec")
def matvec(x1: Any, x2: Any, /) -> Any:
    return matmul(x1, as_array(x2)[..., None])[..., 0]


@compiles("vecmat")
def vecmat(x1: Any, x2: Any, /) -> Any:
    return matmul(as_array(x1).conj()[..., None, :], x2)[..., 0, :]


@compiles("outer", "linalg.outer", order=Order.EXACT)
def outer(a: Any, b: Any) -> Any:
    return as_array(a).flatten()[:, None] * as_array(b).flatten()


@compiles("tensordot", "linalg.tensordot", order=Order.EXACT)
def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = as_array(a), as_array(b)
    mine, theirs = map(as_dims, axes) if np.iterable(axes) else (range(-axes, 0), range(axes))
    left, right = list(_LABELS[: a.ndim]), list(_LABELS[a.ndim : a.ndim + b.ndim])
    for i, j in zip(mine, theirs, strict=True):
        sizes = a.shape[i], b.shape[j]
        if surely_differ(*sizes) or sizes.count(1) == 1 or right[j] in left or left[i] in right:
            raise ValueError("shape-mismatch for sum")
        right[j] = left[i]
    kept = [label for label in left + right if (label in left) != (label in right)]
    subscripts = "{},{}->{}".format(*map("".join, (left, right, kept)))
    return as_array(_contract("einsum", (a, b), subscripts))


@compiles("einsum", order=Order.EXACT, rehearsed=False)
def einsum(*operands: Any, dtype: Any = None, optimize: Any = False, **named: Any) -> Any:
    """The `named` keywords say only what is refused, and how the result lies."""
    subscripts, *arrays = operands if type(operands[0]) is str else _spelled_out(operands)
    given, arrow, wanted = subscripts.replace(" ", "").replace(".", "").partition("->")
    rehearsal = None
    if optimize:  # The order of the products, which follows from the real extents, sets the layout.
        blanks = [np.broadcast_to(0, tuple(map(typical, as_array(x).shape))) for x in arrays]
        optimize = np.einsum_path(subscripts, *blanks, optimize=optimize)[0]
    if optimize or len(set(given) - {","}) <= _MAX_REHEARSED_LABELS:
        named |= {"dtype": dtype, "optimize": optimize}
        rehearsal = rehearse(np.einsum, (subscripts, *arrays), named)
    if rehearsal is None and (named or dtype is not None):
        raise Declined
    sums = set(given) - set(wanted) if arrow else len(set(given)) < len(given)
    if len(arrays) > 1 or sums or type(x := arrays[0]) is not Array or not x.ndim:
        result = _contract("einsum", arrays, subscripts, dtype=dtype)
        result.cell.is_order_sure = result.ndim < 2
        return result if rehearsal is None else rehearsal.conform(result)
    # It is a view, whatever `dtype` says.
    view = through_ghost(lambda ghost: np.einsum(subscripts, ghost), x)
    if view is not x:
        vars(view)["reader"] = lambda: _contract("einsum", [x], subscripts).value
    return view


def _spelled_out(operands: tuple[Any, ...]) -> tuple[Any, ...]:
    """From the form in which each operand is followed by a list of numbers."""

    def spell(labels: Any) -> str:
        return "".join(["..." if label is Ellipsis else _LABELS[label] for label in labels])

    result = f"->{spell(operands[-1])}" if len(operands) % 2 else ""
    return ",".join(map(spell, operands[1::2])) + result, *operands[:-1:2]


@compiles("kron")
def kron(a: Any, b: Any) -> Any:
    a, b = as_array(a), as_array(b)
    if not a.ndim or not b.ndim:
        return a * b
    rank = max(a.ndim, b.ndim)
    a, b = (x[(None,) * (rank - x.ndim)] for x in (a, b))
    product = a[(slice(None), None) * rank] * b[(None, slice(None)) * rank]
    return built("reshape", product.value, tuple(map(operator.mul, a.shape, b.shape)))


@compiles("cross", "linalg.cross")
def cross(a: Any, b: Any) -> Any:
    a, b = as_array(a), as_array(b)
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise Declined
    pairs = (1, 2), (2, 0), (0, 1)
    return np.stack([a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in pairs], -1)


@compiles("trace")
def trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Any:
    return built("diagonal", as_array(a).value, offset, axis1, axis2).sum(-1, dtype)


@compiles("linalg.trace")
def last_trace(x: Any, /, *, offset: int = 0, dtype: Any = None) -> Any:
    return trace(x, offset, -2, -1, dtype)


@compiles("linalg.multi_dot")
def multi_dot(arrays: Any) -> Any:
    """In NumPy's order, the cheapest, since that decides where an infinity becomes a NaN."""
    arrays = list(map(as_array, arrays))
    if len(arrays) < 3:
        return dot(*arrays)
    # A vector at either end counts as a row or a column.
    rows, columns = math.prod(arrays[0].shape[:-1]), math.prod(arrays[-1].shape[1:])
    extents = list(map(typical, [rows, *[x.shape[0] for x in arrays[1:]], columns]))

    @functools.cache
    def cheapest(first: int, last: int) -> tuple[int, int]:
        """The cost of that run of factors, and the last one of its left part."""
        splits = []
        for k in range(first, last):
            parts = cheapest(first, k)[0] + cheapest(k + 1, last)[0]
            splits.append((parts + extents[first] * extents[k + 1] * extents[last + 1], k))
        return min(splits, default=(0, first))

    def product(first: int, last: int) -> Any:
        if first == last:
            return arrays[first]
        _, k = cheapest(first, last)
        return dot(product(first, k), product(k + 1, last))

    return product(0, len(arrays) - 1)

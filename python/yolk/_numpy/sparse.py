"""Products with SciPy's sparse matrices, from the arrays that those are made of."""

from typing import NamedTuple

import numpy as np

from yolk import _native
from yolk._call.extent import Extent
from yolk._numpy import complexes
from yolk._trace import foreign, pure_calls
from yolk._trace.array import Array, as_array, built
from yolk._trace.extents import conformed
from yolk._trace.table import Declined
from yolk._trace.trace import current, type_name

_CYCLES_PER_TERM = 3


class Matrix(NamedTuple):
    """Either of `rows` and `columns` may be compressed: it then says where each one starts."""

    shape: tuple[Extent, Extent]
    elements: Array
    rows: Array
    columns: Array
    compressed_axis: int | None

    @property
    def transposed(self) -> "Matrix":
        axis = None if self.compressed_axis is None else 1 - self.compressed_axis
        return Matrix(self.shape[::-1], self.elements, self.columns, self.rows, axis)


def product(a: Matrix, dense: Array) -> Array:
    """`a @ dense`, for a vector or a matrix."""
    dtype = np.result_type(a.elements.dtype, dense.dtype)
    if dense.ndim not in (1, 2) or dtype.kind not in "fc" or dtype == np.float16:
        raise Declined
    dense = conformed(as_array(dense, dtype), (a.shape[1], *dense.shape[1:]))
    a = a._replace(elements=as_array(a.elements, dtype))
    if dtype.kind == "c":
        (p, q), (x, y) = ([z.real, z.imag] for z in (a.elements, dense))
        real, imaginary = a._replace(elements=p), a._replace(elements=q)
        parts = product(real, x) - product(imaginary, y), product(real, y) + product(imaginary, x)
        return complexes.joined(*parts)
    varies = pure_calls.varies(dense) or pure_calls.varies(a.elements)
    if a.compressed_axis is None or varies or current().is_portable:
        return _by_scattering(a, dense)
    return _by_lines(a, a.compressed_axis, dense)


def _by_lines(a: Matrix, axis: int, dense: Array) -> Array:
    starts, places = (a.rows, a.columns)[:: 1 - 2 * axis]
    if starts.dtype != places.dtype or starts.dtype not in (np.int32, np.int64):
        raise Declined
    lines, length, (count,) = a.shape[axis], a.shape[1 - axis], a.elements.shape
    names = type_name(places.dtype), type_name(dense.dtype)
    routine = _native.register_sparse_product(f"sparse product {' '.join(names)}", *names)
    width = dense.shape[1] if dense.ndim > 1 else 1
    operands = conformed(starts, (lines + 1,)), conformed(places, (count,)), a.elements, dense
    result = foreign.Result((a.shape[0], *dense.shape[1:]), dense.dtype)
    plan = lines, length, count, axis == 0, width
    return foreign.call(routine, plan, operands, result, _CYCLES_PER_TERM * count * width)


def _by_scattering(a: Matrix, dense: Array) -> Array:
    """In operations that have derivatives."""
    (count,), places = a.elements.shape, [a.rows, a.columns]
    if (axis := a.compressed_axis) is not None:
        steps = np.zeros_like(places[axis], int, shape=count + 1)
        np.add.at(steps, places[axis][1:], 1)
        places[axis] = as_array(np.cumsum(steps[:count]))
    rows, columns = (conformed(as_array(x, int), (count,)) for x in places)
    terms = a.elements[(..., *[None] * (dense.ndim - 1))] * dense[columns]
    totals = built("broadcast_to", as_array(0, dense.dtype).value, (a.shape[0], *dense.shape[1:]))
    np.add.at(totals, rows, terms)
    return totals

"""SciPy's sparse matrices as objects: their products, their shapes and their transposes."""

import sys
from typing import Any

from yolk._call import steps
from yolk._numpy import sparse
from yolk._python.models import models
from yolk._python.tracer import Tracer
from yolk._python.values import Bound, Ref
from yolk._trace.array import Array, as_array
from yolk._trace.extents import as_length
from yolk._trace.selection import Selection
from yolk._trace.table import Declined
from yolk._trace.trace import Flush

# The compressed axis of each format.
_FORMATS = {"csr": 0, "csc": 1, "coo": None}


def is_matrix(x: Any) -> bool:
    """Whether it is of one of SciPy's own classes for those formats."""
    if type(x) is not Ref or x.kind.__name__[:3] not in _FORMATS:
        return False
    return getattr(sys.modules.get("scipy.sparse"), x.kind.__name__, None) is x.kind


def multiplies_by_star(x: Any) -> bool:
    """Whether `*` is its product, as for `np.matrix`."""
    return is_matrix(x) and (x.kind.__name__.endswith("_matrix"))


def _field(tracer: Tracer, x: Ref, name: str) -> Any:
    return tracer.state.item(tracer.state.attributes(x), name, f"{x.step}.{name}")


def _opened(tracer: Tracer, x: Ref) -> sparse.Matrix:
    axis = _FORMATS[x.kind.__name__[:3]]
    if axis is not None:
        places = [_field(tracer, x, name) for name in ("indptr", "indices")][:: 1 - 2 * axis]
    elif type(places := _field(tracer, x, "coords")) is not tuple:  # As before SciPy 1.13.
        places = [_field(tracer, x, name) for name in ("row", "col")]
    arrays, shape = [_field(tracer, x, "data"), *places], _field(tracer, x, "_shape")
    if len(shape) != 2 or not all(type(y) is Array and y.ndim == 1 for y in arrays):
        raise Declined
    elements, rows, columns = arrays
    return sparse.Matrix((as_length(shape[0]), as_length(shape[1])), elements, rows, columns, axis)


def product(tracer: Tracer, a: Any, b: Any) -> Any:
    """`a @ b`, where one of them is a sparse matrix."""
    if type(dense := b if is_matrix(a) else a) not in (Array, Selection):
        raise Declined
    tracer.trace.segment.does_arithmetic = True
    if dense is b:
        return sparse.product(_opened(tracer, a), as_array(b))
    return sparse.product(_opened(tracer, b).transposed, as_array(a).T).T


def _dot(a: Any, b: Any, /) -> Any:
    return a.dot(b)


models(_dot)(product)


def _transposed(tracer: Tracer, x: Ref) -> Any:
    """SciPy makes it before the call computes anything. It shares the arrays of `x`."""
    assert x.step is not None
    if any(store.owner is tracer.state.attributes(x) for store in tracer.state.stores.values()):
        raise Flush
    step = steps.attribute(x.step, "T")
    return tracer.reader.once((_transposed, x), lambda: tracer.reader.read(step))


def attribute(tracer: Tracer, x: Ref, name: str) -> Any:
    """None if it is not one that compiled code can use."""
    if name == "shape":
        return _field(tracer, x, "_shape")
    if name == "dot":
        return Bound(_dot, x)
    return _transposed(tracer, x) if name == "T" else None

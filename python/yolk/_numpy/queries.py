"""Functions that ask about an array's shape or type, and look at no element."""

from typing import Any

import numpy as np

from yolk._numpy import promotion
from yolk._trace import table
from yolk._trace.array import Array, Scalar, as_array
from yolk._trace.number import Number
from yolk._trace.selection import Selection
from yolk._trace.table import compiles
from yolk._trace.trace import refuse
from yolk._trace.traced import map_leaves

_QUERIES = (
    *("isscalar", "iterable", "iscomplexobj", "isrealobj", "result_type", "can_cast"),
    *("common_type", "finfo", "iinfo", "diag_indices_from", "tril_indices_from"),
    "triu_indices_from",
)


def _blank(x: Any, has_shape: bool) -> Any:
    """Something real of the same kind."""
    if type(x) in (Array, Selection):
        shape = as_array(x).shape if has_shape else (1,) * x.ndim
        return np.broadcast_to(np.zeros((), x.dtype), tuple(map(int, shape)))
    return x.__class__() if type(x) in (Scalar, Number) else x


def _define(name: str) -> None:
    @compiles(name, selections=True, rehearsed=False)
    def query(*args: Any, **kwargs: Any) -> Any:
        blanks = map_leaves(lambda x: _blank(x, name.endswith("_from")), args)
        return table.find(name)(*blanks, **kwargs)


for _name in _QUERIES:
    _define(_name)


@compiles("shape", selections=True, rehearsed=False)
def shape(a: Any) -> Any:
    return () if type(a) is Number else promotion.operand(a).shape


@compiles("ndim", selections=True, rehearsed=False)
def ndim(a: Any) -> int:
    return 0 if type(a) is Number else int(promotion.operand(a).ndim)


@compiles("size", selections=True, rehearsed=False)
def size(a: Any, axis: int | None = None) -> Any:
    a = a if type(a) is Selection else as_array(a)
    return a.size if axis is None else a.shape[axis]


def _ask_about_memory(*args: Any, **kwargs: Any) -> None:
    refuse("it asks how its arrays lie in memory", "ask before the call")


# Copies of the operands would give another answer.
for _function in np.shares_memory, np.may_share_memory, np.isfortran:
    table.FUNCTIONS[_function] = table.Row(
        "", "", _ask_about_memory, table.Order.EXACT, False, True, False, False
    )

"""Subscripts, membership and lengths, on each kind of value."""

import operator
from typing import Any

import numpy as np

from yolk._python import arrays, containers, pure
from yolk._python.attributes import special_method
from yolk._python.models import SPELLINGS, Then, models
from yolk._python.tracer import Tracer
from yolk._python.values import Bound, Ref, fixed, has_parts
from yolk._trace.array import Array, Scalar
from yolk._trace.number import depends_on_arrays
from yolk._trace.selection import Selection
from yolk._trace.traced import Facet, is_real

SPELLINGS[operator.getitem] = "{0}[{1}]"
SPELLINGS[operator.setitem] = "{0}.__setitem__({1}, {2})"
SPELLINGS[operator.delitem] = "{0}.__delitem__({1})"
SPELLINGS[operator.contains] = "({1} in {0})"


@models(operator.getitem)
def _getitem(tracer: Tracer, x: Any, key: Any) -> Any:
    if type(x) in (Array, Scalar, Selection) or is_real(x, Facet) or arrays.is_foreign(x):
        return arrays.operate(tracer, operator.getitem, x, key)
    if has_parts(x):
        is_lookup = depends_on_arrays(key) and tracer.paths.active
        return containers.looked_up(x, key) if is_lookup else x[fixed(key)]
    if arrays.is_grid_maker(x):
        return arrays.make_grid(tracer, x, key)
    if pure.is_early(x) and not isinstance(x, type):
        return pure.call(tracer, operator.getitem, (x, fixed(key)))
    return tracer.stage(special_method(tracer, x, "__getitem__"), x, key)


@models(operator.setitem)
def _setitem(tracer: Tracer, x: Any, key: Any, value: Any) -> Any:
    if type(x) in (Array, Selection) or is_real(x, Facet) or arrays.is_foreign(x):
        return arrays.operate(tracer, operator.setitem, x, key, value)
    return tracer.stage(special_method(tracer, x, "__setitem__"), x, key, value)


@models(operator.delitem)
def _delitem(tracer: Tracer, x: Any, key: Any) -> Any:
    return tracer.stage(special_method(tracer, x, "__delitem__"), x, key)


@models(operator.contains)
def _contains(tracer: Tracer, x: Any, item: Any) -> Any:
    if pure.is_early((x, item)):
        return pure.call(tracer, operator.contains, (x, item))
    if type(x) in (Array, Selection):
        return np.equal(x, arrays.opened(tracer, item)).any().item()
    if has_parts(x):
        return operator.contains(*containers.deeply_fixed(tracer, (x, item)))
    if type(x) is Ref and type(x.contents) is Bound and x.contents.function.__name__ == "keys":
        return Then(tracer.do, dict.__contains__, x.contents.owner, item)
    found = tracer.stage(special_method(tracer, x, "__contains__"), x, item)
    return Then(lambda: tracer.truth(found())) if type(found) is Then else found


@models(len)
def _len(tracer: Tracer, x: Any, /) -> Any:
    if type(x) in (Array, Selection):
        return pure.adopted(x.shape[0])
    if has_parts(x) or is_real(x, Facet):
        return len(x)
    if pure.is_early(x):
        return pure.call(tracer, len, (x,))
    if type(x) is Ref and type(x.contents) is Bound:
        return containers.length(tracer, x.contents.owner)
    return tracer.stage(special_method(tracer, x, "__len__"), x)


models(slice)(lambda _, *bounds: slice(*bounds))
models(range)(lambda _, *bounds: range(*bounds))
models(operator.index)(lambda _, x: operator.index(x))

"""What a compiled loop can go over: things whose items follow from their number."""

import functools
import itertools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from yolk._python import predicates
from yolk._python.control.lists import Grown
from yolk._python.tracer import Tracer
from yolk._python.values import Ref
from yolk._trace.array import Array, Scalar, as_array, certain
from yolk._trace.number import Number, number_of
from yolk._trace.selection import Selection
from yolk._trace.trace import KNOWN, Obstacle, user_place
from yolk._trace.traced import Facet, is_real

Count = Any  # An `int` or a `Number`.

# No loop comes to the end of so many turns.
ENDLESS = 2**62


class Items(NamedTuple):
    count: Count
    at: Callable[[Count], Any]
    bounds: tuple[Count, Count, int] | None = None  # If they are those of this range.


class Counted(NamedTuple):
    """A call such as `range(n)` in the head of a loop. Only an unrolled loop makes it."""

    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def defer(tracer: Tracer, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    call = Counted(function, args, kwargs)
    is_known = any(function is x for x in _MAKERS)
    return call if is_known and not tracer.is_over else made(tracer, call)


def made(tracer: Tracer, x: Any) -> Any:
    if type(x) is not Counted:
        return x
    return tracer.do(x.function, *[made(tracer, part) for part in x.args], **x.kwargs)


def items_of(tracer: Tracer, x: Any) -> Items | None:
    if type(x) is range:
        return _range(tracer, x.start, x.stop, x.step)
    if type(x) in (Array, Selection) and x.ndim:
        return Items(
            number_of(as_array(x).shape[0]), functools.partial(tracer.do, operator.getitem, x)
        )
    if is_real(x, Facet) and x.attribute == "flat":
        return _flat(tracer, x.array, with_index=False)
    if type(x) is Ref and type(x.contents) is Grown and not x.contents.appended:
        return Items(
            x.contents.length, functools.partial(_item_of_list, tracer, x, x.contents.count)
        )
    if type(x) is not Counted:
        return None
    try:
        return _MAKERS[x.function](tracer, *x.args, **x.kwargs)
    except (TypeError, ValueError):  # The call itself will say what is wrong.
        return None


def _item_of_list(tracer: Tracer, x: Ref, count: int, i: Count) -> Any:
    if type(x.contents) is not Grown or x.contents.count != count:
        tracer.abandon(Obstacle(user_place(), "a loop changes the list that it goes over"))
    return tracer.do(operator.getitem, x, i)


def _integer(x: Any) -> Count:
    if type(x) is Scalar and x.dtype.kind in "iu":
        x = certain(x).item()
    if type(x) is Number and x.kind is int:
        return x.real_value() if x.is_fixed or x.level == KNOWN else x
    if (
        isinstance(x, Number | Array)
        or type(x) is Ref
        or abs(number := operator.index(x)) > ENDLESS
    ):
        raise TypeError
    return number


def _all(tracer: Tracer, sources: tuple[Any, ...]) -> list[Items]:
    found = [items for x in sources if (items := items_of(tracer, x)) is not None]
    if not sources or len(found) < len(sources):
        raise TypeError
    return found


def _range(tracer: Tracer, first: Any, /, *rest: Any) -> Items | None:
    do, given = tracer.do, (first, *rest, 1)[: max(len(rest) + 1, 3)] if rest else (0, first, 1)
    try:
        start, stop, step = map(_integer, given)
    except TypeError:
        return None
    if type(step) is int and not step:
        return None

    def at(i: Count) -> Count:
        distance = i if type(step) is int and step == 1 else do(operator.mul, i, step)
        return distance if type(start) is int and not start else do(operator.add, start, distance)

    if Number not in map(type, (start, stop, step)):
        return Items(len(range(start, stop, step)), at, (start, stop, step))
    count = do(operator.neg, do(operator.floordiv, do(operator.sub, start, stop), step))
    return Items(count, at, (start, stop, step) if type(step) is int else None)


def _enumerate(tracer: Tracer, iterable: Any, start: Any = 0) -> Items:
    (items,), numbers = _all(tracer, (iterable,)), _count(tracer, start)
    return Items(items.count, lambda i: (numbers.at(i), items.at(i)))


def _zip(tracer: Tracer, *iterables: Any, strict: Any = False) -> Items | None:
    sources = _all(tracer, iterables)
    counts = [items.count for items in sources]
    for count in counts[1:] if strict is not False else ():
        is_equal = tracer.do(operator.eq, count, counts[0])
        if not tracer.truth(tracer.do(predicates.expect, is_equal, True)):
            return None
    count = tracer.do(min, tuple(counts))
    return Items(count, lambda i: tuple([items.at(i) for items in sources]))


def _reversed(tracer: Tracer, sequence: Any, /) -> Items | None:
    if type(sequence) is Counted and sequence.function is not range:
        return None
    (items,) = _all(tracer, (sequence,))
    last = tracer.do(operator.sub, items.count, 1)
    return Items(items.count, lambda i: items.at(tracer.do(operator.sub, last, i)))


def _count(tracer: Tracer, start: Any = 0, step: Any = 1) -> Items:
    if start.__class__ is not int or step.__class__ is not int:
        raise TypeError
    numbers = _range(tracer, start, start, step)
    if numbers is None:
        raise TypeError
    return Items(ENDLESS, numbers.at)


def _product(tracer: Tracer, *iterables: Any) -> Items | None:
    sources = _all(tracer, iterables)
    counts = [tracer.do(max, items.count, 0) for items in sources]
    if math.prod([n for n in counts if type(n) is int]) > ENDLESS:
        return None

    def at(i: Count) -> tuple[Any, ...]:
        found = []
        for items in reversed(sources):
            found.append(items.at(tracer.do(operator.mod, i, items.count)))
            i = tracer.do(operator.floordiv, i, items.count)
        return tuple(found[::-1])

    return Items(tracer.do(math.prod, tuple(counts)), at)


def _ndindex(tracer: Tracer, *shape: Any) -> Items | None:
    shape = shape[0] if len(shape) == 1 and type(shape[0]) is tuple else shape
    for n in shape:
        is_count = n.__class__ is int and tracer.do(operator.ge, n, 0)
        if not tracer.truth(tracer.do(predicates.expect, is_count, True)):
            return None
    return _product(tracer, *[Counted(range, (n,), {}) for n in shape])


def _flat(tracer: Tracer, arr: Any, with_index: bool = True) -> Items | None:
    if type(arr) is not Array or not arr.ndim:
        return None
    if (places := _ndindex(tracer, tuple(map(number_of, arr.shape)))) is None:
        return None

    def at(i: Count) -> Any:
        element = tracer.do(operator.getitem, arr, index := places.at(i))
        return (index, element) if with_index else element

    return Items(places.count, at)


_MAKERS: dict[Any, Callable[..., Items | None]] = {
    **{range: _range, enumerate: _enumerate, zip: _zip, reversed: _reversed},
    **{
        itertools.count: _count,
        itertools.product: _product,
        np.ndindex: _ndindex,
        np.ndenumerate: _flat,
    },
}

"""Python's `sum`, `min`, `max`, `any` and `all` of what a compiled loop gives."""

import functools
import operator
import sys
from collections.abc import Callable
from typing import Any

from yolk._python.control import branches
from yolk._python.control.forms import Numeric
from yolk._python.control.lists import Grown
from yolk._python.control.loops import Loop
from yolk._python.control.paths import Site, Variable
from yolk._python.tracer import Tracer
from yolk._python.values import UNBOUND, Ref
from yolk._trace.trace import user_place

SUMS_WITH_COMPENSATION = sys.version_info >= (3, 12)
# A comprehension. It calls its argument with each item.
Loops = Callable[[Callable[[Any], Any]], Any]


class _Found(BaseException):
    """Ends a search that has taken no branch on the data."""


def search(tracer: Tracer, loops: Loops, wanted: bool) -> Any:
    """`wanted` if an item has that truth, and otherwise the opposite."""
    frame = branches.Frame(tracer)

    def stop() -> None:
        frame.returning(wanted)
        raise _Found

    arms = (stop, lambda: None) if wanted else (lambda: None, stop)
    try:
        with frame:
            loops(lambda item: branches.choose(tracer, -1, item, *arms))
            return frame.returning(not wanted)
    except _Found:
        return wanted
    return frame.result()


def each(tracer: Tracer, items: Any, turn: Callable[[Any], Any]) -> None:
    Loop(tracer, Site(user_place(), -1)).run(items, turn)


def is_long(x: Any) -> bool:
    return type(x) is Ref and type(x.contents) is Grown and not x.contents.appended


def fold(
    tracer: Tracer, combine: Callable[[Any, Any], Any], items: Any, start: Any = UNBOUND
) -> Any:
    """With no `start` it begins with the first item, which `combine` must give for itself."""
    result, names = Variable("result"), ("result",)
    result.restore(tracer.do(operator.getitem, items, 0) if start is UNBOUND else start)
    site = Site(user_place(), -1, live_after=names, live_between_turns=names)
    Loop(tracer, site, [result]).run(items, lambda x: result.restore(combine(result.save(), x)))
    return result.save()


def total(tracer: Tracer, items: Ref, start: Any) -> Any:
    add, item = functools.partial(tracer.do, operator.add), items.contents.item
    are_floats = type(item) is Numeric and item.mix.classes == {float}
    if not (SUMS_WITH_COMPENSATION and are_floats and start.__class__ in (int, float)):
        return fold(tracer, add, items, start)
    rounded, lost = fold(tracer, functools.partial(_add_exactly, tracer), items, (start, 0))
    is_finite = tracer.do(operator.lt, tracer.do(abs, lost), float("inf"))
    return branches.choose(tracer, -1, is_finite, lambda: add(rounded, lost), lambda: rounded)


def _add_exactly(tracer: Tracer, sums: tuple[Any, Any], x: Any) -> tuple[Any, Any]:
    """Python keeps what each addition of floats rounds away."""
    do, (before, lost) = tracer.do, sums
    after = do(operator.add, before, x)
    is_smaller = do(operator.lt, do(abs, before), do(abs, x))
    large, small = branches.choose(tracer, -1, is_smaller, lambda: (x, before), lambda: (before, x))
    return after, do(operator.add, lost, do(operator.add, do(operator.sub, large, after), small))

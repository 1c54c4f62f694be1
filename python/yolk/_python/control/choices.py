"""Operations on a `Choice`."""

import operator
from collections.abc import Callable
from typing import Any

from yolk._python.values import UNBOUND, Choice, has_parts, map_parts
from yolk._trace import mixes
from yolk._trace.number import depends_on_arrays
from yolk._trace.table import Declined


def distributed(x: Choice, function: Callable[[Any], Any]) -> Any:
    """What `function` gives for the option that the call has. It must give numbers."""
    cases = [(i, function(option)) for i, option in enumerate(x.options) if option is not UNBOUND]
    if (mix := mixes.mix_of([result for _, result in cases])) is None:
        raise Declined
    (_, result), *others = cases
    for number, other in others:
        result = mixes.select(mix, x.picks(number), other, result)
    return result


def tested(operands: tuple[Any, ...], test: Callable[..., Any]) -> Any:
    """For a test of two things, such as `best is None`, which any option may pass."""
    a, b = operands
    if type(a) is Choice:
        return distributed(a, lambda option: tested((option, b), test))
    return distributed(b, lambda option: test(a, option)) if type(b) is Choice else test(a, b)


def settled(x: Any) -> Any:
    """For any other use. A call in which it is None runs plainly, and will most likely raise."""
    if has_parts(x):
        return map_parts(settled, x)
    if type(x) is not Choice:
        return x
    if not depends_on_arrays(x.tag):
        return x.options[operator.index(x.tag)]
    return x.without(None, UNBOUND)

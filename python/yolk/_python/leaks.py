"""Stand-ins that code with no source has left in the caller's objects, which must become real."""

import gc
from collections import deque
from collections.abc import Sequence
from types import CellType
from typing import Any

from yolk._call import steps
from yolk._python.builder import Builder
from yolk._trace.trace import Trace


def replace_at_end(trace: Trace, builder: Builder) -> None:
    """Add the effect that does so. Requires that the trace itself holds none of them any more."""
    if leaked := [x for reference in trace.unwatched if (x := reference()) is not None]:
        real = steps.pack(map(builder.build, leaked))
        trace.script.effects.append(steps.call(_replace, steps.constant(leaked), real))
        builder.built.clear()


def _replace(old: Sequence[Any], new: Sequence[Any]) -> None:
    """In every list, dict, attribute, variable and tuple that holds one of the `old` objects."""
    replacements = {id(x): real for x, real in zip(old, new, strict=True)}
    given = tuple(old)  # Python 3.14 counts the tuple of a call's arguments as a referrer.
    holders = [x for x in gc.get_referrers(*given) if x is not old and x is not given]
    tuples = [x for x in holders if isinstance(x, tuple)]
    for holder in holders:
        if isinstance(holder, list | deque):
            for i in [i for i, x in enumerate(holder) if id(x) in replacements]:
                holder[i] = replacements[id(holder[i])]
        elif isinstance(holder, CellType):
            holder.cell_contents = replacements[id(holder.cell_contents)]
        elif isinstance(holder, dict):
            holder |= {
                key: replacements[id(x)] for key, x in holder.items() if id(x) in replacements
            }
        elif not isinstance(holder, tuple):
            for name in [*getattr(holder, "__dict__", ()), *getattr(type(holder), "__slots__", ())]:
                if id(x := getattr(holder, name, None)) in replacements:
                    object.__setattr__(holder, name, replacements[id(x)])
    del holders
    if tuples:
        copies = [tuple.__new__(type(t), [replacements.get(id(x), x) for x in t]) for t in tuples]
        _replace(tuples, copies)

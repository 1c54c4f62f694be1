"""The steps that make a real list of the columns that compiled code has filled."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from yolk._call import layout, memory, steps
from yolk._call.steps import Step
from yolk._python.control.forms import Copy, Form, Numeric, Parts, Same
from yolk._python.control.lists import Grown, pools_of
from yolk._trace.array import as_class, tag_of


class ListBuilder:
    def __init__(self, output: Callable[[int], Step], build: Callable[[Any], Step], arrays: Step):
        """`arrays` yields a dict of the real arrays that may be items, by their identity."""
        self._output, self._build, self._arrays = output, build, arrays

    def list_of(self, x: Grown) -> Step:
        count = steps.item(self._output(x.count), ())

        def filled(column: int) -> Step:
            return steps.call(_first, self._output(column), count, spelling="{0}[:{1}]")

        pools = pools_of(x.item)
        makers = [self._output if i in pools else filled for i in range(len(x.columns))]
        stored = self._items(x.item, count, map(functools.partial, makers, x.columns))
        if not x.appended:
            return stored
        rest = steps.pack(map(self._build, x.appended))
        return steps.call(lambda a, b: [*a, *b], stored, rest, spelling="[*{0}, *{1}]")

    def _items(self, form: Form, count: Step, columns: Iterator[Callable[[], Step]]) -> Step:
        """A column that is not asked for is not computed."""
        match form:
            case Numeric():
                return _numbers(sorted(form.mix.classes, key=tag_of), next(columns), next(columns))
            case Copy():
                maker = functools.partial(_arrays, layout.inverse(form.order))
                values = next(columns)()
                if None in form.shape:
                    cut = "np.split({1}, {0})[:-1]"
                    values = steps.call(_pieces, values, next(columns)(), spelling=cut)
                operands = values, next(columns)(), self._arrays
                spelling = f"[x.transpose({layout.inverse(form.order)}).copy('K') for x in {{0}}]"
                return steps.call(maker, *operands, spelling=spelling)
            case Parts() if form.parts:
                parts = [self._items(part, count, columns) for part in form.parts]
                spelling = f"list(zip({steps.blanks(len(parts))}))"
                return steps.call(lambda *x: list(zip(*x, strict=True)), *parts, spelling=spelling)
        item = self._build(form.x if type(form) is Same else ())
        return steps.call(lambda x, n: [x] * n, item, count, spelling="[{0}] * {1}")


def _first(column: memory.Array, count: int) -> memory.Array:
    return column[:count]


def _pieces(ends: memory.Array, pool: memory.Array) -> list[memory.Array]:
    return [pool[start:stop] for start, stop in itertools.pairwise([0, *ends.tolist()])]


def _numbers(classes: list[type], values: Callable[[], Step], tags: Callable[[], Step]) -> Step:
    if len(classes) > 1:
        by_tag = {tag_of(kind): kind for kind in classes}
        spelling = f"[{spelled_classes(classes)}[t](x) for x, t in zip({{0}}, {{1}})]"
        return steps.call(functools.partial(_mixed, by_tag), values(), tags(), spelling=spelling)
    if issubclass(classes[0], np.generic):
        return steps.call(list, values(), spelling="list({0})")
    return steps.call(np.ndarray.tolist, values(), spelling="{0}.tolist()")


def spelled_classes(classes: Any) -> str:
    """A dict of them by their tags, as part of a step's spelling."""
    names = {tag_of(x): "np." * issubclass(x, np.generic) + x.__name__ for x in classes}
    return steps.literally("{" + ", ".join([f"{tag}: {names[tag]}" for tag in sorted(names)]) + "}")


def _mixed(classes: dict[int, type], values: memory.Array, tags: memory.Array) -> list[Any]:
    return [as_class(classes[tag], x) for x, tag in zip(values, tags.tolist(), strict=True)]


def _arrays(
    order: layout.Dims, values: Any, identities: memory.Array, known: dict[int, Any]
) -> list[Any]:
    """An array that was appended twice, or that lives on elsewhere too, is one object."""
    for i, identity in enumerate(identities.tolist()):
        if identity not in known:
            known[identity] = np.array(values[i], order="C").transpose(order)
    return [known[identity] for identity in identities.tolist()]

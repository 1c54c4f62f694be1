"""What a `for` loops over, as a formula for its ith item, so that it can start at any turn."""

from typing import Any, NamedTuple

import numpy as np

from yolk._python.bars import inside_bar
from yolk._rewrite.lifting import BOUNDS, INDEX, Turns, source_name
from yolk._rewrite.offers import Adapter

_LARGEST_BOUND = 2**61  # The difference of two fits in 64 bits.


class Items(NamedTuple):
    turns: Turns
    sources: list[Any]
    indices: range  # One for each item.
    has_bar: bool  # If so, the real iterator must be advanced too.

    def arguments(self, first: int, last: int) -> list[Any]:
        """For those turns. Bounds in an array are never fixed in the code, nor unrolled."""
        part = self.indices[first:last]
        return [np.array([part.start, part.stop]), *self.sources]


class _Unindexable(Exception):
    pass


def items_of(head: Adapter | int, operands: tuple[Any, ...], names: dict[str, Any]) -> Items | None:
    """None unless they come from ranges and arrays. `names` are the function's globals."""
    formula, has_bar = _Formula(operands, names), any(inside_bar(x) is not x for x in operands)
    try:
        if isinstance(head, int) and type(indices := inside_bar(operands[head])) is range:
            item = INDEX
            _check_size(indices)
        else:
            item, count = formula.of(head)
            indices = range(count)
        _check_builtin("range", names)
    except _Unindexable:
        return None
    text = f"range({BOUNDS}[0], {BOUNDS}[1], {indices.step})"
    return Items(
        Turns(text, item, len(formula.sources), has_bar), formula.sources, indices, has_bar
    )


def _is_sequence(x: Any) -> bool:
    return type(x) is range or (type(x) is np.ndarray and x.ndim > 0)


def _check_builtin(name: str, names: dict[str, Any]) -> None:
    if name in names:
        raise _Unindexable


def _check_size(x: range) -> None:
    if max(abs(x.start), abs(x.stop), abs(x.step)) >= _LARGEST_BOUND:
        raise _Unindexable


class _Formula:
    def __init__(self, operands: tuple[Any, ...], names: dict[str, Any]) -> None:
        self._operands, self._names = operands, names
        self.sources: list[Any] = []

    def _source(self, value: Any) -> str:
        self.sources.append(value)
        return source_name(len(self.sources) - 1)

    def of(self, head: Adapter | int) -> tuple[str, int]:
        """The text for the item at `INDEX`, and the number of items."""
        if isinstance(head, int):
            return self._of_sequence(inside_bar(self._operands[head]))
        first, *rest = head.operands
        _check_builtin(head.name, self._names)
        if head.name == "zip":
            texts, counts = zip(*[self.of(x) for x in head.operands], strict=True)
            return f"({', '.join(texts)},)", min(counts)
        if head.name == "reversed":
            x: Any = self._operands[first] if isinstance(first, int) else None
            return self._of_sequence(x[::-1] if _is_sequence(x) else None)
        start = self._operands[rest[0]] if rest and isinstance(rest[0], int) else 0
        if type(start) is not int:
            raise _Unindexable
        text, count = self.of(first)
        return f"({f'{self._source(start)} + ' if start else ''}{INDEX}, {text})", count

    def _of_sequence(self, x: Any) -> tuple[str, int]:
        if not _is_sequence(x):
            raise _Unindexable
        if type(x) is np.ndarray:
            return f"{self._source(x)}[{INDEX}]", len(x)
        _check_size(x)
        return f"({self._source(x.start)} + {INDEX} * {x.step})", len(x)

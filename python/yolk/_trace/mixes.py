"""Numbers that are one of several, by a test or by the path that the call has taken."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from yolk._call import memory
from yolk._trace.array import DType, Scalar, certain, doubt_of, fresh, tag_of, unwrapped
from yolk._trace.graph import parts_of
from yolk._trace.number import Number
from yolk._trace.trace import current, type_name

PYTHONS = (bool, int, float, complex)
_NUMPYS = frozenset([dtype.type for dtype in memory.TYPE_NAMES])


def is_number(x: Any) -> bool:
    """Whether it is one that compiled code can hold."""
    if type(x) is int:
        return -(2**63) <= x < 2**63
    return type(x) in (Scalar, Number, *PYTHONS) or type(x) in _NUMPYS


def classes_of(x: Any) -> frozenset[type]:
    return doubt.classes if (doubt := doubt_of(x)) else frozenset([x.__class__])


@dataclass(frozen=True, eq=False)
class Mix:
    """What a few numbers may be. In the graph any of them is a value of one type, and a tag."""

    classes: frozenset[type]
    dtypes: frozenset[DType]  # Of all but Python's constants,
    constants: tuple[Any, ...]  # for which a narrower type may do.

    @staticmethod
    def of(x: Any) -> "Mix":
        if type(x) in PYTHONS:
            return Mix(classes_of(x), frozenset(), (x,))
        return Mix(classes_of(x), frozenset([np.dtype(x.__class__)]), ())

    def __or__(self, other: "Mix") -> "Mix":
        constants = {repr(x): x for x in (*self.constants, *other.constants)}
        return Mix(self.classes | other.classes, self.dtypes | other.dtypes, (*constants.values(),))

    def __eq__(self, other: Any) -> bool:
        return type(other) is Mix and (self.classes, self.dtype) == (other.classes, other.dtype)

    __hash__ = None  # type: ignore[assignment]

    @cached_property
    def dtype(self) -> DType | None:
        """None if there is no type that serves."""
        if len(self.classes - set(PYTHONS)) > 1:
            return None
        candidates = np.result_type(*self.dtypes or self.classes), np.result_type(*self.classes)
        return next((x for x in candidates if all(_holds(x, c) for c in self.constants)), None)

    def parts(self, x: Any) -> tuple[int, int, int]:
        """One of them as values: the number, its tag, and whether the number has been rounded."""
        assert self.dtype is not None
        trace, doubt = current(), doubt_of(x)
        tag = doubt.tag.value if doubt else trace.integer(tag_of(x.__class__))
        is_rounded = trace.constant(np.asarray(False))
        if type(x) not in (Scalar, Number):
            return trace.constant(np.asarray(x, self.dtype)), tag, is_rounded
        own, dtype = certain(x).value, np.dtype(x.__class__)
        value = trace.add("cast", own, type_name(self.dtype))
        if dtype.kind in "iu" and dtype.itemsize == 8 and self.dtype.kind in "fc":
            is_rounded = trace.add(
                "map", "not_equal", (trace.add("cast", parts_of(value)[0], type_name(dtype)), own)
            )
        return value, tag, is_rounded

    def number(self, value: int, tag: int) -> Any:
        if len(self.classes) == 1:
            return _as_class(value, *self.classes)
        return unwrapped(fresh(value)).doubted(self.classes, tag)


def _holds(dtype: DType, constant: Any) -> bool:
    if dtype.kind == "c":
        return all(_holds(np.finfo(dtype).dtype, x) for x in (constant.real, constant.imag))
    if type(constant) is complex:
        return False
    if dtype.kind == "f":
        return math.isnan(constant) or (
            (abs(constant) <= float(np.finfo(dtype).max) or math.isinf(constant))
            and dtype.type(constant).item() == constant
        )
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return bool(low <= constant <= high and constant == int(constant) and repr(constant) != "-0.0")


def _as_class(value: int, kind: type) -> Any:
    dtype = np.dtype(kind)
    is_narrowed = dtype.kind != "c" and len(parts_of(value)) == 2
    value = current().add("cast", parts_of(value)[0] if is_narrowed else value, type_name(dtype))
    return Number(value, kind) if kind in PYTHONS else unwrapped(fresh(value))


def readings(x: Any) -> Iterator[tuple[Any, int | None]]:
    """The number as each class that it may have, and a boolean value that says whether it has."""
    if not (doubt := doubt_of(x)):
        yield x, None
        return
    for kind in sorted(doubt.classes, key=tag_of):
        yield _as_class(doubt.sure.value, kind), doubt.has_class(kind)


def mix_of(numbers: Sequence[Any]) -> Mix | None:
    """None unless they are numbers for which one type serves."""
    if not all(map(is_number, numbers)):
        return None
    mix = Mix.of(numbers[0])
    for x in numbers[1:]:
        mix |= Mix.of(x)
    return None if mix.dtype is None else mix


def select(mix: Mix, condition: int, number: Any, otherwise: Any) -> Any:
    """`number if condition else otherwise`, with the class of the one that is chosen."""
    trace = current()
    value, tag, is_rounded = (
        a if a == b else trace.add("map", "where", (condition, a, b))
        for a, b in zip(mix.parts(number), mix.parts(otherwise), strict=True)
    )
    trace.call_plainly_if(is_rounded)
    return mix.number(value, tag)

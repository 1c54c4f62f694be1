"""Extents, strides and offsets that may depend on sizes which only a call knows."""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Protocol, TypeAlias

import numpy as np

from yolk import _native

# An `int` if it is constant, and otherwise a `Size`. Most code need not know which.
Extent: TypeAlias = Any


class Undecided(Exception):
    """Only compiled code will know the answer to a question about a `Size`."""


class Judge(Protocol):
    """Answers for the trace what no proof can. `yolk._trace.extents` has the one."""

    def at_most(self, a: Extent, b: Extent) -> bool | None: ...

    def pin(self, size: "Size") -> int: ...

    def number(self, size: "Size") -> Any: ...


class Size:
    """A polynomial in symbols. Equal ones are one object, so `==` means "in every call".

    Two that are unequal may still agree in some call, and one may be 0 or 1. An ordering is proved,
    or else guarded, or else raises `Undecided`. To use one as an `int` fixes it in the code.
    """

    __slots__ = ("__weakref__", "polynomial")
    judge: ClassVar[Judge]

    def __init__(self, polynomial: "_native.Polynomial") -> None:
        self.polynomial = polynomial

    def __repr__(self) -> str:
        return self.polynomial.spelling()

    def __index__(self) -> int:
        return self.judge.pin(self)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray[Any, Any]:
        return np.array(operator.index(self), dtype)

    def __bool__(self) -> bool:
        return self > 0 or self < 0

    def __le__(self, other: Extent) -> bool:
        if (answer := at_most(self, other)) is None:
            raise Undecided
        return answer

    def __lt__(self, other: Extent) -> bool:
        return bool(self <= other - 1)

    def __ge__(self, other: Extent) -> bool:
        return not self < other

    def __gt__(self, other: Extent) -> bool:
        return not self <= other

    def __neg__(self) -> Extent:
        return _native.subtract(0, self)

    def __abs__(self) -> Extent:
        return -self if is_negative(self) else self

    def __floordiv__(self, other: Extent) -> Extent:
        quotient = exact_quotient(self, other)
        return operator.index(self) // other if quotient is None else quotient

    def __rfloordiv__(self, other: int) -> int:
        return other // operator.index(self)

    def __mod__(self, other: Extent) -> Extent:
        return operator.index(self) % other if exact_quotient(self, other) is None else 0

    def __rmod__(self, other: int) -> int:
        return other % operator.index(self)

    def __truediv__(self, other: Any) -> Any:
        return self.judge.number(self) / other

    def __rtruediv__(self, other: Any) -> Any:
        return other / self.judge.number(self)

    def __add__(self, other: Any) -> Extent:
        return _native.add(self, other) if _is_extent(other) else self.judge.number(self) + other

    def __sub__(self, other: Any) -> Extent:
        if _is_extent(other):
            return _native.subtract(self, other)
        return self.judge.number(self) - other

    def __rsub__(self, other: Any) -> Extent:
        return -self + other

    def __mul__(self, other: Any) -> Extent:
        if _is_extent(other):
            return _native.multiply(self, other)
        return self.judge.number(self) * other

    __radd__, __rmul__ = __add__, __mul__


_native.represent_sizes(Size)


def _is_extent(x: object) -> bool:
    return type(x) in (int, bool, Size)


def has_symbols(extents: Iterable[Extent]) -> bool:
    return Size in map(type, extents)


def symbols_of(extents: Iterable[Extent]) -> list[Size]:
    """Each once, in an order that is the same on every run."""
    terms = [term for x in extents if type(x) is Size for term in x.polynomial.terms()]
    return list(dict.fromkeys([symbol for _, factors in terms for symbol in factors]))


def typical(extent: Extent) -> int:
    """For a choice on which only speed depends."""
    return extent.polynomial.typical() if type(extent) is Size else extent


def evaluate(extent: Extent, value: Callable[[Size], int]) -> int:
    """With that `value` for each symbol."""
    terms = extent.polynomial.terms() if type(extent) is Size else [(extent, ())]
    return sum([math.prod(map(value, symbols), start=factor) for factor, symbols in terms])


def at_most(a: Extent, b: Extent) -> bool | None:
    """None if only compiled code will know."""
    if type(a) is not Size and type(b) is not Size:
        return bool(a <= b)
    if _native.surely_at_most(a, b):
        return True
    return False if _native.surely_at_most(b + 1, a) else Size.judge.at_most(a, b)


def surely_differ(a: Extent, b: Extent) -> bool:
    """In every call that the code serves."""
    return a != b and bool(at_most(a + 1, b) or at_most(b + 1, a))


def is_negative(stride: Extent) -> bool:
    """Of a stride, which may count as either if it is 0 in a call."""
    if type(stride) is not Size:
        return bool(stride < 0)
    if _native.surely_at_most(0, stride):
        return False
    return _native.surely_at_most(stride, 0) or stride < 0


def exact_quotient(dividend: Extent, divisor: Extent) -> Extent | None:
    """None unless the division leaves nothing in any call."""
    if divisor == 0:
        return None
    quotient, remainder = _native.divide(dividend, divisor)
    return quotient if remainder == 0 else None


def magnitude(stride: Extent) -> tuple[int, int]:
    """A key by which a stride comes after each one of which it is a multiple."""
    if type(stride) is not Size:
        return 0, abs(stride)
    terms = stride.polynomial.terms()
    degree = max([len(factors) for _, factors in terms])
    return degree, sum([abs(factor) for factor, symbols in terms if len(symbols) == degree])


def may_be_long(extent: Extent) -> bool:
    """Whether an axis has several elements in some call."""
    return type(extent) is Size or extent > 1

"""A stand-in for one of Python's own numbers, which are weak beside NumPy's types."""

import math
import operator
from typing import Any

import numpy as np

from yolk import _native
from yolk._call import steps
from yolk._call.extent import Extent, Size
from yolk._call.steps import Step
from yolk._trace import integers
from yolk._trace.graph import parts_of
from yolk._trace.table import Declined
from yolk._trace.trace import ARRAYS, FLOATS, current, type_name
from yolk._trace.traced import ARITHMETIC, COMPARISONS, UNARY, Traced, is_real

_LARGEST_INTEGER = 2.0**63
_EXACT_AS_FLOAT = 2**53
_PYTHON_OPERATORS = {
    ufunc: divmod if name == "divmod" else getattr(operator, f"__{name}__")
    for name, ufunc in (ARITHMETIC | COMPARISONS | UNARY).items()
}
_BITWISE = (np.bitwise_and, np.bitwise_or, np.bitwise_xor)
_DIVISIONS = (np.divide, np.floor_divide, np.remainder)
_OF_COMPLEX = (
    *(np.add, np.subtract, np.multiply, np.divide, np.power),
    *(np.negative, np.positive, np.absolute, np.equal, np.not_equal),
)
# By the kind of an element type.
PYTHON_TYPES = {"f": float, "i": int, "u": int, "b": bool, "c": complex}


class Number(Traced):
    """Its value is an f64, an i64, a boolean or a complex number.

    One that a call has before it computes anything also has a step, which yields the real number.
    Python's own arithmetic on that is exact, and can be tested by a guard.
    """

    depth = 0  # How many operations on other numbers its step takes.

    def __init__(self, value: int | None, kind: type, step: Step | None = None) -> None:
        self.trace = current()
        self.trace.journal.track(self)
        self.trace.note_new(self)
        self.kind = kind
        self.reset(value, step)

    def reset(self, value: int | None, step: Step | None) -> None:
        self._value, self.step = value, step

    @property
    def value(self) -> int:
        if self._value is None:
            assert self.step is not None
            self._value = add_number(self.step, np.dtype(self.kind))
        return self._value

    @property
    def is_fixed(self) -> bool:
        return self.step in self.trace.segment.fixed

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self.kind

    @property
    def level(self) -> int:
        return FLOATS if self.step else self.trace.graph.level(self.value)

    @property
    def real(self) -> "Number":
        return self._part(0, "real") if self.kind is complex else self

    @property
    def imag(self) -> Any:
        return self._part(1, "imag") if self.kind is complex else type(self.kind().imag)()

    def conjugate(self) -> "Number":
        return self._apply(np.conjugate, (self,), complex) if self.kind is complex else self

    def _part(self, index: int, name: str) -> "Number":
        if self.step is not None:
            return Number(None, float, self.trace.part_of(self.step, name))
        return Number(parts_of(self.value)[index], float)

    def real_value(self) -> Any:
        return self.trace.fix(self.step) if self.step else self.trace.evaluate(self.value).item()

    def value_as(self, dtype: np.dtype[Any]) -> int:
        """Converted as NumPy would, which refuses a number that does not fit."""
        if self.trace is not current():
            self.escape()
        if self.kind is complex and dtype.kind not in "cb":
            raise Declined
        if dtype.kind in "iu" and self.kind is not bool:
            limits = np.iinfo(dtype)
            if self.kind is int:
                integers.require_between(self.value, limits.min, limits.max)
            else:
                high = min(limits.max + 1.0, _LARGEST_INTEGER)
                self._expect_between(self.value, limits.min - 1.0, high)
        return self.trace.add("cast", self.value, type_name(dtype))

    def converted(self, kind: type) -> Any:
        """`float(self)`, `int(self)` or `bool(self)`."""
        if kind is self.kind:
            return self
        if self.level <= FLOATS:
            return kind(self.real_value())
        return Number(self.value_as(np.dtype(kind)), kind)

    def operate(self, ufunc: np.ufunc, *operands: Any) -> Any:
        operands = tuple([number_of(x) if type(x) is Size else x for x in operands])
        if not all(type(x) in (Number, bool, int, float, complex) for x in operands):
            if any(is_real(x, (Traced, np.ndarray, np.generic)) for x in operands):
                return super().operate(ufunc, *operands)
            return NotImplemented
        level = max([x.level for x in operands if type(x) is Number])
        is_comparison = ufunc in COMPARISONS.values()
        if is_comparison and level <= FLOATS:
            return _PYTHON_OPERATORS[ufunc](*map(real_number, operands))
        return self._compute(ufunc, operands)

    def _compute(self, ufunc: np.ufunc, operands: tuple[Any, ...]) -> Any:
        if ufunc is np.divmod:
            return operands[0] // operands[1], operands[0] % operands[1]
        kinds = {x.__class__ for x in operands}
        if complex in kinds:
            return self._compute_complex(ufunc, operands)
        kind: type = float if float in kinds or ufunc is np.divide else int
        if kinds == {bool} and ufunc in _BITWISE:
            kind = bool
        elif ufunc is np.power and type(operands[1]) is int and operands[1] < 0:
            kind = float
        result = self._apply(ufunc, operands, kind)
        if ufunc in _DIVISIONS and (type(operands[1]) is Number or operands[1] == 0):
            self.trace.call_plainly_if(self._apply(np.equal, (operands[1], 0), kind).value)
        elif ufunc is np.power and kind is float:  # It may overflow, divide by zero or be complex.
            self._expect_between(result.value, -math.inf, math.inf)
        if result.kind is int:
            integers.check(ufunc, [self._as_integer(x) for x in operands], result.value)
        elif kind is float and (ufunc in COMPARISONS.values()) == (float in kinds):
            # Python compares with a float, and divides one integer by another, without rounding.
            for x in operands:
                if x.__class__ is int:
                    integers.require_exact_as_float(self._as_integer(x))
        return result

    def _compute_complex(self, ufunc: np.ufunc, operands: tuple[Any, ...]) -> Any:
        if ufunc not in _OF_COMPLEX:
            raise Declined
        result = self._apply(ufunc, operands, complex)
        if ufunc is np.divide:
            self.trace.call_plainly_if(self._apply(np.equal, (operands[1], 0), complex).value)
        elif ufunc in (np.power, np.absolute):  # Python raises where these overflow.
            is_finite = self._apply(np.isfinite, (result,), result.kind)
            self.trace.call_plainly_if(self.trace.add("map", "invert", (is_finite.value,)))
        return result

    def _as_integer(self, x: Any) -> int:
        return x.value_as(np.dtype(int)) if type(x) is Number else self.trace.integer(x)

    def _apply(self, ufunc: np.ufunc, operands: tuple[Any, ...], kind: type) -> "Number":
        signature = (np.dtype(kind),) * ufunc.nin + (None,)
        result = self.__array_ufunc__(
            ufunc, "__call__", *operands, signature=signature, casting="unsafe"
        )
        return Number(result.value, PYTHON_TYPES[result.dtype.kind])

    def _expect_between(self, value: int, low: float, high: float) -> None:
        add, constant = self.trace.add, self.trace.constant
        above = add("map", "less", (constant(np.asarray(low)), value))
        below = add("map", "less", (value, constant(np.asarray(high))))
        inside = add("map", "bitwise_and", (above, below))
        self.trace.call_plainly_if(add("map", "invert", (inside,)))

    def _rounded(self, ufunc: np.ufunc) -> Any:
        whole = self._apply(ufunc, (self,), float) if self.kind is float else self
        return whole.converted(int)

    def __floor__(self) -> Any:
        return self._rounded(np.floor)

    def __ceil__(self) -> Any:
        return self._rounded(np.ceil)

    def __trunc__(self) -> Any:
        return self.converted(int)

    def __round__(self, digits: int | None = None) -> Any:
        if digits is None:
            return self._rounded(np.rint)
        return self.__array_function__(round, (), (self, digits), {})

    def __hash__(self) -> int:
        return hash(self._looked_at())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(self.kind, name):
            raise AttributeError(f"{self.kind.__name__!r} object has no attribute {name!r}")
        return getattr(self._looked_at(), name)

    def __copy__(self) -> "Number":
        return self

    def __deepcopy__(self, _: object) -> "Number":
        return self


def number_of(extent: Extent) -> Any:
    """As the function sees it: an `int`, or a stand-in for one."""
    if type(extent) is not Size:
        return extent
    trace = current()
    if trace.given.has(extent):
        return Number(None, int, trace.given.step(extent))
    value = trace.add("size", extent)
    if _native.surely_at_most(0, extent):
        integers.note_bounds(value, *integers.bounds_of_extent(extent, least=0))
    return Number(value, int)


def add_number(step: Step, dtype: np.dtype[Any]) -> int:
    """The value of the number that `step` yields."""
    trace = current()
    if dtype.kind in "fc":
        return trace.add_number(step, dtype)
    if step in trace.segment.fixed or not trace.fix(
        steps.call(_is_exact_as_float, step, spelling="the size of {0}")
    ):
        return trace.constant(np.asarray(trace.fix(step), dtype))
    if dtype != np.int64 or (value := trace.given.value(step)) is None:
        return trace.add_number(step, dtype)
    is_count = _native.surely_at_most(0, trace.given.extent(step))
    integers.note_bounds(value, 0 if is_count else -_EXACT_AS_FLOAT, _EXACT_AS_FLOAT)
    return value


def _is_exact_as_float(number: int) -> bool:
    return abs(int(number)) <= _EXACT_AS_FLOAT


def real_number(number: Any) -> Any:
    """`number`, or what it stands for. Requires that it depends on no array."""
    return number.real_value() if is_real(number, Traced) else number


def depends_on_arrays(value: Any) -> bool:
    return is_real(value, Traced) and value.level >= ARRAYS

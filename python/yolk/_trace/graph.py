"""The graph of a trace, which has the IR's element types and three more.

A complex value is two real ones, and a float16 value an f32 one. Whatever only moves elements is
done to each of these *parts*, so rules, loops and derivatives meet real numbers alone. The parts
are put together as NumPy stores them only where a program takes or gives an array.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from yolk import _native
from yolk._call import memory
from yolk._trace import halves
from yolk._trace.table import Declined

Type = tuple[tuple[Any, ...], str]

_PART_TYPES = {"c64": "f32", "c128": "f64", "f16": "f32"}
_MOVES = frozenset(
    (
        *("assign", "broadcast_to", "concatenate", "conform", "diag", "diagonal", "index", "pad"),
        *("reshape", "restride", "slice", "stack", "take", "transpose", "tril", "triu", "update"),
        "variable",
    )
)
_APPLYING = ("map", "reduce", "accumulate", "apply_at")
# The functions that those may apply to each part by itself.
_EXACT_ON_HALVES = ("where", "neg", "maximum", "minimum")
_LINEAR = ("where", "neg", "+", "-")


class Packed(int):
    """A value of one of those types. As an `int`, it is a value that depends on all its parts."""

    parts: tuple[int, ...]
    type_name: str

    def __eq__(self, other: object) -> bool:
        return type(other) is Packed and self.parts == other.parts

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.parts)


def parts_of(value: int) -> tuple[int, ...]:
    return value.parts if type(value) is Packed else (value,)


def _find_packed(arguments: Sequence[Any]) -> Packed | None:
    for x in arguments:
        if (found := _find_packed(x) if type(x) in (list, tuple) else x).__class__ is Packed:
            return found
    return None


def _part(x: Any, index: int) -> Any:
    if type(x) is Packed:
        return x.parts[index]
    return type(x)([_part(item, index) for item in x]) if type(x) in (list, tuple) else x


class Graph:
    """As `_native.Graph`, to which it passes on whatever it does not define."""

    def __init__(self) -> None:
        self._native = _native.new_graph()
        self._add = self._native.add
        self._has_packed = False
        # A complex value as one array with an axis for its parts, first (0) or last (-1).
        self._joined: dict[tuple[int, int], int] = {}
        # The same with that axis last, in a form that the algebra of products sees through. Its
        # zeros may have other signs.
        self.factors: dict[int, int] = {}
        self.reals: dict[int, int] = {}  # What complex values were converted from.
        self.moduli: dict[int, int] = {}  # The complex value of which each is the size.

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = method = getattr(self._native, name)
        return method

    def packed(self, type_name: str, *parts: int) -> Packed:
        value = Packed(self._add("map", "+", parts) if parts[1:] else parts[0])
        value.parts, value.type_name, self._has_packed = parts, type_name, True
        return value

    def complex(self, real: int, imaginary: int) -> Packed:
        """They broadcast together."""
        (shape, name), other = self.type(real), self.type(imaginary)[0]
        if shape != other:
            shape = self.type(self._add("map", "+", (real, imaginary)))[0]
            real, imaginary = (self._add("broadcast_to", x, shape) for x in (real, imaginary))
        return self.packed("c64" if name == "f32" else "c128", real, imaginary)

    def joined(self, z: int, axis: int) -> int:
        """A complex value, with its parts along the first or the last axis."""
        known = self._joined.get((z, axis))
        return self._add("stack", parts_of(z), axis) if known is None else known

    def parted(self, joined: int, axis: int) -> Packed:
        """Undoes `joined`."""
        z = self.complex(*[self._add("index", joined, (..., i) if axis else (i,)) for i in (0, 1)])
        self._joined[z, axis] = joined
        return z

    def factor(self, z: int) -> int:
        return self.factors[z] if z in self.factors else self.joined(z, -1)

    def has_factor(self, z: int) -> bool:
        """Whether `factor` is more than a join of the parts."""
        return z in self.factors or (z, -1) in self._joined

    def stored(self, value: int) -> int:
        """What has the bytes of NumPy's array."""
        if type(value) is not Packed:
            return value
        return self.joined(value, -1) if value.parts[1:] else halves.encoded(self, *value.parts)

    def loaded(self, stored: int, type_name: str) -> int:
        """Undoes `stored`."""
        if type_name == "f16":
            return self.packed(type_name, halves.decoded(self, stored))
        return self.parted(stored, -1) if type_name in _PART_TYPES else stored

    def add(self, operation: str, /, *arguments: Any) -> Any:
        if operation == "cast":
            return self._cast(*arguments)
        if operation == "eye" and arguments[0] in _PART_TYPES:
            return self._cast(self._add("eye", "f32", *arguments[1:]), arguments[0])
        if self._has_packed and (model := _find_packed(arguments)) is not None:
            return self._add_packed(model, operation, arguments)
        return self._add(operation, *arguments)

    def type(self, value: int, /) -> Type:
        if type(value) is Packed:
            return self._native.type(value.parts[0])[0], value.type_name
        return self._native.type(value)

    def constant(self, elements: bytes, kind: Type, /) -> int:
        shape, name = kind
        if name not in _PART_TYPES:
            return self._native.constant(elements, kind)
        array, part = np.frombuffer(elements, memory.DTYPES[name]), _PART_TYPES[name]
        parts = [array.astype(np.float32)] if name == "f16" else [array.real, array.imag]
        return self.packed(
            name, *[self._native.constant(x.tobytes(), (shape, part)) for x in parts]
        )

    def evaluate(self, value: int, /) -> bytes:
        return self._native.evaluate(self.stored(value))

    def phi(self, label: int, kind: Type, name: str, /) -> int:
        return self._new(kind, lambda part: self._native.phi(label, part, name))

    def unset(self, kind: Type, /) -> int:
        return self._new(kind, self._native.unset)

    def feed(self, edge: int, phi: int, value: int, /) -> None:
        for pair in zip(parts_of(phi), parts_of(value), strict=True):
            self._native.feed(edge, *pair)

    def read(self, array: int, window: Any, /) -> int:
        return self._like(array, [self._native.read(x, window) for x in parts_of(array)])

    def write(self, array: int, window: Any, elements: int, /) -> int:
        pairs = zip(parts_of(array), parts_of(elements), strict=True)
        return self._like(array, [self._native.write(x, window, part) for x, part in pairs])

    def require(self, value: int, /) -> None:
        for part in parts_of(value):
            self._native.require(part)

    def _like(self, model: int, parts: list[int]) -> int:
        return self.packed(model.type_name, *parts) if type(model) is Packed else parts[0]

    def _new(self, kind: Type, make: Callable[[Type], int]) -> int:
        shape, name = kind
        if name not in _PART_TYPES:
            return make(kind)
        part = shape, _PART_TYPES[name]
        return self.packed(name, *[make(part) for _ in range(1 if name == "f16" else 2)])

    def _cast(self, x: int, name: str) -> int:
        add, (real, *imaginary) = self._add, parts_of(x)
        if name not in _PART_TYPES and not imaginary:
            return add("cast", real, name)  # type: ignore[no-any-return]
        if (own := self.type(x)[1]) == name:
            return x
        if name == "bool":
            return add("map", "bitwise_or", [add("cast", part, name) for part in parts_of(x)])  # type: ignore[no-any-return]
        if name[0] != "c" and imaginary:  # NumPy warns.
            raise Declined
        if name == "f16":
            return self.packed(
                name, halves.rounded(self, x if own == "f32" else add("cast", x, "f64"))
            )
        real, *imaginary = (add("cast", part, _PART_TYPES[name]) for part in parts_of(x))
        if imaginary:
            return self.complex(real, *imaginary)
        zero = add("cast", self._native.constant(bytes(1), ((), "bool")), _PART_TYPES[name])
        self.reals[z := self.complex(real, zero)] = real
        return z

    def _add_packed(self, model: Packed, operation: str, arguments: tuple[Any, ...]) -> int:
        function = arguments[0] if operation in _APPLYING else None
        is_test = function in ("equal", "not_equal") or operation == "arg_reduce"
        is_half = model.type_name == "f16"
        if not (
            operation in _MOVES
            or function in (_EXACT_ON_HALVES if is_half else _LINEAR)
            or (is_test and (is_half or function))
        ):
            raise Declined
        parts = [self._add(operation, *_part(arguments, i)) for i in range(len(model.parts))]
        if is_test:
            both = "bitwise_and" if function == "equal" else "bitwise_or"
            return parts[0] if is_half else self._add("map", both, parts)  # type: ignore[no-any-return]
        result = self.packed(model.type_name, *parts)
        if operation in ("transpose", "reshape") and result != model and not is_half:
            self._move_other_forms(model, result, operation, arguments[1])
        return result

    def _move_other_forms(self, old: int, new: int, operation: str, argument: Any) -> None:
        shape = self.type(new)[0]
        if old in self.reals:
            self.reals[new] = parts_of(new)[0]
        argument = (*shape, 2) if operation == "reshape" else (*argument, len(shape))
        if (old, -1) in self._joined:
            self._joined.setdefault(
                (new, -1), self._add(operation, self._joined[old, -1], argument)
            )
        if old in self.factors:
            self.factors.setdefault(new, self._add(operation, self.factors[old], argument))

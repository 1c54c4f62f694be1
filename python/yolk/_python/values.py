"""The kinds of thing that rewritten code holds.

- Stand-ins for numbers and arrays, from `yolk._trace`.
- *Fixed* values, such as `3`, `"same"` and `np.float32`. They cannot change, and are guarded.
- *Pinned* objects, such as modules and classes. Their identity is guarded, and nothing else of them
  is used except through `Tracer.do`.
- Tuples and slices of all these, and a `Ref` or a `Bound` for any other object.
- A `Choice` of them.
"""

import abc
import enum
import types
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from yolk._call.steps import Step
from yolk._trace.number import Number
from yolk._trace.table import Declined
from yolk._trace.trace import ARRAYS, active, current
from yolk._trace.traced import Facet, Traced, is_real

ATOMS = frozenset(
    {types.NoneType, types.EllipsisType, types.NotImplementedType}
    | {bool, int, float, complex, str, bytes, range}
    | {np.dtype(code).type for code in "?" + np.typecodes["AllInteger"] + np.typecodes["AllFloat"]}
)
_OTHER_FIXED = (np.dtype, np.finfo, np.iinfo, np.ufunc, types.UnionType, types.GenericAlias)
_PLAIN_METACLASSES = (type, abc.ABCMeta, type(np.dtype), type(type(np.dtype(float))))
_ENUM_DUNDERS = ("__init__", "__new__", "__new_member__")

IMMUTABLE_TYPE = 1 << 8  # A flag of a class.


class Unknown:
    """The kind of what a host call gives, in a trace that is only read and so makes none."""


class Ref:
    """Stands for an object of which only the class is known without asking.

    One from outside has a `step`. One that the function made has `contents` instead, until it
    *escapes*: is returned, stored outside, or given to a host call. From then on it has a step too.
    The contents of a container are a container of that kind, and those of an instance are a dict of
    its attributes. A function or an iterator is its own contents.
    """

    __slots__ = (
        "__weakref__",
        "birth",
        "contents",
        "dtype",
        "is_copied",
        "is_sealed",
        "kind",
        "step",
    )

    def __init__(self, kind: type, step: Step | None = None, contents: Any = None) -> None:
        self.kind, self.step, self.contents = kind, step, contents
        self.dtype: np.dtype[Any] | None = None  # Of an array of a kind that yolk lacks.
        self.birth = trace.changes.now() if step is None and (trace := active()) else 0
        # Where paths meet, a copy may come to stand for it. Then neither may change.
        self.is_copied = self.is_sealed = False

    def save(self) -> Any:
        return self.contents.copy()

    def restore(self, content: Any) -> None:
        self.contents = content.copy()
        if not isinstance(content, list | dict | set):  # Only real objects outlive a segment.
            current().journal.track(self)

    def _misused(self, *_: object) -> NoReturn:
        """Code that was not rewritten must not take this for the real thing."""
        raise Declined

    __bool__ = __eq__ = __str__ = __format__ = __repr__ = __array__ = _misused
    __hash__ = object.__hash__


class Bound:
    """A method, and the object that it was looked up on."""

    def __init__(self, function: Any, owner: Any) -> None:
        self.function, self.owner = function, owner

    __eq__ = __str__ = __format__ = __repr__ = Ref._misused
    __hash__ = None  # type: ignore[assignment]


class _Unbound(enum.Enum):
    UNBOUND = enum.auto()


UNBOUND = _Unbound.UNBOUND  # What a variable holds before it is assigned.


class Choice:
    """One of several things of different kinds, such as None or an array, by the call's path."""

    def __init__(self, tag: Number, options: tuple[Any, ...]) -> None:
        self.tag, self.options = tag, options
        current().journal.track(self)

    def picks(self, number: int) -> int:
        """A boolean value."""
        return current().add("map", "equal", (self.tag.value, current().integer(number)))

    def without(self, *absent: Any) -> Any:
        """What is left. A call in which it is one of those runs plainly."""
        trace, kept = current(), []
        for number, option in enumerate(self.options):
            if any(option is x for x in absent):
                trace.call_plainly_if(self.picks(number))
            else:
                kept.append(option)
        return kept[0] if all(x is kept[0] for x in kept) else self

    def require_bound(self) -> None:
        """For good, so only where all paths have met."""
        self.without(UNBOUND)
        other = next(x for x in self.options if x is not UNBOUND)
        self.options = tuple([other if x is UNBOUND else x for x in self.options])

    __bool__ = __eq__ = __str__ = __format__ = __repr__ = __array__ = Ref._misused
    __hash__ = object.__hash__


class Inlined:
    """A callable that means what the function that it wraps does, which a trace then follows."""

    __wrapped__: Any


STAND_INS = (Traced, Ref, Bound, Choice, Facet)


def made(contents: Any) -> Ref:
    """For a new container, function or iterator."""
    return Ref(type(contents), contents=contents)


def is_made(x: Any, *kinds: type) -> bool:
    """Whether it is an object of one of these classes that has not escaped."""
    return type(x) is Ref and x.step is None and x.kind in kinds


def is_own_iterator(x: Any) -> bool:
    return type(x) is Ref and x.step is None and isinstance(x.contents, Iterator)


def kind_of(x: Any) -> type:
    """The class of the real object."""
    if type(x) is Ref and x.kind is not Unknown:
        return x.kind
    if type(x) in (Ref, Bound, Choice) or is_real(x, Facet):
        raise Declined
    return x.__class__ if is_real(x, Traced) else type(x)


def is_fixed(x: Any) -> bool:
    """Whether Python's operators on it depend on nothing else, and run none of the user's code."""
    kind = type(x)
    if kind in ATOMS or kind in _PLAIN_METACLASSES:
        return True
    if kind is tuple:
        return all(map(is_fixed, x))
    if kind is slice:
        return is_fixed((x.start, x.stop, x.step))
    if issubclass(kind, enum.Enum):
        return not any(map(_defines_operator, kind.__mro__))
    return issubclass(kind, _OTHER_FIXED)


def _defines_operator(kind: type) -> bool:
    return kind.__module__ != "enum" and any(
        name.startswith("__") and name not in _ENUM_DUNDERS and value.__module__ != "enum"
        for name, value in vars(kind).items()
        if type(value) is types.FunctionType
    )


def is_named_tuple(kind: type) -> bool:
    """Whether the class holds its fields alone, and behaves as a tuple does."""
    overrides = ("__iter__", "__len__", "__getitem__", "__eq__", "__hash__", "__add__", "__mul__")
    return (
        issubclass(kind, tuple)
        and hasattr(kind, "_fields")
        and all(getattr(kind, name) is getattr(tuple, name) for name in overrides)
    )


def map_parts(function: Callable[[Any], Any], x: Any) -> Any:
    """The same tuple or slice, of what `function` makes of each of its parts."""
    if type(x) is slice:
        return slice(function(x.start), function(x.stop), function(x.step))
    return tuple.__new__(type(x), [function(part) for part in x])


def has_parts(x: Any) -> bool:
    kind = type(x)
    return kind is tuple or kind is slice or (issubclass(kind, tuple) and is_named_tuple(kind))


def holds(x: Any, test: Callable[[Any], bool]) -> bool:
    """Whether the test holds for `x`, or for something in the tuples and slices that it is."""
    if not has_parts(x):
        return test(x)
    parts = (x.start, x.stop, x.step) if type(x) is slice else x
    return any(holds(part, test) for part in parts)


def is_lazy_import(kind: type) -> bool:
    """Python 3.15 keeps such an object in a module until the name is first used."""
    return kind is getattr(types, "LazyImportType", None)


def is_stand_in(x: Any) -> bool:
    return issubclass(type(x), STAND_INS)


def _is_compared_by_identity(kind: Any) -> bool:
    return kind.__eq__ is object.__eq__


def fixed(x: Any) -> Any:
    """The real value, which becomes fixed in the code. Raises if a guard cannot fix it."""
    if is_real(x, Traced):
        if x.level >= ARRAYS or issubclass(x.__class__, np.ndarray):
            raise Declined
        return x.real_value()
    if type(x) is Ref and x.step and x.kind in (str, bytes):
        return current().fix(x.step)
    if has_parts(x):
        return map_parts(fixed, x)
    if is_stand_in(x) or not (is_fixed(x) or _is_compared_by_identity(type(x))):
        raise Declined
    return x

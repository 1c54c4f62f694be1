"""Stand-ins for the objects of libraries that compute, such as sparse matrices and splines.

What they do is left to the library, between compiled parts.
"""

import copy
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from yolk._call import steps
from yolk._call.steps import Step
from yolk._trace import host
from yolk._trace.array import Array
from yolk._trace.opaque import Opaque, is_function, refuse_draw
from yolk._trace.table import Handlers, guarded, row_of
from yolk._trace.trace import ARRAYS, KNOWN, give_up
from yolk._trace.traced import Foreign, read_only

if TYPE_CHECKING:
    from yolk._trace.reader import Reader

_MODULES = (
    *("scipy.sparse", "scipy.interpolate", "scipy.stats", "scipy.spatial", "numpy.polynomial"),
    *("numpy.poly1d", "numpy.vectorize", "yolk._function"),
)
# How the names of methods start that draw random numbers, and of those that change the object.
_DRAWS = ("rvs", "random", "resample", "sample")
_CHANGES = ("set", "eliminate_", "sort_", "sum_duplicates", "prune", "resize", "extend", "add_")
# A call in which a made object has other values of these runs plainly.
_FIXED = ("shape", "ndim", "dtype", "format")


def computes(kind: type) -> bool:
    return f"{kind.__module__}.{kind.__name__}".startswith(_MODULES) or kind.__name__ == "SuperLU"


def _leave(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return guarded(host.call, function, args, kwargs)


class Given(Opaque, Foreign):
    """One that the function reads from outside."""

    __array_priority__ = 100.0

    def _attribute(self, name: str) -> Any:
        if name.startswith(_DRAWS):
            return refuse_draw
        if not is_function(value := getattr(self._real, name)):
            return self._data(name, value)
        if row_of(value):
            return lambda *args, **kwargs: guarded(Handlers.function, value, args, kwargs)
        run = self._change if name.startswith(_CHANGES) else _leave
        return lambda *args, **kwargs: run(host.method_named(name), self, *args, **kwargs)

    def _data(self, name: str, value: Any) -> Any:
        return self._reader.read(value, steps.attribute(self._step, name))

    def _change(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        give_up(f"changes a {type(self._real).__name__}")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _leave(host.method_named("__call__"), self, *args, **kwargs)

    def __getitem__(self, key: Any) -> Any:
        return _leave(operator.getitem, self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._change(operator.setitem, self, key, value)

    def __neg__(self) -> Any:
        return _leave(operator.neg, self)


def _define_operator(name: str) -> None:
    plain, in_place = getattr(operator, name), getattr(operator, f"i{name}")
    setattr(Given, f"__{name}__", lambda self, other: _leave(plain, self, other))
    setattr(Given, f"__r{name}__", lambda self, other: _leave(plain, other, self))
    setattr(Given, f"__i{name}__", lambda self, other: self._change(in_place, self, other))


for _name in "add", "sub", "mul", "truediv", "matmul", "pow":
    _define_operator(_name)


class Made(Given):
    """One that the function makes from its arrays, anew at each call. It holds a sample."""

    def __init__(self, reader: "Reader", real: Any, step: Step, level: int = ARRAYS) -> None:
        super().__init__(reader, real, step)
        vars(self)["_level"] = level

    def _data(self, name: str, value: Any) -> Any:
        if name in _FIXED:
            return value
        found = _leave(host.spelled(f"(lambda x: x.{name})")(lambda x: getattr(x, name)), self)
        # A write would not reach the object.
        return found.viewed(found.layout, is_writeable=False) if type(found) is Array else found

    def kept(self) -> Step:
        """Yield a copy for the caller, which shares nothing with the call."""
        guarded(copy.deepcopy, self._real)
        return steps.call(copy.deepcopy, self._step, spelling="{0}")


class Constant(Made):
    """One that the function makes from fixed values. It holds the real one, made once."""

    def __init__(self, reader: "Reader", real: Any) -> None:
        super().__init__(reader, real, steps.constant(real), KNOWN)

    def _data(self, name: str, value: Any) -> Any:
        if computes(type(value)):
            return Constant(self._reader, value)
        return read_only(value) if self._is_lent else value

    def _change(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if self._is_lent or host.level_of((args, kwargs)) >= ARRAYS:
            return super()._change(function)
        result = _leave(function, *args, **kwargs)
        return self if type(result) is Constant and result._real is self._real else result

    def __setattr__(self, name: str, value: Any) -> None:
        self._change(setattr, self, name, value)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.array(self._real, dtype)

    def __len__(self) -> int:
        return len(self._real)

    def __iter__(self) -> Any:
        return iter(_leave(list, self))


def conformer(sample: Any) -> Callable[[Any], Any]:
    """Checks that what a call has made is as the trace took it to be."""

    def describe(x: Any) -> list[Any]:
        return [type(x), *[getattr(x, name, None) for name in _FIXED]]

    expected = describe(sample)

    def conform(made: Any) -> Any:
        if describe(made) != expected:
            raise ValueError(f"expected {expected}, not {describe(made)}")
        return made

    return conform

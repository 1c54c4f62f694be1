"""A NumPy function as compiled code."""

import functools
import os
import sys
from collections.abc import Callable
from types import MethodType
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, Unpack, overload

from yolk import _options
from yolk._ahead_of_time import library
from yolk._call.bargain import Bargain
from yolk._engine import UNFINISHED, Engine, OnlyTraced
from yolk._explain import report
from yolk._helpers import Helpers
from yolk._native import MISSING, Dispatcher
from yolk._options import Options
from yolk._python.models import models
from yolk._python.values import Inlined

P = ParamSpec("P")
R = TypeVar("R")
StrPath = str | os.PathLike[str]


class Jitted(Inlined, Dispatcher, Generic[P, R]):
    """A function under `yolk.jit`. Threads may call it at once."""

    def __init__(self, function: Callable[P, R], options: Options, whole: bool = False) -> None:
        if not callable(function):
            raise TypeError(f"yolk.jit takes a function, not {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._keywords, self._is_whole = options, bool(whole)
        parsed, bargain = _options.parse(options), Bargain()
        if isinstance(function, OnlyTraced):
            plain = function.recover
        else:
            plain = Helpers(function, parsed, bargain).plain(function)
        self._engine = Engine(function, parsed, plain, bargain, is_whole=self._is_whole)
        super().__init__(self._engine.variants.routines, UNFINISHED, self._engine.go_on)

    @property
    def compilations(self) -> int:
        """How many times the function has been traced for a call."""
        return self._engine.compilations

    @property
    def fallbacks(self) -> int:
        """How many calls have failed a guard, and so computed the function as written."""
        return self._engine.variants.fallbacks

    if TYPE_CHECKING:

        def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R: ...

    def explain(self, /, *args: P.args, **kwargs: P.kwargs) -> str:
        """Return a report for such arguments.

        It opens with the lines where the time goes, what is left to Python and why, and the
        rewrites that saved most. The programs before and after follow, with the rules between.
        """
        return report.explain(self._engine, args, kwargs)

    def toy(self, /, *args: P.args, **kwargs: P.kwargs) -> str:
        """Return the Toy program that the function is, for such arguments."""
        return report.toy(self._engine, args, kwargs)

    def numpy(self, /, *args: P.args, **kwargs: P.kwargs) -> str:
        """Return the optimized form for such arguments, as the source of a NumPy function."""
        return report.numpy(self._engine, args, kwargs)

    def build(self, path: StrPath, /, *args: Any, cpu: str | None = None, **kwargs: Any) -> None:
        """Write the function for such arguments to NAME.so or NAME.o, with NAME.h beside it.

        The C function takes the arrays and floats among the arguments. Their shapes and types are
        fixed, and so is all else that the function reads. `cpu` names another CPU than this one,
        such as "x86-64-v3". Raises `yolk.Error` if any part of the function needs Python.
        """
        library.build(self._engine, self._engine.function, os.fsencode(path), cpu, args, kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else _Method(self, instance)

    def __repr__(self) -> str:
        return f"<yolk.jit of {self._engine.name}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        found: Any = sys.modules.get(self.__module__)
        for part in (name := self._engine.name).split("."):
            found = getattr(found, part, None)
        return (
            name if found is self else (Jitted, (self.__wrapped__, self._keywords, self._is_whole))
        )


class _Method(functools.partial[Any]):
    """A `Jitted` that is bound to an instance."""

    def build(self, path: StrPath, /, *args: Any, cpu: str | None = None, **kwargs: Any) -> None:
        """As `Jitted.build`. The instance is no argument, so what it holds is fixed."""
        engine: Engine = self._engine
        method = MethodType(engine.function, *self.args)
        library.build(engine, method, os.fsencode(path), cpu, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.func, name)
        return MethodType(found, *self.args) if name in ("explain", "toy", "numpy") else found


@overload
def jit(
    function: Callable[P, R], /, *, whole: bool = False, **options: Unpack[Options]
) -> Jitted[P, R]: ...
@overload
def jit(
    *, whole: bool = False, **options: Unpack[Options]
) -> Callable[[Callable[P, R]], Jitted[P, R]]: ...
def jit(function: Any = MISSING, /, *, whole: bool = False, **options: Unpack[Options]) -> Any:
    """Compile a NumPy function when it is called. A call does what a plain one would.

    Write `@yolk.jit`, `@yolk.jit(math="strict")` or `yolk.jit(f, threads=1)`. The options are those
    of `yolk.compile`. What cannot be compiled runs plainly, with one warning. With `whole=True` it
    raises `yolk.Error` instead.
    """
    if function is MISSING:
        return functools.partial(Jitted, options=options, whole=whole)
    return Jitted(function, options, whole)


@models(jit)
def _inside_a_trace(_: object, function: Any, /, **options: Any) -> Any:
    """There the function is followed, with the options of the one that calls it."""
    return function

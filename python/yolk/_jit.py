"""A NumPy function as compiled code."""

import functools
import sys
import warnings
from collections.abc import Callable
from types import MethodType
from typing import Any, Generic, ParamSpec, TypeVar, Unpack, overload

from yolk import _numpy, _options
from yolk._call import steps
from yolk._call.variants import Variants
from yolk._explain import report
from yolk._native import MISSING, dispatch
from yolk._options import Options
from yolk._trace import host, recording
from yolk._trace.functions import Inlined
from yolk._trace.trace import Untraceable, active

P = ParamSpec("P")
R = TypeVar("R")

PLAIN_CALLS_BEFORE_WARNING = 12

_numpy.install()


class Jitted(Inlined, Generic[P, R]):
    """A function under `yolk.jit`. Threads may call it at once."""

    def __init__(self, function: Callable[P, R], options: Options) -> None:
        if not callable(function):
            raise TypeError(f"yolk.jit takes a function, not {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._name = getattr(function, "__qualname__", type(function).__name__)
        self._keywords = options
        self._options = _options.parse(options)
        self._variants = Variants(self._name)
        self._routines = self._variants.routines
        self._warned: set[str] = set()
        self._plain_calls = 0

    @property
    def compilations(self) -> int:
        """How many times the function has been traced for a call."""
        return self._variants.compilations

    @property
    def fallbacks(self) -> int:
        """How many calls have failed a guard, and so computed the function as written."""
        return self._variants.fallbacks

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        result: R = dispatch(self._routines, args, kwargs)
        return self._call_anew(args, kwargs) if result is MISSING else result

    def explain(self, /, *args: P.args, **kwargs: P.kwargs) -> str:
        """Return, for such arguments, the programs before and after, and the rules between."""
        return report.explain(self.__wrapped__, args, kwargs, self._options)

    def toy(self, /, *args: P.args, **kwargs: P.kwargs) -> str:
        """Return the Toy program that the function is, for such arguments."""
        return report.toy(self.__wrapped__, args, kwargs)

    def numpy(self, /, *args: P.args, **kwargs: P.kwargs) -> str:
        """Return the optimized form for such arguments, as the source of a NumPy function."""
        return report.numpy(self.__wrapped__, args, kwargs, self._options)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else _Method(self, instance)

    def __repr__(self) -> str:
        return f"<yolk.jit of {self._name}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        found: Any = sys.modules.get(self.__module__)
        for part in self._name.split("."):
            found = getattr(found, part, None)
        return self._name if found is self else (Jitted, (self.__wrapped__, self._keywords))

    def _call_anew(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        function = self.__wrapped__
        if (trace := active()) is not None:
            return trace.reader.follow(function)(*args, **kwargs)
        self._variants.note_miss(args, kwargs, stacklevel=3)
        trace = recording.record(function, args, kwargs)
        script = trace.script
        if isinstance(trace.failure, Untraceable):
            result = function(*args, **kwargs)  # If it raises, that is all there was to it.
            script.result = steps.call(host.applier(function), script.args, script.kwargs)
            self._variants.add(script)
            self._warn(f"{trace.failure}, so {self._name} runs as plain NumPy")
            return result
        for step in script.work:
            if step.opcode == "run":
                program, offsets = step.detail
                executable, notes = program.compile(self._options)
                step.detail = executable, offsets
                for note in notes:
                    self._warn(f"{trace.start}: {note}")
        result = dispatch([self._variants.add(script, self._recover)], args, kwargs)
        # Another thread may have changed what the function reads.
        return function(*args, **kwargs) if result is MISSING else result

    def _recover(self, /, *args: Any, **kwargs: Any) -> Any:
        """Called when compiled code fails, to raise NumPy's exception or to do without it."""
        result = self.__wrapped__(*args, **kwargs)
        self._plain_calls += 1
        if self._plain_calls == PLAIN_CALLS_BEFORE_WARNING:
            warnings.warn(
                f"{self._name} runs as plain NumPy again and again, after its compiled code, "
                "because the data is of a kind that its trace does not cover",
                RuntimeWarning,
                stacklevel=3,
            )
        return result

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warnings.warn(message, RuntimeWarning, stacklevel=4)


class _Method(functools.partial[Any]):
    """A `Jitted` that is bound to an instance."""

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.func, name)
        return MethodType(found, *self.args) if name in ("explain", "toy", "numpy") else found


@overload
def jit(function: Callable[P, R], /, **options: Unpack[Options]) -> Jitted[P, R]: ...
@overload
def jit(**options: Unpack[Options]) -> Callable[[Callable[P, R]], Jitted[P, R]]: ...
def jit(function: Any = MISSING, /, **options: Unpack[Options]) -> Any:
    """Compile a NumPy function when it is called. A call does what a plain one would.

    Write `@yolk.jit`, `@yolk.jit(math="strict")` or `yolk.jit(f, threads=1)`. The options are those
    of `yolk.compile`. A call raises `yolk.Error` if the function cannot be traced.
    """
    if function is MISSING:
        return functools.partial(Jitted, options=options)
    return Jitted(function, options)

"""The compiled code of one loop."""

from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

from yolk import _native
from yolk._call.bargain import Bargain
from yolk._engine import Engine
from yolk._rewrite.lifting import Lifted, Turns

# A lifted loop that needs more is being unrolled. These take about 0.4 s to trace.
_MOST_OPERATIONS = 8000


class _Share(Bargain):
    """A loop that has proved hot is traced once. More traces are paid for by its function."""

    def __init__(self, whole: Bargain) -> None:
        super().__init__()
        self._whole = whole

    def pay(self, seconds: float) -> None:
        if not self._is_first:
            self._whole.pay(seconds)
        self._is_first = False

    def allows(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        return self._is_first or self._whole.has_allowance

    def call_plainly(self, plain: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
        return plain(*args, **kwargs)


def _decline(*_: Any) -> None:
    """The plain form of a lifted loop is the loop itself, which its caller then runs."""


class LoopCode:
    def __init__(
        self, function: FunctionType, lifted: Lifted, options: _native.Options, bargain: Bargain
    ) -> None:
        self.lifted, self.names = lifted, function.__globals__
        self._like, self._options, self._bargain = function.__code__, options, _Share(bargain)
        self._cells = dict(zip(self._like.co_freevars, function.__closure__ or (), strict=True))
        self._engines: dict[tuple[Turns | None, tuple[str, ...]], Engine] = {}

    def engine(self, turns: Turns | None, bound: tuple[str, ...]) -> Engine:
        """Its calls give what the lifted loop returns, or else None and have changed nothing."""
        if (engine := self._engines.get((turns, bound))) is None:
            code = self.lifted.compile(self._like, turns, bound)
            closure = tuple([self._cells.get(name) or CellType() for name in code.co_freevars])
            function = FunctionType(code, self.names, None, None, closure)
            engine = Engine(function, self._options, _decline, self._bargain, warns=False)
            engine.job = engine.job._replace(is_one_segment=True, most_operations=_MOST_OPERATIONS)
            self._engines[turns, bound] = engine
        return engine

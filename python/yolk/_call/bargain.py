"""Decides whether new code is still worth its price."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

# All the traces of a function but its first may take so long, with nothing to show for it.
_ALLOWANCE_SECONDS = 1.5
# After that, a kind of call is compiled once its plain calls have taken this many times as long.
RENT = 4
_MAX_KINDS = 1024


class Bargain:
    def __init__(self) -> None:
        self._spent = 0.0
        self._price = 0.0  # Of the last trace.
        self._is_first = True
        # How long the plain calls of each kind have taken. None once the kind has had its chance.
        self._rents: dict[Hashable, float | None] = {}

    @property
    def has_allowance(self) -> bool:
        return self._spent + self._price < _ALLOWANCE_SECONDS or not self._spent

    def pay(self, seconds: float) -> None:
        self._spent += 0 if self._is_first else seconds
        self._price, self._is_first = seconds, False

    def spend(self, seconds: float) -> None:
        """For anything but a trace."""
        self._spent += seconds

    def allows(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        """Whether to trace a call for which there is no code."""
        if self.has_allowance:
            return True
        kind = _kind_of(args, kwargs)
        if (self._rents.get(kind) or 0) < RENT * self._price:
            return False
        self._rents[kind] = None
        return True

    def call_plainly(self, plain: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
        kind, start = _kind_of(args, kwargs), time.perf_counter()
        result = plain(*args, **kwargs)
        if len(self._rents) > _MAX_KINDS:
            self._rents = {key: rent for key, rent in self._rents.items() if rent is None}
        if (rent := self._rents.get(kind, 0.0)) is not None:
            self._rents[kind] = rent + time.perf_counter() - start
        return result


def _kind_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Hashable:
    return tuple(
        [
            (x.shape, x.dtype) if type(x) is np.ndarray else x if type(x) in (int, str) else type(x)
            for x in (*args, *kwargs.values())
        ]
    )


class Stopwatch:
    """Counts the processor's time from when it is made, but for that inside `stopped`."""

    def __init__(self) -> None:
        self._start = time.process_time()

    @property
    def seconds(self) -> float:
        return time.process_time() - self._start

    @contextmanager
    def stopped(self) -> Iterator[None]:
        before = time.process_time()
        try:
            yield
        finally:
            self._start += time.process_time() - before

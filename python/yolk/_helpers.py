"""The plain form of a function, in which each of its loops and helpers may still be compiled."""

import time
from collections.abc import Callable
from types import CellType, FunctionType, MethodType, SimpleNamespace
from typing import Any

import numpy as np

from yolk import _native
from yolk._call.bargain import Bargain
from yolk._engine import Engine, home_of
from yolk._loops.code import LoopCode
from yolk._loops.run import Site
from yolk._python.functions import is_users
from yolk._rewrite import offers
from yolk._rewrite.source import NoSource

# A helper is compiled once it is given an array of this size, or has run as long as that takes.
_LARGE_ARRAY = 10_000
_COMPILE_SECONDS = 0.03
# One whose first so many calls take less than this each would gain too little, and is left alone.
_TRIAL_CALLS, _SHORT_CALL_SECONDS = 32, 4e-6


class Helpers:
    """Those of one function under `jit`. They share its allowance for compiling."""

    def __init__(self, function: Any, options: _native.Options, bargain: Bargain) -> None:
        self._home = home_of(function)
        self._options, self._bargain = options, bargain
        self._substitutes: dict[FunctionType, Callable[..., Any]] = {}

    def plain(self, function: Any) -> Callable[..., Any]:
        """Something to call in the place of `function`."""
        if type(function) is MethodType:
            return MethodType(self.plain(function.__func__), function.__self__)
        if type(function) is not FunctionType:
            return function  # type: ignore[no-any-return]
        code, form = None, function

        def call(*args: Any, **kwargs: Any) -> Any:
            nonlocal code, form
            if function.__code__ is not code:
                form, code = self._offering(function), function.__code__
            if form.__defaults__ is not function.__defaults__:
                form.__defaults__ = function.__defaults__
            if form.__kwdefaults__ is not function.__kwdefaults__:
                form.__kwdefaults__ = function.__kwdefaults__
            return form(*args, **kwargs)

        return call

    def _offering(self, function: FunctionType) -> FunctionType:
        """With no defaults yet, unless it is the function itself."""
        code, names = function.__code__, function.__globals__
        try:
            new, loops = offers.offering(code, names, self._is_helper)
        except NoSource:
            return function
        sites = [
            Site(LoopCode(function, lifted, self._options, self._bargain), head)
            for lifted, head in loops
        ]
        hooks = CellType(SimpleNamespace(offer=self._offer, loops=sites))
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        closure = tuple([cells.get(name) or hooks for name in new.co_freevars])
        return FunctionType(new, names, None, None, closure)

    def _is_helper(self, x: Any) -> bool:
        is_function = type(x) is FunctionType and "<locals>" not in x.__qualname__
        return is_function and is_users(x.__globals__.get("__name__"), self._home)

    def _offer(self, callee: Any) -> Any:
        if type(callee) is MethodType:
            return MethodType(self._offer(callee.__func__), callee.__self__)
        if type(callee) is not FunctionType:
            return callee
        if callee not in self._substitutes:
            if not self._is_helper(callee):
                return callee
            self._substitutes[callee] = self._on_trial(callee)
        return self._substitutes[callee]

    def _on_trial(self, helper: FunctionType) -> Callable[..., Any]:
        plain, calls, seconds = self.plain(helper), 0, 0.0

        def call(*args: Any, **kwargs: Any) -> Any:
            nonlocal calls, seconds
            given = (*args, *kwargs.values())
            is_large = any(type(x) is np.ndarray and x.size >= _LARGE_ARRAY for x in given)
            if is_large or seconds > _COMPILE_SECONDS:
                engine = Engine(helper, self._options, plain, self._bargain, warns=False)
                self._substitutes[helper] = engine.call
                return engine.call(*args, **kwargs)
            start = time.perf_counter()
            result = plain(*args, **kwargs)
            calls, seconds = calls + 1, seconds + time.perf_counter() - start
            if calls == _TRIAL_CALLS and seconds < _TRIAL_CALLS * _SHORT_CALL_SECONDS:
                self._substitutes[helper] = plain if offers.has_loops(helper.__code__) else helper
            return result

        return call

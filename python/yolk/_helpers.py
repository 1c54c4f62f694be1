"""The plain form of a function, in which each helper that it calls may still be compiled."""

import time
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from yolk import _native
from yolk._call.bargain import Bargain
from yolk._engine import Engine, home_of
from yolk._python.functions import is_users
from yolk._rewrite import forms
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
        without_helpers = None

        def call(*args: Any, **kwargs: Any) -> Any:
            nonlocal without_helpers
            form = function
            if function.__code__ is not without_helpers:
                try:
                    form = forms.offering(function, self._is_helper, self._offer)
                except NoSource:
                    without_helpers = function.__code__
            return form(*args, **kwargs)

        return call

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
            is_large = any(type(x) is np.ndarray and x.size >= _LARGE_ARRAY for x in args)
            if is_large or seconds > _COMPILE_SECONDS:
                engine = Engine(helper, self._options, plain, self._bargain, warns=False)
                self._substitutes[helper] = engine.call
                return engine.call(*args, **kwargs)
            start = time.perf_counter()
            result = plain(*args, **kwargs)
            calls, seconds = calls + 1, seconds + time.perf_counter() - start
            if calls == _TRIAL_CALLS and seconds < _TRIAL_CALLS * _SHORT_CALL_SECONDS:
                self._substitutes[helper] = helper
            return result

        return call

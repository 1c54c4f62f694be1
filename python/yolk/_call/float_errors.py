"""Tells whether a floating-point error would do more than warn. Compiled code reports none."""

import sys
import warnings
from typing import Any

import numpy as np

from yolk._call import steps
from yolk._call.steps import Step

# Gives an object that changes whenever NumPy's settings do, far more quickly than `np.geterr`.
_get_settings = (
    vars(np).get("geterrobj") or sys.modules["numpy._core._ufunc_config"]._extobj_contextvar.get
)
_MESSAGES = {
    "divide": "divide by zero encountered in ",
    "over": "overflow encountered in ",
    "under": "underflow encountered in ",
    "invalid": "invalid value encountered in ",
}
# Warnings of the same kind, which NumPy gives whatever its settings are.
_OTHER_MESSAGES = ("Mean of empty slice", "All-NaN ", "Degrees of freedom <= 0")

_accepted: list[Any] = []


def are_harmless() -> bool:
    settings = np.geterr()
    if not set(settings.values()) <= {"ignore", "warn"}:
        return False
    messages = [_MESSAGES[kind] for kind, setting in settings.items() if setting == "warn"]
    return not any(map(_may_raise, [*messages, *_OTHER_MESSAGES]))


def _may_raise(start: str) -> bool:
    """Whether a filter may make an error of a `RuntimeWarning` whose message begins so."""
    for action, pattern, category, module, line in warnings.filters:
        if not issubclass(RuntimeWarning, category):
            continue
        is_match = pattern is None or bool(pattern.match(start))
        if action == "error" and (is_match or "encountered" in getattr(pattern, "pattern", "")):
            return True
        if is_match and module is None and not line:
            return False
    return False


def _judge(settings: Any, filters: list[Any]) -> bool:
    if is_harmless := are_harmless():
        _accepted[:] = settings.copy() if type(settings) is list else settings, filters.copy()
    return is_harmless


def require_harmless() -> Step:
    """A test that holds when `are_harmless` does."""
    filters = steps.item(steps.constant(vars(warnings)), "filters")
    return steps.test("accepted", (steps.call(_get_settings), filters), _accepted, _judge)

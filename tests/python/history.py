"""Compares all that a series of calls does, under `yolk.jit` and plainly."""

import contextlib
import copy
import io
import warnings

import numpy as np

import yolk
from tests.python.agreement import assert_same, define


def frozen(x, seen=()):
    """A copy that `assert_same` can compare, with the class and the attributes of each object."""
    if any(x is other for other in seen):
        return "itself"
    seen = (*seen, x)
    if isinstance(x, dict):
        return [type(x).__name__, *[(repr(key), frozen(y, seen)) for key, y in x.items()]]
    if isinstance(x, list | tuple) or type(x).__name__ == "deque":
        return [type(x).__name__, *[frozen(y, seen) for y in x]]
    if isinstance(x, set | frozenset):
        return [type(x).__name__, *sorted(map(repr, x))]
    if isinstance(x, np.random.Generator):
        return str(x.bit_generator.state)
    if isinstance(x, BaseException):
        return [type(x).__name__, str(x)]
    if type(x).__module__ in ("generated", "types"):
        slots = {name: getattr(x, name, "unset") for name in getattr(type(x), "__slots__", ())}
        return [type(x).__name__, frozen(getattr(x, "__dict__", slots), seen)]
    return repr(x) if isinstance(x, complex | range | bytes) else copy.deepcopy(x)


def history(source, decorate, calls=5):
    """What each call returns, raises, prints and warns, and `state()` after it.

    The module has `f`. It may have `arguments(n)` for the nth call, `state()`, and
    `look(result, *arguments)` for what is to be compared of a result.
    """
    names = define(source)
    function, events = decorate(names["f"]), []
    arguments = names.get("arguments", lambda n: (np.arange(1.0, 5) * (n + 1),))
    for n in range(calls):
        args = arguments(n)
        with (
            contextlib.redirect_stdout(io.StringIO()) as printed,
            warnings.catch_warnings(record=True, action="always") as seen,
        ):
            try:
                outcome = names.get("look", lambda x, *_: x)(function(*args), *args)
            except yolk.Error:
                raise
            except BaseException as error:
                outcome = error
        ours = [x for x in seen if "plain NumPy" in str(x.message) or "again" in str(x.message)]
        theirs = [x for x in seen if x not in ours and "encountered in" not in str(x.message)]
        warned = [(str(x.message), x.lineno) for x in theirs if x.category is not ResourceWarning]
        state = names.get("state", lambda: None)()
        events.append(frozen([outcome, args, state, printed.getvalue(), warned]))
        names.setdefault("_yolks_warnings", []).extend([str(x.message) for x in ours])
    return events, function, names["_yolks_warnings"]


def assert_same_history(source, calls=5, **options):
    """Return the function under `jit`, and yolk's own warnings."""
    expected, _, _ = history(source, lambda f: f, calls)
    actual, jitted, warned = history(source, yolk.jit(threads=1, **options), calls)
    assert_same(actual, expected, "calls")
    return jitted, warned

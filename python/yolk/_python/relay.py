"""Makes a call seem to come from the user's lines, which warnings and log records name."""

import functools
import operator
import warnings
from collections.abc import Callable, Sequence
from types import CodeType, FrameType, FunctionType
from typing import Any

from yolk._rewrite.expressions import is_deferred_operand
from yolk._trace.places import frames_outside, user_frames

_TEMPLATE = (lambda function, /, *args, **kwargs: function(*args, **kwargs)).__code__


@functools.lru_cache(maxsize=1024)
def _code_at(file: str, line: int, name: str) -> CodeType:
    return _TEMPLATE.replace(co_filename=file, co_firstlineno=line, co_name=name, co_qualname=name)


def through(frames: Sequence[FrameType]) -> Callable[..., Any]:
    """As `operator.call`, under a stack that looks like `frames`, which are innermost first."""
    relays = [
        FunctionType(_code_at(x.f_code.co_filename, x.f_lineno, x.f_code.co_name), x.f_globals)
        for x in reversed(frames)
        if not is_deferred_operand(x.f_code)
    ]
    return functools.partial(relays[0], *relays[1:]) if relays else operator.call


def with_keywords(call: Callable[..., Any], keys: tuple[str, ...]) -> Callable[..., Any]:
    """Passes its last operands to `call` as those keywords."""
    if not keys:
        return call
    count = len(keys)
    return lambda *given: call(*given[:-count], **dict(zip(keys, given[-count:], strict=True)))


def for_host_call(function: Any, keys: tuple[str, ...]) -> Callable[..., Any]:
    """Makes, at a later time, the call that the user's running code makes now."""
    inside = through(user_frames())
    if function is not warnings.warn:
        return with_keywords(inside, keys)

    def warn(*args: Any, **kwargs: Any) -> Any:
        """Its `stacklevel` may reach on to whoever has called the compiled function."""
        return through(frames_outside())(inside, *args, **kwargs)

    return with_keywords(warn, keys)

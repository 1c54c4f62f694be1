"""The table of models, which say what Python's own functions give in a trace."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
Args = tuple[Any, ...]
Kwargs = dict[str, Any]

# By the function that each stands for. A model takes the tracer, then that function's arguments.
# It may raise, for the call to be made by Python, only while it has changed nothing.
MODELS: dict[Any, Callable[..., Any]] = {}
# How source text writes a call of a function that is syntax, such as "{0}[{1}]".
SPELLINGS: dict[Any, str] = {}


def models(*functions: Any) -> Callable[[F], F]:
    def register(model: F) -> F:
        MODELS.update(dict.fromkeys(functions, model))
        return model

    return register


class Then(functools.partial[Any]):
    """What a model returns in order to run the user's code, or to perform further operations.

    Those may be host calls, after which the trace may be over. So what is deferred like this looks
    at values through `Tracer.do` alone, and its exceptions are the function's own.
    """


def composite(*functions: Any) -> Callable[[F], F]:
    """As `models`, for a model that is deferred whole."""

    def register(model: F) -> F:
        signature = inspect.signature(model)

        def defer(*args: Any, **kwargs: Any) -> Then:
            signature.bind(*args, **kwargs)
            return Then(model, *args, **kwargs)

        models(*functions)(defer)
        return model

    return register

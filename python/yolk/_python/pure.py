"""Python's pure functions of numbers and text.

One is worked out at once if its operands are fixed. If they are numbers or strings that a call has
before it computes anything, it becomes a step. Either way it is Python that does the arithmetic.
"""

import cmath
import math
import operator
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk._call import steps
from yolk._call.extent import Size
from yolk._call.steps import Step
from yolk._python import relay
from yolk._python.builder import call_step, spelling_of
from yolk._python.models import SPELLINGS, Args, Kwargs
from yolk._python.tracer import Tracer
from yolk._python.values import ATOMS, Ref, holds, is_fixed, made, map_parts
from yolk._trace import purity
from yolk._trace.array import Scalar, adopt, doubt_of
from yolk._trace.number import Number, number_of
from yolk._trace.table import Declined
from yolk._trace.trace import FLOATS, KNOWN

_FUNCTIONS = {
    *(abs, ascii, bin, chr, divmod, format, hex, issubclass, oct, ord, pow, repr, round),
    *(str, np.dtype, np.finfo, np.iinfo),
    *[x for module in (math, cmath) for x in vars(module).values() if callable(x)],
}
_OWNERS = {*ATOMS, tuple, slice, np.generic, np.dtype}
_METHODS = (types.MethodDescriptorType, types.WrapperDescriptorType)
_IMPURE_METHODS = ("tofile", "dump", "__hash__")


def is_listed(function: Any) -> bool:
    if type(function) in _METHODS:
        return function.__objclass__ in _OWNERS and function.__name__ not in _IMPURE_METHODS
    return function in _FUNCTIONS


def is_early(x: Any) -> bool:
    """Whether a call has it before it computes anything, and nothing can change it."""
    kind = type(x)
    if kind in ATOMS:
        return True
    if doubt_of(x):
        return False
    if kind is Number or kind is Scalar:
        return x.level == KNOWN or (x.step is not None and x.level == FLOATS)
    if kind is Ref:
        return x.kind in (str, bytes)
    return all(map(is_early, x)) if kind is tuple else is_fixed(x)


def call(tracer: Tracer, function: Any, args: Args, kwargs: Kwargs | None = None) -> Any:
    """Raises unless all the operands are early."""
    kwargs = kwargs or {}
    operands = (*args, *kwargs.values())
    if not all(map(is_early, operands)):
        raise Declined
    if not is_fixed(operands):
        operands = _settled(tracer, operands)
    run = relay.with_keywords(function, tuple(kwargs))
    if is_fixed(operands):
        if not holds(operands, _is_numpys):
            return adopted(run(*operands))
        return adopted(tracer.trace.run_silent(lambda: run(*operands), floats="raise"))

    def read() -> Any:
        tracer.trace.segment.does_arithmetic |= holds(operands, lambda x: type(x) is Scalar)
        return tracer.reader.read(step_of(function, run, operands, tuple(kwargs)), varies=True)

    if function is str.split or function is str.splitlines or function is str.rsplit:
        return read()  # Each gives a new list.
    return tracer.reader.once((function, key_of(operands), *kwargs), read)


def step_of(function: Any, run: Callable[..., Any], operands: Args, keys: tuple[str, ...]) -> Step:
    given = list(map(_step, operands))
    if function in SPELLINGS:
        return steps.call(run, *given, spelling=SPELLINGS[function])
    return call_step("call", run, purity.name_of(function), given, keys)


def key_of(x: Any) -> Any:
    """Equal for early values that are the same at every call."""
    if type(x) is tuple:
        return tuple(map(key_of, x))
    return (type(x), repr(x)) if is_fixed(x) else x.step


def adopted(result: Any) -> Any:
    """The value for a new object that holds only values, as a model or a pure function gives."""
    kind = type(result)
    if kind is list:
        return made(list(map(adopted, result)))
    if kind is np.ndarray:
        return adopt(result)
    if kind is Size:
        return number_of(result)
    if isinstance(result, tuple) and (kind is tuple or hasattr(kind, "_fields")):
        return map_parts(adopted, result)
    if is_fixed(result) or result is np or kind is slice or kind.__module__.startswith("yolk."):
        return result
    raise Declined


def _settled(tracer: Tracer, x: Any) -> Any:
    """With the real value of each part that is known, or that a guard has fixed anyway."""
    if type(x) is tuple:
        return tuple([_settled(tracer, part) for part in x])
    if is_fixed(x):
        return x
    if x.step in tracer.trace.segment.fixed:
        return tracer.trace.fix(x.step)
    return x.real_value() if type(x) is not Ref and x.level == KNOWN else x


def _is_numpys(x: Any) -> bool:
    return isinstance(x, np.generic)


def _step(x: Any) -> Step:
    if is_fixed(x):
        return steps.constant(x, spelling_of(x))
    return steps.pack(map(_step, x)) if type(x) is tuple else x.step


_FLOAT_OPERATORS = (operator.add, operator.sub, operator.mul, operator.truediv)


def float_arithmetic(tracer: Tracer, function: Any, a: Any, b: Any) -> Any:
    """As `call`. A float that cannot fail is put in the graph too, where long chains are faster."""
    kinds = {x.__class__ if type(x) in (Number, int, float) else None for x in (a, b)}
    floats = [x for x in (a, b) if type(x) is Number and x.kind is float and not x.is_fixed]
    is_small = all(type(x) is not int or abs(x) < 2**53 for x in (a, b))
    counts = any(type(x) is Number and x.kind is not float for x in (a, b))
    if function not in _FLOAT_OPERATORS or None in kinds or not floats or counts or not is_small:
        return call(tracer, function, (a, b))
    operands = _settled(tracer, (a, b))
    if function is operator.truediv and not tracer.trace.fix(_nonzero(tracer, operands[1])):
        raise Declined

    def make() -> Number:
        trace, step = tracer.trace, step_of(function, function, operands, ())
        values = [
            x.value if type(x) is Number else trace.constant(np.asarray(x, float)) for x in operands
        ]
        result = Number(trace.add("map", SPELLINGS[function].split()[1], values), float, step)
        result.depth = 1 + max([x.depth for x in floats])
        trace.inherit_origin(step)
        trace.keep_sample(step)
        return result

    return tracer.reader.once((function, key_of(operands)), make)


def _nonzero(tracer: Tracer, x: Any) -> Step:
    def make() -> Step:
        return steps.call(bool, _step(x), spelling="{0} != 0")

    if is_fixed(x):
        return steps.constant(bool(x))
    return tracer.reader.once((_nonzero, x.step), make)  # type: ignore[no-any-return]

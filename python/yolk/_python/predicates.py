"""Truth, identity and classes, of each kind of value."""

import abc
import operator
import types
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from yolk._call import steps
from yolk._native import MISSING
from yolk._python import pure
from yolk._python.attributes import special_method
from yolk._python.control import choices
from yolk._python.control.lists import Grown
from yolk._python.models import SPELLINGS, Then, models
from yolk._python.tracer import Tracer
from yolk._python.values import Bound, Choice, Ref, has_parts, is_fixed, is_made, kind_of
from yolk._trace.array import Array, as_array, certain, doubt_of, tag_of
from yolk._trace.cell import Cell
from yolk._trace.number import Number, depends_on_arrays
from yolk._trace.selection import Selection
from yolk._trace.table import Declined
from yolk._trace.trace import refuse
from yolk._trace.traced import Facet, Traced, is_real, refuse_branch

_CLASS = vars(object)["__class__"]

SPELLINGS[operator.truth] = "bool({0})"


@models(operator.truth)
def _truth(tracer: Tracer, x: Any) -> Any:
    if has_parts(x) or type(x) is Bound:
        return bool(x)
    if pure.is_early(x):
        return pure.call(tracer, operator.truth, (x,))
    if is_real(x, Traced):
        if tracer.trace.look or (type(x) is Array and x.size != 1):
            raise Declined
        if depends_on_arrays(certain(x)):  # The segment ends, and Python looks at the real value.
            tracer.limits.count_question()
            raise Declined
        return bool(certain(x))
    if is_made(x, list, dict, set):
        return bool(len(x.contents))
    if kind_of(x) in (list, dict, set, frozenset, deque):
        return tracer.state.ask(bool, x, spelling="bool({0})")
    for name in "__bool__", "__len__":
        if (method := special_method(tracer, x, name)) is not MISSING:
            found = tracer.stage(method, x)
            return Then(lambda found=found: tracer.truth(found() if type(found) is Then else found))
    return True


@models(operator.not_)
def _not(tracer: Tracer, x: Any) -> Any:
    def negate() -> Any:
        truth = condition(tracer, x)
        return not truth if type(truth) is bool else np.logical_not(truth).item()

    return Then(negate)


def condition(tracer: Tracer, x: Any) -> Any:
    """Its truth: a `bool`, or a `Number` if only compiled code knows."""
    if type(x) is bool or tracer.is_over:
        return tracer.truth(x)
    if type(x) is Choice and depends_on_arrays(x.tag):
        x = choices.distributed(x, lambda option: condition(tracer, option))
    elif type(x) is Ref and type(x.contents) is Grown:
        x = x.contents.length
    if not is_traced_truth(x):
        return tracer.truth(x)
    x = certain(x)
    return Number(as_array(x.reshape(()) if type(x) is Array else x, bool).value, bool)


def is_traced_truth(x: Any) -> bool:
    """Whether it is one number that only compiled code knows."""
    return depends_on_arrays(certain(x)) and type(x) is not Selection and np.size(certain(x)) == 1


@models(operator.is_)
def _is(tracer: Tracer, a: Any, b: Any) -> Any:
    if a is b:
        return True
    if Choice in (type(a), type(b)):
        raise Declined
    if doubt_of(a) or doubt_of(b):
        if a is None or b is None:
            return False
        raise Declined
    if Bound in (type(a), type(b)) or is_real(a, Facet) or is_real(b, Facet):
        return False
    if (kind := kind_of(a)) is not kind_of(b):
        return False
    if kind is bool and Number in (type(a), type(b)):
        return tracer.stage(operator.eq, a, b)
    if issubclass(kind, np.ndarray) or Ref in (type(a), type(b)):
        return _is_same_object(tracer, a, b)
    if type(a) is kind and type(b) is kind and (kind is bool or not is_fixed(a) or a != b):
        return False
    raise Declined  # Whether two equal numbers or strings are one object is up to Python.


def _may_be_one(tracer: Tracer, a: Cell, b: Cell) -> bool:
    return b in tracer.trace.aliases.get(a, ()) or (a.is_listed and b.is_listed)


def _is_same_object(tracer: Tracer, a: Any, b: Any) -> bool:
    if type(a) is Array and type(b) is Array and _may_be_one(tracer, a.cell, b.cell):
        raise Declined
    if type(a) is Ref and type(b) is Ref and a.is_sealed and b.is_sealed:
        refuse("it asks which container a variable holds, which depends on the path")
    operands = [x.step if type(x) in (Ref, Array, Selection) else steps.constant(x) for x in (a, b)]
    if None in operands:
        return False
    return bool(tracer.reader.read(steps.call(operator.is_, *operands, spelling="({0} is {1})")))


@models(operator.is_not)
def _is_not(tracer: Tracer, a: Any, b: Any) -> Any:
    return Then(lambda: tracer.do(operator.not_, tracer.do(operator.is_, a, b)))


@models(type)
def _type(tracer: Tracer, x: Any, /) -> type:
    if doubt_of(x) or is_made(x, Iterator):
        raise Declined
    return kind_of(x)


@models(isinstance)
def _isinstance(tracer: Tracer, x: Any, classes: Any, /) -> Any:
    if doubt := doubt_of(x):
        kinds = [x for x in sorted(doubt.classes, key=tag_of) if _is_subclass(tracer, x, classes)]
        is_in_doubt = 0 < len(kinds) < len(doubt.classes)
        return Number(doubt.has_class(*kinds), bool) if is_in_doubt else bool(kinds)
    if type(x) is Ref and tracer.reader.class_attribute(x.kind, "__class__") is not _CLASS:
        raise Declined
    return _is_subclass(tracer, kind_of(x), classes)


def _is_subclass(tracer: Tracer, kind: type, classes: Any) -> bool:
    if type(classes) in (tuple, types.UnionType):
        parts = classes if type(classes) is tuple else classes.__args__
        return any(_is_subclass(tracer, kind, part) for part in parts)
    checker = tracer.reader.class_attribute(kind_of(classes), "__instancecheck__")
    if checker is vars(type)["__instancecheck__"]:
        return issubclass(kind, classes)
    if checker is not vars(abc.ABCMeta)["__instancecheck__"]:
        raise Declined
    # It may be registered later.
    operands = [steps.constant(x, x.__name__) for x in (kind, classes)]
    step = steps.call(issubclass, *operands, spelling="issubclass({0}, {1})")
    return bool(tracer.reader.read(step))


@models(callable)
def _callable(tracer: Tracer, x: Any, /) -> bool:
    return type(x) is Bound or tracer.reader.class_attribute(kind_of(x), "__call__") is not MISSING


def expect(x: Any, outcome: bool) -> bool:
    """The truth of a test of which the other outcome only raises."""
    return bool(x)


@models(expect)
def _expect(tracer: Tracer, x: Any, outcome: bool) -> Any:
    """It is no branch: the trace goes on, and a call that would raise runs plainly."""
    if not is_traced_truth(x):
        return Then(tracer.truth, x)
    holds = as_array(as_array(certain(x)).reshape(()), bool)
    tracer.trace.call_plainly_if((~holds if outcome else holds).value)
    return outcome


models(refuse_branch)(lambda _: refuse_branch())

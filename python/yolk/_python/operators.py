"""Python's operators, on each kind of value."""

import abc
import operator
import types
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from yolk._call import steps
from yolk._native import MISSING
from yolk._python import arrays, containers, pure
from yolk._python.attributes import special_method
from yolk._python.models import SPELLINGS, Then, models
from yolk._python.tracer import Tracer
from yolk._python.values import Bound, Ref, fixed, has_parts, is_fixed, is_made, kind_of, made
from yolk._trace.array import Array, Scalar, as_array, certain, doubt_of
from yolk._trace.number import Number, depends_on_arrays
from yolk._trace.selection import Selection
from yolk._trace.table import Declined
from yolk._trace.traced import Facet, Traced, is_real

_ARITHMETIC = {
    **{"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"},
    **{
        "pow": "**",
        "matmul": "@",
        "lshift": "<<",
        "rshift": ">>",
        "and": "&",
        "or": "|",
        "xor": "^",
    },
}
# With the name of the method that is tried on the right operand.
_COMPARISONS = {
    **{"lt": ("<", "gt"), "le": ("<=", "ge"), "gt": (">", "lt"), "ge": (">=", "le")},
    **{"eq": ("==", "eq"), "ne": ("!=", "ne")},
}
_UNARY = {"neg": "-", "pos": "+", "invert": "~"}
_CONTAINERS = (list, tuple, dict, set, frozenset)


def _is_instance(x: Any) -> bool:
    """Whether its class may define operators in Python."""
    if is_real(x, Traced) or is_fixed(x):
        return False
    return kind_of(x) not in (*_CONTAINERS, str, bytes, slice) and not arrays.is_foreign(x)


def _by_methods(tracer: Tracer, names: tuple[str, ...], reflected: str, a: Any, b: Any) -> Then:
    """Python's protocol for the user's classes. `names` are tried on `a`, in order."""
    mine = [special_method(tracer, a, name) for name in names] if _is_instance(a) else []
    tries = [(method, a, b) for method in mine if _is_written_in_python(method)]
    if any(method is not MISSING for method in mine) and not tries:
        raise Declined
    if type(a) in (Array, Selection) and not _opts_out_of_numpy(tracer, b):
        raise Declined
    if _is_instance(b) and _is_written_in_python(theirs := special_method(tracer, b, reflected)):
        is_derived = kind_of(b) is not kind_of(a) and issubclass(kind_of(b), kind_of(a))
        tries.insert(len(names) - 1 if is_derived else len(tries), (theirs, b, a))
    if not tries or not all(tracer.follows(method) for method, _, _ in tries):
        raise Declined

    def run() -> Any:
        for method, first, second in tries:
            if (result := tracer.do(method, first, second)) is not NotImplemented:
                return result
        if reflected in ("__eq__", "__ne__"):
            return tracer.do(operator.is_ if reflected == "__eq__" else operator.is_not, a, b)
        raise TypeError(f"unsupported operand types for {names[-1]}")

    return Then(run)


def _is_written_in_python(method: Any) -> bool:
    return type(method) is Ref


def _opts_out_of_numpy(tracer: Tracer, x: Any) -> bool:
    return tracer.reader.class_attribute(kind_of(x), "__array_ufunc__") is None


def _on_containers(tracer: Tracer, function: Any, a: Any, b: Any) -> Any:
    if function in (operator.add, operator.mul, operator.or_):
        operands = [x if has_parts(x) or type(x) is Ref else fixed(x) for x in (a, b)]
        result = function(*[containers.shallow_copy(tracer, x) for x in operands])
    elif function is operator.mod:
        raise Declined
    else:
        result = function(*containers.deeply_fixed(tracer, (a, b)))
    return made(result) if type(result) in (list, dict, set) else pure.adopted(result)


def _define_binary(name: str, symbol: str, reflected: str, has_in_place: bool) -> None:
    plain = getattr(operator, f"__{name}__")
    SPELLINGS[plain] = f"({{0}} {symbol} {{1}})"

    def compute(tracer: Tracer, function: Any, names: tuple[str, ...], a: Any, b: Any) -> Any:
        if pure.is_early(a) and pure.is_early(b) and not _is_for_numpy(a, b):
            return pure.float_arithmetic(tracer, plain, a, b)
        if _is_instance(a) or _is_instance(b):
            return _by_methods(tracer, names, reflected, a, b)
        if (
            type(a) in (Array, Selection)
            or type(b) in (Array, Selection)
            or not _has_container(a, b)
        ):
            return arrays.operate(tracer, function, a, b)
        if function is plain or type(a) is not Ref:
            return _on_containers(tracer, plain, a, b)
        if function is not operator.iadd or a.kind is not list:
            raise Declined
        return Then(lambda: (tracer.do(list.extend, a, b), a)[1])

    models(plain)(lambda tracer, a, b: compute(tracer, plain, (f"__{name}__",), a, b))
    if has_in_place:
        in_place, names = getattr(operator, f"i{name}"), (f"__i{name}__", f"__{name}__")
        SPELLINGS[in_place] = f"operator.i{name}({{0}}, {{1}})"
        models(in_place)(lambda tracer, a, b: compute(tracer, in_place, names, a, b))


def _is_for_numpy(a: Any, b: Any) -> bool:
    """Arithmetic on NumPy's scalars is compiled, and follows the rules of NumPy 2."""
    operands = (a, b)
    has_text = any(kind_of(x) in (str, bytes, tuple) for x in operands)
    is_traced = any(type(x) in (Scalar, Number) for x in operands)
    return is_traced and not has_text and any(issubclass(kind_of(x), np.generic) for x in operands)


def _has_container(a: Any, b: Any) -> bool:
    kinds = kind_of(a), kind_of(b)
    is_numpys = any(issubclass(kind, np.inexact | np.ndarray) for kind in kinds)
    return not is_numpys and any(issubclass(kind, _CONTAINERS) for kind in kinds)


for _name, _symbol in _ARITHMETIC.items():
    _define_binary(_name, _symbol, f"__r{_name}__", has_in_place=True)
for _name, (_symbol, _mirror) in _COMPARISONS.items():
    _define_binary(_name, _symbol, f"__{_mirror}__", has_in_place=False)


def define_function(function: Callable[..., Any], name: str) -> None:
    """One that calls the special method `name` of its first operand."""

    @models(function)
    def model(tracer: Tracer, x: Any, /, *rest: Any) -> Any:
        if pure.is_early((x, *rest)) and type(x) is not Scalar:
            return pure.call(tracer, function, (x, *rest))
        if is_real(x, Traced) or arrays.is_foreign(x):
            return arrays.operate(tracer, function, x, *rest)
        return tracer.stage(special_method(tracer, x, name), x, *rest)


for _name, _symbol in _UNARY.items():
    SPELLINGS[getattr(operator, _name)] = f"({_symbol}{{0}})"
    define_function(getattr(operator, _name), f"__{_name}__")
define_function(abs, "__abs__")
define_function(operator.abs, "__abs__")
define_function(round, "__round__")
define_function(divmod, "__divmod__")
define_function(pow, "__pow__")


# Subscripts.

SPELLINGS[operator.getitem] = "{0}[{1}]"
SPELLINGS[operator.setitem] = "{0}.__setitem__({1}, {2})"
SPELLINGS[operator.delitem] = "{0}.__delitem__({1})"
SPELLINGS[operator.contains] = "({1} in {0})"


@models(operator.getitem)
def _getitem(tracer: Tracer, x: Any, key: Any) -> Any:
    if type(x) in (Array, Scalar, Selection) or is_real(x, Facet) or arrays.is_foreign(x):
        return arrays.operate(tracer, operator.getitem, x, key)
    if has_parts(x):
        return x[fixed(key)]
    if arrays.is_grid_maker(x):
        return arrays.make_grid(tracer, x, key)
    if pure.is_early(x) and not isinstance(x, type):
        return pure.call(tracer, operator.getitem, (x, fixed(key)))
    return tracer.stage(special_method(tracer, x, "__getitem__"), x, key)


@models(operator.setitem)
def _setitem(tracer: Tracer, x: Any, key: Any, value: Any) -> Any:
    if type(x) in (Array, Selection) or is_real(x, Facet) or arrays.is_foreign(x):
        return arrays.operate(tracer, operator.setitem, x, key, value)
    return tracer.stage(special_method(tracer, x, "__setitem__"), x, key, value)


@models(operator.delitem)
def _delitem(tracer: Tracer, x: Any, key: Any) -> Any:
    return tracer.stage(special_method(tracer, x, "__delitem__"), x, key)


@models(operator.contains)
def _contains(tracer: Tracer, x: Any, item: Any) -> Any:
    if pure.is_early((x, item)):
        return pure.call(tracer, operator.contains, (x, item))
    if type(x) is Array:
        return np.equal(x, arrays.opened(tracer, item)).any().item()
    if has_parts(x):
        return operator.contains(*containers.deeply_fixed(tracer, (x, item)))
    if type(x) is Ref and type(x.contents) is Bound and x.contents.function.__name__ == "keys":
        return Then(tracer.do, dict.__contains__, x.contents.owner, item)
    found = tracer.stage(special_method(tracer, x, "__contains__"), x, item)
    return Then(lambda: tracer.truth(found())) if type(found) is Then else found


@models(len)
def _len(tracer: Tracer, x: Any, /) -> Any:
    if type(x) is Selection:
        return x.shape[0]
    if type(x) is Array or has_parts(x) or is_real(x, Facet):
        return len(x)
    if pure.is_early(x):
        return pure.call(tracer, len, (x,))
    if type(x) is Ref and type(x.contents) is Bound:
        return containers.length(tracer, x.contents.owner)
    return tracer.stage(special_method(tracer, x, "__len__"), x)


# Truth, identity and classes.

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
        return bool(certain(x))
    if is_made(x, list, dict, set):
        return bool(x.contents)
    if kind_of(x) in (list, dict, set, frozenset, deque):
        return tracer.state.ask(bool, x, spelling="bool({0})")
    for name in "__bool__", "__len__":
        if (method := special_method(tracer, x, name)) is not MISSING:
            found = tracer.stage(method, x)
            return Then(lambda found=found: tracer.truth(found() if type(found) is Then else found))
    return True


@models(operator.not_)
def _not(tracer: Tracer, x: Any) -> Any:
    if is_traced_truth(x):
        return np.logical_not(as_array(certain(x)).reshape(())).item()
    return Then(lambda: not tracer.truth(x))


def is_traced_truth(x: Any) -> bool:
    """Whether it is one number that only compiled code knows."""
    return depends_on_arrays(certain(x)) and type(x) is not Selection and np.size(certain(x)) == 1


@models(operator.is_)
def _is(tracer: Tracer, a: Any, b: Any) -> Any:
    if a is b:
        return True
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


def _is_same_object(tracer: Tracer, a: Any, b: Any) -> bool:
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
    kinds = {kind_of(x), *(doubt.classes if (doubt := doubt_of(x)) else ())}
    if type(x) is Ref and tracer.reader.class_attribute(x.kind, "__class__") is not _CLASS:
        raise Declined
    (answer,) = {_is_subclass(tracer, kind, classes) for kind in kinds}
    return answer


_CLASS = vars(object)["__class__"]


def _is_subclass(tracer: Tracer, kind: type, classes: Any) -> bool:
    if type(classes) in (tuple, types.UnionType):
        parts = classes if type(classes) is tuple else classes.__args__
        return any(_is_subclass(tracer, kind, part) for part in parts)
    checker = tracer.reader.class_attribute(kind_of(classes), "__instancecheck__")
    if checker is vars(type)["__instancecheck__"]:
        return issubclass(kind, classes)
    if checker is not vars(abc.ABCMeta)["__instancecheck__"]:
        raise Declined
    operands = [
        steps.constant(x, x.__name__) for x in (kind, classes)
    ]  # It may be registered later.
    return bool(
        tracer.reader.read(steps.call(issubclass, *operands, spelling="issubclass({0}, {1})"))
    )


@models(callable)
def _callable(tracer: Tracer, x: Any, /) -> bool:
    return type(x) is Bound or tracer.reader.class_attribute(kind_of(x), "__call__") is not MISSING


models(slice)(lambda _, *bounds: slice(*bounds))
models(range)(lambda _, *bounds: range(*bounds))
models(operator.index)(lambda _, x: operator.index(x))


# `with`.


def enter(manager: Any) -> Any:
    if not (hasattr(kind := type(manager), "__enter__") and hasattr(kind, "__exit__")):
        raise TypeError(f"{kind.__name__!r} object does not support the context manager protocol")
    return kind.__enter__(manager)


def leave(manager: Any, *error: Any) -> Any:
    return type(manager).__exit__(manager, *error)


SPELLINGS[enter] = "{0}.__enter__()"
SPELLINGS[leave] = "{0}.__exit__({1}, {2}, {3})"
define_function(enter, "__enter__")
define_function(leave, "__exit__")

"""Python's arithmetic and comparisons, on each kind of value."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk._native import MISSING
from yolk._python import arrays, containers, pure, sparse
from yolk._python.attributes import special_method
from yolk._python.models import SPELLINGS, Then, models
from yolk._python.tracer import Tracer
from yolk._python.values import Ref, fixed, has_parts, is_fixed, kind_of, made
from yolk._trace.array import Scalar
from yolk._trace.number import Number
from yolk._trace.table import Declined
from yolk._trace.traced import Traced, is_real

_ARITHMETIC = {
    **{"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"},
    **{"pow": "**", "matmul": "@", "lshift": "<<", "rshift": ">>"},
    **{"and": "&", "or": "|", "xor": "^"},
}
# With the name of the method that is tried on the right operand.
_COMPARISONS = {
    **{"lt": ("<", "gt"), "le": ("<=", "ge"), "gt": (">", "lt"), "ge": (">=", "le")},
    **{"eq": ("==", "eq"), "ne": ("!=", "ne")},
}
_UNARY = {"neg": "-", "pos": "+", "invert": "~"}
_NUMPYS = (np.ndarray, np.generic)
_CONTAINERS = (list, tuple, dict, set, frozenset)


def _is_instance(x: Any) -> bool:
    """Whether its class may define operators in Python."""
    if is_real(x, Traced) or is_fixed(x):
        return False
    return kind_of(x) not in (*_CONTAINERS, str, bytes, slice) and not arrays.is_foreign(x)


def _by_methods(tracer: Tracer, names: tuple[str, ...], reflected: str, a: Any, b: Any) -> Then:
    """Python's protocol for the user's classes. `names` are tried on `a`, in order."""
    mine = [special_method(tracer, a, name) for name in names] if _is_instance(a) else []
    tries = [(method, a, b) for method in mine if method is not MISSING]
    # NumPy makes an array of the other operand, unless that opts out. For a scalar it then calls
    # the reflected method all the same, though with one of Python's numbers.
    is_numpys = issubclass(kind_of(a), np.ndarray if tracer.trace.variables else _NUMPYS)
    if is_numpys and not _opts_out_of_numpy(tracer, b):
        raise Declined
    theirs = special_method(tracer, b, reflected) if _is_instance(b) else MISSING
    if theirs is not MISSING and theirs is not vars(object).get(reflected):
        is_derived = kind_of(b) is not kind_of(a) and issubclass(kind_of(b), kind_of(a))
        is_in_place = len(names) > 1 and bool(mine) and mine[0] is not MISSING
        tries.insert(int(is_in_place) if is_derived else len(tries), (theirs, b, a))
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


def _opts_out_of_numpy(tracer: Tracer, x: Any) -> bool:
    return tracer.reader.class_attribute(kind_of(x), "__array_ufunc__") is None


def _on_containers(tracer: Tracer, function: Any, a: Any, b: Any) -> Any:
    if function in (operator.add, operator.mul, operator.or_):
        operands = [x if has_parts(x) or type(x) is Ref else fixed(x) for x in (a, b)]
        result = function(*[containers.shallow_copy(tracer, x) for x in operands])
    elif function is operator.mod:
        raise Declined
    elif function in (operator.eq, operator.ne) and _is_shape(a) and _is_shape(b):
        return Then(_compare_shapes, tracer, function, a, b)
    else:
        result = function(*containers.deeply_fixed(tracer, (a, b)))
    return made(result) if type(result) in (list, dict, set) else pure.adopted(result)


def _is_shape(x: Any) -> bool:
    return type(x) is tuple and all(n.__class__ in (int, np.int64) for n in x)


def _compare_shapes(tracer: Tracer, function: Any, a: tuple[Any, ...], b: tuple[Any, ...]) -> Any:
    """It fixes none of their extents in the code."""
    equal = len(a) == len(b)
    for m, n in zip(a, b, strict=False):
        if equal is not False:
            equal = tracer.do(operator.and_, equal, tracer.do(operator.eq, m, n))
    return tracer.do(bool if function is operator.eq else operator.not_, equal)


def _define_binary(name: str, symbol: str, reflected: str, has_in_place: bool) -> None:
    plain = getattr(operator, f"__{name}__")
    SPELLINGS[plain] = f"({{0}} {symbol} {{1}})"

    def compute(tracer: Tracer, function: Any, names: tuple[str, ...], a: Any, b: Any) -> Any:
        if pure.is_early(a) and pure.is_early(b) and not _is_for_numpy(a, b):
            return pure.float_arithmetic(tracer, plain, a, b)
        if _is_sparse_product(function, a, b):
            return sparse.product(tracer, a, b)
        if _is_instance(a) or _is_instance(b):
            return _by_methods(tracer, names, reflected, a, b)
        if not _has_container(a, b):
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


def _is_sparse_product(function: Any, a: Any, b: Any) -> bool:
    test = {operator.matmul: sparse.is_matrix, operator.mul: sparse.multiplies_by_star}.get(
        function
    )
    return test is not None and (test(a) or test(b))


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

"""Hands operations on arrays to the models of NumPy, and takes their results back."""

import copy
import functools
import types
from collections.abc import Callable
from typing import Any, TypeGuard

import numpy as np

from yolk._call import steps
from yolk._numpy.methods import TAKING_SIZES
from yolk._python import containers, pure
from yolk._python.control.forms import Copy, Numeric
from yolk._python.control.lists import Grown
from yolk._python.models import Args, Kwargs, Then, models
from yolk._python.state import Store
from yolk._python.tracer import Tracer
from yolk._python.values import Bound, Ref, fixed, has_parts, is_fixed, is_stand_in, map_parts
from yolk._trace import extents, pure_calls, purity
from yolk._trace.array import Array, Scalar, as_array, built, fresh
from yolk._trace.number import Number, depends_on_arrays
from yolk._trace.selection import Selection
from yolk._trace.table import Declined, Handlers, distribution_name, row_of
from yolk._trace.trace import refuse, refuse_arithmetic
from yolk._trace.traced import Facet, any_traced, is_real, leaves

# How many operands of each method of a ufunc are arrays.
_UFUNC_METHODS = {"reduce": 1, "accumulate": 1, "reduceat": 2, "outer": 2, "at": 0}
# These make an array of a list, first of all.
_STACKING = (np.array, np.asarray, np.stack, np.sum, np.mean, np.max, np.min, np.argmax, np.argmin)


def is_foreign(x: Any) -> bool:
    """Whether it is an array of a class or an element type that yolk lacks."""
    return type(x) is Ref and x.dtype is not None


def opened(tracer: Tracer, x: Any, keeps_counts: bool = True) -> Any:
    """As the models take it: with real lists, and with no `Ref` or `Bound`.

    An integer that changes from call to call becomes fixed, unless `keeps_counts`.
    """
    kind = type(x)
    if kind is Array or kind is Scalar:
        return x
    if kind is Number:
        return (
            x.real_value()
            if x.step and x.kind in (int, bool) and (x.is_fixed or not keeps_counts)
            else x
        )
    if has_parts(x):
        return map_parts(lambda part: opened(tracer, part, keeps_counts), x)
    if kind is Ref and x.kind is list:
        if type(x.contents) is Grown and x.contents.least != x.contents.most:
            return _as_stack_of_any_length(tracer, x.contents)
        return [opened(tracer, part, keeps_counts) for part in containers.elements(tracer, x)]
    if is_foreign(x):
        if issubclass(x.kind, np.ma.MaskedArray):
            refuse("yolk has no masked arrays", "pass in its filled values and its mask")
        refuse_arithmetic(x.dtype)
    if kind is Selection or is_real(x, Facet) or (is_fixed(x) and not _is_users_class(x)):
        return x
    if kind is Bound or (kind is Ref and x.kind in _CALLABLE) or (kind is not Ref and callable(x)):
        return _Callback(tracer, x)
    return fixed(x)


_CALLABLE = (types.FunctionType, types.MethodType, functools.partial)


def _is_users_class(x: Any) -> bool:
    return isinstance(x, type) and x.__module__.partition(".")[0] not in ("numpy", "builtins")


class _Callback:
    """A function that a model, such as that of `np.piecewise`, may call."""

    def __init__(self, tracer: Tracer, function: Any) -> None:
        self._tracer, self._function = tracer, function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        tracer = self._tracer
        named = {name: pure.adopted(x) for name, x in kwargs.items()}
        with tracer.unbroken("a function that NumPy calls for it has to go back to Python"):
            return opened(tracer, tracer.do(self._function, *pure.adopted(args), **named))


def _result(tracer: Tracer, result: Any) -> Any:
    tracer.trace.segment.does_arithmetic = True
    if result is NotImplemented:
        raise Declined
    return result if type(result) in (Array, Scalar) else pure.adopted(result)


def operate(tracer: Tracer, function: Callable[..., Any], *operands: Any) -> Any:
    """Apply an operator, which stand-ins have as real arrays do."""
    given = [opened(tracer, x) for x in operands]
    if not any_traced(given) and not is_real(given[0], Facet):
        return pure.call(tracer, function, tuple(given))
    return _result(tracer, function(*given))


def bound_to_numpy(function: Any, args: Args) -> tuple[Any, Args]:
    """A method of a ufunc or of a distribution is known to the models with its owner."""
    owner = args[0] if args else None
    if type(owner) is np.ufunc or distribution_name(owner):
        name = getattr(function, "__name__", "")
        if getattr(type(owner), name, None) is function:
            return getattr(owner, name), args[1:]
    return function, args


def is_modelled(function: Any) -> bool:
    return purity.is_pure(function) or is_real(getattr(function, "__self__", None), np.ufunc)


def _as_stack(x: Any) -> Array | None:
    """A list that a compiled loop has filled, as one array, if its length and its type are sure."""
    grown = x.contents if type(x) is Ref else None
    if type(grown) is not Grown or grown.appended or not 0 < grown.least == grown.most:
        return None
    return built("index", grown.columns[0], (slice(grown.least),)) if _stacks(grown) else None


def _stacks(grown: Grown) -> bool:
    """Whether its first column is what NumPy makes of the items there."""
    item = grown.item
    if type(item) is Numeric:
        return {np.dtype(x) for x in item.mix.classes} == {item.mix.dtype}
    return _is_row_major(item) and None not in item.shape


def _is_row_major(item: Any) -> TypeGuard[Copy]:
    return type(item) is Copy and list(item.order) == sorted(item.order)


def _as_stack_of_any_length(tracer: Tracer, grown: Grown) -> Array:
    """An array does for the list wherever NumPy takes one."""
    if not _stacks(grown):
        raise Declined
    stack = built("index", grown.columns[0], (slice(grown.stored_extent()),))
    if grown.appended:
        stack = as_array(np.concatenate([stack, as_array(opened(tracer, tuple(grown.appended)))]))
    if stack.ndim > 1 or stack.dtype != float:  # That is what an empty list gives.
        extents.require_at_most(1, stack.shape[0])
    return stack


def _as_pieces(function: Any, args: Args, kwargs: Kwargs) -> Args:
    """For a join of a list whose items, of different lengths, lie joined in that way already."""
    grown = args[0].contents if len(args) == 1 and type(args[0]) is Ref else None
    if type(grown) is not Grown or not _is_row_major(grown.item) or None not in grown.item.shape:
        return args
    along_first = np.hstack if len(grown.item.shape) == 1 else np.vstack
    if function not in (np.concatenate, along_first) or fixed(kwargs.get("axis", 0)) != 0:
        return args
    extents.require_at_most(1, grown.stored_extent() + len(grown.appended))
    return ((fresh(grown.columns[1]), *grown.appended),)


def call(tracer: Tracer, function: Any, args: Args, kwargs: Kwargs) -> Any:
    """A function of NumPy or SciPy for which `is_modelled` holds."""
    owner = getattr(function, "__self__", None)
    ufunc = function if type(function) is np.ufunc else owner if type(owner) is np.ufunc else None
    if args and function in _STACKING and (stacked := _as_stack(args[0])) is not None:
        args = stacked, *args[1:]
    args, row = _as_pieces(function, args, kwargs), row_of(function)
    takes_sizes = row is not None and row.takes_sizes
    args = tuple([opened(tracer, x, takes_sizes or ufunc is function) for x in args])
    kwargs = {name: opened(tracer, x, takes_sizes) for name, x in kwargs.items()}
    if row is None and any(type(x) is _Callback for x in leaves((args, kwargs))):
        raise Declined
    if ufunc is None:
        return _result(tracer, Handlers.function(function, args, kwargs))
    if not purity.is_pure(ufunc):
        raise Declined
    # NumPy would not look for traced values inside a list.
    count = ufunc.nin if ufunc is function else _UFUNC_METHODS[function.__name__]
    arrays = [as_array(x) if type(x) in (list, tuple, range) else x for x in args[:count]]
    args = (*arrays, *args[count:])
    if not any_traced((args, kwargs)):
        return _result(tracer, pure_calls.call(function, args, kwargs))
    return _result(tracer, function(*args, **kwargs))


def call_method(tracer: Tracer, name: str, args: Args, kwargs: Kwargs) -> Any:
    """Of an array or a number, which is the first of the `args`."""
    if name.startswith("_") and name != "__array_namespace__":
        raise Declined
    takes_sizes = name in TAKING_SIZES
    x, *rest = [opened(tracer, x, takes_sizes) for x in args]
    named = {key: opened(tracer, value, takes_sizes) for key, value in kwargs.items()}
    return _result(tracer, getattr(x, name)(*rest, **named))


@models(copy.copy, copy.deepcopy)
def _copy(tracer: Tracer, x: Any, /) -> Any:
    if type(x) in (Array, Selection):
        return x.copy("K")
    if type(x) in (Scalar, Number) or is_fixed(x):
        return x
    raise Declined


@models(np.ndindex)
def _ndindex(tracer: Tracer, *shape: Any) -> Any:
    return Then(tracer.do, iter, tuple(np.ndindex(*containers.deeply_fixed(tracer, shape))))


@models(np.ndenumerate)
def _ndenumerate(tracer: Tracer, arr: Any) -> Any:
    x = as_array(opened(tracer, arr))
    return Then(tracer.do, zip, tuple(np.ndindex(*map(int, x.shape))), x.flat)


# `np.r_` and its kin.

_GRID_MAKERS = {
    name: purity.spelled(f"np.{name}.__getitem__")(lambda key, name=name: getattr(np, name)[key])
    for name in ("r_", "c_", "mgrid", "ogrid")
}


def is_grid_maker(x: Any) -> bool:
    return not is_stand_in(x) and any(
        x is vars(np)[name] for name in (*_GRID_MAKERS, "s_", "index_exp")
    )


def make_grid(tracer: Tracer, maker: Any, key: Any) -> Any:
    if maker is np.s_ or maker is np.index_exp:
        return maker[key]
    key = opened(tracer, key, False)
    parts = key if type(key) is tuple else (key,)
    if any(type(part) is str and "," not in part and len(part) > 1 for part in parts):
        raise Declined  # NumPy would look that name up in its caller.
    if not any(type(x) in (str, slice) for x in parts) and any(
        map(depends_on_arrays, leaves(parts))
    ):
        if maker is np.r_ and max(map(np.ndim, parts)) < 2:
            return _result(tracer, Handlers.function(np.concatenate, (parts, None), {}))
        if maker is np.c_ and max(map(np.ndim, parts)) < 3:
            return _result(tracer, Handlers.function(np.column_stack, (parts,), {}))
    name = next(name for name in _GRID_MAKERS if maker is vars(np)[name])
    return _result(tracer, pure_calls.call(_GRID_MAKERS[name], (key,), {}))


# `with np.errstate(...="ignore")` means nothing to compiled code. It is only entered if a host call
# comes before its end.

_IGNORE = "ignore"


@models(np.errstate)
def _errstate(tracer: Tracer, **settings: Any) -> Ref:
    if not set(fixed(tuple(settings.values()))) <= {"ignore"}:
        raise Declined
    spelling = f"np.errstate({', '.join([f'{name}={_IGNORE!r}' for name in settings])})"
    ignored: dict[str, Any] = dict.fromkeys(settings, _IGNORE)
    maker = functools.partial(np.errstate, **ignored)
    maker()  # It may refuse the keywords.
    context = Ref(np.errstate, steps.call(maker, spelling=spelling), _IGNORE)
    tracer.trace.journal.track(context)
    return context


@models(np.errstate.__enter__)
def _enter(tracer: Tracer, context: Ref) -> None:
    if context.contents is not _IGNORE:
        raise Declined
    context.contents = None
    tracer.state.defer(context, Store(np.errstate.__enter__, context, (), "{0}.__enter__()"))


@models(np.errstate.__exit__)
def _exit(tracer: Tracer, context: Ref, *_: Any) -> None:
    tracer.state.cancel(context)

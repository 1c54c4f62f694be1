"""The methods of lists, dicts and sets, whether the function has made them or not."""

import operator
from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from typing import Any

from yolk._native import MISSING
from yolk._python import pure
from yolk._python.control.lists import Grown
from yolk._python.models import SPELLINGS, Then, models
from yolk._python.tracer import Tracer
from yolk._python.values import Bound, Ref, fixed, is_made, made
from yolk._trace import mixes
from yolk._trace.array import Scalar, built, certain
from yolk._trace.number import Number, depends_on_arrays
from yolk._trace.table import Declined
from yolk._trace.trace import current, refuse

# A longer list of numbers is data, which one host call converts faster than guards would read it.
_MAX_NUMBERS = 256


def make_list(*items: Any) -> list[Any]:
    return list(items)


def make_set(*items: Any) -> set[Any]:
    return set(items)


def make_dict(*pairs: tuple[Any, Any]) -> dict[Any, Any]:
    return dict(pairs)


def keys_of(mapping: dict[Any, Any]) -> tuple[Any, ...]:
    """Whatever a subclass overrides."""
    return tuple((OrderedDict if isinstance(mapping, OrderedDict) else dict).keys(mapping))


models(make_list)(lambda _, *items: made(list(items)))
models(make_set)(lambda _, *items: made(set(fixed(items))))
models(make_dict)(lambda _, *pairs: made({fixed(key): value for key, value in pairs}))
SPELLINGS[keys_of] = "tuple({0})"


def _outside(x: Any, base: type) -> Ref:
    if type(x) is not Ref or x.step is None or not issubclass(x.kind, base):
        raise Declined
    if base is list and x.kind is not list:
        raise Declined
    return x


def _key(key: Any) -> Any:
    """Into a container from outside. One that keeps changing is left to a host call."""
    if type(key) is Ref or (type(key) is Number and key.kind is int and not key.is_fixed):
        raise Declined
    return fixed(key)


def changing(tracer: Tracer, x: Ref, only_grows: bool = False) -> Any:
    """The contents of an object that the function has made, and that is about to change."""
    if x.is_sealed:
        refuse("it changes a container that a variable holds on some paths alone")
    tracer.trace.changes.note(x)
    if type(x.contents) is Grown and not only_grows:
        x.contents = list(x.contents)
    return x.contents


def changed(tracer: Tracer, result: Any = None) -> Any:
    tracer.trace.writes += 1
    return result


@models(list.__len__, dict.__len__, set.__len__, frozenset.__len__, deque.__len__)
def length(tracer: Tracer, x: Ref) -> Any:
    if x.step is None:
        return x.contents.length if type(x.contents) is Grown else len(x.contents)
    base = next(kind for kind in (list, dict, set, frozenset, deque) if issubclass(x.kind, kind))
    return tracer.state.ask(len if x.kind is base else base.__len__, x, spelling="len({0})")


def is_data(tracer: Tracer, x: Ref) -> bool:
    """Whether it is a list of numbers from outside that is long, or whose length keeps changing."""
    if x.step is None or x.kind is not list:
        return False
    count = length(tracer, x)
    if type(count) is int and count <= _MAX_NUMBERS:
        return False
    return bool(tracer.state.ask(_has_no_arrays, x, spelling="what {0} holds"))


def _has_no_arrays(items: list[Any]) -> bool:
    return not items or not getattr(type(items[0]), "__array_function__", None)


def elements(tracer: Tracer, x: Ref) -> list[Any]:
    """Of a list."""
    if is_made(x, list):
        return list(x.contents)
    if is_data(tracer, _outside(x, list)):
        raise Declined
    return [tracer.state.item(x, i) for i in range(operator.index(length(tracer, x)))]


@models(keys_of)
def keys(tracer: Tracer, x: Ref) -> tuple[Any, ...]:
    if is_made(x, dict):
        return tuple(x.contents)
    lister = tuple if _outside(x, dict).kind is dict else keys_of
    return fixed(tracer.state.ask(lister, x, spelling="tuple({0})"))  # type: ignore[no-any-return]


def members(tracer: Tracer, x: Ref) -> tuple[Any, ...]:
    """Of a set."""
    if is_made(x, set):
        return tuple(x.contents)
    return fixed(tracer.state.ask(tuple, x, spelling="tuple({0})"))  # type: ignore[no-any-return]


def shallow_copy(tracer: Tracer, x: Any) -> Any:
    """A real list, dict or set of the values that `x` holds. Anything else is returned as it is."""
    if type(x) is not Ref:
        return x
    if x.kind is list:
        return elements(tracer, x)
    if x.kind is dict:
        return {key: _find(tracer, x, key) for key in keys(tracer, x)}
    return x.kind(members(tracer, x)) if x.kind in (set, frozenset) else x


def deeply_fixed(tracer: Tracer, x: Any) -> Any:
    """A real copy. Raises if it holds anything that a guard cannot fix."""
    x = shallow_copy(tracer, x)
    if type(x) in (list, tuple):
        return type(x)([deeply_fixed(tracer, part) for part in x])
    if type(x) is dict:
        return {key: deeply_fixed(tracer, part) for key, part in x.items()}
    return x if type(x) in (set, frozenset) else fixed(x)


# Lists.


def as_index(key: Any) -> Number:
    """Of an integer that only the call knows."""
    index = certain(key).item() if type(key) is Scalar else key
    if type(index) is not Number or index.kind is float:
        raise Declined
    return index.converted(int)  # type: ignore[no-any-return]


def looked_up(items: Sequence[Any], key: Any) -> Any:
    """`items[key]`, where those are numbers and only the call knows the index."""
    if not items or (mix := mixes.mix_of(items)) is None:
        raise Declined
    columns = [
        built("stack", x, 0)[as_index(key)] for x in zip(*map(mix.parts, items), strict=True)
    ]
    current().call_plainly_if(columns[-1].value)
    return mix.number(columns[0].value, columns[1].value)


@models(list.__getitem__)
def _get_element(tracer: Tracer, x: Ref, key: Any) -> Any:
    if type(key) is slice:
        return made(elements(tracer, x)[fixed(key)])
    if depends_on_arrays(key) and tracer.paths.active:
        is_grown = type(x.contents) is Grown
        return x.contents[as_index(key)] if is_grown else looked_up(elements(tracer, x), key)
    if is_made(x, list):
        return x.contents[fixed(key)]
    return tracer.state.item(_outside(x, list), operator.index(_key(key)))


@models(list.__setitem__)
def _set_element(tracer: Tracer, x: Ref, key: Any, value: Any) -> None:
    if is_made(x, list):
        changing(tracer, x)[fixed(key)] = (
            shallow_copy(tracer, value) if type(key) is slice else value
        )
        changed(tracer)
        return
    index = range(length(tracer, _outside(x, list)))[operator.index(_key(key))]
    tracer.state.set_item(x, index, value)


def _define_growth(method: Any, convert: Callable[[Any], Any]) -> None:
    @models(method)
    def grow(tracer: Tracer, x: Ref, value: Any) -> None:
        if x.step is None:
            getattr(changing(tracer, x, only_grows=True), method.__name__)(convert(value))
            changed(tracer)
        else:
            tracer.state.grow(_outside(x, method.__objclass__), method, convert(value))


_define_growth(list.append, lambda value: value)
_define_growth(deque.append, lambda value: value)
_define_growth(set.add, fixed)


def _define_on_own(method: Any, num_values: int = 0) -> None:
    """A method that is modelled for a container that the function has made.

    Its last `num_values` operands are only stored. The others are indices or keys.
    """

    @models(method)
    def model(tracer: Tracer, x: Ref, *operands: Any) -> Any:
        if not is_made(x, method.__objclass__):
            raise Declined
        count = max(len(operands) - num_values, min(len(operands), 1))
        return changed(
            tracer, method(changing(tracer, x), *fixed(operands[:count]), *operands[count:])
        )


_method: Any
for _method in list.pop, list.clear, list.reverse, list.__delitem__, dict.clear, dict.__delitem__:
    _define_on_own(_method)
for _method in set.discard, set.remove, set.clear, dict.popitem:
    _define_on_own(_method)
for _method in list.insert, dict.pop:
    _define_on_own(_method, num_values=1)


def _define_on_values(method: Any) -> None:
    """A method that compares what the container holds, and changes nothing."""

    @models(method)
    def model(tracer: Tracer, *operands: Any) -> Any:
        return pure.adopted(method(*deeply_fixed(tracer, operands)))


for _method in list.index, list.count, list.__contains__, set.issubset, set.issuperset:
    _define_on_values(_method)


@models(list.copy, dict.copy, set.copy)
def _copy(tracer: Tracer, x: Ref) -> Ref:
    if x.kind not in (list, dict, set):
        raise Declined
    if type(x.contents) is Grown:
        (copy := Ref(list)).restore(x.contents)
        return copy
    return made(shallow_copy(tracer, x))


# Dicts and sets.


def _find(tracer: Tracer, x: Ref, key: Any) -> Any:
    if is_made(x, dict):
        return x.contents.get(fixed(key), MISSING)
    return tracer.state.item(_outside(x, dict), _key(key))


@models(dict.__getitem__)
def _get_item(tracer: Tracer, x: Ref, key: Any) -> Any:
    if (value := _find(tracer, x, key)) is MISSING:
        raise KeyError
    return value


@models(dict.get)
def _get(tracer: Tracer, x: Ref, key: Any, default: Any = None, /) -> Any:
    return default if (value := _find(tracer, x, key)) is MISSING else value


@models(dict.__contains__)
def _has_key(tracer: Tracer, x: Ref, key: Any) -> bool:
    if x.step is None or (x, key := _key(key)) in tracer.state.values:
        return _find(tracer, x, key) is not MISSING
    return bool(tracer.state.ask(dict.__contains__, x, key, spelling="({1} in {0})"))


@models(set.__contains__, frozenset.__contains__)
def _has_member(tracer: Tracer, x: Ref, key: Any) -> bool:
    if x.step is None:
        return fixed(key) in x.contents
    method = set.__contains__ if issubclass(x.kind, set) else frozenset.__contains__
    return bool(tracer.state.ask(method, x, _key(key), spelling="({1} in {0})"))


def _define_item_setter(method: Any) -> None:
    @models(method)
    def set_item(tracer: Tracer, x: Ref, key: Any, value: Any) -> None:
        if is_made(x, dict):
            changing(tracer, x)[fixed(key)] = value
            changed(tracer)
        else:
            tracer.state.set_item(_outside(x, method.__objclass__), _key(key), value, method=method)


_define_item_setter(dict.__setitem__)
_define_item_setter(OrderedDict.__setitem__)


@models(dict.setdefault)
def _set_default(tracer: Tracer, x: Ref, key: Any, default: Any = None, /) -> Any:
    if (value := _find(tracer, x, key)) is not MISSING:
        return value
    return Then(lambda: (tracer.do(dict.__setitem__, x, key, default), default)[1])


def _define_view(method: Any) -> None:
    kind = type(method(method.__objclass__()))
    models(method)(lambda _, x: Ref(kind, contents=Bound(method, x)))


for _base in dict, OrderedDict:
    for _method in _base.keys, _base.values, _base.items:
        _define_view(_method)

"""Loops over values, and the functions that make iterators or use them up."""

import functools
import itertools
import math
import operator
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any

from yolk._native import MISSING
from yolk._python import containers, pure
from yolk._python.attributes import special_method
from yolk._python.models import SPELLINGS, Then, composite, models
from yolk._python.tracer import Tracer
from yolk._python.values import Bound, Ref, Unknown, fixed, has_parts, is_made, is_own_iterator
from yolk._trace.array import Array
from yolk._trace.selection import Selection
from yolk._trace.table import Declined
from yolk._trace.trace import refuse
from yolk._trace.traced import Facet, is_real


def iterator(items: Iterator[Any], kind: type = Iterator) -> Ref:
    """`kind` is the class of Python's iterator, if that is known."""
    return Ref(kind, contents=items)


def iterate(tracer: Tracer, x: Any) -> Iterator[Any]:
    """Python's own iterator over the values in `x`."""
    if type(x) in (tuple, range):
        return iter(x)
    source = tracer.do(iter, x)
    if type(source) is not Ref:
        return source  # type: ignore[no-any-return]
    return source.contents if is_own_iterator(source) else _draw(tracer, source)


def _draw(tracer: Tracer, source: Ref) -> Iterator[Any]:
    while (item := tracer.do(next, source, MISSING)) is not MISSING:
        if source.kind is Unknown and not tracer.guess():
            return
        yield item


def _fresh_on_path(tracer: Tracer, x: Ref) -> Ref:
    """An iterator cannot be put back for another path."""
    if tracer.paths.is_active_since(x.birth):
        refuse("it draws from an iterator on a path that a call may not take")
    return x


def _is_sequence(x: Any) -> bool:
    return type(x) in (Array, Selection) or is_real(x, Facet)


@models(iter)
def _iter(tracer: Tracer, x: Any) -> Any:
    if is_own_iterator(x):
        return _fresh_on_path(tracer, x)
    if _is_sequence(x):
        return iterator(tracer.do(operator.getitem, x, i) for i in range(len(x)))
    if type(x) is Ref and type(x.contents) is Bound:
        return iterator(_view(tracer, x.contents.function.__name__, x.contents.owner))
    if has_parts(x) or pure.is_early(x):
        return iterator(iter(x if has_parts(x) else fixed(x)))
    return tracer.stage(special_method(tracer, x, "__iter__"), x)


@models(list.__iter__)
def _iterate_list(tracer: Tracer, x: Ref) -> Ref:
    def items() -> Iterator[Any]:
        index = 0  # The list may change meanwhile.
        while tracer.truth(tracer.do(operator.lt, index, tracer.do(list.__len__, x))):
            yield tracer.do(list.__getitem__, x, index)
            index += 1

    return iterator(items())


@models(dict.__iter__, OrderedDict.__iter__)
def _iterate_dict(tracer: Tracer, x: Ref) -> Ref:
    return iterator(_view(tracer, "keys", x))


def _view(tracer: Tracer, name: str, x: Ref) -> Iterator[Any]:
    keys = tracer.do(containers.keys_of, x)
    for key in iterate(tracer, keys):
        value = None if name == "keys" else tracer.do(dict.__getitem__, x, key)
        yield {"keys": key, "values": value, "items": (key, value)}[name]
        if tracer.truth(tracer.do(operator.ne, tracer.do(dict.__len__, x), tracer.do(len, keys))):
            raise RuntimeError("dictionary changed size during iteration")


@models(set.__iter__, frozenset.__iter__)
def _iterate_set(tracer: Tracer, x: Ref) -> Ref:
    return iterator(iter(x.contents if x.step is None else containers.members(tracer, x)))


@models(next)
def _next(tracer: Tracer, x: Any, /, *default: Any) -> Any:
    if is_own_iterator(x):
        return Then(next, _fresh_on_path(tracer, x).contents, *default)
    method = special_method(tracer, x, "__next__")
    if default:  # The end is an exception, which only plain code may raise.
        if tracer.follows(method):
            tracer.leave_to_python("it loops over an iterator class", "write a generator instead")
        raise Declined
    return tracer.stage(method, x)


@models(reversed)
def _reversed(tracer: Tracer, x: Any, /) -> Ref:
    if type(x) in (tuple, range, str):
        return iterator(reversed(x))
    if not (_is_sequence(x) or x.kind is list):
        raise Declined
    count = len(x) if _is_sequence(x) else operator.index(containers.length(tracer, x))
    return iterator(tracer.do(operator.getitem, x, i) for i in reversed(range(count)))


def _define_adapter(function: Any, count: int | None) -> None:
    """It passes on the items of its first `count` operands, or of all, and looks at none."""

    @models(function)
    def model(tracer: Tracer, /, *args: Any, **kwargs: Any) -> Then:
        sources, rest = args[:count], fixed(args[len(args[:count]) :])
        named = {name: fixed(x) for name, x in kwargs.items()}
        return Then(
            lambda: iterator(
                function(*[iterate(tracer, x) for x in sources], *rest, **named), function
            )
        )


_function: Any
for _function in zip, itertools.chain, itertools.product, itertools.zip_longest:
    _define_adapter(_function, None)
for _function in enumerate, itertools.islice, itertools.pairwise, itertools.cycle:
    _define_adapter(_function, 1)
for _function in itertools.combinations, itertools.combinations_with_replacement:
    _define_adapter(_function, 1)
_define_adapter(itertools.permutations, 1)
_define_adapter(itertools.count, 0)
models(itertools.repeat)(lambda _, x, *times: iterator(itertools.repeat(x, *fixed(times))))


@composite(map)
def _map(tracer: Tracer, function: Any, first: Any, /, *rest: Any) -> Ref:
    sources = [iterate(tracer, x) for x in (first, *rest)]
    return iterator(map(functools.partial(tracer.do, function), *sources), map)


@composite(filter)
def _filter(tracer: Tracer, test: Any, items: Any, /) -> Ref:
    def passes(x: Any) -> bool:
        return tracer.truth(x if test is None else tracer.do(test, x))

    return iterator(filter(passes, iterate(tracer, items)), filter)


@composite(functools.reduce)
def reduce(tracer: Tracer, function: Any, items: Any, /, *initial: Any) -> Any:
    return functools.reduce(
        functools.partial(tracer.do, function), iterate(tracer, items), *initial
    )


@composite(itertools.accumulate)
def _accumulate(tracer: Tracer, iterable: Any, func: Any = None, *, initial: Any = None) -> Ref:
    combine = functools.partial(tracer.do, operator.add if func is None else func)
    return iterator(itertools.accumulate(iterate(tracer, iterable), combine, initial=initial))


def listed(tracer: Tracer, items: Any, then: Callable[[tuple[Any, ...]], Any]) -> Then:
    """Draw all the items, and go on with a tuple of them. Raises where one host call is quicker."""
    if type(items) is Ref and items.step is not None:
        is_container = issubclass(items.kind, list | dict | set | frozenset | str)
        is_users = type(special_method(tracer, items, "__iter__")) is Ref
        if containers.is_data(tracer, items) or not (
            is_container or (is_users and tracer.trace.variables)
        ):
            raise Declined
    return Then(lambda: then(tuple(iterate(tracer, items))))


@models(tuple)
def _tuple(tracer: Tracer, items: Any = (), /) -> Any:
    return items if type(items) is tuple else listed(tracer, items, lambda drawn: drawn)


@models(list)
def _list(tracer: Tracer, items: Any = (), /) -> Any:
    if is_made(items, list):
        return tracer.stage(list.copy, items)
    return listed(tracer, items, lambda drawn: tracer.do(containers.make_list, *drawn))


@models(set)
def _set(tracer: Tracer, items: Any = (), /) -> Any:
    return listed(tracer, items, lambda drawn: tracer.do(containers.make_set, *drawn))


def pairs_of(tracer: Tracer, mapping: Any) -> list[tuple[Any, Any]]:
    keys = iterate(tracer, tracer.do(tracer.do(getattr, mapping, "keys")))
    return [(key, tracer.do(operator.getitem, mapping, key)) for key in list(keys)]


def _updates(tracer: Tracer, source: Any, named: dict[str, Any]) -> list[Any]:
    if tracer.truth(tracer.do(hasattr, source, "keys")):
        return [*pairs_of(tracer, source), *named.items()]
    return [*[tuple(iterate(tracer, pair)) for pair in iterate(tracer, source)], *named.items()]


@composite(dict)
def _dict(tracer: Tracer, source: Any = (), /, **named: Any) -> Any:
    return tracer.do(containers.make_dict, *_updates(tracer, source, named))


@composite(dict.update)
def _update(tracer: Tracer, x: Any, source: Any = (), /, **named: Any) -> None:
    for key, value in _updates(tracer, source, named):
        tracer.do(dict.__setitem__, x, key, value)


@models(list.extend)
def _extend(tracer: Tracer, x: Any, items: Any, /) -> Then:
    def append_all(drawn: tuple[Any, ...]) -> None:
        for item in drawn:
            tracer.do(list.append, x, item)

    return listed(tracer, items, append_all)


@models(sorted)
def _sorted(tracer: Tracer, items: Any, /, *, key: Any = None, reverse: Any = False) -> Then:
    def arrange(drawn: tuple[Any, ...]) -> Any:
        keys = drawn if key is None else tuple([tracer.do(key, x) for x in drawn])
        order = iterate(tracer, tracer.do(ranking, keys, reverse))
        return tracer.do(
            containers.make_list, *[tracer.do(operator.getitem, drawn, i) for i in order]
        )

    if type(items) in (Array, Selection) and key is None:
        raise Declined
    return listed(tracer, items, arrange)


def ranking(keys: tuple[Any, ...], reverse: bool) -> tuple[int, ...]:
    return tuple(sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse))


models(ranking)(lambda tracer, *operands: ranking(*containers.deeply_fixed(tracer, operands)))
SPELLINGS[ranking] = (
    "tuple([i for i, _ in sorted(enumerate({0}), key=lambda x: x[1], reverse={1})])"
)


@models(list.sort)
def _sort(tracer: Tracer, x: Ref, /, **options: Any) -> Then:
    if not is_made(x, list):
        raise Declined
    everything = slice(None)
    return Then(lambda: tracer.do(list.__setitem__, x, everything, tracer.do(sorted, x, **options)))


def _define_pure_on_items(function: Any, position: int) -> None:
    @models(function)
    def model(tracer: Tracer, /, *args: Any) -> Any:
        before, items, after = args[:position], args[position], args[position + 1 :]
        if type(items) is tuple:
            return pure.call(tracer, function, args)
        return listed(tracer, items, lambda drawn: tracer.do(function, *before, drawn, *after))


_define_pure_on_items(str.join, 1)
_define_pure_on_items(math.fsum, 0)

"""What rewritten code calls. `yolk/_rewrite/` shows where each is used."""

import contextlib
import functools
import operator
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from yolk._python import containers, iteration, names, operators, predicates, relay
from yolk._python.control import branches, counted, folds
from yolk._python.control.branches import Branches, Deferred, Frame
from yolk._python.control.lists import Grown
from yolk._python.control.loops import Loop
from yolk._python.control.paths import Closure, Site, variables_of
from yolk._python.job import Reason
from yolk._python.models import models
from yolk._python.names import Globals
from yolk._python.tracer import REAL_ERROR, Tracer
from yolk._python.values import UNBOUND, Choice, Ref, Unknown, fixed, is_fixed, is_made, made
from yolk._rewrite.expressions import Pattern
from yolk._trace.places import Place
from yolk._trace.traced import Traced, is_real, refuse_branch

# These take all of a generator before they do anything else.
_CONSUMERS = (sum, min, max, list, tuple, sorted)

# The operations that rewritten code names.
_FUNCTIONS = {
    **{name.rstrip("_"): vars(operator)[name] for name in operator.__all__},
    **{x.__name__: x for x in (getattr, setattr, str, repr, ascii, format, str.join)},
    **{x.__name__: x for x in (containers.make_list, containers.make_set, containers.make_dict)},
}


class Hooks:
    """Those of one function, and of the functions that are defined inside it."""

    Unbound = NameError

    def __init__(
        self, tracer: Tracer, function: Any, free: tuple[str, ...], scope: Globals
    ) -> None:
        self.tracer, self.do, self.truth = tracer, tracer.do, tracer.truth
        self._function, self._free, self._scope = function, free, scope

    # Variables from outside. The rewriter turns `x` into `hooks["x"]`.

    def _variable(self, name: str, of_closure: Any, of_module: Any, *value: Any) -> Any:
        if name in self._free:
            return self.do(of_closure, self._function, self._free.index(name), name, *value)
        return self.do(of_module, self._scope, name, *value)

    def __getitem__(self, name: str) -> Any:
        return self._variable(name, names.load_free, Globals.load)

    def __setitem__(self, name: str, value: Any) -> None:
        self._variable(name, names.store_free, Globals.store, value)

    def __delitem__(self, name: str) -> None:
        self._variable(name, names.delete_free, Globals.delete)

    def imported(self, statement: str, module: str, attribute: str | None) -> Any:
        return self.do(Globals.run_import, self._scope, statement, module, attribute)

    # Expressions.

    def op(self, name: str, *operands: Any) -> Any:
        return self.do(_FUNCTIONS[name], *operands)

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if self.tracer.is_over:
            return self.do(relay.through([sys._getframe(1)]), function, *args, **kwargs)
        return self.do(function, *args, **kwargs)

    def value(self, x: Any) -> Any:
        """What leaves rewritten code, which may be for plain code."""
        return self.tracer.real(x) if self.tracer.is_over else x

    def own(self, new: Any) -> Any:
        """A function or a generator that was defined here."""
        return new if self.tracer.is_over else made(new)

    def own_keywords(self, keywords: dict[str, Any]) -> Any:
        return self.do(containers.make_dict, *keywords.items())

    def decorator(self, function: Any) -> Callable[[Any], Any]:
        return functools.partial(self.do, function)

    def iterate(self, x: Any) -> Iterator[Any]:
        return iteration.iterate(self.tracer, x)

    def pairs(self, mapping: Any) -> list[tuple[Any, Any]]:
        return iteration.pairs_of(self.tracer, mapping)

    def keywords(self, mapping: Any) -> dict[str, Any]:
        return {self.do(_name, key): value for key, value in self.pairs(mapping)}

    def operand(self, x: Any) -> "_Operand":
        return _Operand(self.tracer, x)

    def bound(self, x: Any) -> Any:
        """The value of a variable that some paths may not have assigned."""
        return x.without(UNBOUND) if type(x) is Choice and not self.tracer.is_over else x

    def as_bool(self, x: Any) -> Any:
        return predicates.condition(self.tracer, x)

    def choose(self, column: int, test: Any, value: Deferred, otherwise: Deferred) -> Any:
        return branches.choose(self.tracer, column, test, value, otherwise)

    def either(self, column: int, is_and: bool, *operands: Deferred) -> Any:
        return branches.either(self.tracer, column, is_and, operands)

    def chain(self, column: int, left: Any, *rest: tuple[str, Deferred]) -> Any:
        """`a < b <= c`."""
        (name, deferred), *later = rest
        result = self.compare(name, left, right := deferred())
        if not later:
            return result
        return self.either(column, True, lambda: result, lambda: self.chain(column, right, *later))

    def compare(self, name: str, a: Any, b: Any) -> Any:
        if name not in ("in", "not in"):
            return self.op(name, a, b)
        found = self.do(operator.contains, b, a)
        return found if name == "in" else self.do(operator.not_, found)

    # The test of an `assert`, or of an `if` that only raises.

    def expect(self, x: Any, outcome: bool) -> bool:
        return self.truth(self.do(predicates.expect, self.as_bool(x), outcome))

    def join(self, is_and: bool, first: Any, deferred: Deferred) -> Any:
        """`first and second`, or `first or second`, in such a test."""
        tracer = self.tracer
        first = predicates.condition(tracer, first)
        if type(first) is bool:
            return deferred() if first == is_and else not is_and
        if tracer.paths.is_in_loop:
            return self.either(-1, is_and, lambda: first, lambda: self.as_bool(deferred()))
        writes = tracer.trace.writes
        with tracer.unbroken("a branch depends on an array's value"):
            second = deferred()  # A plain call may not get here, so it must have no effect.
            second = self.as_bool(second)
            if tracer.trace.writes != writes:
                self.do(refuse_branch)
            return self.do(np.logical_and if is_and else np.logical_or, first, second)

    def join_chain(self, left: Any, *rest: tuple[str, Deferred]) -> Any:
        (name, deferred), *later = rest
        result = self.compare(name, left, right := deferred())
        return self.join(True, result, lambda: self.join_chain(right, *later)) if later else result

    # Assignments.

    def attributes(self, owner: Any) -> "_Target":
        return _Target(self.tracer, owner, setattr, delattr)

    def items(self, owner: Any) -> "_Target":
        return _Target(self.tracer, owner, operator.setitem, operator.delitem)

    def begin_update(self, kind: str, owner: Any, key: Any) -> tuple[Any, ...]:
        """The first half of `owner.key += x` or `owner[key] += x`, before `x` is evaluated."""
        return kind, owner, key, self.op(f"get{kind}", owner, key)

    def end_update(self, begun: tuple[Any, ...], function: str, x: Any) -> None:
        kind, owner, key, old = begun
        self.op(f"set{kind}", owner, key, self.op(function, old, x))

    def unpack(self, x: Any, pattern: Pattern) -> Any:
        """Nested tuples with a value for each target. A starred one gets a list."""
        if pattern is None:
            return self.value(x)
        star, parts = pattern
        if type(x) is Ref and x.kind is Unknown:
            x = tuple([self.do(operator.getitem, x, i) for i in range(len(parts))])
        items = self.value(x) if self.tracer.is_over else self.iterate(x)
        values = _unpacker(len(parts), star)(items)
        if star is not None:
            values[star] = self.do(containers.make_list, *values[star])
        return tuple(map(self.unpack, values, parts))

    def release(self, x: Any) -> Any:
        """For a variable that is not used again, whose value a host call need not wait for."""
        return None if _is_only_numbers(x) else x

    # Statements.

    def share(self, closure: Closure) -> None:
        """For the variables that a nested function assigns."""
        if not self.tracer.is_over:
            self.tracer.paths.shared += variables_of(closure, self.tracer.trace.changes.now())

    def frame(self, captured: Closure) -> Frame:
        return Frame(self.tracer, variables_of(captured))

    def branches(self, site: tuple[Any, ...]) -> Branches:
        return Branches(self.tracer, _site(*site))

    def while_loop(self, site: tuple[Any, ...]) -> Loop:
        return Loop(self.tracer, _site(*site))

    def for_loop(self, site: tuple[Any, ...], x: Any, pattern: Pattern, runs_to_end: bool) -> Loop:
        unpack = functools.partial(self.unpack, pattern=pattern)
        return Loop(self.tracer, _site(*site)).over(x, unpack, runs_to_end)

    def counted(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return counted.defer(self.tracer, function, args, kwargs)

    # Comprehensions.

    def collect(self, loops: folds.Loops) -> Any:
        loops(functools.partial(self.do, list.append, items := self.do(containers.make_list)))
        return items

    def each(self, column: int, x: Any, pattern: Pattern, turn: Callable[..., Any]) -> None:
        """A loop whose body is a function of its targets."""
        loop = Loop(self.tracer, _site(column))
        loop.run(x, lambda item: turn(*_targets(self.unpack(item, pattern), pattern)))

    def items_for(self, consumer: Any, loops: folds.Loops, generator: Deferred) -> Any:
        """What to give the consumer of a generator expression, for the same result."""
        if self.tracer.is_over:
            return generator()
        if consumer is any or consumer is all:
            return (folds.search(self.tracer, loops, consumer is any),)
        return self.collect(loops) if any(consumer is x for x in _CONSUMERS) else generator()

    def items_of(self, x: Any, pattern: Pattern, runs_to_end: bool) -> Iterator[Any]:
        """For a comprehension that is always unrolled."""
        tracer, place = self.tracer, Place.at(sys._getframe(1))
        items = self.iterate(x)
        if not tracer.is_over:
            turns = len(x) if runs_to_end and type(x) is range else 0
            items = tracer.limits.watch(place, items, turns)
        return map(functools.partial(self.unpack, pattern=pattern), items)

    # Exceptions.

    def context(self, manager: Any, pattern: Pattern) -> "_Context":
        return _Context(self, manager, pattern)

    @contextlib.contextmanager
    def catching_interrupt(self) -> Iterator[None]:
        paths = self.tracer.paths
        paths.interrupt_handlers += 1
        try:
            yield
        finally:
            paths.interrupt_handlers -= 1

    def raising(self) -> None:
        """Only plain code raises."""
        if not self.tracer.is_over:
            self.tracer.abandon(Reason.RAISES)

    def handling(self) -> None:
        """At the start of an `except` or a `finally`, which an abandoned run must not enter."""
        tracer, error = self.tracer, sys.exception()
        if tracer.stop:
            raise tracer.stop
        is_interrupt = not isinstance(error, Exception | GeneratorExit | None)
        if is_interrupt and tracer.is_handling_exception and not tracer.is_over:
            tracer.abandon(error)  # type: ignore[arg-type]

    def caught(self, error: BaseException) -> Any:
        return self.value(vars(error).get(REAL_ERROR, error))


def _site(*fields: Any) -> Site:
    """For the line that has called a hook."""
    return Site(Place.at(sys._getframe(2)), *fields)


def _targets(item: Any, pattern: Pattern) -> list[Any]:
    if pattern is None:
        return [item]
    return [x for pair in zip(item, pattern[1], strict=True) for x in _targets(*pair)]


class _Operand:
    """Lets Python's own `and` and `or` choose between values."""

    def __init__(self, tracer: Tracer, value: Any) -> None:
        self._tracer, self.value = tracer, value

    def __bool__(self) -> bool:
        return self._tracer.truth(self.value)


class _Target:
    """Lets an attribute or an item be a target of any of Python's own assignments."""

    def __init__(self, tracer: Tracer, owner: Any, setter: Any, deleter: Any) -> None:
        self._tracer, self._owner, self._setter, self._deleter = tracer, owner, setter, deleter

    def __setitem__(self, key: Any, value: Any) -> None:
        self._tracer.do(self._setter, self._owner, key, value)

    def __delitem__(self, key: Any) -> None:
        self._tracer.do(self._deleter, self._owner, key)


class _Context:
    def __init__(self, hooks: Hooks, manager: Any, pattern: Pattern) -> None:
        self._hooks, self._manager, self._pattern = hooks, manager, pattern

    def __enter__(self) -> Any:
        hooks = self._hooks
        return hooks.unpack(hooks.do(operators.enter, self._manager), self._pattern)

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> bool:
        hooks = self._hooks
        if hooks.tracer.stop:
            return False
        if error is None:
            hooks.do(operators.leave, self._manager, None, None, None)
            return False
        hooks.handling()
        hooks.raising()
        return bool(hooks.do(operators.leave, self._manager, kind, hooks.caught(error), traceback))


@functools.cache
def _unpacker(count: int, star: int | None) -> Callable[[Any], list[Any]]:
    """Python's own unpacking, so that its errors are the same."""
    targets = "".join([f"{'*' * (i == star)}x{i}, " for i in range(count)])
    source = f"def unpack(items):\n ({targets}) = items\n return [{targets.replace('*', '')}]"
    exec(source, defined := {"__name__": __name__})
    return defined["unpack"]  # type: ignore[return-value]


def _is_only_numbers(x: Any) -> bool:
    """Whether it holds no object whose end could be noticed, as a temporary file's would."""
    if type(x) is Choice:
        return _is_only_numbers(x.options)
    if is_made(x, list) and type(x.contents) is Grown:
        return _is_only_numbers(tuple(x.contents.appended))
    if is_made(x, list, dict):
        x = tuple(x.contents.values() if x.kind is dict else x.contents)
        return all(is_real(part, Traced) or is_fixed(part) for part in x)
    return all(map(_is_only_numbers, x)) if type(x) is tuple else is_real(x, Traced) or is_fixed(x)


def _name(key: Any) -> Any:
    """A keyword has to be a real string."""
    return key


models(_name)(lambda _, key: fixed(key))

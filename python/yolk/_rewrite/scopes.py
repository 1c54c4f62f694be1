"""Which names come from outside a function, and when a variable is last used."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from yolk._rewrite.source import Definition

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Scope(NamedTuple):
    bound: frozenset[str]
    declared_global: frozenset[str] = frozenset()
    first_parameter: str | None = None
    is_function: bool = False


def parameters(node: Definition) -> list[ast.arg]:
    given = node.args
    listed = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    return [x for x in listed if x is not None]


def body_of(node: Definition) -> list[ast.AST]:
    return [node.body] if isinstance(node, ast.Lambda) else list(node.body)


def own_nodes(nodes: list[ast.AST]) -> Iterator[ast.AST]:
    """All in these trees, but for the insides of functions and the targets of comprehensions."""
    pending = list(nodes)
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.comprehension):
            pending += node.iter, *node.ifs
        elif not isinstance(node, Definition):
            pending += ast.iter_child_nodes(node)


def _binds(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    return (
        node.name if isinstance(node, ast.FunctionDef | ast.ExceptHandler | ast.MatchAs) else None
    )


def bound_in(trees: list[ast.AST]) -> frozenset[str]:
    return frozenset(filter(None, map(_binds, own_nodes(trees))))


def _declared(nodes: list[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> frozenset[str]:
    return frozenset([name for node in nodes if isinstance(node, kind) for name in node.names])


def scope_of(node: Definition | Comprehension) -> Scope:
    if not isinstance(node, Definition):
        targets = [x for generator in node.generators for x in ast.walk(generator.target)]
        return Scope(frozenset(filter(None, map(_binds, targets))))
    nodes, names = list(own_nodes(body_of(node))), [x.arg for x in parameters(node)]
    declared_global = _declared(nodes, ast.Global)
    bound = {*names, *filter(None, map(_binds, nodes))} - _declared(nodes, ast.Nonlocal)
    return Scope(frozenset(bound - declared_global), declared_global, (*names, None)[0], True)


class Scopes:
    """Those that a walk of the tree is inside, outermost first."""

    def __init__(self, free: tuple[str, ...]) -> None:
        self._free = free  # The variables of the outermost function's closure.
        self._stack: list[Scope] = []

    @contextmanager
    def inside(self, scope: Scope) -> Iterator[None]:
        self._stack.append(scope)
        try:
            yield
        finally:
            self._stack.pop()

    @property
    def function(self) -> Scope:
        return next(scope for scope in reversed(self._stack) if scope.is_function)

    def is_outer(self, name: str) -> bool:
        for scope in reversed(self._stack):
            if name in scope.declared_global or name in scope.bound:
                return name not in scope.bound
        return True

    def is_free(self, name: str) -> bool:
        return name in self._free and self.is_outer(name)


def captured_names(function: ast.FunctionDef) -> frozenset[str]:
    """Those that code inside it, which may run at any later time, mentions."""
    return frozenset(
        x.id
        for node in ast.walk(function)
        if node is not function and isinstance(node, Definition | ast.GeneratorExp)
        for x in ast.walk(node)
        if isinstance(x, ast.Name)
    )


def last_uses(function: ast.FunctionDef, scope: Scope) -> list[list[str]]:
    """For each statement of the body, the variables that no later one can read."""
    captured = captured_names(function)
    last = {
        x.id: i
        for i, statement in enumerate(function.body)
        for x in ast.walk(statement)
        if isinstance(x, ast.Name)
    }
    found: list[list[str]] = [[] for _ in function.body]
    for name in sorted((scope.bound & last.keys()) - captured - {scope.first_parameter}):
        found[last[name]].append(name)
    return [*found[:-1], []]

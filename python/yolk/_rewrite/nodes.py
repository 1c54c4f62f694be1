"""Shorthands for building syntax trees."""

import ast
from collections.abc import Iterable, Sequence
from typing import Any

HOOKS = "_yolk"  # The variable through which rewritten code reaches its hooks.
EMIT = "_yolk_emit"  # The function that takes the items of a comprehension.
DEFERRED = "_yolk_deferred"  # The parameter that marks a lambda as one of the rewriter's.


def parse(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SystemError:  # Before 3.11.5, if another thread has parsed meanwhile.
        return parse(text)


def parsed(text: str, at: ast.stmt) -> list[ast.stmt]:
    """The statements of `text`, all of which stand where `at` begins."""
    module = parse(text)
    for node in ast.walk(module):
        if hasattr(node, "lineno"):
            line, column = at.lineno, at.col_offset
            vars(node).update(
                lineno=line, end_lineno=line, col_offset=column, end_col_offset=column
            )
    return module.body


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def store(name: str) -> ast.Name:
    return ast.Name(name, ast.Store())


def literal(value: Any) -> ast.expr:
    if isinstance(value, ast.expr):
        return value
    if type(value) is tuple:
        return ast.Tuple(list(map(literal, value)), ast.Load())
    return ast.Constant(value)


def hook(name: str, *arguments: Any) -> ast.Call:
    """A call of a hook. Arguments that are not trees are constants."""
    return method(HOOKS, name, *arguments)


def attribute(variable: str, *names: str) -> ast.expr:
    node: ast.expr = load(variable)
    for name in names:
        node = ast.Attribute(node, name, ast.Load())
    return node


def method(variable: str, name: str, *arguments: Any) -> ast.Call:
    return ast.Call(attribute(variable, name), list(map(literal, arguments)), [])


def within(variable: str, body: list[ast.stmt]) -> ast.With:
    return ast.With([ast.withitem(load(variable))], body)


def assign(target: ast.expr | str, value: Any) -> ast.Assign:
    return ast.Assign([store(target) if isinstance(target, str) else target], literal(value))


def deferred(body: ast.expr, parameters: Sequence[str] = ()) -> ast.Lambda:
    given = list(map(ast.arg, parameters))
    return ast.Lambda(ast.arguments([], given, ast.arg(DEFERRED), [], [], None, []), body)


def closure_of(names: Iterable[str]) -> ast.Lambda:
    """A function through whose closure a hook can read and set these variables."""
    return deferred(literal(tuple(map(load, sorted(names)))))


def rebound(name: str, by: str) -> ast.Try:
    """`name = hooks.by(name)`, if the variable is bound."""
    unbound = ast.ExceptHandler(attribute(HOOKS, "Unbound"), None, [ast.Pass()])
    return ast.Try([assign(name, hook(by, load(name)))], [unbound], [], [])


def outer_variable(node: ast.Name) -> ast.Subscript:
    return ast.copy_location(ast.Subscript(load(HOOKS), ast.Constant(node.id), node.ctx), node)

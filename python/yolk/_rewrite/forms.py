"""Compiles other forms of a function. Each raises `NoSource` if it cannot be made."""

import ast
import weakref
from collections.abc import Callable
from types import CellType, CodeType, FunctionType
from typing import Any

from yolk._rewrite import nodes, source
from yolk._rewrite.rewriter import Rewriter
from yolk._rewrite.scopes import Scopes
from yolk._rewrite.source import Definition, NoSource
from yolk._rewrite.walker import check_rewritable

# By the form and the id of the original. Equal code may come from different files.
_compiled: dict[tuple[str, int], CodeType | str] = {}


def traced(code: CodeType, names: dict[str, Any], hooks: object) -> FunctionType:
    """Every operation passes through `hooks`. It has the globals `names`, and no defaults yet."""

    def rewrite(tree: Definition) -> None:
        Rewriter(Scopes(code.co_freevars), tree).function(tree)

    new = form("traced", code, names, rewrite, ())
    return FunctionType(new, names, None, None, (CellType(hooks),) * len(new.co_freevars))


def form(
    kind: str,
    code: CodeType,
    names: dict[str, Any],
    rewrite: Callable[[Definition], None],
    free: tuple[str, ...],
) -> CodeType:
    """The code of the function's tree after `rewrite`, which is called once for each kind."""
    key = kind, id(code)
    if key not in _compiled:
        try:
            tree = source.definition_of(code, names)
            check_rewritable(tree)
            _strip(tree)
            rewrite(tree)
            _compiled[key] = compile_form(code, tree, free)
        except (NoSource, SyntaxError, RecursionError) as problem:
            _compiled[key] = str(problem) if type(problem) is NoSource else "yolk cannot rewrite it"
        weakref.finalize(code, _compiled.pop, key, None)
    if isinstance(found := _compiled[key], str):
        raise NoSource(found)
    return found


def _strip(tree: Definition) -> None:
    """Of what was evaluated when the function was defined."""
    tree.args.defaults, tree.args.kw_defaults = [], [None] * len(tree.args.kwonlyargs)
    if isinstance(tree, ast.FunctionDef):
        tree.name, tree.decorator_list = f"{nodes.HOOKS}_function", []
        tree.type_params = []  # type: ignore[attr-defined]


def compile_form(code: CodeType, tree: Definition, free: tuple[str, ...]) -> CodeType:
    """Inside another function, whose parameters are then the variables of its closure."""
    parameters = ast.arguments(
        [], [ast.arg(x) for x in (nodes.HOOKS, *free)], None, [], [], None, []
    )
    inner = ast.Expr(tree) if isinstance(tree, ast.Lambda) else tree
    outer = ast.copy_location(ast.FunctionDef("outer", parameters, [inner], [], None), tree)
    for node in ast.walk(ast.fix_missing_locations(outer)):
        # Python puts a method's call on the line where its name ends.
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == nodes.HOOKS:
            node.end_lineno, node.end_col_offset = node.lineno, node.col_offset
    found = source.compile_like(code, [outer])
    for _ in range(2):
        found = next(x for x in found.co_consts if isinstance(x, CodeType))
    return found.replace(co_name=code.co_name, co_qualname=code.co_qualname)

"""Compiles the two other forms of a function. Each raises `NoSource` if it cannot be made."""

import ast
import weakref
from collections.abc import Callable
from types import CellType, CodeType, FunctionType
from typing import Any

from yolk._rewrite import nodes, source
from yolk._rewrite.rewriter import Rewriter
from yolk._rewrite.scopes import Scopes
from yolk._rewrite.source import Definition, NoSource
from yolk._rewrite.walker import ScopedTransformer, check_rewritable

# By the form and the id of the original. Equal code may come from different files.
_compiled: dict[tuple[str, int], CodeType | str] = {}


def traced(code: CodeType, names: dict[str, Any], hooks: object) -> FunctionType:
    """Every operation passes through `hooks`. It has the globals `names`, and no defaults yet."""

    def rewrite(tree: Definition) -> None:
        Rewriter(Scopes(code.co_freevars), tree).function(tree)

    new = _form("traced", code, names, rewrite, ())
    return FunctionType(new, names, None, None, (CellType(hooks),) * len(new.co_freevars))


def offering(
    function: FunctionType, is_helper: Callable[[Any], bool], offer: Callable[[Any], Any]
) -> FunctionType:
    """As the function, but a call `helper(x)` is `offer(helper)(x)`."""
    code, names = function.__code__, function.__globals__

    def rewrite(tree: Definition) -> None:
        offers = _Offers(
            code, lambda name, attribute: _names_helper(names, name, attribute, is_helper)
        )
        offers.function(tree)
        if not offers.count:
            raise NoSource("it calls no helper")

    new = _form("offering", code, names, rewrite, code.co_freevars)
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple([cells.get(name) or CellType(offer) for name in new.co_freevars])
    copy = FunctionType(new, names, None, function.__defaults__, closure)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _names_helper(names: dict[str, Any], name: str, attribute: str | None, is_helper: Any) -> bool:
    found = names.get(name)
    return bool(
        is_helper(found if attribute is None else getattr(found, "__dict__", {}).get(attribute))
    )


class _Offers(ScopedTransformer):
    """Picks out the calls of global helpers, and of the methods of `self`."""

    def __init__(self, code: CodeType, is_helper: Callable[[str, str | None], bool]) -> None:
        super().__init__(Scopes(code.co_freevars))
        self._own_name, self._is_helper = code.co_name, is_helper
        self.count = 0

    def visit_Nonlocal(self, node: ast.Nonlocal) -> ast.AST:
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        callee = node.func
        owner = callee.value if isinstance(callee, ast.Attribute) else callee
        attribute = getattr(callee, "attr", None)
        if not isinstance(owner, ast.Name) or (attribute or owner.id) == self._own_name:
            return node
        is_global = self.scopes.is_outer(owner.id) and not self.scopes.is_free(owner.id)
        if self._is_helper(owner.id, attribute) if is_global else owner.id == "self":
            node.func = ast.copy_location(ast.Call(nodes.load(nodes.HOOKS), [callee], []), callee)
            self.count += 1
        return node


def _form(
    kind: str,
    code: CodeType,
    names: dict[str, Any],
    rewrite: Callable[[Definition], None],
    free: tuple[str, ...],
) -> CodeType:
    key = kind, id(code)
    if key not in _compiled:
        try:
            tree = source.definition_of(code, names)
            check_rewritable(tree)
            _strip(tree)
            rewrite(tree)
            _compiled[key] = _compile(code, tree, free)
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


def _compile(code: CodeType, tree: Definition, free: tuple[str, ...]) -> CodeType:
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

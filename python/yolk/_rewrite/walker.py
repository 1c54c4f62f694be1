"""A transformation of a function's tree that knows which scope it is in."""

import ast
from typing import Any

from yolk._rewrite import nodes
from yolk._rewrite.scopes import Comprehension, Scopes, scope_of
from yolk._rewrite.source import Definition, NoSource

_KNOWN_SYNTAX = frozenset(
    """
    AnnAssign Assert Assign AugAssign Break Continue Delete Expr For FunctionDef Global If Import
    ImportFrom Match Nonlocal Pass Raise Return Try While With
    Attribute BinOp BoolOp Call Compare Constant Dict DictComp FormattedValue GeneratorExp IfExp
    JoinedStr Lambda List ListComp Name NamedExpr Set SetComp Slice Starred Subscript Tuple UnaryOp
    Yield YieldFrom
    """.split()  # noqa: SIM905
)
_SYNTAX_NAMES: dict[type, str] = {
    ast.ClassDef: "it defines a class",
    ast.AsyncFunctionDef: "it is asynchronous",
    ast.TryStar: "it uses `except*`",
}
# They look at their caller's variables, which only the function's own frame has.
_FRAME_READERS = ("eval", "exec", "breakpoint", "set_trace", "_getframe", "currentframe")
_FRAME_READERS_IF_BARE = ("locals", "vars", "dir")
_FRAME_READERS_OF_TEXT = ("evaluate", "query", "bmat")


class ScopedTransformer(ast.NodeTransformer):
    """A node that it makes gets the position of the one that it replaces."""

    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes

    def visit(self, node: ast.AST) -> Any:
        result = super().visit(node)
        for new in result if isinstance(result, list) else [result]:
            if not hasattr(new, "lineno") and hasattr(node, "lineno"):
                ast.copy_location(new, node)
        return result

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        results = list(map(self.visit, statements))
        return [x for result in results for x in (result if isinstance(result, list) else [result])]

    def function_body(self, node: Definition) -> Any:
        return self.visit(node.body) if isinstance(node, ast.Lambda) else self.block(node.body)

    def function(self, node: Definition) -> Any:
        given = node.args
        given.defaults = list(map(self.visit, given.defaults))
        given.kw_defaults = [x and self.visit(x) for x in given.kw_defaults]
        for parameter in ast.walk(given):
            if isinstance(parameter, ast.arg):
                parameter.annotation = None
        if isinstance(node, ast.FunctionDef):
            node.returns, node.decorator_list = None, list(map(self.visit, node.decorator_list))
        with self.scopes.inside(scope_of(node)):
            node.body = self.function_body(node)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        return self.function(node)

    def visit_Lambda(self, node: ast.Lambda) -> Any:
        return self.function(node)

    def comprehension(self, node: Comprehension) -> Any:
        """The first iterable belongs to the scope around it."""
        first = node.generators[0]
        source, first.iter = self.visit(first.iter), ast.Constant(None)
        with self.scopes.inside(scope_of(node)):
            self.generic_visit(node)
        first.iter = source
        return node

    def visit_ListComp(self, node: ast.ListComp) -> Any:
        return self.comprehension(node)

    def visit_SetComp(self, node: ast.SetComp) -> Any:
        return self.comprehension(node)

    def visit_DictComp(self, node: ast.DictComp) -> Any:
        return self.comprehension(node)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> Any:
        return self.comprehension(node)

    def visit_Nonlocal(self, node: ast.Nonlocal) -> Any:
        names = [name for name in node.names if not self.scopes.is_outer(name)]
        return ast.Nonlocal(names) if names else ast.Pass()

    def spell_out_super(self, node: ast.Call) -> None:
        """With no arguments it would look for its class in the frame."""
        is_bare = isinstance(node.func, ast.Name) and node.func.id == "super" and not node.args
        if is_bare and (instance := self.scopes.function.first_parameter):
            node.args = [nodes.load("__class__"), nodes.load(instance)]


def check_rewritable(tree: Definition) -> None:
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr) and type(node).__name__ not in _KNOWN_SYNTAX:
            raise NoSource(_SYNTAX_NAMES.get(type(node), f"it uses Python's {type(node).__name__}"))
        if isinstance(node, ast.Call) and (name := _frame_reader(node)):
            raise NoSource(f"it lets `{name}` look at its variables")


def _frame_reader(call: ast.Call) -> str | None:
    name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
    is_method = isinstance(call.func, ast.Attribute)
    first = call.args[0] if call.args else None
    has_text = isinstance(first, ast.JoinedStr) or isinstance(getattr(first, "value", None), str)
    if name == "eval" and is_method:  # A model's has no argument, and a data frame's has text.
        return name if first else None
    is_reader = (
        name in _FRAME_READERS
        or (name in _FRAME_READERS_IF_BARE and first is None and not is_method)
        or (name in _FRAME_READERS_OF_TEXT and has_text)
    )
    return name if is_reader else None

"""Passes each operation of an expression through a hook.

    a.b[i] + f(x)   becomes   op("add", op("getitem", op("getattr", a, "b"), i), call(f, x))

Local variables and tuples stay as they are. A variable from outside becomes `hooks["name"]`.
"""

import ast
import copy
from types import CodeType
from typing import Any, TypeGuard

from yolk._rewrite import nodes
from yolk._rewrite.nodes import deferred, hook
from yolk._rewrite.scopes import Comprehension, Scopes, scope_of
from yolk._rewrite.source import NoSource
from yolk._rewrite.walker import ScopedTransformer

# How a target takes a value apart: None if it does not, or else where its star is, and its parts.
Pattern = tuple[int | None, tuple["Pattern", ...]] | None

# By their names in the module `operator`, less any underscore at the end.
OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Mod: "mod"},
    **{ast.FloorDiv: "floordiv", ast.Pow: "pow", ast.MatMult: "matmul", ast.BitXor: "xor"},
    **{ast.LShift: "lshift", ast.RShift: "rshift", ast.BitAnd: "and", ast.BitOr: "or"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert", ast.Not: "not"},
    **{ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"},
    **{ast.Is: "is", ast.IsNot: "is_not", ast.In: "in", ast.NotIn: "not in"},
}
# The names of the functions whose calls a compiled loop can go over, if they are the usual ones.
_COUNTED = ("range", "enumerate", "zip", "reversed", "count", "product", "ndindex", "ndenumerate")
# Likewise of those that are done with a generator when they return.
_CONSUMERS = ("sum", "min", "max", "list", "tuple", "sorted", "any", "all")
_CONVERSIONS = {ord("s"): "str", ord("r"): "repr", ord("a"): "ascii"}


def is_deferred_operand(code: CodeType) -> bool:
    return code.co_varnames[code.co_argcount :][:1] == (nodes.DEFERRED,)


def can_defer(node: ast.AST) -> bool:
    """Whether it means the same inside a lambda."""
    return not any(isinstance(x, ast.NamedExpr | ast.Yield | ast.YieldFrom) for x in ast.walk(node))


def _is_call_of(node: ast.AST, names: tuple[str, ...]) -> TypeGuard[ast.Call]:
    return (
        isinstance(node, ast.Call)
        and getattr(node.func, "id", getattr(node.func, "attr", "")) in names
        and all(x.arg for x in node.keywords)
    )


def _consumed_by(node: ast.AST) -> ast.GeneratorExp | None:
    is_call = _is_call_of(node, _CONSUMERS) and isinstance(node.func, ast.Name)
    first = node.args[0] if is_call and node.args else None  # type: ignore[attr-defined]
    return first if isinstance(first, ast.GeneratorExp) else None


def _can_be_loops(node: ast.ListComp | ast.GeneratorExp) -> bool:
    """Whether it means the same if each turn has variables of its own."""
    inside = list(ast.walk(node))
    consumed = {node, *map(_consumed_by, inside)}
    targets = [x for clause in node.generators for x in ast.walk(clause.target)]
    names = [x.id for x in targets if isinstance(x, ast.Name)]
    return (
        can_defer(node)
        and not any(isinstance(x, ast.Lambda | ast.GeneratorExp) for x in set(inside) - consumed)
        and all(isinstance(x, ast.Name | ast.Tuple | ast.Store) for x in targets)
        and len(set(names)) == len(names)
    )


def _names_in(target: ast.expr) -> list[str]:
    if isinstance(target, ast.Name):
        return [target.id]
    return [name for part in getattr(target, "elts", ()) for name in _names_in(part)]


def pattern_of(target: ast.expr) -> Pattern:
    if isinstance(target, ast.Starred):
        return pattern_of(target.value)
    if not isinstance(target, ast.Tuple | ast.List):
        return None
    star = next((i for i, x in enumerate(target.elts) if isinstance(x, ast.Starred)), None)
    return star, tuple(map(pattern_of, target.elts))


class ExpressionRewriter(ScopedTransformer):
    def __init__(self, scopes: Scopes) -> None:
        super().__init__(scopes)
        self.may_be_unbound: set[str] = set()  # After a branch or a loop, in some calls alone.

    def condition(self, node: ast.expr) -> ast.expr:
        """An expression that is as true as `node`. That may be known only to the call."""
        if isinstance(node, ast.BoolOp) and can_defer(node):
            operands = [deferred(hook("as_bool", self.condition(x))) for x in node.values]
            return self._either(node, operands)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return ast.copy_location(hook("op", "not", self.condition(node.operand)), node)
        return (
            self.visit(node) if can_defer(node) or type(node) is not ast.BoolOp else self.test(node)
        )

    def _either(self, node: ast.BoolOp, operands: list[ast.Lambda]) -> ast.expr:
        new = hook("either", node.col_offset, isinstance(node.op, ast.And), *operands)
        return ast.copy_location(new, node)

    def source(self, node: ast.expr) -> ast.expr:
        """What a loop goes over. It may be `Counted`."""
        if not _is_call_of(node, _COUNTED):
            return self.visit(node)  # type: ignore[no-any-return]
        call = hook("counted", self.visit(node.func), *map(self.source, node.args))
        call.keywords = [ast.keyword(x.arg, self.visit(x.value)) for x in node.keywords]
        return ast.copy_location(call, node)

    def test(self, node: ast.expr) -> ast.expr:
        """An expression that gives a real `bool`."""
        if isinstance(node, ast.BoolOp):
            new: ast.expr = ast.BoolOp(node.op, list(map(self.test, node.values)))
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            new = ast.UnaryOp(node.op, self.test(node.operand))
        else:
            new = hook("truth", self.visit(node))
        return ast.copy_location(new, node)

    def check(self, node: ast.expr, outcome: bool) -> ast.expr:
        """The same, for a test of which the other outcome only raises."""
        condition = self._condition(node) if can_defer(node) else self.visit(node)
        return ast.copy_location(hook("expect", condition, outcome), node)

    def _condition(self, node: ast.expr) -> ast.expr:
        """Gives the test's truth, which may be a traced value."""
        if isinstance(node, ast.BoolOp):
            first, *rest = node.values
            second = ast.copy_location(ast.BoolOp(node.op, rest), node) if rest[1:] else rest[0]
            is_and = isinstance(node.op, ast.And)
            new = hook("join", is_and, self._condition(first), deferred(self._condition(second)))
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            new = hook("op", "not", self._condition(node.operand))
        elif isinstance(node, ast.Compare) and len(node.ops) > 1:
            new = self._chain("join_chain", node)
        else:
            return self.visit(node)  # type: ignore[no-any-return]
        return ast.copy_location(new, node)

    def _chain(self, name: str, node: ast.Compare, *first: int) -> ast.Call:
        if not all(map(can_defer, node.comparators)):
            raise NoSource("it assigns or yields inside a chain of comparisons")
        operands = [deferred(self.visit(x)) for x in node.comparators]
        names = [OPERATORS[type(x)] for x in node.ops]
        return hook(name, *first, self.visit(node.left), *zip(names, operands, strict=True))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        is_outer = self.scopes.is_outer(node.id) and node.id != "__debug__"
        if is_outer:
            return nodes.outer_variable(node)
        is_doubtful = node.id in self.may_be_unbound and isinstance(node.ctx, ast.Load)
        return hook("bound", node) if is_doubtful else node

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        self.check_is_local(node.target.id)
        node.value = self.visit(node.value)
        return node

    def check_is_local(self, name: str) -> None:
        if self.scopes.is_outer(name):
            raise NoSource(f"it binds the outer variable '{name}' other than by assignment")

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if isinstance(node.ctx, ast.Load):
            return hook("op", "getattr", self.visit(node.value), node.attr)
        return ast.Subscript(
            hook("attributes", self.visit(node.value)), ast.Constant(node.attr), node.ctx
        )

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        owner, key = self.visit(node.value), self.visit(node.slice)
        if isinstance(node.ctx, ast.Load):
            return hook("op", "getitem", owner, key)
        return ast.Subscript(hook("items", owner), key, node.ctx)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        return hook("op", OPERATORS[type(node.op)], self.visit(node.left), self.visit(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        is_number = type(getattr(node.operand, "value", None)) in (int, float)
        if is_number and isinstance(node.op, ast.USub):
            return node
        return hook("op", OPERATORS[type(node.op)], self.visit(node.operand))

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        if len(node.ops) > 1:
            return self._chain("chain", node, node.col_offset)
        operands = self.visit(node.left), self.visit(node.comparators[0])
        return hook("compare", OPERATORS[type(node.ops[0])], *operands)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        if can_defer(node):
            return self._either(node, [deferred(self.visit(x)) for x in node.values])
        chosen = ast.BoolOp(node.op, [hook("operand", self.visit(x)) for x in node.values])
        return ast.Attribute(chosen, "value", ast.Load())

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        if not (can_defer(node.body) and can_defer(node.orelse)):
            return ast.IfExp(self.test(node.test), self.visit(node.body), self.visit(node.orelse))
        arms = [deferred(self.visit(x)) for x in (node.body, node.orelse)]
        return hook("choose", node.col_offset, self.condition(node.test), *arms)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.spell_out_super(node)
        if (items := _consumed_by(node)) and _can_be_loops(items):
            forms = self._as_loops(copy.deepcopy(items)), deferred(self.visit(items))
            given = hook("items_for", self.visit(copy.deepcopy(node.func)), *forms)
            call = hook("call", self.visit(node.func), given, *map(self.visit, node.args[1:]))
        else:
            call = hook("call", *map(self.visit, (node.func, *node.args)))
        for keyword in node.keywords:
            value = self.visit(keyword.value)
            call.keywords.append(
                ast.keyword(keyword.arg, value if keyword.arg else hook("keywords", value))
            )
        return call

    def visit_Starred(self, node: ast.Starred) -> ast.expr:
        if isinstance(node.ctx, ast.Load):
            return ast.Starred(hook("iterate", self.visit(node.value)), node.ctx)
        return self.visit(node.value)  # type: ignore[no-any-return]  # `unpack` has made its list.

    def visit_List(self, node: ast.List) -> ast.expr:
        parts = list(map(self.visit, node.elts))
        if isinstance(node.ctx, ast.Load):
            return hook("op", "make_list", *parts)
        return ast.List(parts, node.ctx)

    def visit_Set(self, node: ast.Set) -> ast.expr:
        return hook("op", "make_set", *map(self.visit, node.elts))

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        pairs = [
            (self.visit(key), self.visit(value))
            if key
            else ast.Starred(hook("pairs", self.visit(value)), ast.Load())
            for key, value in zip(node.keys, node.values, strict=True)
        ]
        return hook("op", "make_dict", *pairs)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        parts = tuple(map(self.visit, node.values))
        return parts[0] if len(parts) == 1 else hook("op", "join", "", parts)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        value = self.visit(node.value)
        if conversion := _CONVERSIONS.get(node.conversion):
            value = hook("op", conversion, value)
        return hook("op", "format", value, self.visit(node.format_spec) if node.format_spec else "")

    def visit_Yield(self, node: ast.Yield) -> ast.expr:
        return ast.Yield(node.value and hook("value", self.visit(node.value)))

    def visit_YieldFrom(self, node: ast.YieldFrom) -> ast.expr:
        return ast.YieldFrom(hook("iterate", self.visit(node.value)))

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        return hook("own", self.function(node))

    def visit_comprehension(self, node: ast.comprehension) -> ast.comprehension:
        node.target, node.iter = self.visit(node.target), self.visit(node.iter)
        node.ifs = list(map(self.test, node.ifs))
        return node

    def _as_loops(self, node: ast.ListComp | ast.GeneratorExp) -> ast.expr:
        """A function that passes each item to its argument, in loops whose bodies are functions."""
        first = self.source(node.generators[0].iter)
        with self.scopes.inside(scope_of(node)):
            body: ast.expr = ast.Call(nodes.load(nodes.EMIT), [self.visit(node.elt)], [])
            for clause in reversed(node.generators):
                column = clause.iter.col_offset
                for test in reversed(clause.ifs):
                    arms = deferred(body), deferred(ast.Constant(None))
                    body = hook("choose", test.col_offset, self.condition(test), *arms)
                source = first if clause is node.generators[0] else self.source(clause.iter)
                turn = deferred(body, _names_in(clause.target))
                body = hook("each", column, source, pattern_of(clause.target), turn)
        return ast.copy_location(deferred(body, [nodes.EMIT]), node)

    def comprehension(self, node: Comprehension) -> Any:
        if isinstance(node, ast.ListComp) and _can_be_loops(node):
            return hook("collect", self._as_loops(node))
        patterns = [pattern_of(generator.target) for generator in node.generators]
        super().comprehension(node)
        runs_to_end = not isinstance(node, ast.GeneratorExp)
        for generator, pattern in zip(node.generators, patterns, strict=True):
            generator.iter = hook("items_of", generator.iter, pattern, runs_to_end)
        if isinstance(node, ast.GeneratorExp):
            node.elt = hook("value", node.elt)
            return hook("own", node)
        item = nodes.literal((node.key, node.value)) if isinstance(node, ast.DictComp) else node.elt
        maker = {ast.ListComp: "make_list", ast.SetComp: "make_set", ast.DictComp: "make_dict"}
        return hook(
            "op", maker[type(node)], ast.Starred(ast.ListComp(item, node.generators), ast.Load())
        )

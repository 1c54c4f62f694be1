"""Passes each operation of an expression through a hook.

    a.b[i] + f(x)   becomes   op("add", op("getitem", op("getattr", a, "b"), i), call(f, x))

Local variables and tuples stay as they are. A variable from outside becomes `hooks["name"]`.
"""

import ast
from types import CodeType
from typing import Any

from yolk._rewrite import nodes
from yolk._rewrite.nodes import deferred, hook
from yolk._rewrite.scopes import Comprehension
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
_CONVERSIONS = {ord("s"): "str", ord("r"): "repr", ord("a"): "ascii"}


def is_deferred_operand(code: CodeType) -> bool:
    return code.co_varnames[:1] == (nodes.DEFERRED,)


def can_defer(node: ast.AST) -> bool:
    """Whether it means the same inside a lambda."""
    return not any(isinstance(x, ast.NamedExpr | ast.Yield | ast.YieldFrom) for x in ast.walk(node))


def pattern_of(target: ast.expr) -> Pattern:
    if isinstance(target, ast.Starred):
        return pattern_of(target.value)
    if not isinstance(target, ast.Tuple | ast.List):
        return None
    star = next((i for i, x in enumerate(target.elts) if isinstance(x, ast.Starred)), None)
    return star, tuple(map(pattern_of, target.elts))


class ExpressionRewriter(ScopedTransformer):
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

    def _chain(self, name: str, node: ast.Compare) -> ast.Call:
        if not all(map(can_defer, node.comparators)):
            raise NoSource("it assigns or yields inside a chain of comparisons")
        operands = [deferred(self.visit(x)) for x in node.comparators]
        names = [OPERATORS[type(x)] for x in node.ops]
        return hook(name, self.visit(node.left), *zip(names, operands, strict=True))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        is_outer = self.scopes.is_outer(node.id) and node.id != "__debug__"
        return nodes.outer_variable(node) if is_outer else node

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
            return self._chain("chain", node)
        operands = self.visit(node.left), self.visit(node.comparators[0])
        return hook("compare", OPERATORS[type(node.ops[0])], *operands)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        chosen = ast.BoolOp(node.op, [hook("operand", self.visit(x)) for x in node.values])
        return ast.Attribute(chosen, "value", ast.Load())

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        return ast.IfExp(self.test(node.test), self.visit(node.body), self.visit(node.orelse))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.spell_out_super(node)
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

    def comprehension(self, node: Comprehension) -> Any:
        patterns = [pattern_of(generator.target) for generator in node.generators]
        super().comprehension(node)
        runs_to_end = not isinstance(node, ast.GeneratorExp)
        for generator, pattern in zip(node.generators, patterns, strict=True):
            generator.iter = hook("loop", generator.iter, pattern, runs_to_end)
        if isinstance(node, ast.GeneratorExp):
            node.elt = hook("value", node.elt)
            return hook("own", node)
        item = nodes.literal((node.key, node.value)) if isinstance(node, ast.DictComp) else node.elt
        maker = {ast.ListComp: "make_list", ast.SetComp: "make_set", ast.DictComp: "make_dict"}
        return hook(
            "op", maker[type(node)], ast.Starred(ast.ListComp(item, node.generators), ast.Load())
        )

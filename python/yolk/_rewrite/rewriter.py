"""Passes each statement of a function through hooks. Python still runs its control flow."""

import ast
import copy
import itertools
from typing import Any

from yolk._rewrite import nodes
from yolk._rewrite.expressions import OPERATORS, ExpressionRewriter, pattern_of
from yolk._rewrite.nodes import assign, hook, load
from yolk._rewrite.scopes import Scopes, last_uses, own_nodes
from yolk._rewrite.source import Definition, NoSource
from yolk._rewrite.walker import ScopedTransformer

_EXITS = (ast.Return, ast.Break, ast.Continue)


def _only_raises(statements: list[ast.stmt]) -> bool:
    if not statements or any(isinstance(x, _EXITS) for x in own_nodes(list(statements))):
        return False
    last = statements[-1]
    if isinstance(last, ast.If):
        return _only_raises(last.body) and _only_raises(last.orelse)
    return isinstance(last, ast.Raise)


def _with_else(statements: list[ast.stmt]) -> list[ast.stmt]:
    """`if ok: return x` before a `raise` is read as having that in its `else`."""
    for i, statement in enumerate(statements):
        if not isinstance(statement, ast.If) or statement.orelse:
            continue
        if isinstance(statement.body[-1], _EXITS) and _only_raises(rest := statements[i + 1 :]):
            statement.orelse = rest
            return statements[: i + 1]
    return statements


class Rewriter(ExpressionRewriter):
    def __init__(self, scopes: Scopes, tree: Definition) -> None:
        super().__init__(scopes)
        self._numbers = itertools.count()
        # A nested function may put a stand-in into one of these at any time.
        self._shared = {x for n in ast.walk(tree) if isinstance(n, ast.Nonlocal) for x in n.names}

    def _temporary(self) -> str:
        return f"{nodes.HOOKS}_{next(self._numbers)}"

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return super().block(_with_else(statements))

    def function_body(self, node: Definition) -> Any:
        name = node.args.kwarg and node.args.kwarg.arg
        keywords = hook("own_keywords", load(name)) if name else None
        if isinstance(node, ast.Lambda):
            result = hook("value", self.visit(node.body))
            if not (name and keywords):
                return result
            both = nodes.literal((ast.NamedExpr(nodes.store(name), keywords), result))
            return ast.Subscript(both, ast.Constant(1), ast.Load())
        body: list[ast.stmt] = [assign(name, keywords)] if name else []
        node.body = _with_else(node.body)
        for statement, dead in zip(node.body, last_uses(node, self.scopes.function), strict=True):
            body += *self.block([statement]), *[nodes.rebound(x, "release") for x in dead]
        return body

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        self.check_is_local(node.name)
        self.function(node)
        own = ast.Attribute(load(nodes.HOOKS), "own", ast.Load())
        node.decorator_list = [*[hook("decorator", x) for x in node.decorator_list], own]
        return node

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        return ast.Return(node.value and hook("value", self.visit(node.value)))

    # Assignments.

    def _assign(self, target: ast.expr, value: ast.expr) -> ast.stmt:
        if (pattern := pattern_of(target)) is not None:
            value = hook("unpack", value, pattern)
        return assign(self.visit(target), value)

    def visit_Assign(self, node: ast.Assign) -> Any:
        value = self.visit(node.value)
        if len(node.targets) == 1:
            return self._assign(node.targets[0], value)
        held = self._temporary()
        each = [self._assign(target, load(held)) for target in node.targets]
        return [assign(held, value), *each, assign(held, None)]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        return self._assign(node.target, self.visit(node.value)) if node.value else ast.Pass()

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        target, function = node.target, f"i{OPERATORS[type(node.op)]}"
        if isinstance(target, ast.Name):
            old = self.visit(ast.copy_location(load(target.id), target))
            return assign(self.visit(target), hook("op", function, old, self.visit(node.value)))
        kind = "attr" if isinstance(target, ast.Attribute) else "item"
        key = target.attr if isinstance(target, ast.Attribute) else self.visit(target.slice)
        begun = hook("begin_update", kind, self.visit(target.value), key)
        return ast.Expr(hook("end_update", begun, function, self.visit(node.value)))

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        return [
            self._import(ast.Import([x]), x, x.name, "" if x.asname else None) for x in node.names
        ]

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        module = "." * node.level + (node.module or "")
        return [
            self._import(ast.ImportFrom(node.module, [x], node.level), x, module, x.name)
            for x in node.names
        ]

    def _import(self, statement: ast.stmt, x: ast.alias, module: str, name: str | None) -> ast.stmt:
        target = ast.copy_location(nodes.store(x.asname or x.name.partition(".")[0]), x)
        return self._assign(target, hook("imported", ast.unparse(statement), module, name))

    # Branches and loops.

    def visit_If(self, node: ast.If) -> ast.stmt:
        if _only_raises(node.body) != _only_raises(node.orelse):
            test = self.check(node.test, outcome=_only_raises(node.orelse))
        else:
            test = self.test(node.test)
        return ast.If(test, self.block(node.body), self.block(node.orelse))

    def visit_Match(self, node: ast.Match) -> list[ast.stmt]:
        subject, rest = self._temporary(), list[ast.stmt]()
        for case in reversed(node.cases):
            tests = [_test_of(case.pattern, subject), *filter(None, [case.guard])]
            test = ast.BoolOp(ast.And(), tests) if case.guard else tests[0]
            rest = [
                ast.fix_missing_locations(
                    ast.copy_location(ast.If(test, case.body, rest), case.pattern)
                )
            ]
        with self.scopes.inside(
            self.scopes.function._replace(bound=frozenset([subject]), is_function=False)
        ):
            return [assign(subject, self.visit(node.subject)), *self.block(rest)]

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        exits = (ast.Break, ast.Return, ast.Yield, ast.YieldFrom)
        runs_to_end = not any(isinstance(x, exits) for x in own_nodes(list(node.body)))
        node.iter = hook("loop", self.visit(node.iter), pattern_of(node.target), runs_to_end)
        node.target = self.visit(node.target)
        return self._loop(node)

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        node.test = self.test(node.test)
        return self._loop(node)

    def _loop(self, node: ast.For | ast.While) -> list[ast.stmt]:
        """If the call has to go on plainly, the turns that remain run at Python's own speed."""
        mentioned = {x.id for turn in node.body for x in ast.walk(turn) if isinstance(x, ast.Name)}
        variables = (mentioned & self.scopes.function.bound) - self._shared
        is_real = self._temporary()
        converted = [nodes.rebound(name, "value") for name in sorted(variables)]
        convert = ast.If(
            ast.UnaryOp(ast.Not(), load(is_real)), [*converted, assign(is_real, True)], []
        )
        plain = _PlainRewriter(self.scopes, variables).block(copy.deepcopy(node.body))
        is_over = ast.Attribute(
            ast.Attribute(load(nodes.HOOKS), "tracer", ast.Load()), "is_over", ast.Load()
        )
        node.body = [ast.If(is_over, [convert, *plain], self.block(node.body))]
        node.orelse = self.block(node.orelse)
        return [assign(is_real, False), node]

    # Exceptions.

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        message = hook("value", self.visit(node.msg)) if node.msg else None
        failing = ast.Assert(ast.Constant(False), message)
        test = ast.UnaryOp(ast.Not(), self.check(node.test, outcome=True))
        checked = ast.If(test, [ast.Expr(hook("raising")), failing], [])
        return ast.If(load("__debug__"), [checked], [])

    def visit_Raise(self, node: ast.Raise) -> list[ast.stmt]:
        error, cause = (x and hook("value", self.visit(x)) for x in (node.exc, node.cause))
        return [ast.Expr(hook("raising")), ast.Raise(error, cause)]

    def visit_Try(self, node: ast.Try) -> ast.stmt:
        self.generic_visit(node)
        if node.finalbody:
            node.finalbody.insert(0, ast.Expr(hook("handling")))
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.ExceptHandler:
        prologue: list[ast.stmt] = [ast.Expr(hook("handling"))]
        if node.name:
            self.check_is_local(node.name)
            prologue.append(assign(node.name, hook("caught", load(node.name))))
        kind = node.type and hook("value", self.visit(node.type))
        return ast.ExceptHandler(kind, node.name, [*prologue, *self.block(node.body)])

    def visit_withitem(self, node: ast.withitem) -> ast.withitem:
        target = node.optional_vars
        manager = hook("context", self.visit(node.context_expr), target and pattern_of(target))
        return ast.withitem(manager, target and self.visit(target))


def _test_of(pattern: ast.pattern, subject: str) -> ast.expr:
    if isinstance(pattern, ast.MatchValue):
        return ast.Compare(load(subject), [ast.Eq()], [pattern.value])
    if isinstance(pattern, ast.MatchSingleton):
        return ast.Compare(load(subject), [ast.Is()], [ast.Constant(pattern.value)])
    if isinstance(pattern, ast.MatchOr):
        return ast.BoolOp(ast.Or(), [_test_of(x, subject) for x in pattern.patterns])
    if isinstance(pattern, ast.MatchAs) and pattern.pattern is None:
        if pattern.name is None:
            return ast.Constant(True)
        return ast.Tuple([ast.NamedExpr(nodes.store(pattern.name), load(subject))], ast.Load())
    raise NoSource("it matches a pattern that takes its subject apart")


class _PlainRewriter(ScopedTransformer):
    """Leaves code as it is, for when all of `variables` hold real values."""

    def __init__(self, scopes: Scopes, variables: set[str]) -> None:
        super().__init__(scopes)
        self._variables = variables

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if self.scopes.is_free(node.id):
            return nodes.outer_variable(node)
        is_real = node.id in self._variables or self.scopes.is_outer(node.id)
        return hook("value", node) if isinstance(node.ctx, ast.Load) and not is_real else node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        self.generic_visit(node)
        is_shared = isinstance(node.target, ast.Name) and node.target.id not in self._variables
        if is_shared and not self.scopes.is_outer(node.target.id):  # type: ignore[union-attr]
            return [nodes.rebound(node.target.id, "value"), node]  # type: ignore[union-attr]
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.spell_out_super(node)
        return self.generic_visit(node)

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node

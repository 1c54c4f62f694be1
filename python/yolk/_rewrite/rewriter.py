"""Passes each statement of a function through hooks."""

import ast
import contextlib
from typing import Any

from yolk._rewrite import nodes, stops
from yolk._rewrite.control import ControlRewriter, with_else
from yolk._rewrite.expressions import OPERATORS, pattern_of
from yolk._rewrite.nodes import assign, hook, load
from yolk._rewrite.scopes import last_uses
from yolk._rewrite.source import Definition, NoSource


class Rewriter(ControlRewriter):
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
        node.body = with_else(node.body)
        released = last_uses(node, self.scopes.function)
        with self.control_of(node, body):
            for statement, dead in zip(node.body, released, strict=True):
                body += *self.block([statement]), *[nodes.rebound(x, "release") for x in dead]
        return body

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        self.check_is_local(node.name)
        self.function(node)
        own = ast.Attribute(load(nodes.HOOKS), "own", ast.Load())
        node.decorator_list = [*[hook("decorator", x) for x in node.decorator_list], own]
        return node

    # Assignments.

    def _assign(self, target: ast.expr, value: ast.expr) -> ast.stmt:
        if (pattern := pattern_of(target)) is not None:
            value = hook("unpack", value, pattern)
        return assign(self.visit(target), value)

    def visit_Assign(self, node: ast.Assign) -> Any:
        value = self.visit(node.value)
        if len(node.targets) == 1:
            return self._assign(node.targets[0], value)
        held = self.temporary()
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

    def visit_Match(self, node: ast.Match) -> list[ast.stmt]:
        subject, rest = self.temporary(), list[ast.stmt]()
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
        catches_interrupt = stops.catches_interrupt(node)
        with self.cleaned_up() if node.finalbody else contextlib.nullcontext():
            self.generic_visit(node)
        if catches_interrupt:
            node.body = [ast.With([ast.withitem(hook("catching_interrupt"))], node.body)]
        if node.finalbody:
            node.finalbody.insert(0, ast.Expr(hook("handling")))
        return node

    def visit_With(self, node: ast.With) -> ast.AST:
        with self.cleaned_up():
            return self.generic_visit(node)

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

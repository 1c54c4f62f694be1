"""Rewrites branches, loops and jumps, so that a trace can go through them more than once.

    if a:                   b = branches(...)
        x = 1               with b:
    else:                       if b.takes(a):
        return 2                    x = 1
                            with b:
                                if b.is_open:
                                    return f.returning(2)
                            b.close()

Where the trace knows `a`, Python takes one arm. Where only the call does, it takes both in turn,
and the hooks put the variables back in between. A jump then ends its path by raising an exception
that `with` catches.
"""

import ast
import copy
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from yolk._rewrite import nodes, stops
from yolk._rewrite.expressions import ExpressionRewriter, pattern_of
from yolk._rewrite.liveness import Liveness, Names
from yolk._rewrite.nodes import assign, attribute, hook, load, method, within
from yolk._rewrite.plain import PlainRewriter
from yolk._rewrite.scopes import Scopes, bound_in, captured_names, own_nodes, parameters
from yolk._rewrite.source import Definition

_EXITS = (ast.Return, ast.Break, ast.Continue)
_YIELDS = (ast.Yield, ast.YieldFrom)
_CONTROL = (ast.If, ast.For, ast.While, ast.Match)


def _has(statements: list[ast.stmt], kinds: tuple[type, ...]) -> bool:
    return any(isinstance(x, kinds) for x in own_nodes(list(statements)))


def _only_raises(statements: list[ast.stmt]) -> bool:
    if not statements or _has(statements, _EXITS):
        return False
    last = statements[-1]
    if isinstance(last, ast.If):
        return _only_raises(last.body) and _only_raises(last.orelse)
    return isinstance(last, ast.Raise)


def with_else(statements: list[ast.stmt]) -> list[ast.stmt]:
    """`if ok: return x` before a `raise` is read as having that in its `else`."""
    for i, statement in enumerate(statements):
        if not isinstance(statement, ast.If) or statement.orelse:
            continue
        if isinstance(statement.body[-1], _EXITS) and _only_raises(rest := statements[i + 1 :]):
            statement.orelse = rest
            return statements[: i + 1]
    return statements


def _is_check(node: ast.If) -> bool:
    return _only_raises(node.body) != _only_raises(node.orelse)


@dataclass
class _Function:
    """What is known of the one whose statements are being rewritten."""

    liveness: Liveness
    is_generator: bool
    frame: str | None  # The variable that its returns go through, unless they are all Python's own.
    # The variables of the loops around the statement, with None for each `finally` or `with`.
    around: list[str | None] = field(default_factory=list)


class ControlRewriter(ExpressionRewriter):
    def __init__(self, scopes: Scopes, tree: Definition) -> None:
        super().__init__(scopes)
        self._numbers = itertools.count()
        # A nested function may put a stand-in into one of these at any time.
        self._shared = {x for n in ast.walk(tree) if isinstance(n, ast.Nonlocal) for x in n.names}
        self._functions: list[_Function] = []
        self._flags: dict[ast.expr, str] = {}  # With the loop that each can end.

    def temporary(self) -> str:
        return f"{nodes.HOOKS}_{next(self._numbers)}"

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return super().block(with_else(statements))

    @contextmanager
    def control_of(self, node: ast.FunctionDef, body: list[ast.stmt]) -> Iterator[None]:
        """For rewriting the function's statements into `body`, which it then completes."""
        liveness, is_generator = Liveness(node), _has(node.body, _YIELDS)
        compound = [x for x in own_nodes(list(node.body)) if isinstance(x, _CONTROL)]
        returns_early = _has(list(compound), (ast.Return,)) and not is_generator
        given = {x.arg for x in parameters(node)}
        self.may_be_unbound |= (bound_in(list(compound)) | self._shared) & liveness.at_start - given
        captured = captured_names(node) & self.scopes.function.bound - self._shared
        frame = self.temporary() if returns_early else None
        self._functions.append(_Function(liveness, is_generator, frame))
        yield
        self._functions.pop()
        if frame:
            end = ast.Return(method(frame, "returning", None))
            inside = within(frame, [*body, ast.copy_location(end, node.body[-1])])
            body[:] = (
                assign(frame, hook("frame", nodes.closure_of(captured))),
                inside,
                ast.Return(method(frame, "result")),
            )
        if shared := self._shared & self.scopes.function.bound:
            body.insert(0, ast.Expr(hook("share", nodes.closure_of(shared))))

    @contextmanager
    def cleaned_up(self) -> Iterator[None]:
        """For the statements that a `finally` or a context manager follows, however they end."""
        self._functions[-1].around.append(None)
        yield
        self._functions[-1].around.pop()

    def _site(self, node: ast.stmt) -> ast.expr:
        """For `Site.of`."""
        function, names = (
            self._functions[-1],
            bound_in([node]) & self.scopes.function.bound - self._shared,
        )

        def live(table: dict[ast.stmt, Names]) -> tuple[str, ...]:
            return tuple(sorted(names & table.get(node, names)))

        liveness = function.liveness
        fields = live(liveness.after), live(liveness.between_turns), not function.is_generator
        return nodes.literal((node.col_offset, nodes.closure_of(names), *fields))

    # Jumps. Each also says whether it passes no `finally` or `with` on its way.

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        function = self._functions[-1]
        value = node.value and hook("value", self.visit(node.value))
        if function.frame is None:
            return ast.Return(value)
        return ast.Return(method(function.frame, "returning", value, None not in function.around))

    def _jump(self, node: ast.Break | ast.Continue, name: str) -> list[ast.stmt]:
        around = self._functions[-1].around
        loop = next(filter(None, reversed(around)))
        return [ast.Expr(method(loop, name, around[-1] is not None)), node]

    def visit_Break(self, node: ast.Break) -> list[ast.stmt]:
        return self._jump(node, "breaking")

    def visit_Continue(self, node: ast.Continue) -> list[ast.stmt]:
        return self._jump(node, "continuing")

    # Flags, which another thread or a signal handler may set to end a loop.

    def _note_flags(self, test: ast.expr, outcome: bool, loop: str) -> None:
        for flag in stops.flags(test, outcome):
            if not isinstance(flag, ast.Name) or self.scopes.is_outer(flag.id):
                self._flags[flag] = loop

    def condition(self, node: ast.expr) -> ast.expr:
        loop, new = self._flags.pop(node, None), super().condition(node)
        return ast.copy_location(method(loop, "flag", new), node) if loop else new

    # Branches.

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        if _is_check(node):
            test = self.check(node.test, outcome=_only_raises(node.orelse))
            return [ast.If(test, self.block(node.body), self.block(node.orelse))]
        name = self.temporary()
        statements: list[ast.stmt] = [assign(name, hook("branches", self._site(node)))]
        is_open, rest = attribute(name, "is_open"), list[ast.stmt]([node])
        while len(rest) == 1 and isinstance(arm := rest[0], ast.If) and not _is_check(arm):
            loops = list(filter(None, self._functions[-1].around))
            if loops and isinstance(arm.body[-1], ast.Break | ast.Return):
                self._note_flags(arm.test, True, loops[-1])
            takes = ast.copy_location(method(name, "takes", self.condition(arm.test)), arm.test)
            taken = ast.If(ast.BoolOp(ast.And(), [is_open, takes]), self.block(arm.body), [])
            statements.append(ast.copy_location(within(name, [taken]), arm.test))
            rest = arm.orelse
        last = ast.If(is_open, self.block(rest) or [ast.Pass()], [])
        return [*statements, within(name, [last]), ast.Expr(method(name, "close"))]

    # Loops.

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        name, site = self.temporary(), self._site(node)
        runs_to_end = not _has(node.body, (ast.Break, ast.Return, *_YIELDS))
        loop = hook("for_loop", site, self.source(node.iter), pattern_of(node.target), runs_to_end)
        plain = self._plain_copy(name, node.body)
        ended: list[ast.stmt] = [ast.Expr(method(name, "exhaust"))]
        turn = self._turn(name, plain, [], node.body)
        return self._loop(
            name, loop, ast.For(self.visit(node.target), load(name), turn, ended), node
        )

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        name, site = self.temporary(), self._site(node)
        plain = self._plain_copy(
            name, [ast.copy_location(ast.While(node.test, node.body, []), node)]
        )
        remaining: Any = plain[-1]
        remaining.orelse = [ast.Expr(method(name, "exhaust"))]
        self._note_flags(node.test, False, name)
        goes_on = ast.copy_location(method(name, "goes_on", self.condition(node.test)), node.test)
        test = ast.If(ast.UnaryOp(ast.Not(), goes_on), [ast.Break()], [])
        turn = self._turn(name, [*plain, ast.Break()], [test], node.body)
        loop = ast.For(nodes.store(self.temporary()), load(name), turn, [])
        return self._loop(name, hook("while_loop", site), loop, node)

    def _plain_copy(self, name: str, statements: list[ast.stmt]) -> list[ast.stmt]:
        """If the call has to go on plainly, the turns that remain run at Python's own speed."""
        mentioned = {x.id for s in statements for x in ast.walk(s) if isinstance(x, ast.Name)}
        variables = (mentioned & self.scopes.function.bound) - self._shared
        converted = [nodes.rebound(variable, "value") for variable in sorted(variables)]
        is_real = f"{name}_real"
        convert = ast.If(
            ast.UnaryOp(ast.Not(), load(is_real)), [*converted, assign(is_real, True)], []
        )
        return [convert, *PlainRewriter(self.scopes, variables).block(copy.deepcopy(statements))]

    def _turn(
        self, name: str, plain: list[ast.stmt], test: list[ast.stmt], body: list[ast.stmt]
    ) -> list[ast.stmt]:
        around = self._functions[-1].around
        around.append(name)
        traced = within(name, [*test, *self.block(body)])
        around.pop()
        return [ast.If(attribute(nodes.HOOKS, "tracer", "is_over"), plain, [traced])]

    def _loop(
        self, name: str, hooks: ast.expr, turns: ast.For, node: ast.For | ast.While
    ) -> list[ast.stmt]:
        statements: list[ast.stmt] = [assign(f"{name}_real", False), assign(name, hooks), turns]
        if node.orelse:
            orelse = within(name, self.block(node.orelse))
            statements.append(ast.If(method(name, "is_exhausted"), [orelse], []))
        return [*statements, ast.Expr(method(name, "close"))]

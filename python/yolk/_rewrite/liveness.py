"""Which of a function's variables may still be read, at each of its branches and loops."""

import ast
from collections.abc import Iterable
from typing import NamedTuple

from yolk._rewrite.scopes import captured_names

Names = frozenset[str]

_NONE: Names = frozenset()


class _Exits(NamedTuple):
    """What is live where control may go from the middle of a block."""

    on_break: Names = _NONE
    on_continue: Names = _NONE
    anywhere: Names = _NONE  # What a handler, a `finally` or a nested function may read.


def _read(*trees: ast.AST | None) -> Names:
    nodes = [node for tree in trees if tree for node in ast.walk(tree)]
    updated = [x.target for x in nodes if isinstance(x, ast.AugAssign)]
    read = [x for x in nodes if not isinstance(getattr(x, "ctx", None), ast.Store)]
    return frozenset([x.id for x in (*updated, *read) if isinstance(x, ast.Name)])


def _overwritten(targets: Iterable[ast.expr]) -> Names:
    found = _NONE
    for target in targets:
        if isinstance(target, ast.Name):
            found |= {target.id}
        elif isinstance(target, ast.Tuple | ast.List):
            found |= _overwritten(target.elts)
    return found


class Liveness:
    """It may call a dead variable live, but never the reverse."""

    def __init__(self, function: ast.FunctionDef) -> None:
        self.after: dict[ast.stmt, Names] = {}
        self.between_turns: dict[ast.stmt, Names] = {}
        exits = _Exits(anywhere=captured_names(function))
        # A parameter aside, one of these may be read before it is bound.
        self.at_start = self._block(function.body, _NONE, exits)

    def _block(self, statements: list[ast.stmt], live: Names, exits: _Exits) -> Names:
        live |= exits.anywhere
        for statement in reversed(statements):
            self.after[statement] = live
            live = self._before(statement, live, exits) | exits.anywhere
        return live

    def _before(self, node: ast.stmt, live: Names, exits: _Exits) -> Names:
        match node:
            case ast.Assign():
                return live - _overwritten(node.targets) | _read(node)
            case ast.AnnAssign(value=ast.expr()):
                return live - _overwritten([node.target]) | _read(node)
            case ast.Return() | ast.Raise():
                return _read(node)
            case ast.Break():
                return exits.on_break
            case ast.Continue():
                return exits.on_continue
            case ast.If():
                arms = [self._block(arm, live, exits) for arm in (node.body, node.orelse)]
                return _read(node.test).union(*arms)
            case ast.For() | ast.While():
                return self._loop(node, live, exits)
            case ast.Match():
                arms = [self._block(case.body, live, exits) for case in node.cases]
                return (live | _read(node)).union(*arms)
            case ast.With():  # The manager may swallow an exception.
                inside = exits._replace(anywhere=exits.anywhere | live)
                return self._block(node.body, live, inside) | _read(*node.items)
            case ast.Try():
                return self._try(node, live, exits)
        return live | _read(node)

    def _loop(self, node: ast.For | ast.While, live: Names, exits: _Exits) -> Names:
        """One pass is enough: a later turn can only read what the first one may."""
        test, target = getattr(node, "test", None), getattr(node, "target", None)
        ended = self._block(node.orelse, live, exits) | _read(test, target)
        first_turn = self._block(node.body, ended, _Exits(live, ended, exits.anywhere))
        head = ended | first_turn - _overwritten(filter(None, [target]))
        self._block(node.body, head, _Exits(live, head, exits.anywhere))
        self.between_turns[node] = head
        return head | _read(getattr(node, "iter", None))

    def _try(self, node: ast.Try, live: Names, exits: _Exits) -> Names:
        leaving = live | exits.on_break | exits.on_continue
        anywhere = exits.anywhere | leaving | _read(*node.handlers, *node.finalbody)
        inside = exits._replace(anywhere=anywhere)
        for handler in node.handlers:
            self._block(handler.body, live, inside)
        self._block(node.finalbody, live, inside)
        return self._block([*node.body, *node.orelse], live, inside)

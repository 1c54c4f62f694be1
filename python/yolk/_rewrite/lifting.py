"""A loop of a plain function, as a function of the variables that it needs.

    for x, y in zip(a, b):          def loop(bounds, source0, source1, total):
        total += x * y                  for index in range(bounds[0], bounds[1]):
                                            x, y = (source0[index], source1[index])
                                            total += x * y
                                        return (True, 0, total)

It returns whether it got to the end of its turns (None if the loop has returned), how many it
began if that was asked for, and the loop's `results` or what the loop has returned.
"""

import ast
import copy
from dataclasses import dataclass
from types import CodeType
from typing import NamedTuple

from yolk._rewrite import forms, nodes, source
from yolk._rewrite.liveness import Liveness
from yolk._rewrite.scopes import Scopes, bound_in, own_nodes, scope_of
from yolk._rewrite.source import Definition

Loop = ast.For | ast.While

BOUNDS, INDEX = "_yolk_bounds", "_yolk_index"

# They run a generator to its end at once.
_CONSUMERS = ("all", "any", "list", "max", "min", "sum", "tuple")
# They bind or unbind a variable in a way that a result cannot carry, or leave the frame.
_UNLIFTABLE = (ast.FunctionDef, ast.Import, ast.ImportFrom, ast.Yield, ast.YieldFrom, ast.MatchAs)


class Turns(NamedTuple):
    """How a lifted `for` gets its items. The first two are source text."""

    indices: str
    item: str
    sources: int  # How many parameters the item is made from.
    is_counted: bool


def source_name(number: int) -> str:
    return f"_yolk_source{number}"


@dataclass(frozen=True)
class Lifted:
    loop: Loop  # With no `else`.
    needs: tuple[str, ...]  # The variables whose values it may read, or leave as they are.
    results: tuple[str, ...]  # Those that it may assign, and that may be read afterwards.
    free: tuple[str, ...]  # Those of the outermost function's closure.
    declarations: tuple[str, ...]
    returns: bool

    def compile(self, like: CodeType, turns: Turns | None, bound: tuple[str, ...]) -> CodeType:
        """Its last parameters are `bound`, which are those of its needs that have a value."""
        loop, parameters = copy.deepcopy(self.loop), list(bound)
        count = "_yolk_count" if turns and turns.is_counted else "0"
        for node in own_nodes(list(loop.body)):
            if isinstance(node, ast.Return):
                node.value = nodes.literal((None, _parsed(count, node), node.value))
        before = [*self.declarations, "_yolk_count = 0"]
        before += [f"{name} = None; del {name}" for name in self.needs if name not in bound]
        if isinstance(loop, ast.For) and turns:
            parameters[:0] = BOUNDS, *map(source_name, range(turns.sources))
            loop.body[:0] = nodes.parsed("_yolk_count += 1" * turns.is_counted, loop)
            taking = nodes.assign(loop.target, _parsed(turns.item, loop))
            loop.body.insert(0, ast.copy_location(taking, loop.target))
            loop.target, loop.iter = nodes.store(INDEX), _parsed(turns.indices, loop)
        ended = "True"
        if any(isinstance(x, ast.Break) for x in ast.walk(loop)):
            ended = "_yolk_ended"
            before.append(f"{ended} = False")
            loop.orelse = nodes.parsed(f"{ended} = True", loop)
        lines = [f"def loop({', '.join(parameters)}):", *before]
        lines.append(f"return {ended}, {count}, {', '.join(self.results)}")
        (tree,) = nodes.parsed("\n ".join(lines), loop)
        assert isinstance(tree, ast.FunctionDef)
        tree.body.insert(-1, loop)
        code = forms.compile_form(like, tree, self.free)
        source.remember(code, tree)
        return code


def _parsed(expression: str, at: ast.stmt) -> ast.expr:
    (statement,) = nodes.parsed(expression, at)
    assert isinstance(statement, ast.Expr)
    return statement.value


def _names(tree: ast.AST) -> set[str]:
    return {x.id for x in ast.walk(tree) if isinstance(x, ast.Name)}


def _seen_later(function: ast.FunctionDef) -> set[str]:
    """The variables that code inside it may read at some other time than where it stands."""
    calls = [x for x in ast.walk(function) if isinstance(x, ast.Call)]
    consumed = {x.args[0] for x in calls if x.args and getattr(x.func, "id", "") in _CONSUMERS}
    return {
        name
        for node in ast.walk(function)
        if isinstance(node, Definition | ast.GeneratorExp) and node is not function
        if not (isinstance(node, ast.GeneratorExp) and node in consumed)
        for name in _names(node) - scope_of(node).bound
    }


def _is_liftable(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return node.id != "super" and not isinstance(node.ctx, ast.Del)
    is_declaration = isinstance(node, ast.Global | ast.Nonlocal)
    names_error = isinstance(node, ast.ExceptHandler) and node.name
    return not (isinstance(node, _UNLIFTABLE) or is_declaration or names_error)


class Lifter:
    """For the loops of one function. It must be made before the function's tree is changed."""

    def __init__(self, function: ast.FunctionDef, shared: set[str]) -> None:
        """A call may rebind any of the `shared` variables."""
        self._liveness, self._shared = Liveness(function), shared
        self._seen_later = _seen_later(function)
        tries = [x for x in ast.walk(function) if isinstance(x, ast.Try)]
        self._seen_last = {name for x in tries for y in x.finalbody for name in _names(y)}

    def lift(self, loop: Loop, scopes: Scopes) -> Lifted | None:
        """None if the loop would do something else in a frame of its own."""
        parts: list[ast.AST] = [loop.test if isinstance(loop, ast.While) else loop.target]
        parts += loop.body
        mentioned = set().union(*map(_names, parts))
        local = {name for name in mentioned if not scopes.is_outer(name)}
        free = {name for name in mentioned if scopes.is_free(name)}
        assigned, inside = bound_in(parts), list(own_nodes(parts))
        returns = any(isinstance(x, ast.Return) for x in inside)
        if (
            not all(map(_is_liftable, inside))
            or local & self._shared
            or "range" in local | free
            or local & assigned & self._seen_later
            or (returns and assigned & self._seen_last)
        ):
            return None
        live = local & (self._liveness.between_turns[loop] | self._liveness.after[loop])
        outer = sorted(assigned - local)
        alone = copy.deepcopy(loop)
        alone.orelse = []
        return Lifted(
            alone,
            needs=tuple(sorted(live)),
            results=tuple(sorted(live & assigned)),
            free=tuple(sorted(free)),
            declarations=tuple([f"{'nonlocal' if x in free else 'global'} {x}" for x in outer]),
            returns=returns,
        )

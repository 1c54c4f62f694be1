"""The form of a function that runs plainly, and offers its helpers and loops to be compiled."""

import ast
import weakref
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, NamedTuple

from yolk._rewrite import forms, nodes, stops
from yolk._rewrite.lifting import Lifted, Lifter, Loop
from yolk._rewrite.scopes import Scopes
from yolk._rewrite.source import Definition, NoSource
from yolk._rewrite.walker import ScopedTransformer

# Python allows 20 nested blocks, and a loop that is offered takes three.
_DEEPEST_OFFER = 5
_ADAPTERS = ("enumerate", "reversed", "zip")
# What they give is never a range or an array.
_CONTAINERS = (ast.Tuple, ast.List, ast.Dict, ast.Set, ast.Constant, ast.GeneratorExp, ast.ListComp)

# The turns are taken in parts, each of which is run either by the loop as it was written or by
# compiled code. `_run` is None as long as nobody is watching. See `yolk._loops.run`.
_IN_PARTS = """
try:
    {start}
    while True:
        for _ in _part:
            pass
        else:
            if {is_watched} and (_part := _run.advance()) is not None:
                if not _run.outcome:
                    continue
                {returning}
                _goes_on, _, {results} = _run.outcome
                if _goes_on:
                    continue
            else:
                _ended = True
        break
finally:
    _part = _run = None
"""
_RETURNING = "if _run.outcome[0] is None: return _run.outcome[2]"
_TEMPORARIES = ("_", "_part", "_run", "_goes_on", "_ended")


class Adapter(NamedTuple):
    """A call of `zip` or the like in the head of a `for`. A number stands for another operand."""

    name: str
    operands: "tuple[Adapter | int, ...]"


class Offer(NamedTuple):
    lifted: Lifted
    head: Adapter | int | None  # None for a `while`.


_offers: dict[int, list[Offer]] = {}  # By the id of the original code.


def offering(
    code: CodeType, names: dict[str, Any], is_helper: Callable[[Any], bool]
) -> tuple[CodeType, list[Offer]]:
    """In the new code, `helper(x)` is `hooks.offer(helper)(x)`, and `hooks.loops[i]` watches the
    loop of the ith offer. Raises `NoSource` if it cannot be made, or would offer nothing.
    """

    def names_helper(name: str, attribute: str | None) -> bool:
        found = names.get(name)
        return is_helper(
            found if attribute is None else getattr(found, "__dict__", {}).get(attribute)
        )

    def rewrite(tree: Definition) -> None:
        rewriter = _Offers(code, tree, names_helper)
        rewriter.function(tree)
        if not (rewriter.calls or rewriter.loops):
            raise NoSource("it has no loop and calls no helper")
        _offers[id(code)] = rewriter.loops
        weakref.finalize(code, _offers.pop, id(code), None)

    return forms.form("offering", code, names, rewrite, code.co_freevars), _offers[id(code)]


def has_loops(code: CodeType) -> bool:
    """Whether `offering` has found any in it."""
    return bool(_offers.get(id(code)))


def _outside_loops(node: ast.AST) -> Iterator[ast.AST]:
    """It and its parts, down to the outermost loops."""
    yield node
    for part in () if isinstance(node, Loop) else ast.iter_child_nodes(node):
        yield from _outside_loops(part)


class _Offers(ScopedTransformer):
    """Picks out the loops, the calls of global helpers, and those of the methods of `self`."""

    def __init__(
        self, code: CodeType, tree: Definition, is_helper: Callable[[str, str | None], bool]
    ) -> None:
        super().__init__(Scopes(code.co_freevars))
        self._own_name, self._is_helper = code.co_name, is_helper
        self._shared = {x for n in ast.walk(tree) if isinstance(n, ast.Nonlocal) for x in n.names}
        self._lifters: list[Lifter] = []
        self._depth = 0
        # Ctrl-C would undo the work of these loops and calls, where the user means to keep it.
        self._interruptible = {
            node
            for x in ast.walk(tree)
            if isinstance(x, ast.Try) and stops.catches_interrupt(x)
            for statement in x.body
            for node in _outside_loops(statement)
        }
        self.calls = 0
        self.loops: list[Offer] = []

    def function_body(self, node: Definition) -> Any:
        if isinstance(node, ast.Lambda):
            return super().function_body(node)
        self._lifters.append(Lifter(node, self._shared))
        body = super().function_body(node)
        self._lifters.pop()
        return body

    def visit_Nonlocal(self, node: ast.Nonlocal) -> ast.AST:
        return node

    def _is_global(self, name: str) -> bool:
        return self.scopes.is_outer(name) and not self.scopes.is_free(name)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if node in self._interruptible:
            return node
        callee = node.func
        owner = callee.value if isinstance(callee, ast.Attribute) else callee
        attribute = getattr(callee, "attr", None)
        if not isinstance(owner, ast.Name) or (attribute or owner.id) == self._own_name:
            return node
        is_global = self._is_global(owner.id)
        if self._is_helper(owner.id, attribute) if is_global else owner.id == "self":
            node.func = ast.copy_location(nodes.hook("offer", callee), callee)
            self.calls += 1
        return node

    def visit_For(self, node: ast.For) -> Any:
        return self.generic_visit(node) if isinstance(node.iter, _CONTAINERS) else self._loop(node)

    def visit_While(self, node: ast.While) -> Any:
        return self._loop(node)

    def _loop(self, loop: Loop) -> Any:
        may_offer = self._depth < _DEEPEST_OFFER and loop not in self._interruptible
        lifted = self._lifters[-1].lift(loop, self.scopes) if may_offer else None
        self._depth += lifted is not None
        self.generic_visit(loop)
        self._depth -= lifted is not None
        return self._in_parts(loop, lifted) if lifted else loop

    def _in_parts(self, loop: Loop, lifted: Lifted) -> list[ast.stmt]:
        site, prefix = f"{nodes.HOOKS}.loops[{len(self.loops)}]", f"_yolk_loop{len(self.loops)}"

        def parsed(text: str) -> list[Any]:
            statements = nodes.parsed(text, loop)
            for x in [x for statement in statements for x in ast.walk(statement)]:
                if isinstance(x, ast.Name):
                    x.id = renamed.get(x.id, x.id)
            return statements

        results = {f"_result{i}": name for i, name in enumerate(lifted.results)}
        renamed = {name: prefix + name for name in _TEMPORARIES} | results
        before = parsed("_ended = False") if loop.orelse else []
        if isinstance(loop, ast.For):
            operands: list[str] = []
            head, items = self._split(loop.iter, prefix, operands)
            self.loops.append(Offer(lifted, head))
            held = ", ".join(operands)
            start = f"_run = {site}.begin(_part, {held}); {' = '.join(operands)} = None"
            start, is_watched = f"_part = None; {start}\n    if _run: _part = ()", "_run"
        else:
            self.loops.append(Offer(lifted, None))
            start = f"_run = None; _part = {site}.first_part"
            is_watched = f"(_run := _run or {site}.begin_while())"
        text = _IN_PARTS.format(
            start=start,
            is_watched=is_watched,
            returning=_RETURNING if lifted.returns else "",
            results=", ".join(results),
        )
        (whole,) = parsed(text)
        turns = whole.body[-1].body[0]
        if isinstance(loop, ast.For):
            whole.body[0].value = items
            turns.target, turns.body = loop.target, loop.body
        else:
            test = ast.If(loop.test, [ast.Pass()], parsed("_ended = True; break"))
            turns.body = [ast.copy_location(test, loop.test), *loop.body]
        after = parsed("if _ended: pass") if loop.orelse else []
        for statement in after:
            statement.body = loop.orelse
        return [*before, whole, *after]

    def _split(
        self, node: ast.expr, prefix: str, operands: list[str]
    ) -> tuple[Adapter | int, ast.expr]:
        """The adapters in a loop's head, and the head with each of their `operands` kept."""
        if (
            isinstance(node, ast.Call)
            and (name := getattr(node.func, "id", "")) in _ADAPTERS
            and self._is_global(name)
            and node.args
            and not any(isinstance(x, ast.Starred) for x in node.args)
            and all(x.arg == "start" for x in node.keywords)
        ):
            given = [*node.args, *[x.value for x in node.keywords]]
            heads, kept = zip(*[self._split(x, prefix, operands) for x in given], strict=True)
            node.args = list(kept[: len(node.args)])
            for keyword in node.keywords:
                keyword.value = kept[-1]
            return Adapter(name, heads), node
        operands.append(f"{prefix}_{len(operands)}")
        keeping = ast.NamedExpr(nodes.store(operands[-1]), node)
        return len(operands) - 1, ast.copy_location(keeping, node)

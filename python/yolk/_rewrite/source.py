"""Finds a function's syntax tree, and checks that it compiles to the code that Python has."""

import __future__

import ast
import copy
import functools
import linecache
import operator
import sys
import weakref
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType
from typing import Any

from yolk._call.silence import silence
from yolk._rewrite import nodes, unpacking

Definition = ast.FunctionDef | ast.Lambda

_FUTURE_FLAGS = functools.reduce(
    operator.or_,
    [
        getattr(__future__, x).compiler_flag
        for x in __future__.all_feature_names
        if x != "nested_scopes"
    ],
)

_parse = functools.lru_cache(maxsize=8)(nodes.parse)
_remembered: dict[int, Definition] = {}  # By the id of their code.


class NoSource(Exception):
    """The function cannot be rewritten. The message completes "since ..."."""


def definition_of(code: CodeType, names: dict[str, Any]) -> Definition:
    """A new tree, in which private names are spelled out. `names` are the function's globals."""
    if id(code) in _remembered:
        return copy.deepcopy(_remembered[id(code)])
    texts = list(_texts(code.co_filename, names))
    for text in texts:
        with suppress(SyntaxError, ValueError), silence("ignore"):
            if found := _find(_parse(text), code):
                return _without_stars(found)
    raise NoSource("its source has changed" if texts else "it has no source")


def remember(code: CodeType, tree: Definition) -> None:
    """For code that was made from a tree, and is in no file."""
    _remembered[id(code)] = tree
    weakref.finalize(code, _remembered.pop, id(code), None)


def compile_like(code: CodeType, statements: list[ast.stmt]) -> CodeType:
    module, flags = ast.Module(statements, []), code.co_flags & _FUTURE_FLAGS
    with silence("ignore"):
        compiled: CodeType = compile(module, code.co_filename, "exec", flags, dont_inherit=True)
    return compiled


def _texts(file: str, names: dict[str, Any]) -> Iterator[str]:
    remembered = "".join(linecache.getlines(file, names))
    linecache.checkcache(file)  # The module may have been edited and loaded again.
    yield from filter(None, dict.fromkeys([remembered, "".join(linecache.getlines(file, names))]))
    if file == "<string>" and sys.argv[:1] == ["-c"] and len(sys.orig_argv) > len(sys.argv):
        yield sys.orig_argv[-len(sys.argv)]


def _first_line(node: Any) -> int:
    return int(min([x.lineno for x in (node, *getattr(node, "decorator_list", ()))]))


def _find(module: ast.Module, code: CodeType) -> Definition | None:
    line = code.co_firstlineno
    around = [x for x in module.body if _first_line(x) <= line <= (x.end_lineno or 0)]
    # Python compiles `np.sum(x)` otherwise if it sees the import, which in a notebook it does not.
    imports = [x for x in module.body if isinstance(x, ast.Import | ast.ImportFrom)]
    units = [*imports, *around], around, module.body
    if not any(code in _codes_in(compile_like(code, unit)) for unit in units):
        return None
    name = code.co_name
    candidates = [
        (node, owner)
        for statement in around
        for node, owner in _definitions(statement, "")
        if _first_line(node) == line and getattr(node, "name", "<lambda>") == name
    ]
    if len(candidates) > 1:  # Lambdas on one line. The innermost comes last.
        candidates = [pair for pair in candidates if _spans(pair[0], code)][-1:]
    if not candidates:
        return None
    ((node, owner),) = candidates
    return _with_private_names(copy.deepcopy(node), owner.lstrip("_"))


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes_in(constant)


def _definitions(node: ast.AST, owner: str) -> Iterator[tuple[Any, str]]:
    """Each function, with the name of the class that it is in."""
    if isinstance(node, Definition | ast.AsyncFunctionDef):
        yield node, owner
    for child in ast.iter_child_nodes(node):
        yield from _definitions(child, node.name if isinstance(node, ast.ClassDef) else owner)


def _spans(node: Any, code: CodeType) -> bool:
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    places = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if c is not None and d]
    return bool(places) and all(start <= first and last <= end for first, last in places)


def _without_stars(tree: Definition) -> Definition:
    for node in list(ast.walk(tree)):
        if source := unpacking.unpacked_in(node):
            if any(isinstance(x, ast.NamedExpr) for x in ast.walk(source)):
                raise NoSource("it assigns inside what a comprehension unpacks")
            unpacking.spell_out(node, source)
    return tree


def _with_private_names(tree: Definition, owner: str) -> Definition:
    """Inside a class, `__x` means `_Class__x`."""

    def spell(name: str) -> str:
        return f"_{owner}{name}" if name.startswith("__") and not name.endswith("__") else name

    fields = {ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg", ast.FunctionDef: "name"}
    for node in ast.walk(tree) if owner else ():
        if field := fields.get(type(node)):
            setattr(node, field, spell(getattr(node, field)))
        elif isinstance(node, ast.Global | ast.Nonlocal):
            node.names = list(map(spell, node.names))
    return tree

"""Spells Python 3.15's stars in comprehensions as further clauses, which the rewriters know.

[*row for row in rows]   becomes   [item for row in rows for item in row]
"""

import ast

from yolk._rewrite import nodes

_KEY, _ITEM = f"{nodes.HOOKS}_key", f"{nodes.HOOKS}_item"


def unpacked_in(node: ast.AST) -> ast.expr | None:
    """What follows the star or the two stars, if it is a comprehension that has them."""
    if isinstance(node, ast.DictComp):
        return None if node.value else node.key
    is_comprehension = isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp)
    element = getattr(node, "elt", None) if is_comprehension else None
    return element.value if isinstance(element, ast.Starred) else None


def spell_out(node: ast.AST, source: ast.expr) -> None:
    """Requires that `source` is what `node` unpacks, and that it assigns no variable."""
    target: ast.expr = nodes.store(_ITEM)
    if isinstance(node, ast.DictComp):
        items = ast.Attribute(ast.Dict([None], [source]), "items", ast.Load())
        source = ast.copy_location(ast.Call(items, [], []), source)
        target = ast.Tuple([nodes.store(_KEY), target], ast.Store())
        node.key, node.value = nodes.load(_KEY), nodes.load(_ITEM)
    else:
        vars(node)["elt"] = nodes.load(_ITEM)
    vars(node)["generators"].append(ast.comprehension(target, source, [], is_async=0))
    ast.fix_missing_locations(node)

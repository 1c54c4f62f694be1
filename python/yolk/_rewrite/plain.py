"""The copy of a loop's body that runs when a call has to go on plainly."""

import ast
from typing import Any

from yolk._rewrite import nodes
from yolk._rewrite.nodes import hook
from yolk._rewrite.scopes import Scopes
from yolk._rewrite.walker import ScopedTransformer


class PlainRewriter(ScopedTransformer):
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

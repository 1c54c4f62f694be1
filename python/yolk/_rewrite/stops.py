"""Finds where the source means a loop to be stopped from outside: by Ctrl-C, or by a flag."""

import ast


def catches_interrupt(node: ast.Try) -> bool:
    kinds = [x for handler in node.handlers if handler.type for x in ast.walk(handler.type)]
    return any(getattr(x, "id", "") == "KeyboardInterrupt" for x in kinds)


def flags(test: ast.expr, outcome: bool) -> list[ast.expr]:
    """The names, attributes and items whose truth alone can give `test` that outcome."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return flags(test.operand, not outcome)
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or if outcome else ast.And):
        return [flag for x in test.values for flag in flags(x, outcome)]
    is_item = isinstance(test, ast.Subscript) and isinstance(test.slice, ast.Constant)
    return [test] if is_item or isinstance(test, ast.Name | ast.Attribute) else []

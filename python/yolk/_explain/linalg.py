"""How NumPy source spells solves. NumPy has no factorizations, so a matrix stands for its own."""

from typing import Any

import numpy as np

from yolk._call import memory
from yolk._explain.operations import ATOM, Phrase, Value, spells
from yolk._numpy.linalg import Given, Part

_USES = ("solve", "inv", "det")


def without_factors(nodes: tuple[Any, ...]) -> tuple[Any, ...]:
    """`nodes`, in which factors have the shape of their matrix, and constant ones its elements."""
    changed = list(nodes)
    pending = {node[2][0] for node in nodes if node[0] in _USES and node[1][0] == Given.FACTORS}
    for i in reversed(range(len(nodes))):
        if i not in pending:
            continue
        name, fields, operands, (shape, type_name), *rest = nodes[i]
        square = (*shape[:-2], shape[-1], shape[-1])
        if name == "constant":
            factors = np.frombuffer(fields[0], memory.DTYPES[type_name]).reshape(shape)
            fields = (_multiplied_out(factors).tobytes(),)
        elif name != "factorize":
            pending.add(operands[0])
            fields = (square, *fields[1:]) if name in ("reshape", "broadcast") else fields
        changed[i] = (name, fields, operands, (square, type_name), *rest)
    return tuple(changed)


def _multiplied_out(factors: memory.Array) -> memory.Array:
    both = factors[..., :-1, :].swapaxes(-1, -2)
    order = both.shape[-1]
    matrices: memory.Array = (np.tril(both, -1) + np.eye(order, dtype=both.dtype)) @ np.triu(both)
    for member in np.ndindex(both.shape[:-2]):
        for row in reversed(range(order)):
            pair = [row, int(factors[member][-1, row])]
            matrices[member][pair] = matrices[member][pair[::-1]]
    return matrices


def _matrix(operand: Value, given: int) -> Phrase:
    if given == Given.FACTORS:
        return operand.phrase
    return Phrase(f"np.{'tril' if given == Given.LOWER else 'triu'}({operand})")


@spells("factorize")
def _factorize(_: Value, operands: list[Value], __: bool) -> Phrase:
    return operands[0].phrase


@spells("cholesky")
def _cholesky(_: Value, operands: list[Value]) -> str:
    return f"np.linalg.cholesky({operands[0]})"


@spells("inv")
def _inv(_: Value, operands: list[Value], given: int) -> str:
    return f"np.linalg.inv({_matrix(operands[0], given)})"


@spells("det")
def _det(_: Value, operands: list[Value], given: int, part: int) -> str:
    matrix = _matrix(operands[0], given)
    if part == Part.VALUE:
        return f"np.linalg.det({matrix})"
    return f"np.linalg.slogdet({matrix})[{int(part == Part.LOG_ABS)}]"


@spells("solve")
def _solve(result: Value, operands: list[Value], given: int, transposed: bool, axis: int) -> str:
    matrix, sides = _matrix(operands[0], given), operands[1]
    batch, rank = len(operands[0].shape) - 2, len(result.shape)
    if transposed:
        matrix = Phrase(matrix.at(ATOM) + (".swapaxes(-1, -2)" if batch else ".T"))
    if rank == 1 or (axis == batch and rank == batch + 2):
        return f"np.linalg.solve({matrix}, {sides})"
    if rank == 2 and not batch:
        return f"np.linalg.solve({matrix}, {sides.atom}.T).T"
    # All the right-hand sides of a matrix become the columns of one.
    moved = (*result.shape[:batch], result.shape[axis], *result.shape[batch:axis])
    moved += result.shape[axis + 1 :]
    columns = f"np.moveaxis({sides}, {axis}, {batch}).reshape{(*moved[: batch + 1], -1)}"
    return f"np.moveaxis(np.linalg.solve({matrix}, {columns}).reshape{moved}, {batch}, {axis})"

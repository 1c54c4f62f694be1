"""What a loop's body does, as far as that tells whether to unroll it."""

import math
from dataclasses import dataclass, field
from typing import Any

from yolk._call.extent import Extent, typical
from yolk._trace.graph import Graph

_PRODUCTS = ("matmul", "einsum", "solve", "inv", "cholesky", "factorize", "matrix_power")
_LAYOUTS = ("transpose", "reshape", "broadcast_to", "cast")  # Most of these change nothing.
_ARITHMETIC = ("map", "power", "reduce", "accumulate", "arg_reduce")
_LINEAR = ("+", "-", "*", "/", "neg")
# Up to this many elements, an array stays in registers round a loop, which is as good as it gets.
_SMALL_ARRAY = 64
# From this many on, it is beyond the nearer caches, and turns of a loop share their trips to it.
_HUGE_ARRAY = 1 << 18
# How many operations an unrolled loop may have. Each takes some 0.1 ms to compile.
_MOST_OPERATIONS_FOR_ALGEBRA = 16_000
_MOST_OPERATIONS_FOR_FUSION = 600
# Turns whose arrays differ in shape share little, and each needs kernels of its own.
MOST_RAGGED_TURNS = 16


@dataclass
class Tally:
    operations: float = 0  # Counting each turn of an inner loop. Infinite if a path is not known.
    has_arrays: bool = False
    # Whether it has what turns may share or do together: a product, or work on a moving window.
    has_algebra: bool = False
    # Whether it applies a function that no algebra crosses. All that turns may then share is found
    # in a loop too.
    is_nonlinear: bool = False
    edits_huge_array: bool = False
    is_ragged: bool = False  # Whether it has an array whose length only compiled code knows.
    tests: list[int] = field(default_factory=list)  # The conditions of its compiled branches.
    # For integer values, the most that each may be for all slices to have their full length.
    limits: dict[int, int] = field(default_factory=dict)

    def count(self, graph: Graph, operation: str, arguments: Any, result: Any) -> None:
        self.operations += operation not in _LAYOUTS
        if operation == "map" and arguments[0] not in _LINEAR:
            self.is_nonlinear |= bool(graph.type(result)[0]) and graph.type(result)[1][0] in "fc"
        self.is_nonlinear |= operation in ("fourier", "foreign")
        if operation == "assign":
            self.edits_huge_array |= typical(math.prod(graph.type(arguments[2])[0])) >= _HUGE_ARRAY
        if operation in _PRODUCTS:
            operands = arguments[1] if operation == "einsum" else arguments[:2]
            is_large = any(_is_large(graph, x) for x in operands if type(x) is int)
            self.has_algebra |= is_large
            self.has_arrays |= is_large
        elif operation in _ARITHMETIC and not self.has_arrays:
            self.has_arrays = _is_large(graph, arguments[1] if operation == "reduce" else result)

    def count_window(self, elements: Extent) -> None:
        self.operations += 1
        self.has_algebra |= typical(elements) > _SMALL_ARRAY

    def count_test(self, condition: int) -> None:
        self.operations = math.inf
        self.tests.append(condition)

    def limit(self, value: int, most: int) -> None:
        self.limits[value] = min(most, self.limits.get(value, most))

    def add(self, body: "Tally", turns: float) -> None:
        self.operations += max(body.operations, 1) * turns
        self.has_arrays |= body.has_arrays
        self.has_algebra |= body.has_algebra
        self.is_nonlinear |= body.is_nonlinear
        self.edits_huge_array |= body.edits_huge_array
        self.is_ragged |= body.is_ragged
        self.tests += body.tests
        for value, most in body.limits.items():
            self.limit(value, most)

    def can_unroll(self, turns: int) -> bool:
        return self.operations * turns <= _MOST_OPERATIONS_FOR_ALGEBRA

    def pays_to_unroll(self, turns: int) -> bool:
        if self.is_ragged:
            is_small = self.operations * turns <= _MOST_OPERATIONS_FOR_FUSION
            return turns <= MOST_RAGGED_TURNS and is_small
        if self.edits_huge_array and not self.has_algebra:
            return False
        is_algebraic = self.has_algebra and not self.is_nonlinear
        most = _MOST_OPERATIONS_FOR_ALGEBRA if is_algebraic else _MOST_OPERATIONS_FOR_FUSION
        return (self.has_arrays or self.has_algebra) and self.operations * turns <= most


def _is_large(graph: Graph, value: int) -> bool:
    return typical(math.prod(graph.type(value)[0])) > _SMALL_ARRAY

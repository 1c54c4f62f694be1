#!/usr/bin/python3
"""Times each function that yolk compiles against NumPy, alone in a decorated function.

Usage: bazel run //bench:every_function -- [PATTERN [SIZE...]]
It prints NumPy's time over yolk's for each call and size, and then a summary.
"""

import copy
import functools
import linecache
import math
import re
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import yolk
from tests.python import sweep_calls

SIZES = (10, 10_000, 10_000_000)
LEAST_RATIO = 0.8
_SECONDS_PER_TIMING, _LONG_SECONDS = 0.02, 0.15
_MOST_ROUNDS = 3
# A call whose time grows less than this from 100 to 10,000 elements makes a view or the like.
_LEAST_GROWTH = 1.5
# One whose time grows more than this takes more than a pass or a sort, and is not run larger.
_MOST_GROWTH = 250
_LONGEST_SECONDS = 2  # Nor is one for which NumPy would take longer, even in proportion.
_LARGEST_ORDER = 1000  # Of a matrix that is factored.


def operand(letter: str, shape: tuple[int, ...]) -> Any:
    """What a letter of `sweep_calls` stands for, in float64, where `x` has that shape."""
    return copy.copy(_original(letter, shape))


@functools.cache
def _original(letter: str, shape: tuple[int, ...]) -> Any:
    rng, n = np.random.default_rng(ord(letter)), shape[-1]
    if letter in "AP":
        if len(shape) < 2:
            raise ValueError("the matrix would be too large")
        root = rng.random((n, n))
        return root + root.T + n * np.eye(n)
    makers: dict[str, Callable[[], Any]] = {
        "m": lambda: rng.random(shape) < 0.5,
        "j": lambda: rng.integers(0, 2, shape),
        "i": lambda: rng.integers(0, n, n),
        "u": lambda: np.linspace(0, 1, n),
        "s": lambda: np.float64(0.6),
        "c": lambda: 0.75,
    }
    shapes = {"v": (n,), "w": (n,), "B": (n, 2), "K": (2, 3)}
    return makers.get(letter, lambda: rng.uniform(0.1, 0.9, shapes.get(letter, shape)))()


def seconds(function: Callable[..., Any], arguments: list[Any]) -> float:
    """The best of several batches of calls, or of one call that is long."""
    best, spent, batch, batches = math.inf, 0.0, 1, 0
    while spent < _SECONDS_PER_TIMING or (batches < 3 and spent < _LONG_SECONDS):
        start = time.perf_counter()
        for _ in range(batch):
            function(*arguments)
        took = time.perf_counter() - start
        best, spent, batches = min(best, took / batch), spent + took, batches + 1
        batch *= 2 if took < _SECONDS_PER_TIMING / 50 else 1
    return best


class Call:
    def __init__(self, text: str, rank: int) -> None:
        self.text, self._rank = text, rank
        self._letters = sorted(set(re.findall(r"(?<![\w.'])[xyvwumjiscABPK]\b(?!=)", text)))
        source, file = f"def call({', '.join(self._letters)}): return {text}\n", f"<{text}>"
        linecache.cache[file] = len(source), None, [source], file  # yolk needs the source.
        names = dict(sweep_calls.NAMES)
        exec(compile(source, file, "exec"), names)
        self.plain: Any = names["call"]

    def operands(self, size: int) -> list[Any]:
        side = math.isqrt(size)
        if {"A", "P"} & set(self._letters):
            side = min(side, _LARGEST_ORDER)
        shape = (size,) if self._rank == 1 else (side, side)
        return [operand(letter, shape) for letter in self._letters]

    def time(self, function: Callable[..., Any], size: int) -> float:
        return seconds(function, self.operands(size))

    def ratio(self, size: int) -> float:
        """Of the best times. Both are taken again if yolk loses, since one may be disturbed."""
        jitted, theirs, ours = yolk.jit(self.plain, cache=False), math.inf, math.inf
        jitted(*self.operands(size))
        for _ in range(_MOST_ROUNDS):
            theirs = min(theirs, self.time(self.plain, size))
            ours = min(ours, self.time(jitted, size))
            if theirs / ours >= LEAST_RATIO:
                break
        return theirs / ours

    def growth(self) -> float:
        """Zero if NumPy refuses the call, or if its result is far larger than its operands."""
        try:
            small = self.plain(*[operand(letter, (20,) * self._rank) for letter in self._letters])
            if np.size(small if isinstance(small, np.ndarray) else 0) >= 20 ** (self._rank + 1):
                return 0
            return self.time(self.plain, 10_000) / self.time(self.plain, 100)
        except Exception:
            return 0

    def is_too_slow(self, size: int) -> bool:
        return 40 * self.time(self.plain, size // 40) > _LONGEST_SECONDS

    def __str__(self) -> str:
        return f"{self.text} on {'vectors' if self._rank == 1 else 'matrices'}"


def calls(pattern: str) -> Iterator[Call]:
    """With each function's commonest arguments, and along each axis if it takes one."""
    for callee in sweep_calls.callees():
        if re.search(pattern, callee.text):
            leading = callee.leading[0]
            yield Call(f"{callee.text}({leading})", 1)
            axes = ["axis=0", "axis=1"] if "axis" in callee.keywords else []
            for axis in axes or [""] * bool(callee.positional):
                yield Call(f"{callee.text}({', '.join(filter(None, [leading, axis]))})", 2)


def main(pattern: str = "", *texts: str) -> None:
    ratios: dict[int, dict[str, float]] = {size: {} for size in map(int, texts or SIZES)}
    warnings.simplefilter("ignore")
    for call in calls(pattern):
        if (growth := call.growth()) < _LEAST_GROWTH:
            continue
        for size, found in ratios.items():
            if size <= 10_000 or (growth < _MOST_GROWTH and not call.is_too_slow(size)):
                found[str(call)] = call.ratio(size)
        row = [f"{found.get(str(call), math.nan):.2f}" for found in ratios.values()]
        print(f"| {call} | {' | '.join(row)} |", flush=True)
    for size, found in ratios.items():
        slow = sum(ratio < LEAST_RATIO for ratio in found.values())
        mean = statistics.geometric_mean(found.values())
        print(f"{size:,} elements: {len(found)} calls, geomean {mean:.2f}, {slow} under 0.8")


if __name__ == "__main__":
    main(*sys.argv[1:])

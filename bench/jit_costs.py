#!/usr/bin/python3
"""What `yolk.jit` itself costs: a call beyond its work, and the first call of a long loop."""

import linecache
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import yolk


def call_us(function: Callable[..., Any], *args: Any) -> float:
    jitted = yolk.jit(function, cache=False)
    jitted(*args)
    names = {"f": jitted, "args": args}
    return 1e6 * min(timeit.repeat("f(*args)", globals=names, number=2000, repeat=30)) / 2000


def sum_of_globals(count: int) -> Any:
    names = {f"x{i}": np.ones(4) for i in range(count)}
    source, file = f"lambda: {' + '.join(names)}", "<sum of globals>"
    linecache.cache[file] = len(source), None, [source], file  # yolk needs a function's source.
    return eval(compile(source, file, "eval"), names)


def smooth(u: Any, turns: int) -> None:
    """Ten of NumPy's operations a turn, counting each slice."""
    for _ in range(turns):
        u[1:-1] = u[1:-1] + 0.1 * np.tanh(u[2:] - u[:-2]) * u[0]


def first_call_seconds(operations: int) -> float:
    start = time.process_time()
    yolk.jit(smooth, threads=1, cache=False)(np.linspace(0, 1, 1000), operations // 10)
    return time.process_time() - start


def main() -> None:
    rows = {
        "a call with 2 arrays, µs": call_us(lambda *x: sum(x), *np.ones((2, 4))),
        "a call with 42 arrays, µs": call_us(lambda *x: sum(x), *np.ones((42, 4))),
        "a call that reads 42 global arrays, µs": call_us(sum_of_globals(42)),
        "the first call of 20,000 operations, s": first_call_seconds(20_000),
        "the first call of 200,000 operations, s": first_call_seconds(200_000),
    }
    for name, figure in rows.items():
        print(f"| {name} | {figure:.2f} |")


if __name__ == "__main__":
    main()

"""Times one file of bench/functions under yolk and its rivals, and prints JSON.

The file has `inputs(rng)`, `kernel(...)` as a user would write it, and maybe `expert(...)`, a
faster way to the same results, or `with_jax(...)`, the loop in JAX's own terms. bench/run calls
this.
"""

import argparse
import contextlib
import copy
import json
import math
import os
import re
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np

import peers
import yolk

Call = Callable[[], Any]
# The sides that are yolk, with their options.
OURS: dict[str, Any] = {
    "yolk": {},
    "greedy": {"optimizer": "greedy"},
    "solvers": {"optimizer": "solvers"},
}
SIDES = [*OURS, "numpy", "jax", "numba", "fastmath", "expert"]
# JAX would unroll the loops of the other groups, for minutes.
GROUPS_FOR_JAX = ["jobs", "linalg", "search", "grad", "arrays", "kernels"]


def sources_of(path: Path) -> dict[Path, str]:
    """A file that sets EXTENDS continues the one of that name, as to give it other sizes."""
    text = path.read_text()
    base = re.search(r'^EXTENDS = "(\w+)"', text, re.MULTILINE)
    return (sources_of(path.with_stem(base[1])) if base else {}) | {path: text}


def contents(tree: Any) -> list[Any]:
    """The arrays in some arguments or results. A generator counts as its state."""

    def array_of(leaf: Any) -> Any:
        if isinstance(leaf, np.random.Generator):
            return np.frombuffer(str(leaf.bit_generator.state).encode(), np.uint8)
        return np.asarray(leaf.data if hasattr(leaf, "indptr") else leaf)

    return [array_of(leaf) for leaf in jax.tree.leaves(tree)]


class Race:
    def __init__(self, path: Path, threads: int) -> None:
        self.path, self.threads = path, threads
        self.sources = sources_of(path)
        self.differentiates = any("from yolk import" in text for text in self.sources.values())
        self.plain = self.load("jax")
        self.original = tuple(self.plain["inputs"](np.random.default_rng(1)))
        self.arguments = copy.deepcopy(self.original)
        self.expected = self.prepare("jax" if self.differentiates else "numpy")()
        self.left_behind = copy.deepcopy(self.arguments)
        pairs = zip(jax.tree.leaves(self.arguments), jax.tree.leaves(self.original), strict=True)
        self.written = [
            (a, b) for a, b in pairs if contents(a)[0].tobytes() != contents(b)[0].tobytes()
        ]

    def load(self, derivatives_from: str = "yolk") -> dict[str, Any]:
        """Each file runs under its own name, since yolk reads a function's source from there."""
        names: dict[str, Any] = {"__name__": self.path.stem}
        for path, text in self.sources.items():
            source = text.replace("from yolk import", f"from {derivatives_from} import")
            exec(compile(source, path, "exec"), names)
        return names

    def prepare(self, side: str) -> Call:
        """Raises, now or at the first call, if that side cannot run the function unmodified."""
        if side == "jax":
            return self.under_jax()
        if side in OURS:
            kernel = self.load()["kernel"]
            function = yolk.jit(kernel, threads=self.threads, cache=False, **OURS[side])
        elif self.differentiates:
            raise NotImplementedError(f"{side} has no derivatives")
        elif side in ("numba", "fastmath"):
            function = self.under_numba(fastmath=side == "fastmath")
        else:
            function = self.plain["expert" if side == "expert" else "kernel"]
        return partial(function, *self.arguments)

    def under_jax(self) -> Call:
        names = self.load("jax")
        has_loops = any(re.search(r"\b(for|while) .*:$", t, re.M) for t in self.sources.values())
        if has_loops and "with_jax" not in names and self.path.parent.name not in GROUPS_FOR_JAX:
            raise NotImplementedError("JAX would unroll the loops")
        names |= {"np": jax.numpy, "inv": jax.numpy.linalg.inv}
        fixed = [i for i, a in enumerate(self.original) if isinstance(a, int)]
        function = jax.jit(names.get("with_jax", names["kernel"]), static_argnums=fixed)
        placed = [a if i in fixed else jax.device_put(a) for i, a in enumerate(self.original)]
        return lambda: jax.block_until_ready(function(*placed))

    def under_numba(self, fastmath: bool) -> Any:
        """Each function of the file gets the decorator."""
        import numba  # It takes a second to import.

        names = self.load()
        for name, value in names.items():
            if getattr(value, "__module__", None) == self.path.stem:
                names[name] = numba.njit(value, parallel=self.threads > 1, fastmath=fastmath)
        return names["kernel"]

    def once(self, call: Call) -> tuple[float, Any]:
        for argument, before in self.written:
            if isinstance(argument, np.random.Generator):
                argument.bit_generator.state = before.bit_generator.state
            else:
                np.copyto(argument, before)
        start = time.perf_counter()
        results = call()
        return 1e3 * (time.perf_counter() - start), results

    def first_call_ms(self, call: Call) -> float:
        """Raises unless the results, and what is written to the arguments, are right."""
        ms, results = self.once(call)
        got, want = (results, self.arguments), (self.expected, self.left_behind)
        for a, b in zip(contents(got), contents(want), strict=True):
            tolerance = (2e-4 if b.real.itemsize == 4 else 1e-8) * (b.dtype.kind in "fc")
            largest = np.abs(b[np.isfinite(b)]).max(initial=0)
            np.testing.assert_allclose(a, b, 0, tolerance * largest)
        return ms

    def least_ms(self, call: Call) -> float:
        time.sleep(0.2 * (self.threads > 1))  # The last side's threads spin for a while.
        times = [self.once(call)[0]]
        while sum(times) < 50:
            times.append(self.once(call)[0])
        return min(times)

    def run(self, sides: list[str]) -> dict[str, dict[str, float]]:
        """Numba's time is the lesser of those with and without `fastmath`."""
        calls, first = {}, {}
        for side in sides:
            if side == "fastmath" and "numba" not in calls:
                continue
            with contextlib.suppress(*(() if side in OURS else (Exception,))):
                first[side] = self.first_call_ms(call := self.prepare(side))
                calls[side] = call
        least = dict.fromkeys(calls, math.inf)
        for _ in range(peers.ROUNDS):
            least = {side: min(least[side], self.least_ms(call)) for side, call in calls.items()}
        if "fastmath" in least:
            least["numba"] = min(least["numba"], least.pop("fastmath"))
        return {"ms": least, "first_ms": first}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("sides", nargs="*", default=SIDES)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    peers.configure()
    race = Race(arguments.file, len(os.sched_getaffinity(0)))
    json.dump(race.run(arguments.sides), sys.stdout)


if __name__ == "__main__":
    main()

"""Compares the gradients of random functions with loops and branches with finite differences.

Usage: random_gradients.py FIRST_SEED COUNT
"""

import collections
import random
import sys

import numpy as np

import yolk
from tests.python.agreement import define

N = 7
_STEPS = 1e-5, 3e-6


class Writer:
    """Each statement keeps its numbers near one, so that differences keep their digits."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self._counters, self._names = [], 0

    def function(self):
        body = [line for _ in range(self._pick(1, 2, 2)) for line in self._compound()]
        lines = [
            "s, t, u, v, T = p[0], 0.5, x * p[1], np.cos(x), np.zeros((len(x), len(x)))",
            *body,
            "return s * t + np.sum(u * v) + np.sum(np.sin(T))",
        ]
        return "def f(p, x, M):\n" + "".join([f"    {line}\n" for line in lines])

    def _pick(self, *choices):
        return self._random.choice(choices)

    def _index(self):
        counter = self._pick(*self._counters, *self._counters, "1")
        return self._pick(counter, counter, f"{counter} - 1", f"({counter} * 3) % len(x)")

    def _scalar(self, depth=0):
        if depth < 2 and self._random.random() < 0.5:
            form = self._pick("np.sin({} + {})", "({} * np.cos({}))", "np.tanh({} - {})")
            return form.format(self._scalar(depth + 1), self._scalar(depth + 1))
        i, j = self._index(), self._index()
        reads = f"u[{i}]", f"v[{i}]", f"x[{i}]", f"M[{i}, {j}]", f"T[{i}, {j}]"
        return self._pick("s", "t", "p[2]", *reads, f"np.sum(u[: {i}]) / 4", f"(M[{i}] @ v) / 4")

    def _vector(self):
        i = self._index()
        plain = self._pick("u", "v", "x", f"M[{i}]", f"T[:, {i}]", "np.roll(u, 1)")
        form = self._pick("np.tanh({0} * {1})", "np.sin(M @ {0} / 2)", "np.cos({0} + {1})")
        return form.format(plain, self._scalar(1))

    def _simple(self):
        i, j, a, b = self._index(), self._index(), self._scalar(), self._vector()
        return self._pick(
            *[f"s = np.sin(s + {a})", f"t += {a} / 8", f"u = {b}", f"v += {b} / 8"],
            *[f"u[{i}] = np.sin({a})", f"v[{i}] *= np.cos({a})", f"T[{i}] = {b}"],
            *[f"T[{i}, {j}] += {a} / 8", "u, v = v, u", f"u[1:] = {b}[:-1]", "s, t = t, s"],
            *[f"v[{i} :] *= np.cos({a})", f"t = max(t, np.sin({a}))"],
        )

    def _body(self, depth):
        lines = []
        for _ in range(self._pick(1, 2, 2, 3)):
            chance = self._random.random()
            if depth < 2 and chance < 0.25:
                lines += self._compound(depth + 1)
            elif chance > 0.9:
                jumps = ["break", "continue"] if self._counters else []
                ending = self._pick(*jumps, *jumps, f"return s + {self._scalar()}")
                lines += [f"if {self._scalar()} > 0.9:", f"    {ending}"]
            else:
                lines.append(self._simple())
        return [f"    {line}" for line in lines]

    def _compound(self, depth=0):
        kind = self._pick("if", "for", "for", "while")
        if kind == "if":
            # The other arm must not see the root of a negative number.
            lines = [f"w = {self._scalar()}", "if w > 0.1:", "    s = np.sqrt(w) * np.cos(s)"]
            lines += self._body(depth)
            return lines + (["else:", *self._body(depth)] if self._pick(0, 1) else [])
        self._names += 1
        name, outer = f"i{self._names}", self._pick(*self._counters, "5")
        bounds = self._pick("len(x)", "len(x)", "1, 6", "6, 0, -2", outer, "int(3 * abs(x[0]))")
        head = [f"for {name} in range({bounds}):"]
        if kind == "while":
            test = f"{name} < 5 and {self._scalar()} < 0.8"
            head = [f"{name} = 0", f"while {test}:", f"    {name} += 1"]
        self._counters.append(name)
        body = self._body(depth)
        self._counters.pop()
        return head + body


def slope_along(function, arguments, directions, step):
    ends = [
        function(*[x + sign * step * d for x, d in zip(arguments, directions, strict=True)])
        for sign in (1, -1)
    ]
    return (ends[0] - ends[1]) / (2 * step)


def check(seed):
    """Return whether there was a slope to compare with: a kink may be too near."""
    source = Writer(seed).function()
    function, rng = define("import numpy as np\n" + source)["f"], np.random.default_rng(seed)
    options = {"unroll": 0} if seed % 4 else {}
    if seed % 5:
        options |= {"engine": "interp", "optimizer": "none" if seed % 2 else "egraph"}
    gradient, has_compared = yolk.jit(yolk.grad(function, (0, 1, 2)), **options), False
    for n in (N, N) if seed % 3 else (N, N + 1, N + 2):
        shapes = 3, n, (n, n)
        arguments = [rng.uniform(-1.5, 1.5, shape) for shape in shapes]
        directions = [rng.normal(size=shape) for shape in shapes]
        coarse, fine = (slope_along(function, arguments, directions, step) for step in _STEPS)
        if abs(coarse - fine) > 1e-7 * (1 + abs(fine)):
            continue
        found = sum(np.sum(g * d) for g, d in zip(gradient(*arguments), directions, strict=True))
        assert abs(found - fine) < 1e-6 * (1 + abs(fine)), f"{found}, not {fine}\n{source}"
        has_compared = True
    return has_compared


def main(first, count):
    counts = collections.Counter()
    for seed in range(int(first), int(first) + int(count)):
        try:
            counts["agree" if check(seed) else "have a kink nearby"] += 1
        except (AssertionError, yolk.Error) as failure:
            counts["fail"] += 1
            print(f"Seed {seed}: {failure}", flush=True)
    print(", ".join([f"{count} {verdict}" for verdict, count in counts.items()]))
    return counts["fail"] > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

#!/usr/bin/python3
"""Random NumPy functions with views, writes and mixed types, compared with NumPy.

random_functions.py FIRST_SEED COUNT
"""

import random
import sys
import traceback

import numpy as np

import yolk
from tests.python.agreement import IS_NUMPY_2, assert_agrees, define

DTYPES = ["f8", "f8", "f4", "i8", "i4", "i2", "u1", "?"]


def make_arguments(seed, values_seed):
    """Arrays of small whole numbers and halves, in any layout. Some overlap."""
    choose, rng = random.Random(seed), np.random.default_rng([seed, values_seed])
    arrays = []
    for _ in range(3):
        if arrays and choose.random() < 0.25:
            arrays.append(eval(choose.choice(["x", "x.T", "x[::-1]", "x[1:]"]), {"x": arrays[-1]}))
            continue
        shape = [choose.choice([1, 2, 3, 4, 4, 6]) for _ in range(choose.randint(1, 3))]
        dtype = np.dtype(choose.choice(DTYPES))
        x = rng.integers(-4 * (dtype.kind != "u"), 5, shape) / (1 + (dtype.kind == "f"))
        x = x.astype(dtype, order=choose.choice("CCF"))
        arrays.append(np.repeat(x, 2, -1)[..., ::-2] if choose.random() < 0.2 else x)
    return (*arrays, float(rng.integers(1, 6)) / 2)


class Writer:
    """Draws statements, and keeps those that NumPy runs. Their arithmetic is exact."""

    def __init__(self, seed):
        self.rng = random.Random(-seed)
        self.seed, self.names, self.lines = seed, ["a", "b", "c"], []
        self.worlds = self.replay([])

    def pick(self, *choices):
        return self.rng.choice(choices)

    def subscript(self, shape):
        def part(n):
            low, high = sorted(self.rng.randint(0, n) for _ in range(2))
            index = self.rng.randint(-n, max(n - 1, 0))
            return self.pick(":", ":", "::-1", "::2", f"{low}:", f":{high}", f"{low}:{high}", index)

        parts = [part(n) for n in shape[: self.rng.randint(1, 3)]]
        return ", ".join(map(str, parts + self.pick([], [], [], ["None"], ["..."]))) or "..."

    def lookup(self, shape):
        axis = self.rng.randrange(max(len(shape), 1))
        n = shape[axis] if shape else 1
        fixed = [self.rng.randint(-n, max(n - 1, 0)) for _ in range(3)]
        found = f"{self.pick(*self.names)}.ravel()[:3].astype(int) % {max(n, 1)}"
        return ":, " * axis + str(self.pick(fixed, found, f"({found})[0]"))

    def operand(self, shape):
        """Something that is likely to broadcast to `shape`."""
        x = self.pick(*self.names)
        fitted = f"np.resize({x}, {shape})"
        view = f"{x}[{self.subscript(self.worlds[0][x].shape)}]"
        return self.pick(x, f"{x}.T", view, view, fitted, fitted, "s", "2", "1.5", "True")

    def statement(self):
        x, new = self.pick(*self.names), f"x{len(self.names)}"
        array = self.worlds[0][x]
        shape, axis = array.shape, self.rng.randrange(max(array.ndim, 1))
        key, lookup, y = self.subscript(shape), self.lookup(shape), self.operand(shape)
        part = self.operand(np.shape(eval(f"x[{key}]", {"x": array})))
        order = self.rng.sample(range(array.ndim), array.ndim)
        views = [
            *(f"{x}[{key}]", f"{x}[{key}]", f"{x}.T", f"{x}.transpose({order})", f"{x}.ravel()"),
            *(f"{x}.reshape(-1, {self.pick(1, 2, 3)})", f"np.flip({x}, {axis})", f"{x}[{lookup}]"),
            *(f"{x}.diagonal()", f"np.asarray({x}, {self.pick(*DTYPES)!r})", f"{x}.squeeze()"),
            *(f"{x}.copy({self.pick(*'CFK')!r})", f"np.ascontiguousarray({x})"),
        ]
        values = [
            f"{x} {self.pick('+', '-', '*', '+', '<', '==', '&', '//', '%')} {y}",
            f"np.{self.pick('maximum', 'minimum', 'subtract')}({y}, {x})",
            f"np.where({x} > 0, {y if IS_NUMPY_2 else x}, {x})",
            f"{x}.{self.pick('sum', 'max', 'min', 'argmax', 'cumsum', 'any')}({axis})",
            *(f"{x} @ {self.operand(shape[::-1])}", f"np.concatenate([{x}, {y}], {axis})"),
            *(f"np.roll({x}, 1, {axis})", f"np.pad({x}, 1)", f"np.zeros_like({x})", f"abs({x})"),
            *(f"np.ones({shape}, {self.pick(*DTYPES)!r})", f"{x}[{x} > 0].sum()", f"np.tril({x})"),
        ]
        sign = self.pick("=", "=", "+=", "-=", "*=")
        writes = [
            *(f"{x}[{key}] {sign} {part}", f"{x}[{key}] {sign} {part}", f"{x} += {y}"),
            *(f"{x}[{lookup}] {sign} {self.pick('s', '3')}", f"np.add.at({x}, np.s_[{lookup}], 1)"),
            *(f"{x}[{x} > 0] {sign} 2", f"np.subtract({y}, {x}, out={x})", f"{x}[...] = {x}[::-1]"),
            f"np.add({x}, {y}, out={x}, where={self.operand(shape)} > 0)",
        ]
        kind = self.pick(views, values, *[writes] * array.flags.writeable)
        return self.pick(*kind) if kind is writes else f"{new} = {self.pick(*kind)}"

    def replay(self, lines):
        """Return the worlds after `lines`. Raises unless all values stay small and exact."""
        worlds = []
        for i in 0, 1:
            world = dict(zip("abcs", make_arguments(self.seed, i), strict=True), np=np)
            with np.errstate(all="raise"):
                for line in lines:
                    exec(line, world)
            for x in world.values():
                if isinstance(x, np.ndarray | np.generic) and x.dtype.kind == "f":
                    assert (abs(x) < 2**10).all() and (x * 64 % 1 == 0).all() and x.itemsize > 2
                assert not isinstance(x, np.ndarray) or x.size < 500
            worlds.append(world)
        return worlds

    def write(self):
        length = self.rng.randint(3, 10)
        while len(self.lines) < length:
            try:
                line = self.statement()
                self.worlds = self.replay([*self.lines, line])
            except (ValueError, TypeError, IndexError, ArithmeticError, AssertionError):
                continue
            self.lines.append(line)
            if line.startswith(f"x{len(self.names)} ="):
                self.names.append(f"x{len(self.names)}")
        body = [*self.lines, f"return [{', '.join(self.names)}]"]
        return "def f(a, b, c, s):\n" + "".join(f"    {line}\n" for line in body)


def check(seed):
    """Return whether the function was compiled. It may also be one that runs plainly."""
    names = define(source := Writer(seed).write())
    jitted = yolk.jit(names["f"], threads=1, cache=False)
    try:
        for i in 0, 1:
            assert_agrees(names["f"], lambda i=i: make_arguments(seed, i), jitted)
    except RuntimeWarning as warning:
        if "may or may not be a view" in str(warning):
            return False
        raise AssertionError(f"seed {seed}:\n{source}{warning}") from None
    except (AssertionError, yolk.Error) as error:
        raise AssertionError(f"seed {seed}:\n{source}{error}") from None
    return True


def main(check):
    """`check` takes a seed, and returns whether that function was compiled."""
    first, count = map(int, sys.argv[1:])
    outcomes = []
    for seed in range(first, first + count):
        try:
            outcomes.append(check(seed))
        except AssertionError:
            traceback.print_exc(0)
            outcomes.append(None)
    print(
        "{} compiled, {} ran plainly, {} differ".format(*map(outcomes.count, (True, False, None)))
    )
    sys.exit(None in outcomes)


if __name__ == "__main__":
    main(check)

"""Writes random functions with loops and branches, and makes their arguments."""

import contextlib
import random
import textwrap

import numpy as np

MODULE = """
class Box:
    pass

{helpers}def f(x, y, M, v, n, r, box):
{body}
"""
# The variables, by what they hold. Only those that a function uses are set up and returned.
VECTORS = {"x": "", "y": "", "a": "x + 1", "b": "np.zeros(5)"}
FLOATS = {"r": "", "s": "0.5", "t": "0", "u": "x[0]"}
INTEGERS = {"n": "", "k": "0", "m": "v[1]"}
OTHERS = {"rest": "x + 0", "big": "3", "found": "False", "log": "[]", "N": "M * 2"}


def arguments(names, seed, call):
    """They differ from call to call in their values, but not in their layout."""
    layout, rng = random.Random(seed), np.random.default_rng([seed, call])

    def halves(*shape):
        return rng.integers(-6, 7, shape) / 2

    x, box = layout.choice([halves(5), halves(5), halves(10)[::-2]]), names["Box"]()
    matrix = layout.choice([halves(5, 5), halves(5, 5), halves(5, 5).T])
    y = layout.choice([*[halves(5)] * 12, x, x[::-1], matrix[1]])
    box.total, box.count, box.w = layout.choice([0, 0.5]), 0, halves(5)
    n = int(rng.integers(0, 6))
    return x, y, matrix, rng.integers(-2, 5, 5), n, float(halves()), box


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.helpers = []
        self.indices, self.items, self.rows = [], [], []  # The targets of the open loops.
        self.loops = self.whiles = 0
        self.result = "RESULT"  # What an early `return` gives.
        self.vectors = self.rng.sample(list(VECTORS), 3)
        self.floats = self.rng.sample(list(FLOATS), 2)
        self.integers = self.rng.sample(list(INTEGERS), 2)

    def pick(self, *choices):
        """Those that are functions are called, if they are picked."""
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def fill(self, *templates):
        """One of them, with each {name} replaced by what the method of that name draws."""
        writer = self

        class Drawing(dict):
            def __missing__(self, name):
                return getattr(writer, name)()

        return self.rng.choice(templates).format_map(Drawing())

    # Expressions.

    def index(self):
        if self.indices and self.rng.random() < 0.7:
            i = self.pick(*self.indices)
            return self.pick(i, i, i, i, i, f"{i} - 1", f"-{i}", f"4 - {i}", f"({i} + 2) % 5")
        return self.fill("0", "-1", "3", "{integer} % 5", "{integer} % 5", "v[{index}]", "{count}")

    def count(self):
        return self.pick(*self.integers, *self.indices)

    def integer(self):
        return self.fill(
            *["{count}"] * 6,
            *(
                "1",
                "2",
                "v[{index}]",
                "({count} + {integer})",
                "({count} * 3 - 1)",
                "({count} // 2)",
            ),
            "len({ragged})",
            *("min({count}, {integer})", "int({scalar})", "({integer} if {test} else {integer})"),
        )

    def scalar(self):
        return self.pick(*self.floats, *self.items)

    def number(self):
        return self.fill(
            *["{scalar}", "{array}[{index}]"] * 4,
            *("1.5", "{integer}", "M[{index}, {index}]", "({scalar} - {number})", "abs({scalar})"),
            *("{number} * 0.5", "max({scalar}, {number})", "float({number})", "{vector}.sum()"),
            *("({number} if {test} else {number})", "({scalar} or {number})", "{call}"),
            *("{ragged}.sum()", "{product}", "{ragged}.max(initial=-1)"),
        )

    def array(self):
        return self.pick(*self.vectors, *self.rows)

    def vector(self):
        return self.fill(
            *["{array}"] * 4,
            *("({array} + {vector})", "({array} * 0.5 - {number})", "M[{index}]", "M[:, {index}]"),
            *("{array}[::-1]", "np.maximum({array}, {number})", "(M @ {array} % 4)"),
            *("({array} if {test} else {array})", "{array}.copy()"),
        )

    def part(self):
        """A slice whose length only the call knows."""
        return self.fill(
            *(":{index}", "{index}:", "{index}:{index}", "{count} + 1:", "1:{count}"),
            *("{index}::2", "{index}::-1", ":{count}:-2", "::{count} % 3 + 1"),
        )

    def ragged(self):
        """A vector whose length only the call knows."""
        carried = ["rest"] * 3 if self.result == "RESULT" else []
        return self.fill(
            *["{array}[{part}]"] * 3,
            *carried,
            *("{array}[{array} > {scalar}]", "M[{index}, {part}]", "M[{part}, {index}]"),
            *("({ragged} * 2 - {scalar})", "{ragged}[{part}]", "{ragged}[1:]", "{ragged}[::-1]"),
            *("{array}[np.flatnonzero(v > {count})]", "np.arange({count} % 4) * 0.5"),
            *("np.append({ragged}, {number})", "np.cumsum({ragged})", "M[{part}].sum(1)"),
        )

    def product(self):
        part = self.part()
        return self.fill(f"({{array}}[{part}] @ {{array}}[{part}])")

    def test(self):
        return self.fill(
            *["{number} > {number}", "{scalar} < 1", "{count} % 2 == 0", "{array}[{index}] > 0"]
            * 2,
            *("-1 < {number} <= {number}", "({test} and {test})", "({test} or {test})"),
            *("not {test}", "{count}", "({array} > 2).any()", "{count} != {integer}"),
        )

    def call(self):
        if self.result != "RESULT" or len(self.helpers) > 1:
            return "1.0"
        inner, name = Writer(self.rng.random()), f"helper{len(self.helpers)}"
        inner.vectors, inner.floats, inner.integers = ["x", "y"], ["r"], ["n"]
        inner.result = "{number}"
        body = f"{inner.block(0, inner.loop)}\n    return {inner.number()}"
        self.helpers.append(f"def {name}(x, y, M, v, n, r, box):\n{body}\n\n")
        return name + self.fill("({array}, {vector}, M, v, {count}, {scalar}, box)")

    # Statements.

    def simple(self):
        a, b = self.rng.sample(self.vectors, 2)
        s, k, i = self.pick(*self.floats), self.pick(*self.integers), self.index()
        part = self.part()
        templates = [
            *[f"{s} += {{number}}", f"{s} = {{number}}", f"{{array}}[{i}] = {{number}}"] * 3,
            *(f"{k} += 1", f"{k} = {{integer}}", f"{k} = ({k} * 5 + {{integer}}) % 7"),
            *(
                f"{a}[{i}] += {a}[{{index}}]",
                f"M[{i}, {{index}}] -= {{number}}",
                f"v[{i}] = {k} % 5",
            ),
            *(
                f"{a} = {{vector}}",
                f"{a} += {{vector}}",
                f"{a}, {b} = {b}, {a}",
                f"M[{i}] = {{vector}}",
            ),
            *(
                f"{a}[1:-1] = ({b}[2:] + {b}[:-2]) * 0.5",
                f"{a}[1:] = {a}[:-1]",
                f"{a}[:] = {{vector}}",
            ),
            *(f"{a}[{i}], {b}[0] = {b}[0], {a}[{i}]", f"{a}[{k} % 3 : {k} % 3 + 2] += 1"),
            *(
                "box.total += {number}",
                "box.count += 1",
                "box.w = box.w + {vector}",
                "box.w[{index}] = 1",
            ),
            *(f"{a}[{part}] += {{scalar}}", f"{a}[{part}] = {b}[{part}] * 0.5"),
            f"M[{part}, {{part}}] -= 1",
            f"{s} = {{number}} / ({k} % 3 * 2)" if self.rng.random() < 0.2 else f"{s} = -{s}",
        ]
        if self.result == "RESULT":
            templates += [
                *("log.append({number})", "log.append({count})", "log.append({array} * 2)"),
                *("big = big * 100003 + 1", "found = found or {test}", "N[{index}] += N[{index}]"),
                *("rest = {ragged} + 0", "rest = rest[rest > {scalar}]", "rest[{part}] -= 1"),
                "rest = np.concatenate((rest[-6:], {vector}[:2]))",
            ]
        return self.fill(*templates)

    def exit(self):
        leaving = ["break", "continue"] * 2 if self.loops else []
        return self.fill(*leaving, f"return {self.result}")

    def block(self, depth, *last):
        """A few statements, and then what each of `last` draws."""
        lines = [self.statement(depth) for _ in range(self.rng.randint(not last, 2))]
        return textwrap.indent("\n".join([*lines, *[draw() for draw in last]]), "    ")

    def branch(self, depth):
        def arm():
            return self.block(depth, *[self.exit] * (self.rng.random() < 0.3))

        text = f"if {self.test()}:\n{arm()}"
        text += self.pick("", "", "", lambda: f"\nelif {self.test()}:\n{arm()}")
        return text + self.pick("", lambda: f"\nelse:\n{arm()}")

    @contextlib.contextmanager
    def inside(self, head):
        before = self.indices, self.items, self.rows
        words = head.partition(" in ")[0].replace(",", " ").replace("(", " ").replace(")", " ")
        self.indices, self.items, self.rows = (
            known + [x for x in words.split() if x[0] in letters and x[-1].isdigit()]
            for known, letters in zip(before, ("i", "pq", "R"), strict=True)
        )
        self.loops += 1
        yield
        self.loops -= 1
        self.indices, self.items, self.rows = before

    def loop(self, depth=1):
        i, p, q, row = (f"{name}{self.loops}" for name in ("i", "p", "q", "R"))
        before, first = "", ""
        if self.rng.random() < 0.25:
            self.whiles += 1
            turn = f"i{self.whiles}0"
            before, first = f"{turn} = -1\n", f"    {turn} += 1\n"
            head = self.fill(
                f"while {turn} < 4 and {{test}}", f"while {turn} < min(n - 1, 9)", "while True"
            )
            first += f"    if {turn} > 3:\n        break\n" * (head == "while True")
            targets = turn
        else:
            head = targets = "for " + self.fill(
                *(f"{i} in range({x})" for x in ("5", "5", "1, 5", "n", "n % 3", "0", "4, -1, -2")),
                *(
                    f"{i} in range({{count}} % 6)",
                    f"{i} in range({{count}} % 4, 5)",
                    "_ in range(20)",
                ),
                *(
                    f"{p} in {{vector}}",
                    f"{p} in {{ragged}}",
                    f"{i} in v",
                    f"{row} in M",
                    f"{i}, {p} in enumerate({{array}})",
                ),
                *(f"{p}, {q} in zip({{array}}, {{vector}})", f"{p} in reversed({{array}})"),
                *(
                    f"{i} in reversed(range(n % 6))",
                    f"{i}, ({p}, {row}) in enumerate(zip({{array}}, M))",
                ),
            )
        with self.inside(targets):
            body = self.block(depth - 1, lambda: self.pick(self.simple, lambda: self.branch(0)))
        otherwise = f"\nelse:\n{self.block(0)}" if self.rng.random() < 0.15 else ""
        return f"{before}{head}:\n{first}{body}{otherwise}"

    def statement(self, depth):
        if depth <= 0 or self.rng.random() < 0.5:
            return self.simple()
        return self.pick(lambda: self.branch(depth - 1), lambda: self.loop(depth))

    def write(self):
        body = self.block(1, lambda: self.loop(2), *[self.simple] * self.rng.randint(0, 1))
        words = set("".join(c if c.isalnum() else " " for c in body).split())
        used = {x: y for x, y in (VECTORS | FLOATS | INTEGERS | OTHERS).items() if x in words}
        setup = "".join(f"    {name} = {value}\n" for name, value in used.items() if value)
        result = (
            f"[{', '.join(['0', *[x for x in used if self.rng.random() < 0.8 or x == 'big']])}]"
        )
        body = f"{setup}{body}\n    return RESULT".replace("RESULT", result)
        return MODULE.format(helpers="".join(self.helpers), body=body)

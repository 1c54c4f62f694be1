#!/usr/bin/python3
"""Random functions with state, effects, aliases and exceptions, compared over a series of calls.

random_histories.py FIRST_SEED COUNT
"""

import random
import textwrap

from tests.python.history import assert_same_history
from tests.python.random_functions import main

# `meddle` is out of yolk's sight, and changes anything. The arguments often overlap the state.
MODULE = """
import collections, contextlib, functools, random, types, warnings

class Box:
    def __init__(self, value):
        self.value, self.count, self.items = value, 0, [np.zeros(4)]

    def bump(self, x):
        self.count += 1
        self.value = self.value + x
        return self.value

G, count, rate, log = np.ones(4), 0, 0.5, []
box, table = Box(np.zeros(4)), {{"a": np.arange(4.0)}}
rng, source = np.random.default_rng(0), random.Random(0)

@functools.lru_cache(maxsize=0)
def meddle(k):
    global G, rate
    if k == 0:
        G += 1
    elif k == 1:
        G, rate = G[::-1] * 1, 1.5 - rate
    elif k == 2:
        box.value, table["b"] = table["a"], box.items[0]
    elif k == 3 and log and isinstance(log[-1], np.ndarray):
        log[-1][...] = 2
    elif k == 4 and source.random() < 0.5:
        raise KeyError(len(log))
    return [1.0, G, 2, np.full(4, 0.5, "f4"), box.value[1:2]][source.randrange(2) * k]

def arguments(n):
    choose = random.Random(n % {kinds})
    x = np.arange(4.0) - n
    y = choose.choice([x, x[::-1], G, box.value, x * 2, x * 2])
    other = choose.choice([box, Box(x), Box(x + 1)])
    return x, y, other, np.array([n - 1, 1]), n

def state():
    return G, count, rate, log, box, table, rng, source.getstate()[1][-1]

def f(x, y, other, where, n):
    global G, count, rate
    a, b, own, mine = x * 1, y + 1, [x[:] * 2], Box(y * 1)
{body}
    return a, b, own, mine, a is x, other.value is box.value
"""


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def pick(self, *choices):
        return self.rng.choice(choices)

    def place(self):
        """Something that holds an array of four elements, and can be assigned to."""
        return self.pick(
            *("a", "a", "b", "x", "y", "G", "box.value", "other.value", "mine.value"),
            *("table['a']", "own[0]", "own[-1]", "box.items[0]", "other.items[-1]"),
        )

    def number(self):
        x = self.place()
        return self.pick(
            *("2", "rate", "n", "count", "other.count", f"{x}[1]", f"float({x}[2])", "len(log)"),
            *("source.randrange(3)", f"{x}[where[0]]", f"max({x}[0], 1.0)", "rng.integers(3)"),
        )

    def array(self):
        x, y = self.place(), self.place()
        return self.pick(
            *(
                x,
                x,
                f"{x}[::-1]",
                f"({x} + {y}) % 8",
                f"{x} * {self.number()} % 8",
                f"np.sort({x})",
            ),
            *(f"table.get('b', {x})", f"{x} + meddle({self.rng.randrange(5)})", f"other.bump({x})"),
            *(f"rng.permutation({x})", f"np.where({x} > 2, {y}, 1.0)", f"mine.bump({x})"),
        )

    def simple(self):
        x, value, number = self.place(), self.array(), self.number()
        return self.pick(
            *(f"{x} = {value}", f"{x} = {value}", f"{x} += {value}", f"{x}[1:] = ({value})[:3]"),
            *(f"{x}[where] = {number}", f"{x}[{x} > 3] = {number}", f"{x}[n] = {number}"),
            *(
                f"log.append({self.pick(value, number, 'own', 'mine', 'n')})",
                f"print({number}, {x})",
            ),
            *("count += 1", "rate = 1 - rate", f"table[{self.pick('n', repr('b'))}] = {value}"),
            *(f"{self.pick('own', 'box.items')}.append({value})", f"rng.shuffle({x})"),
            *(f"meddle({self.rng.randrange(5)})", f"assert {x}[0] != 3, {number}", "other = box"),
            *(f"warnings.warn(format({number}, '.1f'))", "mine.items = own", f"a, b = b, {value}"),
        )

    def block(self, depth, length):
        lines = [self.statement(depth) for _ in range(length)]
        return textwrap.indent("\n".join(lines), "    ")

    def statement(self, depth):
        if not depth or self.rng.random() < 0.75:
            return self.simple()
        first, second = (self.block(depth - 1, self.rng.randint(1, 2)) for _ in range(2))
        test = self.pick("n % 2", "rate > 0.6", "source.random() < 0.5", "count > 1", "a[0] > 1")
        return self.pick(
            f"for _ in range(2):\n{first}",
            f"if {test}:\n{first}\nelse:\n{second}",
            f"try:\n{first}\nexcept (KeyError, IndexError) as error:\n    log.append(repr(error))",
            f"try:\n{first}\nfinally:\n{second}",
            f"with contextlib.suppress(KeyError, AssertionError):\n{first}",
            f"with np.errstate(all='ignore'):\n{first}",
        )

    def write(self):
        return MODULE.format(body=self.block(2, self.rng.randint(2, 7)), kinds=self.pick(1, 2, 6))


def check(seed):
    """Return whether the function was compiled at every call."""
    source = Writer(seed).write()
    try:
        _, warned = assert_same_history(source, calls=6, engine="interp")
    except AssertionError as error:
        raise AssertionError(f"seed {seed}:\n{source[source.index('def f(') :]}{error}") from None
    assert not any("tracing it met" in text for text in warned), f"seed {seed}: {warned}"
    return not warned


if __name__ == "__main__":
    main(check)

#!/usr/bin/python3
"""Random functions with loops and branches, under `yolk.jit` and plainly.

random_control.py FIRST_SEED COUNT
"""

import contextlib
import math
import random
import re
import sys
import textwrap
import warnings
from collections import Counter
from unittest import mock

import numpy as np

import yolk
from tests.python.agreement import define, from_source
from tests.python.control_writer import Writer, arguments
from yolk import _helpers
from yolk._engine import Engine
from yolk._loops import run

CALLS = 4
# How a function is compiled. "lifted" keeps it plain, and has each of its loops offered at once.
MODES = ("default", "unroll=0", "unroll=0", "lifted")
SMALL, STEP = 2.0**24, 2.0**-16  # Sums of such floats are exact in any order.


def described(x, seen):
    """Its class and value. Also which earlier array it is, and which it shares memory with."""
    if isinstance(x, list | tuple):
        return [type(x).__name__, *[described(y, seen) for y in x]]
    if type(x).__name__ == "Box":
        return described(sorted(vars(x).items()), seen)
    if isinstance(x, np.ndarray):
        same = [i for i, y in enumerate(seen) if y is x]
        shared = [i for i, y in enumerate(seen) if np.shares_memory(x, y)]
        seen.append(x)
        return ["array", str(x.dtype), x.tolist(), f"is {same[:1]}, overlaps {shared}"]
    return [type(x).__name__, x.item() if isinstance(x, np.generic) else x]


def outcome(function, args):
    """The arguments as the call leaves them, and what it returns or raises."""
    try:
        result = function(*args)
    except (ArithmeticError, IndexError, ValueError, TypeError, NameError) as error:
        result = type(error).__name__, str(error)
    seen = []
    return described(args, seen), described(result, seen)


def is_exact(x):
    if isinstance(x, list | tuple):
        return all(map(is_exact, x))
    return not isinstance(x, float) or (abs(x) < SMALL and x % STEP == 0)


def outgrows(x):
    if isinstance(x, list | tuple):
        return any(map(outgrows, x))
    return isinstance(x, int) and x >= 2**63


def plain_calls(names, seed):
    return [outcome(names["f"], arguments(names, seed, i)) for i in range(CALLS)]


def with_copies(source):
    """In `M[1] = M[:, 3]` NumPy overwrites an element before it reads it, where yolk reads first.

    A function whose result depends on that is not drawn.
    """
    return re.sub(r"^( *(?:M\[.*\]|\w+\[:\])) = (.*)$", r"\1 = np.copy(\2)", source, flags=re.M)


def draw(seed):
    """A module whose arithmetic is exact, and what each call of it does."""
    for attempt in range(sys.maxsize):
        source = Writer(f"{seed} {attempt}").write()
        names = define(source)
        wanted = plain_calls(names, seed)
        errors = [result[1][1] for _, result in wanted if result[1][0] == "str"]
        is_sensible = set(errors) <= {"IndexError", "ZeroDivisionError", "OverflowError"}
        is_mostly_fine = len(errors) <= CALLS // 2 and (not errors or attempt % 2 == seed % 2)
        is_fit = is_exact(wanted) and is_sensible and is_mostly_fine
        if is_fit and plain_calls(define(with_copies(source)), seed) == wanted:
            return source, names, wanted
    raise AssertionError


@contextlib.contextmanager
def counting(counts, mode, seed):
    """Counts the calls that Python had to finish, and the parts of loops that it did not."""
    resume, offer = Engine._resume, run.Run._offer

    def resuming(*args, **kwargs):
        counts["resumed"] += 1
        return resume(*args, **kwargs)

    def offering(*args):
        is_taken = offer(*args)
        counts["loops taken" if is_taken else "loops declined"] += mode == "lifted"
        return is_taken

    def is_hot(site, done, left):
        return mode == "lifted" and done >= site.code.lifted.loop.lineno % 3

    with (
        mock.patch.object(Engine, "_resume", resuming),
        mock.patch.object(run.Run, "_offer", offering),
        mock.patch.object(run.Site, "is_hot", is_hot),
        mock.patch.object(run, "_UNWATCHED_RUNS", 0),
        mock.patch.object(_helpers, "_COMPILE_SECONDS", -1 if seed % 2 == 0 else math.inf),
        mock.patch.object(run, "_UNWATCHED_TURNS", 0),
    ):
        yield


def first_difference(got, want, where=""):
    if type(got) is type(want) is list and len(got) == len(want):
        pairs = enumerate(zip(got, want, strict=True))
        return next(first_difference(a, b, f"{where}[{i}]") for i, (a, b) in pairs if a != b)
    return f"{where}: {got}, not {want}"


def numbers_in(x):
    if isinstance(x, list | tuple):
        return [number for part in x for number in numbers_in(part)]
    return [] if isinstance(x, str) else [x]


def compare_source(jitted, names, want, seed):
    """What `numpy` prints must give the same numbers. Returns whether it covers this call."""
    try:
        printed = from_source(jitted, *arguments(names, seed, 0))
    except yolk.Error:
        return False
    got = outcome(printed, arguments(names, seed, 0))
    if "left to Python" in str(got):
        return False
    assert numbers_in(got) == numbers_in(want), "printed as NumPy: " + first_difference(
        numbers_in(got), numbers_in(want)
    )
    return True


def compare(names, wanted, seed, mode):
    """Raises `AssertionError` if a call differs. Returns counts, and yolk's warnings."""
    counts = Counter()
    options = {"unroll": 0} if mode == "unroll=0" else {}
    jitted = yolk.jit(names["f"], threads=1, cache=False, **options)
    call = jitted._engine._plain if mode == "lifted" else jitted
    with (
        warnings.catch_warnings(record=True, action="always") as seen,
        counting(counts, mode, seed),
    ):
        for i, want in enumerate(wanted):
            got = outcome(call, arguments(names, seed, i))
            assert got == want, f"call {i}: " + first_difference(list(got), list(want))
            raises, is_resumed = want[1][1][0] == "str", counts.pop("resumed", 0) > 0
            if mode == "lifted":
                continue
            if raises or outgrows(want):
                counts["calls that raise" if raises else "calls that outgrow 64 bits"] += 1
            else:
                counts["calls"] += 1
                counts["calls that ran plainly"] += is_resumed
        if (
            seed % 8 == 1
            and mode != "lifted"
            and counts["calls"] == CALLS
            and not (seen or counts["calls that ran plainly"])
        ):
            counts["functions printed as NumPy"] += compare_source(jitted, names, wanted[0], seed)
    return counts, [str(x.message) for x in seen if "plain NumPy" in str(x.message)]


def check(seed):
    """Return counts of what happened. Raises `AssertionError` if `jit` changes anything."""
    mode = random.Random(seed).choice(MODES)
    with np.errstate(all="ignore"):
        source, names, wanted = draw(seed)
        try:
            counts, warned = compare(names, wanted, seed, mode)
            assert not any("tracing it met" in x or "cannot be compiled" in x for x in warned), (
                warned
            )
        except Exception as error:
            text = textwrap.indent(source[source.index("def ") :], "  ")
            raise AssertionError(f"seed {seed}, {mode}:\n{text}{error!r}") from error
    if mode != "lifted":
        counts["functions left plain" if warned else "functions compiled whole"] += 1
        counts.update([f"  as {re.sub(r'.*>:[0-9]+: ', '', x)[:80]}" for x in warned])
        counts["calls that ran plainly"] = (
            counts["calls"] if warned else counts["calls that ran plainly"]
        )
    return counts


def main():
    first, count = map(int, sys.argv[1:])
    counts = Counter()
    for done, seed in enumerate(range(first, first + count), 1):
        try:
            counts.update(check(seed))
        except AssertionError as error:
            print(error, end="\n\n", flush=True)
            counts["functions that differ"] += 1
        if done % 250 == 0 or done == count:
            print(f"After {done}:", *[f"{n:7} {x}" for x, n in sorted(counts.items())], sep="\n")
            sys.stdout.flush()
    sys.exit(counts["functions that differ"] > 0)


if __name__ == "__main__":
    main()

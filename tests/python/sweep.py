"""Compares random calls of every compiled function with NumPy's.

Usage: sweep.py [ROUNDS [PATTERN [SIZES]]]. A round has a call for each keyword of each function.
With the SIZES "changing", the operands' shapes change between calls. With "ragged", the function
slices them by a bound that it finds in an array.
"""

import collections
import functools
import linecache
import random
import re
import sys
import warnings
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

import yolk
from tests.python import sweep_calls
from tests.python.agreement import IS_NUMPY_2

# These give elements that are undefined.
_UNDEFINED = re.compile(r"np\.(empty|empty_like|ndarray)\(|cho_factor\(")
# yolk has NumPy 2's rules for types, which NumPy 1 cannot be made to follow in these.
_OLD_TYPES = re.compile(r"np\.(where|select|linspace)\(|\.choose\(")
# In a complex sum of products with an infinite term, which parts are NaN depends on the BLAS.
_PRODUCTS = re.compile(
    r"\b(\w*dot|mat(mul|vec|rix_power)|vecmat|inner|einsum|convolve|correlate)\("
)
# NumPy's floating-point warnings and those about empty slices, which compiled code does not give.
_NOT_COMPARED = (RuntimeWarning,)
# By how much each call in turn shortens the operands' axes.
_CUTS = 1, 0, 1, 2, 4


class Outcome(NamedTuple):
    result: Any
    error: Exception | None
    arguments: dict[str, Any]  # As the call left them.
    warnings: set[type]


def as_function(call, parameters, first=""):
    source = f"def call({', '.join(parameters)}):\n{first}    return {call}\n"
    file, names = f"<sweep: {source}>", dict(sweep_calls.NAMES)
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    exec(compile(source, file, "exec"), names)
    return names["call"]


def observe(function, arguments):
    result = error = None
    with warnings.catch_warnings(record=True) as seen, np.errstate(all="ignore"):
        warnings.simplefilter("always")
        try:
            result = function(*arguments.values())
        except Exception as raised:
            error = raised
    categories = {warning.category for warning in seen} - set(_NOT_COMPARED)
    return Outcome(result, error, arguments, categories)


def arguments_for(call, seed):
    """The operands that `call` names. `o` is mostly of the result's shape and type."""
    # SciPy's code in C reads booleans as bytes.
    operands = functools.partial(sweep_calls.operands, seed, not call.startswith("scipy"))
    given = operands()
    letters = set(re.findall(r"(?<![\w.'])\w\b(?!=)", call))
    arguments = {name: value for name, value in given.items() if name in letters}
    if "o" in letters:
        trial = observe(as_function(call, [*arguments, "o"]), {**arguments, "o": None}).result
        like = np.asarray(trial if isinstance(trial, np.ndarray | np.generic) else given["x"])
        choose = random.Random(seed).choice
        dtype = choose([like.dtype] * 4 + ["f8", "f4", "i8"])
        shape = choose([like.shape] * 9 + [(2, *like.shape)])
        out = sweep_calls.laid_out(np.full(shape, 100).astype(dtype), choose("CCF"))
        arguments = {name: operands()[name] for name in arguments} | {"o": out}
    return arguments


def compare_values(ours, theirs, tolerance):
    assert type(ours) is type(theirs), f"class: {type(ours)}, not {type(theirs)}"
    if isinstance(theirs, tuple | list):
        assert len(ours) == len(theirs), f"length: {len(ours)}, not {len(theirs)}"
        for pair in zip(ours, theirs, strict=True):
            compare_values(*pair, tolerance)
    elif isinstance(theirs, np.ndarray | np.generic | float | complex):
        a, b = np.asarray(ours), np.asarray(theirs)
        assert (a.dtype, a.shape) == (b.dtype, b.shape), (
            f"type: {a.dtype}{a.shape}, not {b.dtype}{b.shape}"
        )
        if tolerance is not None:
            assert are_close(a, b, tolerance), f"values: {a.tolist()}, not {b.tolist()}"
    else:
        assert repr(ours) == repr(theirs), f"values: {ours!r}, not {theirs!r}"


def are_close(a, b, tolerance):
    if b.dtype.kind == "O":
        return repr(a) == repr(b)
    if b.dtype.kind not in "fc":
        return np.array_equal(a, b)
    # A function that is computed in f32 may round to the neighbouring float16.
    tolerance = max(tolerance, float(np.finfo(b.dtype).eps))
    return np.allclose(a, b, tolerance, tolerance, equal_nan=True)


def describe_memory(result, arguments):
    """For each array: which arguments it is a view of, and the order of its axes."""
    if isinstance(result, tuple | list):
        return [describe_memory(part, arguments) for part in result]
    if not isinstance(result, np.ndarray) or not result.size:
        return None
    bases = [name for name, x in arguments.items() if np.shares_memory(result, x)]
    axes = [axis for axis, n in enumerate(result.shape) if n > 1]
    if bases:
        strides = [result.strides[axis] for axis in axes]
        with warnings.catch_warnings(action="error"):
            try:
                return bases, strides, result.flags.writeable
            except FutureWarning:  # NumPy means to make it read-only.
                return bases, strides, mock.ANY
    if any(result.strides[axis] == 0 for axis in axes):
        return mock.ANY  # A broadcast temporary is returned as a whole array.
    return sorted(axes, key=lambda axis: -abs(result.strides[axis]))


def shortened(arguments, cut):
    """An axis of one element stays, so that it still broadcasts."""

    def part(x):
        return x[tuple([slice(max(n - cut, 0) if n > 1 else n) for n in x.shape])].copy("K")

    return {name: part(x) if np.ndim(x) else x for name, x in arguments.items()}


def slicing(arguments):
    """Statements that shorten them by `cut[0]`."""
    lines = []
    for name, x in arguments.items():
        parts = [f":max({n} - cut[0], 0)" if n > 1 else ":" for n in np.shape(x)]
        lines += [f"    {name} = {name}[{', '.join(parts)}]\n"] * bool(parts)
    return "".join(lines)


def check(call, seed, sizes="fixed"):
    """Raise AssertionError if yolk differs from NumPy. Return whether NumPy takes the call."""
    given = arguments_for(call, seed)
    if sizes == "ragged":
        function = as_function(call, [*given, "cut"], slicing(given))
    else:
        function = as_function(call, given)
    jitted = yolk.jit(function, engine="interp", optimizer="none")

    def arguments(cut):
        fresh = arguments_for(call, seed)
        if sizes == "ragged":
            return fresh | {"cut": np.array([cut])}
        return fresh if sizes == "fixed" else shortened(fresh, cut)

    cuts = (0,) if sizes == "fixed" else _CUTS
    return any([compare(call, jitted, functools.partial(arguments, cut)) for cut in cuts])  # noqa: C419


def with_one_kind_of_nonfinite(outcome):
    result = outcome.result
    if isinstance(result, np.complexfloating) and not np.isfinite(result):
        return outcome._replace(result=type(result)(np.nan))
    if isinstance(result, np.ndarray) and result.dtype.kind == "c" and result.flags.writeable:
        result[~np.isfinite(result)] = np.nan
    return outcome


def compare(call, jitted, arguments):
    theirs, ours = observe(jitted.__wrapped__, arguments()), observe(jitted, arguments())
    assert type(ours.error) is type(theirs.error), f"error: {ours.error!r}, not {theirs.error!r}"
    # Even a result in f64 may have been computed in f32, which some functions use for bytes too.
    is_narrow = "f4" in call or any(np.asarray(x).itemsize < 8 for x in theirs.arguments.values())
    is_narrow |= "c8" in call or any(np.result_type(x) == "c8" for x in theirs.arguments.values())
    tolerance = 2e-5 if is_narrow else 1e-12
    if not IS_NUMPY_2 and _OLD_TYPES.search(call) and hasattr(ours.result, "dtype"):
        theirs = theirs._replace(result=theirs.result.astype(ours.result.dtype, copy=False))
    if _PRODUCTS.search(call):
        ours, theirs = map(with_one_kind_of_nonfinite, (ours, theirs))
    compare_values(ours.result, theirs.result, None if _UNDEFINED.search(call) else tolerance)
    # SciPy may leave anything in what it may overwrite, and `power` in `out` when it fails.
    if "overwrite_" not in call and not (theirs.error and call.startswith("np.power")):
        for name, after in theirs.arguments.items():
            assert are_close(*map(np.asarray, (ours.arguments[name], after)), tolerance), (
                f"writes: {name} is {ours.arguments[name].tolist()}, not {after.tolist()}"
            )
    memory = [describe_memory(x.result, x.arguments) for x in (ours, theirs)]
    assert memory[0] == memory[1], f"memory: {memory[0]}, not {memory[1]}"
    assert ours.warnings == theirs.warnings, f"warnings: {ours.warnings}, not {theirs.warnings}"
    return theirs.error is None


def cases(callee, rounds):
    """Each call, and the seed of its operands."""
    for number in range(rounds):
        chance = random.Random(f"{callee.text} {number}")
        for keyword in None, None, *callee.keywords:
            yield sweep_calls.spell(callee, keyword, chance), chance.randrange(1 << 32)


def describe(call, seed):
    arguments = arguments_for(call, seed).items()
    types = [f"{n}: {x.dtype}{x.shape}/{x.strides}" for n, x in arguments if np.ndim(x)]
    types += [f"{n}: {np.asarray(x).dtype} {x}" for n, x in arguments if not np.ndim(x)]
    return f"check({call!r}, {seed}) with {', '.join(types)}"


def main(rounds="40", pattern="", sizes="fixed"):
    counts = collections.Counter()
    for callee in sweep_calls.callees():
        for call, seed in cases(callee, int(rounds) if re.search(pattern, callee.text) else 0):
            try:
                counts["agree" if check(call, seed, sizes) else "are refused by both"] += 1
            except AssertionError as difference:
                counts["differ"] += 1
                print(f"{describe(call, seed)}\n    {difference}")
    print(", ".join([f"{count} calls {verdict}" for verdict, count in counts.items()]))
    return counts["differ"] > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

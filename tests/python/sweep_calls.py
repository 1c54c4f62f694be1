"""Random calls of every function that yolk compiles, as source text, and operands for them."""

import inspect
import operator
import re
from typing import NamedTuple

import numpy as np
import scipy.fft
import scipy.integrate
import scipy.linalg
import scipy.ndimage
import scipy.signal
import scipy.spatial.distance
import scipy.special
import scipy.stats

from yolk._numpy import folds, indexing, methods, ufuncs
from yolk._numpy.scalar_functions import MEANINGS, SCIPY_MEANINGS
from yolk._trace.table import ROWS

NAMES = {"np": np, "scipy": scipy}
# Under `where=`, its own special functions write to the wrong elements, and past their array.
_SCIPY_MISPLACES_WHERE = scipy.__version__.startswith("1.17.")

# A function's leading arguments, with "|" between choices. One that is not listed takes `x`.
# `operands` says what the letters are.
_LEADING = {
    "swapaxes moveaxis": "x, 0, -1 | x, 1, 2",
    "rollaxis expand_dims": "x, 1 | x, -1",
    "split array_split hsplit vsplit dsplit": "x, 2 | x, [1, 3]",
    "broadcast_to": "x, (2, *x.shape) | v, x.shape",
    "sliding_window_view": "x, 2 | x, (2, 2)",
    "as_strided": "x, None, None | x[...], (min((*x.shape, 2)),), x.strides[-1:]",
    "atleast_1d atleast_2d atleast_3d broadcast_arrays block_diag meshgrid": "x | x, v | v, w, c",
    "reshape resize": "x, -1 | x, x.shape[::-1] | x, (2, 2) | x, (1, *x.shape)",
    "concatenate concat stack hstack vstack dstack column_stack": "[x, y] | (x, v) | x | [x]",
    "append vdot inner outer kron cross isclose allclose array_equal": "x, y | x, v | x, c | x, x",
    "block": "[x, y] | [[x], [y]] | [v, c] | x",
    "delete": "x, 1 | x, [0, 2] | x, slice(1, None) | x, i | x, [] | x, v > 0",
    "insert": "x, 1, c | x, -1, v | x, [1], w | x, 0, y",
    "roll": "x, 1 | x, (1, -2) | x, i[0] | x, 0",
    "tile repeat": "x, 2 | x, (2, 1, 1) | x, 1 | x, 0",
    "pad": "x, 1 | x, (0, 2) | x, 0 | x, 5",
    "apply_along_axis": "lambda r: r * 2, 0, x | lambda r: r.sum(), -1, x",
    "gradient": "x | x, c | x, u | x, 2",
    "correlate convolve fftconvolve oaconvolve": "v, w | v, w[:2] | w[:3], v | x, K | v, K[0]",
    # SciPy crashes on an empty operand.
    "convolve2d correlate2d": "np.pad(x, 1), np.pad(K, (0, 1)) | np.pad(K, (0, 1)), np.pad(x, 1)",
    "extract compress": "m, x | v > 0, x | v, x",
    "take": "x, i | x, 1 | x, j | x, m | x, [] | x, i - 9",
    "take_along_axis": "x, j",
    "put_along_axis": "x, j, c, 0 | x, j, y, -1 | x, i, c, None",
    "put": "x, i, c | x, m, 7 | x, i, w | x, 1, w | x, [0, 1], []",
    "fill_diagonal": "x, c | x, w | x, w[:2] | x, y",
    "bincount": "i | j | v",
    "choose": "j, [x, y] | m, (x, c) | i, w | j, [1, 2.5]",
    "unravel_index": "i, (2, 2) | j, 3 | i[0], (3, 1)",
    "ix_": "i, i | i, v",
    "where": "m, x, y | x, c, 1 | m, v, s | m, x | m",
    "clip": "x | x, 0 | x, 0, 2 | x, y, v | x, None, c | x, 2, -1 | c, x, y | x, -300, 300",
    "select": "[m, x > 1], [x, y] | [m], [c] | [m, j], [x, y] | [], []",
    "piecewise": "x, [m, x > 1], [c, lambda r: -r] | x, m, [1, 2] | x, [m], [lambda r: r / 2]",
    "copyto": "x, y | x, c | x, v | x, 300",
    "putmask": "x, m, y | x, m, c | x, j, v",
    "polyval chebval legval": "v, x | x, v | c, v | v, c | v[:1], x",
    "searchsorted": "u, x | v, c | u, s",
    "interp": "x, u, v | c, u, v | x, v, w",
    "solve solve_triangular": "A, v | A, B | A[:2], v | A, x | np.isnan(A) * 1.0, v",
    "cho_solve": "(A, True), v | (A, False), B",
    # What these make of a matrix that is not finite depends on the LAPACK in use.
    "slogdet cholesky cho_factor": "P | P | P[:2] | P - 9 | P * 0 | np.stack([P, P.T])",
    "eigh eigvalsh": "P | P | P[:2] | P * 0 | np.stack([P, P.T])",
    "expm": "P / 8 | P / 8 | P[:2] | P * 0 | np.stack([P, P.T]) / 8",  # SciPy loses digits above.
    "svd svdvals pinv qr": "P | P[:2] | P[:, :2] | P * 0 | np.stack([P, P.T])",
    "lstsq": "P, u | P[:, :2], u | P[:2], u[:2] | P[:, :2], P | P * 0, u | P, u[:2]",
    "quantile": "x, 0.3 | x, [0, 0.5, 1] | x, c | x, np.linspace(0, 1, 6) | x, 1",
    "percentile": "x, 30 | x, [0, 50, 100] | x, c",
    "histogram": "x | x, 3 | x, u | x, [-1, 0, 2.5]",
    "histogram2d": "v, w | v, w, 3 | v, w, (2, u) | x, y",
    "digitize": "x, u | x, u[::-1] | c, u | x, v",
    "fftfreq rfftfreq": "4, c | 5, s | 1, c | 0, c",
    "inv det": "A | A | A[:2] | np.isnan(A) * 1.0 | np.stack([A, A.T])",
    "matrix_power": "A, 3 | A, -1 | A, 0 | A, 1 | x, 2",
    "full": "(2, 3), c | x.shape, x | 4, 7 | (2, 3), s",
    "zeros empty ndarray ones indices": "(2, 3) | 4 | () | (0, 2)",
    "full_like": "x, c | x, 300 | x, v",
    "eye identity tri": "3 | 0",
    "arange": "4 | 1, 9, 3 | 5, 1 | 0, 1, 0.25 | 250, 260",
    "linspace": "c, 2 | s, c | v, w | 0, s",
    "fromfunction": "lambda p, q: p * c + q, (2, 3)",
    "array asarray asanyarray": "x | [x, y] | [c, s] | x.T",
    "uint32 uint64": "np.fmin(abs(x), 9) | j | s > 0",  # Other floats give undefined results.
    "astype": "x, float | x, 'f4' | x, bool | x, x.dtype | x, 'c8' | x, 'f2'",
    "matmul dot vecdot matvec vecmat tensordot": "x, y.T | x, v | v, x | x, y | x, c | A, B",
    "einsum": "'...i,...i', x, y | 'ij->ji', x | 'ii->i', A | 'ij,kj', x, y | '...->...', x"
    " | 'ij,jk,kl->li', x, A, B | 'i...->', x | x, [0, 1], v, [1] | 'ij,ij->ij', x, y",
    "multi_dot": "[x, A, B] | [v, A, w] | [A, v, w] | [x, v] | [x, c] | [A]",
    "cdist": "x, y | x, B.T",
    "can_cast": "x.dtype, y.dtype | x, float",
    "result_type common_type": "x, y | x, s",
    "finfo iinfo": "x.dtype | s",
    "fill": "c | s | v | 300",
}
_LEADING_OF_METHODS = {
    "reshape": "-1 | x.shape[::-1] | 2, -1",
    "transpose": " | 1, 0 | (2, 0, 1) | None",
    "choose": "[x, y] | x, y",
    "compress": "v > 0 | m",
    "item": " | 1 | 0, 1 | (0, 1)",
    "view": " | x.dtype | np.ndarray",
}
# The values that are tried for each keyword.
_VALUES = {
    "axis": "0 | 0 | 1 | -1 | None | (0, 1) | (-1,) | (0, 0) | () | 3 | [0] | 1.0 | True",
    "axes": "None | (1, 0) | 1 | 0 | (2, 0, 1) | ([0], [0])",
    "axis1 axis2 axisa axisb axisc start offset k origin": "0 | 1 | -1 | 2",
    "dtype": "None | float | 'f4' | int | bool | 'u1' | x.dtype | complex | 'f2'",
    "order": "'C' | 'F' | 'K' | 'A' | None | 'f' | 'Z'",
    "casting": "'no' | 'safe' | 'same_kind' | 'unsafe'",
    "signature": "'dd->d' | 'd->d' | (None, None, 'f4')",
    "where": "m | m | True | False | v > 0 | j",
    "initial default left right cval fillvalue nan posinf neginf": "0 | 3 | c | s | None | np.inf",
    "constant_values to_end to_begin prepend append loc scale": "0 | 2.5 | c | s | v | y | (1, 2)",
    "a_min a_max min max": "0 | 1.5 | None | y | s",
    "rtol atol dx discont period": "0.5 | 2 | c | s | v | y | None",
    "n N M num decimals edge_order ndmin ndmax minlength": "0 | 1 | 2 | 3 | 5 | -1 | None | 2.0",
    "ddof correction": "0 | 1 | 9 | 0.5 | None | c | -1",
    "x y b weights mean": "None | y | v | u | c",
    "fweights aweights sorter": "None | i",
    "mode": "'raise' | 'wrap' | 'clip' | 'valid' | 'same' | 'full' | 'edge' | 'reflect'"
    " | 'symmetric' | 'constant' | 'nearest' | 'mirror' | 'complete' | 'r'",
    "norm": "None | 'ortho' | 'forward' | 'backward' | 'other'",
    "s": "None | (2, 3) | (5, 4) | (3,) | (0, 1)",
    "kind": "None | 'stable' | 'quicksort' | 'heapsort'",
    "range": "None | (-1, 2) | (1, 1) | (2, 1) | ((0, 1), (-2, 2))",
    "bins": "1 | 4 | 0 | 'auto'",
    "method": "'auto' | 'direct' | 'fft' | 'linear' | 'lower'",
    "rcond": "None | 0.3 | -1",
    "UPLO": "'L' | 'U' | 'u' | 'X'",
    "workers plan": "None",
    "boundary": "'fill' | 'wrap' | 'symm'",
    "reflect_type": "'even' | 'odd'",
    "side": "'left' | 'right'",
    "ord": "None | 1 | 2 | -1 | 0 | 3 | 0.5 | np.inf | -np.inf | 'fro' | 'nuc'",
    "shape newshape": "None | (2, 3) | 4 | x.shape",
    "strides buffer like": "None",
    "device": "None | 'cpu' | 'gpu'",
    "indexing": "'xy' | 'ij'",
    "trans": "0 | 1 | 2 | 'T'",
    "assume_a": "'gen' | 'pos' | 'sym'",
    "metric": "'euclidean' | 'sqeuclidean' | 'cityblock' | 'cosine'",
}
_SWITCH = "True | True | False | None | 1"
# Keywords that a signature hides, or that a function of NumPy 1 has no signature to show.
_UFUNC_KEYWORDS = "out where casting order dtype subok signature"
_MORE_KEYWORDS = {
    "clip": _UFUNC_KEYWORDS,
    "matmul": "out casting order dtype subok axes",
    "einsum": "dtype order casting",
    "pad": "constant_values reflect_type",
    "cdf sf pdf logpdf": "loc scale",
    "concatenate": "axis out dtype casting",
    "bincount": "weights minlength",
    "unravel_index zeros empty ndarray array asarray asanyarray empty_like": "order",
    "zeros empty ndarray array asarray asanyarray empty_like arange ascontiguousarray": "dtype",
    "array": "copy subok ndmin",
    "empty_like": "subok shape",
    "copyto": "casting where",
    "dot": "out",
    "reduce": "axis dtype out keepdims initial where",
    "accumulate": "axis dtype out",
}
_KEYWORDS_OF_METHODS = {
    "astype": "order casting subok copy",
    "copy flatten": "order",
    "reshape": "order copy",
    "view": "dtype",
    "clip": "min max",
    "all any": "dtype",
}

# Other things that may stand where an operand does.
_DISGUISES = [
    ("x", "x.tolist()"),
    ("x", "(x * 40)"),
    ("x", "np.broadcast_to(v, x.shape)"),
    ("x", "np.ones_like(x)"),
    ("x|v", "c"),
    ("y", "x"),
    ("y|v|w", "[1, 2, 3, 4]"),
    ("y|v|w|c", "2"),
    ("y|v|w|c", "True"),
    ("y|v|w|c", "(c * 1j)"),
]
_SHAPES = [(3, 4), (3, 4), (4, 4), (4, 3), (2, 3, 4), (4,), (5,), (9, 12), (), (1,), (1, 4)]
_EMPTY_SHAPES = [(0,), (0, 3), (3, 0)]
_DTYPES = [
    "f8",
    "f8",
    "f8",
    "f4",
    "f4",
    "i8",
    "i4",
    "u1",
    "i1",
    "u8",
    "c16",
    "c16",
    "c8",
    "f2",
    "?",
]


class Callee(NamedTuple):
    """What is called, and how."""

    text: str
    leading: list[str]
    positional: list[str]  # The parameters that may be given by position.
    keywords: list[str]


def _entries(table, name):
    return [entry for names, entry in table.items() if name in names.split()]


def _choices(table, name, default):
    return [choice.strip() for choice in [*_entries(table, name), default][0].split("|")]


def _callee(text, real, leading, more=()):
    name = text.rpartition(".")[2]
    try:
        parameters = list(inspect.signature(real).parameters.values())
    except ValueError:
        parameters = []
    optional = [p.name for p in parameters if p.default is not p.empty and p.kind]
    keywords = optional + " ".join([*_entries(_MORE_KEYWORDS, name), *more]).split()
    positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    return Callee(text, leading, positional, list(dict.fromkeys(keywords)))


def _find(text):
    package, _, rest = text.partition(".")
    try:
        return operator.attrgetter(rest)(NAMES[package])
    except AttributeError:
        return None


def callees():
    """All that yolk compiles and that these versions of NumPy and SciPy have."""
    for row in ROWS:
        text = row if row.startswith("scipy.") else f"np.{row}"
        if (real := _find(text)) is not None:
            yield _callee(text, real, _choices(_LEADING, row.rpartition(".")[2], "x | x | x | s"))
    for text in [f"np.{n}" for n in MEANINGS] + [f"scipy.special.{n}" for n in SCIPY_MEANINGS]:
        unary = _find(text).nin == 1
        leading = ["x", "x", "s"] if unary else ["x, y", "x, y", "x, v", "x, c", "3, x", "s, x"]
        yield Callee(text, leading, [], _UFUNC_KEYWORDS.split())
    yield Callee("np.subtract.outer", ["x, v", "v, y", "c, x"], [], _UFUNC_KEYWORDS.split())
    for ufunc in *ufuncs.FOLDS, *folds.SCANS:
        for method in "reduce", "accumulate":
            keywords = _MORE_KEYWORDS[method].split()
            yield Callee(f"np.{ufunc.__name__}.{method}", ["x"], ["array", *keywords], keywords)
    for ufunc in indexing.SCATTERS:
        leading = ["x, i, c", "x, m, 1", "x, 0, v", "x, (i, 1), s", "x, i, 300", "x, i"]
        yield Callee(f"np.{ufunc.__name__}.at", leading, [], [])
    yield from _methods()


def _methods():
    for name in *methods.AS_FUNCTIONS, *methods.METHODS:
        if name in methods.NOT_COMPILED or not hasattr(np.ndarray, name):
            continue
        if name in methods.AS_FUNCTIONS and name not in ROWS:
            continue
        owner = {"searchsorted": "u", "choose": "j"}.get(name, "x")
        as_function = [c.removeprefix(owner).lstrip(", ") for c in _choices(_LEADING, name, "")]
        leading = _choices(_LEADING_OF_METHODS, name, "|".join(as_function))
        more = _entries(_KEYWORDS_OF_METHODS, name)
        callee = _callee(f"{owner}.{name}", getattr(np, name, lambda: None), leading, more)
        yield callee._replace(positional=callee.positional[1:])


def spell(callee, keyword, random):
    """A call that has `keyword`, unless that is None, and perhaps some others."""
    leading = random.choice(callee.leading)
    count = len(_arguments_of(leading))
    free = [name for name in callee.keywords if name not in callee.positional[:count]]
    if callee.text.startswith("scipy.special") and _SCIPY_MISPLACES_WHERE:
        free = [name for name in free if name != "where"]
    chosen = [name for name in free if name == keyword or random.random() < 0.8 / len(free)]
    if "where" in chosen and "casting" in free and "out" not in chosen:
        chosen.append("out")  # What is not written would be undefined.
    if random.random() < 0.2:
        letter, other = random.choice(_DISGUISES)
        leading = re.sub(rf"(?<![\w.'])({letter})(?![\w.[])", other, leading, count=1)
    words = [leading] if leading else []
    by_position = callee.positional[count:] if random.random() < 0.25 else []
    for name in by_position:
        if name not in free or "overwrite" in name or not set(chosen) & set(by_position):
            break
        words.append(_value(name, random) if name in chosen or name != "out" else "None")
        chosen = [other for other in chosen if other != name]
    words += [f"{name}={_value(name, random)}" for name in chosen]
    return f"{callee.text}({', '.join(words)})"


def _arguments_of(text):
    while (flat := re.sub(r"\([^()]*\)|\[[^][]*\]|'[^']*'|lambda[^:]*:", "", text)) != text:
        text = flat
    return text.split(",") if text else []


def _value(name, random):
    return "o" if name in ("out", "output") else random.choice(_choices(_VALUES, name, _SWITCH))


def laid_out(array, layout):
    """A copy that is row-major, column-major, turned, reversed, or has gaps."""
    if layout == "turned" and array.ndim:
        return np.moveaxis(np.moveaxis(array, 0, -1).copy(), -1, 0)
    if layout == "reversed" and array.ndim:
        return array[::-1].copy("F")[::-1]
    if layout == "spaced" and array.ndim:
        return np.repeat(array, 2, -1)[..., ::2]
    return array.copy("F" if layout == "F" else "C")


def operands(seed, has_odd_booleans):
    """The same for the same seed. Their elements are quarters, so that most sums are exact.

    An odd boolean is a byte that is neither 0 nor 1.
    """
    rng = np.random.default_rng(seed)
    shapes = _EMPTY_SHAPES if rng.random() < 0.12 else _SHAPES
    shape = shapes[rng.integers(len(shapes))]
    n, usual = shape[-1] if shape else 1, rng.choice(_DTYPES)
    is_awkward = rng.random() < 0.4

    def made(array, dtype=None):
        dtype = np.dtype(dtype or (usual if rng.random() < 0.6 else rng.choice(_DTYPES)))
        array = np.array(np.abs(array) if dtype.kind == "u" else array).astype(dtype)
        if dtype.kind == "c":
            array.imag = quarters(*array.shape) * (rng.random(array.shape) < 0.8)
        if is_awkward and dtype.kind in "fc" and rng.random() < 0.6:
            odd = rng.choice([np.nan, np.inf, -np.inf], array.shape)
            array = np.where(rng.random(array.shape) < 0.2, odd, array).astype(dtype)
        if is_awkward and has_odd_booleans and dtype.kind == "b":
            array.view("u1")[...] *= np.uint8(254)
        return laid_out(
            array, rng.choice(["C", "C", "C", "F", "F", "turned", "reversed", "spaced"])
        )

    def quarters(*shape):
        return rng.integers(-12, 13, shape) / 4

    square = quarters(n, n)
    # SciPy crashes on some matrices of booleans.
    definite = made(np.abs(square + square.T) + 7 * n * np.eye(n), rng.choice(_DTYPES[:-1]))
    return {
        "x": made(quarters(*shape)),
        "y": made(quarters(*shape)),
        "m": made(rng.random(shape) < 0.5, bool),
        "j": made(rng.integers(0, 2, shape), int),
        "v": made(quarters(n)),
        "w": made(quarters(n)),
        "u": made(np.arange(n) * 2 + rng.integers(0, 2, n)),  # Ascending.
        "i": made(rng.permutation(3), rng.choice(["i8", "i4", "u1"])),
        "A": definite,
        "P": np.nan_to_num(definite, posinf=0, neginf=0),
        "B": made(quarters(n, 2)),
        "K": made(quarters(2, 3)),
        "s": made(quarters())[()],
        "c": float(rng.choice([0.75, 2.0, -1.5])),
    }

"""How NumPy source spells each operation of the IR."""

import string
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from yolk._call import memory
from yolk._trace.layout import Dims
from yolk._trace.results import spelling_of

# Python's levels of precedence.
COMPARISON, OR, XOR, AND, SHIFT, SUM, PRODUCT, PREFIX, ATOM = range(9)


class Phrase(NamedTuple):
    text: str
    precedence: int = ATOM

    def at(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"

    def __str__(self) -> str:
        return self.text


class Value(NamedTuple):
    phrase: Phrase
    shape: Dims
    dtype: memory.DType
    # A shorter phrase that will do beside others that give it its shape and type, and its shape.
    brief: tuple[Phrase, Dims | None] | None = None

    @property
    def atom(self) -> str:
        return self.phrase.at(ATOM)

    def __str__(self) -> str:
        return self.phrase.text


# By the operation's name. Each takes the result, the operands and then the operation's fields.
SPELLINGS: dict[str, Callable[..., Phrase | str]] = {}
# Statements that change an array, which holds the first operand. They take its name first.
WRITES: dict[str, Callable[..., str]] = {}
# The operations whose spelling may give a view of the operand.
VIEWS = ("transpose", "reshape", "broadcast", "slice", "diagonal", "restride", "keep")

_OPERATORS = {
    **{"+": ("+", SUM), "-": ("-", SUM), "*": ("*", PRODUCT), "/": ("/", PRODUCT)},
    **{"floor_divide": ("//", PRODUCT), "mod": ("%", PRODUCT), "bitwise_and": ("&", AND)},
    **{"bitwise_or": ("|", OR), "bitwise_xor": ("^", XOR), "left_shift": ("<<", SHIFT)},
    **{"right_shift": (">>", SHIFT), "less": ("<", COMPARISON), "equal": ("==", COMPARISON)},
    **{"less_equal": ("<=", COMPARISON), "not_equal": ("!=", COMPARISON)},
}
_UFUNCS = {
    **{"+": "add", "-": "subtract", "*": "multiply", "pow": "power", "integer_power": "power"},
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
}
_FOLDS = ("sum", "prod", "max", "min", "all", "any")


def spells(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        SPELLINGS.update(dict.fromkeys(names, function))
        return function

    return register


def spell(name: str, result: Value, operands: list[Value], fields: tuple[Any, ...]) -> Value:
    """`result`, with its phrase."""
    if name == "constant":
        return _constant(result, *fields)
    if name == "broadcast":
        return _broadcast(result, operands[0], fields[1])
    phrase = SPELLINGS.get(name, _map)(result, operands, *fields)
    return result._replace(phrase=phrase if isinstance(phrase, Phrase) else Phrase(phrase))


def ufunc_of(function: str) -> str:
    if function in ("erf", "erfc"):
        return f"scipy.special.{function}"
    return f"np.{_UFUNCS.get(function, function)}"


def _type(dtype: memory.DType) -> str:
    return "np.bool_" if dtype.kind == "b" else f"np.{dtype.name}"


def _constant(result: Value, data: bytes) -> Value:
    array = np.frombuffer(data, result.dtype).reshape(result.shape)
    if array.ndim:
        listed = spelling_of(array.ravel().tolist())
        shaped = f".reshape{array.shape}" * (array.ndim > 1)
        return result._replace(phrase=Phrase(f"np.array({listed}, {_type(array.dtype)}){shaped}"))
    number = spelling_of(array.item())
    brief = Phrase(number, PREFIX if number[0] == "-" else ATOM), None
    return result._replace(phrase=Phrase(f"{_type(array.dtype)}({number})"), brief=brief)


def _broadcast(result: Value, x: Value, kept: Dims) -> Value:
    axes = range(min(kept, default=len(result.shape)), len(result.shape))
    shape = tuple([result.shape[axis] if axis in kept else 1 for axis in axes])
    key = ", ".join([":" if axis in kept else "None" for axis in axes])
    phrase = Phrase(f"{x.atom}[{key}]") if shape != x.shape else x.phrase
    brief = x.brief if not x.shape and x.brief else (phrase, shape)
    return result._replace(phrase=Phrase(f"np.broadcast_to({phrase}, {result.shape})"), brief=brief)


def _abridged(result: Value, operands: list[Value], first_typed: int) -> list[Phrase]:
    """Leaves out the broadcasts and the types that NumPy would work out anyway."""
    briefs = [x.brief or (x.phrase, x.shape) for x in operands]
    shape = np.broadcast_shapes(*[shape or () for _, shape in briefs])
    # NumPy 1 would take the type from the value of a scalar.
    if shape != result.shape or not any(shape for _, shape in briefs[first_typed:]):
        briefs[first_typed] = operands[first_typed].phrase, None
        if not result.shape:
            return [x.phrase for x in operands]
    return [phrase for phrase, _ in briefs]


def _map(result: Value, operands: list[Value], function: str) -> Phrase | str:
    phrases = _abridged(result, operands, int(function == "where"))
    if function in _OPERATORS:
        symbol, level = _OPERATORS[function]
        left = phrases[0].at(level + (level == COMPARISON))
        return Phrase(f"{left} {symbol} {phrases[1].at(level + 1)}", level)
    if function in ("neg", "invert"):
        return Phrase({"neg": "-", "invert": "~"}[function] + phrases[0].at(PREFIX), PREFIX)
    if function in memory.DTYPES:
        return f"{operands[0].atom}.astype({_type(result.dtype)})"
    return f"{ufunc_of(function)}({', '.join(map(str, phrases))})"


@spells("keep")
def _keep(_: Value, operands: list[Value], *__: Any) -> Phrase:
    return operands[0].phrase


@spells("arange")
def _arange(_: Value, __: list[Value], count: int) -> str:
    return f"np.arange({count})"


@spells("transpose")
def _transpose(_: Value, operands: list[Value], order: Dims) -> str:
    return operands[0].atom + (".T" if order == (1, 0) else f".transpose({order})")


@spells("reshape")
def _reshape(_: Value, operands: list[Value], shape: Dims) -> str:
    return f"{operands[0].atom}.reshape({', '.join(map(str, shape)) or '()'})"


def _key(whole: Dims, start: Dims, step: Dims, shape: Dims) -> str:
    parts = []
    for n, first, by, count in zip(whole, start, step, shape, strict=True):
        stop = first + (count - 1) * by + (1 if by > 0 else -1) if count else first
        bounds = f"{first if first or by < 0 else ''}:{stop if 0 <= stop < n else ''}"
        parts.append(bounds + f":{by}" * (by != 1))
    return ", ".join(parts) or "..."


@spells("slice")
def _slice(_: Value, operands: list[Value], *fields: Dims) -> str:
    return f"{operands[0].atom}[{_key(operands[0].shape, *fields)}]"


@spells("diagonal")
def _diagonal(result: Value, operands: list[Value], first: int, second: int) -> str:
    text = f"{operands[0].atom}.diagonal(0, {first}, {second})"
    return text if first == len(result.shape) - 1 else f"np.moveaxis({text}, -1, {first})"


@spells("restride")
def _restride(result: Value, operands: list[Value], shape: Dims, strides: Dims, offset: int) -> str:
    in_bytes = tuple([stride * result.dtype.itemsize for stride in strides])
    memory = f"np.ravel({operands[0]})[{offset}:]"
    return f"np.lib.stride_tricks.as_strided({memory}, {shape}, {in_bytes})"


def _exact_type(result: Value) -> str:
    """NumPy would add up small integers in a wider type."""
    return f", dtype={_type(result.dtype)}" * (result.dtype.kind in "iu")


@spells(*_FOLDS)
def _reduce(result: Value, operands: list[Value], function: str, axes: Dims) -> str:
    method = {"+": "sum", "*": "prod", "bitwise_and": "all", "bitwise_or": "any"}.get(function)
    axis = axes[0] if len(axes) == 1 else axes
    if method is None:
        return f"{operands[0].atom}.{function[:3]}({axis})"
    return f"{operands[0].atom}.{method}({axis}{_exact_type(result)})"


@spells("scan")
def _scan(result: Value, operands: list[Value], function: str, axis: int) -> str:
    return f"{ufunc_of(function)}.accumulate({operands[0]}, {axis}{_exact_type(result)})"


@spells("argmax", "argmin")
def _arg_reduce(_: Value, operands: list[Value], function: str, axis: int) -> str:
    return f"{operands[0].atom}.arg{function[:3]}({axis})"


@spells("contract")
def _contract(_: Value, operands: list[Value], lhs: Dims, rhs: Dims, rank: int) -> Phrase | str:
    if max(len(lhs), len(rhs)) <= 2 and set(lhs) & set(rhs) == {rank}:
        sides = list(zip(operands, (lhs, rhs), strict=True))
        (x, left), (y, right) = sides[::-1] if rank == 2 and 0 in rhs else sides
        first = x.phrase.at(PRODUCT) if left[-1] == rank else f"{x.atom}.T"
        second = y.phrase.at(PREFIX) if right[0] == rank else f"{y.atom}.T"
        return Phrase(f"{first} @ {second}", PRODUCT)
    words = ["".join([string.ascii_letters[i] for i in axes]) for axes in (lhs, rhs, range(rank))]
    return 'np.einsum("{},{}->{}", {}, {}, optimize=True)'.format(*words, *operands)


@spells("join")
def _join(_: Value, operands: list[Value], axis: int) -> str:
    return f"np.concatenate([{operands[0]}, {operands[1]}], {axis})"


@spells("pad")
def _pad(_: Value, operands: list[Value], before: Dims, after: Dims) -> str:
    widths = list(zip(before, after, strict=True))
    return f"np.pad({operands[0]}, {widths}, constant_values={operands[1]})"


@spells("take")
def _take(_: Value, operands: list[Value], axis: int) -> str:
    return f"np.take({operands[0]}, {operands[1]}, {axis})"


@spells("wrap_indices")
def _wrap_indices(_: Value, operands: list[Value], shape: Dims, axis: int) -> str:
    return f"np.arange({shape[axis]})[{operands[0]}]"


@spells("diag")
def _diag(result: Value, operands: list[Value]) -> str:
    if len(result.shape) == 2:
        return f"np.diag({operands[0]})"
    zero = f"{_type(result.dtype)}(0)"
    return (
        f"np.where(np.eye({result.shape[-1]}, dtype=bool), {operands[0].atom}[..., None], {zero})"
    )


@spells("tril", "triu")
def _triangle(_: Value, operands: list[Value], is_upper: bool, offset: int) -> str:
    return f"np.{'triu' if is_upper else 'tril'}({operands[0]}, {offset})"


def _update(name: str, operands: list[Value], start: Dims, step: Dims) -> str:
    whole, part = operands
    source = part.brief[0] if part.brief else part.phrase
    return f"{name}[{_key(whole.shape, start, step, part.shape)}] = {source}"


def _scatter(name: str, operands: list[Value], function: str, axis: int) -> str:
    key = ":, " * axis + str(operands[1])
    if function == "second":
        return f"{name}[{key}] = {operands[2]}"
    return f"{ufunc_of(function)}.at({name}, np.s_[{key}], {operands[2]})"


WRITES.update(update=_update, scatter=_scatter)

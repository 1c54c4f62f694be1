"""What every stand-in for a number or an array has: operators, and NumPy's protocols."""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from yolk._trace.table import Declined, Handlers
from yolk._trace.trace import ARRAYS, KNOWN, active, current, refuse

# Python's operators, and the ufuncs that they stand for.
ARITHMETIC: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
    "floordiv": np.floor_divide,
    "mod": np.remainder,
    "divmod": np.divmod,
    "pow": np.power,
    "matmul": np.matmul,
    "lshift": np.left_shift,
    "rshift": np.right_shift,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
COMPARISONS: dict[str, np.ufunc] = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
UNARY: dict[str, np.ufunc] = {
    "neg": np.negative,
    "pos": np.positive,
    "abs": np.absolute,
    "invert": np.invert,
}


if TYPE_CHECKING:  # To a type checker too, it passes for whatever NumPy takes.
    _Anything = Any
else:
    _Anything = object


class Traced(_Anything):  # type: ignore[misc]
    """`isinstance` takes one for the real thing, so test for this class first."""

    __array_priority__ = 1000.0

    @property
    def level(self) -> int:
        raise NotImplementedError

    def real_value(self) -> Any:
        """Requires a level below ARRAYS. The floats that it depends on become fixed."""
        raise NotImplementedError

    def snapshot(self) -> "Traced":
        """What it is now, out of reach of later writes."""
        return self

    def operate(self, ufunc: np.ufunc, *operands: Any) -> Any:
        """Apply the Python operator that goes with `ufunc`."""
        return Handlers.ufunc(ufunc, "operator", operands, {})

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return Handlers.ufunc(ufunc, method, inputs, kwargs)

    def __array_function__(self, function: Any, _: Any, args: Any, kwargs: Any) -> Any:
        return Handlers.function(function, args, kwargs)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray[Any, Any]:
        if self.level >= ARRAYS:
            self.escape()
        # Writes to it would be lost.
        array = np.array(self.real_value(), dtype)
        array.flags.writeable = bool(copy)
        return array

    def __bool__(self) -> bool:
        if self.level < ARRAYS:
            return bool(self.real_value())
        if look := current().look:
            return bool(look(operator.truth, self))
        refuse_branch()

    def __index__(self) -> int:
        if self.level >= ARRAYS:
            refuse(
                "Python needs an integer that depends on an array's value",
                "work that integer out before the call",
                value=getattr(self, "value", None),
            )
        return operator.index(self.real_value())

    def __int__(self) -> int:
        return int(self._looked_at())

    def __float__(self) -> float:
        return float(self._looked_at())

    def __complex__(self) -> complex:
        return complex(self._looked_at())

    def __format__(self, specification: str) -> str:
        return self._text(format, specification)

    def __str__(self) -> str:
        return self._text(str)

    def __repr__(self) -> str:
        return self._text(repr)

    def __reduce_ex__(self, _: Any) -> NoReturn:
        self.escape()

    def escape(self) -> NoReturn:
        raise Declined("it hands a traced value to code that needs the real one")

    def _looked_at(self) -> Any:
        return self.escape() if self.level >= ARRAYS else self.real_value()

    def _text(self, show: Callable[..., str], *arguments: Any) -> str:
        if (trace := active()) is None:
            return "<a traced value>"
        if self.level == KNOWN:
            return show(self.real_value(), *arguments)
        return str(trace.look(show, self, *arguments)) if trace.look else self.escape()


class Facet:
    """Stands for `x.flat` or `x.flags`: an attribute of an array that is an object of its own."""

    attribute: str
    array: Any

    def __init__(self, array: Any) -> None:
        vars(self)["array"] = array


def refuse_branch() -> NoReturn:
    refuse(
        "a branch on an array's value cannot be compiled here",
        "choose with np.where, or compile the step and decide outside it",
    )


def _define_operators() -> None:
    def forward(ufunc: np.ufunc) -> Callable[..., Any]:
        return lambda self, *other: self.operate(ufunc, self, *other)

    def backward(ufunc: np.ufunc) -> Callable[..., Any]:
        return lambda self, other: self.operate(ufunc, other, self)

    for name, ufunc in (ARITHMETIC | COMPARISONS | UNARY).items():
        setattr(Traced, f"__{name}__", forward(ufunc))
    for name, ufunc in ARITHMETIC.items():
        setattr(Traced, f"__r{name}__", backward(ufunc))


_define_operators()


def is_real(value: object, kind: Any) -> bool:
    """`isinstance`, which no stand-in fools."""
    return issubclass(type(value), kind)


def read_only(operand: Any) -> Any:
    """So that a function that writes to it fails, where its write would otherwise be lost."""
    if is_real(operand, np.ndarray):
        operand = operand.view()
        operand.flags.writeable = False
    return operand


def leaves(tree: Any) -> list[Any]:
    """What nested tuples, lists, dicts and slices hold."""
    found, pending = [], [tree]
    while pending:
        node = pending.pop()
        if is_real(node, (tuple, list)):
            pending += reversed(node)
        elif type(node) is dict:
            pending += reversed(node.values())
        elif type(node) is slice:
            pending += node.step, node.stop, node.start
        else:
            found.append(node)
    return found


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    """The same nesting, over what `function` makes of each of the `leaves`, in their order."""
    kind = type(tree)
    if kind is list or kind is tuple:
        return kind([map_leaves(function, node) for node in tree])
    if issubclass(kind, tuple) and hasattr(kind, "_make"):
        return kind._make([map_leaves(function, node) for node in tree])
    if kind is dict:
        return {key: map_leaves(function, node) for key, node in tree.items()}
    if kind is slice:
        return slice(*map_leaves(function, (tree.start, tree.stop, tree.step)))
    return function(tree)


def any_traced(tree: Any) -> bool:
    return any(is_real(leaf, Traced) for leaf in leaves(tree))

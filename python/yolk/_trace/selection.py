"""A stand-in for `x[mask]`, whose length only the call knows."""

from collections.abc import Sequence
from typing import Any, Literal, NoReturn

import numpy as np

from yolk._call.steps import Step
from yolk._trace.array import Array, DType, as_array, define_in_place_operators
from yolk._trace.table import Handlers
from yolk._trace.trace import ARRAYS, refuse
from yolk._trace.traced import Traced

Order = Literal["C", "F"] | None


class Selection(Traced):
    """It keeps every element, selected or not. Whatever reduces or writes it looks at the mask."""

    # If it is `np.nonzero(mask)[axis]`, the mask and the axis.
    coordinate: tuple[Array, int] | None = None
    step: Step | None = None  # Yields the real array, once a host call has been given that.

    def __init__(self, full: Array, axis: int, mask: Array, order: Order = None) -> None:
        self.full = full
        self.axis = axis
        self.mask = mask  # A vector as long as that axis, which nothing writes to.
        self.order = order  # In memory. None is the order that indexing by a mask gives.

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ndarray

    @property
    def level(self) -> int:
        return max(self.full.level, self.mask.level, ARRAYS)

    @property
    def dtype(self) -> DType:
        return self.full.dtype

    @property
    def ndim(self) -> int:
        return self.full.ndim

    @property
    def count(self) -> Any:
        """How many the mask selects."""
        return self.mask.sum().item()

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple([self.count if i == self.axis else n for i, n in enumerate(self.full.shape)])

    @property
    def size(self) -> Any:
        return self.count * (self.full.size // max(self.mask.size, 1))

    @property
    def spread_mask(self) -> Any:
        """The mask, to broadcast against `full`."""
        return self.mask.reshape((-1,) + (1,) * (self.ndim - 1 - self.axis))

    def like(self, full: Any, axis: int | None = None) -> "Selection":
        """Under the same mask. By default its axis is as far from the last as here."""
        axis = self.axis + full.ndim - self.ndim if axis is None else axis
        return Selection(as_array(full), axis, self.mask, self.order)

    def snapshot(self) -> "Selection":
        return self.like(self.full.snapshot())

    def refuse_length(self) -> NoReturn:
        refuse(
            "the length of what a mask selects depends on an array's values",
            "reduce it, write it back under the same mask, or use np.where(mask, x, y)",
        )

    def __getitem__(self, key: Any) -> Any:
        return Handlers.get_item(self, key)

    def __setitem__(self, key: Any, source: Any) -> None:
        Handlers.set_item(self, key, source)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'ndarray' object has no attribute {name!r}")
        return Handlers.method(self, name)

    def __len__(self) -> int:
        return self.full.shape[0] if self.axis else self.refuse_length()

    def __iter__(self) -> Any:
        return map(self.__getitem__, range(len(self)))

    __hash__ = None  # type: ignore[assignment]


define_in_place_operators(Selection)


def unmasked(operands: Sequence[Any]) -> tuple[list[Any], Selection | None]:
    """Operands that broadcast together, with each selection whole; and one of the selections."""
    model = next((x for x in operands if type(x) is Selection), None)
    if model is None:
        return list(operands), None
    return [unmasked_like(model, x) for x in operands], model


def unmasked_like(model: Selection, operand: Any) -> Any:
    """`operand`, to broadcast against all the elements of `model`."""
    from_end = model.axis - model.ndim
    if type(operand) is Selection:
        if operand.mask.value != model.mask.value or operand.axis - operand.ndim != from_end:
            model.refuse_length()
        return operand.full
    shape = np.shape(operand)
    if len(shape) >= -from_end and shape[from_end] != 1:
        model.refuse_length()
    return operand


def as_operand(source: Any) -> Any:
    """`as_array`, which lets a selection be."""
    return source if type(source) is Selection else as_array(source)

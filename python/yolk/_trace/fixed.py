"""The plain values that are fixed in the code."""

import enum
import fractions
import pathlib
import re
from types import EllipsisType, NoneType

import numpy as np

# They cannot change, and equal ones of one class do the same.
IMMUTABLE = (
    *(NoneType, EllipsisType, int, str, bytes, range, frozenset, enum.Enum, np.dtype, np.integer),
    *(np.bool_, np.datetime64, np.timedelta64, fractions.Fraction, pathlib.PurePath, re.Pattern),
)
# Fixed in the code too, but they may be equal and still differ, as in the sign of a zero.
INEXACT = (float, complex, np.inexact)


def is_fixed(value: object) -> bool:
    if type(value) is tuple:
        return all(map(is_fixed, value))
    return issubclass(type(value), IMMUTABLE + INEXACT)

"""Keeps what yolk tries out while tracing from warning the user."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np


class _ThisThread:
    """As the pattern of a warnings filter, it matches all that this thread raises."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def match(self, _: str) -> bool:
        return threading.get_ident() == self._thread


@contextmanager
def silence(action: str, floats: Any = "ignore") -> Iterator[None]:
    """Ignore warnings, or raise them. `warnings.catch_warnings` would do so in every thread."""
    filters: Any = warnings.filters
    filters.insert(0, entry := (action, _ThisThread(), Warning, None, 0))
    try:
        with np.errstate(all=floats):
            yield
    finally:
        with suppress(ValueError):
            filters.remove(entry)

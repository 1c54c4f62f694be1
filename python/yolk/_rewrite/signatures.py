"""A function's parameters."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

_OPTIONS: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    import annotationlib

    # By default it would evaluate the annotations, whose names may be for type checkers alone.
    _OPTIONS["annotation_format"] = annotationlib.Format.STRING


def signature_of(function: Callable[..., Any]) -> inspect.Signature | None:
    try:
        return inspect.signature(function, **_OPTIONS)
    except (TypeError, ValueError):
        return None

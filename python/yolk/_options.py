"""The keywords that `yolk.compile` and `yolk.jit` share."""

import os
from typing import Literal, TypedDict

from yolk import _native


class Options(TypedDict, total=False):
    """They mean what they do on the command line."""

    math: Literal["strict", "checked", "fast"] | None
    strict: bool
    optimizer: Literal["egraph", "greedy", "none"]
    extract: Literal["heuristic", "exact"]
    library: Literal["blas", "dnnl", "none"]
    threads: int | None
    rules: str | os.PathLike[str] | None
    cache: bool


def parse(options: Options) -> _native.Options:
    words = []
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if name == "strict" and not value:
            continue
        if name in ("strict", "cache"):
            value = "true" if value else "false"
        if value is not None:
            text = os.fsdecode(value) if isinstance(value, os.PathLike | bytes) else value
            words.append(os.fsencode(f"{name}={text}"))
        if words and b"\0" in words[-1]:
            raise ValueError(f"embedded null byte in {name!r}")
    return _native.parse_options(words)

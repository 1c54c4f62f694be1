"""The keywords that `yolk.compile` and `yolk.jit` share."""

import os
from typing import Literal, TypedDict

from yolk import _native


class Options(TypedDict, total=False):
    """For type checkers alone. At run time, driver/option_table.cc says what there is."""

    math: Literal["strict", "checked", "fast"] | None
    strict: bool
    optimizer: Literal["egraph", "greedy", "solvers", "none"]
    extract: Literal["heuristic", "exact"]
    library: Literal["blas", "dnnl", "none"]
    engine: Literal["jit", "interp"]
    threads: int | None
    unroll: int | None
    symbolic: bool
    rules: str | os.PathLike[str] | None
    tune: bool
    cache: bool


_IS_SWITCH = {name: is_switch for name, _, is_switch in _native.list_options()}


def parse(options: Options) -> _native.Options:
    words = []
    for name, value in options.items():
        if name not in _IS_SWITCH:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if _IS_SWITCH[name]:
            value = "true" if value else "false"
        if value is not None:
            text = os.fsdecode(value) if isinstance(value, os.PathLike | bytes) else value
            words.append(os.fsencode(f"{name}={text}"))
        if words and b"\0" in words[-1]:
            raise ValueError(f"embedded null byte in {name!r}")
    return _native.parse_options(words)

"""Whose code a function is, and which line of the user's is running."""

import os
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, NamedTuple

_STANDARD_LIBRARY = os.path.dirname(os.__file__)  # noqa: PTH120
_MAX_FRAMES = 32


class Place(NamedTuple):
    file: str
    line: int

    @staticmethod
    def of(code: CodeType) -> "Place":
        return Place(code.co_filename, code.co_firstlineno)

    @staticmethod
    def at(frame: FrameType) -> "Place":
        return Place(frame.f_code.co_filename, frame.f_lineno)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def package_of(module_name: object) -> str:
    """The package of a module of NumPy, SciPy, yolk or the standard library. Otherwise ""."""
    package = str(module_name).partition(".")[0]
    if package in ("numpy", "scipy", "yolk"):
        return package
    if package not in sys.stdlib_module_names or package not in sys.modules:
        return ""
    # The user's module may have the name of a standard one.
    file = getattr(sys.modules[package], "__file__", None) or _STANDARD_LIBRARY
    return package if file.startswith(_STANDARD_LIBRARY) else ""


def installed_package(module_name: object) -> str:
    """The top package of a module that a package manager has installed. Otherwise ""."""
    package = str(module_name).partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return package if "site-packages" in file or "dist-packages" in file else ""


def run_traced(function: Callable[[], Any]) -> Any:
    """Call `function`. Frames outside this one are no part of the trace."""
    return function()


def user_frames() -> list[FrameType]:
    """Those inside the trace, innermost first."""
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code is not run_traced.__code__:
        if not package_of(frame.f_globals.get("__name__")):
            frames.append(frame)
        frame = frame.f_back
    return frames if frame else []


def frames_outside() -> list[FrameType]:
    """Those that led to this call of a compiled function, innermost first."""
    frames: list[FrameType] = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and len(frames) < _MAX_FRAMES:
        if frame.f_code is run_traced.__code__:
            frames.clear()
        elif package_of(frame.f_globals.get("__name__")) != "yolk":
            frames.append(frame)
        frame = frame.f_back
    return frames

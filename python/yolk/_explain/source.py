"""A traced call, with its programs optimized, as the source of a NumPy function."""

import inspect
import itertools
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from yolk import _native
from yolk._call.steps import Script, Step
from yolk._trace.fixed import is_fixed
from yolk._trace.results import spelling_of


def signature_of(function: Callable[..., Any]) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        return None


class _Verbatim(str):
    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def _heading(function: Callable[..., Any]) -> str:
    name = getattr(function, "__name__", "")
    parameters = []
    for parameter in getattr(signature_of(function), "parameters", {}).values():
        default = parameter.default
        if default is not parameter.empty:
            default = _Verbatim(spelling_of(default) if is_fixed(default) else "...")
        parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    listed = inspect.Signature(parameters) if signature_of(function) else "(*args)"
    return f"def {name if name.isidentifier() else 'function'}{listed}:"


class _Writer:
    def __init__(self, script: Script, heading: str, options: _native.Options) -> None:
        guards, self._work, self._effects = script.phases()
        self._options = options
        self._taken = set(re.findall(r"\w+", " ".join([heading, *map(str, guards)])))
        self._texts = {step: str(step) for step in (script.args, script.kwargs, *guards)}
        self._names = (name for i in itertools.count(1) if (name := f"t{i}") not in self._taken)
        self._uses = Counter([x for step in self._work + self._effects for x in step.operands])
        self._script = script
        self.notices: set[str] = set()
        self.lines: list[str] = []

    def write(self) -> None:
        script, listed = self._script, {*self._script.work, *self._script.effects}
        for step in self._work + self._effects:
            if step.opcode == "run":
                self._write_program(step)
            elif step.opcode != "empty" and step.spelling:
                text = step.spelling.format(*map(self._text_of, step.operands))
                if step in script.effects or (step in listed and not self._uses[step]):
                    self.lines.append(text)
                else:
                    is_shared = step.opcode == "call" and (step in listed or self._uses[step] > 1)
                    self._texts[step] = self._assign(text) if is_shared else text
        if (result := self._text_of(script.result)) != "None" or not self.lines:
            self.lines.append(f"return {result}")

    def _text_of(self, step: Step) -> str:
        if not (text := self._texts.get(step)):
            raise _native.Error("the function makes an object that source text cannot spell")
        return text

    def _assign(self, text: str) -> str:
        self.lines.append(f"{(name := next(self._names))} = {text}")
        self._taken.add(name)
        return name

    def _write_program(self, run: Step) -> None:
        written, offsets = run.detail
        program, notice = written.optimize(self._options)
        self.notices |= {notice} - {""}
        inputs = [self._text_of(step) for step in run.operands[: len(offsets)]]
        lines, outputs = program.numpy(inputs, list(self._taken))
        self.lines += lines
        self._taken.update([line.partition(" = ")[0] for line in lines])
        for text, step in zip(outputs, run.operands[len(offsets) :], strict=True):
            self._texts[step] = text if text.isidentifier() else self._assign(text)


def of_script(function: Callable[..., Any], script: Script, options: _native.Options) -> str:
    heading = _heading(function)
    writer = _Writer(script, heading, options)
    writer.write()
    used = "\n".join(writer.lines)
    modules = [m for m in ("collections", "scipy") if re.search(rf"(?<![\w.]){m}\.", used)]
    lines = [f"# {notice}" for notice in writer.notices]
    lines += ["import numpy as np", *[f"import {module}" for module in modules], "", "", heading]
    lines.append(
        '    """For the shapes, element types and fixed values that it was traced with."""'
    )
    return "\n".join(lines + [f"    {line}" for line in writer.lines]) + "\n"

"""A traced call, with its programs optimized, as the source of a NumPy function."""

import inspect
import itertools
import re
from collections import Counter
from collections.abc import Callable
from types import EllipsisType
from typing import Any

from yolk import _native
from yolk._call.steps import Script, Step
from yolk._python.builder import spelling_of
from yolk._python.values import is_fixed
from yolk._rewrite.signatures import signature_of

_CALLS = ("call", "outcome", "store_where")
_OTHER_WAY = '    raise ValueError("this call is left to Python")'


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


def _spelled_operands(step: Step) -> list[Step]:
    is_run = step.opcode == "run"
    return [x for i, x in enumerate(step.operands) if is_run or f"{{{i}}}" in step.spelling]


def _inherited_uses(script: Script) -> set[Step]:
    readings = [step for step in script.phases()[0] if step not in script.guards]
    return {x for step in readings for x in _spelled_operands(step)} & set(script.inherited)


def _answers(scripts: list[Script]) -> dict[Step, bool]:
    """The tests that Python makes between segments, with the outcome that the trace followed."""
    return {
        guard.operands[0]: guard.detail[0]
        for script in scripts
        for guard in script.guards
        if guard.opcode == "equal"
        and guard.operands[0].opcode == "outcome"
        and type(guard.detail[0]) is bool
    }


def _changing(script: Script, guards: list[Step]) -> set[Step]:
    """The readings that would give something else after the segment's stores or its host call."""
    stored = {(x.operands[0], *x.operands[1].detail[:1]) for x in script.effects if _is_store(x)}
    carried = set(script.effects)
    return {
        step
        for step in guards
        if step.opcode in ("item", "attribute")
        and step.operands[0] is not script.kwargs
        and ((step.operands[0], *step.detail) in stored or step in carried)
    }


def _is_store(step: Step) -> bool:
    return (
        step.spelling.endswith(" = {2}")
        and step.operands[1].opcode == "constant"
        and not (isinstance(step.operands[1].detail[0], tuple | EllipsisType))
    )


class _Writer:
    def __init__(self, scripts: list[Script], heading: str, options: _native.Options) -> None:
        self._phases = [script.phases() for script in scripts]
        steps = [step for phases in self._phases for phase in phases for step in phase]
        self._options = options
        self._taken = set(re.findall(r"\w+", " ".join([heading, *[x.spelling for x in steps]])))
        self._texts = {step: str(step) for step in (scripts[0].args, scripts[0].kwargs)}
        self._names = (name for i in itertools.count(1) if (name := f"t{i}") not in self._taken)
        later = [step for _, work, effects in self._phases for step in work + effects]
        used = [x for step in later for x in _spelled_operands(step)]
        self._uses = Counter([scripts[-1].result, *used])
        self._uses.update([x for script in scripts[1:] for x in _inherited_uses(script)])
        self._scripts, self._answers = scripts, _answers(scripts)
        self.notices: set[str] = set()
        self.lines: list[str] = []

    def write(self) -> None:
        for script, (guards, work, effects) in zip(self._scripts, self._phases, strict=True):
            changing = _changing(script, guards)
            needed = self._needed(guards)
            for step in [x for x in guards if x in needed]:
                self._write_step(step, must_name=step in changing)
            listed = {*script.work, *script.effects}
            for step in work + effects:
                self._write_step(step, must_name=step in listed and step.opcode in _CALLS)
        if (result := self._text_of(self._scripts[-1].result)) != "None" or not self.lines:
            self.lines.append(f"return {result}")

    def _needed(self, guards: list[Step]) -> set[Step]:
        """The readings that something other than a guard uses."""
        needed = {step for step in guards if self._uses[step]}
        for step in reversed(guards):
            needed.update(_spelled_operands(step) if step in needed else ())
        return needed

    def _write_step(self, step: Step, must_name: bool) -> None:
        if step.opcode == "run":
            self._write_program(step)
        elif step.opcode != "empty" and (step.spelling or must_name):
            spelled = _spelled_operands(step) if step.spelling else [step]
            texts = {x: self._text_of(x) for x in spelled}
            text = step.spelling.format(*[texts.get(x) for x in step.operands])
            if step in self._answers:
                self._texts[step] = repr(answer := self._answers[step])
                self.lines += f"if {'not ' * answer}{text}:", _OTHER_WAY
            elif must_name and not self._uses[step]:
                self.lines.append(text)
            elif must_name or (step.opcode in _CALLS and self._uses[step] > 1):
                self._texts[step] = self._assign(text)
            else:
                self._texts[step] = text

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
        self._taken.update(re.findall(r"\w+", " ".join(lines)))
        for text, step in zip(outputs, run.operands[len(offsets) :], strict=True):
            self._texts[step] = text if text.isidentifier() else self._assign(text)


def of_scripts(
    function: Callable[..., Any], scripts: list[Script], options: _native.Options
) -> str:
    heading = _heading(function)
    writer = _Writer(scripts, heading, options)
    writer.write()
    used = "\n".join(writer.lines)
    modules = [
        m
        for m in ("functools", "math", "operator", "scipy")
        if re.search(rf"(?<![\w.]){m}\.", used)
    ]
    lines = [f"# {notice}" for notice in writer.notices]
    lines += ["import numpy as np", *[f"import {module}" for module in modules], "", "", heading]
    lines.append(
        '    """For the shapes, element types and fixed values that it was traced with."""'
    )
    return "\n".join(lines + [f"    {line}" for line in writer.lines]) + "\n"

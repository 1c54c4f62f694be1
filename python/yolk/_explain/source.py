"""A traced call, with its programs optimized, as the source of a NumPy function."""

import inspect
import itertools
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from yolk import _native
from yolk._call import memory
from yolk._call.steps import Script, Step
from yolk._explain import linalg, operations
from yolk._explain.operations import VIEWS, WRITES, Phrase, Value
from yolk._trace.fixed import is_fixed
from yolk._trace.results import spelling_of

# A longer phrase gets a variable.
_MAX_PHRASE = 60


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
        return name

    def _write_program(self, run: Step) -> None:
        written, offsets = run.detail
        program, notice = written.optimize(self._options)
        self.notices |= {notice} - {""}
        listed, outputs = program.nodes()
        nodes = _with_diagonals_fused(linalg.without_factors(listed), outputs)
        uses = Counter([*outputs, *[x for node in nodes for x in node[2]]])
        overwritten = _overwritten(nodes, outputs)
        values: list[Value] = []
        for i, (name, fields, taken, (shape, type_name), _) in enumerate(nodes):
            operands = [values[x] for x in taken]
            value = Value(Phrase(""), shape, memory.DTYPES[type_name])
            if name == "input":
                text = self._text_of(run.operands[fields[0]])
                is_number = not shape and type_name == "f64"
                value = value._replace(phrase=Phrase(f"np.float64({text})" if is_number else text))
            elif not uses[i]:
                pass
            elif name in WRITES:
                is_spare = taken[0] in overwritten and overwritten[taken[0]] == i
                target = str(operands[0]) if is_spare else self._assign(f"np.array({operands[0]})")
                self.lines.append(WRITES[name](target, operands, *fields))
                value = value._replace(phrase=Phrase(target))
            else:
                value = operations.spell(name, value, operands, fields)
                # What reads an array that is to be changed in place cannot wait.
                is_urgent = any(x in overwritten for x in taken)
                is_long = len(str(value)) > _MAX_PHRASE
                if is_urgent or (value.brief is None and (uses[i] > 1 or is_long)):
                    value = Value(Phrase(self._assign(str(value))), shape, value.dtype)
            values.append(value)
        for k, (x, step) in enumerate(zip(outputs, run.operands[len(offsets) :], strict=True)):
            text = str(values[x])
            is_borrowed = nodes[x][0] in (*VIEWS, "input") or x in outputs[:k]
            text = f"np.array({text})" if is_borrowed or not values[x].shape else text
            self._texts[step] = text if text.isidentifier() else self._assign(text)


def _with_diagonals_fused(listed: Sequence[Any], outputs: tuple[int, ...]) -> list[Any]:
    """Compiled code computes only the diagonal of a product that has no other use. So must this."""
    nodes, uses = list(listed), Counter([*outputs, *[x for node in listed for x in node[2]]])
    for i, (name, fields, operands, *rest) in enumerate(listed):
        if name == "diagonal" and nodes[operands[0]][0] == "contract" and uses[operands[0]] == 1:
            (first, second), (_, (*sides, rank), factors, *_) = fields, nodes[operands[0]]
            sides = [tuple([first if x == second else x - (x > second) for x in s]) for s in sides]
            nodes[i] = ("contract", (*sides, rank - 1), factors, *rest)
    return nodes


def _overwritten(nodes: list[Any], outputs: tuple[int, ...]) -> dict[int, int]:
    """The results of writes that a later write may change in place, with that write.

    Their views are listed too, with -1.
    """
    owners, last_use = list(range(len(nodes))), {}
    for i, (name, _, operands, _, _) in enumerate(nodes):
        last_use.update({owners[x]: i for x in operands})
        if name in VIEWS:
            owners[i] = owners[operands[0]]
    last_use.update({owners[x]: len(nodes) for x in outputs})
    found = {
        operands[0]: i
        for i, (name, _, operands, _, _) in enumerate(nodes)
        if name in WRITES and nodes[operands[0]][0] in WRITES and last_use[operands[0]] == i
    }
    return {x: -1 for x, owner in enumerate(owners) if owner in found} | found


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

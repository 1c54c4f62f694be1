"""The opening of `explain`: where the time goes, what is not compiled, and what saved most."""

import linecache
import textwrap
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from yolk import _native
from yolk._explain import left_out
from yolk._python.tracer import Tracer
from yolk._trace.places import Place

_MOST_LINES, _MOST_REWRITES = 5, 3
# A line or a rewrite with less than this share of the time is not worth a row.
_LEAST_SHARE = 0.02
_COLUMNS = 100


class _Rewrite(NamedTuple):
    place: Place
    name: str


class Overview:
    """Adds up the compiled parts of one trace."""

    def __init__(self, name: str, tracer: Tracer) -> None:
        self._name, self._tracer = name, tracer
        self._written_seconds = 0.0
        self._seconds: dict[Place, float] = defaultdict(float)
        self._assumed_turns: dict[Place, float] = {}
        self._saved: dict[_Rewrite, float] = defaultdict(float)
        self._examples: dict[_Rewrite, tuple[float, str, str]] = {}

    def add(self, summary: "_native._Summary", runs: int) -> None:
        """For a part that a call runs so many times."""
        _, written_seconds, times, loops, savings = summary
        self._written_seconds += runs * written_seconds
        for position, seconds in times:
            self._seconds[self._place(position)] += runs * seconds
        self._assumed_turns |= {self._place(position): turns for position, turns in loops}
        for name, position, seconds, before, after in savings:
            self._saved[rewrite := _Rewrite(self._place(position), name)] += runs * seconds
            example = seconds, before, after
            self._examples[rewrite] = max(self._examples.get(rewrite, example), example)

    def __str__(self) -> str:
        sections = self._times(), self._left_out(), self._rewrites()
        return "\n\n".join(["\n".join(lines) for lines in sections if lines]) + "\n"

    def _place(self, position: tuple[int, int]) -> Place:
        line, file = position
        return Place(self._tracer.trace.files[file - 1], line) if line else self._tracer.job.start

    def _times(self) -> list[str]:
        if not (total := sum(self._seconds.values())):
            return []
        lines = [f"Where the time of {self._name} goes, by the cost model: {_duration(total)}"]
        if self._tracer.trace.left_to_python:
            lines[0] += " in compiled code"
        ranked = sorted(self._seconds.items(), key=lambda row: -row[1])[:_MOST_LINES]
        rows = [row for row in ranked if row[1] >= _LEAST_SHARE * total] or ranked
        width = max([len(_short(place)) for place, _ in rows])
        for place, seconds in rows:
            source = linecache.getline(*place).strip()
            lines.append(_cut(f"  {seconds / total:4.0%}  {_short(place):{width}}  {source}"))
        if (rest := 1 - sum([seconds for _, seconds in rows]) / total) >= _LEAST_SHARE:
            lines.append(f"  {rest:4.0%}  other lines")
        if self._assumed_turns:
            loops = sorted(self._assumed_turns.items())
            counts = [f"{turns:,.0f} at {_short(place)}" for place, turns in loops]
            note = f"Iterations assumed where the data ends a loop: {', '.join(counts)}."
            lines += textwrap.wrap(note, _COLUMNS, initial_indent="  ", subsequent_indent="  ")
        return lines

    def _left_out(self) -> list[str]:
        lines: list[str] = []
        for line, reason, times in left_out.calls(self._tracer):
            lines += line, f"  {reason}" + f" It is called {times:,} times." * (times > 1)
        return (
            lines + left_out.statements(self._tracer)
            if lines
            else ["Nothing is left to Python or to NumPy."]
        )

    def _rewrites(self) -> list[str]:
        total, written = sum(self._seconds.values()), self._written_seconds
        ranked = sorted(self._saved.items(), key=lambda row: -row[1])[:_MOST_REWRITES]
        rows = [row for row in ranked if row[1] > _LEAST_SHARE * written]
        if not rows or total >= (1 - _LEAST_SHARE) * written:
            return ["No rewrite saves much time."] * bool(total)
        lines = [f"Rewrites that saved most (with none it would take {_duration(written)})"]
        for rewrite, seconds in rows:
            row = f"  {_duration(seconds):>7}  {_short(rewrite.place)}  {rewrite.name}"
            lines += textwrap.wrap(row, _COLUMNS, subsequent_indent=" " * 11)
            _, before, after = self._examples[rewrite]
            if len(change := f"{'':11}{before} => {after}") > _COLUMNS:
                lines += f"{'':11}{before}", f"{'':8}=> {after}"
            elif before:
                lines.append(change)
        return lines


def _short(place: Place) -> str:
    return f"{Path(place.file).name}:{place.line}"


def _cut(line: str) -> str:
    return line.rstrip() if len(line) <= _COLUMNS else line[: _COLUMNS - 3] + "..."


def _duration(seconds: float) -> str:
    """With two digits, as the model is no more exact."""
    seconds = float(f"{seconds:.2g}")
    for unit, size in ("s", 1), ("ms", 1e-3), ("us", 1e-6):
        if seconds >= size:
            return f"{seconds / size:g} {unit}"
    return f"{seconds / 1e-9:g} ns"

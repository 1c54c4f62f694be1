"""The races of NumPy functions, as Markdown tables."""

from collections.abc import Callable, Iterable
from statistics import geometric_mean, median
from typing import Any, TypeAlias

from markdown_tables import figure, ratio, table

# What race.py prints for each function, by GROUP/NAME.
Races: TypeAlias = dict[str, dict[str, Any]]

RIVALS = {"numpy": "NumPy", "jax": "JAX", "numba": "Numba", "expert": "expert"}
# Times that differ by less than this factor are a tie, given the noise of a shared host.
TIE = 1.1


def leads(race: dict[str, Any]) -> dict[str, float]:
    """How many times as long each side takes as yolk. "best" is the fastest rival."""
    ms = race["ms"]
    by_side = {side: ms[side] / ms["yolk"] for side in ms if side != "yolk"}
    return by_side | {"best": min(by_side[side] for side in RIVALS if side in by_side)}


def by_group(races: Races) -> dict[str, list[dict[str, Any]]]:
    groups: dict[str, list[dict[str, Any]]] = {}
    for name, race in races.items():
        groups.setdefault(name.split("/")[0], []).append(race)
    return groups


def leads_over(side: str, races: Iterable[dict[str, Any]]) -> list[float]:
    """Leaves out the functions that the side cannot run."""
    return [by_side[side] for by_side in map(leads, races) if side in by_side]


def summary(races: Races) -> str:
    def mean(side: str, members: list[dict[str, Any]]) -> str:
        if not (column := leads_over(side, members)):
            return ""
        return ratio(geometric_mean(column)) + f" ({len(column)})" * (len(column) < len(members))

    rows = [
        [
            f"`{group}`",
            str(len(members)),
            *[mean(side, members) for side in [*RIVALS, "best"]],
            *[ratio(pick(leads_over("best", members))) for pick in (median, min)],
            f"{median(race['first_ms']['yolk'] for race in members):.0f}",
        ]
        for group, members in by_group(races).items()
    ]
    header = ["group", "functions", *RIVALS.values(), "best", "median", "worst", "first call, ms"]
    return table(header, rows)


def against_greedy(races: Races) -> str:
    picks: list[Callable[[list[float]], float]] = [geometric_mean, median, max]
    rows = []
    for group, members in by_group(races).items():
        greedy = leads_over("greedy", members)
        ties = sum(1 / TIE < lead < TIE for lead in greedy)
        rows.append(
            [
                f"`{group}`",
                *[ratio(pick(greedy)) for pick in picks],
                f"{ties} of {len(members)}",
                *[ratio(pick(leads_over("solvers", members))) for pick in picks],
            ]
        )
    header = ["group", "greedy: mean", "median", "largest", "ties"]
    return table([*header, "solvers alone: mean", "median", "largest"], rows)


def losses(races: Races) -> str:
    rows = []
    for name, race in sorted(races.items(), key=lambda item: leads(item[1])["best"]):
        by_side = leads(race)
        if by_side["best"] < 1 / TIE:
            winner = min((side for side in RIVALS if side in by_side), key=by_side.__getitem__)
            rows.append([f"`{name}`", RIVALS[winner], f"{by_side['best']:.2f}"])
    if not rows:
        return "No rival was faster by more than the noise."
    return table(["function", "faster rival", "its time over yolk's"], rows)


def each_function(races: Races) -> str:
    titles = RIVALS | {side: side for side in ["best", "greedy", "solvers", "built"]}
    timed = {side for race in races.values() for side in leads(race)}
    sides = [side for side in titles if side in timed]
    compilers = {"yolk": "first call, ms", "jax": "JAX's", "numba": "Numba's"}
    rows = [
        [
            name,
            figure(race["ms"]["yolk"]),
            *[ratio(leads(race).get(side)) for side in sides],
            *[f"{race['first_ms'][side]:.0f}" if side in race["ms"] else "" for side in compilers],
        ]
        for name, race in races.items()
    ]
    return table(
        ["function", "yolk, ms", *map(titles.__getitem__, sides), *compilers.values()], rows
    )

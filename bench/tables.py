"""Measurements as Markdown."""

from collections.abc import Callable, Iterable
from itertools import combinations
from statistics import geometric_mean, median
from typing import Any, NamedTuple, TypeAlias

Row: TypeAlias = dict[str, Any]
# Google Benchmark's rows, by workload and then by optimizer.
Runs: TypeAlias = dict[str, dict[str, Row]]

OPTIMIZERS = ["none", "greedy", "egraph"]
SUMMARIES: dict[str, Callable[[Iterable[float]], float]] = {
    "geometric mean": geometric_mean,
    "median": median,
    "worst": min,
}
RIVALS = {
    "numpy": "NumPy",
    "jax": "JAX",
    "numba": "Numba",
    "expert": "expert",
    "best": "best",
    "greedy": "greedy",
}


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{float(f'{value:.3g}'):.9f}".rstrip("0").rstrip(".")


def speedup(run: dict[str, Row], rival: str) -> float:
    return float(run[rival]["real_time"] / run["egraph"]["real_time"])


def optimizers(runs: Runs) -> str:
    header = ["workload", "none", "greedy", "egraph", "greedy / egraph"]
    header += ["optimizing: greedy", "egraph", "nodes", "classes"]
    rows = [
        [
            name,
            *[
                f"{figure(run[o]['real_time'])} ({figure(run[o]['predicted_ms'])})"
                for o in OPTIMIZERS
            ],
            f"{speedup(run, 'greedy'):.2f}",
            *[figure(run[o]["optimize_ms"]) for o in ["greedy", "egraph"]],
            *[f"{run['egraph'][size]:,.0f}" for size in ["nodes", "classes"]],
        ]
        for name, run in runs.items()
    ]
    greedy, none = (
        geometric_mean(speedup(run, rival) for run in runs.values()) for rival in ["greedy", "none"]
    )
    return (
        f"{table(header, rows)}\n\nIn the geometric mean, the e-graph's program is {greedy:.2f} "
        f"times as fast as greedy's and {none:.2f} times as fast as the program as written."
    )


def cost_model(programs: list[list[Row]]) -> str:
    """Each program has its forms as written, and last what the optimizer makes of the first."""
    pairs = [
        sorted(pair, key=lambda plan: plan["predicted_ms"])
        for plans in programs
        for pair in combinations(plans[:-1], 2)
    ]
    wrong = sum(first["run_ms"] > 1.2 * second["run_ms"] for first, second in pairs)
    ratios = [plan["predicted_ms"] / plan["run_ms"] for plans in programs for plan in plans]
    close = sum(0.5 <= ratio <= 2 for ratio in ratios)
    losses = [plans[-1]["run_ms"] / plans[0]["run_ms"] for plans in programs]
    rows = [
        ["pairs of forms ranked wrongly by over 20%", _share(wrong, len(pairs))],
        ["plans predicted within a factor of two", _share(close, len(ratios))],
        ["predicted over measured time: least, median, greatest", _spread(ratios)],
        [
            "programs that the optimizer made over 20% slower",
            _share(sum(loss > 1.2 for loss in losses), len(losses)),
        ],
    ]
    return table(["", ""], rows)


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})"


def _spread(values: list[float]) -> str:
    return ", ".join(f"{pick(values):.2f}" for pick in (min, median, max))


def _ratio(ratio: float | None) -> str:
    """A loss is in bold."""
    return "" if ratio is None else figure(ratio) if ratio >= 1 else f"**{ratio:.2f}**"


def _against(race: Row) -> dict[str, float]:
    """How many times as long each rival of a NumPy function takes, if it can run it."""
    ms = race["ms"]
    ratios = {side: ms[side] / ms["yolk"] for side in ms if side != "yolk"}
    return ratios | {"best": min(ratio for side, ratio in ratios.items() if side != "greedy")}


def races(by_name: dict[str, Row]) -> str:
    sides = [side for side in RIVALS if side != "greedy"]
    header = ["function", "yolk, ms", *map(RIVALS.__getitem__, sides), "first call, ms", "JAX's"]
    rows = [
        [
            name,
            figure(race["ms"]["yolk"]),
            *[_ratio(_against(race).get(side)) for side in sides],
            *[f"{race['first_ms'][s]:.0f}" if s in race["ms"] else "" for s in ["yolk", "jax"]],
        ]
        for name, race in by_name.items()
    ]
    return table(header, rows)


def loops(by_name: dict[str, Row]) -> str:
    header = [
        "function",
        "yolk, ms",
        "built",
        "NumPy",
        "Numba",
        "best",
        "first call, ms",
        "Numba's",
    ]
    rows, bests = [], dict[str, list[float]]()
    for name, race in by_name.items():
        ms = race["ms"]
        numbas = [ms[side] / ms["yolk"] for side in ("numba", "fastmath") if side in ms]
        ratios = [ms["numpy"] / ms["yolk"], min(numbas, default=None)]
        bests.setdefault(name.split("/")[0], []).append(best := min(filter(None, ratios)))
        times = [figure(ms[side]) if side in ms else "" for side in ("yolk", "built")]
        firsts = [f"{race['first_ms'][s]:.0f}" if s in ms else "" for s in ("yolk", "numba")]
        rows.append([name, *times, *map(_ratio, [*ratios, best]), *firsts])
    for group, ratios_of_group in bests.items():
        mean = _ratio(geometric_mean(ratios_of_group))
        rows.append([f"`{group}`, geometric mean", "", "", "", "", mean, "", ""])
    return table(header, rows)


def races_against_greedy(by_name: dict[str, Row]) -> str:
    leads = {name: _against(race)["greedy"] for name, race in by_name.items()}
    rows = [
        [
            name,
            figure(race["ms"]["greedy"]),
            _ratio(leads[name]),
            *[f"{race[size]:,.0f}" for size in ["nodes", "classes"]],
        ]
        for name, race in by_name.items()
    ]
    text = table(["function", "greedy, ms", "greedy / egraph", "nodes", "classes"], rows)
    searched = [lead for name, lead in leads.items() if name.startswith(("search/", "linalg/"))]
    if not searched:
        return text
    return (
        f"{text}\n\nOver the {len(searched)} functions of `search` and `linalg` together, the "
        f"e-graph's program is {figure(geometric_mean(searched))} times as fast as greedy's in the "
        f"geometric mean, and {figure(median(searched))} times in the median."
    )


def race_summary(by_name: dict[str, Row]) -> str:
    groups: dict[str, list[dict[str, float]]] = {}
    for name, race in by_name.items():
        groups.setdefault(name.split("/")[0], []).append(_against(race))
    rows = []
    for group, members in groups.items():
        columns = {side: [m[side] for m in members if side in m] for side in RIVALS}
        means = [
            _ratio(geometric_mean(column)) + f" ({len(column)})" * (len(column) < len(members))
            if column
            else ""
            for column in columns.values()
        ]
        extremes = [_ratio(pick(columns["best"])) for pick in (median, min)]
        rows.append([f"`{group}`", str(len(members)), *means, *extremes])
    return table(["group", "functions", *RIVALS.values(), "best: median", "best: worst"], rows)


def _ratios(row: Row) -> list[float]:
    """How many times as long NumPy, XLA and the best peer and form take."""
    peers = row["peers_ms"]
    return [ms / row["run_ms"] for ms in (peers["numpy"], peers["xla"], min(peers.values()))]


class Share(NamedTuple):
    """Of the roofline: the least time that arithmetic (A) or bandwidth (B) allow, over a call's."""

    fraction: float
    limit: str

    def __str__(self) -> str:
        return f"{self.fraction:.0%} {self.limit}"


def _share_of_peak(row: Row, operations: float, peaks: dict[str, float]) -> Share:
    bound_ms, limit = max((operations / peaks[row["dtype"]], "A"), (row["read_ms"], "B"))
    return Share(bound_ms / row["run_ms"], limit)


def _peaks(rows: Iterable[Row]) -> dict[str, float]:
    """By type, the most operations in a millisecond that any row saw."""
    ascending = sorted(rows, key=lambda row: row["peak_flops_per_ms"])
    return {row["dtype"]: row["peak_flops_per_ms"] for row in ascending}


def _describe_peaks(peaks: dict[str, float]) -> str:
    rates = [f"{peaks[dtype] / 1e6:.0f} GFLOP/s in {dtype}" for dtype in sorted(peaks)[::-1]]
    return f"Peak arithmetic was {' and '.join(rates)}."


def roofline(by_name: dict[str, Row]) -> str:
    """Worst first."""
    peaks = _peaks(by_name.values())
    shares = {name: _share_of_peak(row, row["operations"], peaks) for name, row in by_name.items()}
    rows = [
        [
            name,
            row["dtype"],
            *[figure(row[amount] / row["run_ms"] / 1e6) for amount in ["operations", "bytes"]],
            str(shares[name]),
        ]
        for name, row in sorted(by_name.items(), key=lambda item: shares[item[0]])
    ]
    return (
        f"{table(['function', 'type', 'GFLOP/s', 'GB/s', 'of peak'], rows)}\n\nThe median share is "
        f"{median(share.fraction for share in shares.values()):.0%}. {_describe_peaks(peaks)}"
    )


def _is_tiny(row: Row) -> bool:
    """There the peers' time is Python's call overhead."""
    return "/tiny" in row["name"]


def peers(rows: list[Row], runs: Runs) -> str:
    peaks = _peaks(rows)
    cells: dict[str, list[str]] = {}
    for row in rows:
        share = _share_of_peak(row, runs[row["name"]]["egraph"]["flops"], peaks)
        cells.setdefault(row["name"], []).extend(
            [
                figure(row["run_ms"]),
                *map(_ratio, _ratios(row)),
                "" if _is_tiny(row) else str(share),
            ]
        )
    header = ["workload"]
    for dtype in ["f64", "f32"]:
        header += [f"{dtype}: yolk, ms", "NumPy", "XLA", "best", "of peak"]
        counted = [_ratios(row) for row in rows if row["dtype"] == dtype and not _is_tiny(row)]
        for name, pick in SUMMARIES.items():
            picked = [_ratio(pick(column)) for column in zip(*counted, strict=True)]
            cells.setdefault(name, []).extend(["", *(picked or [""] * 3), ""])
    text = table(header, [[name, *row] for name, row in cells.items()])
    return f"{text}\n\n{_describe_peaks(peaks)}"


def compile_times(rows: list[Row]) -> str:
    rows = [row for row in rows if row["dtype"] == "f64"]
    phases = {"XLA": "xla_compile_ms", "yolk": "compile_ms", "yolk's optimizer": "optimize_ms"}
    phases |= {"a cache hit on disk": "disk_hit_ms", "a cache hit in memory": "memory_hit_ms"}
    return table(
        ["", "median, ms", "greatest, ms", "median share of XLA's"],
        [
            [
                name,
                *[figure(pick([row[key] for row in rows])) for pick in (median, max)],
                f"{median(row[key] / row['xla_compile_ms'] for row in rows):.2f}",
            ]
            for name, key in phases.items()
        ],
    )


def call_overhead(microseconds: dict[str, float]) -> str:
    return table(["call", "µs"], [[call, f"{us:.2f}"] for call, us in microseconds.items()])

"""The Toy workloads, the roofline and the cost model, as Markdown tables."""

from collections.abc import Callable, Iterable
from itertools import combinations
from statistics import geometric_mean, median
from typing import Any, NamedTuple, TypeAlias

from markdown_tables import figure, ratio, table

Row: TypeAlias = dict[str, Any]
# Google Benchmark's rows, by workload and then by optimizer.
Runs: TypeAlias = dict[str, dict[str, Row]]

OPTIMIZERS = ["none", "greedy", "egraph"]
SUMMARIES: dict[str, Callable[[Iterable[float]], float]] = {
    "geometric mean": geometric_mean,
    "median": median,
    "worst": min,
}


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
    return table(header, rows)


def cost_model(programs: list[list[Row]]) -> str:
    """Each program has its forms as written, and last what the optimizer makes of the first."""
    pairs = [
        sorted(pair, key=lambda plan: plan["predicted_ms"])
        for plans in programs
        for pair in combinations(plans[:-1], 2)
    ]
    wrong = sum(first["run_ms"] > 1.2 * second["run_ms"] for first, second in pairs)
    ratios = [plan["predicted_ms"] / plan["run_ms"] for plans in programs for plan in plans]
    close = sum(0.5 <= factor <= 2 for factor in ratios)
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
    return table(["measure", "value"], rows)


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})"


def _spread(values: list[float]) -> str:
    return ", ".join(f"{pick(values):.2f}" for pick in (min, median, max))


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
                *map(ratio, _ratios(row)),
                "" if _is_tiny(row) else str(share),
            ]
        )
    header = ["workload"]
    for dtype in ["f64", "f32"]:
        header += [f"{dtype}: yolk, ms", "NumPy", "XLA", "best", "of peak"]
    text = table(header, [[name, *row] for name, row in cells.items()])
    return f"{text}\n\n{_describe_peaks(peaks)}"


def workload_summary(rows: list[Row], runs: Runs) -> str:
    """Leaves out the tiny workloads."""
    columns = {}
    for dtype in ["f64", "f32"]:
        counted = [_ratios(row) for row in rows if row["dtype"] == dtype and not _is_tiny(row)]
        for rival, *leads in zip(["NumPy", "XLA", "best"], *counted, strict=True):
            columns[f"{rival}, {dtype}"] = leads
    for title, optimizer in [("no optimizer", "none"), ("greedy", "greedy")]:
        columns[title] = [speedup(run, optimizer) for run in runs.values()]
    return table(
        ["", *columns],
        [
            [name, *[ratio(pick(leads)) if leads else "" for leads in columns.values()]]
            for name, pick in SUMMARIES.items()
        ],
    )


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

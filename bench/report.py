"""Measures the benchmarks and prints every table. The summaries go into docs/benchmarks.md."""

import argparse
import json
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import chart
import standings
import tables
import workload

PAGE = Path("docs/benchmarks.md")
CHART = Path("docs/speedups.svg")
BINARY = "bazel-bin/yolk"
FUNCTIONS = Path("bench/functions")
FORMULAS = ["jobs", "linalg", "search", "grad", "arrays", "kernels"]
PROGRAMS = ["loops", "scalar", "ragged", "nests", "turns", "complex", "library", "adjoints"]


def run_pinned(command: list[str], threads: int) -> Any:
    """Run a command on that many cores, and return the JSON that it prints."""
    cores = sorted(os.sched_getaffinity(0))[-threads:]
    # OPENBLAS_CORETYPE and its kin would keep NumPy's OpenBLAS from its best kernels.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    environment |= {"OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": str(threads)}
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), *command]
    return json.loads(subprocess.check_output(pinned, env=environment))


def measure_optimizers(programs: list[workload.Workload]) -> tables.Runs:
    """The least time of a few repetitions, which run in random order."""
    runs: tables.Runs = {}
    for program in programs:
        print(program.name, file=sys.stderr)
        flags = [f"filter=^{program.name}/", "format=json", "min_time=0.05", "repetitions=5"]
        flags.append("enable_random_interleaving")
        command = ["bazel-bin/bench/optimizers", *[f"--benchmark_{flag}" for flag in flags]]
        for row in run_pinned(command, threads=1)["benchmarks"]:
            if row.get("error_occurred"):
                sys.exit(f"{row['name']}: {row['error_message']}")
            if row["run_type"] == "iteration":
                best = runs.setdefault(program.name, {}).setdefault(Path(row["name"]).name, row)
                best |= {key: min(best[key], row[key]) for key in ["real_time", "optimize_ms"]}
    return runs


def describe_machine() -> str:
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    vectors = "AVX-512" if "avx512f" in cpu["flags"] else "no AVX-512"
    virtual = " in a virtual machine" if "hypervisor" in cpu["flags"] else ""
    versions = ", ".join(f"{name} {version(name)}" for name in ["NumPy", "JAX", "Numba"])
    return (
        f"Measured on {len(os.sched_getaffinity(0))} cores of an {cpu['model name']} "
        f"(family {cpu['cpu family']}, {vectors}){virtual}, with {versions}."
    )


def python(script: str, *arguments: object) -> list[str]:
    return [sys.executable, "-B", f"bench/{script}.py", *map(str, arguments)]


def find_functions(only: str, groups: list[str]) -> dict[str, Path]:
    """The files whose GROUP/NAME matches the regular expression `only`."""
    paths = [path for group in groups for path in sorted((FUNCTIONS / group).glob("*.py"))]
    by_name = {f"{path.parent.name}/{path.stem}": path for path in paths}
    return {name: path for name, path in by_name.items() if re.search(only, name)}


def race(paths: dict[str, Path], threads: int, sides: tuple[str, ...] = ()) -> standings.Races:
    races = {}
    for name, path in paths.items():
        print(name, file=sys.stderr)
        races[name] = run_pinned(python("race", path, *sides), threads)
    return races


def draw_chart(races: standings.Races) -> None:
    speedups = {
        group: [geometric_mean(standings.leads_over(side, members)) for side in ["best", "greedy"]]
        for group, members in standings.by_group(races).items()
    }
    title = "How many times as fast yolk is, in the geometric mean"
    CHART.write_text(chart.speedup_chart(title, ["as the best rival", "as greedy"], speedups))


def measure_functions(only: str) -> dict[str, str]:
    races = race(find_functions(only, FORMULAS + PROGRAMS), threads=1)
    if not only:
        draw_chart(races)
    return {
        "machine": describe_machine(),
        "each function": standings.each_function(races),
        "summary": standings.summary(races),
        "against greedy": standings.against_greedy(races),
        "losses": standings.losses(races),
    }


def measure_functions_on_two_threads(only: str) -> dict[str, str]:
    paths = find_functions(only, ["jobs", "nests"])
    races = race(paths, threads=2, sides=("yolk", "numpy", "jax", "numba", "expert"))
    return {
        "each function on two threads": standings.each_function(races),
        "two threads": standings.summary(races),
    }


def measure_simulations(only: str) -> dict[str, str]:
    races = {}
    for name, path in find_functions(only, ["simulations"]).items():
        print(name, file=sys.stderr)
        rows = run_pinned(python("simulations", BINARY, path), threads=1)
        for group, (size, row) in zip(["small", "large"], rows.items(), strict=True):
            races[f"{group}/{path.stem} {size}"] = row
    return {
        "each simulation": standings.each_function(races),
        "simulations": standings.summary(races),
        "simulation losses": standings.losses(races),
    }


def measure_roofline(only: str) -> dict[str, str]:
    if not (paths := find_functions(only, FORMULAS)):
        return {}
    rows = run_pinned(python("roofline", BINARY, *paths.values()), threads=1)
    return {"roofline": tables.roofline(dict(zip(paths, rows, strict=True)))}


def measure_workloads(only: str) -> dict[str, str]:
    runs = measure_optimizers(workload.load(only))
    if not runs:
        return {}
    one = run_pinned(python("peers", BINARY, only), threads=1)
    return {
        "each workload": tables.peers(one["rows"], runs),
        "each workload by optimizer": tables.optimizers(runs),
        "workloads": tables.workload_summary(one["rows"], runs),
        "compile time": tables.compile_times(one["rows"]),
        "call overhead": tables.call_overhead(one["overhead_us"]),
    }


def measure_cost_model(only: str) -> dict[str, str]:
    if only:
        return {}
    return {"cost model": tables.cost_model(run_pinned(python("cost_model", BINARY), threads=1))}


def put_on_page(name: str, text: str) -> None:
    """Replace the table of that name. The page has no place for the long ones."""
    opening, closing = f"<!-- bench/run: {name} -->\n", "<!-- end -->"
    before, found, rest = PAGE.read_text().partition(opening)
    if found:
        PAGE.write_text(f"{before}{opening}{text}\n\n{rest[rest.index(closing) :]}")


def main() -> None:
    parts = {
        "functions": measure_functions,
        "simulations": measure_simulations,
        "roofline": measure_roofline,
        "two-threads": measure_functions_on_two_threads,
        "workloads": measure_workloads,
        "cost-model": measure_cost_model,
    }
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--part", action="append", choices=parts, help="just these; may repeat")
    parser.add_argument(
        "--only",
        default="",
        metavar="REGEX",
        help="just these programs; prints, and writes nothing",
    )
    arguments = parser.parse_args()
    for part in arguments.part or parts:
        for name, text in parts[part](arguments.only).items():
            print(f"## {name}\n\n{text}\n")
            if not arguments.only:
                put_on_page(name, text)


if __name__ == "__main__":
    main()

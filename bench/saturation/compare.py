"""Print a table of bench/saturate beside egglog.

Usage: compare.py SATURATE FILE.egg...
Needs egglog's Python package.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from egglog.bindings import EGraph

RUNS = 2


def run_yolk(saturate: str, path: Path) -> tuple[int, float]:
    """Return the number of nodes and the CPU seconds of the whole process."""
    with subprocess.Popen([saturate, path], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        nodes = json.loads(process.stdout.readlines()[-1])["nodes"]
        usage = os.wait4(process.pid, 0)[2]
    return nodes, usage.ru_utime + usage.ru_stime


def run_egglog(path: Path) -> tuple[int, float]:
    """Return the number of nodes and the CPU seconds of the program alone."""
    graph = EGraph()
    commands = graph.parse_program(path.read_text())
    start = time.process_time()
    graph.run_program(*commands)
    seconds = time.process_time() - start
    (report,) = graph.run_program(*graph.parse_program("(print-size)"))
    return sum(size for name, size in report.sizes if not name.startswith("$")), seconds


def main(saturate: str, *files: str) -> None:
    print("| workload | nodes | yolk | egglog | ratio |\n|---|--:|--:|--:|--:|")
    for path in map(Path, files):
        nodes, ours = min(run_yolk(saturate, path) for _ in range(RUNS))
        their_nodes, theirs = min(run_egglog(path) for _ in range(RUNS))
        if nodes != their_nodes:
            sys.exit(f"{path}: yolk has {nodes} nodes and egglog {their_nodes}")
        print(
            f"| `{path.stem}` | {nodes:,} | {ours:.3f} s | {theirs:.2f} s | {theirs / ours:.1f} |"
        )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])

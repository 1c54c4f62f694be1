"""Times files of bench/functions beside the machine's peaks, and prints JSON.

bench/run calls this.
"""

import argparse
import json
import sys
import warnings
from pathlib import Path
from typing import Any

import jax
import numpy as np

import peers
import plans
from race import Race


def measure(binary: str, path: Path) -> dict[str, Any]:
    print(path, file=sys.stderr)
    race = Race(path, threads=1)
    outputs = [race.expected, [array for array, _ in race.written]]
    arrays = [np.asarray(leaf) for leaf in jax.tree.leaves([race.arguments, outputs])]
    dtype = max((a for a in arrays if a.dtype.kind == "f"), key=np.size).dtype
    work = plans.work(binary, race.load()["kernel"], race.arguments)
    least_bytes = int(min(sum(array.nbytes for array in arrays), work["bytes"]))
    return {
        "dtype": f"f{8 * dtype.itemsize}",
        "run_ms": race.run(["yolk"])["ms"]["yolk"],
        "operations": work["operations"],
        "peak_flops_per_ms": peers.peak_flops_per_ms(dtype, threads=1),
        "bytes": least_bytes,
        "read_ms": peers.read_ms(least_bytes),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the yolk command")
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    peers.configure()
    json.dump([measure(arguments.binary, path) for path in arguments.files], sys.stdout)


if __name__ == "__main__":
    main()

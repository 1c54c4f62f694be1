"""Times one function with loops: under yolk, as a built library, in NumPy and under Numba.

A file with `SIZES` is timed at each. Prints JSON. `bench/run --part=loops` makes tables of it.
"""

import argparse
import ctypes
import inspect
import json
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import peers
import yolk
from race import Call, Race


class LoopRace(Race):
    def __init__(self, path: Path, binary: str, size: tuple[int, ...]) -> None:
        self.binary, self.size = binary, size
        super().__init__(path, threads=1)

    def load(self, derivatives_from: str = "yolk") -> dict[str, Any]:
        names = super().load(derivatives_from)
        inputs = names["inputs"]
        return names | {"inputs": lambda rng: inputs(rng, *self.size)}

    def prepare(self, side: str) -> Call:
        if side == "fastmath":
            return partial(self.under_numba(fastmath=True), *self.arguments)
        return super().prepare(side)

    def built(self, folder: Path) -> Call:
        """The Toy program that the function is, called through its library's C function."""
        kernel = self.plain["kernel"]
        source = yolk.jit(kernel).toy(*self.arguments)
        (folder / "f.toy").write_text(source)
        command = [self.binary, "build", "f.toy", "-o", "f.so", "--threads=1"]
        subprocess.run(command, cwd=folder, check=True)
        given = inspect.signature(kernel).bind(*self.original).arguments
        function = yolk.compile(source, threads=1)
        inputs = [np.asarray(given[name], order="C") for name in function.parameters]
        wanted = function(*inputs)
        wanted = wanted if isinstance(wanted, tuple) else (wanted,)
        results = [np.empty_like(x) for x in wanted]
        pointers = [x.ctypes.data_as(ctypes.c_void_p) for x in (*inputs, *results)]
        call = partial(ctypes.CDLL(str(folder / "f.so")).f, *pointers)
        if call() != 0:
            raise RuntimeError("the built library has failed")
        np.testing.assert_equal(results, list(wanted))
        return call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the yolk command")
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    peers.configure()
    exec(arguments.file.read_text(), names := dict[str, Any]())
    rows = {}
    sizes: list[tuple[int, ...]] = [(n,) for n in names.get("SIZES", ())] or [()]
    for size in sizes:
        race = LoopRace(arguments.file, str(arguments.binary.resolve()), size)
        row = rows["".join(map(str, size))] = race.run(["yolk", "numpy", "numba", "fastmath"])
        with tempfile.TemporaryDirectory() as folder:
            if size:
                row["ms"]["built"] = race.least_ms(race.built(Path(folder)))
    json.dump(rows, sys.stdout)


if __name__ == "__main__":
    main()

"""Times one file of bench/functions/simulations at each of its `SIZES`, and prints JSON.

Beside the usual sides it times the function as a built library. bench/run calls this.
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


class SizedRace(Race):
    def __init__(self, path: Path, binary: str, size: int) -> None:
        self.binary, self.size = binary, size
        super().__init__(path, threads=1)

    def load(self, derivatives_from: str = "yolk") -> dict[str, Any]:
        names = super().load(derivatives_from)
        inputs = names["inputs"]
        return names | {"inputs": lambda rng: inputs(rng, self.size)}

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
    for size in names["SIZES"]:
        race = SizedRace(arguments.file, str(arguments.binary.resolve()), size)
        row = rows[size] = race.run(["yolk", "numpy", "numba", "fastmath"])
        with tempfile.TemporaryDirectory() as folder:
            row["ms"]["built"] = race.least_ms(race.built(Path(folder)))
    json.dump(rows, sys.stdout)


if __name__ == "__main__":
    main()

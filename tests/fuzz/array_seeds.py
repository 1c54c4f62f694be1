"""Usage: array_seeds.py DIRECTORY. Writes valid array files for the fuzzer to start from."""

import sys
from pathlib import Path

import numpy as np

directory = Path(sys.argv[1])
array = np.arange(12).reshape(2, 3, 2)
for index, dtype in enumerate(["?", "i1", ">u4", "f2", "f4", ">f8", "i8", "c8", ">c16"]):
    np.save(directory / f"seed{index}", array.astype(dtype, order="CF"[index % 2]))
np.savez(directory / "stored", a=array, b=1.0)
np.savez_compressed(directory / "deflated", a=array.T, b=[])

"""Runs lora.toy through the installed `command` or `package`, and compares with NumPy."""

import subprocess
import sys
from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)
shapes = {"x": (16, 2048), "W": (2048, 2048), "A": (2048, 16), "B": (16, 2048)}
inputs = {name: rng.uniform(0.5, 1.5, shape) for name, shape in shapes.items()}
if sys.argv[1] == "command":
    np.savez("in.npz", **inputs)
    subprocess.run(["/usr/bin/yolk", "run", "lora.toy", "in.npz", "--out=out.npy"], check=True)
    result = np.load("out.npy")
else:
    import yolk

    assert Path(yolk.__file__).is_relative_to(sys.prefix)
    result = yolk.compile(Path("lora.toy"))(**inputs)
x, W, A, B = inputs.values()
np.testing.assert_allclose(result, x @ (W + 2 * A @ B), rtol=1e-10)

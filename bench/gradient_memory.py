"""The memory that a deep network's gradient takes, under yolk and under jax.jit.

Each side makes its first call in a process of its own. The figure is how far that call raises the
process's resident memory, so it includes compiling, workspace and results. It prints a table.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

WIDTH = 128


def tanh_layer(xp: Any, h: Any, W: Any, b: Any) -> Any:
    return xp.tanh(h @ W + b)


def relu_layer(xp: Any, h: Any, W: Any, b: Any) -> Any:
    return xp.maximum(h @ W + b, 0)


def residual_layer(xp: Any, h: Any, W: Any, b: Any) -> Any:
    """Layer normalization, a product, GELU and a skip connection."""
    centred = h - h.mean(1, keepdims=True)
    z = centred / xp.sqrt((centred**2).mean(1, keepdims=True) + 1e-5) @ W + b
    return h + 0.5 * z * (1 + xp.tanh(0.7978845608 * (z + 0.044715 * z * z * z)))


LAYERS = {"tanh": tanh_layer, "relu": relu_layer, "residual": residual_layer}


def megabytes(field: str) -> float:
    (kilobytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def first_call(side: str, name: str, depth: int, batch: int) -> Callable[[], Any]:
    rng = np.random.default_rng(0)
    weights = rng.standard_normal((depth, WIDTH, WIDTH), np.float32) / WIDTH**0.5
    arguments = [(W, W[0].copy()) for W in weights], rng.standard_normal((batch, WIDTH), np.float32)
    layer = LAYERS[name]

    def loss_under(xp: Any) -> Callable[..., Any]:
        def loss(layers: Any, h: Any) -> Any:
            for W, b in layers:
                h = layer(xp, h, W, b)
            return (h**2).mean()

        return loss

    if side == "yolk":
        import yolk

        ours = yolk.jit(yolk.value_and_grad(loss_under(np)), cache=False)
        return lambda: ours(*arguments)
    import jax

    theirs = jax.jit(jax.value_and_grad(loss_under(jax.numpy)))
    placed = jax.block_until_ready(jax.device_put(arguments))
    return lambda: jax.block_until_ready(theirs(*placed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--depth", type=int, default=24)
    parser.add_argument("--batch", type=int, default=8192)
    parser.add_argument("--one", nargs=2, metavar=("SIDE", "NETWORK"), help="print one figure")
    options = parser.parse_args()
    if options.one:
        call = first_call(options.one[0], options.one[1], options.depth, options.batch)
        Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
        before = megabytes("VmRSS")
        call()
        print(megabytes("VmHWM") - before)
        return
    print("| network | yolk, MB | JAX, MB |\n|---|--:|--:|")
    for name in LAYERS:
        ours, theirs = (
            float(subprocess.check_output([sys.executable, *sys.argv, "--one", side, name]))
            for side in ("yolk", "jax")
        )
        print(f"| {name} | {ours:.0f} | {theirs:.0f} |", flush=True)


if __name__ == "__main__":
    main()

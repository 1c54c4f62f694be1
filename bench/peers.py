"""Times yolk beside NumPy and XLA, and prints the measurements as JSON. bench/run calls this."""

import argparse
import ctypes
import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import jax
import numpy as np

import workload
import yolk

ROUNDS = 3
PEAK_ORDER = 768


def once_ms(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1e3 * (time.perf_counter() - start)


def least_ms(call: Callable[[], object], batch: int = 1) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.05:
        start = time.perf_counter()
        for _ in range(batch):
            call()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times) / batch


def configure() -> None:
    """Give JAX f64, and spare every side the page faults of fresh results."""
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    m_trim_threshold, m_mmap_max, m_arena_max = -1, -4, -8
    for option, value in [(m_trim_threshold, 2**31 - 1), (m_mmap_max, 0), (m_arena_max, 1)]:
        ctypes.CDLL(None).mallopt(option, value)


def run_numpy(function: Callable[..., tuple[Any, ...]], inputs: list[Any]) -> list[Any]:
    return [np.asarray(result, order="C") for result in function(*inputs)]


def run_xla(function: Callable[..., tuple[Any, ...]], inputs: list[Any]) -> list[Any]:
    return [result.block_until_ready() for result in function(*inputs)]


@cache
def products(dtype: np.dtype[Any], threads: int) -> list[Callable[[], object]]:
    """One large matrix product, by yolk and by each peer."""
    a, b, out = np.ones((3, PEAK_ORDER, PEAK_ORDER), dtype)
    source = "def main(a, b) { return a @ b; }"
    ours = yolk.compile(source, threads=threads, cache=False)
    xla = partial(run_xla, jax.jit(lambda a, b: (a @ b,)), [*map(jax.numpy.asarray, (a, b))])
    return [partial(ours, a, b, out=out), partial(np.matmul, a, b, out=out), xla]


def peak_flops_per_ms(dtype: np.dtype[Any], threads: int) -> float:
    time.sleep(0.2 * (threads > 1))
    return 2 * PEAK_ORDER**3 / min(map(least_ms, products(dtype, threads)))


def read_ms(size: int) -> float:
    """How long BLAS takes to read that many bytes, from whichever cache they fit."""
    halves = np.ones((2, size // 16))
    return least_ms(partial(np.dot, *halves))


def measure(program: workload.Workload, dtype: str, binary: str, threads: int) -> dict[str, Any]:
    source, inputs = program.source(dtype), program.random_inputs(dtype)
    on_device = [jax.numpy.asarray(array) for array in inputs]
    calls = {}
    xla_compile_ms = []
    for suffix, form in [("", program.written), ("_expert", program.expert)]:
        if form is not None:
            jitted = jax.jit(workload.to_python(form, jax.numpy, inputs[0].dtype))
            start = time.perf_counter()
            jitted.lower(*on_device).compile()
            xla_compile_ms.append(1e3 * (time.perf_counter() - start))
            calls["xla" + suffix] = partial(run_xla, jitted, on_device)
            eager = workload.to_python(form, np, inputs[0].dtype)
            calls["numpy" + suffix] = partial(run_numpy, eager, inputs)

    results = yolk.compile(source, threads=threads, cache=False)(*inputs)
    results = results if isinstance(results, tuple) else (results,)
    tolerance = 1e-3 if dtype == "f32" else 1e-9
    for got, want in zip(results, calls["numpy"](), strict=True):
        assert got.dtype == want.dtype, program.name
        np.testing.assert_allclose(got, want, tolerance, tolerance * np.abs(want).max())

    command = [binary, "bench", "-", "--json", "--optimizer=egraph", f"--threads={threads}"]
    peers = dict.fromkeys(calls, math.inf)
    ours = []
    reads = []
    for _ in range(ROUNDS):
        peers = {name: min(peers[name], least_ms(call)) for name, call in calls.items()}
        reads.append(read_ms(sum(array.nbytes for array in [*inputs, *results])))
        time.sleep(0.2 * (threads > 1))  # The peers' threads spin for a while.
        ours += json.loads(subprocess.check_output(command, input=source.encode()))["results"]
    return {
        "name": program.name,
        "dtype": dtype,
        "peers_ms": peers,
        "xla_compile_ms": xla_compile_ms[0],
        "peak_flops_per_ms": peak_flops_per_ms(inputs[0].dtype, threads),
        "read_ms": min(reads),
    } | {key: min(run[key] for run in ours) for key in ["run_ms", "optimize_ms", "compile_ms"]}


def cache_hits_ms(source: str) -> dict[str, float]:
    """Another process fills the cache, so the first hit is on disk and the second in memory."""
    fill = "import sys, yolk; yolk.compile(sys.stdin.read())"
    subprocess.run([sys.executable, "-Bc", fill], input=source.encode(), check=True)
    hit = partial(yolk.compile, source)
    return {"disk_hit_ms": once_ms(hit), "memory_hit_ms": once_ms(hit)}


def call_overhead_us() -> dict[str, float]:
    """The time of a call from Python that does next to nothing."""
    x, y, out = np.ones((3, 4))
    on_device = jax.numpy.asarray(x), jax.numpy.asarray(y)
    ours = yolk.compile("def main(x, y) { return x + y; }", cache=False)
    jitted = jax.jit(lambda x, y: x + y)
    calls: dict[str, Callable[[], object]] = {
        "`f(x, y)`": lambda: ours(x, y),
        "`f(x=x, y=y)`": lambda: ours(x=x, y=y),
        "`f(x, y, out=out)`": lambda: ours(x, y, out=out),
        "`jax.jit`, on JAX's arrays": lambda: jitted(*on_device),
        "`jax.jit`, on NumPy's arrays": lambda: jitted(x, y),
    }
    rounds = [{name: least_ms(call, 100) for name, call in calls.items()} for _ in range(ROUNDS)]
    return {name: 1e3 * min(times[name] for times in rounds) for name in calls}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the yolk command")
    parser.add_argument("only", help="a regular expression for the workloads")
    arguments = parser.parse_args()
    configure()
    threads = len(os.sched_getaffinity(0))
    rows = []
    for program in workload.load(arguments.only):
        print(program.name, file=sys.stderr)
        for dtype in ["f64", "f32"]:
            rows.append(measure(program, dtype, arguments.binary, threads))
            if (dtype, threads) == ("f64", 1):
                rows[-1] |= cache_hits_ms(program.source(dtype))
    json.dump({"rows": rows, "overhead_us": call_overhead_us()}, sys.stdout)


if __name__ == "__main__":
    main()

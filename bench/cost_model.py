"""Compares predicted with measured time over equal forms of random programs, and prints JSON.

bench/run calls this.
"""

import argparse
import json
import math
import random
import re
import subprocess
import sys
from typing import Any

ROUNDS = 2
# Neither the work nor the memory of any form is too small to time, or so large that it is slow to.
FLOPS = 1e5, 6e8
MOST_ELEMENTS = 1 << 22
# Each family has parameters, whose letters are extents, and expressions that are equal.
FAMILIES = {
    "chain": (
        "A<m,n>, B<n,p>, C<p,q>",
        ["(A @ B) @ C", "A @ (B @ C)"],
        ["mnp", "npq", "mpq", "mnq"],
    ),
    "distribute": ("A<m,n>, B<m,n>, X<n,p>", ["(A + B) @ X", "A @ X + B @ X"], ["mnp"]),
    "transposed product": (
        "A<n,m>, B<p,n>",
        ["transpose(A) @ transpose(B)", "transpose(keep(B @ A))"],
        ["mnp"],
    ),
    "scale": ("A<m,n>, s<n>, B<n,p>", ["(A * s) @ B", "A @ (s[:, None] * B)"], ["mnp"]),
    "two modes": (
        "T<a,b,c>, U<a,d>, V<c,e>",
        [
            'einsum("dbc,ce->dbe", einsum("abc,ad->dbc", T, U), V)',
            'einsum("bcd,ce->dbe", einsum("abc,ad->bcd", T, U), V)',
            'einsum("abe,ad->dbe", einsum("abc,ce->abe", T, V), U)',
            'einsum("eba,ad->dbe", einsum("abc,ce->eba", T, V), U)',
        ],
        ["abcd", "abce", "dbce", "abed"],
    ),
    "sum of a product": ("A<m,n>, B<n,p>", ["sum(A @ B, [0])", "sum(A, [0]) @ B"], ["mnp"]),
    "nested sums": (
        "T<a,b,c>",
        ["sum(sum(T, [0]), [1])", "sum(sum(T, [2]), [0])", "sum(T, [0,2])"],
        ["abc"],
    ),
    "lookup": (
        "H<m,n>, W<n,p>, r<q>",
        ["H[i64(r)] @ W", "(H @ W)[i64(r)]"],
        ["mnp", "qnp"],
    ),
    "join": (
        "A<m,n>, B<m,n>, U<n,p>, V<n,p>",
        ["concat({A, B}, 1) @ concat({U, V}, 0)", "A @ U + B @ V"],
        ["mnp"],
    ),
    "transposed map": (
        "X<m,n>, Y<m,n>, Z<n,m>",
        ["transpose(exp(X)) * transpose(Y) + Z", "transpose(exp(X) * Y + transpose(Z))"],
        ["mn"],
    ),
    "low-rank update": (
        "X<m,n>, W<n,p>, A<n,d>, B<d,p>",
        ["X @ (W + A @ B)", "X @ W + X @ A @ B"],
        ["mnp", "ndp", "mnd"],
    ),
    "Gram matrix": (
        "X<m,n>, V<n,d>",
        ["transpose(X) @ X @ V", "transpose(X) @ (X @ V)"],
        ["mnn", "mnd"],
    ),
}


def draw_extent(rng: random.Random, letter: str) -> int:
    """Half are powers of two, on which caches behave worst."""
    exponent = rng.uniform(1, 8) if letter in "abcde" else rng.uniform(2, 12)
    return int(2 ** (round(exponent) if rng.random() < 0.5 else exponent))


def draw_forms(rng: random.Random, family: str) -> list[str]:
    parameters, expressions, loops = FAMILIES[family]
    while True:
        extents = {letter: draw_extent(rng, letter) for letter in "abcdemnpq"}
        volumes = [sorted(extents[letter] for letter in nest) for nest in loops]
        largest = max(math.prod(v[len(v) > 2 and family != "nested sums" :]) for v in volumes)
        if FLOPS[0] < 2 * sum(map(math.prod, volumes)) < FLOPS[1] and largest <= MOST_ELEMENTS:
            break
    dtype = rng.choice(["f32", "f64"])
    parameters = parameters.replace("<", f"<{dtype}:")
    parameters = re.sub(r"(?<=[:,])[a-q](?=[,>])", lambda m: str(extents[m[0]]), parameters)
    return [f"def main({parameters}) {{ return {e}; }}" for e in expressions]


def measure(binary: str, source: str, optimizer: str) -> dict[str, Any]:
    command = [binary, "bench", "-", "--json", f"--optimizer={optimizer}", "--threads=1"]
    (result,) = json.loads(subprocess.check_output(command, input=source.encode()))["results"]
    return {"source": source, **result}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the yolk command")
    parser.add_argument("--programs", type=int, default=96)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    programs = []
    for number in range(arguments.programs):
        forms = draw_forms(rng, list(FAMILIES)[number % len(FAMILIES)])
        plans = [(form, "none") for form in forms] + [(forms[0], "egraph")]
        rounds = [[measure(arguments.binary, *plan) for plan in plans] for _ in range(ROUNDS)]
        programs.append(
            [min(runs, key=lambda r: r["run_ms"]) for runs in zip(*rounds, strict=True)]
        )
    json.dump(programs, sys.stdout)


if __name__ == "__main__":
    main()

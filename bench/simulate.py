"""Simulates the hot loops of a few kernels on several CPUs with llvm-mca, and prints a table.

llvm-mca knows each CPU's execution units, and takes every load to hit L1. So the table shows
whether a register tile keeps those units busy, and nothing about cache blocks.
"""

import argparse
import re
import subprocess
from dataclasses import dataclass
from functools import cache

from markdown_tables import table

TURNS = 100
REGISTER_BYTES = {"xmm": 16, "ymm": 32, "zmm": 64}

# With the widest registers that each has, whichever yolk uses.
CPUS = {
    "x86-64-v2": "xmm",
    "haswell": "ymm",
    "alderlake": "ymm",
    "skylake-avx512": "zmm",
    "icelake-server": "zmm",
    "sapphirerapids": "zmm",
    "znver2": "ymm",
    "znver3": "ymm",
    "znver4": "zmm",
    "znver5": "zmm",
}


@dataclass(frozen=True)
class Work:
    """The instructions that a kernel cannot do without."""

    pattern: str
    # One of them on register {0}, with SSE and with AVX.
    sse_sample: str
    avx_sample: str

    def bytes_in(self, loop: list[str]) -> int:
        lines = [line for line in loop if re.match(self.pattern, line)]
        return sum(REGISTER_BYTES[re.findall("[xyz]mm", line)[-1]] for line in lines)


MULTIPLIES = Work(r"v?(mul|fn?m(add|sub)\d+)p[sd]\s", "mulpd {0}, {0}", "vfmadd231pd {0}, {0}, {0}")
ADDS = Work(r"v?addp[sd]\s", "addpd {0}, {0}", "vaddpd {0}, {0}, {0}")
STORES = Work(
    r"v?mov\w+\s+%[xyz]mm\d+, (?!.*%rsp).*\(", "movupd {0}, (%rax)", "vmovupd {0}, (%rax)"
)

KERNELS = {
    "f32 product": ("def main(a<f32: 480,480>, b<f32: 480,480>) { return a @ b; }", MULTIPLIES),
    "f64 product": ("def main(a<480,480>, b<480,480>) { return a @ b; }", MULTIPLIES),
    "matrix-vector": ("def main(a<64,1200>, x<1200>) { return a @ x; }", MULTIPLIES),
    "row sum": ("def main(a<64,1200>) { return sum(a, [1]); }", ADDS),
    "`exp`": ("def main(x<4096>) { return exp(x); }", MULTIPLIES),
    "transposition": ("def main(a<f32: 480,480>) { return transpose(a); }", STORES),
}


def output_of(command: list[str], text: str) -> str:
    return subprocess.check_output(command, input=text, text=True)


def inner_loops(assembly: str) -> list[list[str]]:
    """The instructions of each block that jumps back to its own label."""
    blocks = re.findall(r"^(\.LBB\w+):\n((?:\t.*\n)*?\tj\w+\t\1\n)", assembly, re.MULTILINE)
    return [re.findall(r"^\t([a-z].*)", body, re.MULTILINE) for _, body in blocks]


def cycles_per_turn(loop: list[str], cpu: str) -> float:
    """In the steady state: the difference of two runs leaves out the start and the end."""

    def total(turns: int) -> int:
        command = ["llvm-mca-22", f"-mcpu={cpu}", f"-iterations={turns}", "-all-views=false"]
        report = output_of([*command, "-summary-view"], "\n".join(loop))
        return int(re.findall(r"Total Cycles: +(\d+)", report)[0])

    return (total(2 * TURNS) - total(TURNS)) / TURNS


@cache
def peak_bytes_per_cycle(work: Work, cpu: str) -> float:
    sample = work.sse_sample if CPUS[cpu] == "xmm" else work.avx_sample
    loop = [sample.format(f"%{CPUS[cpu]}{i}") for i in range(16)]
    return work.bytes_in(loop) / cycles_per_turn(loop, cpu)


def describe(binary: str, source: str, work: Work, cpu: str) -> str:
    command = [binary, "opt", "-", "--emit=asm", f"--cpu={cpu}", "--threads=1", "--library=none"]
    loops = inner_loops(output_of(command, source))
    if not loops:
        return "a call"
    loop = max(loops, key=work.bytes_in)
    cycles = cycles_per_turn(loop, cpu)
    share = work.bytes_in(loop) / cycles / peak_bytes_per_cycle(work, cpu)
    spills = sum(bool(re.search(r"mm\d+, .*\(%rsp\)", line)) for line in loop)
    return f"{share:.0%} ({cycles:.0f}{f', {spills} spilled' * bool(spills)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the yolk command")
    parser.add_argument("--cpu", choices=CPUS, action="append", help="all, unless one is given")
    arguments = parser.parse_args()
    rows = [
        [f"`{cpu}`", *[describe(arguments.binary, *kernel, cpu) for kernel in KERNELS.values()]]
        for cpu in arguments.cpu or CPUS
    ]
    print(table(["`--cpu`", *KERNELS], rows))


if __name__ == "__main__":
    main()

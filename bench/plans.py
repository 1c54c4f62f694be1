"""The operations and bytes of a NumPy function's plans, as the yolk command reports them."""

import re
import subprocess
from typing import Any

import yolk

_REPORTED = {
    "operations": r"^work: (\S+) operations",
    "bytes": r"^work: .* (\S+) bytes",
}


def work(binary: str, kernel: Any, arguments: tuple[Any, ...]) -> dict[str, float]:
    """Summed over the compiled parts. What is left to NumPy does not count."""
    parts = filter(None, re.split(r"# Compiled part .*", yolk.jit(kernel).toy(*arguments)))
    command = [binary, "opt", "-", "--emit=plan", "--threads=1"]
    report = "".join(
        subprocess.check_output(command, input=part, stderr=subprocess.STDOUT, text=True)
        for part in parts
    )
    return {
        name: sum(map(float, re.findall(pattern, report, re.MULTILINE)))
        for name, pattern in _REPORTED.items()
    }

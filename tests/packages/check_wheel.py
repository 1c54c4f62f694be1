"""Uses each library that the self-contained wheel brings, and none of the machine's.

Then it tries the command that the wheel installs.
"""

import importlib.metadata
import os
import pty
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import yolk

assert np.__version__.startswith(sys.argv[1]), np.__version__
assert yolk.__version__ == importlib.metadata.version("yolk")

rng = np.random.default_rng(0)
A, B = rng.random((2, 600, 600))


@yolk.jit
def traced(A, B):
    return np.tanh(A[1:] - B[:-1]).sum(0)


np.testing.assert_allclose(traced(A, B), traced.__wrapped__(A, B), atol=1e-11)

with_lapack = yolk.compile("def main(A, B) { return solve(A + 600 * eye(600), B); }")
np.testing.assert_allclose((A + 600 * np.eye(600)) @ with_lapack(A, B), B, atol=1e-11)

source = "def main(A, B) { return B @ A @ B + A @ A @ A + B @ B @ A; }".encode("utf-16")
with_clp = yolk.compile(source, extract="exact", cache=False)
np.testing.assert_allclose(with_clp(A, B), B @ A @ B + A @ A @ A + B @ B @ A, rtol=1e-10)

mapped = Path("/proc/self/maps").read_text()
for library in ("libyolk_openblas", "libyolk_clp", "libabsl_status-"):
    assert library in mapped, library
assert not re.search(r"/usr/lib/\S*(LLVM|absl|blas|Clp|libzip|libedit)", mapped)

wheel_files = importlib.metadata.files("yolk")
assert not any("LLVM" in file.name for file in wheel_files)
assert sum(file.name.startswith("_native.abi3") for file in wheel_files) == 1

scratch = tempfile.TemporaryDirectory()
folder, script = Path(scratch.name), Path(sys.prefix, "bin/yolk")


def run(*words, status=0, stdin=""):
    done = subprocess.run(words, input=stdin, capture_output=True, text=True, cwd=folder)
    assert done.returncode == status, (words, done)
    return done.stdout


(folder / "traced.toy").write_text(traced.toy(A, B))
np.savez_compressed(folder / "in.npz", A=A, B=B)
for command in [script], [sys.executable, "-m", "yolk"]:
    assert yolk.__version__ in run(*command, "--version")
    run(*command, "run", "traced.toy", "in.npz", "--out=out.npy")
    np.testing.assert_allclose(np.load(folder / "out.npy"), traced(A, B), atol=1e-11)
    assert "42" in run(*command, "repl", stdin="6 * 7;")
    run(*command, "run", "-", stdin="def main() { return x; }", status=1)
    run(*command, "--no-such-option", status=2)


def read_until(terminal, text):
    shown = b""
    while text not in shown:
        shown += os.read(terminal, 4096)


signal.alarm(120)  # In case the command never answers.
signal.signal(signal.SIGINT, signal.default_int_handler)  # A child would inherit it ignored.
ours, theirs = pty.openpty()
variables = os.environ | {"TERM": "xterm", "XDG_STATE_HOME": str(folder)}
with subprocess.Popen([script, "repl"], stdin=theirs, stdout=theirs, env=variables) as repl:
    read_until(ours, b"yolk> ")
    time.sleep(0.5)  # The line editor shows its prompt before it takes the terminal over.
    os.write(ours, b"* 7;\x016 \r:quit\r")  # Ctrl-A goes to the start of the line.
    read_until(ours, b"42")
assert repl.returncode == 0

with subprocess.Popen([script, "repl"], stdin=subprocess.PIPE, stdout=theirs) as endless:
    endless.stdin.write(b"1234;\nvar x = 1; while x > 0 { x = x + 1; }\n")
    endless.stdin.flush()
    read_until(ours, b"1234")
    endless.send_signal(signal.SIGINT)
assert endless.returncode == -signal.SIGINT
signal.alarm(0)

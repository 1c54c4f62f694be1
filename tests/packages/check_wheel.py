"""Uses each library that the self-contained wheel brings, and none of the machine's."""

import importlib.metadata
import re
import sys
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
assert not re.search(r"/usr/lib/\S*(LLVM|absl|blas|Clp)", mapped)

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
A, B = rng.random((2, 300, 300))


@yolk.jit
def with_lapack(A, B):
    return np.tanh(np.linalg.solve(A.T @ A + 300 * np.eye(300), B))


np.testing.assert_allclose(with_lapack(A, B), with_lapack.__wrapped__(A, B), atol=1e-12)

source = "def main(A, B) { return B @ A @ B + A @ A @ A + B @ B @ A; }".encode("utf-16")
with_clp = yolk.compile(source, extract="exact", cache=False)
np.testing.assert_allclose(with_clp(A, B), B @ A @ B + A @ A @ A + B @ B @ A, rtol=1e-10)

mapped = Path("/proc/self/maps").read_text()
for library in ("libyolk_openblas", "libyolk_clp", "libicuuc-", "libabsl_status-"):
    assert library in mapped, library
assert not re.search(r"/usr/lib/\S*(LLVM|absl|blas|icu|Clp)", mapped)

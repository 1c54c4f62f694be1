"""Compile NumPy functions, and tensor programs written in Toy.

>>> @yolk.jit
... def f(A, x):
...     return A.T @ A @ x
>>> g = yolk.compile("def main(A, x) { return transpose(A) @ A @ x; }")
>>> f(numpy.eye(2), numpy.ones(2)), g(numpy.eye(2), numpy.ones(2))
(array([1., 1.]), array([1., 1.]))

The private packages stand in floors, each of which imports only from those before it: `_call` (the
steps of a call), `_rewrite` (syntax trees), `_trace` (arrays and numbers), `_numpy` (NumPy's
functions), `_python` (Python's objects and statements), and the modules here.
"""

import sys

if "t" in sys.abiflags:  # Its objects have another layout, so the extension would crash it.
    raise ImportError("yolk does not run on free-threaded Python; use a build with the GIL")

from yolk._derivatives import grad, hessian, jacobian, value_and_grad
from yolk._function import Function, compile
from yolk._jit import Jitted, jit
from yolk._native import VERSION, Error

__version__ = VERSION

__all__ = [
    "Error",
    "Function",
    "Jitted",
    "compile",
    "grad",
    "hessian",
    "jacobian",
    "jit",
    "value_and_grad",
]

"""Runs a NumPy function once over stand-ins, and records what it computes.

| file | job |
|---|---|
| `trace.py` | the state of one trace, and the two ways for it to stop |
| `layout.py`, `cell.py` | strides; storage that views share |
| `traced.py`, `array.py`, `number.py`, `selection.py` | what the function computes with |
| `table.py`, `host.py`, `probe.py` | which NumPy function is compiled; the rest, left to NumPy |
| `foreign.py` | sparse matrices, splines and other objects that compute |
| `reader.py`, `fixed.py` | what the function reads from Python, and the guards on that |
| `buffers.py`, `functions.py`, `objects.py`, `libraries.py`, `opaque.py` | each kind of it |
| `bytecode.py`, `python_builtins.py` | how a name is used; `float`, `max`, `print` and the like |
| `differentiation.py` | variables, and derivatives with respect to them |
| `results.py`, `recording.py` | from a finished trace to the steps of a call |
"""

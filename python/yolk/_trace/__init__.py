"""Stand-ins for arrays and numbers, which record what is computed with them.

| file | job |
|---|---|
| `trace.py`, `journal.py`, `places.py` | a trace's state; how it is replayed; the user's line |
| `extents.py`, `integers.py` | sizes that only the call knows; Python's integers in 64 bits |
| `cell.py`, `rows.py` | storage that views share; views whose place only the call knows |
| `traced.py`, `array.py`, `number.py`, `selection.py` | what the function computes with |
| `buffers.py`, `write_back.py` | reading real arrays; which of their elements are stored |
| `table.py` | which of NumPy's functions are compiled |
| `purity.py`, `pure_calls.py`, `probe.py` | which others NumPy may run within a segment, and how |
"""

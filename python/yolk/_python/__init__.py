"""Python's own objects and operations in a trace.

Every operation of rewritten code is a call of `Tracer.do`, with the plain function that performs
it. If that function has a model here, the model says what the operation gives. Otherwise, and
whenever a model raises, it is a host call: Python makes it at each call, on the real values.

| file | job |
|---|---|
| `values.py` | the kinds of thing that rewritten code holds |
| `reader.py`, `state.py` | reading from outside, under guards; storing there |
| `builder.py`, `plain.py` | making real objects, for a segment or at once |
| `schedule.py`, `segments.py` | a segment's compiled parts; what it hands to the next |
| `tracer.py`, `models.py`, `job.py` | `do`; the table of models; what a run is for |
| `host_calls.py`, `relay.py`, `limits.py` | their outcomes; their frames; the sizes of loops |
| `pure.py`, `numbers.py`, `arrays.py` | functions of numbers and text; the way to `yolk._numpy` |
| `attributes.py`, `subscripts.py`, `operators.py`, `predicates.py` | Python's protocols |
| `containers.py`, `iteration.py` | lists, dicts and sets; loops over them |
| `names.py` | globals, closures and imports |
| `calls.py`, `functions.py`, `records.py`, `no_source.py` | each kind of callee |
| `leaks.py` | what code with no source leaves behind |
| `differentiation.py` | variables, and derivatives with respect to them |
| `hooks.py`, `session.py` | what rewritten code calls; one run of it |
"""

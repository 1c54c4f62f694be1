"""Makes other forms of a function from its source. It knows nothing of what the hooks do.

| file | job |
|---|---|
| `source.py` | finds a function's syntax tree, and checks it against the function's code |
| `signatures.py`, `unpacking.py` | hide what later versions of Python have changed |
| `scopes.py` | which names come from outside the function, and when a variable is last used |
| `walker.py`, `nodes.py` | walking a tree scope by scope; building trees |
| `expressions.py`, `rewriter.py` | pass every operation through a hook |
| `forms.py` | compiles that form, and one in which only the calls of helpers pass through a hook |
"""

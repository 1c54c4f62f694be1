"""NumPy's functions, in terms of the shared builder. Importing this fills `yolk._trace.table`.

To compile one more function, give it a row: `@compiles("name")` in the module of its topic.
"""

from yolk._numpy import (
    calculus,
    convolutions,
    decompositions,
    dispatch,
    distributions,
    elementwise,
    fourier,
    histograms,
    indexing,
    interpolation,
    joins,
    linalg,
    lookups,
    makers,
    methods,
    order,
    products,
    queries,
    special,
    statistics,
    ufuncs,
    views,
)
from yolk._trace.table import Handlers


def install() -> None:
    """Have traced values call this package."""
    Handlers.function = dispatch.call
    Handlers.ufunc = ufuncs.apply
    Handlers.get_item = indexing.get_item
    Handlers.set_item = indexing.set_item
    Handlers.method = methods.look_up


__all__ = [
    "calculus",
    "convolutions",
    "decompositions",
    "distributions",
    "elementwise",
    "fourier",
    "histograms",
    "interpolation",
    "joins",
    "linalg",
    "lookups",
    "makers",
    "order",
    "products",
    "queries",
    "special",
    "statistics",
    "views",
]

"""The manual's table of what is compiled. `python -m yolk._numpy.catalog` prints it."""

from collections.abc import Iterable

from yolk._numpy import folds, indexing, methods, ufuncs
from yolk._numpy.scalar_functions import MEANINGS, SCIPY_MEANINGS
from yolk._trace.table import ROWS

# By the module that has the rows.
TOPICS = {
    "elementwise": "other elementwise functions",
    "statistics": "reductions and statistics",
    "products": "products",
    "convolutions": "convolutions",
    "fourier": "Fourier transforms",
    "calculus": "differences and integrals",
    "interpolation": "polynomials and tables",
    "linalg": "linear algebra",
    "decompositions": "decompositions",
    "order": "sorts and quantiles",
    "histograms": "histograms",
    "views": "views",
    "joins": "joins and rearrangements",
    "lookups": "lookups",
    "makers": "makers and conversions",
    "queries": "shapes and types",
}


def markdown() -> str:
    rows: dict[str, Iterable[str]] = {
        "ufuncs, and their `outer`": MEANINGS,
        "`reduce` and `accumulate` of": [ufunc.__name__ for ufunc in (*ufuncs.FOLDS, *folds.SCANS)],
        "`at` of": [ufunc.__name__ for ufunc in indexing.SCATTERS],
    }
    for module, topic in TOPICS.items():
        rows[topic] = [name for name, row in ROWS.items() if row.topic == module]
    rows["more of `scipy`"] = [
        *[f"special.{name}" for name in SCIPY_MEANINGS],
        *[name.removeprefix("scipy.") for name, row in ROWS.items() if row.topic == "special"],
    ]
    rows["methods"] = [
        *[name for name in methods.AS_FUNCTIONS if name in ROWS],
        *[name for name in methods.METHODS if name not in methods.NOT_COMPILED],
    ]
    rows["attributes"] = [*methods.ATTRIBUTES, "dtype", "ndim", "shape", "size"]
    cells = {
        topic: " ".join([f"`{name}`" for name in sorted(names)]) for topic, names in rows.items()
    }
    lines = [f"| {topic} | {names} |\n" for topic, names in cells.items() if names]
    return "| kind | names |\n|---|---|\n" + "".join(lines)


if __name__ == "__main__":
    print(markdown(), end="")

"""Formulas for functions that are left to NumPy or SciPy where no derivative goes through them."""

from collections.abc import Callable
from typing import Any

from yolk._numpy import complexes
from yolk._trace import pure_calls, purity
from yolk._trace.array import as_array, built, unwrapped
from yolk._trace.table import Declined, F
from yolk._trace.traced import leaves

FORMULAS: dict[str, Callable[..., Any]] = {}


def call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """As `pure_calls.call`, but with a derivative if one is wanted and there is a formula."""
    formula = FORMULAS.get(purity.name_of(function)) if purity.is_pure(function) else None
    if formula and any(map(pure_calls.varies, leaves((args, kwargs)))):
        try:
            return formula(*args, **kwargs)
        except (Declined, TypeError):  # It lacks some keyword. The call's error will name it.
            pass
    return pure_calls.call(function, args, kwargs)


def _differentiates(*names: str) -> Callable[[F], F]:
    def register(formula: F) -> F:
        FORMULAS.update(dict.fromkeys(names, formula))
        return formula

    return register


FORMULAS |= {f"np.{name}": formula for name, formula in complexes.FORMULAS.items()}

# Special functions.


@_differentiates("scipy.special.gammaln")
def log_gamma(x: Any) -> Any:
    return unwrapped(built("map", "lgamma", (as_array(x).value,)))


@_differentiates("scipy.special.betaln")
def log_beta(a: Any, b: Any) -> Any:
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b)

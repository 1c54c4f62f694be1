"""Random generators as objects. A compiled loop or branch draws from a copy of one's state.

The segment stores that state once its work has succeeded, so a call that fails has drawn nothing.
Outside loops and branches, a draw is a host call, which takes no copy.
"""

import math
from typing import Any

import numpy as np

from yolk._call import generators, layout, steps
from yolk._call.steps import Input
from yolk._numpy import draws
from yolk._numpy.rehearsal import rehearse
from yolk._python import arrays
from yolk._python.models import Args, Kwargs
from yolk._python.tracer import Tracer
from yolk._python.values import Ref
from yolk._trace.array import Array, fresh, unwrapped
from yolk._trace.table import Declined
from yolk._trace.trace import ARRAYS, Loan

_MODELS = {"Generator": draws.Generator, "RandomState": draws.RandomState}


def is_method(function: Any, args: Args) -> bool:
    """Whether it is one of NumPy's own generators, with the first of `args` as `self`."""
    if not args or type(args[0]) is not Ref or (kind := args[0].kind).__name__ not in _MODELS:
        return False
    is_own = vars(kind).get(getattr(function, "__name__", "")) is function
    return is_own and kind.__module__.startswith("numpy.random")


def _borrowed(tracer: Tracer, generator: Ref) -> Loan:
    assert generator.step is not None
    trace = tracer.trace
    name = steps.call(generators.engine_name, generator.step, spelling="the engine of {0}")
    if not (engine := trace.fix(name)):
        raise Declined
    before = steps.call(generators.read, generator.step, spelling="{0}.state")
    view = layout.dense((generators.LENGTHS[engine],))
    state = fresh(trace.add_input(str(before), Input(before), np.dtype(float), view, ARRAYS)[1])
    state.cell.birth = 0
    trace.segment.loans[generator.step] = Loan(engine, before, state)
    return trace.segment.loans[generator.step]


def draw(tracer: Tracer, method: Any, generator: Ref, args: Args, kwargs: Kwargs) -> Any:
    trace, kind = tracer.trace, generator.kind
    loan = trace.segment.loans.get(generator.step)
    model = getattr(_MODELS[kind.__name__], method.__name__, None)
    if model is None or trace.is_portable or not (loan or trace.changes.is_watching):
        raise Declined
    args = tuple([arrays.opened(tracer, x) for x in args])
    kwargs = {name: arrays.opened(tracer, x) for name, x in kwargs.items()}
    rehearsal = rehearse(method.__get__(kind(np.random.PCG64(0))), args, kwargs)
    if rehearsal is None:
        raise Declined
    loan = loan or _borrowed(tracer, generator)
    source = _MODELS[kind.__name__](loan.engine, loan.state)
    result = model(source, *args, **kwargs)
    is_lone = type(result) is Array and not result.ndim
    result = rehearsal.conform(unwrapped(result) if is_lone else result)
    loan.state.store(source.state.value)
    trace.tally.operations = math.inf  # Unrolled, each draw would be a host call.
    return result

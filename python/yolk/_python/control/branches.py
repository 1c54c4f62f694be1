"""`if`, an early `return`, and the expressions that choose."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from yolk._python import predicates
from yolk._python.control import merges
from yolk._python.control.paths import Label, Site, Snapshot, Variable, variables_of
from yolk._python.job import PathEnded
from yolk._python.tracer import RUN_TIME_ERRORS, Tracer
from yolk._trace.trace import Obstacle, user_place

Deferred = Callable[[], Any]

# More paths to one label come from a loop that is unrolled, and may never end.
_MOST_EDGES = 256


class Construct:
    """A statement within which paths may end. Its parts run under `with`, which catches that."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer, self._paths = tracer, tracer.paths
        self._birth = tracer.trace.changes.now()
        self._is_reached = True  # Whether any call gets to where the trace is.

    @property
    def _has_paths(self) -> bool:
        """Whether others than the present one go on within it."""
        return self._paths.is_active_since(self._birth)

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: Any, error: BaseException | None, __: Any) -> bool:
        tracer = self._tracer
        if error is None or not self._has_paths:
            return False
        if isinstance(error, Exception) and not tracer.stop:
            if tracer.trace.obstacle or not isinstance(error, RUN_TIME_ERRORS):
                cause = f"it raises {type(error).__name__}: {error}"
                tracer.abandon(tracer.trace.obstacle or Obstacle(user_place(), cause))
            tracer.trace.fail()
        elif type(error) is not PathEnded:
            return False
        tracer.stop, self._is_reached = None, False
        return True

    def _jump(self, label: Label, is_direct: bool) -> NoReturn:
        """`is_direct` unless a `finally` or a context manager would have to run on the way."""
        if not is_direct:
            self._refuse("it leaves a `with` or a `try` by a test of an array's value")
        if len(label.edges) >= _MOST_EDGES:
            self._refuse("a loop that has to be unrolled ends by a test of an array's value")
        self._paths.jump(label)
        self._tracer.end_path()

    def _arrive(self, label: Label) -> None:
        try:
            self._is_reached = merges.arrive(self._paths, label, self._is_reached)
        except merges.SlotMismatch as what:
            self._refuse(f"{what} is of different kinds on different paths")

    def _go_on(self) -> None:
        """After the statement."""
        if not self._is_reached:
            self._tracer.end_path()

    def _refuse(self, cause: str, advice: str = "") -> NoReturn:
        self._tracer.abandon(Obstacle(user_place(), cause, advice))


class Branches(Construct):
    """An `if` with its `elif`s and its `else`."""

    def __init__(self, tracer: Tracer, site: Site, variables: Sequence[Variable] | None = None):
        super().__init__(tracer)
        self._site, self._variables = site, variables
        self.is_open = True  # Whether a call may get past the arms so far.
        self._end: Label | None = None
        self._otherwise: Snapshot | None = None  # While an arm is traced that a call may not take.
        self._depth = 0  # How many `else`s are open in the graph.

    def takes(self, x: Any) -> bool:
        """Whether to go through the arm whose test is `x`."""
        tracer, paths = self._tracer, self._paths
        truth = predicates.condition(tracer, x)
        if type(truth) is not bool and not paths.may_compile(self._site):
            truth = tracer.truth(truth)
        if type(truth) is bool:
            self.is_open = not truth
            return truth
        if self._end is None:
            variables = self._variables or variables_of(self._site.assigned)
            self._end = Label(paths, variables, self._site.live_after)
        paths.open(self._end, self._site)
        tracer.trace.tally.count_test(truth.value)
        tracer.trace.note_position()
        tracer.trace.graph.begin_if(truth.value)
        self._otherwise = paths.snapshot(self._end.variables)
        return True

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> bool:
        is_caught = super().__exit__(kind, error, traceback)
        if error is not None and not is_caught:
            return False
        if self._end is None or self._otherwise is None:
            self.is_open &= self._is_reached
            return is_caught
        graph = self._tracer.trace.graph
        if self._is_reached:
            self._paths.jump(self._end)
            graph.begin_else()
            self._depth += 1
        else:
            graph.end()
        self._paths.restore(self._otherwise)
        self._otherwise, self._is_reached = None, True
        if not self._depth:  # What follows needs no merge, unless a later arm gives it one.
            self._paths.close(self._end)
        return is_caught

    def close(self) -> None:
        if self._end is not None and self._depth:
            if self._is_reached:
                self._paths.jump(self._end)
            for _ in range(self._depth):
                self._tracer.trace.graph.end()
            self._is_reached = False
            self._arrive(self._end)
        self._go_on()


class Frame(Construct):
    """A call of a function that may return from within a branch or a loop."""

    def __init__(self, tracer: Tracer, captured: Sequence[Variable] = ()) -> None:
        """`captured` are its variables that may outlive it, in a nested function."""
        super().__init__(tracer)
        self._result = Variable("result")
        variables = self._result, *captured
        self._end = Label(self._paths, variables, [variable.name for variable in variables])

    def returning(self, value: Any, is_direct: bool = True) -> Any:
        """Gives `value` if Python may simply return it."""
        if self._has_paths:
            self._result.restore(value)
            self._jump(self._end, is_direct)
        return value

    def result(self) -> Any:
        self._arrive(self._end)
        self._go_on()
        return self._result.save()


def choose(tracer: Tracer, column: int, test: Any, value: Deferred, otherwise: Deferred) -> Any:
    """`value() if test else otherwise()`. With the user's line, `column` tells which one it is."""
    truth = predicates.condition(tracer, test)
    if type(truth) is bool:
        return value() if truth else otherwise()
    result = Variable("result")
    branches = Branches(tracer, Site(user_place(), column, live_after=(result.name,)), [result])
    with branches:
        if branches.takes(truth):
            result.restore(value())
    with branches:
        if branches.is_open:
            result.restore(otherwise())
    branches.close()
    return result.save()


def either(tracer: Tracer, column: int, is_and: bool, operands: Sequence[Deferred]) -> Any:
    """`a and b and c`, or `a or b or c`."""
    first, rest = operands[0](), operands[1:]
    if not rest:
        return first
    is_bool = first.__class__ is bool
    arms = lambda: either(tracer, column, is_and, rest), lambda: (not is_and) if is_bool else first
    return choose(tracer, column, first, *arms[:: 1 if is_and else -1])

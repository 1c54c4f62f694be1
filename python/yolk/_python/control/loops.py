"""`for` and `while`. A loop is compiled as one, or else Python unrolls it.

To compile it, its body is traced from a state in which all that a turn has changed is a value that
the loop carries. That may change more, so the body is traced again until nothing new turns up.
"""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Generator, Iterator
from typing import Any, NoReturn

from yolk._python import bars, iteration, predicates
from yolk._python.control import counted, merges
from yolk._python.control.branches import Construct
from yolk._python.control.counted import Count, Items
from yolk._python.control.heads import Head, value_of
from yolk._python.control.paths import SHORT_SLICES, Label, Site, Variable, variables_of
from yolk._python.job import Reason
from yolk._python.tracer import Tracer
from yolk._python.values import is_own_iterator
from yolk._trace.number import depends_on_arrays
from yolk._trace.tally import MOST_RAGGED_TURNS, Tally
from yolk._trace.trace import Obstacle

# Loops of so few turns are always unrolled, until they have made so many copies of a body.
_FEW_TURNS, _FEW_COPIES = 4, 16
_MANY_TURNS = 50_000  # Python runs so many sooner than they are unrolled and compiled.
_MOST_PEELED_TURNS = 3
_MOST_LAST_TURNS = 8  # That are unrolled because they slice past the end of an array.
_MOST_TRIES = 16
_MOST_ROTATED = 3  # Arguments that change places, as the three time levels of a wave do.
_END = object()


class Loop(Construct):
    """Python iterates over it, and runs the body once for each item that it gives."""

    def __init__(self, tracer: Tracer, site: Site, variables: list[Variable] | None = None) -> None:
        super().__init__(tracer)
        self._site = site
        self._variables = variables or variables_of(site.assigned)
        self._exit = Label(self._paths, self._variables, site.live_after)
        self._exhausted = self._between_turns()
        self._next = self._exhausted  # Where this turn ends.
        self._is_compiled = self._is_exhausted = False
        self._turns: Iterator[Any] | None = None
        self._num_last = 0  # Turns that are unrolled after the compiled ones.
        self._flags: list[Any] = []  # Those of the turn that was last traced.

    def over(self, source: Any, unpack: Callable[[Any], Any], runs_to_end: bool) -> "Loop":
        """Make it a `for`."""
        self._turns = map(unpack, self._for(source, runs_to_end))
        return self

    def run(self, source: Any, turn: Callable[[Any], Any]) -> None:
        """All of a `for` whose body is a function."""
        for item in self._for(source, runs_to_end=False):
            with self:
                turn(item)
        self.close()

    def __iter__(self) -> Iterator[Any]:
        turns, self._turns = self._turns, None
        return turns or self._while()

    def goes_on(self, test: Any) -> bool:
        """The test of a `while`."""
        tracer = self._tracer
        truth = predicates.condition(tracer, test)
        if type(truth) is not bool and self._is_compiled:
            self._exhaust_unless(truth.value)
            return True
        if tracer.truth(truth):
            return True
        if self._has_paths:
            self._jump(self._exhausted, is_direct=True)
        self.exhaust()
        return False

    def flag(self, x: Any) -> Any:
        """The truth of something outside the function's variables that can end the loop."""
        truth = predicates.condition(self._tracer, x)
        if self._is_compiled and not self._tracer.is_over:
            self._flags.append(truth if type(truth) is bool else truth.value)
        return truth

    def breaking(self, is_direct: bool) -> None:
        """It returns if Python's own `break` will do. So does the next."""
        if self._has_paths:
            self._jump(self._exit, is_direct)

    def continuing(self, is_direct: bool) -> None:
        if self._has_paths:
            self._jump(self._next, is_direct)

    def exhaust(self) -> None:
        """Python's own loop has come to its end."""
        self._is_exhausted = True

    def is_exhausted(self) -> bool:
        """Whether any call runs the `else`."""
        self._is_exhausted |= bool(self._exhausted.edges)
        self._arrive(self._exhausted)
        return self._is_exhausted and self._is_reached

    def close(self) -> None:
        self.is_exhausted()
        self._arrive(self._exit)
        self._go_on()

    def _between_turns(self) -> Label:
        return Label(self._paths, self._variables, self._site.live_between_turns)

    def _exhaust_unless(self, condition: int) -> None:
        trace = self._tracer.trace
        trace.tally.count_test(condition)
        trace.note_position()
        trace.graph.begin_if(condition)
        trace.graph.begin_else()
        self._paths.jump(self._exhausted)
        trace.graph.end()

    # Unrolling.

    def _while(self) -> Iterator[Any]:
        tracer, site = self._tracer, self._site
        if not tracer.is_over and self._paths.may_compile(site):
            yield from self._compiled(None)
        else:
            yield from self._unrolled(itertools.repeat(None), 0)

    def _for(self, source: Any, runs_to_end: bool) -> Iterator[Any]:
        tracer, paths, site = self._tracer, self._paths, self._site
        items = None if tracer.is_over else counted.items_of(tracer, source)
        if items and not self._is_short(items.count) and paths.may_compile(site):
            yield from self._compiled(items)
            return
        turns = items.count if items and type(items.count) is int else 0
        if items and (obstacle := paths.obstacle_at(site)):
            obstacle.value = items.count.value if depends_on_arrays(items.count) else None
            if obstacle.value is not None or turns * runs_to_end > _MANY_TURNS:
                tracer.abandon(obstacle)
        if not (tracer.is_over or tracer.job.is_whole):
            bars.leave_long_bar(tracer, source)
        source = counted.made(tracer, source)
        copies, paths.copies = paths.copies, paths.copies * max(turns, 1)
        try:
            for item in self._unrolled(iteration.iterate(tracer, source), turns * runs_to_end):
                yield item
                if paths.active and is_own_iterator(source):
                    source.contents = None  # How far it has got depends on the path.
        finally:
            paths.copies = copies

    def _is_short(self, count: Count) -> bool:
        paths, limit = self._paths, self._tracer.job.unroll
        if type(count) is not int or count > limit:
            return False
        if count == 0 or (count <= _FEW_TURNS and paths.copies * count <= _FEW_COPIES):
            return True
        return not paths.is_in_loop and paths.is_better_unrolled(self._site, count)

    def _unrolled(self, items: Iterator[Any], turns: int) -> Iterator[Any]:
        """`turns` is 0 unless it is sure to take so many."""
        tracer = self._tracer
        if not tracer.is_over:
            cause = self._paths.obstacle_at(self._site)
            items = tracer.limits.watch(self._site.place, items, turns, cause)
        while self._is_reached and not tracer.is_over:
            with self:
                item = next(items, _END)
            if not self._is_reached or item is _END:
                return
            yield from self._turn(item)
        for item in items if tracer.is_over else ():
            yield item

    def _turn(self, item: Any) -> Iterator[Any]:
        self._next = self._between_turns()
        yield item
        self._arrive(self._next)

    # Compiling.

    def _compiled(self, items: Items | None) -> Iterator[Any]:
        if self._paths.interrupt_handlers:
            self._refuse_to_compile("Ctrl-C is caught, but would undo this loop's writes")
        self._is_compiled = True
        self._paths.open(whole := self._between_turns(), self._site)  # No turn may end the segment.
        yield from self._most_turns(items)
        if items and self._num_last:
            yield from self._last_turns(items)
        self._paths.close(whole)

    def _most_turns(self, items: Items | None) -> Iterator[Any]:
        """The first are unrolled, for as long as they change the kind of what is carried."""
        last = None
        for peeled in itertools.count():
            if items and type(items.count) is int and peeled >= items.count - self._num_last:
                return
            what = yield from self._try_compiled(items, peeled)
            if what is None:
                return
            if what == last or peeled == _MOST_PEELED_TURNS:
                self._try_flexible(items)
            if peeled == _MOST_PEELED_TURNS:
                cause = f"{what} changes its kind from turn to turn"
                self._tracer.leave_uncompiled(self._site, cause, "give it its final kind before")
            last = what
            if items and type(items.count) is not int:
                trace = self._tracer.trace
                has_turn = trace.add("map", "less", (trace.integer(peeled), value_of(items.count)))
                self._exhaust_unless(has_turn)
            yield from self._turn(items and items.at(peeled))
            if not self._is_reached:
                return

    def _try_flexible(self, items: Items | None) -> None:
        """Trace again, to carry the lengths of arrays too; unless unrolling gives fixed shapes."""
        is_short = items and type(items.count) is int and items.count <= MOST_RAGGED_TURNS
        if not (self._paths.is_flexible(self._site) or (is_short and not self._paths.is_in_loop)):
            self._tracer.job.decisions.flexible.add(self._site.key)
            self._tracer.abandon(Reason.RETRACE)

    def _last_turns(self, items: Items) -> Iterator[Any]:
        self._arrive(self._exhausted)
        for turn in range(-self._num_last, 0):
            if self._is_reached:
                yield from self._turn(items.at(items.count + turn))

    def _try_compiled(self, items: Items | None, first: int) -> Generator[Any, None, str | None]:
        """From the turn `first` on. If that fails, leave no trace and return what is in the way."""
        trace, paths = self._tracer.trace, self._paths
        start, outer_tally = paths.checkpoint(self._variables), trace.tally
        is_flexible, outer_clamps = paths.is_flexible(self._site), trace.clamps_windows
        new_head = functools.partial(Head, self._tracer, items, first, is_flexible=is_flexible)
        head, what = new_head(self._num_last), "what it carries"
        trace.clamps_windows |= paths.has_short_slices(self._site)
        # Arguments that change places are back in their own after a *round* of several turns.
        period, may_round = 1, not self._num_last
        try:
            for _ in range(_MOST_TRIES):
                self._next = label = self._between_turns()
                label.loop, trace.tally, self._is_reached = self._site, Tally(), True
                self._flags.clear()
                paths.open(label)
                counter = head.begin(label, start.state)
                if period > 1:
                    yield from self._round(items, first, period, counter)
                else:
                    yield items and (counter if items.bounds else items.at(counter))
                if self._is_reached:
                    paths.jump(label)
                short = 0 if self._num_last or period > 1 else head.short_turns(counter)
                if 0 < short <= _MOST_LAST_TURNS:
                    self._num_last, head = short, new_head(short)
                elif short and not (trace.tally.tests or trace.clamps_windows):
                    trace.clamps_windows, head = True, new_head(0)
                elif head.end(label):
                    self._check_may_end(label, items is None or items.count is counted.ENDLESS)
                    self._note_cost(outer_tally, items and items.count, period)
                    paths.close(label)
                    if items:  # So that nothing from inside gets past the loop.
                        paths.jump(self._exhausted)
                    self._is_reached = False
                    return None
                elif may_round and head.swaps_arrays() and not trace.tally.limits:
                    period = period % _MOST_ROTATED + 1
                    may_round, head = period > 1, self._head_of_rounds(items, first, period)
                paths.rewind(start)
        except merges.SlotMismatch as mismatch:
            what = str(mismatch)
        finally:
            trace.tally, trace.clamps_windows = outer_tally, outer_clamps
        paths.rewind(start)
        self._is_reached = True
        self._num_last *= period == 1
        return what

    def _head_of_rounds(self, items: Items | None, first: int, period: int) -> Head:
        """Of a known count, the turns that fill no round are the last ones."""
        tracer, self._num_last = self._tracer, 0
        if items and period > 1:
            turns = tracer.do(operator.sub, items.count, first)
            if type(turns) is int and turns > period:
                rounds, self._num_last = divmod(turns, period)
            else:
                rounds = tracer.do(
                    operator.floordiv, tracer.do(operator.add, turns, period - 1), period
                )
            items, first = Items(rounds, lambda i: i), 0
        return Head(tracer, items, first, 0, self._paths.is_flexible(self._site))

    def _round(self, items: Items | None, first: int, period: int, number: Any) -> Iterator[Any]:
        tracer, start = self._tracer, self._next
        is_whole = not items or (type(items.count) is int and items.count - first > period)
        for i in range(first, first + period):
            turn = items and tracer.do(operator.add, tracer.do(operator.mul, number, period), i)
            if items and not is_whole and i > first:
                bounds = value_of(turn), value_of(items.count)
                self._exhaust_unless(tracer.trace.add("map", "less", bounds))
            yield from self._turn(items and items.at(turn))
            if not self._is_reached:
                break
        self._next = start

    def _check_may_end(self, start: Label, is_endless: bool) -> None:
        """Compiled code would not see another thread change what the loop is waiting for."""
        trace = self._tracer.trace

        def varies(x: int) -> bool:
            return type(x) is not bool and trace.graph.depends_on_control(x, start.first_value)

        if start.edges and is_endless and not any(map(varies, trace.tally.tests)):
            self._refuse_to_compile("no turn of this loop can end it")
        if start.edges and not all(map(varies, self._flags)):
            self._refuse_to_compile("this loop stops at a flag that no turn of it sets")

    def _refuse_to_compile(self, cause: str) -> NoReturn:
        obstacle = Obstacle(self._site.place, cause, "compile its body by itself")
        obstacle.is_final = True
        self._tracer.abandon(obstacle)

    def _note_cost(self, outer: Tally, turns: Count, period: int) -> None:
        body, paths = self._tracer.trace.tally, self._paths
        body.operations /= period
        if body.limits:
            paths.unrollable.add((self._site.key, SHORT_SLICES))
        if type(turns) is not int or turns > self._tracer.job.unroll:
            outer.add(body, math.inf)
            return
        outer.add(body, turns)
        is_outermost = sum(label.loop is not None for label in paths.active) == 1
        if body.can_unroll(turns):
            paths.unrollable.add((self._site.key, turns))
        if is_outermost and body.pays_to_unroll(turns):
            paths.wishes.add((self._site.key, turns))

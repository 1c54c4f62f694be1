"""Compiles a program again for sizes that are far from those that it was tuned for."""

import math
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from yolk import _native
from yolk._call.bargain import RENT, Bargain, Stopwatch

Compiler = Callable[[_native.Program], _native.Executable]
Work = tuple[tuple[int, tuple[int, ...]], ...]  # As `Program.work` gives it.

_MAX_TUNINGS = 4
# A program that was found in the cache says nothing of what compiling it would take.
_LEAST_PRICE_SECONDS = 0.1
# The optimizer may look for a better form for so long, and for a share of the far calls' time.
_FREE_SEARCH_SECONDS, _SEARCH_SHARE = 0.05, 0.25
# Another form is compiled if it saves this share of the work, and so many multiplications, which
# take about 20 microseconds.
_LEAST_SHARE_SAVED, _LEAST_WORK_SAVED = 0.25, 500_000
# The far calls' time grows by this factor, and by so many seconds, from one review to the next.
_REVIEW_FACTOR, _REVIEW_SECONDS = 1.1, 1e-4


def rounded(size: int) -> int:
    """The typical value for a size. A power of two, so that other processes find the same code."""
    return 1 << round(math.log2(max(size, 2)))


class Code(NamedTuple):
    executable: _native.Executable
    runner: "_native.Executable | _native.Tunings"  # What a call runs.


def compiled(
    program: _native.Program,
    options: _native.Options,
    bargain: Bargain,
    compiler: Compiler,
    recompiler: Compiler,
) -> Code:
    """Code for a program, to which `recompiler` may add more during later calls."""
    clock, executable = Stopwatch(), compiler(program)
    if not program.sizes():
        return Code(executable, executable)
    tuner = _Tuner(program, executable, clock.seconds, options, bargain, recompiler)
    return Code(executable, tuner.code)


class _Tuner:
    def __init__(
        self,
        program: _native.Program,
        first: _native.Executable,
        price: float,
        options: _native.Options,
        bargain: Bargain,
        compiler: Compiler,
    ) -> None:
        """It has taken `price` seconds to compile `first`."""
        self.code = _native.new_tunings(first, self._review)
        self._program, self._first, self._options = program, first, options
        self._bargain, self._compiler = bargain, compiler
        self._price = max(price, _LEAST_PRICE_SECONDS)
        self._works: list[Work] = []  # Of each tuning, once a search has needed them.
        self._searched, self._search_price = 0.0, self._price / 10
        self._rent_used = 0.0

    def _review(self, sizes: tuple[int, ...], far_seconds: float) -> None:
        """Before a call with far sizes. Such calls have taken `far_seconds` so far."""
        has_paid = far_seconds - self._rent_used >= RENT * self._price
        if has_paid or self._may_search(sizes, far_seconds):
            try:
                self._try(sizes, has_paid)
            except _native.Error:  # The code that there is serves these sizes too.
                return
            self._rent_used = far_seconds if has_paid else self._rent_used
        if len(self._works) < _MAX_TUNINGS:
            self.code.review_at(far_seconds * _REVIEW_FACTOR + _REVIEW_SECONDS)

    def _may_search(self, sizes: tuple[int, ...], far_seconds: float) -> bool:
        credit = _FREE_SEARCH_SECONDS + _SEARCH_SHARE * far_seconds - self._searched
        if self._search_price > credit or not self._bargain.has_allowance:
            return False
        return _least(self._works or [self._program.work()], sizes) > _LEAST_WORK_SAVED

    def _try(self, sizes: tuple[int, ...], has_paid: bool) -> None:
        """With `has_paid`, the same form is worth compiling for the sake of its schedule."""
        clock, tuned = Stopwatch(), self._program.tuned_for(list(map(rounded, sizes)))
        work = self._optimized_work(tuned)
        self._search_price = clock.seconds
        if not self._works:
            self._works.append(self._optimized_work(self._program))
            self.code.set_first_work(self._works[0])
        self._searched += clock.seconds
        present = _least(self._works, sizes)
        saved = present - _least([work], sizes)
        if has_paid or saved >= max(_LEAST_SHARE_SAVED * present, _LEAST_WORK_SAVED):
            self._works.append(work if self._add(tuned, work) else self._works[0])
        self._bargain.spend(clock.seconds)

    def _add(self, tuned: _native.Program, work: Work) -> bool:
        """Not unless it can write in place wherever a routine may have the first one do that."""
        executable = self._compiler(tuned)
        pairs = product(range(len(tuned.output_shapes())), range(tuned.num_inputs()))
        if not all(executable.may_overwrite(*x) for x in pairs if self._first.may_overwrite(*x)):
            return False
        self.code.add(executable, work)
        return True

    def _optimized_work(self, program: _native.Program) -> Work:
        return program.optimize(self._options)[0].work()


def _least(works: list[Work], sizes: tuple[int, ...]) -> int:
    return min(
        sum([math.prod([sizes[i] for i in factors], start=scale) for scale, factors in work])
        for work in works
    )

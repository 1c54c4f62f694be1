"""A sample of the sweep. `./bazelw run //tests/python:sweep` runs all of it."""

import unittest

from tests.python import sweep, sweep_calls


class SweepTest(unittest.TestCase):
    def test_every_keyword_of_every_function(self):
        for callee in sweep_calls.callees():
            for call, seed in sweep.cases(callee, rounds=1):
                with self.subTest(call=call, seed=seed):
                    sweep.check(call, seed)

    def test_every_function_at_sizes_that_only_a_call_knows(self):
        for callee in sweep_calls.callees():
            cases = sweep.cases(callee, rounds=1)
            for sizes, (call, seed) in zip(("changing", "ragged"), cases, strict=False):
                with self.subTest(call=call, seed=seed, sizes=sizes):
                    sweep.check(call, seed, sizes)

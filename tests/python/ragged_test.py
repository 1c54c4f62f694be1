"""Lengths that only a call knows, against plain NumPy."""

import unittest
import warnings

import numpy as np

import yolk
from tests.python import ragged_programs
from tests.python.agreement import assert_agrees, assert_same
from tests.python.ragged_programs import arguments, as_function

COMPILED = ragged_programs.SLICES | ragged_programs.MASKS | ragged_programs.LOOPS
LENGTH = 21  # Too many turns to unroll, and no multiple of a vector's width.


def outcome(function, args):
    with warnings.catch_warnings(record=True, action="always") as seen, np.errstate(all="ignore"):
        try:
            result = function(*args)
        except (ValueError, IndexError, ZeroDivisionError) as error:
            result = repr(error)
    return result, args, [str(x.message) for x in seen if "plain NumPy" not in str(x.message)]


class RaggedTest(unittest.TestCase):
    def test_one_compilation_serves_all_data(self):
        for name, body in COMPILED.items():
            with self.subTest(name):
                function = as_function(body)
                jitted = yolk.jit(function, whole=True, threads=1)
                for seed in range(5):
                    assert_agrees(function, lambda seed=seed: arguments(LENGTH, seed), jitted)
                self.assertEqual((jitted.compilations, jitted._engine.plain_calls), (1, 0))

    def test_loops_stay_loops(self):
        for name, body in ragged_programs.LOOPS.items():
            with self.subTest(name):
                program = yolk.jit(as_function(body)).toy(*arguments(LENGTH, 3))
                self.assertRegex(program, r"\b(for|while) ")
                self.assertNotIn("Left to", program)

    def test_a_masked_reduction_packs_nothing(self):
        jitted = yolk.jit(as_function("a = x[x > 0]; return (a - a.mean()) @ a / len(a)"))
        self.assertNotIn("nonzero", jitted.toy(*arguments(LENGTH, 3)))

    def test_a_second_compilation_serves_all_shapes(self):
        for name, body in (ragged_programs.OF_ARGUMENTS | COMPILED).items():
            with self.subTest(name):
                function = as_function(body)
                jitted = yolk.jit(function, whole=True, threads=1)
                for seed, n in enumerate((LENGTH, 22, 19, 33, 24, 18)):
                    assert_agrees(function, lambda n=n, seed=seed: arguments(n, seed), jitted)
                self.assertEqual((jitted.compilations, jitted._engine.plain_calls), (2, 0))

    def test_the_least_lengths_do_what_they_do_in_numpy(self):
        for name, body in (ragged_programs.EDGES | ragged_programs.OF_ARGUMENTS | COMPILED).items():
            function = as_function(body)
            jitted = yolk.jit(function, engine="interp")
            for n, seed in [*[(6, seed) for seed in (3, 0, 1, 2)], (5, 1), (2, 2), (1, 2), (0, 0)]:
                with self.subTest(name, n=n, seed=seed):
                    assert_same(*[outcome(f, arguments(n, seed)) for f in (jitted, function)])


if __name__ == "__main__":
    unittest.main()

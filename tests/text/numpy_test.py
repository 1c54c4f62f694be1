"""Random procedures, printed as NumPy, against the interpreter."""

import itertools
import os
import subprocess
import unittest

import numpy as np

CALLS = int(os.environ.get("CALLS", "500"))


class PrintedNumPyTest(unittest.TestCase):
    def check(self, seed, function, inputs, results):
        for array in inputs:
            array.flags.writeable = False
        with self.subTest(seed=seed):
            if results is None:
                self.assertRaisesRegex(
                    (IndexError, ValueError), 'out of|it "fails"', function, *inputs
                )
                return
            got = function(*inputs)
            for found, want in zip(got, results, strict=True):
                np.testing.assert_array_equal(found, want, strict=True)
            for a, b in itertools.combinations([*inputs, *got], 2):
                self.assertFalse(np.shares_memory(a, b))
            self.finished += 1

    def test_gives_the_same_results_in_memory_of_their_own(self):
        self.finished = 0
        command = ["tests/text/print_calls", str(CALLS)]
        exec(subprocess.check_output(command), {"np": np, "check": self.check})
        self.assertGreater(self.finished, CALLS / 2)

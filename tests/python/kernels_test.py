import unittest

import numpy as np

import yolk
from tests.python.agreement import assert_agrees, from_source
from tests.python.kernels import KERNELS


def arguments_of(name, n, seed):
    rng = np.random.default_rng(seed)
    return tuple(KERNELS[name][1](n, lambda *shape: rng.random(shape)))


class KernelsTest(unittest.TestCase):
    def test_compiled_and_as_source(self):
        for name, (function, _) in KERNELS.items():
            with self.subTest(name):
                jitted = yolk.jit(function, threads=1)
                source = from_source(jitted, *arguments_of(name, 6, 0))
                # The second call shows any value that the first one fixed in the code.
                for seed, ours in enumerate([jitted, jitted, source]):
                    assert_agrees(function, lambda n=name, s=seed: arguments_of(n, 6, s), ours)
                self.assertEqual(jitted.compilations, 1)

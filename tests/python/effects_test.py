"""Whole histories of calls, with state, effects and exceptions, are those of the plain function."""

import unittest

import yolk
from tests.python import programs, random_histories
from tests.python.history import assert_same_history, history


class HistoryTest(unittest.TestCase):
    def test_compiled(self):
        for name, source in programs.COMPILED.items():
            with self.subTest(name):
                jitted, warned = assert_same_history(source, whole=True)
                self.assertEqual(warned, [])
                self.assertLessEqual(jitted.compilations, 3)
                self.assertEqual(jitted._engine.variants.later, [])

    def test_with_host_calls(self):
        for name, source in programs.WITH_HOST_CALLS.items():
            with self.subTest(name):
                _, warned = assert_same_history(source, whole=True)
                self.assertEqual(warned, [])

    def test_plain(self):
        for name, source in programs.PLAIN.items():
            ((line, cause),) = [
                (i, text.partition("# ")[2])
                for i, text in enumerate(source.splitlines(), 1)
                if "# " in text
            ]
            with self.subTest(name):
                _, (warning,) = assert_same_history(source, calls=3)
                self.assertRegex(
                    warning, rf"runs as plain NumPy: <generated \d+>:{line}: .*{cause}"
                )
                with self.assertRaisesRegex(yolk.Error, rf":{line}: .*{cause}"):
                    history(source, yolk.jit(whole=True), calls=1)

    def test_random_functions(self):
        self.assertGreater(sum(map(random_histories.check, range(100))), 85)

"""A loop that is meant to be stopped from outside can be, and keeps what it has done."""

import signal
import types
import unittest
import warnings

import numpy as np

import yolk
from tests.python.agreement import AgreementTest, define

# A signal handler sets the flags, or raises.
MODULE = """
STOP = False
def step(x): x += 1
def steps(x):
    for _ in range(10**12): x += 1
def f(x, flag, state):
{body}
    return "stopped"
"""
FLAGGED = {
    "an element": "for _ in range(10**12):\n x += 1\n if flag[0]: break",
    "an attribute": "for _ in range(10**12):\n step(x)\n if x[0] < 0 or state.stop: break",
    "a global": "while x[0] >= 0 and not STOP: x += 1",
}
CAUGHT = {
    "a loop": "try:\n for _ in range(10**12): step(x)\nexcept KeyboardInterrupt: pass",
    "a helper": "try: steps(x)\nexcept (OSError, KeyboardInterrupt): pass",
}


def settle(x, state, is_quick):
    while not state.is_done:
        x = x / 2
        state.is_done = x.max() < 1e-9
        if is_quick or (state.is_strict and x.min() < 0):
            break
    return x


class StopsTest(AgreementTest):
    def check(self, body, interrupts, cause):
        module = define(MODULE.format(body="    " + body.replace("\n", "\n    ")))
        x, flag, state = np.zeros(20_000), np.zeros(1, bool), types.SimpleNamespace(stop=False)

        def stop(*_):
            if x[0] > 0 and not state.stop:
                flag[0] = state.stop = module["STOP"] = True
                if interrupts:
                    raise KeyboardInterrupt

        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, stop))
        self.addCleanup(signal.setitimer, signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_REAL, 0.3, 0.1)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            self.assertEqual(yolk.jit(module["f"])(x, flag, state), "stopped")
        self.assertRegex(str(caught[0].message), cause)
        self.assertTrue(x[0] > 0 and (x == x[0]).all())

    def test_a_flag_is_seen(self):
        for name, body in FLAGGED.items():
            with self.subTest(name):
                self.check(body, False, "a flag that no turn")

    def test_a_handler_of_ctrl_c_finds_the_writes(self):
        for name, body in CAUGHT.items():
            with self.subTest(name):
                self.check(body, True, "Ctrl-C is caught")

    def test_settings_and_flags_that_the_loop_sets_are_compiled(self):
        state = types.SimpleNamespace(is_done=False, is_strict=False)
        self.agree(settle, np.ones(5), state, False, jitted=yolk.jit(settle, whole=True))


if __name__ == "__main__":
    unittest.main()

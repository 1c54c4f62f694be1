"""yolk inside someone else's process. Each case has a Python of its own to spoil."""

import os
import subprocess
import sys
import textwrap
import tomllib
import unittest
from pathlib import Path

import yolk
from yolk import _native, _options

PRELUDE = """
import contextlib, ctypes, os, resource, signal, sys, threading, time
import numpy as np
import yolk

@contextlib.contextmanager
def flushing():
    libm = ctypes.CDLL("libm.so.6")
    usual = (ctypes.c_uint32 * 8)()
    libm.fegetenv(usual)
    changed = type(usual)(*usual[:7], usual[7] | 0x8040)  # MXCSR's two flags.
    libm.fesetenv(changed)
    yield
    libm.fesetenv(usual)

def leave_address_space(mib):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + mib * 2**20, -1))

def long_program(steps):
    body = "".join(f"var t{i + 1} = tanh(t{i} @ w + {i}) @ w;" for i in range(steps))
    return f"def main(t0<8,8>, w<8,8>) {{ {body} return t{steps}; }}"

CHAIN = "def main(A<100,100>, B<100,100>, C<100,100>) { return B @ A @ C + A @ A @ A + B @ B @ A; }"
"""


class GuestTest(unittest.TestCase):
    def check(self, script):
        command = [sys.executable, "-B", "-c", PRELUDE + textwrap.dedent(script)]
        env = {**os.environ, "MALLOC_PERTURB_": "85"}  # So that using freed memory shows.
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_threads_follow_the_callers_floating_point_mode(self):
        self.check("""
            f = yolk.compile("def main(a<2000,500>) { return a * 0.5; }", threads=4)
            x = np.full((2000, 500), 1e-310)
            for _ in range(3):
                with flushing():
                    flushed = f(x)
                assert not flushed.any()
                assert np.array_equal(f(x), x * 0.5)
        """)

    def test_constants_fold_in_the_default_mode(self):
        self.check("""
            with flushing():
                f = yolk.compile("def main() { return 1e-310, 1e-300 * 1e-10, f32(1e-40); }")
                mode_is_back = np.float64(1e-300) * 1e-10 == 0
            assert mode_is_back and all(f())
        """)

    def test_fewer_threads_do_the_work_of_those_that_cannot_be_made(self):
        self.check("""
            f = yolk.compile("def main(x<4000,1000>) { return sum(exp(x)); }", threads=64)
            x = np.zeros((4000, 1000))
            leave_address_space(12)
            assert f(x) == x.size
            assert len(os.listdir("/proc/self/task")) < 32 + os.cpu_count()
        """)

    def test_no_room_for_the_solver_is_an_error(self):
        self.check("""
            yolk.compile(CHAIN)
            leave_address_space(100)
            try:
                yolk.compile(CHAIN, extract="exact", math="fast")
            except yolk.Error as error:
                assert "address space" in str(error), error
            else:
                raise AssertionError("it had room")
        """)

    def test_the_solver_leaves_signal_handlers_alone(self):
        self.check("""
            def action():
                fields = (ctypes.c_uint64 * 19)()
                ctypes.CDLL(None).sigaction(signal.SIGINT, None, fields)
                return fields[0], fields[17] & 0xFFFFFFFF  # The handler and the flags.

            before = action()
            yolk.compile(CHAIN, extract="exact", math="fast")
            assert action() == before
        """)

    def test_ctrl_c_stops_a_compilation(self):
        self.check("""
            cache = os.environ["XDG_CACHE_HOME"] = os.environ["TEST_TMPDIR"] + "/interrupted"
            compiling = yolk.compile(long_program(5000).replace("t0<8,8>", "t0"))
            others = set(os.listdir("/proc/self/task"))

            def interrupt_once_it_compiles():
                while len(set(os.listdir("/proc/self/task")) - others) < 2:
                    time.sleep(0.01)
                os.kill(os.getpid(), signal.SIGINT)

            signal.signal(signal.SIGINT, signal.default_int_handler)
            threading.Thread(target=interrupt_once_it_compiles).start()
            with contextlib.suppress(KeyboardInterrupt):
                compiling(np.ones((8, 8)), np.ones((8, 8)))
                raise AssertionError("it was not interrupted")
            assert yolk.compile("def main() { return 1; }")() == 1
            os.fork() or os._exit(0)  # This waits for the compiler.
            assert len(os.listdir(f"{cache}/yolk")) == 1, "it went on to the end"
        """)

    def test_ctrl_c_stops_a_loop_and_python_can_exit_during_one(self):
        self.check("""
            endless = yolk.compile("def main(x) { while x > 0 { x = x + 1; } return x; }")
            assert endless(0.0) == 0
            threading.Thread(target=endless, args=[1.0], daemon=True).start()
            signal.signal(signal.SIGINT, signal.default_int_handler)
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            with contextlib.suppress(KeyboardInterrupt):
                endless(1.0)
                raise AssertionError("it was not interrupted")
            assert endless(-1.0) == -1
        """)

    def test_python_can_exit_while_daemon_threads_compile_and_call(self):
        self.check("""
            def compile_and_call():
                while True:
                    yolk.compile(CHAIN, cache=False)(*np.ones((3, 100, 100)))
                    started.set()

            started = threading.Event()
            for _ in range(2):
                threading.Thread(target=compile_and_call, daemon=True).start()
            started.wait()
        """)

    def test_python_can_exit_in_the_middle_of_a_compilation(self):
        self.check("""
            yolk.compile(CHAIN, cache=False)(*np.ones((3, 100, 100)))
            work = lambda: yolk.compile(long_program(300), cache=False)(*np.ones((2, 8, 8)))
            threading.Thread(target=work, daemon=True).start()
            time.sleep(0.02)
        """)

    def test_the_deepest_nesting_fits_a_small_stack(self):
        self.check("""
            results = []

            def run():
                for open, close in (("(", " + 1)"), ("abs(1 + ", ")"), ("[", " + 1][0]")):
                    source = "def main(x<>) { return " + open * 999 + "x" + close * 999 + "; }"
                    with contextlib.suppress(yolk.Error):  # Rank has a limit of its own.
                        results.append(yolk.compile(source, optimizer="none")(0))

            threading.stack_size(128 * 1024)
            thread = threading.Thread(target=run)
            thread.start()
            thread.join()
            assert results[:2] == [999, 999]
        """)

    def test_free_threaded_python_is_refused(self):
        script = "import sys; sys.abiflags = 't'; import yolk"
        done = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
        self.assertIn("ImportError: yolk does not run on free-threaded Python", done.stderr)


class DeclaredOnceTest(unittest.TestCase):
    def test_the_version(self):
        project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
        self.assertEqual(yolk.__version__, project["version"])

    def test_type_checkers_know_every_option(self):
        hints = _options.Options.__annotations__
        self.assertEqual(set(hints), {name for name, _, _ in _native.list_options()})
        for name, values, is_switch in _native.list_options():
            for value in values.split("|") if "|" in values and not is_switch else ():
                self.assertIn(repr(value), str(hints[name]))

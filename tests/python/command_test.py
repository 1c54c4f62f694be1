"""`python -m yolk` does what the binary does."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.cli.terminal import Terminal, wait_until
from tests.driver.command import YOLK, CommandTest

MODULE = sys.executable, "-m", "yolk"
ENDLESS = "def main() { var x = 1; while x > 0 { x = x + 1; } return x; }"

# The tests run in a scratch directory.
os.environ["PYTHONPATH"] = os.pathsep.join([str(Path(x).absolute()) for x in sys.path])


class SameAsTheBinaryTest(CommandTest):
    def test_output_and_exit_status(self):
        self.write("p.toy", "def main(A<3,3>, x<3>) { print(x); return A @ A @ x; }")
        self.write(odd_name := os.fsdecode(b"\xff \xc3\xa4.toy"), "def main() { return 1; }")
        for words, stdin, status in [
            (["--version"], b"", 0),
            (["run", "--help"], b"", 0),
            (["run", "p.toy", "--random-inputs"], b"", 0),
            (["explain", "p.toy"], b"", 0),
            (["run", odd_name], b"", 0),
            (["run", "-"], b"def main() { return 6 * 7; }", 0),
            (["repl"], b"var a = 2;\na * 3;\n", 0),
            (["repl"], b"b;\n", 1),
            (["run", "p.toy"], b"", 1),
            (["run", "missing.toy"], b"", 1),
            (["run", "--no-such-option"], b"", 2),
        ]:
            with self.subTest(words):
                want = self.start(YOLK, *words, stdin=stdin, status=status)
                self.assertEqual(self.start(*MODULE, *words, stdin=stdin, status=status), want)

    def test_ctrl_c_ends_a_run_with_no_traceback(self):
        self.write("p.toy", ENDLESS)
        process = subprocess.Popen(
            [*MODULE, "run", "p.toy"],
            cwd=self.directory,
            env=os.environ | {"XDG_CACHE_HOME": str(self.directory)},
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.addCleanup(process.kill)
        wait_until(lambda: list(self.directory.glob("yolk/*")), "the compiled code")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.communicate(timeout=60)[1], b"")
        self.assertEqual(process.returncode, -signal.SIGINT)

    def test_the_repl_edits_lines_and_outlives_ctrl_c(self):
        terminal = Terminal(self, "repl", command=MODULE)
        terminal.enter("var a = 20;\r")
        terminal.enter("a + ")
        terminal.interrupt()
        terminal.enter("+ 22;\x01a \r")  # Ctrl-A goes to the start of the line.
        terminal.expect("42")
        terminal.enter("\x04")
        self.assertEqual(terminal.finish()[0], 0)

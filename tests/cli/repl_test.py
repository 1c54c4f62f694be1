"""`yolk repl`, through a pipe and on a terminal."""

import os
import re
import subprocess
import unittest
from pathlib import Path

from tests.cli.terminal import Terminal
from tests.driver.command import YOLK, CommandTest


class PipedTest(CommandTest):
    def repl(self, text, status=0):
        return self.yolk("repl", stdin=text.encode(), status=status)

    def test_a_saved_session_may_have_any_encoding_and_line_ends(self):
        text = "# Größe\nvar a = 2;\n:help\na + 1;\n"
        for saved in text.encode("utf-16"), text.replace("\n", "\r").encode("latin-1"):
            self.write("session", saved)
            output, _ = self.start("sh", "-c", '"$0" repl <session', YOLK)
            self.assertRegex(output, r"(?s):quit.*3\.000000")

    def test_sessions(self):
        cases = {
            "expression": ("1+2+3;", [6]),
            "function and extern": (
                "def foo(a, b) { return a + b * 3; }\nfoo(10, 2);\n"
                "extern cos(n);\nfoo(1, 2) - cos(3);",
                [16, 7.989992],
            ),
            "several lines": ("def f(x) {\n  # }\n  return x\n    * 2;\n}\nf(\n[1,\n2]);", [2, 4]),
            "redefinition reaches callers": (
                "def f() { return 1; } def g() { return f(); }\ng();\ndef f() { return 2; }\ng();",
                [1, 2],
            ),
            "assignment": ("var a = [1, 2];\nvar b = a;\na[0] = 5;\na; b;", [5, 2, 1, 2]),
            "a loop of several lines": (
                "var n = 0;\nfor i in range(100) {\n  var m = i % 3;\n  n = n + m;\n}\nn;",
                [99],
            ),
            "a field in a loop": (
                "struct P { var x; var y; }\nP p = {1, 2};\nwhile p.x < 9 { p.x = p.x * p.y; }\np;",
                [16, 2],
            ),
            "a block's variable is its own": (
                "var a = 1;\nif a { var a = 2; print(a); }\na;",
                [2, 1],
            ),
            "else on a later line": (
                "var a = 0;\nif a {\n a = 1;\n}\n# Or:\nelse { a = 2; }\na;\nif a { print(3); }",
                [2, 3],
            ),
            "a variable keeps its value": (
                "var a = 1;\nvar b = a + 1;\nvar a = b * 5;\na; b;",
                [10, 2],
            ),
            "struct": ("struct P { var x; var y; }\nP p = {1, [2, 3]};\np.y * p.x;", [2, 3]),
            "literals still adapt": ("var half = 1 / 2;\nf32([4]) * half;", [2]),
            "several variables": ("var a, b = 1, [2, 3];\nvar c, d = b;\nd - a;", [2]),
            "a variable as an extent": ("var n = shape([4, 5])[0];\neye(n)[n - 1];", [0, 1]),
            "integers stay integers": ("var i = argmax([1, 5, 2]);\n[7, 8, 9][i + 1];", [9]),
            "a join over two lines": ("concat({[1],\n[2]},\n0);", [1, 2]),
            "einsum": ('var v = [1, 2];\neinsum("i,i", v, v);', [5]),
            "print": ("print(1);\nvar a = 2;", [1]),
            "no last semicolon": ("1 + 1  # two", [2]),
            "Windows lines": ("\ufeff1;\r\n2;\r\n", [1, 2]),
            "quit": ("1;\n:quit\n2;", [1]),
            "nothing": ("", []),
        }
        for name, (text, values) in cases.items():
            with self.subTest(name):
                output, errors = self.repl(text)
                self.assertEqual(([float(word) for word in output.split()], errors), (values, ""))

    def test_how_values_are_shown(self):
        cases = {
            "[1e-7, -2.5e-300, 0, 0.001];": "1.000000e-07 -2.500000e-300 0.000000 0.001000 \n",
            "print(1e-7);": "0.000000 \n",
            "[1, 2] > 1;": "0 1 \n",
            "var big = 9007199254740993;\narange(1) + big;": "9007199254740993 \n",
        }
        for text, shown in cases.items():
            self.assertEqual(self.repl(text)[0], shown)

    def test_an_error_keeps_what_was_defined(self):
        mistakes = {
            "var a = [1, 2] + [1, 2, 3];": "cannot broadcast",
            "def f(x) { return y; }": "unknown variable 'y'",
            "def f(x) { return f(x); }": "calls itself",
            "def f(x) {\n  var = 1;\n  print(9);\n}": "expected",
            "var a = [1, 2][a];": "index 3 is out of range",
            "var a, b = [1, 2, 3];": "2 variables for the rows of <3>",
            "a $ a;": "unexpected character",
            "f();": "takes 1 argument",
            ":explian a": "did you mean ':explain'?",
            ":load missing.toy": "missing.toy",
        }
        for mistake, message in mistakes.items():
            with self.subTest(mistake):
                text = f"var a = 3;\ndef f(x) {{ return x + 1; }}\n{mistake}\nf(a);\n"
                output, errors = self.repl(text, status=1)
                self.assertEqual(output, "4.000000 \n")
                self.assertIn(message, errors)

    def test_load(self):
        self.write("my lib.toy", "def f(x) { return g(x) + 1; }\ndef g(x) { return x * 2; }")
        self.assertEqual(self.repl(":load my lib.toy\nf(3);")[0], "7.000000 \n")

    def test_help_names_every_command(self):
        commands = re.findall(r"^  (:\w+)", self.repl(":help")[0], re.M)
        self.assertEqual(commands, [":load", ":explain", ":time", ":help", ":quit"])

    def test_explain_takes_an_expression_the_last_statement_or_a_loaded_main(self):
        self.write("f.toy", "def main(A<64,64>, v<64>) { return A @ A @ v; }")
        variables = "var A<64,64> = 1; var v<64> = 1;\n"
        for lines in (":explain A @ A @ v", "A @ A @ v;\n:explain", ":load f.toy\n:explain"):
            with self.subTest(lines):
                self.assertRegex(self.repl(variables + lines)[0], "regrouping +order-products")

    def test_time(self):
        output, _ = self.repl("var a<8,8> = 1;\n:time a @ a")
        self.assertEqual(re.findall(r"^(\w+) +\d", output, re.M), ["none", "greedy", "egraph"])

    @unittest.skipIf("TSAN_OPTIONS" in os.environ, "ThreadSanitizer's own records grow")
    def test_a_thousand_redefinitions_do_not_grow_memory(self):
        # A sanitizer would hold on to what is freed.
        environment = {"ASAN_OPTIONS": "quarantine_size_mb=0"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([YOLK, "repl"], text=True, env=environment, **pipes) as repl:

            def resident_kib_after(numbers):
                for i in numbers:
                    print(
                        f"def f(x) {{ return x + {i}; }} var a = f(a) - a; a;",
                        file=repl.stdin,
                        flush=True,
                    )
                    self.assertEqual(float(repl.stdout.readline()), i)
                status = Path(f"/proc/{repl.pid}/status").read_text()
                return int(re.search(r"RssAnon:\s*(\d+)", status)[1])

            print("var a = 0;", file=repl.stdin)
            warm = resident_kib_after(range(100))
            self.assertLess(resident_kib_after(range(100, 1100)) - warm, 1024)


class TerminalTest(CommandTest):
    def test_editing_and_history(self):
        repl = Terminal(self, "repl")
        repl.enter("2 + 3;\x01" + "4\r")  # Ctrl-A goes to the start.
        repl.expect("45.000000")
        repl.enter("\x1b[A\x7f0;\r")  # Up, then backspace.
        repl.expect("72.000000")
        repl.enter("\x04")
        self.assertEqual(repl.finish()[0], 0)

        later = Terminal(self, "repl")
        later.enter("\x1b[A\r")
        later.expect("72.000000")

    def test_the_history_is_private(self):
        repl = Terminal(self, "repl")
        repl.enter("1;\r")
        repl.expect("1.000000")
        (history,) = self.directory.rglob("history")
        for path in (history, history.parent):
            self.assertEqual(path.stat().st_mode & 0o077, 0, path)

    def test_an_empty_line_ends_an_entry(self):
        repl = Terminal(self, "repl")
        repl.enter("6 * 7\r")
        repl.enter("\r")
        repl.expect("42.000000")

    def test_ctrl_c_drops_only_the_entry(self):
        repl = Terminal(self, "repl")
        repl.enter("var a = 5;\r")
        repl.enter("def f() {\r")
        repl.enter("retu")
        repl.expect("retu")
        repl.interrupt()
        repl.enter("a;\r")
        self.assertNotIn("error", repl.expect("5.000000"))

    def test_ctrl_c_stops_a_loop_and_keeps_the_variables(self):
        repl = Terminal(self, "repl")
        repl.enter("var a = 5;\r")
        repl.enter("while a > 0 { a = a + 1; }\r")
        repl.expect("running")
        repl.type("\x03")
        repl.expect("Stopped")
        repl.enter("a;\r")
        repl.expect(r"\b5\.000000")

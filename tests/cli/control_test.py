"""Every command, on a program with loops and branches."""

import ctypes
import json

from tests.driver.command import CommandTest

# The steps of Collatz's sequence from each start.
STEPS = """def steps(n) {
  var count = 0;
  while n != 1 {
    if n % 2 == 0 { n = n // 2; } else { n = 3 * n + 1; }
    count = count + 1;
  }
  return count;
}

def main() {
  var counts<i64: 8> = 0;
  for i in range(8) { counts[i] = steps(i + 1); }
  return counts;
}
"""
COUNTS = [0, 1, 7, 2, 5, 8, 16, 3]


class ControlTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("steps.toy", STEPS)

    def numbers(self, *arguments):
        return [int(word) for word in self.yolk(*arguments)[0].split()]

    def test_run(self):
        for flag in ("--unroll=0", "--engine=interp", "--stats", "--tune", "--strict"):
            with self.subTest(flag):
                self.assertEqual(self.numbers("run", "steps.toy", flag), COUNTS)

    def test_what_opt_prints_runs_again(self):
        self.yolk("opt", "steps.toy", "-o", "again.toy")
        self.assertEqual(self.numbers("run", "again.toy"), COUNTS)

    def test_unroll_decides_whether_a_short_loop_stays(self):
        self.write("f.toy", "def main(x<4>) { for i in range(3) { x = x * x; } return x; }")
        self.assertNotIn("range", self.yolk("opt", "f.toy")[0])
        self.assertIn("range(3)", self.yolk("opt", "f.toy", "--unroll=0")[0])

    def test_reports(self):
        cases = {
            "explain": ("explain", "while"),
            "the syntax tree": ("opt --emit=ast", r"(?s)While @.*If @.*Assign @.*Else @.*For i @"),
            "the plan": ("opt --emit=plan --optimizer=none", "for "),
            "LLVM": ("opt --emit=llvm", "br i1"),
            "assembly": ("opt --emit=asm", "ret"),
        }
        for name, (words, pattern) in cases.items():
            with self.subTest(name):
                self.assertRegex(self.yolk(*words.split(), "steps.toy")[0], pattern)

    def test_formats_that_have_no_loops_say_where_one_is(self):
        for words in ("-emit=mlir", "-emit=mlir -opt", "opt --emit=dot", "opt --emit=json"):
            with self.subTest(words):
                _, errors = self.yolk(*words.split(), "steps.toy", status=1)
                self.assertRegex(errors, r"steps.toy:\d+:3: error: .*'yolk opt'")

    def test_bench(self):
        results = json.loads(self.yolk("bench", "steps.toy", "--json")[0])["results"]
        self.assertEqual([row["optimizer"] for row in results], ["none", "greedy", "egraph"])

    def test_build(self):
        self.yolk("build", "steps.toy", "-o", "steps.so")
        counts = (ctypes.c_int64 * 8)()
        self.assertEqual(ctypes.CDLL(str(self.directory / "steps.so")).steps(counts), 0)
        self.assertEqual(list(counts), COUNTS)

    def test_a_failure_has_its_place(self):
        cases = {
            "x[i] = 1;": "2:2: error: index 7 is out of range",
            'if x[i % 7] == 0 { fail("none"); }': "2:20: error: none",
        }
        for body, message in cases.items():
            self.write(
                "f.toy", f"def main() {{ var x<7> = 0; for i in range(9) {{\n{body} }} return x; }}"
            )
            for engine in ("jit", "interp"):
                with self.subTest(body=body, engine=engine):
                    _, errors = self.yolk("run", "f.toy", f"--engine={engine}", status=1)
                    self.assertIn("f.toy:" + message, errors)

"""`yolk run`: source files as people save them, what is printed, and how it fails."""

import subprocess

import numpy as np

from tests.cli.terminal import Terminal
from tests.driver.command import YOLK, CommandTest

SOURCE = "# Größe\ndef main() {\n  return [1, 2] * 2;\n}\n"
MANY_LINES = "def main() { print(broadcast(1, [100000, 2])); }"


class SourceTest(CommandTest):
    def test_any_usual_encoding_gives_the_same_result(self):
        cases = {
            "byte order mark": SOURCE.encode("utf-8-sig"),
            "CRLF": SOURCE.replace("\n", "\r\n"),
            "CR": SOURCE.replace("\n", "\r"),
            "Latin-1": SOURCE.encode("latin-1"),
            "UTF-16": SOURCE.encode("utf-16"),
            "UTF-32": SOURCE.encode("utf-32"),
            "no-break spaces": SOURCE.replace(" ", "\u00a0"),
            "any bytes in a comment": SOURCE.encode() + b"# \x00\xff\x1b",
        }
        for name, contents in cases.items():
            with self.subTest(name):
                path = self.write("my prögram.toy", contents)
                self.assertEqual(self.yolk("run", path), ("2.000000 4.000000 \n", ""))

    def test_any_other_encoding_is_named(self):
        cases = {
            SOURCE.encode("utf-16-be"): "UTF-16 or UTF-32 with no byte order mark",
            SOURCE.encode("utf-16-le"): "UTF-16 or UTF-32 with no byte order mark",
            SOURCE.replace(" ", "\u00a0").encode("latin-1"): ":2:4: error: this byte is not UTF-8",
        }
        for contents, cause in cases.items():
            self.assertIn(cause, self.yolk("run", self.write("f.toy", contents), status=1)[1])

    def test_standard_input(self):
        self.assertEqual(self.yolk("run", "-", stdin=SOURCE.encode())[0], "2.000000 4.000000 \n")

    def test_what_cannot_be_read_is_named(self):
        np.save(self.directory / "array.npy", np.ones(3))
        for path in ("missing.toy", "..", "array.npy", "/dev/zero"):
            with self.subTest(path):
                output, errors = self.yolk("run", path, status=1)
                self.assertEqual(output, "")
                self.assertIn(path, errors)
                self.assertLess(len(errors), 1000)


class LibraryTest(CommandTest):
    def test_onednn_runs_what_the_plan_hands_it(self):
        self.write("f.toy", "def main(a<f32: 1,10>, b<f32: 1>, c<f32: 1,10>) { return a + b + c; }")
        row = np.ones((1, 10), np.float32)
        np.savez(self.directory / "ones.npz", a=row, b=row[0, :1], c=row)
        plan, _ = self.yolk("opt", "f.toy", "--emit=plan", "--library=dnnl")
        self.assertRegex(plan, r"(?s)generated broadcast.*oneDNN\) add.*oneDNN\) add")
        output, _ = self.yolk("run", "f.toy", "ones.npz", "--library=dnnl", DNNL_VERBOSE="1")
        self.assertEqual(output.count(",exec,cpu,binary,"), 2)
        self.assertIn("3.000000 " * 10 + "\n", output)


class PrintingTest(CommandTest):
    def run_body(self, body):
        return self.yolk("run", self.write("f.toy", f"def main() {{ {body} }}"))[0]

    def test_formats(self):
        cases = {
            "print(1.5);": "1.500000 \n",
            "print([]);": "\n",
            "print([1, -1, 0] / 0);": "inf -inf nan \n",
            "print([[1, 2], [3, 4]]);": "1.000000 2.000000 \n3.000000 4.000000 \n",
            "print([[[1]], [[2]]]);": "1.000000 \n\n2.000000 \n\n",
            "print(1); return 2, f32(3);": "1.000000 \n2.000000 \n3.000000 \n",
        }
        for body, printed in cases.items():
            with self.subTest(body):
                self.assertEqual(self.run_body(body), printed)

    def test_only_results_are_abridged(self):
        self.assertEqual(self.run_body("print(broadcast(1, [1001]));").count("1.000000"), 1001)
        row = "1.000000 " * 3 + "... " + "1.000000 " * 3 + "\n"
        self.assertEqual(
            self.run_body("return broadcast(1, [40, 50]);"),
            "# out0<40,50>\n" + row * 3 + "...\n" + row * 3,
        )

    def test_prints_stay_out_of_the_results_file(self):
        self.write("f.toy", "def main(x<2>) { print(7); return x / x, 3; }")
        output, _ = self.yolk("run", "f.toy", "--random-inputs", "--out=r.npz")
        self.assertEqual(output, "7.000000 \n")
        with np.load(self.directory / "r.npz") as results:
            self.assertEqual(
                {k: v.tolist() for k, v in results.items()}, {"out0": [1, 1], "out1": 3}
            )


class FailureTest(CommandTest):
    def test_an_index_out_of_range_is_placed_where_it_is_used(self):
        self.write("f.toy", "def main(A<3,2>, ids<i64: 2>) {\n  return exp(A)[ids] * 2;\n}")
        np.savez(self.directory / "in.npz", A=np.ones((3, 2)), ids=[0, -4])
        # The second run finds the code in the cache.
        for flags in ([], [], ["--engine=interp"], ["--optimizer=none"]):
            output, errors = self.yolk("run", "f.toy", "in.npz", *flags, status=1)
            self.assertEqual(output, "")
            self.assertRegex(errors, r"^f.toy:2:16: error: index -4 is out of range .*\[3,2\]")

    def test_a_failed_run_leaves_the_old_results(self):
        self.write("f.toy", "def main() { return [1, 2] + [1, 2, 3]; }")
        kept = self.write("r.npz", "earlier")
        self.yolk("run", "f.toy", "--out=r.npz", status=1)
        self.assertEqual(kept.read_text(), "earlier")

    def test_no_room_for_the_results_leaves_the_old_ones(self):
        self.write("f.toy", "def main(x<100000>) { return x; }")
        kept = self.write("r.npy", "earlier")
        line = f"ulimit -f 64; exec '{YOLK}' run f.toy --random-inputs --no-cache --out=r.npy"
        _, errors = self.start("bash", "-c", line, status=1)
        self.assertIn("r.npy", errors)
        self.assertEqual(kept.read_text(), "earlier")
        self.assertEqual(sorted(p.name for p in self.directory.iterdir()), ["f.toy", "r.npy"])

    def test_a_full_standard_output_is_an_error(self):
        self.write("f.toy", MANY_LINES)
        _, errors = self.start("bash", "-c", f"exec '{YOLK}' run f.toy > /dev/full", status=1)
        self.assertIn("standard output", errors)

    def test_a_closed_pipe_ends_it_quietly(self):
        command = [YOLK, "run", self.write("f.toy", MANY_LINES), "--no-cache"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdout.close()
            self.assertEqual((process.stderr.read(), process.wait()), (b"", 1))


class DiagnosticTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("f.toy", "def main(rate<>) {\n  return rat;\n}")

    def test_position_line_caret_and_near_name(self):
        self.assertEqual(
            self.yolk("run", "f.toy", status=1)[1],
            "f.toy:2:10: error: unknown variable 'rat'; did you mean 'rate'?\n"
            "  return rat;\n"
            "         ^\n",
        )

    def test_colour_only_on_a_terminal_that_wants_it(self):
        cases = [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
        for variables, coloured in cases:
            with self.subTest(variables):
                status, shown = Terminal(
                    self, "run", "f.toy", **{"NO_COLOR": ""} | variables
                ).finish()
                self.assertEqual(status, 1)
                self.assertEqual("\x1b[1;31m error: " in shown, coloured)
                self.assertEqual("\x1b" in shown, coloured)

    def test_an_error_in_a_callee_shows_the_call(self):
        self.write("f.toy", "def f(a) { return a @ a; }\ndef main() { return f([[1, 2]]); }")
        errors = self.yolk("run", "f.toy", status=1)[1]
        self.assertRegex(
            errors, r"(?s)^f.toy:1:21: error: .*\nf.toy:2:21: note: in the call of 'f'"
        )

    def test_a_warning_is_repeated_when_the_code_is_cached(self):
        self.write("f.toy", "def main() { var dead = [1, 2] + [1, 2, 3]; return 1; }")
        first = self.yolk("run", "f.toy")
        self.assertIn("f.toy:1:32: warning: ", first[1])
        self.assertEqual(self.yolk("run", "f.toy"), first)

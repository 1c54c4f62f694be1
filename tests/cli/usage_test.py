"""Help, bad usage, and where files are looked for."""

import re
import subprocess

from tests.cli.terminal import Terminal
from tests.driver.command import YOLK, CommandTest

COMMANDS = ["run", "opt", "explain", "bench", "build", "rules", "repl"]


class UsageTest(CommandTest):
    def test_help_lists_every_command(self):
        overview, _ = self.yolk("--help")
        self.assertEqual(re.findall(r"^  (\w+)  +[A-Z]", overview, re.M), COMMANDS)
        self.assertEqual(self.yolk("help")[0], overview)

    def test_version(self):
        self.assertRegex(self.yolk("--version")[0], r"^yolk \d+\.\d+\.\d+\n$")

    def test_each_command_has_help_with_examples(self):
        for command in COMMANDS:
            with self.subTest(command):
                text, _ = self.yolk(command, "--help")
                self.assertIn(f"Usage: yolk {command}", text)
                self.assertIn(f"Examples:\n  yolk {command}", text)
                self.assertEqual(self.yolk("help", command)[0], text)

    def test_a_person_who_gives_no_arguments_gets_the_commands(self):
        status, shown = Terminal(self).finish()
        self.assertEqual(status, 2)
        self.assertIn("Commands:", shown)

    def test_bad_usage_exits_with_2(self):
        cases = {
            "explian f.toy": "unknown command 'explian'; did you mean 'explain'?",
            "f.toy run": "the command 'run' must come first",
            "run": "'run' needs a FILE",
            "run f.toy --stirct": "unknown option '--stirct'; did you mean '--strict'?",
            "run f.toy --emit=toy": "unknown option '--emit'",
            "run f.toy --optimizer=gredy": "did you mean 'greedy'?",
            "run f.toy --threads=0": "option 'threads' takes 1 to 1024, not '0'",
            "run f.toy --threads=two": "takes 1 to 1024, not 'two'",
            "run --out= f.toy": "'--out=' needs a value",
            "opt f.toy --cpu=z80": "unknown CPU 'z80'",
            "build f.toy": "'build' needs -o",
            "repl f.toy": "unexpected argument 'f.toy'",
            "f.toy -emit=mlir-affine": "is not one of ast|mlir|llvm|jit",
            "f.toy -x mlir": "yolk reads only Toy",
        }
        for line, message in cases.items():
            with self.subTest(line):
                output, errors = self.yolk(*line.split(), status=2)
                self.assertEqual(output, "")
                self.assertIn(message, errors)
                self.assertIn("--help'", errors)

    def test_a_file_may_look_like_an_option(self):
        self.write("--strict", "def main() { return 1; }")
        self.assertEqual(self.yolk("run", "--", "--strict")[0], "1.000000 \n")

    def test_under_bazel_run_paths_start_where_the_user_stands(self):
        self.write("f.toy", "def main() { return 1; }")
        runfiles = self.directory / "yolk.runfiles/yolk"
        runfiles.mkdir(parents=True)
        subprocess.run(
            [YOLK, "run", "f.toy", "--out=r.npy", "--no-cache"],
            cwd=runfiles,
            env={"BUILD_WORKING_DIRECTORY": self.directory},
            check=True,
        )
        self.assertTrue((self.directory / "r.npy").exists())

    def test_a_tool_that_bazel_runs_may_start_yolk_anywhere(self):
        self.write("f.toy", "def main() { return 1; }")
        output, _ = self.yolk("run", "f.toy", BUILD_WORKING_DIRECTORY="/")
        self.assertEqual(output, "1.000000 \n")

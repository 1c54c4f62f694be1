"""Runs the examples of the manual, each page in a scratch directory, and those of examples/."""

import os
import re
import subprocess
import unittest
from pathlib import Path

import numpy as np

from tests.docs.blocks import PAGES, blocks, commands, matches, outside_blocks
from tests.driver.command import YOLK, CommandTest

# //tests/python:manual_test runs these. A `text` is what a Python block prints, or no example.
CHECKED_ELSEWHERE = ("python", "c", "text")


def built(command):
    """With each `./bazelw run` replaced by its program, which must be among this test's data."""

    def program(found):
        package, name = found[1], found[2] or Path(found[1]).name
        return str(Path(package, name).absolute())

    return re.sub(r"\./bazelw run //([\w/]*)(?::(\w+))?(?: --(?= ))?", program, command)


class ManualTest(CommandTest):
    def check_page(self, page):
        for folder in ("examples", "bench"):
            (self.directory / folder).symlink_to(Path(folder).resolve())
        for block in blocks(page):
            with self.subTest(block.place):
                if block.file_name:
                    self.write(block.file_name, block.text)
                if block.language == "toy":
                    self.check_toy(block)
                elif block.language == "lisp":
                    self.yolk("rules", "-", stdin=block.text.encode())
                elif block.language == "console":
                    self.check_console(block)
                elif block.language == "sh":
                    self.check_shell(block)
                elif block.language == "starlark":
                    self.check_starlark(block)
                else:
                    self.assertIn(block.language, CHECKED_ELSEWHERE)
        self.assertNotRegex(outside_blocks(page), r"\n\n    \S", "an indented block is not run")

    def check_shell(self, block):
        for command in block.text.splitlines():
            if command != "./bazelw test //...":  # That is what runs this test.
                self.start("bash", "-c", built(command))

    def check_starlark(self, block):
        """It must be part of the project that tools/check_packages builds."""

        def words(text):
            return re.sub(r"\s|,(?=\s*\))|third_party/", "", text)

        project = [Path("tests/packages", name) for name in ("WORKSPACE", "MODULE.bazel")]
        self.assertIn(words(block.text), "".join(words(path.read_text()) for path in project))

    def check_toy(self, block):
        # MLIR's dialect has no control flow.
        has_control = re.search(r"^\s*(for|while|if) ", block.text, re.MULTILINE)
        self.yolk("-emit=ast" if has_control else "-emit=mlir", stdin=block.text.encode())
        # A named file may be there to show an error, or to be given inputs.
        if not block.file_name and re.search(r"def main\((\s*\w+<[^>]*>,?)*\)", block.text):
            self.yolk("opt", "-", stdin=block.text.encode())

    def check_console(self, block):
        self.assertTrue(block.text.startswith("$ "))
        for command, shown in commands(block.text):
            done = subprocess.run(
                ["bash", "-c", built(command)],
                cwd=self.directory,
                env=os.environ | {"PATH": f"{YOLK.parent}:{os.environ['PATH']}"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            self.assertTrue(matches(shown, done.stdout), f"$ {command}{done.stdout}")
            self.assertEqual(done.returncode != 0, "error" in shown or "WRONG" in shown, command)


def add_test(page):
    name = re.sub(r"\W", "_", page.stem.lower())
    setattr(ManualTest, f"test_{name}", lambda self: self.check_page(page))


for each_page in PAGES:
    add_test(each_page)


class ExamplesTest(CommandTest):
    def results(self, example, *flags):
        output, errors = self.yolk(
            "run", example.resolve(), "--random-inputs", "--out=r.npz", *flags
        )
        self.assertNotIn("error", errors)
        with np.load(self.directory / "r.npz") as arrays:
            return [np.array(output.split(), float), *arrays.values()]

    def test_optimizing_keeps_their_results(self):
        examples = list(Path("examples").glob("*.toy"))
        self.assertTrue(examples)
        for example in examples:
            with self.subTest(example.name):
                written = self.results(example, "--optimizer=none")
                for got, want in zip(self.results(example), written, strict=True):
                    largest = np.abs(want).max(initial=0)
                    tolerance = 1e4 * np.finfo(want.dtype).eps * largest
                    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance)


class LinksTest(unittest.TestCase):
    def test_links_between_pages_lead_to_a_heading(self):
        anchors = {
            os.path.normpath(page): {""}
            | {
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                for heading in re.findall(r"^#+ (.*)", outside_blocks(page), re.M)
            }
            for page in PAGES
        }
        for page in PAGES:
            links = re.findall(r"\]\(((?:docs/)?[\w-]+\.md)?(?:#([\w-]+))?\)", outside_blocks(page))
            for target, anchor in links:
                with self.subTest(f"{page}: {target}#{anchor}"):
                    path = os.path.normpath(page.parent / target if target else page)
                    self.assertIn(anchor, anchors[path])


class MatchingTest(unittest.TestCase):
    def test_what_counts_as_the_same_output(self):
        cases = [
            ("a 1\n", "a   1 \n", True),
            ("a 1\n", "a 2\n", False),
            ("a\n", "a\nb\n", False),
            ("", "a\n", False),
            ("a ... z\n", "a b c z\n", True),
            ("a ... z\n", "a b\nc z\n", False),
            ("a\n...\nz\n", "a\nb\nc\nz\n", True),
            ("a\n...\nz\n", "a\nb\n", False),
            ("ran in 1.2 ms, 3.4x\n", "ran in 980 us, 12x\n", True),
        ]
        for shown, output, want in cases:
            self.assertEqual(matches(shown, output), want, (shown, output))

"""Runs the Python and C examples of the manual."""

import sys
from itertools import pairwise
from pathlib import Path

from tests.docs.blocks import PAGES, blocks, matches
from tests.driver.command import CommandTest


def examples(language):
    """Each such block, and the `text` block after it, which shows what it prints."""
    for page in PAGES:
        for block, following in pairwise([*blocks(page), None]):
            if block.language == language:
                yield block, following.text if following and following.language == "text" else None


class ManualTest(CommandTest):
    def python(self, code):
        package = str(Path("python").absolute())
        return self.start(sys.executable, "-Bc", code, PYTHONPATH=package)[0]

    def test_python(self):
        for block, shown in examples("python"):
            with self.subTest(block.place):
                output = self.python(block.text)
                self.assertTrue(shown is None or matches(shown, output.rstrip() + "\n"), output)

    def test_the_manuals_prediction_is_the_one_that_is_timed(self):
        script = Path("examples/numpy_function.py").read_text()
        self.assertRegex(self.python(script), r"NumPy .* ms\nyolk .* ms")
        (shown,) = (block.text for block, _ in examples("python") if "def predict(" in block.text)
        body = [line for line in shown.splitlines() if line[:1] == " "]
        self.assertIn("\n".join(["", *body, "\n"]), script)

    def test_the_transformer_writes_the_same_text_with_little_compiling(self):
        script = Path("examples/generate_text.py").read_text()
        output = self.python("import sys; sys.argv += '--tokens', '300'\n" + script)
        self.assertRegex(output, r"NumPy .* s  (.*)\nyolk .* s  \1\n300 tokens, [1-3] compilations")

    def test_c(self):
        """Each example has what it prints in a comment after its `printf`."""
        capi = Path("capi").absolute()
        (self.directory / "libyolk.so.0").symlink_to(capi / "libyolk.so")
        outputs = []
        for block, _ in examples("c"):
            self.write("example.c", block.text)
            self.start("cc", "-Wall", "-Werror", f"-I{capi}", f"-L{capi}", "example.c", "-lyolk")
            outputs.append(self.start("./a.out", LD_LIBRARY_PATH=".")[0].strip())
            self.assertIn(f"; /* {outputs[-1]} */", block.text)
        self.assertIn("321 654", outputs)

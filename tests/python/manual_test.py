"""Runs the Python and C examples of docs/embedding.md, and those of yolk.jit."""

import re
import sys
from pathlib import Path

from tests.driver.command import CommandTest


def example(language, path="docs/embedding.md"):
    page = Path(path).read_text()
    (code,) = re.findall(f"```{language}\n(.*?)```", page, re.DOTALL)
    return code


class ManualTest(CommandTest):
    def python(self, code):
        package = str(Path("python").absolute())
        return self.start(sys.executable, "-Bc", code, PYTHONPATH=package)[0]

    def test_python(self):
        self.assertIn("A<1000,300>", self.python(example("python")))

    def test_jit(self):
        self.assertIn("X @ w", self.python(example("python", "docs/numpy.md")))
        script = Path("examples/numpy_function.py").read_text()
        self.assertRegex(self.python(script), r"NumPy .* ms\nyolk .* ms")
        for line in example("python", "README.md").splitlines():
            self.assertIn(line.partition("(X")[0], script)

    def test_c(self):
        self.write("example.c", example("c"))
        capi = Path("capi").absolute()
        (self.directory / "libyolk.so.0").symlink_to(capi / "libyolk.so")
        self.start("cc", "-Wall", "-Werror", f"-I{capi}", f"-L{capi}", "example.c", "-lyolk")
        self.assertEqual(self.start("./a.out", LD_LIBRARY_PATH=".")[0], "321 654\n")

"""Code that was written against the first release still builds and gives the same answers."""

import hashlib
import shutil
import sys
from pathlib import Path

from tests.driver.command import CommandTest

HERE = Path("tests/released").resolve()
FIRST = HERE / "first"


class FirstReleaseTest(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copy(FIRST / "lora.toy", self.directory)

    def test_the_copies_are_unedited(self):
        contents = b"".join(path.read_bytes() for path in sorted(FIRST.iterdir()))
        self.assertEqual(hashlib.sha256(contents).hexdigest()[:16], "699ec9e913866062")

    def test_a_rule_and_a_pass_in_cpp(self):
        output, _ = self.start(HERE / "extending")
        self.assertIn("0 wrong, 0 untested", output)
        # Whether the rule pays for itself depends on the processor.
        self.assertRegex(output, r"ok +scale-after-max")
        self.assertRegex(output, r"return max\(\(?exp\(x\) \+ exp\(y\)")

    def test_the_egraph_library(self):
        self.assertEqual(self.start(HERE / "simplify", "(+ (* x 1) (* 2 0))")[0], "x\n")

    def test_the_cpp_driver(self):
        self.assertEqual(self.start(HERE / "call_driver")[1], "OK\n")

    def test_the_c_api(self):
        capi = Path("capi").resolve()
        shutil.copy(capi / "libyolk.so", self.directory / "libyolk.so.0")
        self.start("cc", "-O2", "-I", capi, FIRST / "call_libyolk.c", "./libyolk.so.0")
        self.start("./a.out", LD_LIBRARY_PATH=".")

    def test_a_built_library(self):
        self.yolk("build", "lora.toy", "-o", "lora.so")
        self.start("cc", "-O2", "-I.", FIRST / "call_built.c", "./lora.so", "-lm")
        self.start("./a.out")

    def test_the_python_package(self):
        # The script insists that the package lies under the interpreter's prefix.
        run = f"runpy.run_path({str(FIRST / 'run_lora.py')!r})"
        script = f"import runpy, sys; sys.prefix = '/'; {run}"
        package = str(Path("python").absolute())
        self.start(sys.executable, "-Bc", script, "package", PYTHONPATH=package)

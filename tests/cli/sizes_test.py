"""Every command, on programs whose sizes only a call knows."""

import json

import numpy as np

from tests.driver.command import CommandTest

SCORES = """def main(X<n,3>, w<3>, y<n>) {
  var scores = X @ w + y;
  return scores, scores[scores > 0];
}
"""


class SizesTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("f.toy", SCORES)

    def save(self, rows):
        rng = np.random.default_rng(rows)
        X, w, y = rng.normal(size=(rows, 3)), rng.normal(size=3), rng.normal(size=rows)
        np.savez(self.directory / "in.npz", X=X, w=w, y=y)
        return X @ w + y

    def check(self, program, rows, *flags):
        scores = self.save(rows)
        self.yolk("run", program, "in.npz", "--out=out.npz", *flags)
        with np.load(self.directory / "out.npz") as results:
            np.testing.assert_allclose(results["out0"], scores, atol=1e-13)
            np.testing.assert_allclose(results["out1"], scores[scores > 0], atol=1e-13)

    def test_run_takes_the_sizes_from_the_inputs(self):
        for rows in 0, 1, 37:
            for flags in (), ("--symbolic",), ("--symbolic", "--engine=interp"):
                with self.subTest(rows=rows, flags=flags):
                    self.check("f.toy", rows, *flags)

    def test_a_result_may_be_empty_at_every_size(self):
        self.write("empty.toy", "def main(x<n,m>) { return x[:3, 1:1]; }")
        np.savez(self.directory / "in.npz", x=np.ones((2, 4)))
        self.yolk("run", "empty.toy", "in.npz", "--out=out.npz", "--symbolic")
        with np.load(self.directory / "out.npz") as results:
            self.assertEqual([result.shape for result in results.values()], [(2, 0)])

    def test_a_join_of_two_unknown_lengths_is_broadcast(self):
        body = "return reshape(x, [a,1]) * concat({x, y});"
        self.write("outer.toy", f"def main(x<a>, y<b>) {{ {body} }}")
        for length in 0, 1, 20:
            x, y = np.arange(3.0), np.arange(5.0, 5 + length)
            np.savez(self.directory / "in.npz", x=x, y=y)
            self.yolk("run", "outer.toy", "in.npz", "--out=out.npz", "--symbolic")
            with np.load(self.directory / "out.npz") as results:
                (got,) = results.values()
            np.testing.assert_array_equal(got, np.outer(x, np.concatenate([x, y])))

    def test_what_opt_prints_takes_any_size(self):
        self.yolk("opt", "f.toy", "-o", "again.toy")
        for rows in 2, 9:
            self.check("again.toy", rows)

    def test_inputs_fix_the_sizes_unless_asked_not_to(self):
        self.save(5)
        self.assertIn("X<5,3>", self.yolk("opt", "f.toy", "in.npz")[0])
        self.assertIn("X<n,3>", self.yolk("opt", "f.toy", "in.npz", "--symbolic")[0])

    def test_random_inputs_agree_with_those_that_are_given(self):
        np.save(self.directory / "y.npy", np.zeros(4))
        for inputs, rows in (["y=y.npy"], 4), ([], 256):
            self.yolk("run", "f.toy", *inputs, "--random-inputs", "--out=out.npz")
            with np.load(self.directory / "out.npz") as results:
                self.assertEqual(results["out0"].shape, (rows,))

    def test_inputs_must_fit(self):
        self.save(5)
        np.save(self.directory / "a.npy", np.zeros(4))
        np.save(self.directory / "b.npy", np.zeros((5, 2)))
        for word, error in ("y=a.npy", r"f.toy:1:\d+: error: .*'y'"), ("X=b.npy", "<n,3>"):
            self.assertRegex(self.yolk("run", "f.toy", "in.npz", word, status=1)[1], error)

    def test_reports(self):
        self.assertIn("X<n,3>", self.yolk("explain", "f.toy")[0])
        for kind in "plan", "llvm":
            self.assertTrue(self.yolk("opt", "f.toy", f"--emit={kind}", "--stats")[0])
        self.assertIn("run-time sizes", self.yolk("opt", "f.toy", "--emit=dot", status=1)[1])
        report = self.yolk("bench", "f.toy", "--symbolic", "--optimizer=none", "--json")[0]
        self.assertGreater(json.loads(report)["results"][0]["run_ms"], 0)

    def test_a_size_that_cannot_be_is_an_error(self):
        self.write("g.toy", "def main(k<i64:>) {\n  return cumsum(zeros([k]) + 1, 0);\n}")
        for size, error in (-1, "negative"), (1 << 44, "memory"), (1 << 62, "memory|limit"):
            np.save(self.directory / "k.npy", size)
            for engine in "jit", "interp":
                with self.subTest(size=size, engine=engine):
                    run = self.yolk("run", "g.toy", "k=k.npy", f"--engine={engine}", status=1)
                    self.assertRegex(run[1], f"error: .*({error})")

    def test_the_repl_keeps_a_selection(self):
        lines = b"var x = [3, -1, 2];\nvar y = x[x > 0];\ny;\n:load f.toy\n:explain\n"
        printed = self.yolk("repl", stdin=lines)[0]
        self.assertRegex(printed, r"^3.000000 2.000000 \n(.|\n)*X<n,3>")

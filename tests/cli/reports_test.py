"""What yolk shows of its work: explanations, traces, statistics, pictures, times and rules."""

import json
import os
import re
from xml.etree import ElementTree

import numpy as np

from tests.cli.terminal import Terminal
from tests.driver.command import CommandTest

CHAIN = """\
def main(A<300,200>, B<200,300>, v<300>) {
  var product = transpose(transpose(A)) @ B;
  var y = product @ v;
  return y;
}
"""


class ChainTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("f.toy", CHAIN)


class OptTest(ChainTest):
    def test_toy_keeps_names_and_runs_again(self):
        optimized, _ = self.yolk("opt", "f.toy")
        self.assertIn("var y = A @ (B @ v);", optimized)
        again = self.yolk(
            "run", "-", "--random-inputs", "--optimizer=none", stdin=optimized.encode()
        )
        self.assertEqual(again, self.yolk("run", "f.toy", "--random-inputs"))

    def test_every_kind_goes_to_standard_output_or_a_file(self):
        marks = {
            "toy": "def main",
            "plan": "out0",
            "llvm": "target triple",
            "asm": ".text",
            "dot": "digraph",
            "json": '"nodes"',
            "ast": "Module:",
            "mlir": "toy.func @main",
        }
        for kind, mark in marks.items():
            with self.subTest(kind):
                text, _ = self.yolk("opt", "f.toy", f"--emit={kind}")
                self.assertIn(mark, text)
                self.assertEqual(self.yolk("opt", "f.toy", f"--emit={kind}", "-o", "out"), ("", ""))
                self.assertEqual((self.directory / "out").read_text(), text)

    def test_cpu_chooses_the_instructions(self):
        for cpu, wide in (("x86-64", False), ("x86-64-v3", True)):
            self.assertEqual(
                "ymm" in self.yolk("opt", "f.toy", "--emit=asm", f"--cpu={cpu}")[0], wide
            )


class ExplainTest(ChainTest):
    def test_programs_costs_and_steps(self):
        text, _ = self.yolk("explain", "f.toy")
        self.assertRegex(text, r"(?s)Before.*var y = product @ v;.*After.*var y = A @ \(B @ v\);")
        self.assertEqual(
            re.findall(r"^  (\w+) .*FLOP", text, re.M), ["written", "greedy", "egraph"]
        )
        self.assertRegex(text, r"f\.toy:\d+:\d+ +exact +[\w-]*transpose")
        self.assertRegex(text, r"f\.toy:3:19 +regrouping +order-products")

    def test_guards_are_shown_with_the_values_that_they_watch(self):
        guard = r"Guards.*\n  f\.toy:3:19 +finite.*\n +A @ \(B @ v\)\n"
        self.assertRegex(self.yolk("explain", "f.toy")[0], guard)
        self.assertRegex(self.yolk("opt", "f.toy", "--emit=plan")[0], guard)
        self.assertNotIn("Guards", self.yolk("explain", "f.toy", "--math=fast")[0])

    def test_strict_never_regroups(self):
        for flags in ["--strict"], ["--strict", "--math=fast"], ["--math=fast", "--strict"]:
            text, _ = self.yolk("explain", "f.toy", *flags)
            self.assertIn(" exact ", text)
            self.assertNotIn("regrouping", text)


class TraceTest(ChainTest):
    def test_each_optimizer_tells_what_changed_and_what_failed(self):
        for optimizer in ("greedy", "egraph"):
            with self.subTest(optimizer):
                output, trace = self.yolk("opt", "f.toy", "--trace", f"--optimizer={optimizer}")
                self.assertEqual(output, self.yolk("opt", "f.toy", f"--optimizer={optimizer}")[0])
                self.assertRegex(
                    trace, rf"f\.toy:3:19: {optimizer}: order-products: .* => A @ \(B @ v\)"
                )
                self.assertRegex(
                    trace, rf"{optimizer}: identity-transpose: .*\(is-sorted \?p\) is false"
                )

    def test_it_can_be_narrowed_to_named_rules(self):
        _, trace = self.yolk("opt", "f.toy", "--trace=reassociate,identity-transpose")
        rules = {line.split(": ")[2] for line in trace.splitlines()}
        self.assertEqual(rules, {"reassociate", "identity-transpose"})
        self.assertIn("'no-such'", self.yolk("opt", "f.toy", "--trace=no-such", status=1)[1])

    def test_the_cache_does_not_silence_it(self):
        self.yolk("run", "f.toy", "--random-inputs")
        self.assertIn("reassociate", self.yolk("run", "f.toy", "--random-inputs", "--trace")[1])


class StatsTest(ChainTest):
    def test_every_command_that_optimizes_reports_once(self):
        lines = ["run --random-inputs", "opt", "opt --emit=dot", "explain", "build -o f.o"]
        for command, *flags in map(str.split, lines):
            with self.subTest(command):
                _, stats = self.yolk(command, "f.toy", "--stats", *flags)
                self.assertEqual(len(re.findall("stopped: +saturated", stats)), 1)
                self.assertRegex(stats, r"saturation [\d.]+ ms")
                self.assertRegex(stats, r"iteration +nodes +classes +matches\n +1 +\d+")
                self.assertRegex(stats, r"\nreassociate +[1-9]")
                self.assertIn("guards:   1, ", stats)
                self.assertRegex(stats, r"peak memory: 94\d.\d KiB, of which temporaries take \d")

    def test_calls_that_fall_back_are_counted_and_cached_code_keeps_its_guards(self):
        self.write("g.toy", "def main(a<300,1>, b<400>) { return mean(a * 3 - b, [1])[0:99]; }")
        np.savez(self.directory / "far.npz", a=np.full((300, 1), 3e16), b=np.full(400, 9e16 + 16))
        self.assertIn(
            "fell back: 0 calls", self.yolk("run", "g.toy", "--random-inputs", "--stats")[1]
        )
        self.assertIn("fell back: 1 call", self.yolk("run", "g.toy", "far.npz", "--stats")[1])
        for _ in range(2):
            self.assertEqual(self.yolk("run", "g.toy", "far.npz")[0].split(), ["-16.000000"] * 99)

    def test_exact_extraction_says_whether_it_proved_optimality(self):
        self.assertIn("proved optimal", self.yolk("opt", "f.toy", "--extract=exact")[1])

    def test_long_work_shows_progress_on_a_terminal(self):
        os.mkfifo(self.directory / "gate")
        compiler = self.write(
            "slow-cc", f'#!/bin/sh\nread _ < {self.directory}/gate\nexec cc "$@"\n'
        )
        compiler.chmod(0o700)
        terminal = Terminal(self, "build", "f.toy", "-o", "f.o", CC=str(compiler))
        terminal.expect(r"building, \d+\.\d s")
        self.write("gate", "\n")
        status, shown = terminal.finish()
        self.assertEqual(status, 0)
        self.assertTrue(shown.endswith("\r\x1b[K"), shown)


class PictureTest(ChainTest):
    def test_graphviz_draws_classes_with_shapes_and_marks_the_choice(self):
        dot, _ = self.yolk("opt", "f.toy", "--emit=dot")
        svg = ElementTree.fromstring(self.start("dot", "-Tsvg", stdin=dot.encode())[0])

        def labels(kind, wanted=lambda group: True):
            groups = svg.findall(f".//{{*}}g[@class='{kind}']")
            return sorted(group.findtext("{*}text") for group in groups if wanted(group))

        self.assertLessEqual({"A<300,200>", "product<300,300>", "y<300>"}, set(labels("cluster")))
        marked = labels("node", lambda group: group.find("{*}path").get("fill") != "white")
        self.assertEqual([label[0] for label in marked], ["@", "@", "A", "B", "v"])

    def test_json_is_a_closed_graph_in_the_egraph_serialize_format(self):
        graph = json.loads(self.yolk("opt", "f.toy", "--emit=json")[0])
        nodes = graph["nodes"]
        for node in nodes.values():
            self.assertLessEqual({"op", "children", "eclass", "cost"}, set(node))
            self.assertLessEqual(set(node["children"]), set(nodes))
        self.assertEqual({node["eclass"] for node in nodes.values()}, set(graph["class_data"]))
        (root,) = graph["root_eclasses"]
        self.assertEqual(graph["class_data"][root]["type"], "y<300>")


class BenchTest(ChainTest):
    def test_json_has_a_row_for_each_optimizer(self):
        results = json.loads(self.yolk("bench", "f.toy", "--json")[0])["results"]
        self.assertEqual([row["optimizer"] for row in results], ["none", "greedy", "egraph"])
        for row in results:
            self.assertGreater(row["run_ms"], 0)
            self.assertGreater(row["compile_ms"], row["optimize_ms"])
        self.assertLess(results[2]["predicted_ms"], results[0]["predicted_ms"])

    def test_one_optimizer_alone(self):
        table, _ = self.yolk("bench", "f.toy", "--optimizer=greedy")
        self.assertEqual([line.split()[0] for line in table.splitlines()], ["optimizer", "greedy"])


class RulesTest(CommandTest):
    RIGHT = "(rule abs-twice :class exact (abs (abs ?x)) (abs ?x))\n"
    WRONG = "(rule drop-abs :class exact (abs ?x) ?x)\n"

    def test_a_file_is_listed_and_checked_alone(self):
        self.assertIn("reassociate", self.yolk("rules")[0])
        self.write("right.rules", self.RIGHT)
        for flags in ([], ["--check"]):
            text, _ = self.yolk("rules", "right.rules", *flags)
            self.assertIn("abs-twice", text)
            self.assertNotIn("reassociate", text)
            self.assertNotIn("order-products", text)

    def test_the_solvers_are_listed(self):
        self.assertIn("order-products (regrouping)\n", self.yolk("rules")[0])

    def test_a_wrong_rule_fails_the_check(self):
        text, _ = self.yolk("rules", "--check", self.write("wrong.rules", self.WRONG), status=1)
        self.assertIn("drop-abs", text)

    def test_added_rules_are_used(self):
        self.write("f.toy", "def main(x<1000>) { return abs(abs(x)); }")
        self.write("r.rules", self.RIGHT.encode("utf-16"))
        self.assertIn("return abs(x);", self.yolk("opt", "f.toy", "--rules=r.rules")[0])

    def test_a_mistake_in_a_rule_file_has_a_position(self):
        self.write("r.rules", "\n(rule a :class exact (abs ?x) ?y)")
        self.assertRegex(self.yolk("rules", "r.rules", status=1)[1], r"^r\.rules:2:\d+: error: ")

"""The programs that are built on the e-graph library alone."""

import json
import subprocess
import tempfile
import unittest

DATATYPE = "(datatype T (Var String) (Num i64) (Nil) (Neg T) (Add T T) (If T T T))\n"
SUM = '(let $t (Add (Add (Add (Var "a") (Var "b")) (Var "c")) (Var "d")))'
ORDER = "(rewrite (Add a b) (Add b a)) (birewrite (Add (Add a b) c) (Add a (Add b c)))"


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


def run_on(program, text, *flags):
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        return run(program, file.name, *flags)


class SaturateTest(unittest.TestCase):
    def test_counts_as_egglog_does(self):
        cases = {
            "no iterations": (f"{ORDER} {SUM} (run 0)", 7, 7),
            "one iteration": (f"{ORDER} {SUM} (run 1)", 14, 9),
            "saturation": (f"{ORDER} {SUM} (run 1000)", 54, 15),
            "literals are no nodes": ('(let $t (If (Num 7) (Num 007) (Var "7")))', 3, 3),
            "a bare variable": (
                "(rewrite (Neg (Neg a)) a) (let $t (Neg (Neg (Nil)))) (run 9)",
                3,
                2,
            ),
            "a variable for a literal": (
                "(rewrite (Num n) (Neg (Num n))) (let $t (Num 1)) (run 9)",
                2,
                1,
            ),
            "a global in a rule": (
                "(let $z (Num 0)) (rewrite (Neg $z) $z)(let $t (Add (Neg $z) (Neg (Nil)))) (run 9)",
                5,
                4,
            ),
            "a rule after a run": (
                "(let $t (Neg (Nil))) (run 1) (rewrite (Neg a) a) (run 1)",
                2,
                1,
            ),
        }
        for name, (program, nodes, classes) in cases.items():
            with self.subTest(name):
                done = run_on("bench/saturate", DATATYPE + program)
                self.assertEqual(json.loads(done.stdout), {"nodes": nodes, "classes": classes})

    def test_takes_bare_terms_unions_and_checks_and_prints_sizes(self):
        program = f"""{DATATYPE} {ORDER} (Add (Nil) (Num 1)) (union (Num 1) (Num 2)) (run 3)
            (check (= (Add (Nil) (Num 1)) (Add (Num 2) (Nil))))
            (print-size Add) (print-size) (print-stats)"""
        lines = run_on("bench/saturate", program).stdout.splitlines()
        self.assertEqual(lines[:3], ["2", "Add: 2", "If: 0"])
        self.assertEqual(json.loads(lines[-1]), {"nodes": 5, "classes": 3})

    def test_runs_the_rest_of_the_language(self):
        cases = {
            "a join of relations": (
                """(relation edge (i64 i64)) (relation path (i64 i64))
                (edge 1 2) (edge 2 3) (edge 3 4)
                (rule ((edge a b)) ((path a b))) (rule ((path a b) (edge b c)) ((path a c)))
                (run 9) (fail (check (path 4 1))) (print-size path)""",
                "6",
            ),
            "primitives and a condition": (
                """(rewrite (Add (Num a) (Num b)) (Num (/ a b)) :when ((!= b 0)))
                (let $t (Add (Add (Num 12) (Num 4)) (Add (Num 1) (Num 0)))) (run 9) (extract $t)""",
                "(Add (Num 3) (Add (Num 1) (Num 0)))",
            ),
            "a condition on terms": (
                """(rewrite (Add a b) a :when ((= (Neg b) b)))
                (union (Nil) (Neg (Nil))) (let $t (Add (Add (Num 1) (Nil)) (Num 2)))
                (run 9) (extract $t)""",
                "(Add (Num 1) (Num 2))",
            ),
            "costs": (
                """(constructor Dear () T :cost 9) (constructor Hidden () T :unextractable)
                (union (Dear) (Hidden)) (union (Dear) (Neg (Nil))) (extract (Dear))""",
                "(Neg (Nil))",
            ),
            "a schedule of rule sets": (
                """(ruleset up) (ruleset down)
                (rule ((Num n)) ((Num (+ n 1))) :ruleset up)
                (rule ((Num n) (> n -4)) ((Num (- n 1))) :ruleset down)
                (Num 0) (run-schedule (repeat 2 up) (saturate (run down))) (print-size Num)""",
                "7",
            ),
            "a goal": (
                "(rule ((Num n)) ((Num (+ n 1)))) (Num 0) (run 99 :until (Num 4)) (print-size Num)",
                "5",
            ),
            "push and pop": ("(Num 1) (push) (Num 2) (pop) (print-size Num)", "1"),
        }
        for name, (program, printed) in cases.items():
            with self.subTest(name):
                done = run_on("bench/saturate", DATATYPE + program)
                self.assertEqual((done.stderr, done.stdout.partition("\n")[0]), ("", printed))

    def test_says_where_a_program_is_wrong(self):
        cases = {
            "(let $t (Mul))": "2:10: 'Mul' is neither declared nor supported",
            "(let $t (Neg))": "2:10: its arity is 1",
            "(let $t (Neg x))": "2:10: 'x' is undefined",
            "(rewrite (Neg a) b)": "2:18: 'b' is undefined",
            "(run many)": "2:6: expected a number",
            "(check (Nil))": "2:2: this does not hold",
            "(Nil) (Neg (Nil)) (check (= (Nil) (Neg (Nil))))": "2:20: this does not hold",
            "(Num (/ 1 0))": "2:2: a primitive here has no result",
            "(pop)": "2:2: nothing was pushed",
            "(sort List (Vec T))": "2:2: containers are not supported",
            "(function size (T) i64 :merge (min old new))": "2:2: 'function' is neither",
        }
        for program, message in cases.items():
            with self.subTest(program):
                done = run_on("bench/saturate", DATATYPE + program)
                self.assertEqual(done.returncode, 1)
                self.assertIn(message, done.stderr)


class ExtractTest(unittest.TestCase):
    def test_prints_only_the_choices(self):
        nodes = {
            "leaf": {"op": "x", "eclass": 'the "leaf"', "cost": 2},
            "twice": {"op": "+", "eclass": "root", "children": ["leaf", "leaf"], "cost": 1},
            "whole": {"op": "y", "eclass": "root", "cost": 4},
        }
        text = json.dumps({"nodes": nodes, "root_eclasses": ["root"]})
        for flags in [], ["--exact"]:
            done = run_on("bench/extract", text, *flags)
            choices = {'the "leaf"': "leaf", "root": "twice"}
            self.assertEqual(json.loads(done.stdout), {"choices": choices})

    def test_refuses_a_root_that_has_only_a_cycle(self):
        nodes = {"n": {"op": "f", "eclass": "c", "children": ["n"]}}
        done = run_on("bench/extract", json.dumps({"nodes": nodes, "root_eclasses": ["c"]}))
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("a root has no term of finite cost", done.stderr)


class SimplifyTest(unittest.TestCase):
    def test_simplifies(self):
        cases = {
            "(+ (* x 2) (* (+ 1 2) x))": "(* x 5)",
            "(+ (+ 3 (* y 1)) -3)": "y",
            "(f (* (+ a b) 0))": "(f 0)",
            "(* 65536 65536)": "(* 65536 65536)",
        }
        for term, want in cases.items():
            self.assertEqual(run("examples/egraph/simplify", term).stdout, want + "\n")


if __name__ == "__main__":
    unittest.main()

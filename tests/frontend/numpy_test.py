"""Random subscripts and einsums, which Toy and Python spell alike, against NumPy itself."""

import random

import numpy as np

from tests.driver.command import CommandTest

SEED = np.random.default_rng(0)
ARRAYS = {
    "T": SEED.integers(-9, 9, (3, 4, 2, 5)).astype(float),
    "row": np.array([1, -2, 0]),
    "column": np.array([[-1], [0]]),
    "scalar": np.array(1),
}
HEAD = "def main(T<3,4,2,5>, row<i64: 3>, column<i64: 2,1>, scalar<i64:>)"
CASES = 400
# All of T, but with extents that only the call knows.
HIDE_EXTENTS = "T = T[: 3 * scalar, : 4 * scalar, :, : 5 * scalar];"


def subscripts(dice, factors=("",)):
    def bound():
        number = dice.choice(["", "", *map(str, range(-6, 7))])
        return number and number + dice.choice(factors)

    def item():
        step = dice.choice(["", "", ":2", ":-1", ":-3"])
        ranges = [f"{bound()}:{bound()}{step}", ":"]
        return dice.choice([*ranges, *ranges, "0", "-2", "row", "column", "scalar", "[1, 0, 1]"])

    items = [item() for _ in range(dice.randint(1, 4))]
    for extra in ("None", "None", "..."):
        if dice.random() < 0.3:
            items.insert(dice.randint(0, len(items)), extra)
    return f"[{', '.join(items)}]"


def einsum(dice):
    """Each operand is cut from T, with the extents of its labels."""
    extents = {"i": 2, "j": 1, "K": 2, "l": 2, "m": dice.choice([0, 2, 2, 2])}
    terms, operands = [], []
    for _ in range(dice.randint(1, 5)):
        labels = dice.choices(list(extents), k=dice.randint(0, 3))
        items = [f":{extents[label]}" for label in labels] + ["1"] * (3 - len(labels))
        batched = dice.random() < 0.2
        terms.append("".join(labels) + "..." * batched)
        operands.append(f"T[{', '.join(items)}, {':' if batched else dice.randrange(5)}]")
    text = ",".join(terms)
    if dice.random() < 0.7:
        used = sorted(set(text) & set(extents))
        result = [*dice.sample(used, dice.randint(0, len(used))), "..."]
        dice.shuffle(result)
        text += "->" + "".join(result)
    return f'einsum("{text}", {", ".join(operands)})'


def evaluate(expression):
    return eval(expression, {"einsum": np.einsum, "s_": np.s_, **ARRAYS})


def writes(drawn):
    cases = {}
    for where in drawn:
        index = evaluate("s_" + where)
        values = ARRAYS["T"][index] * 3 + 1
        added, assigned = ARRAYS["T"].copy(), ARRAYS["T"].copy()
        np.add.at(added, index, values)
        assigned[index] = values
        cases[f"T.at{where}.add(T{where} * 3 + 1)"] = added
        cases[f"T.at{where}.set(T{where} * 3 + 1)"] = assigned
    return cases


class AgainstNumPyTest(CommandTest):
    def check(self, cases, prologue=""):
        """Compare each expression with its value, as written and as `yolk opt` prints it."""
        np.savez(self.directory / "in.npz", **ARRAYS)
        self.write("written.toy", f"{HEAD} {{ {prologue} return {', '.join(cases)}; }}")
        self.write("printed.toy", self.yolk("opt", "written.toy", "--optimizer=none")[0])
        for program in ("written.toy", "printed.toy"):
            flags = ["--optimizer=none", "--engine=interp", "--out=out.npz"]
            self.yolk("run", program, "in.npz", *flags)
            with np.load(self.directory / "out.npz") as results:
                for i, (expression, want) in enumerate(cases.items()):
                    message = f"{expression} in {program}"
                    np.testing.assert_array_equal(results[f"out{i}"], want, message, strict=True)

    def test_reads(self):
        dice = random.Random(1)
        self.check({e: evaluate(e) for e in ("T" + subscripts(dice) for _ in range(CASES))})

    def test_writes(self):
        dice = random.Random(2)
        self.check(writes(subscripts(dice) for _ in range(CASES // 2)))

    def test_run_time_extents_and_bounds(self):
        dice = random.Random(4)
        drawn = [subscripts(dice, ("", " * scalar")) for _ in range(CASES // 4)]
        reads = {f"T{where}": evaluate(f"T{where}") for where in drawn}
        self.check(reads | writes(drawn), HIDE_EXTENTS)

    def test_einsums(self):
        dice = random.Random(3)
        self.check({e: evaluate(e) for e in (einsum(dice) for _ in range(CASES))})

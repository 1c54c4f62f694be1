"""The step for what a host call gives, and what that means for a derivative."""

import operator
from typing import Any

from yolk._call.steps import Step
from yolk._python.builder import Builder, call_step
from yolk._python.models import SPELLINGS
from yolk._python.values import Ref, is_stand_in
from yolk._trace import pure_calls, purity
from yolk._trace.trace import Origin, Trace


def outcome_of(function: Any, operands: list[Step], keys: tuple[str, ...]) -> tuple[Step, str]:
    """Return the step, and the name of the call for messages. The first operand is the callee."""
    callee, *given = operands
    spelling = SPELLINGS.get(function, "") if callee.opcode == "constant" and not keys else ""
    if spelling and spelling.count("{") == len(given):
        step = Step("outcome", tuple(given), (), spelling)
        return step, f"'{step.spelled(depth=3)}'"
    step = call_step("outcome", operator.call, f"{{{len(given)}}}", given, keys)
    step.operands += (callee,)
    return step, callee.spelled(depth=3)


def cause_of(function: Any) -> str:
    """Why a compiled branch or loop cannot hold a host call of it. None stands for a store."""
    if function is None:
        return "it reads what it has changed in a way that only Python can follow"
    if type(function) is Ref:
        return f"it calls {function.step or 'a function'}, which only Python can do"
    name = "a method" if is_stand_in(function) else purity.name_of(function)
    return f"it uses {name} in a way that compiled code cannot"


def pass_on_origin(trace: Trace, builder: Builder, outcome: Step, origin: Origin) -> None:
    """If the call is given a differentiated value, its result and its objects may depend on it."""
    built = list(builder.built.values())
    varying = {step for x, step in built if pure_calls.varies(x)}
    reached, pending = set(), list(outcome.operands)
    while pending:
        if (step := pending.pop()) not in reached:
            reached.add(step)
            pending += () if step.opcode == "outcome" else step.operands
    earlier = next((trace.origins[step] for step in reached if step in trace.origins), None)
    if earlier or reached & varying:
        objects = [step for x, step in built if type(x) is Ref and step in reached]
        trace.origins |= dict.fromkeys([outcome, *objects], earlier or origin)

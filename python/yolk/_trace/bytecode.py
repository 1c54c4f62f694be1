"""What a function's bytecode says of how it uses names, and of its tests and loops."""

import bisect
import dis
import weakref
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice, pairwise
from types import CodeType, FrameType

_ATTRIBUTE_LOADS = {"LOAD_ATTR", "LOAD_METHOD"}
_LOADS = {"LOAD_GLOBAL", "LOAD_DEREF", *_ATTRIBUTE_LOADS}
_GROWING = {"append", "extend", "add"}


class Use(Enum):
    """What is done at once with the object that an instruction loads."""

    CALL = auto()
    LOOP = auto()  # It is called, and a `for` with no branch in it goes over the result.
    ATTRIBUTE = auto()
    GROW = auto()  # Its `append`, `extend` or `add` is looked up.
    OTHER = auto()


CALLS = (Use.CALL, Use.LOOP)


@dataclass(frozen=True)
class Summary:
    uses: dict[int, Use]  # By the offset of each load.
    only_grown: frozenset[str]  # Free variables.
    stores: dict[str, int]  # The line that rebinds each global, free variable or ".attribute".
    loops: list[tuple[int, int, int]]  # First offset, last offset and line; outermost first.
    # By the offset of each test that raises on one outcome, as `assert` does: the other outcome.
    checks: dict[int, bool]
    compares_identity: bool  # Other than with a constant.
    compares_with_truth: bool  # By identity.


_summaries: dict[int, Summary] = {}


def summarize(code: CodeType) -> Summary:
    # Hashing code takes long, so it is known by its id for as long as it lives.
    if id(code) not in _summaries:
        _summaries[id(code)] = _summarize(code)
        weakref.finalize(code, _summaries.pop, id(code), None)
    return _summaries[id(code)]


def _summarize(code: CodeType) -> Summary:
    instructions = [
        i for i in dis.get_instructions(code) if i.opname not in ("EXTENDED_ARG", "PUSH_NULL")
    ]
    index_at = {i.offset: index for index, i in enumerate(instructions)}
    # A call starts in the source where the expression that it calls does.
    calls = defaultdict(list)
    for index, i in enumerate(instructions):
        if i.opname in ("CALL", "CALL_KW", "CALL_FUNCTION_EX"):
            calls[_start(i)].append(index)

    def use_of(index: int) -> Use:
        following = instructions[index + 1]
        if following.opname in _ATTRIBUTE_LOADS:
            return Use.GROW if following.argval in _GROWING else Use.ATTRIBUTE
        call = next((c for c in calls[_start(instructions[index])] if c > index), None)
        if call is None or _start(instructions[index])[1] is None:
            return Use.OTHER
        if [i.opname for i in instructions[call + 1 : call + 3]] == ["GET_ITER", "FOR_ITER"]:
            end = index_at.get(instructions[call + 2].argval)
            if not any(_may_leave(i) for i in instructions[call + 3 : end]):
                return Use.LOOP
        return Use.CALL

    loads = [(i, use_of(index)) for index, i in enumerate(instructions) if i.opname in _LOADS]
    nested = [summarize(c) for c in code.co_consts if isinstance(c, CodeType)]
    shared = {name for c in code.co_consts if isinstance(c, CodeType) for name in c.co_freevars}
    read = {i.argval for i, use in loads if i.opname == "LOAD_DEREF" and use is not Use.GROW}
    lines = {i.offset: _start(i)[0] or code.co_firstlineno for i in instructions}
    # A frame may point into the cache that follows an instruction.
    ends = {i.offset: following.offset for i, following in pairwise(instructions)}
    return Summary(
        uses={at: use for i, use in loads for at in range(i.offset, ends[i.offset], 2)},
        only_grown=frozenset(set(code.co_freevars) - read - shared),
        stores={name: line for summary in nested for name, line in summary.stores.items()}
        | {
            "." * (i.opname == "STORE_ATTR") + i.argval: lines[i.offset]
            for i in instructions
            if i.opname in ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR")
            or (i.opname == "STORE_DEREF" and i.argval in code.co_freevars)
        },
        loops=sorted(
            (i.argval, i.offset, min(lines[i.offset], lines.get(i.argval, lines[i.offset])))
            for i in instructions
            if "JUMP_BACKWARD" in i.opname
        ),
        checks=dict(_checks(instructions)),
        compares_identity=any(summary.compares_identity for summary in nested)
        or any(
            i.opname == "IS_OP" and before.opname != "LOAD_CONST"
            for before, i in pairwise(instructions)
        ),
        compares_with_truth=any(summary.compares_with_truth for summary in nested)
        or any(
            i.opname == "IS_OP" and type(before.argval) is bool
            for before, i in pairwise(instructions)
        ),
    )


def _checks(instructions: list[dis.Instruction]) -> Iterator[tuple[int, bool]]:
    """The offsets of each test that raises on one outcome alone, and its other outcome."""

    def raises_from(index: int) -> bool:
        ends = (
            i.opname
            for i in islice(instructions, index, None)
            if _may_leave(i) or "JUMP" in i.opname
        )
        return next(ends, "") == "RAISE_VARARGS"

    for index, jump in enumerate(instructions):
        if not (jump.opname.startswith("POP_JUMP") and jump.opname.endswith(("TRUE", "FALSE"))):
            continue
        # The target itself may be one of the prefixes that were left out.
        target = bisect.bisect_left(instructions, jump.argval, key=lambda i: i.offset)
        if (raises_if_taken := raises_from(target)) != raises_from(index + 1):
            # From Python 3.13 on, it is the instruction before the jump that takes the truth.
            first = index - (instructions[index - 1].opname in ("TO_BOOL", "COMPARE_OP"))
            for at in range(instructions[first].offset, instructions[index + 1].offset, 2):
                yield at, jump.opname.endswith("TRUE") != raises_if_taken


def use_in(frame: FrameType) -> Use:
    """Of the load that `frame` is running."""
    return summarize(frame.f_code).uses.get(frame.f_lasti, Use.OTHER)


def is_importing(frame: FrameType) -> bool:
    return frame.f_code.co_code[frame.f_lasti] == dis.opmap["IMPORT_NAME"]


def _start(instruction: dis.Instruction) -> tuple[int | None, int | None]:
    at = instruction.positions
    return (at.lineno, at.col_offset) if at else (None, None)


def _may_leave(instruction: dis.Instruction) -> bool:
    return "_IF_" in instruction.opname or instruction.opname.startswith(("RETURN", "RAISE"))

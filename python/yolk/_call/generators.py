"""A random generator's state as the array that python/native/foreign/engines.h describes."""

import contextlib
from typing import Any

import numpy as np

from yolk._call.memory import Array

# The engines that compiled code has, in its order, and the length of each one's state.
LENGTHS = {"PCG64": 12, "MT19937": 627}


def _engine_of(generator: Any) -> Any:
    return generator._bit_generator


def engine_name(generator: Any) -> str:
    """Empty if compiled code lacks it."""
    kind = type(_engine_of(generator))
    return (
        kind.__name__ if kind.__name__ in LENGTHS and vars(np.random)[kind.__name__] is kind else ""
    )


def _fields(generator: Any) -> dict[str, Any]:
    if type(generator) is np.random.RandomState:
        return generator.get_state(legacy=False)
    return _engine_of(generator).state  # type: ignore[no-any-return]


def read(generator: Any) -> Array:
    fields = _fields(generator)
    spare, own = (fields.get("has_gauss", 0), fields.get("gauss", 0)), fields["state"]
    if "key" in own:
        return np.concatenate([spare, own["key"], [own["pos"]]], dtype=float)
    words = [
        own[name] >> shift & 0xFFFFFFFF for name in ("state", "inc") for shift in (0, 32, 64, 96)
    ]
    return np.array([*spare, *words, fields["has_uint32"], fields["uinteger"]], float)


def _write(generator: Any, state: Array) -> None:
    fields, words = _fields(generator), state[2:].astype("<u4")
    if "key" in fields["state"]:
        fields["state"] = {"key": words[:-1], "pos": int(words[-1])}
    else:
        fields["state"]["state"] = int.from_bytes(words[:4].tobytes(), "little")
        fields |= {"has_uint32": int(words[8]), "uinteger": int(words[9])}
    if type(generator) is np.random.RandomState:
        generator.set_state(fields | {"has_gauss": int(state[0]), "gauss": state[1]})
    else:
        _engine_of(generator).state = fields


def commit(*uses: tuple[Any, Array, Array]) -> bool:
    """Each use is a generator, and its state before and after a segment's work.

    If someone else has drawn meanwhile, or two of them share their engine, the same numbers have
    been used twice. It then changes nothing, and returns False.
    """
    engines = {id(engine := _engine_of(generator)): engine for generator, _, _ in uses}
    with contextlib.ExitStack() as stack:
        for key in sorted(engines):
            stack.enter_context(engines[key].lock)
        if len(engines) < len(uses) or any(
            read(x).tobytes() != before.tobytes() for x, before, _ in uses
        ):
            return False
        for generator, _, after in uses:
            _write(generator, after)
    return True

"""Calls that compiled code makes of routines in this process. See python/native/foreign/."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from yolk import _native
from yolk._call import layout, memory
from yolk._call.extent import Extent, typical
from yolk._call.layout import Dims
from yolk._trace.array import Array, DType, Shaped, as_array, built, fresh
from yolk._trace.table import Declined
from yolk._trace.trace import current, type_name

_CALLBACK_CYCLES = 10_000
_CYCLES_PER_ELEMENT = 20
_EXACT_AS_FLOAT = 2**53


class Result(NamedTuple):
    shape: Dims
    dtype: DType

    @property
    def length(self) -> Extent:
        """In real numbers."""
        return math.prod(self.shape) * (2 if self.dtype.kind == "c" else 1)


def call(
    routine: int, plan: Sequence[Any], operands: Sequence[Shaped], result: Result, work: Extent
) -> Array:
    """`plan` has extents and integer scalars, and `result` is real. `work` is in cycles."""
    if (trace := current()).is_portable:
        raise Declined
    if all(type(x) in (int, bool) for x in plan):
        numbers = trace.constant(np.array(plan, np.int64))
    else:
        numbers = trace.add("stack", [as_array(x, int).value for x in plan], 0)
    values = [numbers, *[trace.graph.stored(x.value) for x in operands]]
    cycles = min(typical(work), 1 << 50)
    flat = trace.add("foreign", routine, values, type_name(result.dtype), result.length, cycles)
    return built("reshape", flat, result.shape)


def _storage(results: Sequence[Result]) -> Result:
    """One real vector that can hold them all, one after another."""
    parts = {np.finfo(x.dtype).dtype if x.dtype.kind == "c" else x.dtype for x in results}
    is_uniform = len(parts) == 1 and np.float16 not in parts
    return Result(
        (sum([x.length for x in results]),), parts.pop() if is_uniform else np.dtype(float)
    )


def _starts(results: Sequence[Result]) -> list[Extent]:
    return list(itertools.accumulate([x.length for x in results[:-1]], initial=0))


def _unpacked(flat: Array, results: Sequence[Result]) -> list[Array]:
    trace, arrays = current(), []
    for result, start in zip(results, _starts(results), strict=True):
        value = trace.add("slice", flat.value, (start,), (1,), (result.length,))
        if result.dtype.kind == "c":
            value = trace.graph.parted(trace.add("reshape", value, (*result.shape, 2)), -1)
        value = trace.add(
            "cast", trace.add("reshape", value, result.shape), type_name(result.dtype)
        )
        arrays.append(fresh(value))
    return arrays


def run_loop(
    ufunc: np.ufunc,
    operands: Sequence[Array],
    results: Sequence[Result],
    batch: Dims,
    core: Sequence[Extent] = (),
    overwrites: bool = False,
) -> list[Array]:
    """Run NumPy's C loop for these very types, of which all have one precision.

    Each shape starts with `batch`. `core` has the extents that the ufunc's signature names, in
    order. If it `overwrites` its first operand, that is one more result, before the others.
    """
    given = [Result(x.shape, x.dtype) for x in operands]
    codes = ["".join([x.dtype.char for x in arrays]) for arrays in (given, results)]
    # The rank that `lstsq` gives is a C `int`, whose place is left unread.
    index = [x.replace("did", "ddd") for x in ufunc.types].index("->".join(codes))
    routine = _native.register_loop(f"{ufunc.__name__} {ufunc.types[index]}", ufunc, index)

    made = [*given[:overwrites], *results]
    storage = _storage(made)
    places = [(0, start * storage.dtype.itemsize) for start in _starts(made)]
    places = [
        *places[:overwrites],
        *[(2 + i, 0) for i in range(overwrites, len(given))],
        *places[overwrites:],
    ]
    arrays = [(x.shape[len(batch) :], x.dtype.itemsize) for x in (*given, *results)]
    steps = [math.prod(shape) * size for shape, size in arrays]
    steps += [stride * size for shape, size in arrays for stride in layout.dense(shape).strides]
    copied = overwrites * given[0].length * storage.dtype.itemsize
    plan = [bool(ufunc.signature), copied, len(places), *itertools.chain(*places)]
    plan += [1 + len(core), math.prod(batch), *core, *steps]
    work = _CYCLES_PER_ELEMENT * given[0].length * min(map(typical, core), default=1)
    return _unpacked(call(routine, plan, operands, storage, work), made)


def run_ufunc(ufunc: np.ufunc, operands: Sequence[Array], dtypes: Sequence[DType]) -> list[Array]:
    """`run_loop` for an elementwise one, whose operands are broadcast."""
    kinds = {dtype.kind for dtype in (*dtypes, *[x.dtype for x in operands])}
    if vars(np).get(ufunc.__name__) is not ufunc or kinds != {"c"}:
        raise Declined
    operands = list(map(as_array, np.broadcast_arrays(*operands)))
    shape = operands[0].shape
    return run_loop(ufunc, operands, [Result(shape, dtype) for dtype in dtypes], shape)


def call_back(
    name: str,
    function: Callable[..., Sequence[Any]],
    operands: Sequence[Array],
    results: Sequence[Result],
) -> list[Array]:
    """Have compiled code take the GIL, and call a pure function of read-only arrays.

    `name` must tell the function from every other. A call in which it raises runs plainly.
    """
    storage = _storage(results)
    given = [Result(x.shape, x.dtype) for x in operands]
    kinds = [(len(x.shape), x.dtype) for x in (*given, *results)]
    spelled = " ".join([f"{type_name(dtype)}/{rank}" for rank, dtype in kinds])
    routine = _native.register_callback(
        f"{name} {spelled}", _Callback(function, kinds, len(given), storage.dtype)
    )
    extents = [n for x in (*given, *results) for n in x.shape]
    sizes = [math.prod(x.shape) * x.dtype.itemsize for x in (storage, *given)]
    plan_bytes = 8 * (2 + len(sizes) + len(extents))
    plan = [len(sizes) + 1, sizes[0], plan_bytes, *sizes[1:], *extents]
    work = _CALLBACK_CYCLES + _CYCLES_PER_ELEMENT * sum([x.length for x in given])
    return _unpacked(call(routine, plan, operands, storage, work), results)


@dataclass(frozen=True)
class _Callback:
    function: Callable[..., Sequence[Any]]
    kinds: list[
        tuple[int, DType]
    ]  # The rank and the type of each operand, and then of each result.
    num_operands: int
    storage: DType

    def __call__(self, result: memoryview, plan: memoryview, *operands: memoryview) -> bool:
        extents = iter(plan.cast("q")[3 + self.num_operands :].tolist())
        types = [
            Result(tuple(itertools.islice(extents, rank)), dtype) for rank, dtype in self.kinds
        ]
        given = [np.ndarray(*kind, data) for kind, data in zip(types, operands, strict=False)]
        try:
            with np.errstate(all="ignore"):
                self._store(
                    self.function(*given), types[len(given) :], np.frombuffer(result, self.storage)
                )
        except Exception:
            return False
        return True

    def _store(self, found: Sequence[Any], wanted: list[Result], flat: memory.Array) -> None:
        for array, result in zip(map(np.asarray, found), wanted, strict=True):
            is_rounded = array.dtype.kind in "iu" and self.storage.kind == "f"
            if (array.shape, array.dtype) != result or (
                is_rounded and abs(array).max(initial=0) > _EXACT_AS_FLOAT
            ):
                raise ValueError("the result is of another kind than was expected")
            numbers = array.ravel().view(array.real.dtype)
            flat[: numbers.size], flat = numbers, flat[numbers.size :]

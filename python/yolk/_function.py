"""A Toy program as a Python callable."""

import functools
import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from yolk import _arrays, _native, _options
from yolk._arrays import Type
from yolk._call import memory, steps, tunings
from yolk._call.bargain import Bargain
from yolk._call.extent import Size, evaluate, has_symbols, symbols_of
from yolk._call.layout import Dims
from yolk._call.memory import Array, Description
from yolk._call.steps import Input, Script, Source, Step
from yolk._call.variants import Variants
from yolk._explain import Text
from yolk._native import MISSING, dispatch
from yolk._options import Options

Out: TypeAlias = Array | tuple[Array, ...] | None
Inputs: TypeAlias = tuple[Array | float, ...]
Described: TypeAlias = dict[Step, tuple[Array, Description]]

_NO_KEYWORDS: dict[str, Any] = {}
_ARGS = Script().args


class _Code(NamedTuple):
    program: _native.Program
    runner: "_native.Executable | _native.Tunings"
    inputs: list[Input]  # For a script whose arguments are `_ARGS`.
    dtypes: list[memory.DType]  # Of what is printed, and then of the results.
    num_printed: int

    def result_types(self) -> list[Type]:
        """In the program's own symbols."""
        shapes = self.program.output_shapes()[self.num_printed :]
        names = [memory.TYPE_NAMES[dtype] for dtype in self.dtypes[self.num_printed :]]
        if None in shapes:
            raise ValueError("out cannot receive a result whose shape only its values decide")
        return [(shape or (), name) for shape, name in zip(shapes, names, strict=True)]


class Function:
    """A compiled `main`, made by `yolk.compile`. Threads may call it at once."""

    def __init__(self, name: bytes, source: bytes, options: Options) -> None:
        self._recipe = name, source, options
        self._options = _options.parse(options)
        self._module = _native.parse(name, source)
        self._declared = dict(self._module.parameters())
        self._variants = Variants("main")
        self._routines = self._variants.routines
        self._ready: _Code | None = None  # For row-major inputs of the declared types.
        self._warned: set[str] = set()
        self._bargain = Bargain()
        types = [declared for declared in self._declared.values() if declared is not None]
        self._names = symbols_of([n for shape, _ in types for n in shape])
        self._sources: dict[str, Step] = {}
        for i, (key, declared) in enumerate(self._declared.items()):
            for axis, n in enumerate(declared[0] if declared else ()):
                self._sources.setdefault(str(n), steps.extent(steps.element(_ARGS, i, key), axis))
        self._first_sizes: dict[Size, int] | None = None  # The values of those in the first call.
        self._is_general = bool(options.get("symbolic"))  # Whether new code takes any sizes.
        if len(types) == len(self._declared) and self._names:  # Only to find mistakes now.
            self._module.lower([], [], True, self._options)
        elif len(types) == len(self._declared):
            self._ready = self._compile(types, [None] * len(types), {})

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of `main`'s parameters."""
        return tuple(self._declared)

    @property
    def compilations(self) -> int:
        """For how many kinds of arguments it has been made ready."""
        return self._variants.compilations

    @property
    def fallbacks(self) -> int:
        """How many calls have failed a guard, and so computed the program as written."""
        return self._variants.fallbacks

    def __call__(self, /, *args: ArrayLike, out: Out = None, **kwargs: ArrayLike) -> Any:
        """Run the program. Return its one result, a tuple of several, or None.

        `out` receives the results: an array for each, which may overlap the inputs.
        """
        if kwargs:
            args = self._bind(args, kwargs)
        keywords = _NO_KEYWORDS if out is None else {"out": out}
        results = dispatch(self._routines, args, keywords)
        if results is MISSING:
            inputs, sizes = self._convert(self._bind(args, {}))
            self._first_sizes = self._first_sizes or sizes
            self._is_general |= sizes != self._first_sizes
            if self._is_general:
                inputs = tuple(map(_dense_if_named, inputs, self._declared.values()))
            while (results := dispatch(self._routines, inputs, keywords)) is MISSING:
                if message := self._variants.note_miss(inputs, keywords):
                    warnings.warn(message, RuntimeWarning, stacklevel=2)
                self._variants.add(self._script(inputs, sizes if self._is_general else {}, out))
        return results

    def explain(self, /, *args: ArrayLike, **kwargs: ArrayLike) -> str:
        """Return the program before and after optimizing, and the rules between them.

        Parameters with no declared shape take it from the arguments, or else from the last call.
        """
        signature: tuple[list[Type], list[bool]] = [], []
        if args or kwargs:
            signature = _signature(self._convert(self._bind(args, kwargs))[0])
        elif self._routines:
            signature = self._routines[0].label()
        program, _, _ = self._module.lower(*signature, self._is_general, self._options)
        return Text(program.explain(self._options, self._recipe[0]))

    def __repr__(self) -> str:
        return f"<yolk.Function main({', '.join(self._declared)})>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, self._recipe

    def _bind(
        self, args: tuple[ArrayLike, ...], kwargs: dict[str, ArrayLike]
    ) -> tuple[ArrayLike, ...]:
        """Put the arguments in the order of the parameters."""
        names = self.parameters
        if len(args) > len(names):
            raise TypeError(f"too many inputs: main takes {len(names)}, not {len(args)}")
        rest = names[len(args) :]
        for name in kwargs:
            if name not in rest:
                problem = "is given twice" if name in names else "is not a parameter of main"
                raise TypeError(f"input {name!r} {problem}")
        for name in rest:
            if name not in kwargs:
                raise TypeError(f"input {name!r} is missing")
        return args + tuple([kwargs[name] for name in rest])

    def _convert(self, arguments: tuple[ArrayLike, ...]) -> tuple[Inputs, dict[Size, int]]:
        """Return the inputs, and the values of the named extents."""
        sizes: dict[Size, int] = {}
        convert = functools.partial(_arrays.as_input, sizes=sizes)
        return tuple(map(convert, self._declared, arguments, self._declared.values())), sizes

    def _source(self, symbol: Size) -> Step:
        """The step that yields a named extent."""
        return self._sources[str(symbol)]

    def _compile(self, types: list[Type], given: list[Any], sizes: dict[Size, int]) -> _Code:
        """For inputs that lie as those `given` do. None stands for a row-major array.

        The named extents in `sizes` stay symbols, and the code is tuned for those values.
        """
        adaptable, graph = [type(x) is float for x in given], _native.new_graph()
        typical = {name: tunings.rounded(size) for name, size in sizes.items()}
        shapes = [
            _shape_with(typical, *x) for x in zip(self._declared.values(), types, strict=True)
        ]
        types = [(shape, name) for shape, (_, name) in zip(shapes, types, strict=True)]
        program, num_printed, notes = self._module.lower(
            types, adaptable, bool(sizes), self._options
        )
        hidden = {name: graph.input(str(name), ((), "i64"), 1) for name in self._names if sizes}
        symbols = {name: graph.symbol(x, typical[name], 0, str(name)) for name, x in hidden.items()}
        values, inputs = [], {x: Input(self._source(name)) for name, x in hidden.items()}
        for i, ((name, declared), x) in enumerate(zip(self._declared.items(), given, strict=True)):
            if isinstance(x, np.ndarray):
                array = _described(x, _shape_with(symbols, declared, _arrays.type_of(x)))
                parameter, value = memory.add_input(graph, name, x.dtype, array.layout, 1)
                offset = array.extent[0]
            else:
                parameter = value = graph.input(name, types[i], 1)
                offset = 0
            inputs[parameter] = Input(steps.element(_ARGS, i), offset)
            values.append(value)
        results = graph.inline(program, [*values, *hidden.values()])
        ((program, parameters, outputs),) = graph.split([results], ())
        self._warn(notes, stacklevel=5)
        first = functools.partial(self._executable, stacklevel=7)
        code = tunings.compiled(program, self._options, self._bargain, first, self._executable)
        dtypes = [memory.DTYPES[graph.type(value)[1]] for value in outputs]
        return _Code(program, code.runner, [inputs[x] for x in parameters], dtypes, num_printed)

    def _executable(self, program: _native.Program, stacklevel: int = 2) -> _native.Executable:
        executable, notes = program.compile(self._options)
        self._warn(notes, stacklevel)
        return self._module.locate(executable)

    def _warn(self, notes: tuple[str, ...], stacklevel: int) -> None:
        for note in [x for x in dict.fromkeys(notes) if x not in self._warned]:
            self._warned.add(note)
            warnings.warn(note, stacklevel=stacklevel)

    def _script(self, inputs: Inputs, sizes: dict[Size, int], out: Out) -> Script:
        """It takes any values of the named extents in `sizes`."""
        script, source = Script(_ARGS, label=_signature(inputs)), self._source
        script.require("length", script.args, tuple, len(inputs))
        script.require("length", script.kwargs, dict, int(out is not None))
        arrays = {}
        for i, ((name, declared), x) in enumerate(zip(self._declared.items(), inputs, strict=True)):
            step = steps.element(script.args, i, name)
            if isinstance(x, float):
                script.require("type", step, float)
            else:
                arrays[step] = x, _described(x, declared[0] if declared and sizes else x.shape)
                script.require_like(step, arrays[step][1], source)
        is_ready = all(x.flags.c_contiguous for x, _ in arrays.values())
        code = (is_ready and self._ready) or self._compile(script.label[0], list(inputs), sizes)
        outputs = list(map(steps.output, code.dtypes))
        script.work.append(run := steps.run(code.runner, code.inputs, outputs, source))
        steps.allocate(code.program, run)
        script.effects += [steps.call(print, step) for step in outputs[: code.num_printed]]
        results = outputs[code.num_printed :]
        if out is not None:
            types = code.result_types()
            _arrays.check_targets(out, [(_evaluated(shape, sizes), name) for shape, name in types])
            targets = _require_targets(script, out, types, source)
            if _require_apart(script, arrays, targets, source):
                replaced = dict(zip(results, targets, strict=True))
                run.operands = tuple([replaced.get(step, step) for step in run.operands])
            else:
                script.effects += map(steps.call, [np.copyto] * len(results), targets, results)
            results = list(targets)
        if results:
            script.result = results[0] if len(results) == 1 else steps.pack(results)
        return script


def _shape_with(sizes: dict[Size, Any], declared: Type | None, given: Type) -> Dims:
    """That of `given`, but for the named extents that `sizes` has."""
    names = declared[0] if declared else given[0]
    return tuple([sizes.get(name, n) for name, n in zip(names, given[0], strict=True)])


def _evaluated(shape: Dims, sizes: dict[Size, int]) -> Dims:
    """Its symbols have the names of those in `sizes`."""
    named = {str(symbol): size for symbol, size in sizes.items()}
    return tuple([evaluate(n, lambda symbol: named[str(symbol)]) for n in shape])


def _described(array: Array, shape: Dims) -> Description:
    described = Description.of(array)
    return described.with_shape(shape, None) if has_symbols(shape) else described


def _dense_if_named(x: Array | float, declared: Type | None) -> Array | float:
    """Code for any size takes a row-major array."""
    return np.ascontiguousarray(x) if declared and has_symbols(declared[0]) else x


def _signature(inputs: Inputs) -> tuple[list[Type], list[bool]]:
    """The types, and which are weak."""
    return list(map(_arrays.type_of, inputs)), [isinstance(x, float) for x in inputs]


def _require_targets(script: Script, out: Any, types: list[Type], source: Source) -> Described:
    """The shapes of `types` may have named extents. `out` fits them in this call."""
    whole = steps.item(script.kwargs, "out", "out")
    if isinstance(out, np.ndarray):
        arrays = {whole: out}
    else:
        script.require("length", whole, type(out), len(out))
        arrays = {steps.element(whole, i): array for i, array in enumerate(out)}
    targets = {}
    for (step, array), (shape, _) in zip(arrays.items(), types, strict=True):
        if not array.flags.c_contiguous:  # Then the script is for this shape alone.
            for n, actual in zip(shape, array.shape, strict=True):
                if type(n) is Size:
                    script.guards.append(steps.sign_test(n - actual, (False, True, False), source))
            shape = array.shape
        targets[step] = array, _described(array, shape)
        script.require_like(step, targets[step][1], source)
    return targets


def _require_apart(script: Script, inputs: Described, targets: Described, source: Source) -> bool:
    """Whether code can write straight to `targets`. The script then applies only where it can."""
    if not all(x.flags.carray and x.dtype.isnative for x, _ in targets.values()):
        return False
    arrays = inputs | targets
    overlaps = any(
        np.may_share_memory(target, x) and step is not other
        for step, (target, _) in targets.items()
        for other, (x, _) in arrays.items()
    )
    flagged = {step: (described, step in targets) for step, (_, described) in arrays.items()}
    script.require_apart(flagged, not overlaps, source)
    return not overlaps


def compile(source: str | bytes | os.PathLike[str], **options: Unpack[Options]) -> Function:
    """Compile Toy text, or the file that a `pathlib.Path` names.

    The options are those of the command line, such as `math="strict"`, `threads=1` and
    `cache=False`. If a parameter declares no shape, compiling waits for the first call, and happens
    once for each choice of shapes, strides and element types. Once a named extent, as in
    `X<n, 64>`, has had two values, one code serves them all.

    Raises `yolk.Error` for a mistake in the program or the options.
    """
    name = b"<source>"
    if isinstance(source, os.PathLike):
        name = os.fsencode(source)
        source = Path(source).read_bytes()
    elif isinstance(source, str):
        source = source.encode(errors="replace")
    return Function(name, source, options)

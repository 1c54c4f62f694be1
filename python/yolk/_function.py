"""A Toy program as a Python callable."""

import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from yolk import _arrays, _native, _options
from yolk._arrays import Type
from yolk._call import memory, steps
from yolk._call.memory import Array, Description
from yolk._call.steps import Input, Script, Step
from yolk._call.variants import Variants
from yolk._explain import Text
from yolk._native import MISSING, dispatch
from yolk._options import Options

Out: TypeAlias = Array | tuple[Array, ...] | None
Inputs: TypeAlias = tuple[Array | float, ...]

_NO_KEYWORDS: dict[str, Any] = {}


class _Code(NamedTuple):
    executable: _native.Executable
    inputs: list[Input]
    printed: tuple[Type, ...]
    results: tuple[Type, ...]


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
        types = [declared for declared in self._declared.values() if declared is not None]
        if len(types) == len(self._declared):
            self._ready = self._compile(types, [None] * len(types), Script())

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
            inputs = self._convert(self._bind(args, {}))
            while (results := dispatch(self._routines, inputs, keywords)) is MISSING:
                if message := self._variants.note_miss(inputs, keywords):
                    warnings.warn(message, RuntimeWarning, stacklevel=2)
                self._variants.add(self._script(inputs, out))
        return results

    def explain(self, /, *args: ArrayLike, **kwargs: ArrayLike) -> str:
        """Return the program before and after optimizing, and the rules between them.

        Parameters with no declared shape take it from the arguments, or else from the last call.
        """
        signature: tuple[list[Type], list[bool]] = [], []
        if args or kwargs:
            signature = _signature(self._convert(self._bind(args, kwargs)))
        elif self._routines:
            signature = self._routines[0].label()
        program, _, _ = self._module.lower(*signature, self._options)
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

    def _convert(self, arguments: tuple[ArrayLike, ...]) -> Inputs:
        return tuple(map(_arrays.as_input, self._declared, arguments, self._declared.values()))

    def _compile(self, types: list[Type], given: list[Any], script: Script) -> _Code:
        """For inputs that lie as those `given` do. None stands for a row-major array."""
        adaptable = [type(x) is float for x in given]
        program, num_printed, notes = self._module.lower(types, adaptable, self._options)
        graph = _native.new_graph()
        values, inputs = [], {}
        for i, (name, x) in enumerate(zip(self._declared, given, strict=True)):
            if isinstance(x, np.ndarray):
                array = Description.of(x)
                parameter, value = memory.add_input(graph, name, x.dtype, array.layout, 1)
                offset = array.extent[0]
            else:
                parameter = value = graph.input(name, types[i], 1)
                offset = 0
            inputs[parameter] = Input(steps.element(script.args, i), offset)
            values.append(value)
        ((program, parameters, outputs),) = graph.split([graph.inline(program, values)], ())
        executable, more_notes = program.compile(self._options)
        for note in dict.fromkeys(notes + more_notes):
            if note not in self._warned:
                self._warned.add(note)
                warnings.warn(note, stacklevel=4)
        made = tuple(map(graph.type, outputs))
        used = [inputs[parameter] for parameter in parameters]
        return _Code(self._module.locate(executable), used, made[:num_printed], made[num_printed:])

    def _script(self, inputs: Inputs, out: Out) -> Script:
        script = Script(label=_signature(inputs))
        script.require("length", script.args, tuple, len(inputs))
        script.require("length", script.kwargs, dict, int(out is not None))
        arrays = {}
        for i, (name, x) in enumerate(zip(self._declared, inputs, strict=True)):
            step = steps.element(script.args, i, name)
            if isinstance(x, float):
                script.require("type", step, float)
            else:
                script.require_like(step, Description.of(x))
                arrays[step] = x
        if self._ready and all(x.flags.c_contiguous for x in arrays.values()):
            code = self._ready
            used = [Input(steps.element(script.args, *step.detail)) for step, _ in code.inputs]
        else:
            code = self._compile(script.label[0], list(inputs), script)
            used = code.inputs
        printed, results = (
            [steps.empty(memory.DTYPES[name], shape) for shape, name in types]
            for types in (code.printed, code.results)
        )
        script.effects += [steps.call(print, step) for step in printed]
        returned = results
        if out is not None:
            targets = _require_targets(script, out, code.results)
            returned = list(targets)
            if _require_apart(script, arrays, targets):
                results = returned
            else:
                script.effects += map(steps.call, [np.copyto] * len(results), returned, results)
        script.work.append(steps.run(code.executable, used, printed + results))
        if returned:
            script.result = returned[0] if len(returned) == 1 else steps.pack(returned)
        return script


def _signature(inputs: Inputs) -> tuple[list[Type], list[bool]]:
    """The types, and which are weak."""
    return list(map(_arrays.type_of, inputs)), [isinstance(x, float) for x in inputs]


def _require_targets(script: Script, out: Any, types: tuple[Type, ...]) -> dict[Step, Array]:
    arrays = _arrays.as_targets(out, types)
    whole = steps.item(script.kwargs, "out", "out")
    if isinstance(out, np.ndarray):
        targets = {whole: out}
    else:
        script.require("length", whole, type(out), len(arrays))
        targets = {steps.element(whole, i): array for i, array in enumerate(arrays)}
    for step, array in targets.items():
        script.require_like(step, Description.of(array))
    return targets


def _require_apart(script: Script, inputs: dict[Step, Array], targets: dict[Step, Array]) -> bool:
    """Whether code can write straight to `targets`. The script then applies only where it can."""
    if not all(x.flags.carray and x.dtype.isnative for x in targets.values()):
        return False
    arrays = inputs | targets
    overlaps = any(
        np.may_share_memory(target, x) and step is not other
        for step, target in targets.items()
        for other, x in arrays.items()
    )
    extents = [(*Description.of(x).extent, step in targets) for step, x in arrays.items()]
    script.require_of("apart", list(arrays), extents, not overlaps)
    return not overlaps


def compile(source: str | bytes | os.PathLike[str], **options: Unpack[Options]) -> Function:
    """Compile Toy text, or the file that a `pathlib.Path` names.

    The options are those of the command line, such as `math="strict"`, `threads=1` and
    `cache=False`. If a parameter declares no shape, compiling waits for the first call, and happens
    once for each choice of shapes, strides and element types.

    Raises `yolk.Error` for a mistake in the program or the options.
    """
    name = b"<source>"
    if isinstance(source, os.PathLike):
        name = os.fsencode(source)
        source = Path(source).read_bytes()
    elif isinstance(source, str):
        source = source.encode(errors="replace")
    return Function(name, source, options)

"""The compiler, the shared NumPy builder and the steady-state call. The source is python/native/.

A failure is an `Error` unless said otherwise. Compiling and running release the GIL.
"""

from collections.abc import Callable, Sequence
from typing import Any, Final, TypeAlias

# An `ir::Extent`: an `int` if it is constant, or else what `represent_sizes` makes of it.
_Extent: TypeAlias = Any
_Shape: TypeAlias = tuple[_Extent, ...]
# A shape, and an element type as Toy spells it.
_Type: TypeAlias = tuple[_Shape, str]
# A part of an array's row-major elements: its shape, strides and offset, and for each shift the
# value of its index, its stride, its extent, and whether a negative index wraps.
_Window: TypeAlias = tuple[_Shape, _Shape, _Extent, tuple[tuple[int, _Extent, _Extent, bool], ...]]

# A polynomial. Each term is a coefficient, and the numbers of the variables that it multiplies.
_Terms: TypeAlias = tuple[tuple[int, tuple[int, ...]], ...]

# A line and a column. Line 0 means that it is unknown.
_Position: TypeAlias = tuple[int, int]
# What `explain` gives; the seconds of a call with no rewrites; those at each position with them;
# each loop whose turns are assumed, with that count; and the fields of each `optimizer::Saving`.
_Summary: TypeAlias = tuple[
    str,
    float,
    tuple[tuple[_Position, float], ...],
    tuple[tuple[_Position, float], ...],
    tuple[tuple[str, _Position, float, str, str], ...],
]
# The fields of a `driver::CDetails`, with pairs for each map.
_CDetails: TypeAlias = tuple[
    Sequence[tuple[int, int]],
    Sequence[tuple[int, bytes]],
    Sequence[tuple[int, bytes]],
    Sequence[bytes],
    Sequence[bytes],
]

MISSING: Final[object]
VERSION: Final[str]

class Error(Exception): ...

class Polynomial:
    """An extent that is not constant."""

    def typical(self) -> int: ...
    def least(self) -> int | None:
        """No value is smaller. None unless it is a lone symbol."""
    def terms(self) -> tuple[tuple[int, _Shape], ...]:
        """Each is a coefficient, and the symbols that it multiplies."""
    def spelling(self) -> str: ...

def represent_sizes(wrap: Callable[[Polynomial], object], /) -> None:
    """`wrap` makes the one object for each polynomial, which it keeps as `.polynomial`."""

def add(a: _Extent, b: _Extent, /) -> _Extent: ...
def subtract(a: _Extent, b: _Extent, /) -> _Extent: ...
def multiply(a: _Extent, b: _Extent, /) -> _Extent: ...
def divide(a: _Extent, b: _Extent, /) -> tuple[_Extent, _Extent]:
    """The long division of polynomials. It promises nothing of the remainder's size."""

def surely_at_most(a: _Extent, b: _Extent, /) -> bool:
    """Whether that holds for all values of the symbols. False proves nothing."""

class Options:
    def unroll(self) -> int:
        """The most turns of a loop that may unroll."""

class Executable:
    def may_overwrite(self, output: int, input: int, /) -> bool:
        """Whether a call may be given one buffer as both, if that overlaps no other input.

        Pairs that share no output and no input may be used together. A call that fails leaves
        the buffer as it was.
        """

def new_tunings(first: Executable, review: Callable[[tuple[int, ...], float], None], /) -> Tunings:
    """Before a call whose sizes are far from those of every tuning, it may call `review`.

    That gets the sizes, and the seconds that such calls have taken.
    """

class Tunings:
    """One program, compiled for several typical sizes. A call runs the one with the least work."""

    def add(self, executable: Executable, work: _Terms, /) -> None: ...
    def set_first_work(self, work: _Terms, /) -> None: ...
    def review_at(self, far_seconds: float, /) -> None:
        """When `review` is next due. Unless each review says so, it is the last."""

def list_options() -> tuple[tuple[str, str, bool], ...]:
    """For each: its name, its values, and whether it is a switch."""

def parse_options(words: Sequence[bytes], /) -> Options:
    """From the "NAME=VALUE" that capi/yolk.h describes."""

def parse(name: bytes, source: bytes, /) -> Module: ...

class Module:
    def parameters(self) -> tuple[tuple[str, _Type | None], ...]: ...
    def lower(
        self,
        types: Sequence[_Type],
        adaptable: Sequence[bool],
        keep_sizes: bool,
        options: Options,
        /,
    ) -> tuple[Program, int, tuple[str, ...]]:
        """Return the program, how many of its first outputs are printed, and warnings."""
    def locate(self, executable: Executable, /) -> Executable:
        """The same code, whose errors point into this module."""

class Program:
    def compile(self, options: Options, /) -> tuple[Executable, tuple[str, ...]]:
        """Return the code, and warnings."""
    def optimize(self, options: Options, /) -> tuple[Program, str]:
        """Return the optimized program, and the comment that it must be shown with, if any."""
    def explain(self, options: Options, file_name: str | bytes, /) -> str: ...
    def summarize(self, options: Options, file_name: str, /) -> _Summary: ...
    def toy(self) -> str: ...
    def numpy(
        self, inputs: Sequence[str], taken_names: Sequence[str], /
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return lines of NumPy source, and an expression for each output. See ir::ToNumPy."""
    def num_inputs(self) -> int: ...
    def sizes(self) -> tuple[tuple[_Extent, int], ...]:
        """Each symbol that an input gives, and the number of that input."""
    def output_shapes(self) -> tuple[_Shape | None, ...]:
        """In those symbols. A late output, whose shape they do not decide, has None."""
    def tuned_for(self, typical_sizes: Sequence[int], /) -> Program:
        """With other typical values for those symbols."""
    def work(self) -> _Terms:
        """Of its matrix products, in multiplications. The variables are those symbols."""
    def key(self) -> bytes:
        """Equal just if the programs are, with their names and positions."""

def foreign_calls(program: Program, /) -> tuple[tuple[str, _Position], ...]:
    """The routines of this process that it calls."""

def with_parameters(
    program: Program,
    parameters: Sequence[tuple[str, _Type]],
    passed: Sequence[tuple[int, int]],
    constants: Sequence[tuple[int, bytes]],
    /,
) -> Program:
    """Each of the program's inputs is paired with one of the new parameters, or with elements."""

def build_library(
    program: Program, options: Options, cpu: str | None, path: bytes, details: _CDetails, /
) -> None:
    """Do what `yolk build` does."""

def run_command_line(words: Sequence[bytes], /) -> int:
    """Return the exit status. It keeps the GIL, and takes over the process: see cli/."""

# Each gives the number of a routine for "foreign". See python/native/foreign/routines.h.
def register_callback(name: str, function: Callable[..., bool], /) -> int: ...
def register_loop(name: str, ufunc: object, index: int, /) -> int: ...
def register_sort(name: str, dtype: object, type_name: str, /) -> int: ...
def register_draw(name: str, signature: str, address: int, /) -> int: ...
def register_search(name: str, /) -> int: ...
def register_sparse_product(name: str, index_type: str, element_type: str, /) -> int: ...
def new_graph() -> Graph: ...

class Graph:
    """Values are numbers, and equal values get the same one."""

    def add(self, operation: str, /, *arguments: object) -> Any:
        """Call a row of operations.cc. Raise ValueError if the operands do not fit."""
    def input(self, name: str, type: _Type, level: int, /) -> int: ...
    def constant(self, elements: bytes, type: _Type, /) -> int: ...
    def symbol(self, value: int, typical: int, least: int, name: str, /) -> _Extent:
        """The extent that an i64 scalar gives. With a name it is a symbol, and never simplified."""
    def definition(self, symbol: _Extent, /) -> int:
        """The i64 scalar that gives it."""
    def arithmetic(self, value: int, /) -> tuple[str, tuple[int, ...]] | _Extent | None:
        """What an integer scalar is: a function of other values, an extent, or something else."""
    def decide_by(self, judge: Callable[[bool, _Extent, _Extent], bool | None], /) -> None:
        """`judge` is asked what no proof can answer: with True if `a == b`, else if `a <= b`."""
    def inline(self, program: Program, inputs: Sequence[int], /) -> tuple[int, ...]:
        """Add the program's nodes and statements, and return its outputs."""
    def set_position(self, line: int, column: int, /) -> None: ...
    def size(self) -> int: ...
    def type(self, value: int, /) -> _Type: ...
    def level(self, value: int, /) -> int:
        """The highest among the inputs that it depends on, or 0.

        A phi, a counter or an unset value is taken to depend on arrays, and on all earlier inputs.
        """
    def depends_on_control(self, value: int, first: int, /) -> bool:
        """Whether it depends on a phi or a counter whose number is `first` or higher."""
    def inputs_of(self, values: Sequence[int], /) -> tuple[int, ...]: ...
    def unsettled_inputs(self, value: int, /) -> tuple[int, ...]:
        """Those that `evaluate` would need and does not have."""
    def jacobians(self, y: int, variables: Sequence[int]) -> Sequence[int]:
        """The derivative of `y` with respect to each. It may add loops and branches."""
    def varies_with(self, y: int, sources: Sequence[int]) -> bool:
        """Whether a path of floats leads from one of them to `y`."""
    def settle(self, input: int, value: float, /) -> None: ...
    def evaluate(self, value: int, /) -> bytes: ...
    def unused_checks(self, roots: Sequence[int], first: int, /) -> tuple[int, ...]:
        """What must be computed too, so that all that may fail and that `roots` skip still does.

        Values before `first` are not looked at, nor any from before the last statement: that has
        required those which every call computes, and `require` is for the others.
        """
    def split(
        self, outputs: Sequence[Sequence[int]], given: Sequence[int], /
    ) -> tuple[tuple[Program, tuple[int, ...], tuple[int, ...]], ...]:
        """Return for each list of outputs a program, and the values that it takes and gives.

        They are to run in order. Each gives its list, and then what later ones take from it.
        The `given` values are taken like inputs, and not computed. Each has the statements up to
        the last one that it needs, and the last has the rest.
        """

    # Loops and branches, as ir/control/builder.h describes them. A mistake makes `split` fail.
    def begin_if(self, condition: int, /) -> None: ...
    def begin_else(self) -> None: ...
    def begin_loop(self) -> tuple[int, int]:
        """Return its label, and the edge by which it is entered."""
    def begin_for(self, start: int, stop: int, step: int, /) -> tuple[int, int, int]:
        """Return its label, the edge by which it is entered, and its counter."""
    def end(self) -> None: ...
    def new_label(self) -> int: ...
    def jump(self, label: int, /) -> int: ...
    def bind(self, label: int, /) -> None: ...
    def phi(self, label: int, type: _Type, name: str, /) -> int: ...
    def feed(self, edge: int, phi: int, value: int, /) -> None: ...
    def read(self, array: int, window: _Window, /) -> int: ...
    def write(self, array: int, window: _Window, elements: int, /) -> int: ...
    def unset(self, type: _Type, /) -> int: ...
    def require(self, value: int, /) -> None: ...
    def fail(self, message: str, /) -> None: ...
    def has_statements(self) -> bool: ...
    def mark(self) -> int: ...
    def rewind(self, mark: int, /) -> None: ...
    def end_segment(self) -> None:
        """Forget all statements, so that the next `split` is of later ones only."""

def new_routine(
    listing: tuple[tuple[str, tuple[int, ...], tuple[Any, ...]], ...],
    num_guards: int,
    num_work: int,
    recover: object,
    label: object,
    /,
) -> Routine:
    """From the opcode, the operands and the detail of each instruction in instructions.cc.

    An operand is 0 for the arguments, 1 for the keywords, or else 2 + an earlier instruction's
    index. The last one yields the result. If the work fails, `recover` is called, unless None.
    """

class Routine:
    def failed_guard(self, args: tuple[Any, ...], kwargs: dict[str, Any], /) -> int | None: ...
    def fallbacks(self) -> int: ...
    def label(self) -> Any: ...

def dispatch(routines: list[Routine], args: tuple[Any, ...], kwargs: dict[str, Any], /) -> Any:
    """Run the first routine whose guards hold, and move it to the front. Or return MISSING."""

class Dispatcher:
    """Calling one is calling `dispatch`, with no Python frame."""

    def __init__(
        self, routines: list[Routine], unfinished: tuple[type, ...], go_on: Callable[..., Any], /
    ) -> None:
        """A result of one of those classes goes to `go_on`, with the arguments and keywords."""
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...

def evaluate(opcode: str, operands: Sequence[object], detail: tuple[Any, ...], /) -> Any:
    """Run one instruction that is no test."""

"""The paths that a trace has open, and the state of the function on each."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from types import CellType
from typing import Any, NamedTuple

from yolk._python.values import UNBOUND
from yolk._trace.changes import Slot
from yolk._trace.places import Place
from yolk._trace.trace import Obstacle, Trace

Closure = Callable[..., Any]
SiteKey = tuple[Place, int]  # Of a branch or a loop: its line and its column.
# In the place of a count of turns: what the loop is to be spared is its slices' fixed lengths.
SHORT_SLICES = -1


@dataclass
class Decisions:
    """What the tries at tracing one call have learnt of its branches and loops."""

    obstacles: dict[SiteKey, Obstacle] = field(default_factory=dict)  # Why Python has to run it.
    unrolled: set[tuple[SiteKey, int]] = field(default_factory=set)  # At that count it pays.
    flexible: set[SiteKey] = field(default_factory=set)  # Loops whose arrays keep changing shape.
    unrolls_derivatives: bool = False  # Whether Python has to run all that is under one.


class Variable:
    """One of the function's own, or the value of an expression."""

    def __init__(self, name: str = "", cell: CellType | None = None, birth: int = 0) -> None:
        self.name, self.birth = name, birth
        self._cell = CellType() if cell is None else cell

    def save(self) -> Any:
        try:
            return self._cell.cell_contents
        except ValueError:
            return UNBOUND

    def restore(self, content: Any) -> None:
        self._cell.cell_contents = content
        if content is UNBOUND:
            del self._cell.cell_contents


def variables_of(closure: Closure, birth: int = 0) -> list[Variable]:
    pairs = zip(closure.__code__.co_freevars, closure.__closure__ or (), strict=True)
    return [Variable(name, cell, birth) for name, cell in pairs]


class Site(NamedTuple):
    """A branch or a loop in the source."""

    place: Place
    column: int
    assigned: Closure = lambda: ()  # Its closure has the variables that the statement assigns.
    live_after: tuple[str, ...] = ()  # Those of them that may be read after it,
    live_between_turns: tuple[str, ...] = ()  # and after a turn.
    can_compile: bool = True  # In a generator it cannot, since no path may wait at a `yield`.

    @property
    def key(self) -> SiteKey:
        return self.place, self.column


class Snapshot(NamedTuple):
    contents: dict[Slot, Any]
    aliases: dict[Any, tuple[Any, ...]]


class Edge(NamedTuple):
    """A path that has come to a label."""

    number: int
    state: Snapshot


class Label:
    """Where paths meet: after a branch, at the start of a turn, after a loop, or at a return."""

    def __init__(self, paths: "Paths", variables: Sequence[Variable], live: Iterable[str]) -> None:
        """`variables` are those that the paths may assign."""
        self.variables, self.live = variables, live
        self.birth = paths.trace.changes.now()
        # What is made after these is *inside*: it exists on some paths alone, or in one turn.
        self.since, self.first_value = self.birth, paths.trace.graph.size()
        self.number: int | None = None  # In the graph.
        self.edges: list[Edge] = []
        self.loop: Site | None = None  # If it is the start of a compiled loop's turn.


class Checkpoint(NamedTuple):
    mark: int
    state: Snapshot
    num_edges: dict[Label, int]
    num_compiled: int


class Paths:
    def __init__(self, trace: Trace, decisions: Decisions) -> None:
        self.trace, self._decisions = trace, decisions
        self.active: list[Label] = []  # Those that some path is on its way to.
        self.shared: list[Variable] = []  # Those that a nested function may assign.
        self.is_differentiated = False  # Whether this segment compiles any under a derivative.
        self.interrupt_handlers = 0  # How many a `KeyboardInterrupt` would meet from here.
        self.copies = 1  # How many times short loops have repeated the code that is being traced.
        self.wishes: set[tuple[SiteKey, int]] = set()  # Compiled loops that had better be unrolled.
        self.unrollable: set[tuple[SiteKey, int]] = set()  # And those that could be.
        # This segment's compiled branches and loops, with the size of the graph before each.
        self._compiled: list[tuple[Site, int]] = []
        self._first_active = 0  # Among those.
        self._parting = 0, 0  # When there last was only one path, and the graph's size then.

    @property
    def is_in_loop(self) -> bool:
        return any(label.loop for label in self.active)

    @property
    def num_compiled(self) -> int:
        return len(self._compiled)

    def is_active_since(self, birth: int) -> bool:
        return any(label.birth > birth for label in self.active)

    def obstacle_at(self, site: Site) -> Obstacle | None:
        """What has kept it from being compiled in an earlier try."""
        return self.trace.journal.ask(lambda: self._decisions.obstacles.get(site.key))

    def may_compile(self, site: Site) -> bool:
        trace, decisions = self.trace, self._decisions
        if bool(trace.variables) and trace.journal.ask(lambda: decisions.unrolls_derivatives):
            return False
        may = site.can_compile and not trace.look and self.obstacle_at(site) is None
        self.is_differentiated |= may and bool(trace.variables)
        return may

    def is_better_unrolled(self, site: Site, turns: int) -> bool:
        return self.trace.journal.ask(lambda: (site.key, turns) in self._decisions.unrolled)

    def has_short_slices(self, site: Site) -> bool:
        """Whether code in which they had their full length has failed."""
        return self.is_better_unrolled(site, SHORT_SLICES)

    def is_flexible(self, site: Site) -> bool:
        return self.trace.journal.ask(lambda: site.key in self._decisions.flexible)

    def open(self, label: Label, site: Site | None = None) -> None:
        if not self.active:
            self.trace.watch(True)
            self._first_active = len(self._compiled)
            self._parting = self.trace.changes.now(), self.trace.graph.size()
        if label not in self.active:
            label.since, label.first_value = max(self._parting, (label.since, label.first_value))
            self.active.append(label)
        if site is not None:
            self._compiled.append((site, self.trace.graph.size()))

    def close(self, label: Label) -> None:
        label.edges, label.number = [], None
        if label in self.active:
            self.active.remove(label)
            if not self.active:
                self.trace.watch(False)

    def jump(self, label: Label) -> None:
        """End this path there."""
        graph = self.trace.graph
        self.open(label)
        if label.number is None:
            label.number = graph.new_label()
        label.edges.append(Edge(graph.jump(label.number), self.snapshot(label.variables)))

    def snapshot(self, variables: Iterable[Variable]) -> Snapshot:
        self.trace.changes.last_parting = self.trace.changes.now()
        slots = *variables, *self.shared, *self.trace.changes.originals
        return Snapshot({slot: slot.save() for slot in slots}, self.trace.aliases)

    def content(self, state: Snapshot, slot: Slot) -> Any:
        for contents in state.contents, self.trace.changes.originals:
            if slot in contents:
                return contents[slot]
        return slot.save()

    def restore(self, state: Snapshot) -> None:
        for slot, content in (self.trace.changes.originals | state.contents).items():
            slot.restore(content)
        self.trace.aliases = state.aliases

    def checkpoint(self, variables: Iterable[Variable]) -> Checkpoint:
        """Requires an open label."""
        num_edges = {label: len(label.edges) for label in self.active}
        return Checkpoint(
            self.trace.graph.mark(), self.snapshot(variables), num_edges, self.num_compiled
        )

    def rewind(self, checkpoint: Checkpoint) -> None:
        """Forget all that was traced since."""
        self.trace.graph.rewind(checkpoint.mark)
        self.restore(checkpoint.state)
        del self._compiled[checkpoint.num_compiled :]
        for label in self.active.copy():
            if label in checkpoint.num_edges:
                del label.edges[checkpoint.num_edges[label] :]
            else:
                self.close(label)

    def give_up_one(self, obstacle: Obstacle, values: Sequence[int]) -> bool:
        """Have the next try leave to Python the branch or the loop that is in the way, if one is.

        `values` are those of which the trace needed to know the elements.
        """

        def latest(compiled: list[tuple[Site, int]]) -> Site | None:
            depends = self.trace.graph.depends_on_control
            found = [site for site, first in compiled if any(depends(x, first) for x in values)]
            return found[-1] if found else None

        if obstacle.is_final:
            return False
        loops = [(label.loop, label.first_value) for label in self.active if label.loop]
        if loops:
            site: Site | None = latest(loops) or loops[-1][0]
        else:
            site = self._compiled[self._first_active][0] if self.active else latest(self._compiled)
        if site is not None:
            obstacle.__context__ = obstacle.value = None
            self._decisions.obstacles[site.key] = obstacle.with_traceback(None)
        return site is not None

    def grant_wishes(self) -> bool:
        """Call it at the end of a segment. Return whether that has to be traced again."""
        self._decisions.unrolled |= self.wishes
        self._compiled = []
        return bool(self.wishes)

"""Small modules, each with a function `f`, for `tests.python.history`."""

PRELUDE = """
import collections, contextlib, copy, dataclasses, enum, functools, io, itertools, logging, math
import operator, os, random, sys, tempfile, threading, time, types, typing, warnings
log = []
state = lambda: log
"""


def modules(text):
    """By name. Each starts with a line "--- name"."""
    parts = [part.partition("\n") for part in text.split("\n--- ")[1:]]
    return {name: PRELUDE + source + "\n" for name, _, source in parts}


# They compile whole, into one segment, and no call needs more than three traces.
COMPILED = modules("""
--- a global counter
count = 0
def f(x):
    global count
    count += 1
    return x * count
state = lambda: count
--- a nonlocal total
def make():
    total = 0.0
    def f(x):
        nonlocal total
        total += x.sum()
        return x / total
    return f
f = make()
--- attributes that are made, rebound and written
class Model:
    rate = 0.5
    def __init__(self):
        self.steps, self.w, self.losses = 0, np.zeros(4), []
    def step(self, x):
        self.steps += 1
        self.w -= self.rate * (self.w - x) / self.steps
        self.last = self.__scaled(x)
        self.losses.append(float(self.w @ self.w))
        return self
    def __scaled(self, x):
        return x * self.rate
f, model = Model.step, Model()
arguments = lambda n: (model, np.arange(4.0) + n)
--- slots, properties and super
class Base:
    __slots__ = ("_level",)
    @property
    def level(self):
        return self._level
    @level.setter
    def level(self, value):
        self._level = value * 2
    def feed(self, x):
        self.level = self.level + x
class Derived(Base):
    __slots__ = ()
    def feed(self, x):
        super().feed(x + 1)
        return self.make(x)
    @classmethod
    def make(cls, x):
        new = cls()
        new.level = x
        return new.level
it = Derived()
it.level = np.zeros(4)
def f(x):
    return it.feed(x)
state = lambda: it.level
--- records that are appended and then filled
@dataclasses.dataclass
class Record:
    loss: float
    notes: list = dataclasses.field(default_factory=list)
    def __post_init__(self):
        self.half = self.loss / 2
def f(x):
    frame, record = np.zeros(6), Record(x.sum())
    log.append((frame, record))
    frame[1:5] = x
    record.notes.append(frame)
    return dataclasses.replace(record, loss=1.0), record.notes[0] is frame
--- one object under two names
def f(a, b):
    a["x"] = a["x"] + 1
    return b["x"] * 2
def arguments(n):
    a = {"x": np.ones(2)}
    return a, a if n % 2 else {"x": np.ones(2)}
--- what was absent appears
config = types.SimpleNamespace()
def f(x):
    return x * getattr(config, "gain", 1.0) + hasattr(config, "gain") + ("gain" in vars(config))
def arguments(n):
    if n == 2:
        config.gain = 3.0
    return (np.ones(2),)
--- a builtin is shadowed later
def f(x):
    return abs(x)
def arguments(n):
    if n == 2:
        globals()["abs"] = np.square
    return (-np.arange(3.0),)
--- a method is replaced later
class A:
    def g(self, x):
        return x + 1
class B(A):
    pass
def f(x, b=B()):
    return b.g(x)
def arguments(n):
    if n == 2:
        B.g = lambda self, x: x * 5
    return (np.ones(2),)
--- floats that Python looks at
def f(x, t, dt):
    if dt > 0 and t < 100:
        t = t + dt / 2
    return x * math.cos(t) + max(dt, 0.0) ** 0.5, t, f"{t:.2f}".replace(".", "p"), round(t)
arguments = lambda n: (np.ones(2), n / 3, 0.1 + n)
--- an index that keeps changing
ring = np.zeros((7, 4))
def f(x, i):
    ring[i % 7] = x * i
    return ring.sum(0)
arguments = lambda n: (np.ones(4), n)
state = lambda: ring
--- containers
def f(x):
    first, *rest, (a, b) = [x, 2 * x, 3 * x, x[:2]]
    table = {name: y for name, y in zip("pq", rest)}
    table.update(r=first)
    table.setdefault("s", a * b)
    del table["p"]
    stack = [*table.values(), *reversed(rest)] + [x] * 2
    stack.insert(1, stack.pop())
    names = sorted(table, key=ord, reverse=True)
    return stack[::2], {**table, "n": len(stack)}, names, {len(y) for y in rest}, "q" in table
--- generators and functions of functions
def powers(x, n):
    for k in range(n):
        yield x**k
    yield from map(np.sqrt, [x, x + 1])
def twice(g):
    @functools.wraps(g)
    def wrapper(*args, **kwargs):
        return g(g(*args, **kwargs), **kwargs)
    return wrapper
def f(x):
    @twice
    def shift(y, by=1.0):
        return y + by
    total = sum(y * (i + 1) for i, y in enumerate(powers(x, 3)))
    product = functools.reduce(operator.mul, filter(lambda y: y.ndim, [x, total]))
    log.append((shift.__name__, powers.__name__))
    pairs = [a * b for a, b in itertools.product(x[:2], x[2:])]
    return functools.partial(shift, by=2.0)(product), np.array(pairs), next(iter(pairs))
--- operators of the user's classes
class Dual:
    __array_ufunc__ = None
    def __init__(self, a, b):
        self.a, self.b = a, b
    def __mul__(self, other):
        if not isinstance(other, Dual):
            return NotImplemented
        return Dual(self.a * other.a, self.a * other.b + self.b * other.a)
    def __rmul__(self, other):
        return Dual(other * self.a, other * self.b)
    def __neg__(self):
        return -1.0 * self
    def __getitem__(self, i):
        return Dual(self.a[i], self.b[i])
    def __len__(self):
        return len(self.a)
    def __call__(self, t):
        return self.a + t * self.b
def f(x):
    d = Dual(x, np.ones(4))
    d *= x * d
    return (-d)[1:], len(d), bool(d), d(2.0)
--- enums, named tuples and match
class Kind(enum.Enum):
    UP, DOWN = 1, -1
    def apply(self, x):
        return x * self.value * SCALE
class Pair(typing.NamedTuple):
    left: object
    right: float = 2.0
def f(x, kind):
    match kind:
        case Kind.UP | None:
            pair = Pair(kind.apply(x))
        case other if other.name == "DOWN":
            pair = Pair(right=3.0, left=other.apply(x))
    return pair._replace(left=pair.left * pair[1]), pair._asdict()
def arguments(n):
    global SCALE
    SCALE = n + 0.5
    return np.ones(2), [Kind.UP, Kind.DOWN][n % 2]
--- tests of types
def f(x, s):
    import numbers
    from collections.abc import Sequence
    kinds = type(s) is float, isinstance(s, numbers.Real), isinstance(x, Sequence), callable(x)
    return x * sum(kinds), x is None, set(map(type, [s])) == {float}, isinstance(x[0], int | float)
arguments = lambda n: (np.ones(2), float(n))
--- checks
def f(x):
    assert x.min() > 0 or x.max() < 0, "it crosses zero"
    if not -50 < x.sum() < 50 and x.size > 1:
        raise ValueError(f"{x.sum()} is too large")
    return x if x.ndim and not x.ndim > 1 else None
arguments = lambda n: ([np.ones(3), -np.ones(3), np.arange(3.0), np.full(3, 99.0), np.ones(3)][n],)
--- ignored floating-point errors
def f(x):
    with np.errstate(divide="ignore"):
        y = 1 / (x - x[0])
    return y
--- a context manager of the user's
@contextlib.contextmanager
def stage(name):
    log.append(name)
    yield 2
    log.append("end")
def f(x):
    with stage("scaling") as k:
        return x * k, isinstance(map(abs, x), map)
--- what a mask selects is returned
def f(x):
    return x[x > 2]
""")

# They compile whole, around host calls.
WITH_HOST_CALLS = modules("""
--- effects keep their order
def f(x):
    log.append("a")
    print(len(log), x.sum())
    x += 1
    warnings.warn(f"now {x[0]}", stacklevel=1)
    log.append(x.copy())
    print("%.1f" % x[1], x[x > 3], end="!")
--- a callback changes what was read before
weights = np.ones(4)
settings = {"gain": 2.0}
@functools.lru_cache(maxsize=0)
def meddle():
    weights[:] += 1
    settings["gain"] += 1
def f(x):
    before = x * weights * settings["gain"]
    meddle()
    return before, x * weights * settings["gain"]
--- a host call writes to what it is given
def f(x):
    order, y = list(range(4)), x * 2
    view = y[1:]
    random.Random(int(x[0])).shuffle(order)
    np.random.default_rng(0).shuffle(y)
    return x[order], view + 1, y
--- draws
rng = np.random.default_rng(0)
def f(x):
    for _ in range(3):
        x = 0.5 * x + rng.normal(size=4) * rng.random()
    return x[rng.integers(4)] + x[rng.permutation(4)]
state = lambda: rng
--- a branch on a draw
source = random.Random(3)
def f(x):
    log.append(x[0])
    return x + 1 if source.random() < 0.5 else x * 7
--- a result whose type changes
answers = iter([1.0, np.ones(4), 2, None, np.float32(3)])
def f(x):
    x += 1
    log.append(x.sum())
    return x * next(answers)
--- a result whose shape changes
def f(x):
    log.append(1)
    return np.unique(x // 4) * 2
--- a host call raises and is caught
def f(x):
    log.append("before")
    try:
        scale = float(["1", "x", "3", "y", "5"][int(x[0]) - 1].strip())
    except ValueError as error:
        log.append(str(error))
        scale = -1.0
    finally:
        log.append("after")
    return x * scale
--- a failure after an effect
def f(x, i):
    print("once")
    x[0] += 1
    with contextlib.ExitStack() as stack:
        stack.callback(log.append, "left")
        x[1] += 1
        return x[i] * 2
arguments = lambda n: (np.zeros(3), np.array([n]))
--- an interrupt in a host call
def interrupt(n):
    raise KeyboardInterrupt(n)
stops = collections.defaultdict(functools.partial(interrupt, 1), {1: 1.0, 2: 2.0, 4: 0.5})
def f(x):
    try:
        x += 1
        return x * stops[int(x[0]) - 1]
    finally:
        log.append(x[0])
--- a file is closed when it is dropped
folder = tempfile.TemporaryDirectory()
path = os.path.join(folder.name, "x")
def f(x):
    open(path, "w").write(str(x.sum()))
    with open(path) as stream:
        return x * float(stream.read())
arguments = lambda n: (np.ones(2) * n,)
--- a log record names the line
logger = logging.Logger("steps")
logger.addFilter(lambda record: log.append((record.funcName, record.lineno, record.getMessage())))
def f(x):
    logger.warning("%s", x[0])
    return x + 1
--- a history that is read back
def f(x):
    log.append(float(x.sum()))
    return x * log[-1] / len(log) + np.mean(log)
--- a view of a dict
table = {"a": 1.0}
def f(x):
    keys = table.keys()
    table["b"] = x.sum()
    return keys & {"b"}, list(keys), x * table.pop("b")
--- a warning names the caller
def f(x):
    warnings.warn("old", DeprecationWarning, stacklevel=2)
    return x + 1
--- containers of libraries
recent, counts = collections.deque(maxlen=2), collections.Counter()
def f(x):
    recent.append(x * 2)
    counts["calls"] += 1
    ordered = collections.OrderedDict(a=x + 1)
    ordered["b"] = sum(recent)
    return ordered, [y.sum() for y in ordered.values()]
state = lambda: (recent, counts)
--- arrays that overlap
def f(a, b):
    for _ in range(3):
        a[1:] += b[:-1]
    return b * 2
def arguments(n):
    m = np.arange(9.0)
    return [(m[:4], m[2:6]), (m[:4], m[4:8]), (m[:8:2], m[1::2]), (m[:4], m[3::-1]), (m, m)][n]
--- a view that a library makes
def f(x):
    y = x * 2
    bits = y.view(np.int64)
    bits[0] = 0
    y[1] = 0
    return y + 1, bits[1]
--- an ignored error around a host call
def f(x):
    with np.errstate(over="ignore"):
        log.append(np.geterr()["over"])
    return x, np.geterr()["over"]
--- a derivative through effects
rng = np.random.default_rng(0)
cache = types.SimpleNamespace()
def loss(w, x):
    cache.hidden = np.tanh(w * x)
    print(cache.hidden.sum().round(6))
    x += rng.random()
    return (cache.hidden * x).sum()
def by_hand(w, x):
    hidden, before = np.tanh(w * x), x.copy()
    loss(w, x)
    return (1 - hidden**2) * before * x
def f(x):
    w = np.full(4, 0.1)
    assert np.allclose(yolk.grad(lambda w: (w * w).sum())(w), 0.2)
    return yolk.grad(loss)(w, x)
""")

# Each runs plainly from the line that is marked, some of them after an effect.
PLAIN = modules("""
--- an obstacle after effects
def f(x):
    held = {"y": x * 2, "rows": [x[:2], (x[2:], 1.0)]}
    later = (y * k for k, y in enumerate(held["rows"][:1] * 3))
    scale = lambda y: y * held["y"][0]
    print(next(later))
    log.append(held)
    x += 1
    while x.max() > 1:
        x /= float(abs(x.astype("g")[0])) + 2  # float128
        held["y"] += 1
    return [*later], scale(held["rows"][1][0]), held is log[-1], x
--- an obstacle in a loop with effects
def f(x):
    total, parts = 0.0, []
    with contextlib.redirect_stdout(io.StringIO()) as out:
        for i, y in enumerate(x):
            print(i)
            parts.append(y * 2)
            if i > 1 and x.astype("g")[i] > 5:  # float128
                break
            total += y
        else:
            total = -total
    return total, parts, out.getvalue()
--- extended precision
def f(x):
    print("once")
    return x.astype("g") * 2  # float128
--- a masked array
def f(x):
    return np.ma.masked_less(x, 3) * 2  # masked
--- a function of its own for a library
def f(x):
    return np.apply_over_axes(lambda y, axis: y.sum(axis) * x[0], x, 0)  # a function
--- a closure is returned
def f(x):  # a function
    log.append(lambda: x)
state = lambda: [g() for g in log]
--- an exception of its own
def f(x):
    try:
        print("once")
        raise KeyError(x.size)  # an exception
    except KeyError as error:
        return x * error.args[0]
--- a class inside
def f(x):  # a class
    class Local:
        y = x * 2
    return Local.y
--- its own variables
def f(x):  # its variables
    y = x + 1
    return eval("x * y")
--- a deep recursion
def f(x, n=300):
    return f(x + 1, n - 1) if n else x  # its calls nest
--- a recursion that the data ends
def f(x):
    return x if x.sum() < 1 else f(x / 2) + 1  # its recursion
--- a loop that waits for another thread
def f(x):
    while x[0] > 0:  # no turn
        pass
def arguments(n):
    threading.Timer(0.02, (x := np.ones(4)).fill, [0]).start()
    return (x,)
--- a long while that only Python can run
def f(x):
    seen, k = {}, 0
    while k < 20_000:  # a dict changes
        seen[k % 7] = k
        k += 1
    return x * seen[0]
--- too many branches
def f(x):
    for k in tuple(range(3000)):  # its loops unroll
        if x[k % 4] > 0:
            x[0] -= 1
--- a long loop of effects
def f(x):
    for k in range(3000):
        x = x + time.time() * 0  # time.time
    return x
""")

"""Small modules with branches and loops, for `tests.python.history`.

Unless one says otherwise, its calls get twelve numbers that differ in sign and in size.
"""

from tests.python import programs

PRELUDE = """
def numbers(n, *shape):
    return np.random.default_rng(n).normal(size=shape or 12)
arguments = lambda n: (numbers(n),)
"""


def modules(text):
    parts = [part.partition("\n") for part in text.split("\n--- ")[1:]]
    return {name: programs.PRELUDE + PRELUDE + source + "\n" for name, _, source in parts}


# Each is one compiled program, which takes every call.
COMPILED = modules(
    """
--- if, elif and else
def f(x):
    if x[0] > 0.5:
        y = x * 2
    elif x[1] < 0:
        y = -x
    else:
        x[3] = 7
        y = x + 1
    return y
--- a long chain of elifs
def f(x):
    k = int(abs(x[0]) * 20)
"""
    + "".join(f"    {'el' * bool(i)}if k == {i}:\n        return x + {i}\n" for i in range(30))
    + """
    return x
--- and, or, not and chained comparisons
def f(x):
    a = x[0] > 0 and x[1]
    b = x[2] or 3
    if not (0 < x[3] < x[4] or x[5] > 1) and x[6] < 1:
        return a, b, "yes"
    return a, b, "no"
--- a test that guards an index
def f(x):
    i = 0
    while i < len(x) and x[i] < 5:
        i += 1
    return i
--- returns of different kinds
def f(x):
    if x[0] < 0:
        return None
    if x[1] < 0:
        return x.sum(), 1
    return x[:3] * 2
--- a return from two loops deep, in a helper
def find(table, level):
    for i in range(len(table)):
        for j, value in enumerate(table[i]):
            if value > level:
                return i, j
    return -1, -1
def f(table):
    return find(table, 1.0), find(table, 9.0)
arguments = lambda n: (numbers(n, 6, 7),)
--- break, continue and else
def f(x):
    total, seen = 0, 0
    for value in x:
        if value < -0.5:
            continue
        if value > 1.2:
            break
        total += value
        seen += 1
    else:
        seen = -seen
    return total, seen
--- while with else
def f(x):
    k = 0
    while x[k] < 1.0 and k < 10:
        k += 1
        if x[k] < -1.2:
            break
    else:
        return "ended", k
    return "broke", k
--- zip, reversed and enumerate
def f(x):
    out = np.zeros(12)
    for i, (a, b, k) in enumerate(zip(x, reversed(x), range(20, 0, -2)), start=1):
        out[i] = a * b + k
    for k in reversed(range(1, 12, 2)):
        out[k] += out[k - 1]
    return out, i, a, k
--- product, ndindex and count
def f(table):
    total = 0.0
    for i, j in itertools.product(range(5), range(1, 7)):
        total = total * 0.5 + table[i, j]
    for i, j in np.ndindex(*table.shape):
        table[i, j] += i * j
    for (i, j), value in np.ndenumerate(table):
        table[i - 1, j] -= value / 8
    total += sum(value for value in table.T.flat)
    for n in itertools.count(3):
        if table[0, 0] + n > 9:
            return total, n
arguments = lambda n: (numbers(n, 6, 7),)
--- bounds and steps from the data
def f(x, k):
    total = 0
    for i in range(k[0], k[1], k[2]):
        total += x[i] * i
    for i in range(k[1]):
        for j in range(i):
            total -= x[j]
    return total
bounds = (0, 9, 2), (8, 1, -3), (5, 5, 1), (-4, 0, 1), (3, -2, -1)
arguments = lambda n: (numbers(n), np.array(bounds[n]))
--- numbers keep the class that they have
def f(x, n):
    a, b, c, d = 0, 0.0, False, 1
    for i in range(n[0]):
        a += x[i]
        b = max(b, x[i])
        c = c or x[i] > 0
        d = d / 2
    return a, b, c, d, isinstance(a, int), a * 2 + 1, b < 0.25
arguments = lambda n: (numbers(n).astype(np.float32), np.array([n]))
--- Python's integers
def f(x):
    h, bits = 17, 0
    for value in x:
        h = (h * 1103515245 + int(value * 100)) % 2**31
        bits ^= (h >> 7) << 3 | abs(-h) // 5 & 3**2
    return h, bits, h / 7, -h % 11
--- a type that settles
def f(x):
    v = np.arange(12, dtype=np.int8) * 10
    while v.max() > x[0] ** 2:
        v = (v + v) / 5
    return v
--- None until the first turn, and until a test holds
def f(x):
    last, best, gap = None, None, 0.0
    for value in x:
        if last is not None:
            gap += abs(value - last)
        last = value
        if value > 1 and (best is None or value < best):
            best = value
    return gap, best
--- a variable that a turn may bind
def f(x):
    for i in range(12):
        if x[i] > 0:
            found = x * i
    return found
--- swapped buffers
def f(x):
    old, new = x.copy(), np.zeros(12)
    while abs(new - old).max() > 1e-3:
        new[1:-1] = (old[2:] + old[:-2] + old[1:-1]) / 3
        new[0] = new[-1] = 0
        old, new = new, old
    return old
--- an argument that is swapped and written
def f(x, n):
    other = np.zeros(12)
    for _ in range(n[0]):
        other[1:] = x[:-1] + 1
        x, other = other, x
    return x, other
arguments = lambda n: (numbers(n), np.array([n]))
look = lambda result, x, n: (result, [y is x for y in result])
--- two arguments that change places, for counts of each parity
def f(x, y, n):
    for _ in range(7):
        y[1:] = x[:-1] - y[1:] / 2
        x, y = y, x
    for t in range(2, n[0] + 1):
        y[:-1] = x[1:] + t
        x, y = y, x
    return x, y
arguments = lambda n: (numbers(n), numbers(n + 9), np.array([n]))
look = lambda result, x, y, n: (result, [z is x for z in result])
--- three arguments that rotate until a test ends it
def f(x, y, z):
    sizes = []
    while True:
        z[1:] = (x[:-1] + y[1:]) / 4
        x, y, z = y, z, x
        if y[5] > 0.3:
            continue
        sizes.append(abs(y[1:]).max())
        if sizes[-1] < 0.4 or len(sizes) > 9:
            break
    return x, sizes
arguments = lambda n: (numbers(n), numbers(n + 9), numbers(n + 20))
look = lambda result, *given: (result, [x is result[0] for x in given])
--- an argument that is written and then rebound
def f(x, n):
    for _ in range(n[0]):
        x += 1
        x = x * 2
    return x
arguments = lambda n: (numbers(n), np.array([n]))
look = lambda result, x, n: (result, result is x)
--- two names that are one array in some calls
def f(x):
    best = y = x * 1
    for i in range(9):
        y = y - 0.25
        if x[i] > 0:
            best = y
    y[0] = 99
    return y, best
look = lambda result, x: (result, result[0] is result[1])
--- a write through either of two arguments
def f(x, y):
    target = x if x[0] > 0 else y
    target[1:3] = 5
    return x.sum() + y.sum()
arguments = lambda n: (numbers(n), numbers(n + 9))
--- the row before
def f(table):
    before = np.ones(7)
    for row in table:
        row += before * 0.5
        before = row
    return before
arguments = lambda n: (numbers(n, 9, 7),)
look = lambda result, table: (result, np.shares_memory(result, table))
--- the best row so far, if there is one
def f(table):
    best, level = np.zeros(3), 1.0
    for row in table:
        if row[0] > level:
            best, level = row[::-1], row[0]
    return best
arguments = lambda n: (numbers(n, 9, 3),)
look = lambda result, table: (result, np.shares_memory(result, table), result.strides)
--- columns and windows of a strided argument
def f(table):
    total = np.zeros(2)
    for j in range(1, 6):
        table[:, j] -= table[:, j - 1]
        table.T[j, j : j + 2] *= 2
        total += table[j : j + 4 : 2, -j]
    return total, table[..., j]
arguments = lambda n: (numbers(n, 7, 22).T[::2],)
--- a last batch that is shorter
def f(table):
    w = np.zeros(3)
    for _ in range(20):
        for start in range(0, len(table), 4):
            batch = table[start : start + 4]
            w += 0.01 * (batch - w).mean(axis=0)
        else:
            w *= 0.99
    return w, start
arguments = lambda n: (numbers(n, 39, 3),)
--- lookups and scatters in a loop
def f(x, ids):
    out = np.zeros(12)
    for row in ids:
        np.add.at(out, row, x[row])
        x[x > 1] *= 0.5
    return out
arguments = lambda n: (numbers(n), (abs(numbers(n, 8, 3)) * 4).astype(int) % 12)
--- lists that grow
def f(x):
    values, pairs, rows = [0.5], [], []
    for i, value in enumerate(x):
        values.append(values[-1] + value)
        if value > 0:
            pairs.append((i, float(value), "up"))
            rows.append(x[:3] * value)
    return values, pairs, rows, len(pairs), np.array(values)
--- an appended array is that array
def f(x):
    history = [x]
    for i in range(9):
        if i % 3:
            x = x * 0.5
        history.append(x)
    return x, history
look = lambda result, x: (result, [[a is b for b in result[1]] for a in (x, result[0], *result[1])])
--- comprehensions
def f(x):
    squares = [x[i] ** 2 for i in range(12)]
    rising = [(a, b) for a, b in zip(x, x[1:]) if a < b]
    table = np.array([x[i] * x[j] for i in range(6) for j in range(5)])
    total = sum(float(v) for v in x if v > 0)
    return squares[3], rising, table, total, max(abs(v) for v in x), sum(squares)
--- any and all
def f(x):
    rises = any(x[i + 1] > x[i] + 2 for i in range(11))
    return rises, all(v > -1.5 for v in x), any([x[0] > 0, x[1] > 0]), all(k < 9 for k in (1, 10))
--- a state that is a string
def f(x):
    state, n = "low", 0
    for value in x:
        if state == "low" and value > 0:
            state = "high"
        elif state != "low":
            state, n = "low", n + 1
    return state, n
--- a closure that reads the counter
def f(x):
    def term():
        return x[i] * scale
    total = 0
    for i in range(12):
        scale = i + 1
        total += term()
    return total, term()
--- tables of numbers
steps = [1, 0, -1, 0]
def f(x):
    at, weight = 0, 0.0
    for value in x:
        at += steps[int(abs(value) * 9) % 4]
        weight += (0.5, 2, 3.25)[at % 3]
    return at, weight
--- attributes, items, globals and nonlocals
calls = 0
class Tally:
    def __init__(self):
        self.high, self.seen, self.by_sign = -1.0, [], {"up": 0, "down": 0}
def f(tally, x):
    global calls
    count = 0
    def note():
        nonlocal count
        count += 1
    for value in x:
        calls += 1
        if value > tally.high:
            tally.high = value
            tally.seen.append(float(value))
            note()
        if value > 0:
            tally.by_sign["up"] += 1
    return count
tally = Tally()
arguments = lambda n: (tally, numbers(n))
state = lambda: calls
--- an attribute that a branch makes
def f(box, x):
    if x[0] > 0:
        box.seen = x[0]
arguments = lambda n: (types.SimpleNamespace(), numbers(n))
--- an object that each turn makes anew
@dataclasses.dataclass
class State:
    x: np.ndarray
    steps: int
def f(x):
    state, layers = State(x, 0), [x, x + 1]
    while state.x.max() > 0.01:
        state = State(state.x / 2, state.steps + 1)
        layers = [layer * 0.9 for layer in layers]
    return state, layers
--- what a helper has stored before it returns early
def fill(box, rows, x):
    box.w, level = np.zeros(3), 1
    rows.append(box.w)
    get = lambda: level
    if x[0] > 0:
        box.w[0] = 1
        return get
    box.w[1], level = 2, 5
    return get
def f(box, x):
    get = fill(box, rows := [], x)
    return rows, get()
arguments = lambda n: (types.SimpleNamespace(), numbers(n))
--- a gradient in each turn
def f(x):
    slope = yolk.grad(lambda w, i: np.sum(np.cosh(w - x)) + w[i] ** 2)
    w = np.zeros(12)
    for i in range(200):
        w = w - 0.1 * slope(w, i % 12)
    return w
--- what a loop of no turns would raise
def f(x, n):
    for i in range(n[0]):
        x[i + 50] = np.linalg.inv(np.outer(x, x) * 0)[0, 0] + 1 // (i - i)
    return x
arguments = lambda n: (numbers(n), np.array([-n]))
--- a shape that a loop works out
def f(x):
    n = 0
    for i in range(5):
        n += i
    return x[:n] * 2
--- a loop over layers
layers = [np.eye(12) * k for k in (1.0, 0.5, 2.0, 0.25, 3.0, 1.5)]
def f(x):
    for i in range(len(layers)):
        x = layers[i] @ x
        if x[0] > 1:
            break
    return x
--- slices that follow the counter
def f(x):
    for _ in range(50):
        for i in range(1, 6):
            x[i] = x[:i].mean()
    return x
"""
)

# Compiled code meets an error in some calls, which then run plainly.
FAILING = modules("""
--- an index out of range after some writes
def f(x, ids):
    for k in ids:
        x[k] += 1
arguments = lambda n: (numbers(n), np.arange(9) + n * 2 - 1)
--- a view out of range that is never used
def f(table, n):
    for i in range(n[0]):
        row = table[i]
arguments = lambda n: (numbers(n, 3, 2), np.array([n]))
--- the user's own exception
def f(x):
    for i, value in enumerate(x):
        x[i] = 0
        if value > 1.3:
            raise ValueError(f"{value:.2f} at {i}")
    return x
--- no convergence
def f(x):
    for _ in range(20):
        x = x / 2
        if abs(x[0]) < 3e-7:
            return x
    raise RuntimeError("no convergence")
--- a singular matrix that is caught
def f(x):
    for i in range(8):
        try:
            x = x + np.linalg.inv(np.eye(2) * (x[i] > 0))[0, 0]
        except np.linalg.LinAlgError:
            x = x - 1
    return x
--- a division by zero
def f(x):
    total = 0.0
    for value in x:
        total += 1 / int(value * 4)
    return total
--- integers past 64 bits
def f(x, n):
    a, b, c, d = 1, 1, 1, 2**62
    for i in range(n[0]):
        a, b, c, d = a * 1000, b << 9, c + c * 500, d + 2**60
    return a, b, c, d, 7 ** int(n[0] * 3)
arguments = lambda n: (numbers(n), np.array([n * 3]))
--- a variable that no turn has bound
def f(x):
    for value in x:
        if value > 1.3:
            found = value
    return found
--- None where a number is needed
def f(x):
    best = None
    for value in x:
        if value > 1.3:
            best = value
    return best + 1
--- a write to a read-only argument
def f(x, y):
    target = x if x[0] > 0 else y
    target[0] = 5
arguments = lambda n: (numbers(n), np.broadcast_to(numbers(n), 12))
""")

# Python takes some of their branches or loops.
INTERRUPTED = modules("""
--- a print in a branch
def f(x):
    if x[0] > 0:
        print("positive")
        x = -x
    return x * 2
--- a print after an early return
def f(x):
    if x[0] > 0:
        return x
    print("negative")
    return -x
--- a print in a short loop
def f(x):
    for i in range(6):
        x = x + 1
        if x[0] > 3:
            print(i)
    return x
--- a print in a long while
def f(x):
    while x.max() > 1e-30:
        x = x / 2
        print(end=".")
    return x
--- a print after loops
def f(x):
    best, seen, y = None, [], x
    for value in x:
        if value > 1:
            best, y = value, y + 1
            seen.append(y)
    print(best is None, len(seen))
    y[0] = 5
    seen.append(best)
    return y, seen, best
look = lambda result, x: (result, result[0] is x)
--- a row that outlives a print
def f(table):
    for row in table:
        if row[0] > 1:
            break
    print(row)
    row += 1
    return row * 2
arguments = lambda n: (numbers(n, 9, 3),)
--- a first turn of another type, and then an error
def f(counts, ids):
    v = np.zeros(2, np.int8)
    for k in ids:
        counts[k] += 1
        v = v / 2
arguments = lambda n: (np.zeros(50_000), np.arange(9) * 3000 * n)
--- one of two lists
def f(x):
    a, b = [x], [-x]
    chosen = a if x[0] > 0 else b
    return chosen is a, chosen, a
look = lambda result, x: (result, result[1] is result[2])
--- a counter that Python has seen
def f(x):
    for i in range(12):
        if x[i] > 0.5:
            break
    print(i)
    return np.zeros(i), x[:i]
--- a continue through a finally
def f(x):
    n = 0
    for value in x[:4]:
        try:
            if value > 0:
                continue
            n += 1
        finally:
            n += 10
    return n
--- a list that grows as it is gone over
def f(x):
    out = [value for value in x if value > 0]
    for value in out:
        if value > 0.5:
            out.append(value / 4)
    return out
--- a sort in a branch
def f(x):
    return np.sort(x) if x[0] > 0 else x
--- a shape that a branch chooses
def f(x):
    return np.ones(3 if x[0] > 0 else 4) * x[1]
--- a break out of a with
def f(x):
    for i in range(6):
        with contextlib.suppress(KeyError), np.errstate(all="ignore"):
            if x[i] > 0:
                break
    return i
--- a generator with a branch
def positive(x):
    for value in x:
        if value > 0:
            yield value
def f(x):
    return list(positive(x[:4]))
--- an iterator that a break leaves half used
def f(x):
    values = iter((1, 2, 3, 4, 5))
    for k in values:
        if x[k] > 0:
            break
    return list(values)
--- an appended array that is written later
def f(x):
    rows = []
    for i in range(8):
        x = x + 1
        rows.append(x)
        rows[0][i] = 0
    return rows
--- a stack
def f(x):
    stack = []
    for value in x[:5]:
        if stack and stack[-1] < value:
            stack.pop()
        stack.append(value)
    return stack
--- arguments that overlap
def f(x, y):
    for i in range(1, 8):
        x[i] = y[i - 1] + 1
arguments = lambda n: (x := numbers(n), x[:])
--- a write after a call, to what may be an attribute
def f(x, box):
    y = box.u if x[0] > 0 else box.u * 2
    box.v = box.w if x[1] > 0 else x + 1
    print()
    y += 1
    return box.v is box.w
arguments = lambda n: (numbers(n), types.SimpleNamespace(u=numbers(8), w=numbers(9)))
--- a number that is appended before a call and after it
def f(x):
    first, log = (x * 9).astype(int)[0], []
    for _ in range(first % 6):
        log.append(x * 2)
    for i in range(3):
        log.append(first)
        if x[i] > 1:
            break
    return log
--- two names for one array, after a call
def f(x):
    a = x + 1
    y = a if x[0] > 0 else x
    print()
    kept[:] = y, a
kept = []
state = lambda: kept[0] is kept[1]
--- an array that grows
def f(x):
    for _ in range(6):
        x = np.append(x, x[-1] * 2)
    return x
--- a gradient through a branch
def loss(x):
    if x[0] > 0:
        return np.sum(x**2)
    return np.sum(np.sin(x))
f = lambda x: yolk.grad(loss)(x)
""")

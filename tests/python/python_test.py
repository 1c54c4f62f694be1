"""What a traced function reads from Python, does to it and hands back."""

import collections
import contextlib
import dataclasses
import enum
import functools
import io
import logging
import math
import operator
import sys
import tempfile
import threading
import tracemalloc
import types
from typing import NamedTuple
from unittest import mock

import numpy as np
from numpy import zeros

import yolk
from tests.python.agreement import AgreementTest, assert_same, compiled_only, define, uniform
from yolk._call import steps
from yolk._call.steps import Script

X = uniform(4)
WEIGHTS, RATE, TURNS = uniform(4), 0.5, 2
SETTINGS = {"scale": 2.0, "shifts": [1, 2]}


class Pair(NamedTuple):
    left: np.ndarray
    right: float = 2.0

    def product(self):
        return self.left * self.right * RATE


@dataclasses.dataclass(frozen=True, slots=True)
class State:
    position: np.ndarray
    mass: float = 1.0
    name: str = "a"


class Mode(enum.Enum):
    UP = 1
    DOWN = -1


class Layer:
    gain = 2.0

    def __init__(self, weights):
        self.weights, self.calls, self.log = weights, 0, []

    def __call__(self, x):
        out = np.zeros(4)
        out[1:] = (x * self.weights * self.gain + self.bias)[1:]
        return out

    @property
    def bias(self):
        return self.weights.sum() * RATE


class Trained(Layer):
    @yolk.jit
    def step(self, x, rate=0.1):
        self.weights -= rate * super().__call__(x)
        self.log.append(self.weights.max())
        return self.halve(x)

    @staticmethod
    def halve(x):
        return x / 2


def helper(x):
    for _ in range(TURNS):
        x = x * RATE + WEIGHTS
    return x


@contextlib.contextmanager
def changed(owner, **values):
    with contextlib.ExitStack() as stack:
        for name, value in values.items():
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        yield


@contextlib.contextmanager
def writing_meanwhile(array, where):
    """Write 7 there between the work and the stores of each segment that is compiled."""
    assemble = Script.assemble

    def with_write(script, *args):
        script.effects.insert(0, steps.call(lambda: np.copyto(array, 7, where=where)))
        return assemble(script, *args)

    with mock.patch.object(Script, "assemble", with_write):
        yield


HERE = sys.modules[__name__]


class ArgumentsTest(AgreementTest):
    def test_nesting(self):
        def f(pair, state, options, *rest, mode=Mode.UP, **named):
            moved = dataclasses.replace(
                state, position=state.position + pair.product() * mode.value
            )
            listed = [options["x"][0] * 2, None, "text", len(rest), np.dtype("f4")]
            return {"state": moved, "pair": pair._replace(left=named["y"] - 1), (1, 2): listed}

        jitted = yolk.jit(lambda *args: f(*args, y=X, mode=Mode.DOWN))
        for scale in 1.0, 3.0:
            args = Pair(X * scale, scale), State(X, scale), {"x": [X + scale]}, 1, 2
            self.agree(jitted.__wrapped__, *args, jitted=jitted)
        self.assertEqual(jitted.compilations, 1)

    def test_what_is_fixed_compiles_again(self):
        def f(x, n, looked_at, rooted, free, flag=False):
            return x[:n] * (free if looked_at > 0 else math.sqrt(rooted)) + flag

        jitted = yolk.jit(f)
        for args, compilations in [
            ((2, 1.0, 4.0, 0.5), 1),
            ((2, 2.0, 9.0, 0.7), 1),
            ((3, 1.0, 9.0, 0.7), 2),
            ((2, -1.0, 9.0, 0.7), 3),
            ((2, -2.0, 4.0, 0.7), 3),
            ((2, 1.0, 4.0, 1), 4),
            ((2, 1.0, 4.0, np.float32(1)), 5),
            ((2, 1.0, 4.0, 0.5, True), 6),
            ((2, 1.0, 1.0, 0.1), 6),
        ]:
            self.agree(f, X, *args, jitted=jitted)
            self.assertEqual(jitted.compilations, compilations, args)

    def test_keywords(self):
        jitted = yolk.jit(math="strict")(lambda a, b=2.0, *, c=3.0: a - b * c)
        for args, kwargs in [((X,), {}), ((X, X), {}), ((), {"b": X, "a": 1.0}), ((X,), {"c": X})]:
            assert_same(jitted(*args, **kwargs), jitted.__wrapped__(*args, **kwargs))
        self.assertRaisesRegex(TypeError, "missing 1 required", jitted)
        self.assertRaisesRegex(TypeError, "speed", yolk.jit, abs, speed=1)

    def test_numbers_keep_their_classes(self):
        def f(x, a, b):
            return a * 2, a // 0.3, -a, a + b, int(x[0]), x[0] + a, round(x[1].item()), a > x[0]

        self.agree(f, X.astype("f4"), 0.7, np.float32(2))

    def test_the_winner_of_max_keeps_its_class(self):
        jitted = yolk.jit(lambda x: [max(x[0], 0), max(min(x[0], 9.0), 0.1) * x.astype("f4")])
        for x in X, -X, 20 * X:
            self.agree(jitted.__wrapped__, x, jitted=jitted)

    def test_max_keeps_the_first_of_equal_zeros(self):
        for x in np.array([-0.0, 0.0]), np.array([0.0, -0.0]):
            self.agree(lambda x: np.signbit([max(x), min(x)]), x)

    def test_a_function_as_an_argument(self):
        jitted = yolk.jit(lambda f, x: f(x) + 1)
        for scale in 2.0, 3.0:
            assert_same(jitted(lambda x: x * scale, X), X * scale + 1)  # noqa: B023
        self.assertEqual(jitted.compilations, 1)
        for f in np.sum, np.exp, functools.partial(np.roll, shift=1), yolk.jit(helper), Layer(X):
            self.agree(jitted.__wrapped__, f, X, jitted=jitted)

    def test_results_are_what_numpy_would_return(self):
        def f(x, y):
            z = x * 2
            return x, x[1:], z, z[::-1], z, y.T + 1

        x, y = uniform(4), uniform(3, 4)
        same, view, z, reversed_z, again, turned = yolk.jit(f)(x, y)
        self.assertIs(same, x)
        self.assertIs(again, z)
        view[0], z[0] = 7, 9
        self.assertEqual((x[1], reversed_z[-1]), (7, 9))
        self.assertTrue(turned.flags.f_contiguous)

    def test_views_keep_their_class_and_their_flags(self):
        def f(x):
            views = x[1:], np.asarray(x), np.diagonal(np.outer(x, x)), np.broadcast_to(-x, (2, 4))
            return views, isinstance(x, np.memmap)

        with tempfile.TemporaryFile() as file:
            x = np.memmap(file, float, "w+", shape=4)
            ours, theirs = yolk.jit(f, whole=True)(x), f(x)
        assert_same(ours, theirs)
        self.assertEqual([y.flags.writeable for y in ours[0]], [True, True, False, False])

    def test_constant_results_are_new_each_time(self):
        jitted = yolk.jit(lambda: [np.ones(2), np.array([1, 2]), []])
        for part in jitted():
            part *= 0
        assert_same(jitted(), [np.ones(2), np.array([1, 2]), []])


class WritesTest(AgreementTest):
    def test_overlap_is_checked_at_each_call(self):
        def f(a, b):
            a[1:] += b[:-1]
            return b * 2

        jitted = yolk.jit(f)
        pairs = [
            lambda m: (m[:4], m[4:8]),
            lambda m: (m[:4], m[:4]),
            lambda m: (m[:4], m[2:6]),
            lambda m: (m[1:5], m[:4]),
            lambda m: (m[:8:2], m[1:8:2]),
            lambda m: (m[:4], m[3::-1]),
            lambda m: (x := m[:4], x),
            lambda m: (m[4:8], m[:4]),
        ]
        for pair in pairs * 2:
            ours, theirs = uniform(9), uniform(9)
            with compiled_only():
                assert_same((jitted(*pair(ours)), ours), (f(*pair(theirs)), theirs))

    def test_an_argument_may_be_a_global(self):
        def f(x):
            x *= 2
            return WEIGHTS + 0

        jitted = yolk.jit(f)
        with changed(HERE, WEIGHTS=np.ones(4)), compiled_only():
            results = [jitted(x)[0] for x in (np.ones(4), WEIGHTS, WEIGHTS[:])]
        self.assertEqual(results, [1, 2, 4])

    def test_only_the_slice_is_written(self):
        def f(x):
            x[0] += 1
            x[-1, ::2] = x[0, ::2]

        self.agree(f, uniform(50, 4))
        self.assertNotIn("np.array(x)", yolk.jit(f).numpy(uniform(50, 4)))

    def test_an_array_that_is_not_read_is_written_in_place(self):
        def f(x, out):
            out[1:] = 2 * x[1:]

        jitted, x = yolk.jit(f), uniform(300, 200)
        for out in np.empty((300, 200)), np.empty((200, 300)).T, x:
            self.agree(f, x, out, jitted=jitted)
        out = np.empty_like(x)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        jitted(x, out)
        self.assertLess(tracemalloc.get_traced_memory()[1], x.nbytes / 10)

    def test_an_array_that_is_read_is_updated_in_place(self):
        def f(velocity, x, slope):
            velocity *= 0.9
            velocity += slope
            x -= velocity

        jitted, arrays = yolk.jit(f), [uniform(300, 200) * k for k in (1, 2, 3)]
        self.agree(f, *arrays, jitted=jitted)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        jitted(*arrays)
        self.assertLess(tracemalloc.get_traced_memory()[1], arrays[0].nbytes / 10)

    def test_no_other_element_is_stored(self):
        """Another thread is played by a hook that runs just before the stores."""
        for statement in [
            *("x[i] = 1", "x[i][::2] = 1", "x[i : i + 2] += 1", "x[k, 1] = 1", "x[m] = 1"),
            *("np.add(x, 1, out=x, where=m)", "np.copyto(x, 1, where=m)", "np.add.at(x, k, 1)"),
            *("np.put(x, k, 1)", "np.fill_diagonal(x, 1)", "x[::-1, ::2].flat[k] = 1"),
            *("x[np.flatnonzero(m[:, 0]), 2] = 1", "x[0] = x[2, 1:] = x[::9, 3] = 1"),
            "for r in range(0, 200, 3): x[r] = 1",
            "for r in range(100): x[r * r % 199, r % 6] = 1",
        ]:
            f = define(f"def f(x, i, k, m):\n    {statement}")["f"]
            ours, theirs = np.zeros((200, 6)), np.zeros((200, 6))
            rest = np.array(4)[()], np.array([1, 7, 3]), uniform(200, 6) > 1
            f(theirs, *rest)
            with self.subTest(statement), writing_meanwhile(ours, theirs == 0):
                yolk.jit(lambda x, i, *rest, f=f: f(x, i[0], *rest), whole=True)(
                    ours, np.array([4]), *rest[1:]
                )
                assert_same(ours, np.where(theirs == 0, 7, theirs))

    def test_a_small_write_costs_its_size(self):
        jitted, out = yolk.jit(lambda out, i: out.__setitem__(i, 2.0)), np.zeros((2000, 500))
        for f in jitted, yolk.jit(lambda out, i: operator.iadd(out[i[()]], 1)):
            f(out, np.array(1))
            tracemalloc.start()
            self.addCleanup(tracemalloc.stop)
            tracemalloc.reset_peak()
            before, _ = tracemalloc.get_traced_memory()
            f(out, np.array(3))
            self.assertLess(tracemalloc.get_traced_memory()[1] - before, out.nbytes / 100)
        self.assertEqual(out[:4, 0].tolist(), [0, 3, 0, 3])

    def test_a_row_that_only_the_call_knows_is_returned_as_a_view(self):
        def f(x, y):
            own = x * 2
            return x[y.argmax()][::-1], own, own[y.argmin() : y.argmin() + 1]

        x = np.zeros((3, 2))
        row, own, own_row = yolk.jit(f, whole=True)(x, np.array([0.1, 0.9, 0.3]))
        row[0], own_row[:] = 1, 2
        assert_same([x[1].tolist(), own[0].tolist()], [[0.0, 1.0], [2.0, 2.0]])

    def test_containers_change(self):
        def f(parameters, layers, seen):
            parameters["w"] -= 1
            parameters["b"] = parameters.pop("old") * 2
            layers[0] = layers[0] + 1
            layers.append(layers[0].sum())
            seen.add(1)

        for kind in dict, collections.OrderedDict:
            self.agree(f, kind(w=X, old=X + 1), [X + 2], {2})

    def test_identity(self):
        jitted = yolk.jit(lambda a, b: a * 1 if a is b else -a)
        for b in X.copy(), X, X[:]:
            assert_same(jitted(X, b), X if b is X else -X)


class EnvironmentTest(AgreementTest):
    def test_globals_are_as_at_each_call(self):
        def f(x):
            return helper(x) * SETTINGS["scale"] + sum(SETTINGS["shifts"]) + zeros(4) + abs(x)

        jitted = yolk.jit(f)
        for values, compilations in [
            ({}, 1),
            ({"RATE": 2.0, "WEIGHTS": X * 3}, 1),
            ({"SETTINGS": {"scale": 3.0, "shifts": [1, 2]}}, 1),
            ({"SETTINGS": {"scale": 3.0, "shifts": [1, 2, 3]}}, 2),
            ({"TURNS": 3}, 3),
            ({"helper": np.negative}, 4),
            ({"zeros": np.ones}, 5),
        ]:
            with changed(HERE, **values):
                self.agree(f, X, jitted=jitted)
            self.assertEqual(jitted.compilations, compilations, values)

    def test_closures_modules_and_namespaces(self):
        module, options, shift = types.ModuleType("settings"), types.SimpleNamespace(gain=2.0), 1.0
        module.table = X

        def f(x):
            import numpy

            out = numpy.empty(4)
            out[:] = x * options.gain + module.table + shift
            return out

        jitted = yolk.jit(f)
        self.agree(f, X, jitted=jitted)
        module.table, options.gain, shift = -X, 3.0, 5.0
        self.agree(f, X, jitted=jitted)
        self.assertEqual(jitted.compilations, 1)

    def test_methods(self):
        ours, theirs = Trained(X.copy()), Trained(X.copy())
        for gain in 2.0, 3.0:
            ours.calls += 1
            with changed(Layer, gain=gain), changed(HERE, RATE=gain), compiled_only():
                assert_same(ours.step(X, rate=0.2), Trained.step.__wrapped__(theirs, X, rate=0.2))
            assert_same((ours.weights, ours.log), (theirs.weights, theirs.log))
        self.assertEqual(ours.step.compilations, 1)
        self.assertIn("self_weights", ours.step.toy(X))
        jitted = yolk.jit(ours)
        jitted(X)
        Trained.gain = 5.0
        self.addCleanup(delattr, Trained, "gain")
        assert_same(jitted(X), theirs(X))
        ours.gain = theirs.gain = 7.0
        assert_same(jitted(X), theirs(X))

    def test_objects_made_inside(self):
        def f(x):
            layer = Layer(x + 1)
            layer.calls += 1
            return layer(x), isinstance(layer, Layer), layer

        jitted = yolk.jit(f)
        for rate in 1.0, 2.0:
            with changed(HERE, RATE=rate), compiled_only():
                *ours, layer = jitted(X)
                assert_same(ours, list(f(X)[:2]))
        self.assertEqual((type(layer), layer.calls), (Layer, 1))

    def test_decorated_helpers(self):
        @functools.lru_cache
        def table(n):
            return np.arange(n)

        @np.errstate(divide="ignore")
        def inverse(x):
            return RATE / x

        jitted = yolk.jit(lambda x: inverse(x) + table(4))
        for rate in 1.0, 2.0:
            with changed(HERE, RATE=rate):
                self.agree(jitted.__wrapped__, X, jitted=jitted)

    def test_a_toy_program_inside(self):
        square = yolk.compile("def main(x) { return x * x; }")
        self.agree(lambda x: square(x + 1) + 1, X)

    def test_print_and_logging_happen_at_each_call(self):
        logger = logging.getLogger("steps")

        def f(x, rate):
            print("before", x, f"{x.sum():.2f} at {rate}", sep="|")
            x += 1
            print(x[x > 2], file=sys.stdout)
            logger.warning("%s", x[0])
            return str(x[0])

        def output(function):
            with contextlib.redirect_stdout(io.StringIO()) as out, self.assertLogs(logger) as logs:
                x = X.copy()
                return [function(x, 0.5), function(x, 0.25)], out.getvalue(), logs.output

        with compiled_only():
            self.assertEqual(output(yolk.jit(f)), output(f))

    def test_other_threads_see_numpy_as_it_is(self):
        seen = []

        def look():
            seen.append(type(np.zeros(2)))

        def watch(frame, event, _):
            if event == "call" and (frame.f_code.co_name, frame.f_globals) == ("helper", globals()):
                thread = threading.Thread(target=look)
                thread.start()
                thread.join()

        self.addCleanup(sys.settrace, sys.gettrace())
        sys.settrace(watch)
        yolk.jit(helper)(X)
        self.assertEqual(seen, [np.ndarray])

    def test_a_generator_that_is_seeded_inside(self):
        self.agree(lambda x: x + np.random.default_rng(1).normal(size=4), X)

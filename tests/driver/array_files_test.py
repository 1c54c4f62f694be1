"""Array files that NumPy itself writes and reads."""

import io
import itertools

import numpy as np

from tests.driver.command import CommandTest

A = np.arange(6.0).reshape(2, 3)


def npy(array, version=(1, 0)):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, version)
    return buffer.getvalue()


def npz(save=np.savez, **arrays):
    buffer = io.BytesIO()
    save(buffer, **arrays)
    return buffer.getvalue()


def with_header(header, data=b""):
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode() + data


def with_shape(shape):
    return with_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}")


class ArrayFilesTest(CommandTest):
    def echo(self, *inputs, parameters="A", **keywords):
        """Return the arrays as yolk understood them, and what it had to say."""
        names = ", ".join(parameter.split("<")[0] for parameter in parameters.split(", "))
        self.write("p.toy", f"def main({parameters}) {{ return {names}; }}")
        command = ["run", "p.toy", "--engine=interp", "--out=out.npz"]
        _, errors = self.yolk(*command, *inputs, **keywords)
        if keywords.get("status"):
            return None, errors
        with np.load(self.directory / "out.npz") as results:
            return [results[f"out{i}"] for i in range(len(results))], errors

    def assert_same(self, got, want):
        for a, b in zip(got, want, strict=True):
            np.testing.assert_array_equal(a, b, strict=True)

    def test_every_type_byte_order_and_axis_order(self):
        rng = np.random.default_rng(0)
        arrays, want = {}, []
        for code, endian, order in itertools.product("?bhiqBHIQefdg", "<>", "CF"):
            values = rng.integers(0 if code == "Q" else -(2**53), 2**53, (2, 3, 4))
            values = values / 2.0**40 if code in "efdg" else values
            array = values.astype(endian + code, order=order)
            arrays[f"a{len(arrays)}"] = array
            want.append(array.astype("f" if code in "ef" else "d"))
        self.write("in.npz", npz(**arrays))
        self.assert_same(self.echo("in.npz", parameters=", ".join(arrays))[0], want)

    def test_shapes_in_either_order(self):
        for shape in [(), (0,), (3, 0, 2), (1, 1), (5, 1, 2), (2,) * 8, (131, 257), (20000, 2)]:
            array = np.random.default_rng(0).random(shape)
            self.write("in.npz", npz(np.savez_compressed, C=array, F=array.copy("F")))
            self.assert_same(self.echo("in.npz", parameters="C, F")[0], [array, array])

    def test_versions_and_other_writers(self):
        header = '{"shape":(2L,3L),"fortran_order":False,"descr":"<f8"}'
        for contents in [npy(A, (2, 0)), npy(A, (3, 0)), with_header(header, A.tobytes())]:
            self.write("my ärray=1.npy", contents)
            self.assert_same(self.echo("A=my ärray=1.npy")[0], [A])

    def test_every_spelling_of_a_type(self):
        codes = [order + code for code in "?bhilqpBHILQPefdg" for order in ("", "<", ">", "=")]
        names = ["bool", "int8", "uint16", "int", "single", "float32", "float64", "double"]
        words, want = [], []
        for i, descr in enumerate(codes + names):
            array = A.astype(descr)
            header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': (2, 3)}}"
            self.write(f"{i}.npy", with_header(header, array.tobytes()))
            words.append(f"a{i}={i}.npy")
            want.append(array.astype("d"))
        parameters = ", ".join(f"a{i}<2,3>" for i in range(len(words)))
        self.assert_same(self.echo(*words, parameters=parameters)[0], want)

    def test_declared_integers_and_booleans_keep_every_bit(self):
        arrays = {"bool": np.array([[True, False]])}
        for code in "bhiqBHIQ":
            limits = np.iinfo(code)
            name = f"{limits.dtype.kind}{limits.bits}"
            arrays[name] = np.array([[limits.min, limits.max]], code)
        parameters = ", ".join(f"{name}<{name}:1,2>" for name in arrays)
        for endian in "<>":
            saved = {name: x.astype(x.dtype.newbyteorder(endian)) for name, x in arrays.items()}
            self.write("in.npz", npz(**saved))
            self.assert_same(self.echo("in.npz", parameters=parameters)[0], arrays.values())

    def test_a_declared_integer_takes_any_array_that_it_holds_exactly(self):
        cases = [
            ("i32", np.array([-7, 2**31 - 1]), np.int32),
            ("i64", np.array([3.0, -0.0]), np.int64),
            ("i64", np.array([True, False]), np.int64),
            ("bool", np.array([0, 1]), bool),
            ("i32", np.array([0, 2**31]), "element 2147483648"),
            ("i64", np.array([0, 2**63], "Q"), "cannot hold"),
            ("u8", np.array([0, -1]), "element -1"),
            ("i64", np.array([0, 1.5]), "element 1.5"),
            ("i64", np.array([0, np.nan]), "element nan"),
            ("bool", np.array([0, 2]), "element 2"),
        ]
        for declared, array, want in cases:
            with self.subTest(declared=declared, array=array):
                self.write("a.npy", npy(array))
                refused = isinstance(want, str)
                got, errors = self.echo("A=a.npy", parameters=f"A<{declared}:2>", status=refused)
                if refused:
                    self.assertRegex(errors, f"a.npy.*declared {declared}.*{want}")
                else:
                    self.assert_same(got, [array.astype(want)])

    def test_integers_are_rounded_only_on_request(self):
        array = np.array([1, 2**53 + 1])
        self.write("a.npy", npy(array))
        self.assertRegex(self.echo("A=a.npy", parameters="A", status=1)[1], "a.npy.*would round")
        self.assert_same(self.echo("A=a.npy", parameters="A<f64:2>")[0], [array.astype(float)])

    def test_float16_is_read_exactly_as_either_float(self):
        halves = np.arange(2**16, dtype="u2").view("e")
        self.write("in.npz", npz(A=halves, B=halves, C=halves))
        got, errors = self.echo("in.npz", parameters="A, B<f32:65536>, C<n>")
        self.assert_same(got, [halves.astype(code) for code in "ffd"])
        self.assertEqual(errors, "")

    def test_complex_numbers_are_a_declared_last_axis_of_two(self):
        rng = np.random.default_rng(0)
        arrays, parameters, want = {}, [], []
        shapes = [(), (0,), (3, 1, 4), (131, 257)]
        for code, endian, order, shape in itertools.product("FDG", "<>", "CF", shapes):
            pairs = rng.random((*shape, 2), "f").astype("d")
            name = f"a{len(arrays)}"
            arrays[name] = pairs.view("D")[..., 0].astype(endian + code, order=order)
            parameters.append(f"{name}<{','.join(map(str, pairs.shape))}>")
            want.append(pairs)
        self.write("in.npz", npz(**arrays))
        self.assert_same(self.echo("in.npz", parameters=", ".join(parameters))[0], want)

    def test_complex_numbers_may_have_named_extents_and_be_rounded(self):
        self.write("a.npy", npy(A + 1j))
        got, errors = self.echo("A=a.npy", parameters="A<f32:n,3,2>")
        self.assert_same(got, [np.stack([A, A * 0 + 1], -1).astype("f")])
        self.assertIn("complex128 is rounded to f32", errors)

    def test_complex_numbers_for_any_other_parameter_are_told_the_way_out(self):
        for array, parameter, advice in [
            (A + 1j, "A", "<2,3,2>"),
            (A + 1j, "A<2,3>", "<2,3,2>"),
            (A.T + 1j, "A<3,2>", "<3,2,2>"),
            (A + 1j, "A<2,3,n>", "<2,3,2>"),
            (A.astype("F"), "A<2,4,2>", "<f32: 2,3,2>"),
        ]:
            with self.subTest(parameter):
                self.write("a.npy", npy(array))
                errors = self.echo("A=a.npy", parameters=parameter, status=1)[1]
                self.assertRegex(errors, f"a.npy.*complex.*last axis of 2.*parameter {advice}")

    def test_random_integers_index_any_axis_with_a_choice(self):
        got, _ = self.echo("--random-inputs", parameters="A<i64:100>, B<bool:100>")
        self.assertEqual([set(array) for array in got], [{0, 1}, {False, True}])

    def test_pipes(self):
        self.assert_same(self.echo("A=/dev/stdin", stdin=npy(A))[0], [A])
        self.assert_same(self.echo("/dev/stdin", stdin=npz(A=A))[0], [A])

    def test_only_narrowing_warns(self):
        self.write("in.npz", npz(wide=A, narrow=A.astype("f"), whole=A.astype("q")))
        got, errors = self.echo("in.npz", parameters="wide<f32:2,3>, narrow<2,3>, whole<f32:2,3>")
        self.assert_same(got, [A.astype("f"), A, A.astype("f")])
        self.assertRegex(errors, r"^.*in.npz: input 'wide': float64 is rounded to f32\n$")

    def test_a_file_overrides_an_archive(self):
        self.write("lr=0.1.npz", npz(A=-A, B=2 * A, unread=A.astype(object)))
        self.write("a.npy", npy(A))
        for words in itertools.permutations(["A=a.npy", "lr=0.1.npz"]):
            self.assert_same(self.echo(*words, parameters="A, B")[0], [A, 2 * A])

    def test_random_inputs_repeat(self):
        first, _ = self.echo("--random-inputs", parameters="A<100>, B<f32:100>")
        self.assert_same(self.echo("--random-inputs", parameters="A<100>, B<f32:100>")[0], first)
        for array in first:
            self.assertTrue(0.5 <= array.min() < 0.6 and 1.4 < array.max() < 1.5)

    def test_one_result_as_npy(self):
        self.write("p.toy", "def main() { return f32([1, 2]); }")
        self.yolk("run", "p.toy", "--out=r.npy")
        self.assertEqual((self.directory / "r.npy").read_bytes(), npy(np.array([1, 2], "f")))

    def test_no_results_as_npz(self):
        self.write("p.toy", "def main() {}")
        self.yolk("run", "p.toy", "--out=r.npz")
        self.assertEqual((self.directory / "r.npz").read_bytes(), npz())

    def test_refusals_name_the_file_and_the_cause(self):
        archive = npz(A=A)
        cases = [
            ("A=bad", b"", "empty"),
            ("A=bad", b"1,2,3\n", "not a .npy file"),
            ("A=bad", archive, "an .npz archive"),
            ("A=bad", npy(A)[:40], "truncated"),
            ("A=bad", npy(A)[:-1], "truncated"),
            ("A=bad", npy(A).replace(b"\n", b"\r\n"), "longer than its array"),
            ("A=bad", npy(A).replace(b"NUMPY\1", b"NUMPY\4"), "version 4.0"),
            ("A=bad", npy(A.astype("D")), "complex"),
            ("A=bad", npy(A.astype(object)), "objects"),
            ("A=bad", npy(A.astype(str)), "text"),
            ("A=bad", npy(np.zeros(2, "d,d")), "records"),
            ("A=bad", with_header("{'descr': '<f8'}"), "damaged header"),
            ("A=bad", with_shape((-1,)), "damaged header"),
            ("A=bad", with_shape((2**40,)), "truncated"),
            ("A=bad", with_shape((2**32, 2**32)), "limit"),
            ("A=bad", with_shape((1,) * 33), "limit"),
            ("bad", b"", "empty"),
            ("bad", npy(A), "NAME=PATH"),
            ("bad", archive[:-30], "not a whole .npz archive"),
            ("bad", archive.replace(A.tobytes(), (-A).tobytes()), "CRC"),
            ("bad", npz(a=A), "holds 'a'"),
        ]
        kept = self.write("out.npz", "earlier results")
        for word, contents, cause in cases:
            with self.subTest(cause):
                self.write("bad", contents)
                self.assertRegex(self.echo(word, status=1)[1], f"bad.*{cause}")
                self.assertEqual(kept.read_text(), "earlier results")

    def test_refuses_what_does_not_fit_the_parameters(self):
        self.write("a.npy", npy(A))
        cases = [
            (["A=a.npy"], "A<3,2>", r"a.npy.*\[2,3\].*<3,2>"),
            (["A=a.npy", "A=a.npy"], "A", "'A' is given twice"),
            (["wieghts=a.npy"], "weights", "did you mean 'weights'"),
            ([], "A<2>", r"p.toy:1:10: error: no input for parameter 'A'"),
            (["--random-inputs"], "A", "declare its shape"),
            (["--random-inputs"], "A<10000000,10000000>", "needs 727.6 TiB"),
        ]
        for words, parameters, message in cases:
            self.assertRegex(self.echo(*words, parameters=parameters, status=1)[1], message)

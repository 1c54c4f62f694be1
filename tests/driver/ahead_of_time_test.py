"""`yolk build`, called from C and through ctypes."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tests.driver.command import CommandTest


class AheadOfTimeTest(CommandTest):
    def build(self, source, output, *options, **keywords):
        self.write("p.toy", source)
        return self.yolk("build", "p.toy", "-o", output, *options, **keywords)[1]

    def run_c(self, source, *objects):
        self.write("main.c", source)
        self.start("cc", "-Wall", "-Wextra", "-Werror", "-pedantic", "main.c", *objects, "-lm")
        return self.start("./a.out")[0]

    def test_two_objects_link_into_one_program(self):
        self.build("def main(A<2,3>, x<3>) { return A @ x, f32(sum(x)); }", "f.o")
        self.build("def main() { return exp(0); }", "g.o", "--cpu=x86-64")
        header = " ".join((self.directory / "f.h").read_text().split())
        self.assertIn("int f(const double* A, const double* x, double* out0, float* out1);", header)
        self.assertIn("A: [2,3] * x: [3] * out0: [2] * out1: a scalar", header)
        main = r"""
            #include <stdio.h>
            #include "f.h"
            #include "g.h"
            int main(void) {
              double A[] = {1, 2, 3, 4, 5, 6}, x[] = {1, 10, 100}, y[2], one;
              float total;
              if (f(A, x, y, &total) || g(&one)) return 1;
              printf("%g %g %g %g", y[0], y[1], total, one);
            }"""
        self.assertEqual(self.run_c(main, "f.o", "g.o"), "321 654 111 1")

    def test_a_library_serves_several_threads_and_needs_no_llvm(self):
        self.build("def main(A<300,300>) { return tanh(A @ A) @ A; }", "f.so", "--threads=2")
        self.assertNotRegex(self.start("ldd", "f.so")[0], "LLVM|yolk|absl")
        f = ctypes.CDLL(self.directory / "f.so").f
        inputs = np.random.default_rng(0).uniform(-0.1, 0.1, (16, 300, 300))
        results = np.empty_like(inputs)
        with ThreadPoolExecutor(4) as pool:
            statuses = pool.map(lambda a, out: f(a.ctypes, out.ctypes), inputs, results)
        self.assertEqual(set(statuses), {0})
        np.testing.assert_allclose(results, np.tanh(inputs @ inputs) @ inputs, atol=1e-12)

    def test_a_loop_runs_fails_and_stops(self):
        source = """def main(x<3>, n<i64:>) {
            var s = 0;
            for i in range(n) { s = s + x[i]; }
            while s < 0 { s = s - 1; }
            return s;
        }"""
        self.build(source, "f.o")
        main = r"""
            #include <stdio.h>
            #include "f.h"
            static int patience = 3;
            static int should_stop(void) { return --patience == 0; }
            int main(void) {
              double x[] = {-1, 20, 300}, s;
              int64_t all = 3, too_many = 4, one = 1;
              int status = f(x, &all, &s);
              printf("%d %g|", status, s);
              status = f(x, &too_many, &s);
              printf("%d %s|", status, f_last_error());
              f_set_interrupt(should_stop);
              printf("%d", f(x, &one, &s));
            }"""
        self.assertRegex(self.run_c(main, "f.o"), r"^0 319\|2 p.toy:3:\d+: error: index 3 .*\|3$")

    def test_sizes_are_arguments_and_a_selection_is_allocated(self):
        source = """def main(X<n,2>, y<m>) {
            var all = concat({sum(X, [1]), y});
            return all, X[X[:, 0] > y[0]];
        }"""
        self.build(source, "f.o")
        header = " ".join((self.directory / "f.h").read_text().split())
        self.assertIn(
            "int f(int64_t n, int64_t m, const double* X, const double* y, double* out0, "
            "double** out1, int64_t out1_shape[2]);",
            header,
        )
        self.assertIn("X: [n,2] * y: [m] * out0: [n + m] * out1: [?,2]", header)
        main = r"""
            #include <stdio.h>
            #include <stdlib.h>
            #include "f.h"
            static void call(int64_t n, int64_t m) {
              double X[] = {1, 2, 3, 4, 5, 6}, y[] = {2, 9}, all[5], *rows = X;
              int64_t shape[2];
              if (f(n, m, X, y, all, &rows, shape) != 0) {
                printf("%s%s|", rows ? "not null: " : "", f_last_error());
                return;
              }
              for (int i = 0; i < n + m; ++i) printf("%g ", all[i]);
              for (int i = 0; i < shape[0] * shape[1]; ++i) printf(",%g", rows[i]);
              printf("|");
              free(rows);
            }
            int main(void) { call(3, 2); call(0, 1); call(-4, 1); call(1, 0); }"""
        self.assertRegex(
            self.run_c(main, "f.o"),
            r"^3 7 11 2 9 ,3,4,5,6\|2 \|p.toy: error: size 'n' is -4, but must be at least 0\|"
            r"p.toy:3:\d+: error: index 0 [^|]*\|$",
        )

    def test_prints_arrays_of_run_time_size(self):
        np.save(self.directory / "x.npy", [1.0, 2, 3])
        source = "def main(x<n>) { print(stack({x, x})); print(x[x > 1]); }"
        self.build(source, "f.o", "x=x.npy")
        main = '#include "f.h"\nint main(void) { return f(3, (double[]){1, 2, 3}); }'
        self.assertEqual(self.run_c(main, "f.o"), self.yolk("run", "p.toy", "x=x.npy")[0])

    def test_any_names_make_a_valid_header(self):
        source = "def main(int<1>, int_<1>, new<1>, out0<1>, I<1>) { return int_ - out0 * I; }"
        self.build(source, "2 é*.o")
        main = r"""
            #include <complex.h>
            #include "2 é*.h"
            int main(void) {
              double x[] = {1, 2, 3, 4, 5}, y;
              return toy_2____(x, x + 1, x + 2, x + 3, x + 4, &y) || y != -18;
            }"""
        self.run_c(main, "2 é*.o")
        self.start("clang++-22", "-fsyntax-only", "-x", "c++", "2 é*.h")

    def test_a_function_keeps_clear_of_the_standard_headers(self):
        names = ["std", "size_t", "FILE", "assert"]
        for name in names:
            self.build("def main() { return 1; }", f"{name}.o")
        includes = "".join(f'#include "{name}.h"\n' for name in names)
        self.write("user.cc", f"#include <cassert>\n#include <cstdio>\n{includes}auto f = std_;")
        self.start("clang++-22", "-fsyntax-only", "user.cc")

    def test_prints_as_run_does(self):
        source = "def main() { var a<2,1,2> = [1,2,3,4]; print(a); print(f32(1)); print([5]); }"
        self.build(source, "f.o")
        printed = self.run_c('#include "f.h"\nint main(void) { return f(); }', "f.o")
        self.assertEqual(printed, self.yolk("run", "p.toy")[0])

    def test_takes_integers_and_reports_an_index_out_of_range(self):
        self.build("def main(x<3>, i<i32: 2>) {\n  print(i);\n  return x[i] > 1;\n}", "f.o")
        main = r"""
            #include <stdio.h>
            #include "f.h"
            int main(void) {
              double x[] = {1, 2, 3};
              int32_t good[] = {-1, 0}, bad[] = {0, 7};
              bool y[2];
              if (f(x, good, y) != 0 || !y[0] || y[1] || f(x, bad, y) != 2) return 1;
              puts(f_last_error());
            }"""
        self.assertRegex(self.run_c(main, "f.o"), r"^-1 0 \np.toy:3:\d+: error: .*index 7 ")

    def test_a_library_falls_back_as_the_jit_does(self):
        self.build("def main(a<300,1>, b<400>) { return mean(a * 3 - b, [1]); }", "gaps.so")
        library = ctypes.CDLL(self.directory / "gaps.so")
        rng = np.random.default_rng(0)
        for offset, fallbacks in (0, 0), (1e12, 1), (0, 1):
            a, b = rng.normal(offset, size=(300, 1)), rng.normal(3 * offset, size=400)
            gaps = np.empty(300)
            self.assertEqual(library.gaps(a.ctypes, b.ctypes, gaps.ctypes), 0)
            np.testing.assert_allclose(gaps, (a * 3 - b).mean(1), atol=1e-13)
            self.assertEqual(library.gaps_fallback_count(), fallbacks)

    def test_a_failure_leaves_the_old_files(self):
        source = "def main() { return 1; }"
        old = [self.write(name, "old") for name in ["f.so", "f.h"]]
        self.assertIn("(false) failed", self.build(source, "f.so", status=1, CC="false"))
        self.assertIn("set CC", self.build(source, "f.so", status=1, CC="./missing"))
        self.assertIn("C library has 'exp'", self.build(source, "exp.so", status=1))
        self.assertEqual([path.read_text() for path in old], ["old", "old"])
        self.assertEqual(len(list(self.directory.iterdir())), 3)

"""A built library that shares OpenBLAS with a C host."""

from tests.driver.command import CommandTest

# Usage: host MIB. Leaves itself that much address space, and calls f; with 0 it does
# neither. Then it loads OpenBLAS for itself, and prints its thread count.
HOST = r"""
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/resource.h>
    #include "f.h"
    enum { N = 600 };
    static double A[N][N], B[N][N], X[N][N];

    int main(int argc, char** argv) {
      for (int i = 0; i < N; ++i) A[i][i] = 2, B[i][0] = 6;
      long pages;
      if (argc < 2 || fscanf(fopen("/proc/self/statm", "r"), "%ld", &pages) != 1) return 9;
      const long room = atol(argv[1]) << 20;
      if (room > 0) {
        setrlimit(RLIMIT_AS, &(struct rlimit){pages * 4096 + room, RLIM_INFINITY});
        const int status = f(*A, *B, *X);
        if (status != 0) return printf("status %d", status) < 0;
        printf("%g ", X[N - 1][0]);
      }
      void* openblas = dlopen("libopenblas.so.0", RTLD_NOW);
      int (*threads)(void) = dlsym(openblas, "openblas_get_num_threads");
      printf("%d", threads());
    }"""


class OpenBlasTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("f.toy", "def main(A<600,600>, B<600,600>) { return solve(A, B); }")
        self.yolk("build", "f.toy", "-o", "f.o", "--threads=4")
        self.write("host.c", HOST)
        self.start("cc", "host.c", "f.o", "-lm", "-o", "host")

    def host(self, mib):
        return self.start("timeout", "60", "./host", str(mib))[0]

    def test_the_host_gets_the_threads_that_it_would_have_had(self):
        self.assertEqual(self.host(2**20), f"3 {self.host(0)}")

    def test_little_address_space_gives_an_error_or_fewer_threads(self):
        self.assertEqual(self.host(100), "status 1")
        self.assertEqual(self.host(260), "3 1")
        for mib in range(140, 1000, 40):
            self.assertRegex(self.host(mib), r"^(status 1|3 \d+)$", mib)

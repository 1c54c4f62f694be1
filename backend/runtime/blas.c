// OpenBLAS, loaded on first use. Tasks call it side by side, so while they do
// it is kept from starting threads of its own.

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "backend/runtime/internal.h"

enum { kRowMajor = 101, kAsStored = 111, kTransposed = 112, kUpper = 121 };

// Written once, by OpenBlas.
static struct {
  void (*dgemm)(int, int, int, int, int, int, double, const void*, int,
                const void*, int, double, void*, int);
  void (*sgemm)(int, int, int, int, int, int, float, const void*, int,
                const void*, int, float, void*, int);
  void (*dsyrk)(int, int, int, int, int, double, const void*, int, double,
                void*, int);
  void (*ssyrk)(int, int, int, int, int, float, const void*, int, float, void*,
                int);
  int (*get_threads)(void);
  void (*set_threads)(int);
  int reentrant;  // Its serial build is not.
} blas;

// The thread count is the process's, so the last user puts it back.
static pthread_mutex_t blas_mutex = PTHREAD_MUTEX_INITIALIZER;
static int blas_users;
static int blas_threads_before;

// The child of a fork has none of the threads that were using it.
static void ForgetBlasUsers(void) {
  pthread_mutex_init(&blas_mutex, NULL);
  blas_users = 0;
}

static void OpenBlas(void) {
  // As it loads, it starts a thread with a large buffer for each core it sees.
  cpu_set_t all;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  const int narrowed = sched_getaffinity(0, sizeof(all), &all) == 0 &&
                       sched_setaffinity(0, sizeof(one), &one) == 0;
  void* library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
  if (narrowed) sched_setaffinity(0, sizeof(all), &all);
  if (library == NULL) return;
  pthread_atfork(NULL, NULL, ForgetBlasUsers);
  blas.dgemm = dlsym(library, "cblas_dgemm");
  blas.sgemm = dlsym(library, "cblas_sgemm");
  blas.dsyrk = dlsym(library, "cblas_dsyrk");
  blas.ssyrk = dlsym(library, "cblas_ssyrk");
  blas.get_threads = dlsym(library, "openblas_get_num_threads");
  blas.set_threads = dlsym(library, "openblas_set_num_threads");
  int (*get_parallel)(void) = dlsym(library, "openblas_get_parallel");
  blas.reentrant = get_parallel != NULL && get_parallel() != 0;
}

const char* YolkLoadBlas(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, OpenBlas);
  return blas.dgemm && blas.set_threads
             ? NULL
             : "cannot load OpenBLAS (libopenblas.so.0): install libopenblas0, "
               "or use --library=none";
}

static void EnterBlas(void) {
  pthread_mutex_lock(&blas_mutex);
  if (blas_users++ == 0) {
    blas_threads_before = blas.get_threads();
    blas.set_threads(1);
  }
  if (blas.reentrant) pthread_mutex_unlock(&blas_mutex);
}

static void LeaveBlas(void) {
  if (blas.reentrant) pthread_mutex_lock(&blas_mutex);
  if (--blas_users == 0) blas.set_threads(blas_threads_before);
  pthread_mutex_unlock(&blas_mutex);
}

// Copies the upper triangle onto the lower, a band of columns at a time.
static inline void Mirror(char* c, int64_t n, int64_t ldc, size_t size) {
  enum { kBand = 16 };
  for (int64_t band = 0; band < n; band += kBand) {
    for (int64_t row = band; row < n; ++row) {
      for (int64_t i = band; i < band + kBand && i < row; ++i) {
        memcpy(c + (row * ldc + i) * size, c + (i * ldc + row) * size, size);
      }
    }
  }
}

int YolkCallBlas(const struct YolkLibraryCall* call, void* const* operands) {
  void* c = operands[0];
  const void* a = operands[1];
  const void* b = operands[2];
  const int m = (int)call->m, n = (int)call->n, k = (int)call->k;
  const int lda = (int)call->lda, ldb = (int)call->ldb, ldc = (int)call->ldc;
  const int op_a = call->transpose_a ? kTransposed : kAsStored;
  const int op_b = call->transpose_b ? kTransposed : kAsStored;
  const int f64 = call->element_bytes == sizeof(double);
  EnterBlas();
  if (call->routine == kYolkGemm && f64) {
    blas.dgemm(kRowMajor, op_a, op_b, m, n, k, 1, a, lda, b, ldb, 0, c, ldc);
  } else if (call->routine == kYolkGemm) {
    blas.sgemm(kRowMajor, op_a, op_b, m, n, k, 1, a, lda, b, ldb, 0, c, ldc);
  } else if (f64) {
    blas.dsyrk(kRowMajor, kUpper, op_a, n, k, 1, a, lda, 0, c, ldc);
    Mirror(c, n, ldc, sizeof(double));
  } else {
    blas.ssyrk(kRowMajor, kUpper, op_a, n, k, 1, a, lda, 0, c, ldc);
    Mirror(c, n, ldc, sizeof(float));
  }
  LeaveBlas();
  return 0;
}

// OpenBLAS, loaded on first use. Tasks call it side by side, so while they do
// it is kept from using threads of its own.
//
// The wheel brings a copy that is yolk's alone. Any other build shares the
// system's with the host, and must leave it as the host would have found it.

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "backend/runtime/internal.h"

enum { kRowMajor = 101, kAsStored = 111, kTransposed = 112, kUpper = 121 };

// It maps this much, or a little less, for each thread that is in it, and keeps
// it. If the mapping fails it tries again for ever, so yolk tries first.
static const size_t kBlasBufferBytes = (size_t)136 << 20;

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
  void* library;
  int reentrant;  // Its serial build is not.
} blas;

// The thread count is the process's, so the last user puts it back.
static pthread_mutex_t blas_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t blas_was_left = PTHREAD_COND_INITIALIZER;
static int blas_users;
static int blas_threads_before;
static int blas_has_buffer;

// The child of a fork has none of the threads that were using it.
static void ForgetBlasUsers(void) {
  pthread_mutex_init(&blas_mutex, NULL);
  pthread_cond_init(&blas_was_left, NULL);
  if (blas_users > 0 && blas_threads_before > 1) {
    blas.set_threads(blas_threads_before);
  }
  blas_users = 0;
}

static int HasRoomForBuffers(size_t count) {
  const size_t bytes = count * kBlasBufferBytes;
  void* room = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

// As it loads, it starts a thread for each further core that it sees, and never
// looks again.
static void* OpenWithoutThreads(const char* name, int flags) {
  cpu_set_t all;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  const int narrowed = sched_getaffinity(0, sizeof(all), &all) == 0 &&
                       sched_setaffinity(0, sizeof(one), &one) == 0;
  void* library = dlopen(name, flags);
  if (narrowed) sched_setaffinity(0, sizeof(all), &all);
  return library;
}

#ifdef YOLK_WHEEL

// Its own names must not lead to an OpenBLAS that the host has made global.
static void* OpenBlasLibrary(void) {
  return OpenWithoutThreads("libyolk_openblas.so", RTLD_NOW | RTLD_DEEPBIND);
}

#else

static void* PassMutex(void* mutex) {
  pthread_mutex_lock(mutex);
  pthread_mutex_unlock(mutex);
  return NULL;
}

// Whether those threads and their buffers can be had. If not, OpenBLAS would
// spin, or end the process. They map theirs in their own time, so there must
// also be room for the library, and for as many of yolk's threads.
static int HasRoomForBlasThreads(void) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0) return 0;
  const int wanted = 2 * CPU_COUNT(&cores) + 1;
  pthread_t threads[wanted];
  int started = 0;
  pthread_mutex_lock(&blas_mutex);
  while (started < wanted &&
         YolkStartThread(&threads[started], kBlasBufferBytes, PassMutex,
                         &blas_mutex)) {
    ++started;
  }
  pthread_mutex_unlock(&blas_mutex);
  for (int i = 0; i < started; ++i) pthread_join(threads[i], NULL);
  return started == wanted;
}

static void* OpenBlasLibrary(void) {
  const char* name = "libopenblas.so.0";
  void* loaded = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
  if (loaded != NULL) return loaded;
  return HasRoomForBlasThreads() ? dlopen(name, RTLD_NOW)
                                 : OpenWithoutThreads(name, RTLD_NOW);
}

#endif

static void OpenBlas(void) {
  void* library = OpenBlasLibrary();
  if (library == NULL) return;
  pthread_atfork(NULL, NULL, ForgetBlasUsers);
  blas.library = library;
  blas.dgemm = dlsym(library, "cblas_dgemm");
  blas.sgemm = dlsym(library, "cblas_sgemm");
  blas.dsyrk = dlsym(library, "cblas_dsyrk");
  blas.ssyrk = dlsym(library, "cblas_ssyrk");
  blas.get_threads = dlsym(library, "openblas_get_num_threads");
  blas.set_threads = dlsym(library, "openblas_set_num_threads");
  int (*get_parallel)(void) = dlsym(library, "openblas_get_parallel");
  blas.reentrant = get_parallel != NULL && get_parallel() != 0;
}

// Makes it map its first buffer, so that one thread can always go in.
static int GiveBlasABuffer(void) {
  if (!HasRoomForBuffers(1)) return 0;
  const double a = 0;
  double c = 0;
  YolkEnterBlas();
  blas.dsyrk(kRowMajor, kUpper, kAsStored, 1, 1, 1, &a, 1, 0, &c, 1);
  YolkLeaveBlas();
  __atomic_store_n(&blas_has_buffer, 1, __ATOMIC_RELEASE);
  return 1;
}

const char* YolkLoadBlas(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (__atomic_load_n(&blas_has_buffer, __ATOMIC_ACQUIRE)) return NULL;
  const char* no_room =
      "out of memory: OpenBLAS needs 136 MiB of address space";
  if (!HasRoomForBuffers(1)) return no_room;
  pthread_once(&once, OpenBlas);
  if (blas.dgemm == NULL || blas.set_threads == NULL) {
    return "cannot load OpenBLAS (libopenblas.so.0): install libopenblas0";
  }
  return GiveBlasABuffer() ? NULL : no_room;
}

void* YolkFindInBlas(const char* name) { return dlsym(blas.library, name); }

void YolkEnterBlas(void) {
  pthread_mutex_lock(&blas_mutex);
  // Those that are in it may not have mapped their buffers yet.
  while (blas_users > 0 && !(blas.reentrant && HasRoomForBuffers(blas_users))) {
    pthread_cond_wait(&blas_was_left, &blas_mutex);
  }
  if (blas_users++ == 0 && (blas_threads_before = blas.get_threads()) > 1) {
    blas.set_threads(1);
  }
  pthread_mutex_unlock(&blas_mutex);
}

void YolkLeaveBlas(void) {
  pthread_mutex_lock(&blas_mutex);
  if (--blas_users == 0 && blas_threads_before > 1) {
    blas.set_threads(blas_threads_before);
  }
  pthread_cond_signal(&blas_was_left);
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
  YolkEnterBlas();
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
  YolkLeaveBlas();
  return 0;
}

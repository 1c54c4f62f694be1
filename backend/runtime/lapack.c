#include "backend/runtime/lapack.h"

#include <pthread.h>
#include <stddef.h>
#include <string.h>

// CBLAS's enumerators.
enum {
  kCblasRows = 101,
  kCblasColumns = 102,
  kCblasPlain = 111,
  kCblasTransposed = 112,
  kCblasUpper = 121,
  kCblasLower = 122,
  kCblasNonUnit = 131,
  kCblasUnit = 132,
  kCblasLeft = 141,
};

#define YOLK_LAPACK_ROUTINES(Scalar)                                          \
  struct {                                                                    \
    void (*gemm)(int, int, int, int, int, int, Scalar, const void*, int,      \
                 const void*, int, Scalar, void*, int);                       \
    void (*syrk)(int, int, int, int, int, Scalar, const void*, int, Scalar,   \
                 void*, int);                                                 \
    void (*trsm)(int, int, int, int, int, int, int, Scalar, const void*, int, \
                 void*, int);                                                 \
    void (*trsv)(int, int, int, int, int, const void*, int, void*, int);      \
    void (*omatcopy)(int, int, int, int, Scalar, const void*, int, void*,     \
                     int);                                                    \
    void (*potrf)(const char*, const int*, void*, const int*, int*, size_t);  \
    void (*getrf)(const int*, const int*, void*, const int*, int32_t*, int*); \
    void (*laswp)(const int*, void*, const int*, const int*, const int*,      \
                  const int32_t*, const int*);                                \
  }

// Written once, by FindLapack.
static YOLK_LAPACK_ROUTINES(float) lapack_f32;
static YOLK_LAPACK_ROUTINES(double) lapack_f64;
static bool lapack_is_whole;

// Calls the routine for the element type of `matrix`.
#define YOLK_LAPACK(matrix, routine, ...)                                     \
  ((matrix).element_bytes == sizeof(double) ? lapack_f64.routine(__VA_ARGS__) \
                                            : lapack_f32.routine(__VA_ARGS__))

static void* FindRoutine(const char* name) {
  void* routine = YolkFindInBlas(name);
  lapack_is_whole &= routine != NULL;
  return routine;
}

static void FindLapack(void) {
#define YOLK_FIND(prefix, routine, suffix)                      \
  lapack_f32.routine = FindRoutine(prefix "s" #routine suffix); \
  lapack_f64.routine = FindRoutine(prefix "d" #routine suffix)
  lapack_is_whole = true;
  YOLK_FIND("cblas_", gemm, "");
  YOLK_FIND("cblas_", syrk, "");
  YOLK_FIND("cblas_", trsm, "");
  YOLK_FIND("cblas_", trsv, "");
  YOLK_FIND("cblas_", omatcopy, "");
  YOLK_FIND("", potrf, "_");
  YOLK_FIND("", getrf, "_");
  YOLK_FIND("", laswp, "_");
#undef YOLK_FIND
}

bool YolkLoadLapack(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  return YolkLoadBlas() == NULL && pthread_once(&once, FindLapack) == 0 &&
         lapack_is_whole;
}

static int LayoutOf(struct Matrix m) {
  return m.by_rows ? kCblasRows : kCblasColumns;
}

// What makes `m` of its elements, if they are read as `result` lies.
static int ReadAs(struct Matrix m, struct Matrix result) {
  return m.by_rows == result.by_rows ? kCblasPlain : kCblasTransposed;
}

void YolkSubtractProduct(struct Matrix c, struct Matrix a, struct Matrix b) {
  if (c.rows == 0) return;
  YOLK_LAPACK(c, gemm, LayoutOf(c), ReadAs(a, c), ReadAs(b, c), c.rows,
              c.columns, a.columns, -1, a.data, a.stride, b.data, b.stride, 1,
              c.data, c.stride);
}

void YolkSubtractGram(struct Matrix c, struct Matrix a) {
  YOLK_LAPACK(c, syrk, LayoutOf(c), kCblasLower, ReadAs(a, c), c.rows,
              a.columns, -1, a.data, a.stride, 1, c.data, c.stride);
}

// OpenBLAS's own `trsm` takes up to half as long again as its products, so it
// gets only the blocks on the diagonal. NOLINTNEXTLINE(misc-no-recursion): each
// level halves the order.
void YolkSubstitute(struct Matrix t, bool lower, bool unit, struct Matrix x) {
  enum { kLargestBlock = 32, kAlignment = 16 };
  const int64_t n = t.rows;
  const int diagonal = unit ? kCblasUnit : kCblasNonUnit;
  if (x.columns == 1) {
    YOLK_LAPACK(x, trsv, LayoutOf(t), lower ? kCblasLower : kCblasUpper,
                kCblasPlain, diagonal, n, t.data, t.stride, x.data,
                x.by_rows ? x.stride : 1);
  } else if (n <= kLargestBlock) {
    YOLK_LAPACK(x, trsm, LayoutOf(x), kCblasLeft,
                lower == (t.by_rows == x.by_rows) ? kCblasLower : kCblasUpper,
                ReadAs(t, x), diagonal, n, x.columns, 1, t.data, t.stride,
                x.data, x.stride);
  } else {
    const int64_t half = (n + kAlignment) / 2 / kAlignment * kAlignment;
    const int64_t first = lower ? 0 : half, second = half - first;
    const int64_t solved = lower ? half : n - half, rest = n - solved;
    const struct Matrix known = Rows(x, first, first + solved);
    const struct Matrix unknown = Rows(x, second, second + rest);
    YolkSubstitute(Block(t, first, first, solved, solved), lower, unit, known);
    YolkSubtractProduct(unknown, Block(t, second, first, rest, solved), known);
    YolkSubstitute(Block(t, second, second, rest, rest), lower, unit, unknown);
  }
}

bool YolkPotrf(struct Matrix a) {
  const int n = (int)a.rows, stride = (int)a.stride;
  int info = 0;
  YOLK_LAPACK(a, potrf, a.by_rows ? "U" : "L", &n, a.data, &stride, &info, 1);
  return info == 0;
}

void YolkGetrf(struct Matrix a, int32_t* swaps) {
  const int m = (int)a.rows, n = (int)a.columns, stride = (int)a.stride;
  int info = 0;
  YOLK_LAPACK(a, getrf, &m, &n, a.data, &stride, swaps, &info);
}

void YolkLaswp(struct Matrix a, const int32_t* swaps, int64_t begin,
               int64_t end) {
  const int n = (int)a.columns, stride = (int)a.stride;
  const int first = (int)begin + 1, last = (int)end, step = 1;
  if (begin == end) return;
  YOLK_LAPACK(a, laswp, &n, a.data, &stride, &first, &last, swaps, &step);
}

void YolkCopyMatrix(struct Matrix to, struct Matrix from) {
  enum { kTile = 64 };
  if (!from.by_rows) {
    to = Transposed(to);
    from = Transposed(from);
  }
  if (to.by_rows) {
    for (int64_t row = 0; row < to.rows; ++row) {
      memcpy(Address(to, row, 0), Address(from, row, 0),
             to.columns * to.element_bytes);
    }
    return;
  }
  for (int64_t row = 0; row < to.rows; row += kTile) {
    for (int64_t column = 0; column < to.columns; column += kTile) {
      YOLK_LAPACK(to, omatcopy, kCblasRows, kCblasTransposed,
                  Least(kTile, to.rows - row),
                  Least(kTile, to.columns - column), 1,
                  Address(from, row, column), from.stride,
                  Address(to, row, column), to.stride);
    }
  }
}

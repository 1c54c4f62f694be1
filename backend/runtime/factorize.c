// Factorizations of one large matrix. OpenBLAS is kept to one thread, so the
// work is shared out here, by blocks of columns.

#include <float.h>
#include <math.h>
#include <string.h>

#include "backend/runtime/lapack.h"
#include "backend/runtime/pivots.h"

enum {
  kPanelWidth = 128,
  // A pass over both triangles at once goes by bands of so many columns.
  kBandWidth = 32,
};

// Each round takes the panel that was last factored out of the blocks to its
// right. The first of those is factored next, while the others are updated.
struct Elimination {
  struct Matrix a;
  int32_t* swaps;  // Null for Cholesky's method.
  int64_t width;   // Of a block.
  int64_t next;    // Where the block starts that this round factors.
  bool failed;
};

static void CholeskyBlock(struct Elimination* e, int64_t start, int64_t width) {
  const int64_t end = start + width, rest = e->a.rows - end;
  const struct Matrix square = Block(e->a, start, start, width, width);
  const struct Matrix below = Block(e->a, end, start, rest, width);
  if (e->next > 0) {
    const struct Matrix panel =
        Block(e->a, 0, e->next - e->width, e->a.rows, e->width);
    YolkSubtractGram(square, Rows(panel, start, end));
    YolkSubtractProduct(below, Rows(panel, end, panel.rows),
                        Transposed(Rows(panel, start, end)));
  }
  if (start != e->next) return;
  e->failed = !YolkPotrf(square);
  if (e->failed || rest == 0) return;
  YolkSubstitute(square, /*lower=*/true, /*unit=*/false, Transposed(below));
}

static void LuBlock(struct Elimination* e, int64_t start, int64_t width) {
  const int64_t n = e->a.rows, next = e->next, last = next - e->width;
  const struct Matrix block = Block(e->a, 0, start, n, width);
  if (next > 0) {
    const struct Matrix panel = Block(e->a, 0, last, n, e->width);
    YolkLaswp(block, e->swaps, last, next);
    YolkSubstitute(Rows(panel, last, next), /*lower=*/true, /*unit=*/true,
                   Rows(block, last, next));
    YolkSubtractProduct(Rows(block, next, n), Rows(panel, next, n),
                        Rows(block, last, next));
  }
  if (start != next) return;
  YolkGetrf(Rows(block, start, n), e->swaps + start);
  for (int64_t i = start; i < start + width; ++i) e->swaps[i] += (int32_t)start;
}

static void EliminateInBlock(void* context, size_t index) {
  struct Elimination* e = context;
  const int64_t start = e->next + (int64_t)index * e->width;
  YolkEnterBlas();
  (e->swaps ? LuBlock : CholeskyBlock)(e, start,
                                       Least(e->width, e->a.rows - start));
  YolkLeaveBlas();
}

// A block of L has missed the swaps of the later ones.
static void FinishSwaps(void* context, size_t index) {
  const struct Elimination* e = context;
  const int64_t n = e->a.rows, start = (int64_t)index * e->width;
  YolkEnterBlas();
  YolkLaswp(Block(e->a, 0, start, n, e->width), e->swaps, start + e->width, n);
  YolkLeaveBlas();
}

// In place. Returns false if Cholesky's method fails.
static bool Eliminate(struct Matrix a, int32_t* swaps, int64_t tasks) {
  struct Elimination e = {a, swaps, tasks > 1 ? kPanelWidth : a.rows};
  const int64_t blocks = (a.rows + e.width - 1) / e.width;
  for (int64_t done = 0; done < blocks && !e.failed; ++done) {
    e.next = done * e.width;
    YolkRunTasks(EliminateInBlock, &e, done == 0 ? 1 : blocks - done, tasks);
  }
  if (swaps != NULL) YolkRunTasks(FinishSwaps, &e, blocks - 1, tasks);
  return !e.failed;
}

// The functions below are compiled once for each element type and layout, so
// that Get and Set are plain loads and stores.
#define YOLK_SPECIALIZED static inline __attribute__((always_inline))

// Runs the statement that follows for each `row` past each `column`.
#define YOLK_BELOW_DIAGONAL(n)                                         \
  for (int64_t left = 0; left < (n); left += kBandWidth)               \
    for (int64_t row = left + 1; row < (n); ++row)                     \
      for (int64_t column = left, end = Least(left + kBandWidth, row); \
           column < end; ++column)

YOLK_SPECIALIZED double Epsilon(struct Matrix a) {
  return a.element_bytes == sizeof(double) ? DBL_EPSILON : FLT_EPSILON;
}

// Whether rounding the matrix could change the coupling of two unknowns by
// `gap`: through their own element, or else through one of a few others.
YOLK_SPECIALIZED bool IsWithinRounding(double gap, struct Matrix a, int64_t row,
                                       int64_t column, struct Matrix scales) {
  enum { kMostUlps = 32, kMostOthers = 64 };
  double lacking =
      fabs(gap) / (kMostUlps * Epsilon(a)) - fabs(Get(a, row, column));
  for (int64_t k = 0; lacking > 0 && k < Least(a.rows, kMostOthers); ++k) {
    if (k != row && k != column)
      lacking -= fabs(Get(a, row, k) * Get(scales, k, 0) * Get(a, column, k));
  }
  return lacking <= 0;
}

// Whether the diagonal is positive, and the triangles differ only by rounding,
// and by less than Cholesky's method errs. `scales` is room for one column.
YOLK_SPECIALIZED bool LooksDefinite(struct Matrix a, struct Matrix scales) {
  const double tolerance = 8 * Epsilon(a);
  for (int64_t i = 0; i < a.rows; ++i) {
    if (!(Get(a, i, i) > 0)) return false;
    Set(scales, i, 0, 1 / Get(a, i, i));
  }
  YOLK_BELOW_DIAGONAL(a.rows) {
    const double gap = Get(a, row, column) - Get(a, column, row);
    const double square =
        (gap * Get(scales, row, 0)) * (gap * Get(scales, column, 0));
    if (!(square <= tolerance * tolerance)) return false;
    if (gap != 0 && !IsWithinRounding(gap, a, row, column, scales))
      return false;
  }
  return true;
}

// Whether `a` is upper triangular and finite, with no zero on its diagonal.
YOLK_SPECIALIZED bool IsRegularUpper(struct Matrix a) {
  for (int64_t i = 0; i < a.rows; ++i) {
    if (Get(a, i, i) == 0 || !isfinite(Get(a, i, i))) return false;
  }
  YOLK_BELOW_DIAGONAL(a.rows) {
    if (Get(a, row, column) != 0 || !isfinite(Get(a, column, row)))
      return false;
  }
  return true;
}

// Whether a pivot of the Cholesky factor `l` of `a` nearly cancels, or is so
// small that BLAS, which multiplies by its reciprocal, would overflow.
YOLK_SPECIALIZED bool HasDoubtfulRoot(struct Matrix l, struct Matrix a) {
  const double share = YolkDoubtfulPivot(a.element_bytes);
  const double least = a.element_bytes == sizeof(double) ? DBL_MIN : FLT_MIN;
  for (int64_t i = 0; i < a.rows; ++i) {
    const double pivot = Get(l, i, i) * Get(l, i, i);
    if (!(pivot > share * Get(a, i, i)) || pivot < least) return true;
  }
  return false;
}

// Whether a pivot of L and U nearly cancels.
YOLK_SPECIALIZED bool HasDoubtfulPivot(struct Matrix lu) {
  const double share = YolkDoubtfulPivot(lu.element_bytes);
  for (int64_t i = 0; i < lu.rows; ++i) {
    double terms = 0;
    for (int64_t j = 0; j < i; ++j)
      terms += fabs(Get(lu, i, j) * Get(lu, j, i));
    if (fabs(Get(lu, i, i)) < share * terms) return true;
  }
  return false;
}

// Turns the Cholesky factor of `a` into L and U. Returns false if a pivot
// nearly cancels: whether `a` is singular is then for pivoting to say. `scales`
// is room for one column.
YOLK_SPECIALIZED bool SplitCholesky(struct Matrix lu, struct Matrix a,
                                    struct Matrix scales) {
  const int64_t n = a.rows;
  if (HasDoubtfulRoot(lu, a)) return false;
  for (int64_t i = 0; i < n; ++i) Set(scales, i, 0, 1 / Get(lu, i, i));
  YOLK_BELOW_DIAGONAL(n) {
    const double element = Get(lu, row, column);
    Set(lu, column, row, element * Get(lu, column, column));
    Set(lu, row, column, element * Get(scales, column, 0));
  }
  for (int64_t i = 0; i < n; ++i) Set(lu, i, i, Get(lu, i, i) * Get(lu, i, i));
  return true;
}

static void CopyLowerTriangle(struct Matrix to, struct Matrix from) {
  for (int64_t i = 0; i < to.rows; ++i) {
    const int64_t column = to.by_rows ? 0 : i;
    memcpy(Address(to, i, column), Address(from, i, column),
           (to.by_rows ? i + 1 : to.rows - i) * to.element_bytes);
  }
}

static void CopyWhole(struct Matrix to, struct Matrix from) {
  YolkEnterBlas();
  YolkCopyMatrix(to, from);
  YolkLeaveBlas();
}

// Factors a matrix that needs no pivoting, and returns whether it was one. A
// general matrix shows itself within the first few elements.
YOLK_SPECIALIZED bool FactorUnpivoted(struct Matrix lu, struct Matrix a,
                                      bool symmetric, int64_t tasks) {
  const struct Matrix spare = Block(lu, 0, a.rows, a.rows, 1);
  if (!symmetric && IsRegularUpper(a)) {
    CopyWhole(lu, a);
    return true;
  }
  if (!symmetric && IsRegularUpper(Transposed(a))) {
    CopyWhole(lu, a);
    for (int64_t column = 0; column < a.rows; ++column) {
      const double pivot = Get(lu, column, column);
      for (int64_t row = column + 1; row < a.rows; ++row)
        Set(lu, row, column, Get(lu, row, column) / pivot);
    }
    return true;
  }
  if (!symmetric && !LooksDefinite(a, spare)) return false;
  CopyLowerTriangle(lu, Transposed(a));
  return Eliminate(lu, NULL, tasks) && SplitCholesky(lu, a, spare);
}

YOLK_SPECIALIZED void FactorPivoted(struct Matrix lu, struct Matrix a,
                                    bool symmetric, int64_t tasks) {
  const int64_t n = a.rows;
  CopyWhole(lu, a);
  if (symmetric) {
    YOLK_BELOW_DIAGONAL(n) Set(lu, row, column, Get(lu, column, row));
  }
  // LAPACK's integers start in the room of the floats that they become.
  char* swaps = Address(lu, 0, n);
  Eliminate(lu, (int32_t*)swaps, tasks);
  for (int64_t i = n - 1; i >= 0; --i) {
    int32_t partner;
    memcpy(&partner, swaps + i * sizeof partner, sizeof partner);
    Set(lu, i, n, partner - 1);
  }
}

YOLK_SPECIALIZED void FactorizeAs(int element_bytes, struct Matrix lu,
                                  struct Matrix a, bool symmetric,
                                  int64_t tasks) {
  lu.element_bytes = a.element_bytes = element_bytes;
  lu.by_rows = false;
  a.by_rows = true;
  if (FactorUnpivoted(lu, a, symmetric, tasks)) {
    for (int64_t i = 0; i < a.rows; ++i) Set(lu, i, a.rows, (double)i);
    return;
  }
  FactorPivoted(lu, a, symmetric, tasks);
  // One task makes one call of LAPACK, as NumPy does.
  if (tasks > 1 && HasDoubtfulPivot(lu)) FactorPivoted(lu, a, symmetric, 1);
}

void YolkFactorize(struct Matrix lu, struct Matrix a, bool symmetric,
                   int64_t tasks) {
  if (a.element_bytes == sizeof(double)) {
    FactorizeAs(sizeof(double), lu, a, symmetric, tasks);
  } else {
    FactorizeAs(sizeof(float), lu, a, symmetric, tasks);
  }
}

// NumPy's call of LAPACK: on one task, for a lower triangle that lies by
// columns.
static bool CholeskyByColumns(struct Matrix l, struct Matrix a) {
  CopyWhole(Transposed(l), a);
  const bool exists = Eliminate(Transposed(l), NULL, 1);
  YOLK_BELOW_DIAGONAL(l.rows) {
    Set(l, row, column, Get(l, column, row));
    Set(l, column, row, 0);
  }
  return exists;
}

bool YolkCholesky(struct Matrix l, struct Matrix a, int64_t tasks) {
  CopyLowerTriangle(l, a);
  for (int64_t i = 0; i < l.rows; ++i) {
    memset(Address(l, i, i + 1), 0, (l.rows - i - 1) * l.element_bytes);
  }
  return (Eliminate(l, NULL, tasks) && !HasDoubtfulRoot(l, a)) ||
         CholeskyByColumns(l, a);
}

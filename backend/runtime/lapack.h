// Views of matrices, and what OpenBLAS does to them on the calling thread.

#ifndef YOLK_BACKEND_RUNTIME_LAPACK_H_
#define YOLK_BACKEND_RUNTIME_LAPACK_H_

#include <stdbool.h>
#include <stdint.h>

#include "backend/runtime/internal.h"

struct Matrix {
  char* data;
  int64_t rows, columns;
  int64_t stride;  // In elements: between rows if `by_rows`, or else columns.
  bool by_rows;
  int element_bytes;
};

static inline char* Address(struct Matrix m, int64_t row, int64_t column) {
  return m.data + m.element_bytes * (m.by_rows ? row * m.stride + column
                                               : column * m.stride + row);
}

static inline double Get(struct Matrix m, int64_t row, int64_t column) {
  const void* element = Address(m, row, column);
  return m.element_bytes == sizeof(double) ? *(const double*)element
                                           : *(const float*)element;
}

static inline void Set(struct Matrix m, int64_t row, int64_t column,
                       double value) {
  void* element = Address(m, row, column);
  if (m.element_bytes == sizeof(double)) {
    *(double*)element = value;
  } else {
    *(float*)element = (float)value;
  }
}

static inline struct Matrix Block(struct Matrix m, int64_t row, int64_t column,
                                  int64_t rows, int64_t columns) {
  m.data = Address(m, row, column);
  m.rows = rows;
  m.columns = columns;
  return m;
}

static inline struct Matrix Rows(struct Matrix m, int64_t begin, int64_t end) {
  return Block(m, begin, 0, end - begin, m.columns);
}

static inline struct Matrix Transposed(struct Matrix m) {
  return (struct Matrix){m.data,   m.columns,  m.rows,
                         m.stride, !m.by_rows, m.element_bytes};
}

static inline int64_t Least(int64_t a, int64_t b) { return a < b ? a : b; }

// Whether OpenBLAS is there. What follows requires that, and that the caller is
// between YolkEnterBlas and YolkLeaveBlas.
YOLK_RUNTIME_API bool YolkLoadLapack(void);

// c -= a b
YOLK_RUNTIME_API void YolkSubtractProduct(struct Matrix c, struct Matrix a,
                                          struct Matrix b);

// c -= a aᵀ, in the lower triangle.
YOLK_RUNTIME_API void YolkSubtractGram(struct Matrix c, struct Matrix a);

// x = t⁻¹ x, for one triangle of `t`. If `unit`, its diagonal counts as ones.
YOLK_RUNTIME_API void YolkSubstitute(struct Matrix t, bool lower, bool unit,
                                     struct Matrix x);

// Cholesky's factor in the place of the lower triangle. Returns whether there
// is one.
YOLK_RUNTIME_API bool YolkPotrf(struct Matrix a);

// L and U in the place of `a`, which lies by columns. Row i was swapped with
// row swaps[i] - 1.
YOLK_RUNTIME_API void YolkGetrf(struct Matrix a, int32_t* swaps);

// Makes the swaps from `begin` to before `end` in `a`, which lies by columns.
YOLK_RUNTIME_API void YolkLaswp(struct Matrix a, const int32_t* swaps,
                                int64_t begin, int64_t end);

// Between matrices of one shape that lie either way.
YOLK_RUNTIME_API void YolkCopyMatrix(struct Matrix to, struct Matrix from);

// These are in factorize.c. They enter OpenBLAS themselves, in as many tasks.

// See ir::Factorize. `a` lies by rows and `lu` by columns. The swaps go in one
// more column of `lu`.
YOLK_RUNTIME_API void YolkFactorize(struct Matrix lu, struct Matrix a,
                                    bool symmetric, int64_t tasks);

// See ir::Cholesky. Both lie by rows. Returns whether there is a factor.
YOLK_RUNTIME_API bool YolkCholesky(struct Matrix l, struct Matrix a,
                                   int64_t tasks);

#endif  // YOLK_BACKEND_RUNTIME_LAPACK_H_

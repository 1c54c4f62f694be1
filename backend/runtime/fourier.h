// The parts of the fast Fourier transform. It works in f64 on eight lines at
// once, one in each lane of a vector, so no butterfly needs a shuffle. A long
// line is seen as a matrix, whose columns and then rows are such lines.

#ifndef YOLK_BACKEND_RUNTIME_FOURIER_H_
#define YOLK_BACKEND_RUNTIME_FOURIER_H_

#include <stdbool.h>
#include <stdint.h>

#include "backend/runtime/internal.h"

enum {
  kLanes = kYolkFourierLanes,
  // A butterfly's work grows with the square of its size.
  kLargestRadix = 127,
};

typedef double Lanes __attribute__((vector_size(kLanes * sizeof(double))));

// One complex element of each of eight lines.
struct Elements {
  Lanes re, im;
};

struct Root {
  double re, im;
};

// The forward transform of `n` elements, as passes of butterflies.
struct Passes {
  int64_t n;
  int count;
  uint8_t radices[64];
  struct Root* roots;  // exp(-2πi k / n).
  int64_t* places;  // Where the last pass puts each butterfly's first result.
};

enum FourierMethod {
  kAcrossLines,
  kAcrossRealLines,  // An even number of reals, as half as many complex ones.
  kByMatrix,
  kByChirp,  // Bluestein's convolution, for a large prime factor.
};

// The tables for one length and method.
struct FourierPlan {
  int64_t n;
  enum FourierMethod method;
  struct Passes columns, rows;  // A method across lines has only the first.
  // For real lines, exp(-2πi k / n). For a matrix, the factor of each row in
  // every eighth column. For a convolution, the chirp and then its transform.
  struct Root* factors;
  struct Elements* steps;  // For a matrix: each row's first eight factors.
  struct FourierPlan* convolution;
};

// Whether it has no prime factor above kLargestRadix.
YOLK_RUNTIME_API bool YolkIsSmooth(int64_t n);

// Null if there is no memory. The caller has the plan to itself until it
// returns it. Only for a convolution may `n` be other than smooth.
YOLK_RUNTIME_API struct FourierPlan* YolkTakeFourierPlan(
    int64_t n, enum FourierMethod method);
YOLK_RUNTIME_API void YolkReturnFourierPlan(struct FourierPlan* plan);

// Lines in memory. Element j of line l of set s lies at
// `s * set_step + l * line_step + j * step` elements from a part's start.
struct Lines {
  char* parts[2];  // The second is null if they are real.
  int64_t element_bytes;
  int64_t length, step, line_step, set_step;
};

// A plan at work on `sets` times `lines` lines, or on the columns or the rows
// of one. Each group of eight lines is independent of the others.
struct FourierJob {
  const struct FourierPlan* plan;
  enum YolkFourier kind;  // Never kYolkBackward: for that, swap the parts.
  struct Lines from, to;
  int64_t sets, lines;
  // Holds a matrix between its columns and its rows, by groups of rows.
  struct Elements* matrix;
  bool is_at_rows;
};

// Does the groups from `begin` to before `end`. `scratch` has room for twice
// the longest line and two more groups of elements.
YOLK_RUNTIME_API void YolkTransformGroups(const struct FourierJob* job,
                                          int64_t begin, int64_t end,
                                          struct Elements* scratch,
                                          int64_t vector_bytes);

static inline int64_t GroupsOf(int64_t lines) {
  return (lines + kLanes - 1) / kLanes;
}

// Requires a smooth length. Returns whether there was memory for it.
YOLK_RUNTIME_API bool YolkTransformLine(const struct FourierPlan* plan,
                                        struct Lines from, struct Lines to,
                                        int64_t tasks, int64_t vector_bytes);

#endif  // YOLK_BACKEND_RUNTIME_FOURIER_H_

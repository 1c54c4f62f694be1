// Fourier transforms of eight lines at a time. All of it is inlined into one
// function, which is compiled for each width of vector.

#include <string.h>

#include "backend/runtime/fourier.h"

#define YOLK_INLINE __attribute__((always_inline)) static inline

typedef float NarrowLanes __attribute__((vector_size(kLanes * sizeof(float))));

// Butterflies.

YOLK_INLINE struct Elements Plus(struct Elements a, struct Elements b) {
  return (struct Elements){a.re + b.re, a.im + b.im};
}

YOLK_INLINE struct Elements Minus(struct Elements a, struct Elements b) {
  return (struct Elements){a.re - b.re, a.im - b.im};
}

YOLK_INLINE struct Elements TimesMinusI(struct Elements a) {
  return (struct Elements){a.im, -a.re};
}

YOLK_INLINE struct Elements Conjugate(struct Elements a) {
  return (struct Elements){a.re, -a.im};
}

YOLK_INLINE struct Elements Scaled(struct Elements a, double scale) {
  return (struct Elements){a.re * scale, a.im * scale};
}

YOLK_INLINE struct Elements Rotated(struct Elements a, struct Root w) {
  return (struct Elements){a.re * w.re - a.im * w.im,
                           a.re * w.im + a.im * w.re};
}

// Of the four elements of `x` that are `step` apart.
YOLK_INLINE void Butterfly4(const struct Elements* x, int step,
                            struct Elements* y) {
  const struct Elements a = Plus(x[0], x[2L * step]),
                        b = Minus(x[0], x[2L * step]);
  const struct Elements c = Plus(x[step], x[3L * step]);
  const struct Elements d = TimesMinusI(Minus(x[step], x[3L * step]));
  y[0] = Plus(a, c);
  y[1] = Plus(b, d);
  y[2] = Minus(a, c);
  y[3] = Minus(b, d);
}

YOLK_INLINE void Butterfly8(const struct Elements* x, struct Elements* y) {
  const double root_half = 0.70710678118654752;
  struct Elements even[4], odd[4];
  Butterfly4(x, 2, even);
  Butterfly4(x + 1, 2, odd);
  odd[1] = Scaled(Plus(odd[1], TimesMinusI(odd[1])), root_half);
  odd[2] = TimesMinusI(odd[2]);
  odd[3] = Scaled(Minus(TimesMinusI(odd[3]), odd[3]), root_half);
#pragma GCC unroll 4
  for (int k = 0; k < 4; ++k) {
    y[k] = Plus(even[k], odd[k]);
    y[k + 4] = Minus(even[k], odd[k]);
  }
}

// Results k and p - k share their products. It overwrites `x`.
YOLK_INLINE void OddButterfly(int p, const struct Root* roots,
                              struct Elements* x, struct Elements* y) {
  y[0] = x[0];
#pragma GCC unroll 3
  for (int j = 1; 2 * j < p; ++j) {
    const struct Elements sum = Plus(x[j], x[p - j]);
    x[p - j] = Minus(x[j], x[p - j]);
    x[j] = sum;
    y[0] = Plus(y[0], sum);
  }
#pragma GCC unroll 3
  for (int k = 1; 2 * k < p; ++k) {
    struct Elements even = Plus(x[0], Scaled(x[1], roots[k].re));
    struct Elements odd = Scaled(x[p - 1], roots[k].im);
#pragma GCC unroll 2
    for (int j = 2, at = k; 2 * j < p; ++j) {
      at += at + k < p ? k : k - p;
      even.re += x[j].re * roots[at].re;
      even.im += x[j].im * roots[at].re;
      odd.re += x[p - j].re * roots[at].im;
      odd.im += x[p - j].im * roots[at].im;
    }
    y[k] = Minus(even, TimesMinusI(odd));
    y[p - k] = Plus(even, TimesMinusI(odd));
  }
}

// One pass over blocks of `p * span` elements. It works in place, but the last
// pass puts its results into `ordered`. `x`, `y` and `roots` have room for `p`.
YOLK_INLINE void Pass(int p, const struct Passes* passes, int64_t span,
                      struct Elements* data, struct Elements* ordered,
                      struct Elements* x, struct Elements* y,
                      struct Root* roots) {
  const int64_t spacing = passes->n / p, blocks = spacing / span;
  for (int j = 0; p % 2 != 0 && j < p; ++j)
    roots[j] = passes->roots[j * spacing];
  for (int64_t block = 0; block < blocks; ++block, data += p * span) {
    struct Elements* to = span == 1 ? ordered + passes->places[block] : data;
    const int64_t step = span == 1 ? spacing : span;
    for (int64_t i = 0; i < span; ++i) {
#pragma GCC unroll 8
      for (int j = 0; j < p; ++j) x[j] = data[i + j * span];
      if (p == 8) {
        Butterfly8(x, y);
      } else if (p == 4) {
        Butterfly4(x, 1, y);
      } else if (p == 2) {
        y[0] = Plus(x[0], x[1]);
        y[1] = Minus(x[0], x[1]);
      } else {
        OddButterfly(p, roots, x, y);
      }
      if (i > 0) {
#pragma GCC unroll 8
        for (int k = 1; k < p; ++k)
          y[k] = Rotated(y[k], passes->roots[k * i * blocks]);
      }
#pragma GCC unroll 8
      for (int k = 0; k < p; ++k) to[i + k * step] = y[k];
    }
  }
}

// From `data`, which it overwrites, into `ordered`.
YOLK_INLINE void RunPasses(const struct Passes* passes, struct Elements* data,
                           struct Elements* ordered) {
#define YOLK_PASS(p, room)                             \
  {                                                    \
    struct Elements x[room], y[room];                  \
    struct Root roots[room];                           \
    Pass(p, passes, span, data, ordered, x, y, roots); \
    break;                                             \
  }
  int64_t span = passes->n;
  for (int i = 0; i < passes->count; ++i) {
    const int p = passes->radices[i];
    span /= p;
    switch (p) {
      case 2:
        YOLK_PASS(2, 2)
      case 3:
        YOLK_PASS(3, 3)
      case 4:
        YOLK_PASS(4, 4)
      case 5:
        YOLK_PASS(5, 5)
      case 8:
        YOLK_PASS(8, 8)
      default:
        YOLK_PASS(p | 1, kLargestRadix)
    }
  }
#undef YOLK_PASS
}

// Moving lines into lanes and out again.

YOLK_INLINE void TransposeLanes(Lanes v[kLanes]) {
#define YOLK_EXCHANGE(distance, low, high)                   \
  _Pragma("GCC unroll 8") for (int i = 0; i < kLanes; ++i) { \
    if (i & (distance)) continue;                            \
    const Lanes a = v[i], b = v[i + (distance)];             \
    v[i] = __builtin_shufflevector(a, b, low);               \
    v[i + (distance)] = __builtin_shufflevector(a, b, high); \
  }
#define YOLK_LIST(...) __VA_ARGS__
  YOLK_EXCHANGE(1, YOLK_LIST(0, 8, 2, 10, 4, 12, 6, 14),
                YOLK_LIST(1, 9, 3, 11, 5, 13, 7, 15))
  YOLK_EXCHANGE(2, YOLK_LIST(0, 1, 8, 9, 4, 5, 12, 13),
                YOLK_LIST(2, 3, 10, 11, 6, 7, 14, 15))
  YOLK_EXCHANGE(4, YOLK_LIST(0, 1, 2, 3, 8, 9, 10, 11),
                YOLK_LIST(4, 5, 6, 7, 12, 13, 14, 15))
#undef YOLK_LIST
#undef YOLK_EXCHANGE
}

// Between a vector and eight neighbours in memory.
YOLK_INLINE void MoveRun(bool loads, int64_t bytes, char* memory, Lanes* v) {
  NarrowLanes narrow;
  if (bytes == sizeof(double)) {
    memcpy(loads ? (void*)v : memory, loads ? (void*)memory : v, sizeof *v);
  } else if (loads) {
    memcpy(&narrow, memory, sizeof narrow);
    *v = __builtin_convertvector(narrow, Lanes);
  } else {
    narrow = __builtin_convertvector(*v, NarrowLanes);
    memcpy(memory, &narrow, sizeof narrow);
  }
}

// Between `count` of the lines, which start at `memory`, and the vectors of `v`
// that are `spacing` apart. Idle lanes are loaded as zeros.
YOLK_INLINE void MovePart(bool loads, int64_t bytes, struct Lines lines,
                          char* memory, int64_t count, Lanes* v,
                          int64_t spacing) {
  const int64_t step = lines.step * bytes, line_step = lines.line_step * bytes;
  int64_t j = 0;
  if (count == kLanes && lines.line_step == 1) {
    for (; j < lines.length; ++j) {
      __builtin_prefetch(memory + j * step + 2 * sizeof *v, 0, 2);
      MoveRun(loads, bytes, memory + j * step, v + j * spacing);
    }
  }
  for (; count == kLanes && lines.step == 1 && j + kLanes <= lines.length;
       j += kLanes) {
    Lanes square[kLanes];
#pragma GCC unroll 8
    for (int i = 0; i < kLanes; ++i) {
      if (loads) {
        MoveRun(loads, bytes, memory + j * step + i * line_step, &square[i]);
      } else {
        square[i] = v[(j + i) * spacing];
      }
    }
    TransposeLanes(square);
#pragma GCC unroll 8
    for (int i = 0; i < kLanes; ++i) {
      if (loads) {
        v[(j + i) * spacing] = square[i];
      } else {
        MoveRun(loads, bytes, memory + j * step + i * line_step, &square[i]);
      }
    }
  }
  for (; j < lines.length; ++j) {
    double* lanes = (double*)(v + j * spacing);
    if (loads) v[j * spacing] = (Lanes){0};
#pragma GCC unroll 1
    for (int64_t i = 0; i < count; ++i) {
      void* element = memory + j * step + i * line_step;
      if (loads) {
        lanes[i] =
            bytes == sizeof(double) ? *(double*)element : *(float*)element;
      } else if (bytes == sizeof(double)) {
        *(double*)element = lanes[i];
      } else {
        *(float*)element = (float)lanes[i];
      }
    }
  }
}

// With `is_packed`, each two real elements make a complex one.
YOLK_INLINE void MoveLines(bool loads, const struct Lines* lines, int64_t set,
                           int64_t first, int64_t count, bool is_packed,
                           struct Elements* elements) {
  const int64_t start = set * lines->set_step + first * lines->line_step;
#pragma GCC unroll 1
  for (int part = 0; part < 2 && lines->parts[part] != NULL; ++part) {
    char* memory = lines->parts[part] + start * lines->element_bytes;
    Lanes* v = (Lanes*)elements + part;
    if (lines->element_bytes == sizeof(double)) {
      MovePart(loads, sizeof(double), *lines, memory, count, v, 2 - is_packed);
    } else {
      MovePart(loads, sizeof(float), *lines, memory, count, v, 2 - is_packed);
    }
  }
  if (!loads || is_packed || lines->parts[1] != NULL) return;
  for (int64_t j = 0; j < lines->length; ++j) elements[j].im = (Lanes){0};
}

// Real lines.

// From the transform of the packed elements, the first half of the real one.
YOLK_INLINE void Unpack(const struct FourierPlan* plan,
                        const struct Elements* z, struct Elements* x) {
  const int64_t half = plan->n / 2;
  x[0] = (struct Elements){z[0].re + z[0].im};
  x[half] = (struct Elements){z[0].re - z[0].im};
  for (int64_t k = 1; 2 * k <= half; ++k) {
    const struct Elements a = Scaled(z[k], 0.5),
                          b = Conjugate(Scaled(z[half - k], 0.5));
    const struct Elements odd =
        Rotated(TimesMinusI(Minus(a, b)), plan->factors[k]);
    x[k] = Plus(Plus(a, b), odd);
    x[half - k] = Conjugate(Minus(Plus(a, b), odd));
  }
}

// Turns the first half of a spectrum into the elements whose forward transform
// is the packed real line.
YOLK_INLINE void Pack(const struct FourierPlan* plan, struct Elements* x) {
  const int64_t half = plan->n / 2;
  x[0] = (struct Elements){x[0].re + x[half].re, x[0].re - x[half].re};
  for (int64_t k = 1; 2 * k <= half; ++k) {
    const struct Elements a = Conjugate(x[k]), b = x[half - k];
    const struct Elements odd =
        Rotated(TimesMinusI(Minus(a, b)), plan->factors[k]);
    x[half - k] = Conjugate(Plus(Plus(a, b), odd));
    x[k] = Minus(Plus(a, b), odd);
  }
}

// The same for an odd length, whose line is not packed.
YOLK_INLINE void CompleteSpectrum(int64_t n, struct Elements* x) {
  x[0].im = (Lanes){0};
  for (int64_t k = 1; 2 * k < n; ++k) {
    x[n - k] = x[k];
    x[k] = Conjugate(x[k]);
  }
}

// Multiplies a group of transformed columns by their factors, and stores them
// in the matrix with its rows in the lanes.
YOLK_INLINE void TurnColumns(const struct FourierJob* job, int64_t group,
                             struct Elements* columns) {
  const struct FourierPlan* plan = job->plan;
  const int64_t rows = plan->columns.n, width = GroupsOf(plan->rows.n) * kLanes;
  for (int64_t row = 0; row < rows; ++row) {
    const struct Elements a = columns[row];
    const struct Elements w =
        Rotated(plan->steps[row], plan->factors[group * rows + row]);
    columns[row] =
        (struct Elements){a.re * w.re - a.im * w.im, a.re * w.im + a.im * w.re};
  }
  for (int64_t row = rows; row % kLanes != 0; ++row)
    columns[row] = (struct Elements){{0}};
  for (int64_t square = 0; square < 2 * GroupsOf(rows); ++square) {
    const Lanes* from = (Lanes*)(columns + square / 2 * kLanes) + square % 2;
    Lanes* to = (Lanes*)(job->matrix + square / 2 * width + group * kLanes) +
                square % 2;
    Lanes v[kLanes];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kLanes; ++i) v[i] = from[2 * i];
    TransposeLanes(v);
#pragma GCC unroll 8
    for (int64_t i = 0; i < kLanes; ++i) to[2 * i] = v[i];
  }
}

YOLK_INLINE void TransformGroups(const struct FourierJob* job, int64_t begin,
                                 int64_t end, struct Elements* scratch) {
  const struct FourierPlan* plan = job->plan;
  const struct Passes* passes = job->is_at_rows ? &plan->rows : &plan->columns;
  const bool is_halved = plan->method == kAcrossRealLines;
  const bool gives_reals = job->kind == kYolkToReal;
  const int64_t groups = GroupsOf(job->lines);
  for (int64_t i = begin; i < end; ++i) {
    const int64_t set = i / groups, group = i % groups, first = group * kLanes;
    const int64_t count =
        job->lines - first < kLanes ? job->lines - first : kLanes;
    struct Elements *data = scratch, *results = scratch + passes->n + 1;
    if (job->is_at_rows) {
      data = job->matrix + group * GroupsOf(passes->n) * kLanes;
    } else {
      MoveLines(/*loads=*/true, &job->from, set, first, count,
                is_halved && !gives_reals, data);
    }
    if (gives_reals && is_halved) Pack(plan, data);
    if (gives_reals && !is_halved) CompleteSpectrum(plan->n, data);
    RunPasses(passes, data, results);
    if (is_halved && !gives_reals) {
      Unpack(plan, results, data);
      results = data;
    }
    if (plan->method == kByMatrix && !job->is_at_rows) {
      TurnColumns(job, group, results);
    } else {
      MoveLines(/*loads=*/false, &job->to, set, first, count,
                is_halved && gives_reals, results);
    }
  }
}

#ifdef __x86_64__
#define YOLK_TRANSFORM_WITH(Name, features)                     \
  __attribute__((target(features))) static void Name(           \
      const struct FourierJob* job, int64_t begin, int64_t end, \
      struct Elements* scratch) {                               \
    TransformGroups(job, begin, end, scratch);                  \
  }
YOLK_TRANSFORM_WITH(TransformWithAvx512, "avx512f,fma")
YOLK_TRANSFORM_WITH(TransformWithAvx2, "avx2,fma")
#undef YOLK_TRANSFORM_WITH
#endif

void YolkTransformGroups(const struct FourierJob* job, int64_t begin,
                         int64_t end, struct Elements* scratch,
                         int64_t vector_bytes) {
#ifdef __x86_64__
  if (vector_bytes >= 64) return TransformWithAvx512(job, begin, end, scratch);
  if (vector_bytes >= 32) return TransformWithAvx2(job, begin, end, scratch);
#endif
  TransformGroups(job, begin, end, scratch);
}

#undef YOLK_INLINE

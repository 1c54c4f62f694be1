// A compiled program as it lies in memory: generated kernels, and tables that
// say how to call them. Code generation writes these and the runtime reads
// them. The runtime is C, so that a built library needs no C++ library.

#ifndef YOLK_BACKEND_RUNTIME_PROGRAM_H_
#define YOLK_BACKEND_RUNTIME_PROGRAM_H_

#include <stdint.h>

#include "ir/routine_kind.h"

// Computes `extent` steps of its strip axis, which start at `origin`. Operands
// point at the strip. A fold across strips starts afresh if `first` is nonzero.
// NOLINTNEXTLINE(modernize-use-using): this header is C.
typedef void (*YolkKernel)(void* const* operands, int64_t extent,
                           int64_t origin, int64_t first);

// A field that is marked "sized" may hold kYolkFirstSize + i. Its value then
// takes the place of the pointer to input i of YolkHost::run_steps.
static const int64_t kYolkFirstSize = INT64_MIN;
static const int64_t kYolkLeastNumber = INT64_MIN / 2;

// Where a buffer lies.
enum YolkSpace {
  kYolkInput,
  kYolkOutput,
  kYolkConstant,
  kYolkArena,
  kYolkPositions,  // It takes no memory: element i is the number i.
};

struct YolkOperand {
  int64_t space;
  int64_t number;  // Of an input or an output.
  int64_t offset;  // In bytes, as are the strides. All three are sized.
  int64_t strip_stride;
  int64_t task_stride;
};

enum YolkLibrary { kYolkNoLibrary, kYolkBlas, kYolkDnnl };

enum YolkLibraryRoutine { kYolkGemm, kYolkSyrk, kYolkAdd, kYolkMultiply };

// As in row-major BLAS, on the operands C, A and B.
struct YolkLibraryCall {
  int64_t routine;
  int64_t element_bytes;
  int64_t m;  // Zero stands for the strip's extent.
  int64_t n, k;
  int64_t lda, ldb, ldc;
  int64_t transpose_a, transpose_b;
};

enum {
  kYolkMaxRoutineArguments = 8,
  // A Fourier transform works on so many lines at once, if they stay in L2.
  kYolkFourierLanes = 8,
  kYolkLongestLineInLane = 4096,
};

// What one task needs for such lines of `length` elements.
static inline int64_t YolkFourierScratchBytes(int64_t length) {
  const int64_t complex_bytes = 16;
  return 2 * (length + kYolkFourierLanes) * kYolkFourierLanes * complex_bytes;
}

// Its operands are the routine's result, and then what it reads.
struct YolkRoutineCall {
  int64_t routine;                              // A YolkRoutine.
  int64_t arguments[kYolkMaxRoutineArguments];  // Sized.
  // See plan::RoutineSchedule. With generated code, `kernel` is its index, and
  // the last operand is its scratch. Otherwise it is negative.
  int64_t tasks, kernel, scratch_bytes;
  int64_t vector_bytes;  // Of the program's target.
  // Unless zero, it is a transform of so many of its lines, or of a strip of
  // them. It then has an operand for each real and imaginary part, and scratch.
  int64_t lines;
  // For a YolkFailure. The message is an offset into the constants.
  int64_t code, line, column, message;
  // The inputs from this one on hold a size for each "$n" in the message.
  int64_t first_failure_size;
};

enum YolkCallee { kYolkKernel, kYolkLibraryCall, kYolkRoutineCall };

struct YolkCall {
  int64_t kind;    // A YolkCallee.
  int64_t callee;  // An index into kernels, library_calls or routine_calls.
  int64_t num_operands;
  int64_t strip_extent, all_strips_extent;  // Sized.
};

// See plan::Step.
struct YolkStep {
  int64_t first_call, num_calls;
  int64_t first_operand, num_operands;  // Those of its calls, in turn.
  int64_t strips, tasks, from_both_ends;
  int64_t streams;    // Whether it has stores that need a fence.
  int64_t has_sizes;  // Whether it or its other rows refer to a size.
  // Both are sized. If `strips` is zero, they decide it.
  int64_t units, units_per_strip;
  // Unless zero, it takes one thread for so many of its points, which are
  // sized.
  int64_t points_per_thread, points;
};

struct YolkTerm;

// A way in which a procedure's own code may fail. See YolkRoutineCall.
struct YolkFailureSite {
  int64_t code, line, column, message;
};

enum { kYolkMaxFailureSizes = 32 };

// What the code of a procedure is given. All its fields have eight bytes.
struct YolkHost {
  const void* const* inputs;
  void* const* outputs;
  char* arena;
  const char* constants;
  // Runs `count` steps from `first` on, and returns a YolkOutcome.
  int64_t (*run_steps)(struct YolkHost* host, int64_t first, int64_t count,
                       const void* const* inputs, void* const* outputs,
                       char* arena);
  // These two return 0 or 1. The first is YolkHolds.
  int64_t (*holds)(const struct YolkTerm* terms, int64_t count,
                   const void* readings);
  int64_t (*is_interrupted)(void);
  // The code sets these: if it fails by itself, at which site and with what
  // number, and whether a guard has failed.
  int64_t site, number;
  int64_t fell_back;
  // It puts a size here for each "$n" in the site's message.
  const void** failure_sizes;
  // For arrays whose size only the call knows. Each has a slot, which holds its
  // memory until the call ends. `grow` replaces that by at least `bytes`,
  // copies the first `kept` bytes of `old` there, and sets `capacity`. If there
  // is not that much memory, it changes nothing and returns null.
  char* (*grow)(struct YolkHost* host, int64_t slot, int64_t bytes,
                const char* old, int64_t kept);
  int64_t capacity;
  // The first `bytes` of a slot's `data`, in memory from malloc, or null. The
  // array cannot be used afterwards.
  char* (*release)(struct YolkHost* host, int64_t slot, int64_t bytes,
                   const char* data);
  // See YolkForeign. A program that calls it is always given one.
  int64_t (*call_foreign)(int64_t routine, void* const* buffers);
};

struct YolkProgram {
  int64_t arena_bytes;
  int64_t threads;
  int64_t library;
  int64_t num_steps;
  const struct YolkStep* steps;
  const struct YolkCall* calls;
  const struct YolkOperand* operands;
  const struct YolkLibraryCall* library_calls;
  const struct YolkRoutineCall* routine_calls;
  const char* constants;
  const YolkKernel* kernels;
  // Null, unless the program has loops, branches or symbols. This then decides
  // which steps run, and returns a YolkOutcome.
  int64_t (*procedure)(struct YolkHost* host);
  const struct YolkFailureSite* failure_sites;
};

#endif  // YOLK_BACKEND_RUNTIME_PROGRAM_H_

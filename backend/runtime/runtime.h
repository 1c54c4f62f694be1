// Runs a compiled program. Everything here is thread-safe.

#ifndef YOLK_BACKEND_RUNTIME_RUNTIME_H_
#define YOLK_BACKEND_RUNTIME_RUNTIME_H_

#include "backend/runtime/program.h"

// A built library has the whole runtime in one file, and makes this `static`.
#ifndef YOLK_RUNTIME_API
#define YOLK_RUNTIME_API __attribute__((visibility("hidden")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum YolkOutcome {
  kYolkOk,
  kYolkNoResources,  // Memory or a library is missing.
  kYolkFailed,       // The program met an error of its own.
  kYolkInterrupted,
};

// See ir/failure.h.
struct YolkFailure {
  int64_t code, line, column, number;
  // "$0" stands for the number. It lasts until the thread's next failure.
  const char* message;
};

// See ir::CallForeign.
// NOLINTNEXTLINE(modernize-use-using): this header is C.
typedef int64_t (*YolkForeign)(int64_t routine, void* const* buffers);

// Between a program and its caller.
struct YolkSupervisor {
  // Loops ask this many times a second, and stop unless it returns 0. It may be
  // null.
  int64_t (*is_interrupted)(void);
  // Unless null, it grows by one, atomically, if a guard fails in the call.
  int64_t* fallback_count;
  // The most bytes that the process can have. If it is null, the machine's
  // memory and swap are the limit.
  int64_t (*memory_limit)(void);
  YolkForeign call_foreign;  // It may be null.
};

// Loads `library` if it is not loaded. Returns null, or why it cannot be.
YOLK_RUNTIME_API const char* YolkLoadLibrary(int64_t library);

// Returns a YolkOutcome. With kYolkFailed it fills in `failure`, unless that is
// null. If OpenBLAS is what is missing, it may set the message alone. All
// programs share the memory for their temporaries, so but for its late outputs
// a call allocates only if it needs more than earlier calls did, or more of
// them run at once.
YOLK_RUNTIME_API int YolkCallProgram(const struct YolkProgram* program,
                                     const void* const* inputs,
                                     void* const* outputs,
                                     struct YolkFailure* failure,
                                     struct YolkSupervisor supervisor);

// Frees that memory, but for what calls are using.
YOLK_RUNTIME_API void YolkFreeArenas(void);

#ifdef __cplusplus
}
#endif

#endif  // YOLK_BACKEND_RUNTIME_RUNTIME_H_

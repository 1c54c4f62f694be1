// What the parts of the runtime offer each other.

#ifndef YOLK_BACKEND_RUNTIME_INTERNAL_H_
#define YOLK_BACKEND_RUNTIME_INTERNAL_H_

#include <pthread.h>
#include <stddef.h>

#include "backend/runtime/runtime.h"

// Starts a thread that takes none of the host's signals. Returns 0 if it
// cannot.
YOLK_RUNTIME_API int YolkStartThread(pthread_t* thread, size_t stack_bytes,
                                     void* (*run)(void* argument),
                                     void* argument);

// Calls `task` with each index below `tasks`, on at most `threads` threads. If
// another call has the pool, the calling thread does them all.
YOLK_RUNTIME_API void YolkRunTasks(void (*task)(void* context, size_t index),
                                   void* context, size_t tasks, size_t threads);

// Memory for `free`, aligned to a cache line, or null. It rounds `bytes` up.
YOLK_RUNTIME_API void* YolkAllocate(size_t* bytes);

// Things that no call is using. It takes no lock, so a fork cannot leave it
// stuck.
enum { kYolkPoolSize = 64 };
struct YolkPool {
  void* things[kYolkPoolSize];
};
// Null if it is empty.
YOLK_RUNTIME_API void* YolkTakeFromPool(struct YolkPool* pool);
// Returns 0 if it is full.
YOLK_RUNTIME_API int YolkAddToPool(struct YolkPool* pool, void* thing);

// Memory of at least `bytes` for one call's temporaries, or null.
YOLK_RUNTIME_API char* YolkTakeArena(size_t bytes);
YOLK_RUNTIME_API void YolkReturnArena(char* arena);

// The memory of one call's slots: see YolkHost::grow and YolkHost::release.
struct YolkHeap;
// Null if there is no memory. For `memory_limit`, see YolkSupervisor.
YOLK_RUNTIME_API struct YolkHeap* YolkTakeHeap(int64_t (*memory_limit)(void));
YOLK_RUNTIME_API void YolkReturnHeap(struct YolkHeap* heap);
YOLK_RUNTIME_API void YolkFreeHeaps(void);
// It raises `bytes` to the capacity.
YOLK_RUNTIME_API char* YolkGrow(struct YolkHeap* heap, int64_t slot,
                                size_t* bytes, const char* old, size_t kept);
// `heap` may be null.
YOLK_RUNTIME_API char* YolkRelease(struct YolkHeap* heap, int64_t slot,
                                   size_t bytes, const char* data);

// These return a YolkOutcome. With kYolkFailed they set `number`. `kernel` may
// be null.
YOLK_RUNTIME_API int YolkCallRoutine(const struct YolkRoutineCall* call,
                                     YolkKernel kernel, YolkForeign foreign,
                                     void* const* operands, int64_t* number);
YOLK_RUNTIME_API int YolkCallFourier(const struct YolkRoutineCall* call,
                                     void* const* operands, int64_t* number);
YOLK_RUNTIME_API int YolkCallMatrixRoutine(const struct YolkRoutineCall* call,
                                           YolkKernel kernel,
                                           void* const* operands,
                                           int64_t* number);

// Frees the tables of the transforms that no call is using.
YOLK_RUNTIME_API void YolkFreeFourierPlans(void);

// For each library: a loader that returns null or why it failed, and a call
// that runs on the calling thread alone and returns 0, or 1 if the library
// fails.
YOLK_RUNTIME_API const char* YolkLoadBlas(void);
YOLK_RUNTIME_API int YolkCallBlas(const struct YolkLibraryCall* call,
                                  void* const* operands);

// For other calls of OpenBLAS, once it is loaded: a routine's address, or null,
// and what must stand around the calls. Those two do not nest.
YOLK_RUNTIME_API void* YolkFindInBlas(const char* name);
YOLK_RUNTIME_API void YolkEnterBlas(void);
YOLK_RUNTIME_API void YolkLeaveBlas(void);

YOLK_RUNTIME_API const char* YolkLoadDnnl(void);
YOLK_RUNTIME_API int YolkCallDnnl(const struct YolkLibraryCall* call,
                                  void* const* operands);

#endif  // YOLK_BACKEND_RUNTIME_INTERNAL_H_

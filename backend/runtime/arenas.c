// The memory for temporaries, which all programs share.

#include <stdlib.h>
#include <sys/mman.h>

#include "backend/runtime/internal.h"

enum {
  kLineBytes = 64,
  // An arena is preceded by a cache line that holds its size.
  kArenaHeaderBytes = kLineBytes,
  kHugePageBytes = 2 << 20,
};

static struct YolkPool idle_arenas;

void* YolkAllocate(size_t* bytes) {
  const size_t unit =
      *bytes >= kHugePageBytes / 8 ? kHugePageBytes : kLineBytes;
  *bytes = (*bytes + unit - 1) / unit * unit;
  void* memory = aligned_alloc(unit, *bytes);
  // Huge pages spare the TLB, and keep a packed block's lines from colliding.
  if (memory != NULL && unit == kHugePageBytes)
    madvise(memory, *bytes, MADV_HUGEPAGE);
  return memory;
}

void* YolkTakeFromPool(struct YolkPool* pool) {
  void* thing = NULL;
  for (int i = 0; i < kYolkPoolSize && thing == NULL; ++i)
    thing = __atomic_exchange_n(&pool->things[i], NULL, __ATOMIC_ACQUIRE);
  return thing;
}

int YolkAddToPool(struct YolkPool* pool, void* thing) {
  for (int i = 0; i < kYolkPoolSize; ++i) {
    void* empty = NULL;
    if (__atomic_compare_exchange_n(&pool->things[i], &empty, thing, 0,
                                    __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
      return 1;
    }
  }
  return 0;
}

char* YolkTakeArena(size_t bytes) {
  size_t* header = YolkTakeFromPool(&idle_arenas);
  if (header == NULL || *header < bytes) {
    free(header);
    bytes += kArenaHeaderBytes;
    header = YolkAllocate(&bytes);
    if (header == NULL) return NULL;
    *header = bytes - kArenaHeaderBytes;
  }
  return (char*)header + kArenaHeaderBytes;
}

void YolkReturnArena(char* arena) {
  char* header = arena - kArenaHeaderBytes;
  if (!YolkAddToPool(&idle_arenas, header)) free(header);
}

void YolkFreeArenas(void) {
  for (int i = 0; i < kYolkPoolSize; ++i) {
    void* header = YolkTakeFromPool(&idle_arenas);
    if (header == NULL) break;
    free(header);
  }
  YolkFreeHeaps();
  YolkFreeFourierPlans();
}

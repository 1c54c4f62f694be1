// The memory for temporaries, which all programs share. It takes no lock, so a
// fork cannot leave it stuck.

#include <stdlib.h>
#include <sys/mman.h>

#include "backend/runtime/internal.h"

enum {
  kMostIdleArenas = 64,
  // An arena is preceded by a cache line that holds its size.
  kArenaHeaderBytes = 64,
  kHugePageBytes = 2 << 20,
};

static size_t* idle_arenas[kMostIdleArenas];

static size_t* AllocateArena(size_t bytes) {
  const size_t unit =
      bytes >= kHugePageBytes / 8 ? kHugePageBytes : kArenaHeaderBytes;
  bytes = (bytes + kArenaHeaderBytes + unit - 1) / unit * unit;
  size_t* header = aligned_alloc(unit, bytes);
  if (header == NULL) return NULL;
  // Huge pages spare the TLB, and keep a packed block's lines from colliding.
  if (unit == kHugePageBytes) madvise(header, bytes, MADV_HUGEPAGE);
  *header = bytes - kArenaHeaderBytes;
  return header;
}

static size_t* TakeIdleArena(int slot) {
  return __atomic_exchange_n(&idle_arenas[slot], NULL, __ATOMIC_ACQUIRE);
}

char* YolkTakeArena(size_t bytes) {
  size_t* header = NULL;
  for (int i = 0; i < kMostIdleArenas && header == NULL; ++i)
    header = TakeIdleArena(i);
  if (header == NULL || *header < bytes) {
    free(header);
    header = AllocateArena(bytes);
  }
  return header == NULL ? NULL : (char*)header + kArenaHeaderBytes;
}

void YolkReturnArena(char* arena) {
  size_t* header = (size_t*)(arena - kArenaHeaderBytes);
  for (int i = 0; i < kMostIdleArenas; ++i) {
    size_t* empty = NULL;
    if (__atomic_compare_exchange_n(&idle_arenas[i], &empty, header, 0,
                                    __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
      return;
    }
  }
  free(header);
}

void YolkFreeArenas(void) {
  for (int i = 0; i < kMostIdleArenas; ++i) free(TakeIdleArena(i));
}

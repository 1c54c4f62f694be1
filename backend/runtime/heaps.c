// The memory for arrays whose size only a call knows. A call borrows a heap,
// whose slots still have the memory that earlier calls grew them to.

#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "backend/runtime/internal.h"

enum {
  // Less than this is not worth asking for the limit, or sparing a copy.
  kLargeSlotBytes = 1 << 20,
  // From here on, capacity to spare could keep another array from fitting.
  kHugeSlotBytes = 256 << 20,
};

struct Slot {
  char* data;
  size_t capacity;
  uint64_t call;  // The last that used it.
};

struct YolkHeap {
  struct Slot* slots;
  int64_t num_slots;
  uint64_t call;  // Counts those that have borrowed it.
  int64_t (*memory_limit)(void);
};

static struct YolkPool idle_heaps;

static int64_t MachineMemory(void) {
  struct sysinfo machine;
  if (sysinfo(&machine) != 0) return INT64_MAX;
  return (int64_t)((machine.totalram + machine.totalswap) * machine.mem_unit);
}

struct YolkHeap* YolkTakeHeap(int64_t (*memory_limit)(void)) {
  struct YolkHeap* heap = YolkTakeFromPool(&idle_heaps);
  if (heap == NULL) heap = calloc(1, sizeof *heap);
  if (heap == NULL) return NULL;
  ++heap->call;
  heap->memory_limit = memory_limit != NULL ? memory_limit : MachineMemory;
  return heap;
}

static void Empty(struct Slot* slot) {
  free(slot->data);
  *slot = (struct Slot){0};
}

static void FreeHeap(struct YolkHeap* heap) {
  for (int64_t i = 0; i < heap->num_slots; ++i) free(heap->slots[i].data);
  free(heap->slots);
  free(heap);
}

void YolkReturnHeap(struct YolkHeap* heap) {
  if (!YolkAddToPool(&idle_heaps, heap)) FreeHeap(heap);
}

void YolkFreeHeaps(void) {
  for (int i = 0; i < kYolkPoolSize; ++i) {
    struct YolkHeap* heap = YolkTakeFromPool(&idle_heaps);
    if (heap == NULL) break;
    FreeHeap(heap);
  }
}

// Null if there is no memory for it.
static struct Slot* FindSlot(struct YolkHeap* heap, int64_t number) {
  if (number >= heap->num_slots) {
    const int64_t count = 2 * (number + 1);
    struct Slot* slots = realloc(heap->slots, count * sizeof *slots);
    if (slots == NULL) return NULL;
    memset(slots + heap->num_slots, 0,
           (count - heap->num_slots) * sizeof *slots);
    heap->slots = slots;
    heap->num_slots = count;
  }
  return &heap->slots[number];
}

// Whether the process can have `bytes` beside the call's other slots. Linux
// would grant more, and kill it later. What earlier calls left gives way.
static int MakeRoom(struct YolkHeap* heap, const struct Slot* growing,
                    size_t bytes) {
  if (bytes < kLargeSlotBytes) return 1;
  const size_t limit = heap->memory_limit();
  if (bytes > limit) return 0;
  size_t used = bytes, idle = 0;
  struct Slot* const end = heap->slots + heap->num_slots;
  for (const struct Slot* slot = heap->slots; slot != end; ++slot) {
    if (slot != growing)
      *(slot->call == heap->call ? &used : &idle) += slot->capacity;
  }
  if (used > limit) return 0;
  if (used + idle <= limit / 2) return 1;
  for (struct Slot* slot = heap->slots; slot != end; ++slot) {
    if (slot->call != heap->call) Empty(slot);
  }
  return 1;
}

// Its `data` is null if there is not that much memory.
static struct Slot Replacement(struct YolkHeap* heap, const struct Slot* slot,
                               size_t bytes) {
  struct Slot fresh = {.capacity = bytes};
  if (MakeRoom(heap, slot, bytes)) fresh.data = YolkAllocate(&fresh.capacity);
  return fresh;
}

char* YolkGrow(struct YolkHeap* heap, int64_t number, size_t* bytes,
               const char* old, size_t kept) {
  struct Slot* slot = FindSlot(heap, number);
  if (slot == NULL) return NULL;
  if (slot->capacity > kHugeSlotBytes && slot->capacity / 2 > *bytes)
    Empty(slot);
  char* outgrown = NULL;
  if (slot->capacity < *bytes) {
    // What has grown is likely to grow again.
    const size_t ample =
        slot->capacity +
        slot->capacity / (slot->capacity < kHugeSlotBytes ? 1 : 4);
    struct Slot fresh = {0};
    if (ample > *bytes) fresh = Replacement(heap, slot, ample);
    if (fresh.data == NULL) fresh = Replacement(heap, slot, *bytes);
    if (fresh.data == NULL) return NULL;
    outgrown = slot->data;
    *slot = fresh;
  }
  if (kept > 0) memcpy(slot->data, old, kept);
  free(outgrown);
  slot->call = heap->call;
  *bytes = slot->capacity;
  return slot->data;
}

char* YolkRelease(struct YolkHeap* heap, int64_t number, size_t bytes,
                  const char* data) {
  if (bytes >= kLargeSlotBytes && heap != NULL && number < heap->num_slots) {
    const struct Slot slot = heap->slots[number];
    if (slot.data == data && slot.capacity <= 2 * bytes) {
      heap->slots[number] = (struct Slot){0};
      return slot.data;
    }
  }
  char* copy = malloc(bytes > 0 ? bytes : 1);
  if (copy != NULL && bytes > 0) memcpy(copy, data, bytes);
  return copy;
}

// Large buffers, and how much memory there is for them.

#ifndef YOLK_SUPPORT_MEMORY_H_
#define YOLK_SUPPORT_MEMORY_H_

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace yolk {

struct FreeBuffer {
  void operator()(void* bytes) const { std::free(bytes); }
};
using Buffer = std::unique_ptr<void, FreeBuffer>;

// As "7.3 TiB".
std::string FormatBytes(double bytes);

// Uninitialized, aligned to a cache line, and on huge pages if it is large.
// Null only if there is not that much memory.
Buffer AllocateBuffer(int64_t bytes);

// The most that this process could ever hold: the least of the machine's memory
// and swap, its control group's limit, and `ulimit -v` and `-d`.
int64_t MemoryLimit();

// Whether `ulimit -v` and `-d` leave room to map that much more now.
bool HasAddressSpace(int64_t bytes);

// Refuses more than MemoryLimit(), as "SUBJECT needs 7.3 TiB of memory, ...".
// Linux grants such requests, and kills the process that uses them.
absl::Status CheckMemory(absl::string_view subject, double bytes);

}  // namespace yolk

#endif  // YOLK_SUPPORT_MEMORY_H_

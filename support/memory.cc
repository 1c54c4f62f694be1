#include "support/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <iterator>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "support/control_group.h"

namespace yolk {
namespace {

constexpr int64_t kUnlimited = int64_t{1} << 62;

int64_t MachineMemory() {
  struct sysinfo machine;
  if (sysinfo(&machine) != 0) return kUnlimited;
  return (machine.totalram + machine.totalswap) * machine.mem_unit;
}

}  // namespace

std::string FormatBytes(double bytes) {
  constexpr absl::string_view kUnits[] = {"KiB", "MiB", "GiB", "TiB", "PiB"};
  size_t unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < std::size(kUnits); ++unit) {
    bytes /= 1024;
  }
  return absl::StrFormat("%.1f %s", bytes, kUnits[unit]);
}

Buffer AllocateBuffer(int64_t bytes) {
  constexpr int64_t kCacheLine = 64;
  constexpr int64_t kHugePage = 2 << 20;
  const bool huge = bytes >= kHugePage / 2;
  if (huge && bytes > MemoryLimit()) return nullptr;
  const int64_t unit = huge ? kHugePage : kCacheLine;
  const int64_t size = std::max<int64_t>((bytes + unit - 1) / unit, 1) * unit;
  Buffer buffer(std::aligned_alloc(unit, size));
  if (huge && buffer != nullptr) madvise(buffer.get(), size, MADV_HUGEPAGE);
  return buffer;
}

int64_t MemoryLimit() {
  static const int64_t kFixed =
      std::min<double>(MachineMemory(), ReadControlGroupLimits().memory_bytes);
  rlim_t least = kFixed;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit;
    if (getrlimit(resource, &limit) == 0) {
      least = std::min(least, limit.rlim_cur);
    }
  }
  return least;
}

bool HasAddressSpace(int64_t bytes) {
  void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

absl::Status CheckMemory(absl::string_view subject, double bytes) {
  const auto limit = static_cast<double>(MemoryLimit());
  if (bytes <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      subject, " needs ", FormatBytes(bytes),
      " of memory, above this process's limit of ", FormatBytes(limit)));
}

}  // namespace yolk

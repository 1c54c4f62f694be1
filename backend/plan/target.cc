#include "backend/plan/target.h"

#include <sched.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "support/control_group.h"

namespace yolk::plan {
namespace {

// What sets processors apart, besides their vectors and the sizes of caches.
// A design only sets rates in a Cpu, and schedules follow from those.
enum Design : uint8_t {
  kPlain,
  kHalfWidth,   // Its vectors take two turns in a multiplier.
  kWideCaches,  // Zen 5, which reads more from L3 and memory.
  kEarlyMesh,   // Skylake and Cascade Lake servers.
  kMesh,        // Later Intel servers. L3 is hardly nearer than memory.
};

struct KnownCpu {
  const char* name;
  int vector_bytes;
  int l1_kib;
  int l2_kib;
  int l3_mib;  // What one core sees, in a typical model.
  Design design = kPlain;
};

constexpr KnownCpu kKnownCpus[] = {
    {"x86-64", 16, 32, 256, 16},
    {"x86-64-v2", 16, 32, 256, 16},
    {"x86-64-v3", 32, 32, 256, 16},
    {"x86-64-v4", 64, 32, 1024, 16},
    {"haswell", 32, 32, 256, 8},
    {"broadwell", 32, 32, 256, 8},
    {"skylake", 32, 32, 256, 8},
    {"alderlake", 32, 48, 1280, 24},
    {"skylake-avx512", 64, 32, 1024, 32, kEarlyMesh},
    {"cascadelake", 64, 32, 1024, 32, kEarlyMesh},
    {"icelake-server", 64, 48, 1280, 32, kMesh},
    {"sapphirerapids", 64, 48, 2048, 32, kMesh},
    {"znver1", 32, 32, 512, 8, kHalfWidth},
    {"znver2", 32, 32, 512, 16},
    {"znver3", 32, 32, 512, 32},
    {"znver4", 64, 32, 1024, 32, kHalfWidth},
    {"znver5", 64, 48, 1024, 32, kWideCaches},
};

Cpu Describe(const KnownCpu& known) {
  Cpu cpu{.name = known.name,
          .vector_bytes = known.vector_bytes,
          .vector_registers = known.vector_bytes == 64 ? 32 : 16,
          .l1_bytes = int64_t{known.l1_kib} << 10,
          .l2_bytes = int64_t{known.l2_kib} << 10,
          .l3_bytes = int64_t{known.l3_mib} << 20};
  if (known.vector_bytes >= 32 && known.design != kHalfWidth) {
    cpu.multiply_adds_per_cycle = 2;
  }
  if (known.design == kWideCaches) {
    cpu.cycles_per_second = 3.5e9;
    cpu.l3_bytes_per_cycle = 28;
    cpu.memory_bytes_per_cycle = 11;
  } else if (known.design == kEarlyMesh || known.design == kMesh) {
    cpu.cycles_per_second = 2.6e9;
    cpu.l3_bytes_per_cycle = 8;
    cpu.memory_bytes_per_cycle = 4.5;
    cpu.streams_stores = known.design == kMesh;
  }
  return cpu;
}

#ifdef __x86_64__
constexpr unsigned kZen4Family = 0x19;
constexpr unsigned kZen5Family = 0x1A;

// __builtin_cpu_is knows no family that is newer than the system's libgcc.
unsigned HostFamily() {
  unsigned signature = 0, unused = 0;
  __get_cpuid(1, &signature, &unused, &unused, &unused);
  const unsigned base = signature >> 8 & 0xF;
  const unsigned extension = signature >> 20 & 0xFF;
  return base + extension;
}
#endif

// A processor of no known design is a plain one.
KnownCpu IdentifyHost() {
  KnownCpu host{"native", 16, 32, 512, 16};
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return host;
  }
  const bool wide =
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  host.vector_bytes = wide ? 64 : 32;
  if (wide && __builtin_cpu_is("intel")) {
    host.design = __builtin_cpu_supports("avx512vbmi") ? kMesh : kEarlyMesh;
  } else if (wide && HostFamily() == kZen5Family) {
    host.design = kWideCaches;
  } else if (wide ? HostFamily() == kZen4Family : __builtin_cpu_is("znver1")) {
    host.design = kHalfWidth;
  }
#endif
  return host;
}

Cpu DescribeHost() {
  Cpu cpu = Describe(IdentifyHost());
  const auto read_size = [](int name, int64_t& bytes) {
    if (const int64_t size = sysconf(name); size > 0) bytes = size;
  };
  read_size(_SC_LEVEL1_DCACHE_SIZE, cpu.l1_bytes);
  read_size(_SC_LEVEL2_CACHE_SIZE, cpu.l2_bytes);
  read_size(_SC_LEVEL3_CACHE_SIZE, cpu.l3_bytes);
  // A server reports the whole socket's, of which one core sees a part.
  cpu.l3_bytes = std::min<int64_t>(cpu.l3_bytes, 32 << 20);
  return cpu;
}

}  // namespace

absl::string_view Name(Library library) {
  constexpr const char* kNames[] = {"none", "blas", "dnnl"};
  return kNames[static_cast<int>(library)];
}

const Cpu& Cpu::Host() {
  static const Cpu* const host = new Cpu(DescribeHost());
  return *host;
}

absl::StatusOr<Cpu> Cpu::Named(absl::string_view name) {
  if (name == "native") return Host();
  for (const KnownCpu& known : kKnownCpus) {
    if (name == known.name) return Describe(known);
  }
  const auto append_name = [](std::string* out, const KnownCpu& known) {
    out->append(known.name);
  };
  return absl::InvalidArgumentError(
      absl::StrCat("unknown CPU '", name, "'; choose from native, ",
                   absl::StrJoin(kKnownCpus, ", ", append_name)));
}

int AvailableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0) return 1;
  static const double kQuota = std::ceil(ReadControlGroupLimits().cores);
  return std::max<int>(1, std::min<double>(CPU_COUNT(&cores), kQuota));
}

std::string ToString(const Target& target) {
  const Cpu& cpu = target.cpu;
  return absl::StrCat(
      "cpu ", cpu.name, " (", cpu.vector_registers, " x ", 8 * cpu.vector_bytes,
      "-bit vectors, ", cpu.multiply_adds_per_cycle, " FMA a cycle, caches of ",
      cpu.l1_bytes >> 10, ", ", cpu.l2_bytes >> 10, " and ", cpu.l3_bytes >> 10,
      " KiB), threads ", target.threads, ", library ", Name(target.library));
}

}  // namespace yolk::plan

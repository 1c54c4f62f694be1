// The machine that a plan is made for.

#ifndef YOLK_BACKEND_PLAN_TARGET_H_
#define YOLK_BACKEND_PLAN_TARGET_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace yolk::plan {

// What kernels may be handed to.
enum class Library : uint8_t { kNone, kBlas, kDnnl };

// "none", "blas" or "dnnl".
absl::string_view Name(Library library);

// A description of a processor. Nothing in it is timed, so plans repeat.
struct Cpu {
  static const Cpu& Host();
  // "native", or a name that compilers know: "x86-64-v3", "znver4". The error
  // lists them.
  static absl::StatusOr<Cpu> Named(absl::string_view name);

  std::string name = "x86-64";  // "native" for the host.
  int vector_bytes = 16;
  int vector_registers = 16;
  // For tests of AVX-512's schedules where there is only AVX2: LLVM splits each
  // vector in two, so nothing that needs a whole one may be called.
  bool splits_vectors = false;
  // Vector multiply-adds that start in one cycle.
  double multiply_adds_per_cycle = 1;
  int64_t l1_bytes = 32 << 10;
  int64_t l2_bytes = 512 << 10;
  int64_t l3_bytes = 16 << 20;
  // What one core typically reaches.
  double cycles_per_second = 3e9;
  double l3_bytes_per_cycle = 21;
  double memory_bytes_per_cycle = 9;
  // Whether stores that go past the caches are the quicker way to memory.
  bool streams_stores = true;
  // To start the tasks of a step, and to learn that they are done.
  double dispatch_cycles = 5000;
};

// The cores that this process may run on.
int AvailableCores();

struct Target {
  Cpu cpu = Cpu::Host();
  int threads = 1;  // At least one.
  Library library = Library::kBlas;
};

// Every field on one line. Equal lines give equal plans.
std::string ToString(const Target& target);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_TARGET_H_

// From a plan to machine code. Everything here is thread-safe.

#ifndef YOLK_BACKEND_CODEGEN_CODEGEN_H_
#define YOLK_BACKEND_CODEGEN_CODEGEN_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backend/plan/flow/procedure.h"
#include "backend/plan/plan.h"

namespace yolk::codegen {

inline constexpr absl::string_view kDefaultSymbol = "yolk_program";

// The optimized LLVM IR, and the assembly that it becomes.
absl::StatusOr<std::string> EmitLlvm(const plan::Plan& plan);
absl::StatusOr<std::string> EmitLlvm(const plan::flow::Procedure& plan);
absl::StatusOr<std::string> EmitAssembly(const plan::Plan& plan);
absl::StatusOr<std::string> EmitAssembly(const plan::flow::Procedure& plan);

// A position-independent ELF object, which is all that it takes to run the
// plan. Its one global, `symbol`, is a hidden `struct YolkProgram`: see
// backend/runtime/embedded.h for linking it ahead of time.
absl::StatusOr<std::string> EmitObject(
    const plan::Plan& plan, absl::string_view symbol = kDefaultSymbol);
absl::StatusOr<std::string> EmitObject(
    const plan::flow::Procedure& plan,
    absl::string_view symbol = kDefaultSymbol);

// For a cache key: the version of LLVM, and the host's model and features.
std::string Fingerprint();

// An object in this process's memory.
class LoadedObject {
 public:
  // Takes what EmitObject gave under the default symbol. Fails if it needs a
  // library that is not installed.
  static absl::StatusOr<std::unique_ptr<LoadedObject>> Load(
      absl::string_view object);

  virtual ~LoadedObject() = default;

  // Takes one row-major buffer per parameter and per output, aligned for its
  // element type. An output overlaps no other buffer, unless it is an input
  // that plan::InPlace allows. Any number of threads may call at once. Arenas
  // are kept for later calls, and a call fails only if memory runs out, if an
  // InterruptibleScope stops it, or with an ir::Failure. It adds one to
  // `fallback_count`, atomically, if a guard within a procedure fails.
  virtual absl::Status Call(const void* const* inputs, void* const* outputs,
                            int64_t* fallback_count) const = 0;
  absl::Status Call(const void* const* inputs, void* const* outputs) const {
    return Call(inputs, outputs, /*fallback_count=*/nullptr);
  }
};

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_CODEGEN_H_

// From Toy source to something to call. Everything here is thread-safe.
//
// The stages can be run singly: frontend::Parse, frontend::Lower,
// optimizer::Optimize, plan::MakePlan, and backend/codegen.

#ifndef YOLK_DRIVER_COMPILE_H_
#define YOLK_DRIVER_COMPILE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "driver/executable.h"
#include "frontend/frontend.h"
#include "ir/control/procedure.h"
#include "ir/program.h"
#include "optimizer/optimizer.h"
#include "support/source.h"

namespace yolk::driver {

// Either engine runs the optimizer's result.
enum class Engine : uint8_t { kJit, kInterpreter };

struct Options {
  optimizer::Options optimizer;  // Has the target: CPU, threads and library.
  Engine engine = Engine::kJit;
  // Whether compiled code is looked for and kept, in memory and on disk. A hit
  // skips the optimizer, so turn this off to see its statistics or its trace.
  bool cache = true;
  // Whether to time a few plans on this machine, and keep the fastest. Equal
  // calls may then give different plans.
  bool tune = false;
  // The most turns of a loop that a front end may unroll.
  int unroll = 1024;
  // Whether an extent that main declares by name stays a size of each call when
  // input types are given. Their numbers are then only its typical value.
  bool symbolic = false;

  frontend::LowerOptions lowering() const {
    return {.unroll = unroll, .keep_sizes = symbolic};
  }
};

// How a compilation went.
struct Report {
  std::vector<std::string> warnings;  // Formatted diagnostics.
  bool cached = false;
  std::optional<optimizer::Stats> stats;  // Unless cached.
  double optimize_seconds = 0;
  double compile_seconds = 0;    // All of Compile, optimizing included.
  double predicted_seconds = 0;  // Of one call of compiled code.
  double flops = 0;              // Likewise.
  int64_t temporary_bytes = 0;   // What a call needs beside its buffers.
};

struct Compiled {
  Executable executable;
  Report report;
};

// `input_types` has one type for each parameter of main, and may be empty if
// they all declare theirs. Each named extent is then a size of the call: see
// Signature. A program that needs more memory than this process can have is
// refused.
absl::StatusOr<Compiled> Compile(const Source& source, const Options& options,
                                 absl::Span<const ir::Type> input_types = {});

// The same, for a caller that had to parse to learn the parameters.
absl::StatusOr<Compiled> Compile(const frontend::Module& module,
                                 const Options& options,
                                 absl::Span<const ir::Type> input_types = {});

// For a program that has no source text. The errors of its calls are bare
// messages, whose place ir::PositionOfFailure gives.
absl::StatusOr<Compiled> Compile(const ir::Program& program,
                                 const Options& options);

// The same for one that may have loops and branches, in which case it is not
// tuned.
absl::StatusOr<Compiled> Compile(const ir::Procedure& procedure,
                                 const Options& options);

// Internal. `executable`, whose calls fail with diagnostics that point into the
// source that its program came from.
Executable Located(const Executable& executable, Source source);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_COMPILE_H_

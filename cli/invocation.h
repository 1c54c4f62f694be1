// One start of the program: what its commands have in common.

#ifndef YOLK_CLI_INVOCATION_H_
#define YOLK_CLI_INVOCATION_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "cli/arguments.h"
#include "cli/console.h"
#include "driver/compile.h"
#include "ir/control/procedure.h"
#include "ir/program.h"
#include "ir/tensor.h"
#include "optimizer/optimizer.h"
#include "optimizer/procedure.h"
#include "support/source.h"

namespace yolk::cli {

// "-" is standard input.
absl::StatusOr<Source> ReadSource(const std::string& path);

// Its steps show progress, and report what --stats and --trace ask for.
class Invocation {
 public:
  // Reads the user's rule files. Both references must outlive the result.
  static absl::StatusOr<Invocation> Start(const Arguments& arguments,
                                          Console& console);

  const Arguments& arguments() const { return arguments_; }
  Console& console() const { return console_; }
  const driver::Options& options() const { return options_; }

  // With --tune, one whose options are those that ran `procedure` fastest,
  // unless it has control flow.
  absl::StatusOr<Invocation> TunedFor(const ir::Procedure& procedure) const;

  absl::StatusOr<optimizer::Optimized> Optimize(
      const ir::Program& program) const;
  absl::StatusOr<optimizer::OptimizedProcedure> Optimize(
      const ir::Procedure& procedure) const;
  absl::StatusOr<std::string> Explain(const ir::Procedure& procedure) const;
  // For a step that optimizes `procedure` but hands back no statistics.
  absl::Status ReportStatsOf(const ir::Procedure& procedure) const;

  // Compiles the program under the options that it is given.
  using Compiler = absl::FunctionRef<absl::StatusOr<driver::Compiled>(
      const driver::Options&)>;

  absl::StatusOr<driver::Executable> Compile(Compiler compile) const;
  absl::StatusOr<std::vector<ir::Tensor>> Run(
      const driver::Executable& executable,
      absl::Span<const ir::Tensor> inputs) const;
  // Prints the times under each optimizer, or under the one that was named.
  absl::Status Bench(Compiler compile,
                     absl::Span<const ir::Tensor> inputs) const;

 private:
  Invocation(const Arguments& arguments, Console& console)
      : arguments_(arguments), console_(console), options_(arguments.options) {}

  void ReportStats(const optimizer::Stats& stats) const;
  void ReportMemory(const driver::Signature& signature,
                    int64_t temporary_bytes) const;

  const Arguments& arguments_;
  Console& console_;
  driver::Options options_;
};

}  // namespace yolk::cli

#endif  // YOLK_CLI_INVOCATION_H_

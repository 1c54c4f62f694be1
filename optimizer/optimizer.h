#ifndef YOLK_OPTIMIZER_OPTIMIZER_H_
#define YOLK_OPTIMIZER_OPTIMIZER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/program.h"
#include "optimizer/options.h"
#include "optimizer/stats.h"

namespace yolk::guard {
struct Guarded;
}  // namespace yolk::guard

namespace yolk::optimizer {

struct Optimized {
  ir::Program program;  // It has no guards: driver::Compile adds them.
  Stats stats;
  bool regrouped = false;  // Whether it may round otherwise than as written.
  // Internal: `program` under its guards, or null if it needs none.
  std::shared_ptr<const guard::Guarded> guarded;
};

// What a regrouped program opens with when it is printed, as a comment.
inline constexpr absl::string_view kUnguardedNotice =
    "Regrouped, and without guards: on some data it loses digits.";

// The fastest equivalent of `program` that the strategy finds, with the same
// parameters and output types. Limits count work, not time, so equal arguments
// give equal programs. Thread-safe.
absl::StatusOr<Optimized> Optimize(const ir::Program& program,
                                   const Options& options);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_OPTIMIZER_H_

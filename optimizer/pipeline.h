// The optimizer's stages, for those who need more than its result. Internal.

#ifndef YOLK_OPTIMIZER_PIPELINE_H_
#define YOLK_OPTIMIZER_PIPELINE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "ir/program.h"
#include "optimizer/guard/guards.h"
#include "optimizer/search/search.h"

namespace yolk::optimizer {

// `program` after folding and the user's passes.
absl::StatusOr<Candidate> RunPasses(const ir::Program& program, Search& search);

// What the search starts from: `written` protected, and with no unit axes.
absl::StatusOr<Candidate> Prepare(const Candidate& written, Search& search);

// A program, and what running it safely takes.
struct Outcome {
  Candidate best;
  bool regrouped = false;
  std::shared_ptr<const guard::Guarded> guarded;  // Null if it needs no guards.
};

// All stages. Where the search gains nothing, the program stays as written.
absl::StatusOr<Outcome> RunPipeline(const ir::Program& program, Search& search);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_PIPELINE_H_

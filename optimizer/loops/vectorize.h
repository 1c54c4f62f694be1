// Goes through the loops of a procedure, from the inside out, and lifts, splits
// or skews each one that it can. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_VECTORIZE_H_
#define YOLK_OPTIMIZER_LOOPS_VECTORIZE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/control/finish/ssa.h"
#include "optimizer/options.h"
#include "support/position.h"

namespace yolk::loops {

// What became of a loop.
struct Fate {
  enum Kind : uint8_t { kSequential, kLifted, kInStrips, kSplit, kSkewed };

  ir::Label label;
  ir::Label parent;  // Of the loop around it, if there is one.
  Position position;
  Kind kind = kSequential;
  std::string description;
  // These are for one that is lifted, whole or strip by strip.
  int64_t turns = 0;   // At once. Typically, if the call decides.
  int64_t points = 0;  // The elements of its largest array.
  // Whether it does not pay unless its parent is lifted too.
  bool needs_parent = false;
  bool is_masked = false;
};

// What an earlier try has shown of a loop.
struct Limit {
  // The most turns that may be lifted at once. With 0, it stays.
  int64_t width = ir::kMaxElements;
  bool may_mask = true;  // Whether a range that changes may become a mask.
};
using Limits = absl::flat_hash_map<ir::Label, Limit>;

// Returns the loops in the order in which they were written. `ssa` is settled,
// before and after. Under strict math, no sum of floats is lifted.
std::vector<Fate> Vectorize(ir::control::Ssa& ssa, const Limits& limits,
                            const optimizer::Options& options);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_VECTORIZE_H_

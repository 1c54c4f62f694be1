// Guards: what a regrouped program checks at run time, so that its answer
// stands only where it is as good as the written program's. They follow from
// the two programs alone, form by form. docs/floating-point.md says what they
// look at. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_GUARDS_H_
#define YOLK_OPTIMIZER_GUARD_GUARDS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "ir/program.h"
#include "optimizer/guard/baseline.h"
#include "optimizer/guard/formula.h"
#include "support/position.h"

namespace yolk::guard {

// One guard, in words.
struct Guard {
  Position position;
  std::string watched;  // As Toy.
  absl::string_view demand;
};

struct Guarded {
  // The regrouped program, with a further scalar output for each reading.
  ir::Program program;
  // If this does not hold of the readings, or the program fails, `fallback`
  // gives the answer.
  Formula verdict;
  ir::Program fallback;
  std::vector<Guard> guards;
  // Whether a difference of inputs is multiplied out, as a centring is. Any
  // offset in the data then fails a guard.
  bool opens_difference = false;
};

// Whether `rewritten` does arithmetic that `written` does not, or skips zeros.
bool IsRegrouped(const ir::Program& rewritten, const ir::Program& written);

// All but the fallback. `seconds` is the time of a call of `regrouped`, which
// says how much it can afford to measure. Nullopt if nothing needs a guard.
// Linear in the size of the program.
std::optional<Guarded> AddGuards(const ir::Program& regrouped,
                                 const Baseline& baseline, double seconds);

// A heading and two lines for each guard, as `explain` shows them.
std::string Describe(const Guarded& guarded, absl::string_view file_name);

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_GUARDS_H_

// Where a result may be computed over what it is computed from.

#ifndef YOLK_BACKEND_PLAN_SCHEDULE_IN_PLACE_H_
#define YOLK_BACKEND_PLAN_SCHEDULE_IN_PLACE_H_

#include <utility>
#include <vector>

#include "backend/plan/kernel.h"
#include "backend/plan/plan.h"

namespace yolk::plan {

// Whether `kernel` may store its results over `buffer`, which has their type
// and size: it reads an element there only for the result that replaces it.
bool MayStoreOver(const Kernel& kernel, BufferId buffer);

// Which outputs of a plan may take the memory of which inputs. An allowed pair
// only shortens the life of its own input, so pairs are safe in any combination
// that uses no input twice.
struct InPlace {
  // What a call that fails must leave in an input.
  enum class OnFailure : bool { kUnchanged, kAnything };

  static InPlace Of(const Plan& plan, int num_inputs, int num_outputs,
                    OnFailure on_failure = OnFailure::kUnchanged);

  // Allows no pair.
  static InPlace Never(int num_inputs, int num_outputs) {
    return {std::vector(num_inputs, kNone), std::vector(num_outputs, kNone)};
  }

  // Whether the results stay the same if the two begin at one address. Requires
  // that they have the same element type.
  bool Allows(int output, int input) const;
  // Whether they do so wherever the two begin.
  bool AllowsAnyOverlap(int output, int input) const {
    return last_reads[input] < first_writes[output];
  }

  // For each input, the last step that reads it, or kNone.
  std::vector<int> last_reads;
  // For each output, the first step that writes it, or kNone if the call may
  // still fail from then on.
  std::vector<int> first_writes;
  // The pairs of an output and an input for which those are one step, and that
  // step reads each element before it writes it. Ascending.
  std::vector<std::pair<int, int>> within_step;
};

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_SCHEDULE_IN_PLACE_H_

// The statements of a function that is being differentiated. Internal.

#ifndef YOLK_IR_CONTROL_ADJOINT_REGION_H_
#define YOLK_IR_CONTROL_ADJOINT_REGION_H_

#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/control/finish/recording.h"
#include "ir/control/finish/steps.h"

namespace yolk::ir::adjoint {

using control::Kind;
using control::kNone;
using control::Step;
using control::Steps;

// The values on the paths of floats from `sources` to `y`, through phis too.
absl::flat_hash_set<ValueId> FindVarying(const control::Recording& recording,
                                         ValueId y,
                                         absl::Span<const ValueId> sources);

// A *construct* is a loop or a block: what has phis.
class Region {
 public:
  // All that was recorded since the first of `variables` was made.
  static absl::StatusOr<std::unique_ptr<Region>> Of(
      const control::Recording& recording, ValueId y,
      absl::Span<const ValueId> variables);

  bool IsVariable(ValueId value) const { return variables_.contains(value); }
  bool Varies(ValueId value) const { return varying_.contains(value); }

  // Of a phi or a counter. Null if that is from outside.
  const Step* ConstructOf(ValueId value) const;
  // Ascending.
  const std::vector<ValueId>& PhisOf(const Step& construct) const {
    return constructs_.at(construct.label).phis;
  }
  // Whether `value` is a phi or a counter of `construct`, or of one inside it.
  bool BelongsTo(ValueId value, const Step& construct) const;
  // Whether it needs such a value.
  bool ChangesIn(ValueId value, const Step& construct) const;
  // Whether each call that gets to `construct` has `value` already. Any other
  // is pulled back on the path that computes it, since elsewhere it may be NaN
  // or fail.
  bool IsOutside(ValueId value, const Step& construct) const;

 private:
  struct Construct {
    const Step* step;
    int first, end;  // It and those inside it have these numbers.
    std::vector<ValueId> phis;
    mutable absl::flat_hash_map<ValueId, bool> changes;
  };

  Region(const control::Recording& recording,
         absl::Span<const ValueId> variables)
      : recording_(recording), variables_(variables.begin(), variables.end()) {}
  void Survey(const Steps& steps);

  const control::Recording& recording_;
  const absl::flat_hash_set<ValueId> variables_;
  Steps steps_;
  absl::flat_hash_set<ValueId> varying_;
  absl::flat_hash_map<Label, Construct> constructs_;
  // The times of each arm and of each loop's body.
  std::vector<std::pair<control::Time, control::Time>> conditional_;
};

}  // namespace yolk::ir::adjoint

#endif  // YOLK_IR_CONTROL_ADJOINT_REGION_H_

// What a ProcedureBuilder has been told, in order. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_RECORDING_H_
#define YOLK_IR_CONTROL_FINISH_RECORDING_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "ir/control/finish/steps.h"
#include "ir/control/finish/values.h"

namespace yolk::ir::control {

struct Event {
  // The calls of these names.
  enum Kind : uint8_t {
    kBeginIf,
    kElse,
    kBeginLoop,
    kEnd,
    kJump,
    kBind,
    kRequire,
    kFail,
  };

  Kind kind;
  ValueIds operands;
  Label label = kNone;
  int32_t edge = kNone;
  ValueId counter = kNone;
  Fail failure;
  Position position;
  Time time = 0;
};

struct Edge {
  Label label;
  absl::btree_map<ValueId, ValueId> feeds;  // By phi.
};

struct Recording {
  explicit Recording(Builder& builder) : values(builder) {}

  // Whether the statements among which `value` was made have been forgotten.
  bool WasRewound(ValueId value) const;
  // The start, stop and step of a counter whose loop is not forgotten, or null.
  const ValueIds* RangeOf(ValueId value) const;

  Values values;
  std::vector<Event> events;
  std::vector<Edge> edges;
  std::vector<bool> has_phis;  // By label.
  // How many events and values there were at each mark.
  std::vector<std::pair<int, Time>> marks;
  // Half-open ranges of values, which ascend and do not overlap.
  std::vector<std::pair<ValueId, ValueId>> rewound;
  absl::flat_hash_set<ValueId> postponed;
  Position position;
  absl::Status mistake;  // The first.
};

// The events as a tree, less those that no path reaches. Fails if they break
// the rules of ProcedureBuilder, or nest too deeply.
// Those before `since` are left out.
absl::StatusOr<Steps> Nest(const Recording& recording, Time since = 0);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_RECORDING_H_

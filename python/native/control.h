// The loops and branches of a trace, and which of its values may fail.

#ifndef YOLK_PYTHON_NATIVE_CONTROL_H_
#define YOLK_PYTHON_NATIVE_CONTROL_H_

#include <functional>
#include <optional>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/types/span.h"
#include "ir/control/builder.h"
#include "ir/control/finish/recording.h"
#include "ir/program.h"

namespace yolk::python {

// A ProcedureBuilder that knows which values every call computes: those made
// while no region was open and no jump was waiting for its label. Python raises
// if one of them fails, whether or not it is used.
class Control {
 public:
  // `is_known` says whether a value depends on no input.
  Control(ir::Builder& values, std::function<bool(ir::ValueId)> is_known);

  // For all that adds no statement.
  ir::ProcedureBuilder& builder() { return builder_; }
  const ir::control::Recording& recording() const {
    return builder_.recording();
  }
  // Calls a function of the builder that adds statements.
  template <typename Function, typename... Arguments>
  auto Add(Function function, Arguments&&... arguments) {
    RequireCertainValues();
    const absl::Cleanup follow = [this] { FollowEvents(); };
    return std::invoke(function, builder_,
                       std::forward<Arguments>(arguments)...);
  }

  bool has_statements() const { return !recording().events.empty(); }

  int Mark();
  void Rewind(int mark);
  void Forget() { Rewind(0); }

  // Values that fail whenever one does that every call computes, from `first`
  // on, that neither `roots` nor a statement needs.
  std::vector<ir::ValueId> UnusedChecks(absl::Span<const ir::ValueId> roots,
                                        ir::ValueId first);

 private:
  struct State {
    int num_events = 0;              // That it has followed.
    std::vector<ir::Label> regions;  // The open ones. A branch has kNone.
    std::vector<ir::Label> waiting;  // For their Bind.
    ir::ValueId first_unrequired = 0;
  };

  bool IsCertain(ir::ValueId x) const;
  void NoteValues();
  void RequireCertainValues();
  void FollowEvents();
  // The cheapest value that fails whenever `x` does. Nullopt if `x` cannot.
  std::optional<ir::ValueId> CheckOf(ir::ValueId x);

  ir::Builder& values_;
  std::function<bool(ir::ValueId)> is_known_;
  ir::ProcedureBuilder builder_;
  State state_;
  std::vector<State> marks_;
  std::vector<bool> is_certain_;  // By value, as far as it has looked.
};

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_CONTROL_H_

// The value of a variable where paths meet: after an `if`, at the head or the
// exit of a loop, or where a function returns.

#ifndef YOLK_FRONTEND_PHIS_H_
#define YOLK_FRONTEND_PHIS_H_

#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "frontend/sizes.h"
#include "frontend/tensor_builder.h"
#include "frontend/values.h"
#include "ir/control/builder.h"

namespace yolk::frontend {

// A *pattern* is a value of which only the types count. An axis of it may be
// *open*: each path then brings its own length, by a phi for that.
class Phis {
 public:
  using Edge = ir::ProcedureBuilder::Edge;

  Phis(TensorBuilder& tensors, ir::ProcedureBuilder& procedure, Sizes& sizes,
       Structs& structs, Faults& faults)
      : tensors_(tensors),
        procedure_(procedure),
        sizes_(sizes),
        structs_(structs),
        faults_(faults) {}

  // The pattern that fits all of `values`, which are of one ast::Kind. Their
  // ranks and element types must be equal, except that literals adapt. So must
  // their extents, unless the program has run-time sizes. A tensor for which
  // there is none is a fault at `site`, which calls it `name`, or "the result"
  // if that is empty.
  Value Common(absl::Span<const Value> values, absl::string_view name,
               Site site);

  // With its empty axes open, if they can be. A loop is sure to lengthen those,
  // and its body may make no sense until it has.
  Value ReadyToGrow(const Value& pattern);

  // Phis at `label` for each tensor of `pattern`.
  Value Add(ir::Label label, const Value& pattern, absl::string_view name);
  // `phis` is of a pattern that fits `value`.
  void Feed(Edge edge, const Value& phis, const Value& value);

  // All three steps, for a label that `values` come to by `edges`. A tensor
  // that is the same on all of them needs no phi, unless it may belong to a
  // loop that they leave: one that was made from `first_inner` on, and is no
  // constant.
  Value Merge(ir::Label label, absl::Span<const Edge> edges,
              absl::Span<const Value> values, ir::ValueId first_inner,
              absl::string_view name, Site site);

  // Whether `phis` serve for `pattern`.
  bool AreAlike(const Value& pattern, const Value& phis) const;
  // `value` if it is a fault, or else the first among its fields at any depth.
  std::optional<Value> FaultIn(const Value& value) const;
  // `pattern`, with a fault wherever `earlier` has one.
  Value KeepFaults(const Value& pattern, const Value& earlier);

 private:
  absl::StatusOr<Value> CommonTensor(absl::Span<const Value> values);
  // `pattern`, with each axis open whose extent `opens` accepts.
  Value Opened(const Value& pattern, absl::FunctionRef<bool(ir::Extent)> opens);
  // The one whose element type the others must take.
  TensorValue MostSettled(absl::Span<const Value> values);
  // Field number `which` of each.
  Values Fields(absl::Span<const Value> values, int which) const;

  TensorBuilder& tensors_;
  ir::ProcedureBuilder& procedure_;
  Sizes& sizes_;
  Structs& structs_;
  Faults& faults_;
  // By phi and axis: the phi for its length, if that is open.
  absl::flat_hash_map<std::pair<ir::ValueId, int>, ir::ValueId> lengths_;
};

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_PHIS_H_

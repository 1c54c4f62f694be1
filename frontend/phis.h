// The value of a variable where paths meet: after an `if`, at the head or the
// exit of a loop, or where a function returns.

#ifndef YOLK_FRONTEND_PHIS_H_
#define YOLK_FRONTEND_PHIS_H_

#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "frontend/tensor_builder.h"
#include "frontend/values.h"
#include "ir/control/builder.h"

namespace yolk::frontend {

// A *pattern* is a value of which only the types count.
class Phis {
 public:
  using Edge = ir::ProcedureBuilder::Edge;

  Phis(TensorBuilder& tensors, ir::ProcedureBuilder& procedure,
       Structs& structs, Faults& faults)
      : tensors_(tensors),
        procedure_(procedure),
        structs_(structs),
        faults_(faults) {}

  // The pattern that fits all of `values`, which are of one ast::Kind. Their
  // shapes and element types must be equal, except that literals adapt. A
  // tensor for which there is none is a fault at `site`, which calls it `name`,
  // or "the result" if that is empty.
  Value Common(absl::Span<const Value> values, absl::string_view name,
               Site site);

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

  bool AreAlike(const Value& a, const Value& b) const;
  // `value` if it is a fault, or else the first among its fields at any depth.
  std::optional<Value> FaultIn(const Value& value) const;
  // `pattern`, with a fault wherever `earlier` has one.
  Value KeepFaults(const Value& pattern, const Value& earlier);

 private:
  absl::StatusOr<TensorValue> CommonTensor(absl::Span<const Value> values);
  // The one whose element type the others must take.
  TensorValue MostSettled(absl::Span<const Value> values);
  // Field number `which` of each.
  Values Fields(absl::Span<const Value> values, int which) const;

  TensorBuilder& tensors_;
  ir::ProcedureBuilder& procedure_;
  Structs& structs_;
  Faults& faults_;
};

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_PHIS_H_

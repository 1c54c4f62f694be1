// How solvers read a program: as terms of a graph that has had no merge, in
// which each class has one node. Internal.

#ifndef YOLK_OPTIMIZER_SOLVE_DEFINITION_H_
#define YOLK_OPTIMIZER_SOLVE_DEFINITION_H_

#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "ir/op.h"
#include "rules/graph.h"
#include "rules/term.h"

namespace yolk::solve {

using rules::ClassId;
using rules::Term;

// The operation that makes a term.
struct Definition {
  explicit Definition(const Term& term);

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&op);
  }
  bool Applies(ir::Function function) const {
    const auto* map = As<ir::Elementwise>();
    return map != nullptr && map->function == function;
  }
  bool IsAddition() const {
    return Applies(ir::Function::kAdd) || Applies(ir::Function::kSubtract);
  }
  // A contraction, or a sum along axes.
  bool Sums() const {
    const auto* reduce = As<ir::Reduce>();
    return reduce != nullptr ? reduce->function == ir::Function::kAdd
                             : As<ir::Contract>() != nullptr;
  }

  ir::Op op;
  absl::InlinedVector<Term, 2> operands;
};

// Which terms have more than one user, and so are still computed if one of
// those does without them. A term that the program lacks counts as shared.
class Sharing {
 public:
  // `terms` are those that `roots` depend on.
  Sharing(const rules::Graph& graph, absl::Span<const ClassId> terms,
          absl::Span<const ClassId> roots);

  bool IsShared(const Term& term) const {
    return term.id() >= uses_.size() || uses_[term.id()] != 1;
  }
  void Share(const Term& term) {
    if (!IsShared(term)) ++uses_[term.id()];
  }

 private:
  std::vector<int> uses_;
};

}  // namespace yolk::solve

#endif  // YOLK_OPTIMIZER_SOLVE_DEFINITION_H_

#include "backend/plan/flow/liveness.h"

#include <ranges>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_set.h"
#include "backend/plan/flow/procedure.h"

namespace yolk::plan::flow {
namespace {

using Live = absl::flat_hash_set<VariableId>;

// Goes backwards through the whole procedure, until the sets at the heads of
// its loops stop growing. Each Visit turns what is live after a statement into
// what is live before it.
class Liveness {
 public:
  explicit Liveness(const ir::Procedure& procedure) : procedure_(procedure) {}

  LastUses Run() && {
    do {
      grew_ = false;
      Live live;
      for (const VariableId result : procedure_.results) Use(result, live);
      Visit(procedure_.body, live);
    } while (grew_);
    return std::move(last_uses_);
  }

 private:
  bool IsLarge(VariableId variable) const {
    return flow::IsLarge(procedure_.variables[variable].type);
  }
  void Use(VariableId variable, Live& live) const {
    if (IsLarge(variable)) live.insert(variable);
  }

  void Visit(const ir::Statements& statements, Live& live) {
    for (const ir::Statement& statement : std::views::reverse(statements))
      std::visit([&](const auto& kind) { Visit(kind, live); }, statement.kind);
  }

  void Visit(const ir::Compute& compute, Live& live) {
    std::vector<VariableId>& last = last_uses_[&compute];
    last.clear();
    for (const ir::Place& input : compute.inputs) {
      if (IsLarge(input.variable) && !live.contains(input.variable))
        last.push_back(input.variable);
    }
    for (const ir::Place& output : compute.outputs) {
      if (!output.window) live.erase(output.variable);
    }
    for (const ir::Place& input : compute.inputs) Use(input.variable, live);
  }

  void Visit(const ir::If& branch, Live& live) {
    Live otherwise = live;
    Visit(branch.then, live);
    Visit(branch.otherwise, otherwise);
    live.merge(otherwise);
  }

  void Visit(const ir::Block& block, Live& live) {
    at_labels_[block.label] = live;
    Visit(block.body, live);
  }

  void Visit(const ir::Loop& loop, Live& live) {
    if (loop.range) Grow(loop.label, live);
    live = at_labels_[loop.label];
    Visit(loop.body, live);
    Grow(loop.label, live);
    live = at_labels_[loop.label];
  }

  void Visit(const ir::Jump& jump, Live& live) {
    live = at_labels_[jump.label];
  }
  static void Visit(const ir::Fail&, Live& live) { live.clear(); }

  void Grow(ir::Label label, const Live& live) {
    Live& known = at_labels_[label];
    for (const VariableId variable : live)
      grew_ |= known.insert(variable).second;
  }

  const ir::Procedure& procedure_;
  absl::flat_hash_map<ir::Label, Live> at_labels_;
  LastUses last_uses_;
  bool grew_ = false;
};

}  // namespace

LastUses FindLastUses(const ir::Procedure& procedure) {
  return Liveness(procedure).Run();
}

}  // namespace yolk::plan::flow

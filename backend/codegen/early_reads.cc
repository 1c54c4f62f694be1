#include "backend/codegen/early_reads.h"

#include <utility>
#include <variant>

namespace yolk::codegen {
namespace {

namespace flow = plan::flow;

// It knows that only scalars are assigned whole, and forgets what a nested
// statement did.
class EarlyReads {
 public:
  explicit EarlyReads(const flow::Procedure& procedure)
      : procedure_(procedure),
        is_assigned_(procedure.variables.size()),
        is_read_early_(procedure.variables.size()) {}

  std::vector<bool> Find() && {
    for (const flow::Result& result : procedure_.results) Read(result.variable);
    for (const ir::SizeBinding& size : procedure_.sizes) Read(size.variable);
    Visit(procedure_.body);
    return std::move(is_read_early_);
  }

 private:
  void Read(ir::VariableId variable) {
    if (!is_assigned_[variable]) is_read_early_[variable] = true;
  }
  void Assign(ir::VariableId variable) {
    if (is_assigned_[variable] ||
        procedure_.variables[variable].type.elements() != 1) {
      return;
    }
    is_assigned_[variable] = true;
    assigned_.push_back(variable);
  }

  void Visit(const flow::Statements& statements) {
    const size_t before = assigned_.size();
    for (const flow::Statement& statement : statements)
      std::visit([&](const auto& kind) { Visit(kind); }, statement.kind);
    for (; assigned_.size() > before; assigned_.pop_back())
      is_assigned_[assigned_.back()] = false;
  }
  void Visit(const flow::Leaf& leaf) {
    for (const ir::SizeBinding& size : leaf.sizes) Read(size.variable);
    for (const ir::Place& place : leaf.shifted) {
      for (const ir::Shift& shift : place.window->shifts) Read(shift.index);
    }
    for (const flow::Action& action : leaf.actions)
      std::visit([&](const auto& kind) { Visit(kind); }, action);
  }
  void Visit(const flow::Run& run) {
    for (const flow::Address& input : run.inputs) Read(input.variable);
    for (const flow::Address& output : run.outputs) Assign(output.variable);
  }
  void Visit(const flow::GuardedRun& guarded) { Visit(guarded.fallback); }
  void Visit(const flow::Copy& copy) {
    Read(copy.from.variable);
    Assign(copy.to.variable);
  }
  void Visit(const flow::If& branch) {
    Read(branch.condition);
    Visit(branch.then);
    Visit(branch.otherwise);
  }
  void Visit(const flow::Block& block) { Visit(block.body); }
  void Visit(const flow::Loop& loop) {
    if (const auto& range = loop.range) {
      for (const ir::Bound& bound : {range->start, range->stop, range->step}) {
        if (bound.variable) Read(*bound.variable);
      }
    }
    Visit(loop.body);
  }
  static void Visit(const auto& /*that_touches_no_small_variable*/) {}

  const flow::Procedure& procedure_;
  std::vector<bool> is_assigned_;
  std::vector<ir::VariableId> assigned_;  // The same ones, in order.
  std::vector<bool> is_read_early_;
};

}  // namespace

std::vector<bool> FindEarlyReads(const flow::Procedure& procedure) {
  return EarlyReads(procedure).Find();
}

}  // namespace yolk::codegen

#include "backend/plan/flow/variables.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <variant>

#include "backend/plan/flow/walk.h"
#include "ir/sizes.h"

namespace yolk::plan::flow {
namespace {

// Small arrays beyond this go to the arena, as a thread's stack may be short.
constexpr int64_t kMaxStackBytes = 16 << 10;
// No machine has this much, so stopping here only prevents overflow.
constexpr int64_t kMaxArenaBytes = int64_t{1} << 60;

// How buffers pass from one variable to another. A buffer is named by the
// variable that starts with it.
class Rotations {
 public:
  Rotations(const Statements& body, size_t variables)
      : leaders_(variables), buffers_(variables) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    std::iota(buffers_.begin(), buffers_.end(), 0);
    ForEachAction(body, [&](const Action& action) {
      const auto* rotate = std::get_if<Rotate>(&action);
      for (size_t i = 1; rotate && i < rotate->variables.size(); ++i) {
        const VariableId a = rotate->variables[i - 1], b = rotate->variables[i];
        std::swap(buffers_[a], buffers_[b]);
        leaders_[Group(a)] = Group(b);
      }
    });
  }

  // The same for all the variables that may ever hold one buffer.
  VariableId Group(VariableId variable) {
    while (leaders_[variable] != variable)
      variable = leaders_[variable] = leaders_[leaders_[variable]];
    return variable;
  }
  // The buffer that it ends with, if each statement runs once.
  VariableId LastBuffer(VariableId variable) const {
    return buffers_[variable];
  }

 private:
  std::vector<VariableId> leaders_;
  std::vector<VariableId> buffers_;
};

int64_t LargestArenaOfPlans(const Statements& body) {
  int64_t bytes = 0;
  ForEachAction(body, [&](const Action& action) {
    if (const auto* run = std::get_if<Run>(&action)) {
      bytes = std::max(bytes, run->plan.arena_bytes);
    } else if (const auto* guarded = std::get_if<GuardedRun>(&action)) {
      bytes = std::max({bytes, guarded->regrouped.plan.arena_bytes,
                        guarded->fallback.plan.arena_bytes});
    }
  });
  return bytes;
}

}  // namespace

Variables::Variables(const ir::Procedure& procedure) : procedure_(procedure) {
  for (const auto& [name, type] : procedure.variables)
    variables_.push_back({name, type});
  for (int i = 0; i < procedure.num_parameters; ++i) {
    variables_[i].home = Variable::kInput;
    variables_[i].place = i;
  }
}

bool Variables::IsMovable(VariableId variable) const {
  return variable >= procedure_.num_parameters &&
         IsLarge(variables_[variable].type);
}

bool Variables::IsLate(VariableId result) const {
  const ir::Symbols symbols = ir::SymbolsOf(type(result).shape);
  return std::ranges::any_of(procedure_.sizes, [&](const auto& size) {
    return size.variable >= procedure_.num_parameters &&
           symbols.contains(size.symbol);
  });
}

VariableId Variables::Add(const ir::Type& type) {
  variables_.push_back({.type = type});
  return variables_.size() - 1;
}

VariableId Variables::SpareOf(VariableId variable) {
  const auto [spare, is_new] = spares_.try_emplace(variable);
  if (is_new) spare->second = Add(type(variable));
  return spare->second;
}

VariableId Variables::Temporary(const ir::Type& type, int number) {
  if (!IsLarge(type)) return Add(type);
  // A flexible one serves for any shape.
  const auto [shared, is_new] = temporaries_.try_emplace(
      {IsFlexible(type) ? ir::Type{type.dtype} : type, number});
  if (is_new) shared->second = Add(type);
  return shared->second;
}

void Variables::Place(Procedure& plan) && {
  // One result of each group lends it the caller's buffer. Another may end up
  // in that buffer, and so is copied out first.
  Rotations rotations(plan.body, variables_.size());
  std::vector<bool> has_lender(variables_.size());
  std::vector<Result> lenders;
  for (int output = 0; output < std::ssize(procedure_.results); ++output) {
    const VariableId result = procedure_.results[output];
    const VariableId group = rotations.Group(result);
    const bool is_late = IsLate(result);
    if (is_late || !IsMovable(result) || has_lender[group]) {
      plan.results.push_back({result, output, is_late});
      continue;
    }
    has_lender[group] = true;
    lenders.push_back({result, output});
    Variable& first_holder = variables_[rotations.LastBuffer(result)];
    first_holder.home = Variable::kOutput;
    first_holder.place = output;
  }
  std::ranges::copy(lenders, std::back_inserter(plan.results));

  plan.arena_bytes = RoundUp(LargestArenaOfPlans(plan.body), kCacheLineBytes);
  int64_t stack_bytes = 0;
  for (Variable& variable : variables_) {
    if (variable.home != Variable::kStack) continue;
    if (IsFlexible(variable.type)) {
      variable.home = Variable::kHeap;
      continue;
    }
    if (variable.type.elements() <= 1) continue;
    const int64_t bytes = variable.type.bytes();
    if (bytes <= std::min(kMaxSmallBytes, kMaxStackBytes - stack_bytes)) {
      stack_bytes += bytes;
      continue;
    }
    variable.home = Variable::kArena;
    variable.place = plan.arena_bytes;
    plan.arena_bytes = std::min(
        plan.arena_bytes + RoundUp(bytes, kCacheLineBytes), kMaxArenaBytes);
  }
  plan.variables = std::move(variables_);
  plan.sizes = procedure_.sizes;
}

}  // namespace yolk::plan::flow

#include "ir/control/finish/tallies.h"

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace yolk::ir::control {
namespace {

// From a start below the first, steps up to the second take 2^57 additions to
// reach the third. That is years at the speed of any processor.
constexpr int64_t kMostStart = int64_t{1} << 61;
constexpr int64_t kMostStep = 16;
constexpr int64_t kFar = int64_t{1} << 62;
constexpr size_t kMostValues = 256;

class TallyFinder {
 public:
  explicit TallyFinder(const Ssa& ssa) : values_(ssa.values), body_(ssa.body) {}

  bool NeverFails(const Step& step) {
    if (step.kind != Step::kFailIf || !step.fails_on) return false;
    const Node& test = values_.node(step.operands[0]);
    if (!test.Applies(Function::kLess) ||
        values_.type(test.operands[0]) != Type{DType::kI64, {}}) {
      return false;
    }
    const ValueId low = test.operands[0], high = test.operands[1];
    return (IsFar(low, 1) && IsTally(high)) ||
           (IsFar(high, -1) && IsTally(low));
  }

 private:
  bool IsWithin(ValueId x, int64_t most) const {
    const Tensor* constant = values_.constant(x);
    return constant != nullptr && constant->GetInteger(0) >= -most &&
           constant->GetInteger(0) <= most;
  }

  bool IsTruth(ValueId x) const {
    const Node& node = values_.node(x);
    return node.Applies(Function::kToI64) &&
           values_.type(node.operands[0]).dtype == DType::kBool;
  }

  bool IsFar(ValueId x, int sign) const {
    const Node& node = values_.node(x);
    if (node.Applies(sign > 0 ? Function::kSubtract : Function::kAdd) &&
        IsTruth(node.operands[1])) {
      x = node.operands[0];
    }
    const Tensor* constant = values_.constant(x);
    return constant != nullptr && !IsWithin(x, kFar) &&
           (constant->GetInteger(0) > 0) == (sign > 0);
  }

  bool IsStep(ValueId x) const { return IsWithin(x, kMostStep) || IsTruth(x); }

  bool IsTally(ValueId root) {
    if (feeds_.empty()) {
      ForEachStep(body_, [&](const Step& step) {
        for (const auto& [phi, fed] : step.feeds) feeds_[phi].push_back(fed);
      });
    }
    absl::flat_hash_set<ValueId> seen;
    for (std::vector<ValueId> pending = {root}; !pending.empty();) {
      const ValueId x = pending.back();
      pending.pop_back();
      if (IsWithin(x, kMostStart) || !seen.insert(x).second) continue;
      const Node& node = values_.node(x);
      if (seen.size() > kMostValues) return false;
      if (values_.kind(x) == Kind::kPhi) {
        pending.insert(pending.end(), feeds_[x].begin(), feeds_[x].end());
      } else if ((node.Applies(Function::kAdd) ||
                  node.Applies(Function::kSubtract)) &&
                 IsStep(node.operands[1])) {
        pending.push_back(node.operands[0]);
      } else {
        return false;
      }
    }
    return true;
  }

  const Values& values_;
  const Steps& body_;
  absl::flat_hash_map<ValueId, ValueIds> feeds_;
};

}  // namespace

bool DropTestsOfTallies(Ssa& ssa) {
  TallyFinder finder(ssa);
  bool changed = false;
  // Pruning removes a step that requires what cannot fail.
  ForEachStep(ssa.body, [&](Step& step) {
    if (!finder.NeverFails(step)) return;
    step.kind = Step::kRequire;
    changed = true;
  });
  return changed;
}

}  // namespace yolk::ir::control

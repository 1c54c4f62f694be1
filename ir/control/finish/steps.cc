#include "ir/control/finish/steps.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace yolk::ir::control {

bool HasExit(const Step& loop) {
  absl::flat_hash_set<Label> inside = {loop.label};
  bool leaves = false;
  ForEachStep(loop.body, [&](const Step& step) {
    if (step.kind != Step::kJump) inside.insert(step.label);
    leaves |= !inside.contains(step.label);
  });
  return leaves;
}

std::vector<ValueId> Cone(const Values& values, const Steps& steps,
                          absl::Span<const ValueId> roots,
                          absl::FunctionRef<bool(ValueId)> is_leaf) {
  absl::flat_hash_set<ValueId> seen;
  std::vector<ValueId> cone;
  const auto add = [&](absl::Span<const ValueId> more) {
    for (const ValueId value : more) {
      if (seen.insert(value).second) cone.push_back(value);
    }
  };
  absl::flat_hash_map<ValueId, ValueIds> feeds;
  add(roots);
  ForEachStep(steps, [&](const Step& step) {
    add(step.operands);
    if (step.counter != kNone) add({step.counter});
    for (const auto& [phi, value] : step.feeds) feeds[phi].push_back(value);
  });
  for (size_t next = 0; next < cone.size();) {
    const ValueId value = cone[next++];
    if (!is_leaf(value)) {
      add(values.needs(value));
      if (values.kind(value) == Kind::kPhi) add(feeds[value]);
      continue;
    }
    for (const Symbol& symbol : SymbolsOf(values.type(value).shape)) {
      if (values.definition(symbol) != kNone) add({values.definition(symbol)});
    }
  }
  std::ranges::sort(cone);
  return cone;
}

}  // namespace yolk::ir::control

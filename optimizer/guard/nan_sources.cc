#include "optimizer/guard/nan_sources.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <tuple>
#include <variant>

#include "ir/axes.h"
#include "ir/form.h"

namespace yolk::guard {
namespace {

using ir::Function;
using ir::ValueId;

// Following no more than these keeps the work linear.
constexpr size_t kMaxReaches = 8;

// A NaN anywhere in `source` makes a value NaN all along some of its axes.
struct Reach {
  ValueId source;
  uint64_t axes;  // A bit for each.
};

uint64_t AllAxes(const ir::Type& type) {
  return (uint64_t{1} << type.rank()) - 1;
}

// The axes of `result` that a NaN fills if it fills `axes` of an operand, whose
// axis i is axis `labels[i]` of the result, or is summed.
uint64_t Follow(uint64_t axes, const ir::Dims& labels, const ir::Type& result) {
  uint64_t filled = AllAxes(result);
  for (size_t i = 0; i < labels.size(); ++i) {
    if ((axes >> i & 1) == 0 && labels[i] < result.rank() &&
        !SurelyAtMost(result.shape[labels[i]], 1)) {
      filled &= ~(uint64_t{1} << labels[i]);
    }
  }
  return filled;
}

// The labels of each operand from which every NaN reaches `value`.
std::vector<ir::Dims> LabelsOf(const ir::Program& program, ValueId value) {
  const ir::Node& node = program.nodes[value];
  const ir::Dims same = ir::Iota(node.type.rank());
  if (const auto* broadcast = node.As<ir::Broadcast>())
    return {broadcast->kept};
  if (const auto* transpose = node.As<ir::Transpose>()) {
    return {ir::Inverse(transpose->permutation)};
  }
  if (node.As<ir::Keep>() || node.Applies(Function::kNegate)) return {same};
  if (node.Applies(Function::kAdd) || node.Applies(Function::kSubtract) ||
      node.Applies(Function::kMultiply) || node.Applies(Function::kDivide)) {
    return {same, same};
  }
  const ir::Form form = program.form(value);
  const auto* fold = std::get_if<ir::form::Fold>(&form);
  if (fold == nullptr || ir::MayBeEmpty(fold->extents)) return {};
  return {fold->labels.begin(), fold->labels.end()};
}

std::vector<Reach> ReachesInto(const ir::Program& program, ValueId value,
                               const std::vector<std::vector<Reach>>& known) {
  const ir::Node& node = program.nodes[value];
  std::vector<Reach> reaches;
  if (node.As<ir::Reshape>()) {
    const uint64_t whole = AllAxes(program.type(node.operands[0]));
    for (const auto [source, axes] : known[node.operands[0]]) {
      reaches.push_back({source, axes == whole ? AllAxes(node.type) : 0});
    }
  }
  const std::vector<ir::Dims> labels = LabelsOf(program, value);
  for (size_t i = 0; i < labels.size(); ++i) {
    for (const auto [source, axes] : known[node.operands[i]]) {
      reaches.push_back({source, Follow(axes, labels[i], node.type)});
    }
  }
  std::ranges::sort(reaches, {}, [](const Reach& reach) {
    return std::tuple(-std::popcount(reach.axes), reach.source, reach.axes);
  });
  reaches.resize(std::min(reaches.size(), kMaxReaches));
  return reaches;
}

}  // namespace

std::vector<ir::ValueIds> FindNanSources(const ir::Program& program,
                                         const std::vector<bool>& regrouped) {
  std::vector<std::vector<Reach>> reaches;
  std::vector<ir::ValueIds> nan_sources;
  for (const ir::Node& node : program.nodes) {
    const ValueId value = reaches.size();
    const bool follows =
        regrouped[value] || ir::IsLayout(node.op) || node.As<ir::Keep>();
    reaches.push_back(follows ? ReachesInto(program, value, reaches)
                              : std::vector<Reach>{{value, 0}});
    nan_sources.emplace_back();
    for (const auto [source, axes] : reaches.back()) {
      if (axes == AllAxes(node.type)) nan_sources.back().push_back(source);
    }
  }
  return nan_sources;
}

}  // namespace yolk::guard

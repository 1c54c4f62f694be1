#include "optimizer/guard/lookahead.h"

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <vector>

#include "ir/axes.h"
#include "optimizer/guard/axis_origins.h"

namespace yolk::guard {
namespace {

using enum ir::Function;
using ir::ValueId;

constexpr int kLookahead = 64;

// How many values are looked at, `value` among them.
int CountFrom(const ir::Program& program, ValueId value) {
  return std::min<int>(kLookahead, std::ssize(program.nodes) - value);
}

}  // namespace

bool IsComparedWithItself(const ir::Program& program, ValueId value) {
  std::bitset<kLookahead> derived = 1;
  const auto is_derived = [&](ValueId x) {
    return x >= value && derived[x - value];
  };
  for (int i = 1; i < CountFrom(program, value); ++i) {
    const ir::Node& node = program.nodes[value + i];
    if ((node.Applies(kAdd) || node.Applies(kSubtract) ||
         node.Applies(kDivide)) &&
        std::ranges::all_of(node.operands, is_derived)) {
      return true;
    }
    derived[i] = std::ranges::any_of(node.operands, is_derived);
  }
  return false;
}

bool IsOnlyAnAddend(const ir::Program& program, ValueId value) {
  std::bitset<kLookahead> scaled = 1;
  const auto is_scaled = [&](ValueId x) {
    return x >= value && x - value < kLookahead && scaled[x - value];
  };
  bool is_added = false;
  for (int i = 1; i < CountFrom(program, value); ++i) {
    const ir::Node& node = program.nodes[value + i];
    if (std::ranges::none_of(node.operands, is_scaled)) continue;
    scaled[i] = node.Applies(kMultiply) || node.Applies(kNegate);
    if (scaled[i]) continue;
    if (!node.Applies(kAdd) && !node.Applies(kSubtract)) return false;
    is_added = true;
  }
  return is_added && std::ranges::none_of(program.outputs, is_scaled);
}

bool IsFoldedAlong(const ir::Program& program, ValueId value,
                   const ir::Dims& axes) {
  // For each value from `value` on, the axes that stem from `axes`.
  std::vector<ir::Dims> followed = {axes};
  for (int i = 1; i < CountFrom(program, value); ++i) {
    const ir::Node& node = program.nodes[value + i];
    ir::Dims after;
    for (size_t operand = 0; operand < node.operands.size(); ++operand) {
      const ValueId x = node.operands[operand];
      if (x < value || followed[x - value].empty()) continue;
      after = ir::Union(
          after, AxesAfter(program, value + i, operand, followed[x - value]));
    }
    followed.push_back(ir::Intersection(after, ir::Iota(node.type.rank())));
    if (followed.back().size() < after.size()) return true;
  }
  return false;
}

}  // namespace yolk::guard

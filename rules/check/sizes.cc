#include "rules/check/sizes.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/axes.h"

namespace yolk::rules {
namespace {

// The axes along which `node` looks for an extreme.
ir::Dims PickedAxes(const ir::Node& node) {
  if (const auto* pick = node.As<ir::ArgReduce>()) return {pick->axis};
  const auto* reduce = node.As<ir::Reduce>();
  const bool picks =
      reduce != nullptr && (reduce->function == ir::Function::kMaximum ||
                            reduce->function == ir::Function::kMinimum);
  return picks ? reduce->axes : ir::Dims();
}

}  // namespace

absl::StatusOr<ir::Program> Generalized(const ir::Program& program,
                                        const ir::Shape& extents) {
  return ir::MapExtents(program, [&](ir::Extent extent) {
    const auto* general =
        std::ranges::find(extents, extent.typical(), &ir::Extent::typical);
    return general == extents.end() ? extent : *general;
  });
}

std::vector<ir::Sizes> TrialSizes(const ir::Symbols& symbols,
                                  std::mt19937_64& random) {
  constexpr int kTrials = 5;
  std::vector<ir::Sizes> trials(kTrials);
  for (const ir::Symbol& symbol : symbols) {
    for (int64_t i = 0; i < kTrials; ++i) {
      trials[i][symbol] =
          i < 2 ? std::max(symbol.least, i)
                : symbol.least + static_cast<int64_t>(random() % 4);
    }
  }
  return trials;
}

bool PicksFromNothing(const ir::Program& program, const ir::Sizes& sizes) {
  return std::ranges::any_of(program.nodes, [&](const ir::Node& node) {
    const ir::Dims axes = PickedAxes(node);
    if (axes.empty()) return false;
    const ir::Shape& shape = program.type(node.operands[0]).shape;
    return ir::IsEmpty(ir::WithSizes(ir::Gather(shape, axes), sizes));
  });
}

std::string Describe(const ir::Sizes& sizes) {
  return absl::StrJoin(sizes, ", ", [](std::string* text, const auto& size) {
    absl::StrAppend(text, ir::ToString(ir::Extent(size.first)), " = ",
                    size.second);
  });
}

}  // namespace yolk::rules

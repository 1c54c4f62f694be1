#include "backend/plan/lower/symmetry.h"

#include <cstdint>
#include <utility>

#include "ir/axes.h"

namespace yolk::plan {
namespace {

using ir::Dims;
using ir::ValueId;

// Below this order, skipping half of a symmetric product saves next to nothing.
constexpr int64_t kMinSymmetricOrder = 48;
// With fewer terms, the mirror would cost more than it saves.
constexpr int64_t kMinSymmetricTerms = 64;

// The operand under any transposes, and the labels of its axes.
std::pair<ValueId, Dims> SkipTransposes(const ir::Program& program,
                                        ValueId value, Dims labels) {
  for (;; value = program.nodes[value].operands[0]) {
    const ir::Node& node = program.nodes[value];
    if (const auto* transpose = node.As<ir::Transpose>()) {
      labels = ir::Gather(labels, ir::Inverse(transpose->permutation));
    } else if (node.As<ir::Keep>() == nullptr) {
      return {value, std::move(labels)};
    }
  }
}

}  // namespace

bool IsLargeSymmetricProduct(const ir::Program& program, const ir::Node& node) {
  const auto* contract = node.As<ir::Contract>();
  if (contract == nullptr || contract->rank < 2 ||
      !ir::IsFloat(node.type.dtype))
    return false;
  const int row = contract->rank - 2;
  const int column = contract->rank - 1;
  if (node.type.shape[row] < kMinSymmetricOrder ||
      node.type.shape[row] != node.type.shape[column] ||
      ir::Contains(contract->lhs, row) == ir::Contains(contract->lhs, column)) {
    return false;
  }
  auto [lhs, lhs_labels] =
      SkipTransposes(program, node.operands[0], contract->lhs);
  auto [rhs, rhs_labels] =
      SkipTransposes(program, node.operands[1], contract->rhs);
  for (int64_t& label : rhs_labels) {
    if (label == row || label == column) label = row + column - label;
  }
  const int64_t lines = node.type.elements() / node.type.shape[row];
  return lhs == rhs && lhs_labels == rhs_labels && lines > 0 &&
         program.type(lhs).elements() / lines >= kMinSymmetricTerms;
}

}  // namespace yolk::plan

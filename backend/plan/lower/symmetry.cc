#include "backend/plan/lower/symmetry.h"

#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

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

// The same, also under a scale that does not vary along the label `own`.
std::pair<ValueId, Dims> SkipWeights(const ir::Program& program, ValueId value,
                                     Dims labels, int64_t own) {
  std::tie(value, labels) = SkipTransposes(program, value, labels);
  const ir::Node& node = program.nodes[value];
  const bool multiplies = node.Applies(ir::Function::kMultiply);
  if (!multiplies && !node.Applies(ir::Function::kDivide))
    return {value, labels};
  for (int side = 1; side >= (multiplies ? 0 : 1); --side) {
    const auto* scale = program.nodes[node.operands[side]].As<ir::Broadcast>();
    if (scale != nullptr && !ir::Contains(ir::Gather(labels, scale->kept), own))
      return SkipTransposes(program, node.operands[1 - side], labels);
  }
  return {value, labels};
}

// If `weighted`, the operands are taken without their weights.
bool IsLargeGram(const ir::Program& program, const ir::Node& node,
                 bool weighted) {
  const auto* contract = node.As<ir::Contract>();
  if (contract == nullptr || contract->rank < 2 ||
      !ir::IsFloat(node.type.dtype))
    return false;
  const int row = contract->rank - 2;
  const int column = contract->rank - 1;
  const ir::Extent order = node.type.shape[row];
  if (!order.is_constant() || order.constant() < kMinSymmetricOrder ||
      order != node.type.shape[column] ||
      ir::Contains(contract->lhs, row) == ir::Contains(contract->lhs, column)) {
    return false;
  }
  const auto factor = [&](int side) {
    const Dims& labels = side == 0 ? contract->lhs : contract->rhs;
    const int own = ir::Contains(labels, row) ? row : column;
    return weighted ? SkipWeights(program, node.operands[side], labels, own)
                    : SkipTransposes(program, node.operands[side], labels);
  };
  auto [lhs, lhs_labels] = factor(0);
  auto [rhs, rhs_labels] = factor(1);
  for (int64_t& label : rhs_labels) {
    if (label == row || label == column) label = row + column - label;
  }
  const int64_t lines = node.type.elements() / order.constant();
  return lhs == rhs && lhs_labels == rhs_labels && lines > 0 &&
         program.type(lhs).elements() / lines >= kMinSymmetricTerms;
}

}  // namespace

bool IsLargeSymmetricProduct(const ir::Program& program, const ir::Node& node) {
  return IsLargeGram(program, node, /*weighted=*/false);
}

std::vector<bool> FindWeightedGrams(const ir::Program& program) {
  std::vector<bool> factored(program.nodes.size());
  for (ValueId value = std::ssize(factored) - 1; value >= 0; --value) {
    const ir::Node& node = program.nodes[value];
    const auto* factorize = node.As<ir::Factorize>();
    const bool passes_on =
        factored[value] && (node.As<ir::Elementwise>() || node.As<ir::Keep>());
    if (passes_on || (factorize != nullptr && factorize->symmetric)) {
      for (const ValueId operand : node.operands) factored[operand] = true;
    }
    factored[value] = factored[value] &&
                      !IsLargeSymmetricProduct(program, node) &&
                      IsLargeGram(program, node, /*weighted=*/true);
  }
  return factored;
}

}  // namespace yolk::plan

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "ir/axes.h"
#include "optimizer/passes/passes.h"

namespace yolk::optimizer {
namespace {

using ir::Function;
using ir::Node;
using ir::Program;
using ir::ValueId;

// One flag per value.
using Flags = std::vector<bool>;

bool AnyOf(absl::Span<const ValueId> values, const Flags& flags) {
  return std::ranges::any_of(values, [&](ValueId v) { return flags[v]; });
}

bool IsSum(const Node& node) {
  const auto* reduce = node.As<ir::Reduce>();
  return reduce != nullptr && reduce->function == Function::kAdd;
}

bool IsProduct(const Node& node) {
  return node.Applies(Function::kMultiply) || node.As<ir::Contract>();
}

// The operands that regrouping can reach through `node`.
absl::Span<const ValueId> LinearOperands(const Node& node) {
  if (node.Applies(Function::kDivide) || node.As<ir::Take>() ||
      node.As<ir::Pad>()) {
    return {node.operands.data(), 1};
  }
  if (ir::IsLayout(node.op) || node.As<ir::Slice>() ||
      node.As<ir::Diagonal>() || node.As<ir::Join>() || node.As<ir::Diag>() ||
      IsSum(node) || IsProduct(node) || node.Applies(Function::kAdd) ||
      node.Applies(Function::kNegate)) {
    return node.operands;
  }
  return {};
}

// Subtractions, also those spelled `a + -b` or `a + -2 * b`.
Flags FindDifferences(const Program& program) {
  Flags negated;
  Flags differences;
  for (const Node& node : program.nodes) {
    const bool adds = node.Applies(Function::kAdd);
    const bool on_negated = AnyOf(LinearOperands(node), negated);
    const auto* constant = node.As<ir::Constant>();
    negated.push_back(
        (constant != nullptr && constant->value.Uniform().value_or(0) < 0) ||
        node.Applies(Function::kNegate) || (on_negated && !adds));
    differences.push_back(node.Applies(Function::kSubtract) ||
                          (on_negated && adds));
  }
  return differences;
}

bool IsMatrixProduct(const Node& node) {
  const auto* product = node.As<ir::Contract>();
  return product != nullptr &&
         !ir::Difference(product->lhs, product->rhs).empty() &&
         !ir::Difference(product->rhs, product->lhs).empty();
}

bool HasDiagonalOperand(const Program& program, const Node& node) {
  return std::ranges::any_of(node.operands, [&](ValueId x) {
    const Node& operand = program.nodes[x];
    return program.nodes[operand.As<ir::Broadcast>() ? operand.operands[0] : x]
        .As<ir::Diag>();
  });
}

// In a product of matrices, `I - P` is an operator and no centring of data.
Flags FindMultipliedDifferences(const Program& program) {
  const Flags differences = FindDifferences(program);
  Flags of_any;
  Flags of_data;
  for (const Node& node : program.nodes) {
    const bool differs = differences[of_any.size()];
    of_any.push_back(differs || AnyOf(LinearOperands(node), of_any));
    of_data.push_back((differs && !HasDiagonalOperand(program, node)) ||
                      AnyOf(LinearOperands(node), of_data));
  }

  Flags multiplied(differences.size());
  for (ValueId value = std::ssize(differences) - 1; value >= 0; --value) {
    const Node& node = program.nodes[value];
    if (differences[value]) continue;
    const Flags& marked = IsMatrixProduct(node) ? of_data : of_any;
    if (multiplied[value] || (IsProduct(node) && marked[node.operands[0]] &&
                              marked[node.operands[1]])) {
      for (const ValueId operand : LinearOperands(node)) {
        multiplied[operand] = true;
      }
    }
    multiplied[value] = false;
  }
  return multiplied;
}

// Whether two computations of `node` on equal operands may round differently.
bool RoundingIsOpen(const Node& node) {
  const auto* map = node.As<ir::Elementwise>();
  return map != nullptr ? map->function > Function::kSqrt
                        : IsSum(node) || node.As<ir::Contract>();
}

// The values that a `max` or `min` shares with other users, and that two
// computations might not agree on.
Flags FindSharedExtrema(const Program& program) {
  const std::vector<int> uses = ir::CountUses(program);
  Flags open;
  for (const Node& node : program.nodes) {
    open.push_back(RoundingIsOpen(node) || AnyOf(node.operands, open));
  }

  Flags compared(open.size());
  Flags shared(open.size());
  for (ValueId value = std::ssize(open) - 1; value >= 0; --value) {
    const Node& node = program.nodes[value];
    shared[value] =
        compared[value] && open[value] && (shared[value] || uses[value] > 1);
    if (node.As<ir::Reduce>() && !IsSum(node)) {
      compared[node.operands[0]] = true;
    } else if (compared[value] && ir::IsLayout(node.op)) {
      compared[node.operands[0]] = true;
      if (shared[value]) shared[node.operands[0]] = true;
      shared[value] = false;
    }
  }
  return shared;
}

ValueId UnderLayouts(const Program& program, ValueId value) {
  while (ir::IsLayout(program.nodes[value].op)) {
    value = program.nodes[value].operands[0];
  }
  return value;
}

// Whether `scale` comes from `x` through a reduction or a product of matrices,
// and, unless it is a divisor itself, through a quotient or a power.
bool Normalizes(const Program& program, ValueId scale, bool is_divisor,
                ValueId x) {
  // Enough for a norm with a floor, and few enough to keep the work linear.
  constexpr size_t kMostAncestors = 32;
  struct Path {
    ValueId end;
    bool folds;
    bool divides;
  };
  std::vector<Path> paths = {{scale, false, is_divisor}};
  for (size_t i = 0; i < paths.size() && i < kMostAncestors; ++i) {
    const auto [end, folds, divides] = paths[i];
    if (end == x && folds && divides) return true;
    const Node& node = program.nodes[end];
    const bool is_fold = node.As<ir::Reduce>() || node.As<ir::Contract>();
    if (end <= x || (folds && is_fold)) continue;
    for (const ValueId operand : node.operands) {
      paths.push_back({operand, folds || is_fold,
                       divides || node.Applies(Function::kDivide) ||
                           ir::Name(node.op) == "pow"});
    }
  }
  return false;
}

// Of the values that regrouping could compute in a second way, those that are
// scaled by their own size, as in `x / sqrt(sum(x * x))`.
Flags FindNormalized(const Program& program) {
  Flags summed;
  Flags normalized(program.nodes.size());
  for (const Node& node : program.nodes) {
    const bool subtracts = node.Applies(Function::kSubtract);
    summed.push_back(
        IsSum(node) || node.As<ir::Contract>() || node.As<ir::Solve>() ||
        AnyOf(subtracts ? node.operands : LinearOperands(node), summed));
    const bool divides = node.Applies(Function::kDivide);
    if (!divides && !node.Applies(Function::kMultiply)) continue;
    for (int side = 0; side < (divides ? 1 : 2); ++side) {
      const ValueId x = UnderLayouts(program, node.operands[side]);
      if (summed[x] && Normalizes(program, node.operands[1 - side], divides, x))
        normalized[x] = true;
    }
  }
  return normalized;
}

Program Protect(const Program& program, const Flags& kept,
                const Flags& pinned) {
  return ir::Transform(program, [&](ir::Builder& builder, ValueId value,
                                    const ir::ValueIds& operands) {
    const Node& node = program.nodes[value];
    if (!kept[value] && !pinned[value]) {
      return builder.Emit(node.op, operands, node.origin);
    }
    const ValueId inner =
        node.As<ir::Keep>()
            ? operands[0]
            : builder.Emit(node.op, operands, {node.origin.position});
    return builder.Emit(ir::Keep{pinned[value]}, {inner}, node.origin);
  });
}

}  // namespace

Program ProtectCancellation(const Program& program) {
  return Protect(program, FindMultipliedDifferences(program),
                 FindSharedExtrema(program));
}

Program ProtectNormalized(const Program& program) {
  return Protect(program, FindNormalized(program), Flags(program.nodes.size()));
}

}  // namespace yolk::optimizer

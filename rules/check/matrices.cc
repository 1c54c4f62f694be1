#include "rules/check/matrices.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "ir/axes.h"
#include "ir/interpreter.h"

namespace yolk::rules {

ir::ValueId MaybeStructured(ir::Builder& builder, ir::ValueId x, Dice& dice,
                            std::vector<ir::ValueId>& outputs) {
  const ir::Type type = builder.type(x);
  const int rank = type.rank();
  if (rank < 2 || type.shape[rank - 2] != type.shape.back() ||
      !ir::IsFloat(type.dtype) || !dice.OneIn(3)) {
    return x;
  }
  const int64_t kind = dice.Below(5);
  if (kind < 2) return builder.Emit(ir::Triangle{kind == 1, 0}, {x});
  if (kind == 2) {
    return builder.Emit(ir::Diag{},
                        {builder.Emit(ir::Diagonal{rank - 2, rank - 1}, {x})});
  }
  if (kind == 3) {
    const ir::Dims batch = ir::Iota(rank - 2);
    const ir::Contract labels{ir::Concat(batch, {rank - 2, rank}),
                              ir::Concat(batch, {rank - 1, rank}), rank};
    const ir::ValueId gram = builder.Emit(labels, {x, x});
    outputs.push_back(builder.Emit(ir::Cholesky{}, {gram}));
    return gram;
  }
  ir::Dims swap = ir::Iota(rank);
  std::swap(swap[rank - 2], swap[rank - 1]);
  return builder.Emit(ir::Elementwise{ir::Function::kAdd},
                      {x, builder.Emit(ir::Transpose{swap}, {x})});
}

bool DividesByStructure(const ir::Program& program) {
  std::vector<bool> has_zeros;
  for (const ir::Node& node : program.nodes) {
    if (node.Applies(ir::Function::kDivide) && has_zeros[node.operands[1]])
      return true;
    const bool inherits =
        !node.As<ir::Diagonal>() &&
        std::ranges::any_of(node.operands,
                            [&](ir::ValueId x) { return has_zeros[x]; });
    has_zeros.push_back(inherits || node.As<ir::Triangle>() ||
                        node.As<ir::Diag>());
  }
  return false;
}

bool IsWellConditioned(const ir::Program& program,
                       absl::Span<const ir::Tensor> inputs) {
  constexpr double kLargestInverse = 20;
  ir::Builder builder(program.parameters);
  for (const ir::Node& node : program.nodes)
    builder.Emit(node.op, node.operands);
  std::vector<ir::ValueId> inverses;
  for (const ir::Node& node : program.nodes) {
    std::visit(
        [&](const auto& op) {
          if constexpr (requires { op.given; })
            inverses.push_back(
                builder.Emit(ir::Invert{op.given}, {node.operands[0]}));
        },
        node.op);
  }
  if (inverses.empty()) return true;
  const auto results = ir::Interpret(builder.Finish(inverses), inputs);
  if (!results.ok()) return false;
  for (const ir::Tensor& inverse : *results) {
    for (int64_t i = 0; i < inverse.size(); ++i) {
      if (!(std::abs(inverse.Get(i)) < kLargestInverse)) return false;
    }
  }
  return true;
}

}  // namespace yolk::rules

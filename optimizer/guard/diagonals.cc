#include "optimizer/guard/diagonals.h"

#include <algorithm>
#include <vector>

#include "ir/program.h"
#include "optimizer/guard/norms.h"

namespace yolk::guard {
namespace {

using enum ir::Function;
using ir::ValueId;

// Whether each value is made as a diagonal matrix.
std::vector<bool> FindDiagonals(const ir::Program& program) {
  std::vector<bool> diagonal;
  const auto is_diagonal = [&](ValueId x) -> bool { return diagonal[x]; };
  for (const ir::Node& node : program.nodes) {
    const bool adds = node.Applies(kAdd) || node.Applies(kSubtract);
    diagonal.push_back(
        node.As<ir::Diag>() ||
        (adds && std::ranges::all_of(node.operands, is_diagonal)) ||
        (node.Applies(kMultiply) &&
         std::ranges::any_of(node.operands, is_diagonal)) ||
        (node.Applies(kDivide) && diagonal[node.operands[0]]));
  }
  return diagonal;
}

// Adds to `norms` the diagonal of `matrix`, which is one of those.
ValueId EmitDiagonal(const ir::Program& written, ValueId matrix,
                     const std::vector<bool>& diagonal, Norms& norms) {
  std::vector<bool> needed(matrix + 1);
  needed[matrix] = true;
  for (ValueId value = matrix; value >= 0; --value) {
    if (!needed[value]) continue;
    for (const ValueId x : written.nodes[value].operands) needed[x] = true;
  }
  // By written value: its copy, and that of its diagonal if it is only that.
  std::vector<ValueId> copies(matrix + 1);
  std::vector<ValueId> vectors(matrix + 1);
  for (ValueId value = 0; value <= matrix; ++value) {
    if (!needed[value]) continue;
    const ir::Node& node = written.nodes[value];
    ir::ValueIds operands = node.operands;
    for (ValueId& x : operands) x = copies[x];
    copies[value] = norms.Emit(node.op, operands);
    if (node.As<ir::Diag>()) {
      vectors[value] = operands[0];
    } else if (diagonal[value]) {
      const int row = node.type.rank() - 2;
      operands = node.operands;
      for (ValueId& x : operands) {
        x = diagonal[x] ? vectors[x]
                        : norms.Emit(ir::Diagonal{row, row + 1}, {copies[x]});
      }
      vectors[value] = norms.Emit(node.op, operands);
    }
  }
  return vectors[matrix];
}

}  // namespace

void GuardWrittenDiagonals(ErrorAnalysis& analysis) {
  FormulaBuilder& f = analysis.formula();
  const ir::Program& written = analysis.baseline().written();
  const std::vector<bool> diagonal = FindDiagonals(written);
  for (const ir::Node& node : written.nodes) {
    if (!node.As<ir::Factorize>() || !diagonal[node.operands[0]] ||
        node.type.elements() == 0) {
      continue;
    }
    const ValueId pivots =
        EmitDiagonal(written, node.operands[0], diagonal, analysis.norms());
    analysis.Require(
        analysis.program().outputs[0], "from no singular diagonal matrix",
        f.Ratio(f.Constant(LeastNormal(node.type.dtype)),
                analysis.norms().Measured(pivots, Norm::kSmallest)));
  }
}

}  // namespace yolk::guard

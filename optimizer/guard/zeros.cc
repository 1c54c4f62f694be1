#include "optimizer/guard/zeros.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/form.h"
#include "ir/program.h"
#include "optimizer/guard/fingerprint.h"
#include "optimizer/guard/norms.h"

namespace yolk::guard {
namespace {

using enum ir::Function;
using ir::ValueId;

bool IsProduct(const ir::Node& node) {
  return node.Applies(kMultiply) || node.As<ir::Contract>() != nullptr;
}

// Whether each value has zeros because of how it is made.
std::vector<bool> FindZeros(const ir::Program& program) {
  std::vector<bool> zeros;
  const auto has_zeros = [&](ValueId x) -> bool { return zeros[x]; };
  for (const ir::Node& node : program.nodes) {
    const auto* constant = node.As<ir::Constant>();
    const bool needs_all = node.Applies(kAdd) || node.Applies(kSubtract) ||
                           node.As<ir::Contract>();
    const bool needs_any = node.Applies(kMultiply) || node.Applies(kNegate) ||
                           node.Applies(kDivide) ||
                           OnlyPicks(program, zeros.size());
    zeros.push_back(
        ir::IsFloat(node.type.dtype) &&
        (node.As<ir::Diag>() || node.As<ir::Triangle>() ||
         (constant != nullptr && constant->value.Uniform() == 0) ||
         (needs_all && std::ranges::all_of(node.operands, has_zeros)) ||
         (needs_any && std::ranges::any_of(node.operands, has_zeros))));
  }
  return zeros;
}

// Whether each value is multiplied by one that has such zeros.
std::vector<bool> FindFactorsOfZeros(const ir::Program& program) {
  const std::vector<bool> zeros = FindZeros(program);
  std::vector<bool> factors(zeros.size());
  for (const ir::Node& node : program.nodes) {
    if (!IsProduct(node)) continue;
    for (const int side : {0, 1}) {
      if (zeros[node.operands[side]]) factors[node.operands[1 - side]] = true;
    }
  }
  return factors;
}

// Whether an infinity or a NaN in each value of the regrouped program has its
// written effect or fails a guard already.
std::vector<bool> FindCovered(ErrorAnalysis& analysis) {
  const ir::Program& program = analysis.program();
  std::vector<bool> covered = FindFactorsOfZeros(program);
  for (ValueId value = std::ssize(covered) - 1; value >= 0; --value) {
    const ir::Node& node = program.nodes[value];
    const bool passes_all = ir::IsLayout(node.op) || node.As<ir::Diag>() ||
                            node.As<ir::Pad>() || node.As<ir::Keep>();
    if (analysis.IsNew(value) || node.As<ir::Constant>()) covered[value] = true;
    if (analysis.IsNew(value) || (passes_all && covered[value])) {
      for (const ValueId operand : node.operands) covered[operand] = true;
    }
  }
  return covered;
}

void RequireFinite(ValueId value, ErrorAnalysis& analysis) {
  FormulaBuilder& f = analysis.formula();
  analysis.Require(analysis.program().outputs[0],
                   "from nothing infinite or NaN that a zero multiplies",
                   f.Ratio(analysis.norms().Measured(value, Norm::kLargest),
                           f.Constant(std::numeric_limits<double>::max())));
}

}  // namespace

bool MultipliesZeros(const ir::Program& program) {
  return std::ranges::count(FindFactorsOfZeros(program), true) > 0;
}

void GuardSkippedZeros(ErrorAnalysis& analysis) {
  const ir::Program& written = analysis.baseline().written();
  if (!MultipliesZeros(written)) return;

  absl::flat_hash_map<uint64_t, ValueId> counterparts;  // By fingerprint.
  for (ValueId value = 0;
       const Fingerprint& print : FingerprintsOf(analysis.program())) {
    counterparts.try_emplace(print.value, value++);
  }
  const std::vector<bool> covered = FindCovered(analysis);
  const std::vector<Fingerprint> prints = FingerprintsOf(written);
  std::vector<bool> watched = FindFactorsOfZeros(written);
  for (ValueId value = std::ssize(watched) - 1; value >= 0; --value) {
    const ir::Node& node = written.nodes[value];
    if (!watched[value] || !ir::IsFloat(node.type.dtype) ||
        node.type.elements() == 0) {
      continue;
    }
    const auto found = counterparts.find(prints[value].value);
    if (found != counterparts.end() && !ir::IsLayout(node.op)) {
      if (!covered[found->second]) RequireFinite(found->second, analysis);
    } else if (node.As<ir::Input>()) {
      RequireFinite(analysis.norms().Emit(node.op, {}), analysis);
    } else {
      for (const ValueId operand : node.operands) watched[operand] = true;
    }
  }
}

}  // namespace yolk::guard

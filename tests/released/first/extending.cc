// Adds a rule and a whole-program pass to the optimizer, from C++.
//
//   ./bazelw run //examples/extending

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/frontend.h"
#include "ir/printer.h"
#include "ir/program.h"
#include "optimizer/optimizer.h"
#include "rules/check.h"
#include "rules/rule.h"
#include "rules/rule_set.h"

namespace {

namespace ir = yolk::ir;
namespace rules = yolk::rules;

// Scaling by a positive number keeps the order of the elements, so it can wait
// until the largest is found.
rules::Term ScaleAfterMax(const rules::Term& x, const rules::Term& scale,
                          const ir::Dims& axes) {
  const double factor = scale.uniform().value_or(0);
  const bool positive = factor >= 1e-30 && factor <= 1e30;
  if (!positive) {
    return rules::Term::Refusal("the factor is not a known positive number");
  }
  const rules::Term largest = Reduce({ir::Function::kMaximum}, x, axes);
  return largest * Fill(largest, factor);
}

// Drops `abs` from what is never negative. That is a fact about a whole chain
// of operations, which no pattern can state.
ir::Program DropNeedlessAbs(const ir::Program& program) {
  std::vector<bool> positive;
  return ir::Transform(program, [&](ir::Builder& builder, ir::ValueId value,
                                    const ir::ValueIds& operands) {
    const ir::Node& node = program.nodes[value];
    const bool of_positive = std::ranges::all_of(
        node.operands, [&](ir::ValueId operand) { return positive[operand]; });
    const bool is_abs = node.Applies(ir::Function::kAbs);
    const bool keeps_sign =
        node.Applies(ir::Function::kAdd) || node.As<ir::Reduce>() != nullptr;
    positive.push_back(is_abs || node.Applies(ir::Function::kExp) ||
                       (keeps_sign && of_positive));
    if (is_abs && of_positive) return operands[0];
    return builder.Emit(node.op, operands, node.origin);
  });
}

template <typename T>
T OrExit(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  std::cerr << result.status().message() << "\n";
  std::quick_exit(1);
}

}  // namespace

int main() {
  yolk::optimizer::Options options;
  options.rules = OrExit(options.rules.WithRule({
      .name = "scale-after-max",
      .numeric_class = rules::NumericClass::kExact,
      .pattern = "(max (* ?x ?scale) ?axes)",
      .outcome = "the max of ?x, times ?scale",
      .rewrite = ScaleAfterMax,
  }));
  options.rules = OrExit(options.rules.WithPass({
      .name = "drop-needless-abs",
      .numeric_class = rules::NumericClass::kExact,
      .run = DropNeedlessAbs,
  }));

  const rules::CheckReport report = Check(options.rules, /*added_only=*/true);
  std::cout << report.text;

  const ir::Program program = OrExit(yolk::frontend::LowerText(R"(
    def main(x<64,64>, y<64,64>) {
      return max(abs(exp(x) + exp(y)) * 3, [1]);
    })"));
  std::cout << ir::ToToy(OrExit(Optimize(program, options)).program);
  return report.ok() ? 0 : 1;
}

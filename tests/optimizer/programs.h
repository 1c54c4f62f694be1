#ifndef YOLK_TESTS_OPTIMIZER_PROGRAMS_H_
#define YOLK_TESTS_OPTIMIZER_PROGRAMS_H_

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontend/frontend.h"
#include "gtest/gtest.h"
#include "ir/interpreter.h"
#include "ir/printer.h"
#include "optimizer/optimizer.h"

namespace yolk::optimizer {

inline ir::Program Main(absl::string_view parameters, absl::string_view body) {
  return frontend::LowerText(
             absl::StrCat("def main(", parameters, ") {\n", body, "\n}"))
      .value();
}

// For one processor, so that tests see the same plans on every host. No guards
// weigh against regrouping.
inline Options FixedOptions(Strategy strategy = Strategy::kEGraph) {
  return {
      .strategy = strategy,
      .target = {.cpu = plan::Cpu::Named("x86-64-v3").value(), .threads = 1},
      .math = Math::kFast};
}

inline ir::Program Best(const ir::Program& program,
                        const Options& options = FixedOptions()) {
  return Optimize(program, options).value().program;
}

template <typename Op>
int64_t CountOf(const ir::Program& program) {
  return std::ranges::count_if(
      program.nodes, [](const ir::Node& node) { return node.As<Op>(); });
}

// Whether the interpreter gives both the same results, but for rounding.
inline testing::AssertionResult Agree(const ir::Program& a,
                                      const ir::Program& b) {
  std::mt19937 random(a.nodes.size());
  std::vector<ir::Tensor> inputs;
  for (const ir::Parameter& parameter : a.parameters) {
    std::vector<double> values(parameter.type.elements());
    for (double& value : values) value = 0.5 + std::ldexp(random(), -32);
    inputs.push_back(ir::Tensor::Of(parameter.type, values));
  }
  const std::vector<ir::Tensor> want = ir::Interpret(a, inputs).value();
  const std::vector<ir::Tensor> got = ir::Interpret(b, inputs).value();
  for (size_t i = 0; i < want.size(); ++i) {
    bool agree = want[i].type() == got[i].type();
    for (int64_t k = 0; agree && k < want[i].size(); ++k) {
      const double x = want[i].Get(k);
      agree = std::abs(x - got[i].Get(k)) <= 1e-8 * (1 + std::abs(x));
    }
    if (!agree) {
      return testing::AssertionFailure() << ir::ToToy(a) << "differs from\n"
                                         << ir::ToToy(b);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace yolk::optimizer

#endif  // YOLK_TESTS_OPTIMIZER_PROGRAMS_H_

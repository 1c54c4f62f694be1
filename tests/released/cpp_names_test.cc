// The headers and C++ names that the manual and the examples of 0.2.0 showed.
// A name that is gone keeps this file from compiling.

#include "driver/compile.h"
#include "egraph/egraph.h"
#include "egraph/extract/exact.h"
#include "egraph/extract/extract.h"
#include "egraph/extract/flat_graph.h"
#include "egraph/language.h"
#include "egraph/pattern.h"
#include "egraph/proof.h"
#include "egraph/rule.h"
#include "egraph/runner.h"
#include "egraph/serialize.h"
#include "egraph/terms.h"
#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/printer.h"
#include "ir/program.h"
#include "optimizer/optimizer.h"
#include "rules/check.h"
#include "rules/rule.h"
#include "rules/rule_set.h"
#include "rules/term.h"

namespace {

// NOLINTBEGIN(misc-unused-using-decls): each only has to compile.
using yolk::egraph::BackOff;
using yolk::egraph::EGraph;
using yolk::egraph::Explain;
using yolk::egraph::ExtractDag;
using yolk::egraph::ExtractExact;
using yolk::egraph::ExtractTree;
using yolk::egraph::FlatGraph;
using yolk::egraph::Flatten;
using yolk::egraph::FromJson;
using yolk::egraph::ImproveDag;
using yolk::egraph::Interner;
using yolk::egraph::kInfiniteCost;
using yolk::egraph::Observer;
using yolk::egraph::Op;
using yolk::egraph::Pattern;
using yolk::egraph::Rule;
using yolk::egraph::RuleSpec;
using yolk::egraph::Runner;
using yolk::egraph::SymbolLanguage;
using yolk::egraph::ToDot;
using yolk::egraph::ToJson;
using yolk::ir::Contract;
using yolk::ir::Slice;
using yolk::rules::Operator;
// NOLINTEND(misc-unused-using-decls)

namespace ir = yolk::ir;
namespace rules = yolk::rules;

TEST(ReleasedNamesTest, TheDriverCompilesAndCalls) {
  const yolk::Source source =
      yolk::Source::Decode("f.toy", "def main(x<2>) { return sum(x); }")
          .value();
  const yolk::driver::Compiled compiled =
      yolk::driver::Compile(source, {.cache = false}).value();
  const double x[] = {1, 10};
  double y = 0;
  const void* inputs[] = {x};
  void* outputs[] = {&y};
  EXPECT_TRUE(compiled.executable.Call(inputs, outputs).ok());
  EXPECT_EQ(y, 11);
}

rules::Term DropAbs(const rules::Term& x, const ir::Dims& axes) {
  if (x.uniform()) return rules::Term::Refusal("it is a constant");
  return Reduce({ir::Function::kMaximum}, x * x, axes);
}

ir::Program DropNegations(const ir::Program& program) {
  return ir::Transform(program, [&](ir::Builder& builder, ir::ValueId value,
                                    const ir::ValueIds& operands) {
    const ir::Node& node = program.nodes[value];
    if (node.Applies(ir::Function::kNegate)) return operands[0];
    return builder.Emit(node.op, operands, node.origin);
  });
}

TEST(ReleasedNamesTest, RulesAndPassesJoinTheOptimizer) {
  yolk::optimizer::Options options;
  options.rules = options.rules
                      .WithRule({.name = "drop-abs",
                                 .numeric_class = rules::NumericClass::kExact,
                                 .pattern = "(max (abs (* ?x ?x)) ?axes)",
                                 .outcome = "the max of the squares",
                                 .rewrite = DropAbs})
                      .value();
  const rules::CheckReport report = Check(options.rules, /*added_only=*/true);
  EXPECT_TRUE(report.ok()) << report.text;

  options.rules = options.rules
                      .WithPass({.name = "drop-negations",
                                 .numeric_class = rules::NumericClass::kExact,
                                 .run = DropNegations})
                      .value();
  const ir::Program program =
      yolk::frontend::LowerText("def main(x<4>) { return cos(-x); }").value();
  EXPECT_THAT(ir::ToToy(Optimize(program, options).value().program),
              testing::HasSubstr("cos(x)"));
}

}  // namespace

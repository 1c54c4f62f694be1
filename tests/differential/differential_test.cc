#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "frontend/frontend.h"
#include "ir/control/walk.h"
#include "ir/function.h"
#include "ir/sizes.h"
#include "tests/differential/campaign.h"
#include "tests/differential/generator.h"
#include "tests/differential/oracle.h"
#include "tests/differential/sized_trial.h"

namespace yolk::differential {
namespace {

using ir::Extent;

TEST(DifferentialTest, RandomProgramsAgreeWithTheInterpreter) {
  Tally tally;
  const std::optional<Failure> failure = FindFailure(0, 300, tally);
  ASSERT_FALSE(failure) << ToString(*failure);
  EXPECT_GT(tally.built, 0);
  EXPECT_GT(tally.with_library_calls, 0);
  EXPECT_GT(tally.with_several_tasks, 0);
  EXPECT_GT(tally.with_packed_tiles, 0);
  EXPECT_LT(5 * tally.open, tally.exact + tally.bounded) << ToString(tally);
}

// Of two axes with one extent, so that every type stays as it was.
void SwapAPermutation(ir::Program& program) {
  for (ir::Node& node : program.nodes) {
    auto* transpose = std::get_if<ir::Transpose>(&node.op);
    const ir::Shape& shape = node.type.shape;
    const auto equal = std::adjacent_find(shape.begin(), shape.end());
    if (transpose == nullptr || equal == shape.end()) continue;
    const int axis = equal - shape.begin();
    return std::swap(transpose->permutation[axis],
                     transpose->permutation[axis + 1]);
  }
}

template <void (*kChange)(plan::Kernel&)>
void InTheLastKernel(plan::Plan& plan) {
  if (!plan.steps.empty()) kChange(plan.steps.back().kernels.back());
}

void ShortenAStride(plan::Kernel& kernel) {
  Extent& stride = kernel.accesses.back().strides[0];
  if (SurelyLess(2, stride)) stride -= 1;
}

void DropTheTailOfASum(plan::Kernel& kernel) {
  if (kernel.fold != plan::kNone && SurelyLess(16, kernel.extents.back())) {
    kernel.extents.back() -= kernel.extents.back().constant() % 4;
  }
}

// Only a guard page can tell: every element of the result is right.
void RunPastTheEnd(plan::Kernel& kernel) {
  if (kernel.rank() == 1 && SurelyLess(16, kernel.extents[0]))
    kernel.extents[0] += 1;
}

TEST(DifferentialTest, PlantedFaultsAreCaughtAndShrunk) {
  const std::pair<const char*, Fault> kCases[] = {
      {"a swapped permutation", {.in_program = SwapAPermutation}},
      {"a wrong stride", {.in_plan = InTheLastKernel<ShortenAStride>}},
      {"a dropped tail", {.in_plan = InTheLastKernel<DropTheTailOfASum>}},
      {"an overrun", {.in_plan = InTheLastKernel<RunPastTheEnd>}},
  };
  for (const auto& [name, fault] : kCases) {
    Tally tally;
    const std::optional<Failure> failure = FindFailure(2, 200, tally, fault);
    ASSERT_TRUE(failure) << name;
    EXPECT_LE(failure->shrunk.program.nodes.size(), 8) << ToString(*failure);
  }
}

TEST(SizesTest, OneCompiledProgramAgreesAtSeveralSizes) {
  SizedTally tally;
  const std::optional<SizedFailure> failure = FindFailure(0, 200, tally);
  ASSERT_FALSE(failure) << ToString(*failure);
  EXPECT_GT(tally.built, 0);
  EXPECT_GT(2 * tally.with_a_zero, tally.programs);
  EXPECT_GT(2 * tally.with_a_one, tally.programs);
  EXPECT_LT(10 * tally.refused, tally.calls);
  const Tally& outputs = tally.outputs;
  EXPECT_LT(5 * outputs.open, outputs.exact + outputs.bounded)
      << ToString(tally);
}

// It is right in a call at the typical sizes.
void TakeSizesAsTypical(ir::Procedure& procedure) {
  ir::ForEachCompute(procedure.body, [](ir::Compute& compute) {
    for (ir::Node& node : compute.program.nodes) {
      if (auto* size = std::get_if<ir::Size>(&node.op))
        size->extent = size->extent.typical();
    }
  });
}

TEST(SizesTest, APlantedFaultIsCaughtAndShrunk) {
  SizedTally tally;
  const std::optional<SizedFailure> failure =
      FindFailure(2, 100, tally, TakeSizesAsTypical);
  ASSERT_TRUE(failure);
  EXPECT_EQ(failure->shrunk.calls.size(), 1);
  EXPECT_LE(failure->shrunk.script.variables.size(), 4) << ToString(*failure);
}

TEST(GeneratorTest, GivesEveryOperationRunTimeSizes) {
  std::set<size_t> operations;
  for (int seed = 0; seed < 1500; ++seed) {
    Random random(seed);
    const std::string source = ToString(RandomSizedScript(random));
    const absl::StatusOr<ir::Procedure> procedure =
        frontend::LowerTextToProcedure(source);
    ASSERT_TRUE(procedure.ok()) << source << procedure.status();
    ir::ForEachCompute(procedure->body, [&](const ir::Compute& compute) {
      for (const ir::Node& node : compute.program.nodes) {
        ir::Symbols symbols = ir::SymbolsOf(node.op);
        for (const ir::ValueId operand : node.operands)
          ir::CollectSymbols(compute.program.type(operand).shape, symbols);
        if (!symbols.empty()) operations.insert(node.op.index());
      }
    });
  }
  // A constant has none, and Toy makes a lookup of a Restride that has.
  EXPECT_EQ(operations.size(), std::variant_size_v<ir::Op> - 3);
}

TEST(GeneratorTest, CoversEveryOperationTypeAndRank) {
  std::set<size_t> operations;
  std::set<ir::Function> functions;
  std::set<std::pair<ir::DType, int>> types;
  for (int seed = 0; seed < 5000; ++seed) {
    Random random(seed);
    const std::string source = RandomSource(random);
    const absl::StatusOr<ir::Program> program = frontend::LowerText(source);
    ASSERT_TRUE(program.ok()) << source << program.status();
    for (const ir::Node& node : program->nodes) {
      operations.insert(node.op.index());
      if (const auto* map = node.As<ir::Elementwise>()) {
        functions.insert(map->function);
      }
      types.emplace(node.type.dtype, std::min(node.type.rank(), 8));
    }
  }
  // Size and Nonzero are for run-time sizes, and no text has a Foreign.
  EXPECT_EQ(operations.size(), std::variant_size_v<ir::Op> - 3);
  EXPECT_EQ(functions.size(), ir::FunctionTable().size());
  EXPECT_GE(types.size(), 8 * std::size(ir::kDTypeTable));
}

TEST(OracleTest, AllowsWhatTheContractDoesAndLittleMore) {
  const struct {
    std::string expression;
    bool strict;
    double result;
    bool allowed;
  } kCases[] = {
      {"0.1 + 0.2", false, 0.1 + 0.2, true},
      {"0.1 + 0.2", false, 0.3, false},
      {"0.1 + 0.2 + 0.3", false, 0.6, false},
      {"0.1 + 0.2 + 0.3 + 0", false, 0.6, true},
      {"0.1 + 0.2 + 0.3 + 0", true, 0.6, false},
      {"-0 + 0", false, -0.0, false},
      {"maximum(-0, 0)", true, 0.0, true},
      {"maximum(0 / 0, 1)", false, 1, false},
      {"min([1, 1 / 0] - 1 / 0)", false, -HUGE_VAL, true},
      {"min([1, 1 / 0] - 1 / 0)", true, -HUGE_VAL, false},
      {"-pad([1], [[1,0]])", false, 0.0, true},
      {"-pad([1], [[1,0]])", true, 0.0, false},
      {"-pad([0], [[0,1]])", false, 0.0, false},
      {"min([1, -1] / 0 + [1, 1] / 0)", false, HUGE_VAL, true},
      {"min([1, 0] / 0 + [1, 1])", false, HUGE_VAL, false},
      {"exp(1)", true, M_E + 0x4p-51, true},
      {"exp(1)", true, M_E + 0x10p-51, false},
      {"sum([1e16, 1, -1e16])", true, 1, true},
      {"sum([1, 2, 3])", false, 6 + 1e-13, false},
      {"sum(([1e16] - [1e16]) + 1)", false, 0, true},
      {"sum(keep([1e16] - [1e16]) + 1)", false, 0, false},
      {"sum(prod([[1e16]] - 1e16, [0]) + 1)", false, 0, true},
      {"sum(max([[1e16]] - 1e16, [0]) + 1)", false, 0, true},
      {"sum(max([[1e16], [1e16]] - 1e16, [0]) + 1)", false, 0, false},
      {"sum([1, 2] / 0)", false, NAN, true},
      {"sum([1, 2] * (1 / keep(0)))", false, NAN, true},
      {"sum(keep([1, 2] / 0))", true, NAN, false},
      {"concat({[0.1 + 0.2], [sum([1, 2])]})", false, 0.3, false},
      {"sum([1, 2]) < 4", false, 0, false},
      {"sum([1, 2]) < 3", false, 1, true},
      {"argmax(exp([1, 2]))", false, 0, false},
      {"argmax(exp([1, 1]))", false, 1, true},
      {"prod([3, 5])", true, 15 + 1e-12, false},
      {"1 / sum([1, -1])", true, -HUGE_VAL, true},
  };
  for (const auto& [expression, strict, result, allowed] : kCases) {
    const ir::Program program =
        *frontend::LowerText("def main() { return " + expression + "; }");
    EXPECT_EQ(Expect(program, {}, strict).back().Allows(0, result), allowed)
        << expression << " as " << result;
  }
}

}  // namespace
}  // namespace yolk::differential

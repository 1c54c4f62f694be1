#include <gtest/gtest.h>

#include <optional>
#include <utility>
#include <variant>

#include "ir/control/walk.h"
#include "tests/differential/control/trial.h"

namespace yolk::differential::control {
namespace {

TEST(ControlTest, RandomProgramsAgreeWithTheirDirectEvaluation) {
  Tally tally;
  const std::optional<Failure> failure =
      FindFailure(RandomExample, 0, 200, tally);
  ASSERT_FALSE(failure) << ToString(*failure);
  EXPECT_GT(2 * tally.compiled_with_control, tally.programs);
  EXPECT_GT(tally.built, 0);
  EXPECT_GT(tally.with_empty_loops, 0);
  EXPECT_GT(tally.with_jumps, 0);
  EXPECT_GT(tally.failing, 0);
  EXPECT_LT(5 * tally.failing, tally.programs);
}

TEST(ControlTest, SoDoProgramsWithRunTimeSizes) {
  Tally tally;
  const std::optional<Failure> failure =
      FindFailure(RandomSizedExample, 0, 120, tally);
  ASSERT_FALSE(failure) << ToString(*failure);
  EXPECT_GT(tally.calls, 4 * tally.programs);
  EXPECT_GT(tally.built, 0);
  EXPECT_GT(tally.with_empty_loops, 0);
  EXPECT_GT(tally.with_jumps, 0);
  EXPECT_GT(tally.failing, 0);
  EXPECT_LT(5 * tally.failing, tally.calls);
}

TEST(ControlTest, SoDoNestsThatAreLifted) {
  Tally tally;
  const std::optional<Failure> failure = FindFailure(RandomNest, 0, 200, tally);
  ASSERT_FALSE(failure) << ToString(*failure);
  EXPECT_GT(8 * tally.with_fewer_loops, tally.programs);
  EXPECT_GT(tally.failing, 0);
  EXPECT_LT(4 * tally.failing, tally.calls);
}

template <typename Kind, void (*kChange)(Kind&)>
void InEach(ir::Procedure& procedure) {
  ir::ForEachStatement(procedure.body, [](ir::Statement& statement) {
    if (auto* kind = std::get_if<Kind>(&statement.kind)) kChange(*kind);
  });
}

void DropATurn(ir::Loop& loop) {
  if (loop.range) --loop.range->stop.constant;
}

void SwapTheArms(ir::If& branch) {
  if (!branch.otherwise.empty()) std::swap(branch.then, branch.otherwise);
}

void HoldAWriteStill(ir::Compute& compute) {
  for (ir::Place& place : compute.outputs) {
    if (place.window) place.window->shifts.clear();
  }
}

TEST(ControlTest, PlantedFaultsAreCaught) {
  const std::pair<const char*, ProcedureFault> kCases[] = {
      {"a dropped turn", InEach<ir::Loop, DropATurn>},
      {"swapped arms", InEach<ir::If, SwapTheArms>},
      {"a write that does not move", InEach<ir::Compute, HoldAWriteStill>},
  };
  for (const auto& [name, fault] : kCases) {
    Tally tally;
    EXPECT_TRUE(FindFailure(RandomExample, 2, 40, tally, fault)) << name;
  }
}

}  // namespace
}  // namespace yolk::differential::control

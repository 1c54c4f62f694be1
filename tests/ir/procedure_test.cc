// Windows, and the meaning, the check and the serial form of procedures.

#include <atomic>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/control/interpreter.h"
#include "ir/control/serialize.h"
#include "ir/control/validate.h"
#include "ir/control/windows.h"
#include "ir/failure.h"

namespace yolk::ir {
namespace {

using testing::HasSubstr;

const Type kIndex = {DType::kI64, {}};

// for i in range(start, stop, step): seen[i] = i, with `seen` of 4 elements.
Procedure Marking() {
  Builder builder;
  const ValueId x = *builder.AddParameter({"x", kIndex});
  const Window at = {
      .shifts = {{.index = 3, .stride = 1, .extent = 4, .position = {7, 2}}}};
  const Statement mark = {Compute{builder.Finish({x}), {{3}}, {{4, at}}}};
  return {.variables = {{"start", kIndex},
                        {"stop", kIndex},
                        {"step", kIndex},
                        {"i", kIndex},
                        {"seen", {DType::kI64, {4}}}},
          .num_parameters = 3,
          .body = {{Loop{0, Range{3, {0}, {1}, {2}}, {mark}}}},
          .results = {4}};
}

Loop& LoopOf(Procedure& p) { return std::get<Loop>(p.body[0].kind); }
Place& TargetOf(Procedure& p) {
  return std::get<Compute>(LoopOf(p).body[0].kind).outputs[0];
}

absl::StatusOr<std::vector<Tensor>> Call(const Procedure& procedure,
                                         const Dims& range) {
  std::vector<Tensor> inputs;
  for (const int64_t x : range)
    inputs.push_back(Tensor::OfIntegers(kIndex, {x}));
  return Interpret(procedure, inputs);
}

TEST(InterpretTest, CountsAsPythonDoes) {
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  const struct {
    absl::string_view name;
    Dims range, want;
  } kCases[] = {
      {"upwards", {1, 4, 2}, {0, 1, 0, 3}},
      {"downwards", {3, 1, -1}, {0, 0, 2, 3}},
      {"no turn", {9, 9, 1}, {0, 0, 0, 0}},
      {"negative indices wrap", {-4, -2, 1}, {-4, -3, 0, 0}},
      {"the step past the end would overflow", {2, kMost, kMost}, {0, 0, 2, 0}},
  };
  for (const auto& c : kCases) {
    const auto results = Call(Marking(), c.range);
    ASSERT_TRUE(results.ok()) << c.name;
    EXPECT_TRUE((*results)[0] == Tensor::OfIntegers({DType::kI64, {4}}, c.want))
        << c.name;
  }
}

TEST(InterpretTest, SaysWhereAnIndexIsOutOfRange) {
  const absl::Status status = Call(Marking(), {0, 5, 1}).status();
  EXPECT_EQ(status.message(),
            "index 4 is out of range for axis 0, whose extent is 4");
  EXPECT_EQ(PositionOfFailure(status), (Position{7, 2}));
}

TEST(InterpretTest, AnEndlessLoopCanBeStopped) {
  const Procedure endless = {.body = {{Loop{0}}}};
  int turns = 0;
  const auto keep_going = [&] {
    return ++turns < 5 ? absl::OkStatus() : absl::AbortedError("enough");
  };
  EXPECT_EQ(Interpret(endless, {}, keep_going).status().message(), "enough");
  const std::atomic<bool> cancelled = true;
  const CancellableScope scope(cancelled);
  EXPECT_TRUE(absl::IsCancelled(Interpret(endless, {}).status()));
}

TEST(ValidateTest, NamesTheBrokenPromise) {
  const struct {
    const char* want;
    void (*spoil)(Procedure&);
  } kCases[] = {
      {"miscounts", [](Procedure& p) { p.num_parameters = 6; }},
      {"no variable 5", [](Procedure& p) { p.results = {5}; }},
      {"two results", [](Procedure& p) { p.results = {4, 4}; }},
      {"parameter or a counter", [](Procedure& p) { TargetOf(p) = {0}; }},
      {"parameter or a counter", [](Procedure& p) { TargetOf(p) = {3}; }},
      {"<i64: 4>, not <i64:>", [](Procedure& p) { TargetOf(p) = {4}; }},
      {"leaves", [](Procedure& p) { TargetOf(p).window->view.offset = 1; }},
      {"leaves",
       [](Procedure& p) { TargetOf(p).window->shifts[0].stride = -1; }},
      {"step", [](Procedure& p) { LoopOf(p).range->step = {}; }},
      {"not <bool:>", [](Procedure& p) { p.body.push_back({If{0}}); }},
      {"not inside", [](Procedure& p) { p.body.push_back({Jump{0}}); }},
      {"two statements", [](Procedure& p) { p.body.push_back({Block{0}}); }},
      {"no error code", [](Procedure& p) { p.body.push_back({Fail{}}); }},
      {"nest more than",
       [](Procedure& p) {
         for (Label label = 1; label < kMaxStatementDepth; ++label) {
           p.body = {{Block{label, p.body}}};
         }
       }},
  };
  EXPECT_TRUE(Validate(Marking()).ok());
  for (const auto& c : kCases) {
    Procedure procedure = Marking();
    c.spoil(procedure);
    EXPECT_THAT(std::string(Validate(procedure).message()), HasSubstr(c.want));
    EXPECT_FALSE(DeserializeProcedure(Serialize(procedure)).ok()) << c.want;
  }
}

TEST(SerializeTest, DamagedBytesAreRefusedOrAreAProcedure) {
  const std::string bytes = Serialize(Marking());
  EXPECT_EQ(Serialize(*DeserializeProcedure(bytes)), bytes);
  for (size_t i = 0; i < bytes.size(); ++i) {
    EXPECT_FALSE(DeserializeProcedure(bytes.substr(0, i)).ok()) << i;
    std::string damaged = bytes;
    damaged[i] ^= 1;
    const auto procedure = DeserializeProcedure(damaged);
    EXPECT_TRUE(!procedure.ok() || Validate(*procedure).ok()) << i;
  }
}

TEST(ComposeTest, SucceedsOnlyWhereStridesExist) {
  const View transposed = {{3, 4}, {1, 3}};
  const View every_other = {{2, 3}, {12, 2}, 1};
  const struct {
    absl::string_view name;
    View view, window;
    int64_t shift_stride;
    std::optional<View> want;
    int64_t want_shift_stride;
  } kCases[] = {
      {"a row of a transpose", transposed, {{4}, {1}}, 4, View{{4}, {3}}, 1},
      {"a column of one", transposed, {{3}, {4}}, 1, View{{3}, {1}}, 3},
      {"a diagonal", transposed, {{3}, {5}}, 1, View{{3}, {4}}, 3},
      {"backwards", every_other, {{3}, {-1}, 2}, 3, View{{3}, {-2}, 5}, 12},
      {"across rows", transposed, {{3}, {1}, 1}, 1, std::nullopt, 0},
  };
  for (const auto& c : kCases) {
    const auto composed = Compose(c.view, {c.window, {{0, c.shift_stride, 2}}});
    ASSERT_EQ(composed.has_value(), c.want.has_value()) << c.name;
    if (!composed) continue;
    EXPECT_EQ(composed->view, c.want) << c.name;
    EXPECT_EQ(composed->shifts[0].stride, c.want_shift_stride) << c.name;
  }
}

}  // namespace
}  // namespace yolk::ir

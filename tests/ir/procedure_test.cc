// Windows, and the meaning, the check and the serial form of procedures.

#include <atomic>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/control/interpreter.h"
#include "ir/control/serialize.h"
#include "ir/control/sizes.h"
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

const Symbol kN = {.id = 0, .least = 1, .name = "n"};
const Symbol kK = {.id = 1, .name = "k"};

// The first k elements of x<n>.
Procedure Prefix() {
  const Extent n(kN), k(kK);
  Builder builder;
  const ValueId part = *builder.AddParameter({"x", {DType::kI64, {k}}});
  const Window first = {View::Dense({k})};
  return {.variables = {{"n", kIndex},
                        {"k", kIndex},
                        {"x", {DType::kI64, {n}}},
                        {"y", {DType::kI64, {k}}}},
          .num_parameters = 3,
          .body = {{Compute{
              builder.Finish({part}), {{2, first}}, {{3}}, {{kK, 1}}}}},
          .results = {3},
          .sizes = {{kN, 0}, {kK, 1}}};
}

Compute& ComputeOf(Procedure& p) { return std::get<Compute>(p.body[0].kind); }

absl::StatusOr<std::vector<Tensor>> CallPrefix(const Procedure& procedure,
                                               int64_t n, int64_t k) {
  return Interpret(
      procedure,
      {Tensor::OfIntegers(kIndex, {n}), Tensor::OfIntegers(kIndex, {k}),
       Tensor::OfIntegers({DType::kI64, {3}}, {7, 8, 9})});
}

TEST(InterpretTest, ChecksEveryPromiseAboutSizes) {
  const auto as_it_is = [](Procedure&) {};
  const struct {
    const char* want;
    int64_t n, k;
    void (*spoil)(Procedure&);
  } kCases[] = {
      {"INVALID_ARGUMENT: the size n is 0, but must be at least 1", 0, 2,
       as_it_is},
      {"INVALID_ARGUMENT", 4, 2, as_it_is},
      {"INTERNAL: broken procedure: a window of shape [4] leaves", 3, 4,
       as_it_is},
      {"k is -1, below its least value", 3, -1,
       [](Procedure& p) { p.sizes.pop_back(), p.results.clear(); }},
      {"holds <i64: 3>, not <i64: 2>", 3, 2,
       [](Procedure& p) { ComputeOf(p).inputs[0].window.reset(); }},
      {"holds nothing", 3, 2, [](Procedure& p) { p.body.clear(); }},
      {"has no size yet", 3, 2,
       [](Procedure& p) {
         ComputeOf(p).outputs[0].window = ComputeOf(p).inputs[0].window;
       }},
  };
  EXPECT_TRUE((*CallPrefix(Prefix(), 3, 2))[0] ==
              Tensor::OfIntegers({DType::kI64, {2}}, {7, 8}));
  for (const auto& c : kCases) {
    Procedure procedure = Prefix();
    c.spoil(procedure);
    EXPECT_TRUE(Validate(procedure).ok()) << c.want;
    EXPECT_THAT(CallPrefix(procedure, c.n, c.k).status().ToString(),
                HasSubstr(c.want));
  }
}

TEST(ValidateTest, EverySymbolIsBound) {
  const struct {
    const char* want;
    void (*spoil)(Procedure&);
  } kCases[] = {
      {"nothing binds the size k",
       [](Procedure& p) { ComputeOf(p).sizes = {}; }},
      {"nothing binds the size k", [](Procedure& p) { p.sizes.pop_back(); }},
      {"do not ascend",
       [](Procedure& p) { std::swap(p.sizes[0], p.sizes[1]); }},
      {"not <i64:>", [](Procedure& p) { p.sizes[1].variable = 2; }},
      {"no parameter", [](Procedure& p) { p.sizes[0].variable = 3; }},
      {"not <i64: k>", [](Procedure& p) { p.variables[3].type.shape = {2}; }},
  };
  for (const auto& c : kCases) {
    Procedure procedure = Prefix();
    c.spoil(procedure);
    EXPECT_THAT(std::string(Validate(procedure).message()), HasSubstr(c.want));
  }
}

TEST(WithSymbolsTest, RenamesThemEverywhere) {
  const Symbol later = {.id = 5, .least = 1, .typical = 1000};
  const Symbol other = {.id = 2};
  const Procedure renamed = WithSymbols(Prefix(), {{kN, later}, {kK, other}});
  EXPECT_TRUE(Validate(renamed).ok());
  EXPECT_EQ(SymbolsOf(renamed), (Symbols{later, other}));
  EXPECT_TRUE(*CallPrefix(renamed, 3, 2) == *CallPrefix(Prefix(), 3, 2));
}

TEST(ComposeTest, SucceedsOnlyWhereStridesExist) {
  const View transposed = {{3, 4}, {1, 3}};
  const View every_other = {{2, 3}, {12, 2}, 1};
  const Extent n(Symbol{.id = 0, .least = 2}), k(kK);
  const View sized = {{n, n}, {1, n}};
  const struct {
    absl::string_view name;
    View view, window;
    Extent shift_stride;
    std::optional<View> want;
    Extent want_shift_stride;
  } kCases[] = {
      {"a row of a transpose", transposed, {{4}, {1}}, 4, View{{4}, {3}}, 1},
      {"a column of one", transposed, {{3}, {4}}, 1, View{{3}, {1}}, 3},
      {"a diagonal", transposed, {{3}, {5}}, 1, View{{3}, {4}}, 3},
      {"backwards", every_other, {{3}, {-1}, 2}, 3, View{{3}, {-2}, 5}, 12},
      {"a row of any length", sized, {{n}, {1}}, n, View{{n}, {n}}, 1},
      {"that backwards",
       sized,
       {{n}, {-1}, n - 1},
       n,
       View{{n}, {-n}, n * n - n},
       1},
      {"perhaps across rows", sized, {{k}, {1}}, n, std::nullopt, 0},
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

// The extents that run-time integers become.

#include "ir/control/integers.h"

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "ir/control/interpreter.h"
#include "tests/ir/sketch.h"

namespace yolk::ir {
namespace {

using enum Function;

// Inside `for i in range(n): for j in range(i + 1, n)`, with a parameter `k`.
struct Nested : Sketch {
  ValueId Counter(ValueId start, ValueId stop, int64_t step = 1) {
    return control.BeginFor(start, stop, Integer(step)).counter;
  }
  ValueId Plus(ValueId x, int64_t number) { return Add(x, Integer(number)); }
  // Of `x[start:stop]`.
  Extent Span(ValueId start, ValueId stop) {
    return Length(Between(x, start, stop));
  }

  const Extent n = SizeParameter("n");
  const ValueId x = Parameter("x", {n});
  const ValueId k = Parameter("k", {}, DType::kI64);
  const ValueId zero = Integer(0), size = ValueOf(n);
  const ValueId i = Counter(zero, size);
  const ValueId j = Counter(Plus(i, 1), size);
};

TEST(IntegersTest, LengthsAreRelatedAsTheirExpressionsAre) {
  Nested t;
  EXPECT_EQ(t.Span(t.i, t.Plus(t.i, 1)), 1);
  EXPECT_EQ(t.Span(t.Plus(t.j, -1), t.Plus(t.j, 1)), 2);
  EXPECT_EQ(t.Span(t.j, t.i), 0);
  EXPECT_EQ(t.Span(t.zero, t.Plus(t.j, 1)), t.Span(t.zero, t.j) + 1);
  EXPECT_EQ(t.Span(t.i, t.size), t.Span(t.Plus(t.i, 1), t.size) + 1);
  EXPECT_EQ(t.Span(t.i, t.j), t.Span(t.Plus(t.i, 1), t.Plus(t.j, 1)));
  EXPECT_TRUE(SurelyLess(0, t.Span(t.i, t.j)));
  const ValueId half = t.Map(kFloorDivide, {t.size, t.Integer(2)});
  EXPECT_EQ(t.Span(half, t.size),
            t.Span(t.zero, t.Map(kSubtract, {t.size, half})));
  // These may reach past the end.
  EXPECT_FALSE(t.Span(t.j, t.Plus(t.j, 2)).is_constant());
  EXPECT_FALSE(t.Span(t.k, t.Plus(t.k, 2)).is_constant());
}

TEST(IntegersTest, KnowsWhereARangeWithAStepEnds) {
  Nested t;
  const ValueId y = t.Parameter("y", {96});
  const ValueId at = t.Counter(t.zero, t.Integer(96), 32);
  EXPECT_EQ(t.Length(t.Between(y, at, t.Plus(at, 32))), 32);
  EXPECT_FALSE(t.Length(t.Between(y, at, t.Plus(at, 33))).is_constant());
}

TEST(IntegersTest, TypicalValuesFollowTheRanges) {
  Nested t;
  EXPECT_EQ(t.Span(t.zero, t.i).typical(), 50);
  EXPECT_EQ(t.Span(t.i, t.j).typical(), 26);
  EXPECT_EQ(t.Span(t.k, t.Plus(t.k, 3)).typical(), 3);
  const ValueId y = t.Parameter("y", {1000000});
  const ValueId end = t.Parameter("end", {}, DType::kI64);
  EXPECT_LT(t.Length(t.Between(y, t.k, end)).typical(), 100);
}

TEST(IntegersTest, DecidesOnlyWhatIsSure) {
  Nested t;
  Integers integers(t.values, t.control);
  EXPECT_EQ(integers.TruthOf(t.Less(t.i, t.j)), true);
  EXPECT_EQ(integers.TruthOf(t.Less(t.size, t.j)), false);
  EXPECT_EQ(integers.TruthOf(t.Less(t.Plus(t.i, 1), t.j)), std::nullopt);
  // The sum may overflow.
  EXPECT_EQ(integers.TruthOf(t.Less(t.k, t.Plus(t.k, 1))), std::nullopt);
}

// A procedure that fails if an extent ever differs from the value it is made
// of.
absl::StatusOr<Procedure> RandomComparison(std::mt19937& random) {
  Sketch t;
  Integers integers(t.values, t.control);
  const auto below = [&](size_t limit) -> int64_t { return random() % limit; };
  const ValueId n = t.ValueOf(t.SizeParameter("n"));
  const ValueId k = t.Parameter("k", {}, DType::kI64);
  std::vector<ValueId> leaves = {n, n, k};
  const std::function<ValueId(int)> draw = [&](int depth) {
    if (depth == 0) {
      return below(3) == 0 ? t.Integer(below(7) - 2)
                           : leaves[below(leaves.size())];
    }
    const ValueId a = draw(depth - 1), b = draw(below(depth));
    if (below(8) == 0) return t.Map(kWhere, {t.Less(draw(0), a), b, a});
    constexpr Function kFunctions[] = {kAdd,         kSubtract, kSubtract,
                                       kMultiply,    kMinimum,  kMaximum,
                                       kFloorDivide, kModulo};
    return t.Map(kFunctions[below(std::size(kFunctions))], {a, b});
  };
  // A bound stays small, though `k` may be huge.
  const auto bound = [&] {
    return t.Map(kMinimum, {t.Map(kMaximum, {draw(below(2)), t.Integer(-3)}),
                            t.Add(n, t.Integer(2))});
  };
  std::vector<Label> loops;
  for (int depth = 0; depth < 2; ++depth) {
    const ValueId start = bound(), stop = bound();
    const auto loop = t.control.BeginFor(
        start, stop, t.Integer((1 + below(3)) * (below(3) == 0 ? -1 : 1)));
    loops.push_back(loop.label);
    leaves.insert(leaves.end(), 2, loop.counter);
    for (int left = 4; left > 0; --left) {
      const ValueId value = t.Map(kMaximum, {draw(1 + below(3)), t.Integer(0)});
      const ValueId size = t.ValueOf(integers.ExtentOf(value, 10, 0));
      // An Extent stops at 2^62.
      const ValueId limit = t.Integer(int64_t{1} << 62);
      t.control.BeginIf(
          t.Map(kNotEqual, {t.Map(kMinimum, {value, limit}), size}));
      t.control.Fail(absl::StatusCode::kAborted, "they differ");
      t.control.End();
    }
  }
  for (; !loops.empty(); loops.pop_back()) {
    t.control.Jump(loops.back());
    t.control.End();
  }
  return t.control.Finish({});
}

// The interpreter also checks each symbol against its least value.
TEST(IntegersTest, AnExtentIsItsValue) {
  // Each repetition under --gtest_repeat draws other programs.
  static int next_seed = 0;
  using Limits = std::numeric_limits<int64_t>;
  for (int left = 100; left > 0; --left) {
    SCOPED_TRACE(next_seed);
    std::mt19937 random(next_seed++);
    const absl::StatusOr<Procedure> procedure = RandomComparison(random);
    ASSERT_TRUE(procedure.ok()) << procedure.status();
    for (const int64_t n : {0, 1, 4}) {
      for (const int64_t k :
           {Limits::min(), int64_t{-2}, int64_t{3}, Limits::max()}) {
        const absl::Status status =
            Interpret(*procedure, {Tensor::OfIntegers({DType::kI64, {}}, {n}),
                                   Tensor::OfIntegers({DType::kI64, {}}, {k})})
                .status();
        ASSERT_TRUE(status.ok()) << n << ", " << k << ": " << status;
      }
    }
  }
}

}  // namespace
}  // namespace yolk::ir

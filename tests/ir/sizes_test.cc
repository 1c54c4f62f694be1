// Whatever is built with symbols, and then given numbers, must agree with the
// same built with those numbers: in its values, its derivatives and its errors.

#include "ir/sizes.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "ir/numpy/derivatives.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/indexing.h"
#include "ir/numpy/joins.h"
#include "ir/numpy/layout.h"
#include "ir/numpy/linalg.h"
#include "ir/numpy/matrices.h"
#include "ir/numpy/products.h"
#include "ir/numpy/reductions.h"
#include "ir/serialize.h"
#include "tests/ir/sized_build.h"

namespace yolk::ir::numpy {
namespace {

using enum Function;
using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

constexpr std::nullopt_t kNone = std::nullopt;
constexpr DType kF64 = DType::kF64;

Symbol Rows(int64_t least = 0) { return {0, least, 9, "n"}; }
Symbol Columns(int64_t least = 0) { return {1, least, 4, "m"}; }

// What a formula is made of. `u` and `v` are sums of `x`, so that
// the derivative by `x` covers them too.
struct Terms {
  ValueId Times(ValueId a, ValueId c) const {
    return *Map(b, kMultiply, {a, c});
  }
  ValueId Sum(ValueId a, const Dims& axes) const {
    return *Reduce(b, kAdd, a, axes, false);
  }
  ValueId Positive(ValueId a) const {
    return *Map(b, kLess, {b.Scalar(kF64, 0), a});
  }
  ValueId Integers(const std::vector<int64_t>& values) const {
    return b.Constant(
        Tensor::OfIntegers({DType::kI64, {std::ssize(values)}}, values));
  }
  // An integer that only the call knows: how many elements of `x` are positive,
  // less `bias`.
  IndexArray Computed(int64_t bias) const {
    const ValueId count = Sum(Cast(b, Positive(x), DType::kI64), {0, 1});
    return {*Map(b, kSubtract, {count, ValueOf(b, bias)})};
  }
  // Positive definite, of order n.
  ValueId Gram() const {
    return *Map(b, kAdd, {*Einsum(b, "ik,jk", {x, x}), *Eye(b, kF64, n, n, 0)});
  }

  ArrayBuilder& b;
  Extent n, m;
  ValueId x;  // <n,m>
  ValueId u;  // <n>
  ValueId v;  // <m>
};

using Formula = std::function<ValueOr(const Terms&)>;

enum class Wanted : uint8_t { kValue, kGradient, kJacobian };

ValueOr Build(SizedBuild& build, const Formula& formula, Wanted wanted,
              Extent n, Extent m) {
  ArrayBuilder& b = build.arrays();
  Terms t{b, n, m, *Variable(b, build.Parameter({n, m}))};
  t.u = t.Sum(t.x, {1});
  t.v = t.Sum(t.x, {0});
  YOLK_ASSIGN_OR_RETURN(ValueId y, formula(t));
  if (wanted == Wanted::kValue || !IsFloat(b.dtype(y))) return y;
  if (wanted == Wanted::kGradient)
    y = *Reduce(b, kAdd, t.Times(y, y), kNone, false);
  YOLK_ASSIGN_OR_RETURN(const auto derivatives, Jacobians(b, y, {t.x}));
  return derivatives[0];
}

absl::StatusOr<Tensor> Evaluate(const SizedBuild& build, const ValueOr& result,
                                const Sizes& sizes) {
  return result.ok() ? build.Evaluate(*result, sizes) : result.status();
}

AssertionResult Match(const absl::StatusOr<Tensor>& got,
                      const absl::StatusOr<Tensor>& want, bool may_stretch) {
  // Only a length that is decided to be 1 is stretched.
  if (absl::IsUnimplemented(got.status()) && (may_stretch || !want.ok()))
    return AssertionSuccess();
  if (got.status().code() != want.status().code())
    return AssertionFailure() << got.status() << " against " << want.status();
  if (!want.ok()) return AssertionSuccess();
  if (got->type() != want->type()) {
    return AssertionFailure()
           << ToString(got->type()) << " against " << ToString(want->type());
  }
  for (int64_t i = 0; i < want->size(); ++i) {
    const double a = got->Get(i), b = want->Get(i);
    if (std::abs(a - b) <= 1e-9 * (1 + std::abs(b))) continue;
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    return AssertionFailure() << a << " against " << b << " at " << i;
  }
  return AssertionSuccess();
}

// Three ways: for any sizes, for sizes of 2 or more, and decided by a sample.
void ExpectAgreement(const Formula& formula, Wanted wanted,
                     bool broadcasts = false) {
  SizedBuild any, large;
  const ValueOr of_any =
      Build(any, formula, wanted, Extent(Rows()), Extent(Columns()));
  const ValueOr of_large =
      Build(large, formula, wanted, Extent(Rows(2)), Extent(Columns(2)));
  constexpr int64_t kSizes[][2] = {{0, 0}, {0, 2}, {3, 0}, {1, 1}, {1, 3},
                                   {2, 1}, {2, 2}, {3, 3}, {2, 5}, {6, 3}};
  for (const auto [n, m] : kSizes) {
    SCOPED_TRACE(absl::StrCat("n = ", n, ", m = ", m, ", derivative ", wanted));
    const Sizes sizes = {
        {Rows(), n}, {Columns(), m}, {Rows(2), n}, {Columns(2), m}};
    SizedBuild exact, sampled(sizes);
    const auto want = Evaluate(exact, Build(exact, formula, wanted, n, m), {});
    const bool may_stretch = broadcasts && (n == 1 || m == 1);
    EXPECT_TRUE(Match(Evaluate(any, of_any, sizes), want, may_stretch));
    if (n >= 2 && m >= 2)
      EXPECT_TRUE(Match(Evaluate(large, of_large, sizes), want, false));
    const ValueOr of_sample =
        Build(sampled, formula, wanted, Extent(Rows()), Extent(Columns()));
    EXPECT_TRUE(Match(Evaluate(sampled, of_sample, sizes), want, false));
  }
}

struct Case {
  const char* name;
  Formula formula;
  bool broadcasts = false;  // Two different extents.
};

void ExpectAgreement(const std::vector<Case>& cases) {
  for (const auto& [name, formula, broadcasts] : cases) {
    SCOPED_TRACE(name);
    for (const Wanted wanted :
         {Wanted::kValue, Wanted::kGradient, Wanted::kJacobian})
      ExpectAgreement(formula, wanted, broadcasts);
  }
}

#define FORMULA(...) [=](const Terms& t) -> ValueOr { return __VA_ARGS__; }

TEST(SizesTest, Layouts) {
  ExpectAgreement({
      {"broadcast", FORMULA(Map(t.b, kMultiply, {t.x, t.v}))},
      {"two lengths", FORMULA(Map(t.b, kMultiply, {t.u, t.v})), true},
      {"to a constant", FORMULA(BroadcastTo(t.b, t.u, {2, 3})), true},
      {"flatten", FORMULA(Flatten(t.b, *Transpose(t.b, t.x, kNone)))},
      {"swap extents", FORMULA(Reshape(t.b, t.x, {t.m, 1, t.n}))},
      {"exact quotient", FORMULA(Reshape(t.b, t.x, {-1, t.n}))},
      {"pairs", FORMULA(Reshape(t.b, t.x, {-1, 2}))},
      {"other quotient", FORMULA(Reshape(t.b, t.u, {t.m, -1}))},
      {"to a square", FORMULA(Reshape(t.b, t.x, {t.n, t.n}))},
      {"join", FORMULA(Concatenate(t.b, {t.u, t.v, t.u}, 0))},
      {"join a transpose",
       FORMULA(Concatenate(t.b, {t.x, *Transpose(t.b, t.x, kNone)}, 1))},
      {"stack", FORMULA(Stack(t.b, {t.u, t.v}, 1))},
      {"pad", FORMULA(Pad(t.b, t.x, {1, t.n}, {t.m, 0}, t.Sum(t.u, {0})))},
      {"windows",
       FORMULA(t.b.Add(Restride{{t.n, 2, t.m}, {t.m + 1, 1, 1}, 0},
                       {*Pad(t.b, t.x, {0}, {0, 1}, t.Sum(t.u, {0}))}))},
      {"strides", FORMULA(t.b.Add(Restride{{t.m, t.n}, {t.n, 1}, 0}, {t.x}))},
  });
}

TEST(SizesTest, Folds) {
  ExpectAgreement({
      {"mean", FORMULA(Mean(t.b, t.x, Dims{0}, true))},
      {"mean of all", FORMULA(Mean(t.b, t.x, kNone, false))},
      {"mean of repeats",
       FORMULA(Mean(t.b, *BroadcastTo(t.b, t.v, {t.n, t.m}), Dims{0}, false))},
      {"prod", FORMULA(Reduce(t.b, kMultiply, t.x, kNone, false))},
      {"max", FORMULA(Reduce(t.b, kMaximum, t.x, Dims{1}, true))},
      {"argmax", FORMULA(ArgReduce(t.b, kMaximum, t.x, 0, true))},
      {"argmin of all", FORMULA(ArgReduce(t.b, kMinimum, t.x, kNone, false))},
      {"argmax by blocks",
       FORMULA(
           ArgReduce(t.b, kMaximum,
                     *Pad(t.b, *Stack(t.b, {t.u, *Map(t.b, kNegate, {t.u})}, 1),
                          {0, 255}, {0, 255}, t.b.Scalar(kF64, -9)),
                     1, false))},
      {"cumsum", FORMULA(AlongAxis<Scan>(t.b, kAdd, t.x, 0))},
      {"matmul", FORMULA(Matmul(t.b, t.u, t.x))},
      {"matmul of two lengths", FORMULA(Matmul(t.b, t.x, t.x))},
      {"einsum", FORMULA(Einsum(t.b, "i,ij,kj->k", {t.u, t.x, t.x}))},
      {"einsum of two lengths", FORMULA(Einsum(t.b, "i,i", {t.u, t.v})), true},
      {"einsum's diagonal", FORMULA(Einsum(t.b, "ii->i", {t.x}))},
  });
}

TEST(SizesTest, Matrices) {
  for (const int64_t offset : {-2, 0, 1}) {
    ExpectAgreement({
        {"eye", FORMULA(Eye(t.b, DType::kI32, t.n, t.m, offset))},
        {"diag", FORMULA(Diag(t.b, t.u, offset))},
        {"diagonal", FORMULA(Diagonal(t.b, t.x, offset, 1, 0))},
        {"tril", FORMULA(Tril(t.b, t.x, offset))},
        {"arange", FORMULA(Arange(t.b, t.m, t.n, offset))},
    });
  }
}

TEST(SizesTest, LinearAlgebra) {
  constexpr Given kFactors = Given::kFactors;
  ExpectAgreement({
      {"solve", FORMULA(Solve(t.b, *Factors(t.b, "solve", t.Gram()), kFactors,
                              false, t.x))},
      {"solve with two lengths",
       FORMULA(Solve(t.b, t.Gram(), Given::kLower, true, t.v))},
      {"cholesky", FORMULA(t.b.Add(Cholesky{}, {t.Gram()}))},
      {"inverse", FORMULA(MatrixPower(t.b, t.Gram(), -1))},
      {"power of two lengths", FORMULA(MatrixPower(t.b, t.x, 2))},
      {"det", FORMULA(t.b.Add(Determinant{kFactors, Determinant::Part::kValue},
                              {*Factors(t.b, "det", t.Gram())}))},
  });
}

TEST(SizesTest, Subscripts) {
  const std::vector<
      std::pair<const char*, std::function<Subscript(const Terms&)>>>
      subscripts = {
          {"1", [](auto&) { return 1; }},
          {"-1", [](auto&) { return -1; }},
          {"m - 2", [](auto& t) { return t.m - 2; }},
          {"1:-1", [](auto&) { return Range{1, -1}; }},
          {"-2:", [](auto&) { return Range{-2}; }},
          {"::-2", [](auto&) { return Range{.step = -2}; }},
          {"m:", [](auto& t) { return Range{t.m}; }},
          {":-m", [](auto& t) { return Range{.stop = -t.m}; }},
          {"[1, 0]", [](auto& t) { return IndexArray{t.Integers({1, 0})}; }},
          {"[-2, 1]", [](auto& t) { return IndexArray{t.Integers({-2, 1})}; }},
          {"arange(m)",
           [](auto& t) { return IndexArray{*Arange(t.b, 0, t.m, 1)}; }},
          {"u > 0", [](auto& t) { return IndexArray{t.Positive(t.u)}; }},
          {"v > 0", [](auto& t) { return IndexArray{t.Positive(t.v)}; }},
          {"x > 0", [](auto& t) { return IndexArray{t.Positive(t.x)}; }},
      };
  for (const auto& row : subscripts) {
    const auto& at = row.second;
    ExpectAgreement({
        {row.first, FORMULA(Index(t.b, t.x, {at(t)}))},
        {row.first, FORMULA(Assign(t.b, t.x, {at(t)}, t.Sum(t.u, {0})))},
    });
  }
}

TEST(SizesTest, SeveralIndexArrays) {
  ExpectAgreement({
      {"two arrays", FORMULA(Index(t.b, t.x,
                                   {IndexArray{t.Integers({0, -1})},
                                    IndexArray{t.Integers({2, 0})}}))},
      {"a mask and an array",
       FORMULA(
           Index(t.b, *Stack(t.b, {t.x, t.Times(t.x, t.x)}, 2),
                 {IndexArray{t.Positive(t.x)}, IndexArray{t.Integers({1})}}))},
      {"add at",
       FORMULA(ApplyAt(t.b, kAdd, t.x, {IndexArray{t.Integers({1, 1})}}, t.v))},
  });
}

// The exact side of the tests above finds a mask's elements in the same way, so
// here is a check against the way for masks that are known.
TEST(SizesTest, NonzeroAgreesWithThatOfAKnownMask) {
  SizedBuild build;
  ArrayBuilder& b = build.arrays();
  const ValueId x = build.Parameter({Extent(Rows()), 2, Extent(Columns())});
  const ValueId mask = *Map(b, kLess, {x, b.Scalar(kF64, 0)});
  const Sizes sizes = {{Rows(), 3}, {Columns(), 4}};
  const ValueId known = b.Constant(build.Evaluate(mask, sizes).value());
  const auto positions = [&](ValueId of) {
    return build.Evaluate(*Stack(b, *Nonzero(b, of), 0), sizes).value();
  };
  EXPECT_EQ(positions(mask), positions(known));
}

TEST(SizesTest, ArgmaxOfALongVectorFindsTheFirstInAnyBlock) {
  const Symbol length{0, 0, 1 << 20, "n"};
  for (const double mark : {9.0, double{NAN}}) {
    for (const int64_t first : {0, 511, 512, 1100, 5000}) {
      const auto pick = [&](Extent n, const Sizes& sizes) {
        SizedBuild build;
        ArrayBuilder& b = build.arrays();
        const ValueId x =
            *Assign(b, build.Parameter({n}), {Range{first, kNone, 300}},
                    b.Scalar(kF64, mark));
        return Evaluate(build, ArgReduce(b, kMaximum, x, 0, false), sizes);
      };
      for (const int64_t n : {0, 1, 511, 512, 513, 1024, 1300}) {
        EXPECT_TRUE(
            Match(pick(Extent(length), {{length, n}}), pick(n, {}), false))
            << first << " of " << n;
      }
    }
  }
}

// Python's `range(length)[start:stop:step]`, by its definition.
std::vector<int64_t> PythonSlice(int64_t length, int64_t start, int64_t stop,
                                 int64_t step) {
  const auto place = [&](int64_t bound) {
    const int64_t least = step > 0 ? 0 : -1;
    return std::clamp(bound < 0 ? bound + length : bound, least,
                      least + length);
  };
  std::vector<int64_t> places;
  for (int64_t i = place(start); step > 0 ? i < place(stop) : i > place(stop);
       i += step) {
    places.push_back(i);
  }
  return places;
}

TEST(SizesTest, BoundsAreClampedAsInPython) {
  constexpr int64_t kBounds[] = {INT64_MIN, -4, -1, 0, 2, 5, INT64_MAX};
  for (const int64_t step : {-3, -1, 1, 2}) {
    for (const int64_t start : kBounds) {
      for (const int64_t stop : kBounds) {
        SizedBuild build;
        ArrayBuilder& b = build.arrays();
        const ValueId x = *Arange(b, 0, Extent(Rows()), 1);
        const auto hidden = [&](int64_t bound) {
          return IndexArray{b.builder().AddVariable(ValueOf(b, bound))};
        };
        for (const Range& range :
             {Range{start, stop, step}, Range{hidden(start), stop, step},
              Range{hidden(start), hidden(stop), step}}) {
          const ValueId part = *Index(b, x, {range});
          for (const int64_t n : {0, 1, 4, 7}) {
            const auto want = PythonSlice(n, start, stop, step);
            EXPECT_EQ(
                build.Evaluate(part, {{Rows(), n}}).value(),
                Tensor::OfIntegers({DType::kI64, {std::ssize(want)}}, want))
                << start << ":" << stop << ":" << step << " of " << n;
          }
        }
      }
    }
  }
}

// A few movements and products of a matrix, which leave it one.
ValueOr RandomChain(const Terms& t, uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto range = [&] {
    const Range::Bound bounds[] = {1, 2, -1, t.n, t.m, t.Computed(2)};
    Range drawn{.step = Dims{1, 1, 1, -1, 2, -2}[random() % 6]};
    if (random() % 2 == 0) drawn.start = bounds[random() % 6];
    if (random() % 3 == 0) drawn.stop = bounds[random() % 6];
    return drawn;
  };
  ArrayBuilder& b = t.b;
  const auto next = [&](ValueId y) -> ValueOr {
    const Shape shape = b.shape(y);
    switch (random() % 10) {
      case 0:
        return Transpose(b, y, kNone);
      case 1:
        return Concatenate(b, {y, t.Times(y, y)}, 0);
      case 2:
        return Pad(b, y, {1, 0}, {t.m, 2}, b.Scalar(kF64, 1));
      case 3:
        return Reshape(b, y, {shape[1], shape[0]});
      case 4:
        return Map(b, kMultiply, {y, t.Sum(y, {0})});
      case 5:
        return Diag(b, t.Sum(y, {1}), 0);
      case 6:
        return Map(b, kWhere, {t.Positive(y), y, b.Scalar(kF64, 2)});
      case 7:
        return Assign(b, y, {range(), range()}, t.Sum(t.u, {0}));
      default:
        return Index(b, y, {range(), range()});
    }
  };
  ValueId y = t.x;
  for (int step = 0; step < 4; ++step) {
    YOLK_ASSIGN_OR_RETURN(y, next(y));
  }
  return y;
}

TEST(SizesTest, DerivativesOfRandomChains) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    ExpectAgreement(FORMULA(RandomChain(t, seed)),
                    seed % 2 == 0 ? Wanted::kGradient : Wanted::kJacobian);
  }
}

TEST(SizesTest, WhatIsSureLeavesNothingToTheCall) {
  SizedBuild build;
  ArrayBuilder& b = build.arrays();
  const Extent n(Rows(2)), m(Columns());
  const ValueId x = build.Parameter({n, 4});
  const ValueId joined = *Concatenate(b, {x, build.Parameter({m, 4})}, 0);
  const struct {
    ValueOr got;
    Shape want;
  } kCases[] = {
      {Index(b, x, {Range{1, -1}}), {n - 2, 4}},
      {Index(b, x, {-1}), {4}},
      {Index(b, joined, {Range{n}}), {m, 4}},
      {Index(b, Flatten(b, x), {Range{.step = -2}}), {2 * n}},
      {Reshape(b, joined, {-1, 2}), {2 * n + 2 * m, 2}},
      {Reduce(b, kMaximum, joined, Dims{0}, false), {4}},
  };
  for (const auto& c : kCases) EXPECT_EQ(b.shape(c.got.value()), c.want);
  EXPECT_EQ(build.num_steps(), 0);
}

TEST(SizesTest, ShiftedSlicesHaveOneLength) {
  SizedBuild build;
  ArrayBuilder& b = build.arrays();
  const ValueId x = build.Parameter({Extent(Rows())});
  EXPECT_EQ(b.shape(*Index(b, x, {Range{2}})),
            b.shape(*Index(b, x, {Range{1, -1}})));
  EXPECT_EQ(build.num_steps(), 1);
}

TEST(SizesTest, ALengthIsNeverNegative) {
  SizedBuild build;
  ArrayBuilder& b = build.arrays();
  const Extent length = *AsLength(b, ValueOf(b, Extent(Rows()) - 3), 1);
  const ValueId value = ValueOf(b, length);
  EXPECT_EQ(build.Evaluate(value, {{Rows(), 5}})->GetInteger(0), 2);
  EXPECT_EQ(build.Evaluate(value, {{Rows(), 2}}).status().message(),
            "a length cannot be negative");
}

TEST(SizesTest, SaysWhatItCannotDo) {
  SizedBuild build;
  ArrayBuilder& b = build.arrays();
  b.set_sizes(nullptr);
  const ValueId u = *Variable(b, build.Parameter({Extent(Rows())}));
  const ValueId v = build.Parameter({Extent(Columns())});
  const struct {
    absl::Status got;
    const char* want;
  } kCases[] = {
      {Map(b, kAdd, {u, v}).status(),
       "only a call could rule out this error: cannot broadcast <m> to [n]"},
      {Index(b, u, {Range{1}}).status(),
       "this shape would be known only at run time"},
      {Jacobians(b, *AlongAxis<Scan>(b, kMultiply, u, 0), {u}).status(),
       "the derivative of a running '*' needs an axis of constant length, not "
       "n"},
      {Interpret(b.builder().Finish({v}), {}).status(),
       "the size 'n' has no value"},
  };
  for (const auto& c : kCases) EXPECT_EQ(c.got.message(), c.want);
  EXPECT_FALSE(b.Known(ValueOf(b, Extent(Rows()))));
}

TEST(SizesTest, SymbolsSurviveTheSerialFormAndDamageIsHarmless) {
  const Extent n(Rows(2)), m(Columns());
  Builder builder;
  const ValueId x = *builder.AddParameter({"x", {kF64, {n * m + n, 3}}});
  const Program program =
      builder.Finish({builder.Emit(Slice{{n, 2}, {1, -1}, {n * m, 2}}, {x}),
                      builder.Emit(Size{m - 1}, {})});
  const std::string bytes = Serialize(program);
  EXPECT_EQ(Deserialize(bytes).value(), program);
  EXPECT_EQ(SymbolsOf(program), (Symbols{Rows(2), Columns()}));
  for (size_t place = 0; place < bytes.size(); ++place) {
    EXPECT_FALSE(Deserialize(bytes.substr(0, place)).ok());
    for (const char flip : {'\x01', '\x7f', '\x80'}) {
      std::string damaged = bytes;
      damaged[place] = static_cast<char>(damaged[place] ^ flip);
      const absl::StatusOr<Program> read = Deserialize(damaged);
      if (read.ok()) EXPECT_EQ(Deserialize(Serialize(*read)).value(), *read);
    }
  }
}

}  // namespace
}  // namespace yolk::ir::numpy

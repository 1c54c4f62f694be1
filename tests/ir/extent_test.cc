// Extents and views with symbols, against the same at numbers.

#include "ir/extent.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "ir/sizes.h"
#include "ir/type.h"
#include "ir/view.h"

namespace yolk::ir {
namespace {

class ExtentTest : public testing::Test {
 protected:
  static constexpr int kDraws = 500;

  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % (most - least + 1));
  }

  Extent AnySymbol() { return Extent(symbols_[Between(0, 2)]); }

  Extent AnyExtent() {
    Extent sum = Between(-4, 4);
    for (int64_t terms = Between(0, 3); terms > 0; --terms) {
      Extent term = Between(-2, 4);
      for (int64_t degree = Between(1, 2); degree > 0; --degree)
        term *= AnySymbol();
      sum += term;
    }
    return sum;
  }

  // One that is never negative.
  Extent AnyLength() {
    const Extent kinds[] = {Between(1, 3), AnySymbol(), AnySymbol() + 1,
                            k_ - 2};
    return kinds[Between(0, 3)];
  }

  // `factors`, with some neighbours multiplied together.
  Shape AnyGrouping(const Shape& factors) {
    Shape shape;
    for (const Extent factor : factors) {
      if (shape.empty() || Between(0, 1) == 0) shape.push_back(1);
      shape.back() *= factor;
    }
    return shape;
  }

  // Bounds are tight at the least values, so those come often.
  Sizes AnySizes() {
    Sizes sizes;
    for (const Symbol& symbol : symbols_)
      sizes[symbol] = symbol.least + Between(0, 1) * Between(0, 3);
    return sizes;
  }

  std::mt19937_64 random_{1};
  const Symbol symbols_[3] = {{0, 0, 7, "n"}, {1, 1, 3, "m"}, {2, 2, 5, "k"}};
  const Extent n_{symbols_[0]}, m_{symbols_[1]}, k_{symbols_[2]};
};

int64_t At(Extent extent, const Sizes& sizes) {
  return extent.With(sizes).constant();
}

// The places of its elements, in order.
std::vector<int64_t> Places(const View& symbolic, const Sizes& sizes) {
  const View view = WithSizes(symbolic, sizes);
  std::vector<int64_t> places = {view.offset.constant()};
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    for (const int64_t outer : std::exchange(places, {})) {
      for (int64_t i = 0; i < view.shape[axis].constant(); ++i)
        places.push_back(outer + i * view.strides[axis].constant());
    }
  }
  return places;
}

TEST_F(ExtentTest, ArithmeticAgreesWithNumbers) {
  for (int draw = 0; draw < kDraws; ++draw) {
    const Extent a = AnyExtent(), b = AnyExtent(), c = AnyExtent();
    const Sizes sizes = AnySizes();
    EXPECT_EQ(At(a + b, sizes), At(a, sizes) + At(b, sizes));
    EXPECT_EQ(At(a - b, sizes), At(a, sizes) - At(b, sizes));
    EXPECT_EQ(At(a * b, sizes), At(a, sizes) * At(b, sizes));
    EXPECT_EQ((a * b).typical(), a.typical() * b.typical());
    EXPECT_EQ((a + b) * c, c * b + a * c);
    EXPECT_EQ(Extent::Sum(a.terms()), a);
    EXPECT_EQ(Precedes(a, b) + Precedes(b, a), a != b);
  }
}

TEST_F(ExtentTest, DivisionUndoesMultiplication) {
  for (int draw = 0; draw < kDraws; ++draw) {
    const Extent a = AnyExtent(), b = AnyExtent();
    if (b == 0) continue;
    const auto [quotient, remainder] = Divide(a, b);
    EXPECT_EQ(quotient * b + remainder, a);
    EXPECT_EQ(ExactQuotient(a * b, b), a);
  }
  EXPECT_EQ(Divide(-7, 2).quotient, -4);
  EXPECT_EQ(Divide(4 * n_ + 3, 2).remainder, 1);
  EXPECT_EQ(ExactQuotient(n_, 2), std::nullopt);
  EXPECT_EQ(ExactQuotient(n_, 0), std::nullopt);
}

TEST_F(ExtentTest, WhatIsSureHoldsAtEverySize) {
  int proved = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    const Extent a = AnyExtent(), b = AnyExtent();
    proved += SurelyAtMost(a, b);
    for (int call = 0; call < 8; ++call) {
      const Sizes sizes = AnySizes();
      EXPECT_TRUE(!SurelyAtMost(a, b) || At(a, sizes) <= At(b, sizes));
      EXPECT_TRUE(!SurelyLess(a, b) || At(a, sizes) < At(b, sizes));
      EXPECT_TRUE(!SurelyDiffer(a, b) || At(a, sizes) != At(b, sizes));
    }
  }
  EXPECT_GT(proved, kDraws / 10);
}

TEST_F(ExtentTest, ProvesFromTheLeastValues) {
  EXPECT_TRUE(SurelyAtMost(2, k_));
  EXPECT_TRUE(SurelyAtMost(n_, n_ * m_));
  EXPECT_TRUE(SurelyLess(m_, m_ * k_));
  EXPECT_FALSE(SurelyLess(n_, n_ * k_));
  EXPECT_FALSE(SurelyDiffer(n_, m_));
  EXPECT_TRUE(MayBeEmpty({3, k_ - 2}));
  EXPECT_FALSE(IsEmpty({3, n_}));
}

TEST_F(ExtentTest, AProductOfManySymbolsIsCheap) {
  Extent product = 1;
  for (int id = 0; id < 64; ++id) product *= Extent(Symbol{id, 1});
  EXPECT_TRUE(SurelyAtMost(0, product));
  EXPECT_FALSE(SurelyAtMost(2, product));
}

TEST_F(ExtentTest, ReadsAsSourceText) {
  EXPECT_EQ(ToString(2 * n_ + 1), "2 * n + 1");
  EXPECT_EQ(ToString(m_ - n_ * n_), "-n * n + m");
  EXPECT_EQ(ToString(n_ - n_), "0");
}

TEST_F(ExtentTest, AViewKeepsItsElements) {
  int reshaped = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    const Shape shape = {AnyLength(), AnyLength(), AnyLength()};
    View view = View::Dense(shape);
    if (Between(0, 1) == 0)
      view = view.Sliced({shape[0] - 1, 0, 0}, {-1, 1, 1}, shape);
    if (Between(0, 1) == 0) view = view.Transposed({1, 2, 0});
    const std::optional<View> merged = view.Reshaped(AnyGrouping(view.shape));
    reshaped += merged.has_value();

    const Sizes sizes = AnySizes();
    const std::vector<int64_t> places = Places(view, sizes);
    EXPECT_EQ(Places(Coalesce(view), sizes), places);
    EXPECT_EQ(Places(merged.value_or(view), sizes), places);
    if (places.empty()) continue;
    EXPECT_EQ(At(view.Lowest(), sizes), std::ranges::min(places));
    EXPECT_EQ(At(view.Highest(), sizes), std::ranges::max(places));
  }
  EXPECT_GT(reshaped, kDraws / 3);
}

TEST_F(ExtentTest, GroupingsOfOneShapeHaveARefinement) {
  for (int draw = 0; draw < kDraws; ++draw) {
    const Shape factors = {AnyLength(), AnyLength(), AnyLength(), AnyLength()};
    const std::optional<Shape> refined =
        CommonRefinement(AnyGrouping(factors), AnyGrouping(factors));
    EXPECT_EQ(NumElements(refined.value_or(Shape{0})), NumElements(factors));
  }
  EXPECT_EQ(CommonRefinement({n_, m_}, {m_, n_}), std::nullopt);
}

}  // namespace
}  // namespace yolk::ir

// What ir/numpy/ offers beyond the reach of Toy, whose own tests cover the
// rest.

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "ir/contraction_order.h"
#include "ir/numpy/array_builder.h"
#include "ir/numpy/indexing.h"
#include "ir/numpy/joins.h"
#include "ir/numpy/layout.h"
#include "ir/numpy/matrices.h"
#include "ir/numpy/products.h"

namespace yolk::ir::numpy {
namespace {

class NumPyTest : public testing::Test {
 protected:
  // As "<2> 1 2". Requires that it depends on no input.
  std::string Text(const ValueOr& x) {
    if (!x.ok()) return std::string(x.status().message());
    const Tensor value = b_.Known(*x).value();
    std::string text = ToString(value.type());
    for (int64_t i = 0; i < value.size(); ++i) {
      absl::StrAppend(&text, " ", value.Get(i));
    }
    return text;
  }

  Builder builder_;
  ArrayBuilder b_{builder_};
  const ValueId a_ =
      b_.Constant(Tensor::Of({DType::kF64, {2, 3}}, {1, 2, 3, 4, 5, 6}));
};

TEST_F(NumPyTest, Values) {
  const ValueId mask =
      b_.Constant(Tensor::Of({DType::kBool, {2, 3}}, {0, 1, 0, 1, 0, 1}));
  const ValueId row = b_.Constant(Tensor::Of({DType::kF64, {1, 1, 2}}, {8, 9}));
  const struct {
    absl::string_view name;
    ValueOr got;
    absl::string_view want;
  } kCases[] = {
      {"moved axes", MoveAxes(b_, a_, {0}, {-1}), "<3,2> 1 4 2 5 3 6"},
      {"a mask of two axes", Index(b_, a_, {IndexArray{mask}}), "<3> 2 4 6"},
      {"a write under a mask",
       Assign(b_, a_, {IndexArray{mask}}, b_.Scalar(DType::kF64, 0)),
       "<2,3> 1 0 3 0 5 0"},
      {"a write drops leading unit axes", Assign(b_, a_, {Ellipsis{}, 1}, row),
       "<2,3> 1 8 3 4 9 6"},
      {"extreme bounds",
       Index(b_, a_, {Range{INT64_MAX, INT64_MIN, INT64_MIN}}), "<1,3> 4 5 6"},
      {"an eye of integers", Eye(b_, DType::kI32, 3, 2, -1),
       "<i32: 3,2> 0 0 1 0 0 1"},
      {"a diagonal outside", Diagonal(b_, a_, 5, 0, 1), "<0>"},
  };
  for (const auto& c : kCases) EXPECT_EQ(Text(c.got), c.want) << c.name;
}

TEST_F(NumPyTest, TheCodeTellsWhatNumPyWouldRaise) {
  constexpr auto kIndexError = absl::StatusCode::kOutOfRange;
  constexpr auto kAxisError = absl::StatusCode::kNotFound;
  constexpr auto kValueError = absl::StatusCode::kInvalidArgument;
  const struct {
    absl::string_view name;
    ValueOr got;
    absl::StatusCode want;
  } kCases[] = {
      {"index", Index(b_, a_, {2}), kIndexError},
      {"too many indices", Index(b_, a_, {0, 0, 0}), kIndexError},
      {"floats as indices", Index(b_, a_, {IndexArray{a_}}), kIndexError},
      {"a zero step", Index(b_, a_, {Range{.step = 0}}), kValueError},
      {"a join's axis", Concatenate(b_, {a_, a_}, -3), kAxisError},
      {"a stack's axis", Stack(b_, {a_, a_}, 3), kAxisError},
      {"nothing to join", Concatenate(b_, {}, 0), kValueError},
      {"einsum", Einsum(b_, "ij,jk", {a_, a_}), kValueError},
  };
  for (const auto& c : kCases) {
    EXPECT_EQ(c.got.status().code(), c.want) << c.name;
  }
}

TEST_F(NumPyTest, KnowsOnlyWhatIsCheapAndNeedsNoInput) {
  EXPECT_FALSE(b_.Known(*builder_.AddParameter({"x", {}})));
  EXPECT_FALSE(b_.Known(*Arange(b_, 0, int64_t{1} << 40, 1)));
  EXPECT_EQ(Text(Arange(b_, 1, 4, 2)), "<i64: 2> 1 3");
}

TEST(ContractionOrderTest, AChainStartsFromItsVector) {
  for (const int length : {3, 10, 30}) {
    // Matrix i has the labels i and i + 1, and the vector comes last.
    std::vector<Dims> operands(length + 1, Dims{length});
    for (int i = 0; i < length; ++i) operands[i] = {i, i + 1};
    const std::vector<Pairing> order =
        BestOrder(operands, {0}, Dims(length + 1, 100)).pairings;
    EXPECT_EQ(order.size(), length);
    for (const Pairing& pairing : order) EXPECT_EQ(pairing.kept.size(), 1);
  }
}

}  // namespace
}  // namespace yolk::ir::numpy

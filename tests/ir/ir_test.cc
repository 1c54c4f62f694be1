#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "ir/failure.h"
#include "ir/interpreter.h"
#include "ir/program.h"
#include "ir/serialize.h"
#include "ir/view.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

Tensor Matrix() {
  return Tensor::Of({DType::kF64, {2, 3}}, {1, 2, 3, 4, 5, 6});
}

absl::StatusOr<Tensor> Apply(const Op& op,
                             const std::vector<Tensor>& operands) {
  Builder builder;
  ValueIds values;
  for (const Tensor& operand : operands) {
    values.push_back(builder.Emit(Constant{operand}, {}));
  }
  const absl::StatusOr<ValueId> result = builder.Add(op, values);
  if (!result.ok()) return result.status();
  YOLK_ASSIGN_OR_RETURN(const std::vector<Tensor> results,
                        Interpret(builder.Finish({*result}), {}));
  return results[0];
}

TEST(InterpreterTest, EachOperationHasItsMeaning) {
  const struct {
    Op op;
    Dims shape;
    std::vector<double> want;
  } kCases[] = {
      {Transpose{{1, 0}}, {3, 2}, {1, 4, 2, 5, 3, 6}},
      {Reshape{{3, 2}}, {3, 2}, {1, 2, 3, 4, 5, 6}},
      {Broadcast{{2, 2, 3}, {0, 2}},
       {2, 2, 3},
       {1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6}},
      {Elementwise{Function::kMultiply}, {2, 3}, {1, 4, 9, 16, 25, 36}},
      {Reduce{Function::kAdd, {0}}, {3}, {5, 7, 9}},
      {Reduce{Function::kMinimum, {1}}, {2}, {1, 4}},
      {Contract::Of({7, 9}, {8, 9}, {7, 8}), {2, 2}, {14, 32, 32, 77}},
      {Contract::Of({7, 9}, {7, 9}, {9}), {3}, {17, 29, 45}},
      {Keep{}, {2, 3}, {1, 2, 3, 4, 5, 6}},
      {Reduce{Function::kMultiply, {1}}, {2}, {6, 120}},
      {Slice{{1, 2}, {-1, -2}, {2, 2}}, {2, 2}, {6, 4, 3, 1}},
      {Restride{{2, 2}, {1, 1}, 3}, {2, 2}, {4, 5, 5, 6}},
      {Join{1}, {2, 6}, {1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6}},
      {Update{{1, 0}, {-1, 1}}, {2, 3}, {4, 5, 6, 1, 2, 3}},
      {Triangle{true, 1}, {2, 3}, {0, 2, 3, 0, 0, 6}},
      {Triangle{false, 0}, {2, 3}, {1, 0, 0, 4, 5, 0}},
  };
  for (const auto& c : kCases) {
    EXPECT_EQ(Apply(c.op, std::vector(Arity(c.op), Matrix())).value(),
              Tensor::Of({DType::kF64, c.shape}, c.want))
        << Name(c.op);
  }
}

Tensor Integers(DType dtype, const std::vector<int64_t>& values) {
  return Tensor::OfIntegers({dtype, {std::ssize(values)}}, values);
}

Tensor Floats(const Dims& shape, const std::vector<double>& values) {
  return Tensor::Of({DType::kF64, shape}, values);
}

TEST(InterpreterTest, OperationsOnSeveralKindsOfOperand) {
  using enum DType;
  using enum Function;
  const Tensor ids = Integers(kI64, {-1, 0, 2});
  const Tensor small = Integers(kI8, {-128, -7, 7, 7});
  const struct {
    Op op;
    std::vector<Tensor> operands;
    Tensor want;
  } kCases[] = {
      {Size{7}, {}, Tensor::OfIntegers({kI64, {}}, {7})},
      {Nonzero{2}, {Integers(kBool, {0, 1, 0, 1, 1})}, Integers(kI64, {1, 3})},
      {Arange{3}, {}, Integers(kI64, {0, 1, 2})},
      {Take{1}, {Matrix(), ids}, Floats({2, 3}, {3, 1, 3, 6, 4, 6})},
      {Scatter{kAdd, 1},
       {Matrix(), ids, Matrix()},
       Floats({2, 3}, {3, 2, 7, 9, 5, 16})},
      {Scatter{kSecond, 1},
       {Matrix(), ids, Matrix()},
       Floats({2, 3}, {2, 2, 3, 5, 5, 6})},
      {Pad{{2}, {1}},
       {Floats({1}, {5}), Floats({}, {9})},
       Floats({4}, {9, 9, 5, 9})},
      {Diag{}, {Floats({2}, {NAN, 3})}, Floats({2, 2}, {NAN, 0, 0, 3})},
      {Diagonal{0, 1}, {Floats({2, 2}, {1, 2, 3, 4})}, Floats({2}, {1, 4})},
      {ArgReduce{kMaximum, 1},
       {Floats({2, 3}, {1, 7, 7, 9, NAN, NAN})},
       Integers(kI64, {1, 1})},
      {Elementwise{kFloorDivide},
       {small, Integers(kI8, {-1, 2, -2, 0})},
       Integers(kI8, {-128, -4, -4, 0})},
      {Elementwise{kModulo},
       {small, Integers(kI8, {-1, 2, -2, 0})},
       Integers(kI8, {0, 1, -1, 0})},
      {Elementwise{kShiftRight},
       {small, Integers(kI8, {1, 99, -1, 1})},
       Integers(kI8, {-64, -1, 0, 3})},
      {Elementwise{kLess},
       {Integers(kU64, {-1, 1}), Integers(kU64, {1, -1})},
       Integers(kBool, {0, 1})},
      {Elementwise{kToI32},
       {Floats({3}, {-2.9, NAN, 1e10})},
       Integers(kI32, {-2, INT32_MIN, INT32_MIN})},
      {Elementwise{kToBool},
       {Floats({3}, {0.5, -0.0, NAN})},
       Integers(kBool, {1, 0, 1})},
      {Reduce{kAdd, {0}},
       {Integers(kI64, {INT64_MAX - 2, 1})},
       Tensor::OfIntegers({kI64, {}}, {INT64_MAX - 1})},
  };
  for (const auto& c : kCases) {
    EXPECT_EQ(Apply(c.op, c.operands).value(), c.want) << Name(c.op);
  }
}

TEST(InterpreterTest, AnIndexOutOfRangeIsAFailure) {
  const absl::Status status =
      Apply(Take{0}, {Matrix(), Integers(DType::kI64, {0, -3})}).status();
  EXPECT_EQ(status.message(),
            "index -3 is out of range for axis 0 of an array of shape [2,3]");
  EXPECT_TRUE(absl::IsOutOfRange(status));
  EXPECT_TRUE(PositionOfFailure(status).has_value());
}

TEST(InterpreterTest, AMaskWithTooFewTrueElementsIsAFailure) {
  EXPECT_EQ(
      Apply(Nonzero{2}, {Integers(DType::kBool, {0, 1})}).status().message(),
      "the mask has too few true elements: 1");
}

TEST(SerializeTest, ReadsWhatItWroteAndNothingShorter) {
  Builder builder;
  const ValueId x = *builder.AddParameter({"x", {DType::kI32, {2, 3}}}, {4, 5});
  const ValueId ids = builder.Emit(Constant{Integers(DType::kI64, {1, 0})}, {});
  const ValueId rows = builder.Emit(Take{0}, {x, ids}, {{6, 7}, "rows"});
  const Program program = builder.Finish({builder.Emit(Diag{}, {rows}), x}, 1);
  const std::string bytes = Serialize(program);
  const Program read = Deserialize(bytes).value();
  EXPECT_EQ(read, program);
  EXPECT_EQ(Serialize(read), bytes);
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(Deserialize(bytes.substr(0, size)).ok()) << size;
  }
}

TEST(InterpreterTest, SumsStartFromPlusZeroAndMaxKeepsNaN) {
  const Type pair{DType::kF32, {2}};
  EXPECT_EQ(Apply(Reduce{Function::kAdd, {0}}, {Tensor::Of(pair, {-0.0, -0.0})})
                .value(),
            Tensor::Scalar(DType::kF32, 0));
  EXPECT_TRUE(std::isnan(
      Apply(Reduce{Function::kMaximum, {0}}, {Tensor::Of(pair, {NAN, 1})})
          ->Get(0)));
}

TEST(OpTest, RefusesWhatDoesNotFit) {
  const Op kCases[] = {
      Transpose{{0, 0}},
      Transpose{{0}},
      Reshape{{4}},
      Reshape{{-2, -3}},
      Broadcast{{2, 4}, {0, 1}},
      Broadcast{{3, 2}, {1, 0}},
      Reduce{Function::kAdd, {2}},
      Reduce{Function::kOr, {0}},
      Elementwise{Function::kWhere},
      Slice{{0, 1}, {1, 2}, {2, 2}},
      Slice{{0, 0}, {1, -1}, {2, 2}},
      Slice{{0, 0}, {1, INT64_MAX}, {2, 3}},
      Diagonal{0, 1},
      Restride{{2, 2}, {1, 1}, 4},
      Join{2},
      Update{{1, 0}, {1, 1}},
      Pad{{1, 1}, {1, 1}},
      Take{0},
      Nonzero{1},
      Contract::Of({0, 2}, {2, 1}, {0, 1}),
  };
  for (const Op& op : kCases) {
    EXPECT_FALSE(Apply(op, std::vector(Arity(op), Matrix())).ok()) << Name(op);
  }
}

TEST(BuilderTest, SharesByBitsAndDropsWhatIsUnused) {
  Builder builder;
  const auto number = [&](double value) {
    return builder.Emit(Constant{Tensor::Scalar(DType::kF64, value)}, {});
  };
  EXPECT_EQ(number(NAN), number(NAN));
  EXPECT_NE(number(0.0), number(-0.0));
  EXPECT_EQ(builder.Finish({number(1), number(1)}).nodes.size(), 1);
}

TEST(ViewTest, ReshapesOnlyWhereStridesExist) {
  const struct {
    const char* name;
    View view;
    Dims shape;
    std::optional<View> want;
  } kCases[] = {
      {"merges", View::Dense({4, 5}), {20}, View::Dense({20})},
      {"splits a transpose",
       {{4, 5}, {1, 4}},
       {2, 2, 5},
       View{{2, 2, 5}, {2, 1, 4}}},
      {"merges repeats", {{2, 3, 5}, {0, 0, 1}}, {6, 5}, View{{6, 5}, {0, 1}}},
      {"across a transpose", {{4, 5}, {1, 4}}, {20}, std::nullopt},
      {"across a broadcast", {{4, 5}, {0, 1}}, {2, 10}, std::nullopt},
  };
  for (const auto& c : kCases) {
    EXPECT_EQ(c.view.Reshaped(c.shape), c.want) << c.name;
  }
}

TEST(ViewTest, RefinesShapesThatHaveACommonSplit) {
  EXPECT_EQ(CommonRefinement({6, 4}, {2, 1, 12}), Shape({2, 3, 4}));
  EXPECT_EQ(CommonRefinement({2, 3}, {3, 2}), std::nullopt);
}

}  // namespace
}  // namespace yolk::ir

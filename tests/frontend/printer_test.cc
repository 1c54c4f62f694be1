#include "ir/printer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "frontend/frontend.h"
#include "ir/axes.h"
#include "ir/numpy_printer.h"
#include "tests/frontend/results.h"

namespace yolk::ir {
namespace {

using ::testing::HasSubstr;

Program Lowered(absl::string_view source) {
  absl::StatusOr<Program> program = frontend::LowerText(source);
  EXPECT_TRUE(program.ok()) << program.status().message() << "\n" << source;
  return program.value_or(Program{});
}

TEST(PrinterTest, WritesPlainProgramsAsTheyWereWritten) {
  const std::string kHead =
      "def main(A<2,3>, B<4,3,5>, v<3>, w<2>, s<f32: 2>, k<>) {\n";
  const absl::string_view kBodies[] = {
      "return (transpose(A) * w) @ A @ v + 0.1 * v;",
      "return v - (v - k) / (v * k) * -v, -(-w), -(v + v), v * -2;",
      "return A @ B, v @ B, w @ A, v @ v;",
      "return A - reshape(w, [2,1]), A - max(A, [1], keepdims);",
      "return mean(A, [1], keepdims), mean(s), sum(B, [0,2]), min(A);",
      "return transpose(B, [1,2,0]), broadcast(v, [1,3]) * k, keep(v);",
      "return broadcast(v, [2,3]) + v, maximum(s, 0.1), f64(s), f32(2);",
      "return [[1, -0], [1e+100, 1000000]], s * f32([0.1, 2]);",
      "var peak = max(A, [1], keepdims);\n  return exp(A - peak);",
      "var t1 = exp(v);\n  var t2 = v * v;\n  print(t1);\n  return t2 + t2;",
  };
  for (const absl::string_view body : kBodies) {
    const std::string source = absl::StrCat(kHead, "  ", body, "\n}\n");
    EXPECT_EQ(ToToy(Lowered(source)), source);
  }
}

TEST(PrinterTest, NamesSharedValuesAndKeepsNamesApart) {
  EXPECT_EQ(
      ToToy(Lowered("extern erf(q); def f(a) { var t1 = erf(a); return t1; }"
                    "def main(x<2>) { return f(f(x + 1)) * (x + 1); }")),
      "extern erf(x);\n\n"
      "def main(x<2>) {\n"
      "  var t2 = x + 1;\n"
      "  var t1 = erf(t2);\n"
      "  var t1_2 = erf(t1);\n"
      "  return t1_2 * t2;\n"
      "}\n");
}

TEST(PrinterTest, ConstantsReadBack) {
  const Tensor kConstants[] = {
      Tensor::Of({DType::kF64, {2, 2}}, {NAN, INFINITY, -INFINITY, -0.0}),
      Tensor::Of({DType::kF32, {1, 3, 1}}, {0.1, 1e-45, -INFINITY}),
      Tensor::Of({DType::kF32, {2, 0, 3}}, {}),
      Tensor::Scalar(DType::kF64, 5e-324),
  };
  for (const Tensor& constant : kConstants) {
    Builder builder;
    const Program program =
        builder.Finish({*builder.Add(Constant{constant}, {})});
    std::string read = Results(Lowered(ToToy(program)));
    EXPECT_EQ(read, Results(program)) << ToToy(program);
  }
}

TEST(PrinterTest, SinglePrecisionSurvivesBeingReadAsADouble) {
  // Its shortest text, 7.038531e-26, is rounded twice to a neighbour.
  const Tensor constant = Tensor::Scalar(DType::kF32, 7.038531e-26F);
  Builder builder;
  const Program program =
      builder.Finish({*builder.Add(Constant{constant}, {})});
  EXPECT_EQ(Lowered(ToToy(program)).nodes.at(0).op, Op(Constant{constant}));
}

TEST(PrinterTest, EveryContractionAndBroadcastReadsBack) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 1500; ++trial) {
    // Label 0 is summed; each other one is summed, batch or free on a side.
    Dims extents, lhs, rhs, result;
    for (int label = 0, count = 1 + random() % 6; label < count; ++label) {
      const int role = label == 0 ? 0 : random() % 4;
      extents.push_back(random() % 20 == 0 ? 0 : 1 + random() % 3);
      if (role != 2) lhs.push_back(label);
      if (role != 3) rhs.push_back(label);
      if (role != 0) result.push_back(label);
    }
    for (Dims* labels : {&lhs, &rhs, &result}) {
      std::shuffle(labels->begin(), labels->end(), random);
    }
    Builder builder;
    const auto input = [&](const char* name, const Dims& labels) {
      return *builder.AddParameter({name, {.shape = Gather(extents, labels)}});
    };
    const ValueId product = *builder.Add(Contract::Of(lhs, rhs, result),
                                         {input("a", lhs), input("b", rhs)});
    const auto spread = [&](const char* name, const Dims& labels) {
      return *builder.Add(Broadcast{extents, Sorted(labels)},
                          {input(name, Sorted(labels))});
    };
    const ValueId difference =
        *builder.Add(Elementwise{Function::kSubtract},
                     {spread("c", result), spread("d", lhs)});
    const Program program = builder.Finish({product, difference});
    ASSERT_EQ(Results(Lowered(ToToy(program))), Results(program))
        << ToToy(program);
  }
}

TEST(PrinterTest, LongChainsStayWithinTheNestingLimit) {
  Builder builder;
  ValueId value = *builder.AddParameter({"not a name", {}});
  for (int i = 0; i < 20'000; ++i) {
    value = *builder.Add(Elementwise{Function::kSin}, {value});
  }
  const Program program = builder.Finish({value});
  EXPECT_EQ(Lowered(ToToy(program)).nodes.size(), program.nodes.size());
  EXPECT_EQ(ToToyExpression(program, program.outputs[0], 20),
            "sin(sin(sin(...)))");
}

TEST(PrinterTest, AbridgesForPeople) {
  const Program program = Lowered(
      "def main(x<2,5>) { var y = exp(x); var z = y * "
      "[[1,2,3,4,5],[6,7,8,9,0]];"
      " return z; }");
  EXPECT_EQ(ToToyExpression(program, program.outputs[0]),
            "y * [[1, 2, 3, 4, 5], [6, 7, 8, ...]]");
  EXPECT_THAT(ToToy(program, {.abridge_constants = true}),
              HasSubstr("8, ...]]"));
}

TEST(PrinterTest, NumPyTakesItsInputsAndAvoidsTakenNames) {
  const Program program = frontend::LowerText(
                              "def main(a<2,3>, s<>) { var e = exp(a); "
                              "return e / sum(e, [1], keepdims) * s, a; }")
                              .value();
  const NumPySource source = ToNumPy(program, {"p[0]", "s"}, {"t1"}).value();
  EXPECT_THAT(source.lines, testing::ElementsAre("t2 = np.exp(p[0])"));
  EXPECT_THAT(
      source.outputs,
      testing::ElementsAre("t2 / t2.sum(1, keepdims=True) * np.float64(s)",
                           "np.array(p[0])"));
}

TEST(PrinterTest, NumPyNamesAFunctionThatItLacks) {
  const ir::Program program =
      frontend::LowerText(
          "extern round(x); def main(a<2>) { return round(a); }")
          .value();
  EXPECT_EQ(ToNumPy(program, {"a"}, {}).status().message(),
            "NumPy has no function like C's round");
}

}  // namespace
}  // namespace yolk::ir

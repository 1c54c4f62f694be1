// Compiled loops and branches, beside the interpreter.

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "frontend/frontend.h"
#include "gtest/gtest.h"
#include "ir/control/interpreter.h"
#include "ir/control/validate.h"
#include "ir/failure.h"
#include "ir/interpreter.h"
#include "tests/backend/harness.h"

namespace yolk::backend_testing {
namespace {

using ir::DType;
using ir::Tensor;
using plan::Cpu;

// Every kind of CPU, cache and number of threads comes in turn.
plan::Target TargetFor(int seed) {
  const std::vector<Cpu> cpus = RunnableCpus();
  const Cpu& cpu = cpus[seed % 4 == 0 ? seed / 4 % cpus.size() : 0];
  return {.cpu = seed % 3 == 0 ? Shrunk(cpu) : cpu,
          .threads = 1 + seed / 3 % 3};
}

TEST(ProcedureTest, AgreesWithTheInterpreterOnRandomStatements) {
  for (int seed = 0; seed < 80; ++seed) {
    const ir::Procedure procedure = RandomProcedure(seed);
    ASSERT_EQ(ir::Validate(procedure), absl::OkStatus()) << "seed " << seed;
    ASSERT_EQ(CompareWithInterpreter(procedure, TargetFor(seed)),
              absl::OkStatus())
        << "seed " << seed;
  }
}

TEST(ProcedureTest, AgreesWithTheInterpreterOnRandomBlocks) {
  for (int seed = 0; seed < 60; ++seed) {
    ASSERT_EQ(
        CompareWithInterpreter(InLoop(RandomProgram(seed)), TargetFor(seed)),
        absl::OkStatus())
        << "seed " << seed;
  }
}

// The procedure that applies `function` to each element of its parameters in
// turn. The last operand is `constant`, if that is given.
ir::Procedure ElementByElement(ir::Function function, const ir::Type& type,
                               std::optional<double> constant = std::nullopt) {
  const int arity = ir::Info(function).arity;
  const ir::VariableId result = arity, counter = arity + 1;
  const auto element = [&](ir::VariableId array) {
    return ir::Place{array, ir::Window{{}, {{counter, 1, type.elements()}}}};
  };
  ir::Builder b;
  ir::Compute compute = {.outputs = {element(result)}};
  ir::ValueIds operands;
  for (int i = 0; i < arity; ++i) {
    operands.push_back(b.AddParameter({"", {type.dtype, {}}}).value());
    compute.inputs.push_back(element(i));
  }
  if (constant) {
    operands.back() =
        b.Emit(ir::Constant{Tensor::Scalar(type.dtype, *constant)}, {});
  }
  const ir::ValueId value = b.Emit(ir::Elementwise{function}, operands);
  compute.program = b.Finish({value});
  ir::Procedure procedure = {.num_parameters = arity, .results = {result}};
  procedure.variables.assign(arity, {"", type});
  procedure.variables.push_back({"", {b.type(value).dtype, type.shape}});
  procedure.variables.push_back({"", {DType::kI64, {}}});
  const ir::Range range = {
      counter, {}, {.constant = type.elements()}, {.constant = 1}};
  procedure.body.push_back({ir::Loop{0, range, {{std::move(compute)}}}});
  return procedure;
}

// Each pair of `values`, and the first again as a third argument.
template <typename T>
std::vector<Tensor> Pairs(const std::vector<T>& values, DType dtype,
                          int arity) {
  std::vector<T> lists[3];
  for (const T a : values) {
    for (const T b : values) {
      lists[0].push_back(a);
      lists[1].push_back(b);
      lists[2].push_back(a);
    }
  }
  std::vector<Tensor> tensors;
  for (int i = 0; i < arity; ++i) {
    const ir::Type type = {dtype, {std::ssize(lists[i])}};
    if constexpr (std::is_integral_v<T>) {
      tensors.push_back(Tensor::OfIntegers(type, lists[i]));
    } else {
      tensors.push_back(Tensor::Of(type, lists[i]));
    }
  }
  return tensors;
}

TEST(ProcedureTest, ComputesIntegerScalarsExactly) {
  const std::vector<int64_t> values = {
      0,  1,  -1,  2,    7,         -7,        8,        -8,
      63, 64, 127, -128, INT32_MIN, INT64_MAX, INT64_MIN};
  using enum ir::Function;
  for (const DType dtype :
       {DType::kI64, DType::kU64, DType::kI8, DType::kU32}) {
    const std::vector<Tensor> inputs = Pairs(values, dtype, 2);
    const auto check = [&](ir::Function function, std::optional<double> y) {
      const ir::Procedure procedure =
          ElementByElement(function, inputs[0].type(), y);
      EXPECT_TRUE(RunCompiled(procedure, {}, inputs).value() ==
                  ir::Interpret(procedure, inputs).value())
          << ir::Info(function).name << " of " << ir::Name(dtype) << " and "
          << y.value_or(NAN);
    };
    for (const ir::Function function :
         {kFloorDivide, kModulo, kShiftLeft, kShiftRight, kIntegerPower}) {
      check(function, std::nullopt);
    }
    for (const double divisor : {0, 1, -1, 8, -8, 7, -128}) {
      check(kFloorDivide, divisor);
      check(kModulo, divisor);
    }
  }
}

TEST(ProcedureTest, GivesAScalarWhatAVectorGets) {
  const std::vector<double> values = {
      0, -0.0, 0.3, -0.7, 1, 2.5, -3, 41.5, 1e-40, 1e30, -1e300, INFINITY, NAN};
  for (size_t row = 0; row < ir::FunctionTable().size(); ++row) {
    const auto function = static_cast<ir::Function>(row);
    const ir::FunctionInfo& info = ir::Info(function);
    const DType dtype = info.Takes(DType::kF64) ? DType::kF64 : DType::kF32;
    if (!info.Takes(dtype) || function == ir::Function::kWhere) continue;
    const std::vector<Tensor> inputs = Pairs(values, dtype, info.arity);
    ir::Builder b;
    ir::ValueIds operands;
    for (const Tensor& input : inputs)
      operands.push_back(b.AddParameter({"", input.type()}).value());
    const ir::Program whole =
        b.Finish({b.Emit(ir::Elementwise{function}, operands)});
    const Tensor want = RunCompiled(whole, {}, inputs).value()[0];
    const Tensor got =
        RunCompiled(ElementByElement(function, inputs[0].type()), {}, inputs)
            .value()[0];
    for (int64_t i = 0; i < want.size(); ++i) {
      const double x = got.Get(i), y = want.Get(i);
      ASSERT_TRUE(
          x == y || (std::isnan(x) && std::isnan(y)) ||
          (std::isfinite(y) && std::abs(x - y) <= 0x1p-50 * std::abs(y)))
          << info.name << " of " << inputs[0].Get(i) << " and "
          << inputs.back().Get(i) << " is " << x << ", not " << y;
    }
  }
}

TEST(ProcedureTest, FailsAsTheInterpreterDoes) {
  const struct {
    const char* name;
    const char* text;
    std::vector<double> x;
  } kCases[] = {
      {"a scalar index", "def main(x<2>) { return x[i64(x[0])]; }", {2, 0}},
      {"a negative one", "def main(x<2>) { return x[i64(x[0])]; }", {-3, 0}},
      {"one of a few", "def main(x<2>) { return x[i64(x)]; }", {-2, 5}},
      {"a singular matrix",
       "def main(x<2,2>) { return inv(x); }",
       {1, 2, 2, 4}},
      {"an indefinite one",
       "def main(x<2,2>) { return cholesky(x); }",
       {1, 2, 2, 1}},
  };
  for (const auto& c : kCases) {
    const ir::Procedure procedure = InLoop(frontend::LowerText(c.text).value());
    const Tensor x = Tensor::Of(procedure.variables[0].type, c.x);
    const absl::Status want = ir::Interpret(procedure, {x}).status();
    EXPECT_TRUE(ir::PositionOfFailure(want).has_value()) << c.name;
    EXPECT_EQ(RunCompiled(procedure, {}, {x}).status(), want) << c.name;
  }
}

TEST(ProcedureTest, SolvesWithSmallMatrices) {
  for (const int order : {1, 2, 3, 4, 6, 9}) {
    for (const char* dtype : {"f64", "f32"}) {
      const std::string text = absl::StrCat(
          "def main(a<", dtype, ": ", order, ",", order, ">, b<", dtype, ": ",
          order, ">) { var m = a @ transpose(a) + diag(b) * 9;",
          "return inv(m), solve(m, b), cholesky(m), det(m); }");
      EXPECT_EQ(
          CompareWithInterpreter(InLoop(frontend::LowerText(text).value()), {}),
          absl::OkStatus())
          << text;
    }
  }
}

}  // namespace
}  // namespace yolk::backend_testing

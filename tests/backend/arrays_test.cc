// Slices, joins, writes, lookups and integers in compiled code.

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "backend/plan/lower/overlap.h"
#include "frontend/frontend.h"
#include "gtest/gtest.h"
#include "ir/failure.h"
#include "ir/interpreter.h"
#include "tests/backend/harness.h"

namespace yolk::backend_testing {
namespace {

using ir::DType;
using ir::Tensor;

TEST(ArraysTest, AgreeWithTheInterpreter) {
  const struct {
    const char* name;
    const char* text;
  } kCases[] = {
      {"steps and reversals",
       "def main(x<21,70>) { return x[::-1, 3::2] + x[:, -2:0:-2], x[::3, "
       "::-1], x[2:, ::5]; }"},
      {"a slice of a flattened transpose",
       "def main(x<9,14>) { return reshape(transpose(x), [-1])[5:100] * 2; }"},
      {"sliced factors",
       "def main(a<80,90>, b<95,70>) { return a[::-1, 3:73] @ b[1:71, ::-1]; "
       "}"},
      {"a function of f64 after a fold of f32",
       "def main(x<f32: 70,2>, t<70>) { return prod(x, [1]) * f32(exp(t)); }"},
      {"a diagonal", "def main(a<33,33>) { return diag(a @ a), trace(a); }"},
      {"a stencil",
       "def main(u<100,101>) { var p = pad(u, [[1,1],[1,1]]); return "
       "p[:-2,1:-1] + p[2:,1:-1] + p[1:-1,:-2] + p[1:-1,2:]; }"},
      {"a stencil of stencils",
       "def main(u<90,101>) { var d = (u[1:] - u[:-1]) * u[1:]; var e = d[:, "
       "2:] "
       "- d[:, :-2]; return e[2:] + e[1:-1] * e[:-2] + u[3:, 2:]; }"},
      {"a long sum of products",
       "def main(x<40,30>, w<4,27,9>) { return x[:, :-3] @ w[0] + x[:, 1:-2] @ "
       "w[1] + x[:, 2:-1] @ w[2] - x[:, 3:] @ w[3]; }"},
      {"the first extreme of long rows",
       "def main(x<f32: 3,1280>, ids<i32: 2000>) { return argmax(x, 1), "
       "argmin(x), argmax(ids), argmin(sqrt(f32(ids))); }"},
      {"f64 functions after an f32 fold",
       "def main(x<f32: 5,70>) { var s = f64(sum(x, [0])); "
       "return f32(exp(s) + s ** s); }"},
      {"calls in f64 after an f32 fold",
       "extern atan(x); extern lgamma(x); def main(x<f32: 5,75>) { "
       "var s = f64(sum(x, [0])); return f32(atan(s) + lgamma(s)); }"},
      {"windows that overlap within a transposed tile",
       "def main(x<22>) { return restride(x, [5,3,4,3,3], [2,2,1,1,2], 0); }"},
      {"a product of widened integers, with half a vector left over",
       "def main(x<i32: 2,2,12,2>) { return prod(i64(x), [1,3]); }"},
      {"f32 determinants",
       "def main(x<f32: 45,6,6>) { return det(x + f32(12 * eye(6))); }"},
      {"halves swapped",
       "def main(x<f32: 70,3,20>) { return x * concat({-x[..., 10:], x[..., "
       ":10]}, -1); }"},
      {"pieces that take turns",
       "def main(x<f32: 50,38>, p<70,3>, q<70,3>) { var a = x[:, ::2]; var b = "
       "x[:, 1::2]; return stack({a - b, exp(a) + b}, -1), stack({p[:, 1] * "
       "q[:, 2], p[:, 0], -q[:, 0]}, 1), stack({p, q, p + q, p * 2, q}, 1); }"},
      {"writes that overlap",
       "def main(x<40,9>, y<40,3>) { return x.at[:, :3].set(y).at[:, "
       "2:5].set(y * 2).at[:, 4:7].set(-y); }"},
      {"pieces with folds",
       "def main(a<60,30>, b<30,17>) { return concat({a @ b, exp(a), sum(a, "
       "[1], keepdims)}, 1); }"},
      {"a join across a product's terms",
       "def main(a<40,9>, b<40,12>, w<21,30>) { return concat({a, b}, 1) @ w; "
       "}"},
      {"a join across a product's rows",
       "def main(a<40,9>, b<3,9>, w<9,30>) { return exp(concat({a, b}, 0) @ "
       "w); }"},
      {"a shift in place",
       "def main(x<50,40>) { var y = exp(x); return y.at[1:].set(y[:-1] * 2); "
       "}"},
      {"columns in place",
       "def main(x<50,40>) { var y = exp(x); var z = y.at[:, 3].set(y[:, 2] + "
       "y[:, 3]); return z.at[::-2, ::3].set(7); }"},
      {"an old value read after the write",
       "def main(x<50,40>) { var y = exp(x); var z = y.at[0].set(1); return "
       "z[0] + y[0], z + y; }"},
      {"a product over its own operand",
       "def main(x<70,70>) { var y = exp(x); return y.at[1:].set(y[1:] + y[1:] "
       "@ x); }"},
      {"most of an input",
       "def main(x<50,40>) { return x.at[1:-1, 2:-1].set(x[2:, 3:] / 3); }"},
      {"scans along each axis",
       "def main(x<37,5,43>) { return cumsum(x, 0), cumsum(exp(x), 1) * 2, "
       "cumsum(x, -1), cumsum(x); }"},
      {"a scan backwards",
       "def main(x<f32: 300,70>) { return cummax(x[::-1], 0)[::-1], cummin(x, "
       "1); }"},
      {"scans of integers and of a product",
       "def main(x<50,9>, ids<i64: 100>) { return cumsum(ids), cumsum(x > 0, "
       "0), cumprod(transpose(x) @ x / 50, 1); }"},
      {"rows looked up",
       "def main(e<7,45>, ids<i64: 20,3>) { return e[ids] * 2, sum(e[ids], "
       "[1]); }"},
      {"elements looked up",
       "def main(x<30,7>, ids<i32: 30>) { return take(x, ids, 1), "
       "x[arange(30), ids], arange(9)[ids]; }"},
      {"scatters",
       "def main(x<7,45>, ids<i64: 60>, v<60,45>) { return scatter_add(x, ids, "
       "v), x.at[ids].set(v), scatter_add(x[:, 0], ids, v[:, 1]); }"},
      {"a scatter of its own elements",
       "def main(x<7,9>, ids<i64: 30>) { var y = exp(x); return "
       "y.at[ids].add(y[-1 - ids]); }"},
      {"a scatter to one place",
       "def main(x<1>, ids<i64: 40>, v<40>) { return scatter_add(x, ids * 0, "
       "v); }"},
      {"positions",
       "def main(x<f32: 90,70>) { return tril(x), argmax(x, 1), argmin(x, 0), "
       "argmax(x), eye(70); }"},
      {"folds of other types",
       "def main(k<i32: 40,50>, x<40,50>) { return k @ transpose(k), max(k, "
       "[0]), any(k > 5, [1]), all(k > -7, [0]), sum(x > 1), prod(x, [1]); }"},
  };
  const std::vector<plan::Cpu> cpus = RunnableCpus();
  for (const auto& c : kCases) {
    const ir::Program program = frontend::LowerText(c.text).value();
    for (size_t i = 0; i < cpus.size(); ++i) {
      const plan::Target target{Shrunk(cpus[i]), i % 2 == 0 ? 3 : 1};
      EXPECT_EQ(CompareWithInterpreter(program, target), absl::OkStatus())
          << c.name << " on " << cpus[i].name;
    }
  }
}

// Every pair of some awkward values, as the first and the last operand.
std::vector<Tensor> AwkwardOperands(DType dtype) {
  const std::vector<int64_t> integers = {
      0,  1,  -1,   2,   -3,        7,         8,
      63, 64, -128, 255, INT32_MIN, INT64_MAX, INT64_MIN};
  const std::vector<double> floats = {0,    -0.0,  1,   -1.5,    2.5,
                                      300,  -7e4,  3e9, -3e9,    1e19,
                                      3e19, -1e30, NAN, INFINITY};
  const int64_t size = std::ssize(integers);
  std::vector<Tensor> operands;
  for (const bool first : {true, false}) {
    Tensor& operand =
        operands.emplace_back(Tensor::Allocate({dtype, {size * size}}).value());
    for (int64_t i = 0; i < size * size; ++i) {
      const int64_t which = first ? i / size : i % size;
      ir::IsFloat(dtype) ? operand.Set(i, floats[which])
                         : operand.SetInteger(i, integers[which]);
    }
  }
  return operands;
}

TEST(ArraysTest, EveryExactFunctionGivesTheInterpretersBits) {
  for (const ir::DTypeInfo& type : ir::kDTypeTable) {
    const std::vector<Tensor> inputs = AwkwardOperands(type.dtype);
    ir::Builder builder;
    const ir::ValueIds operands = {
        *builder.AddParameter({"x", inputs[0].type()}),
        *builder.AddParameter({"y", inputs[1].type()})};
    std::vector<ir::ValueId> outputs;
    for (const ir::FunctionInfo& info : ir::FunctionTable()) {
      // What is left of the floats' functions may differ in the sign of a NaN.
      const bool exact = !ir::IsFloat(type.dtype) ||
                         (info.result && !ir::IsFloat(*info.result));
      if (info.arity > 2 || !info.Takes(type.dtype) || !exact) continue;
      outputs.push_back(
          builder.Emit(ir::Elementwise{*ir::FindFunction(info.name)},
                       absl::MakeSpan(operands).first(info.arity)));
    }
    const ir::Program program = builder.Finish(outputs);
    const std::vector<Tensor> want = ir::Interpret(program, inputs).value();
    const std::vector<Tensor> got = RunCompiled(program, {}, inputs).value();
    for (size_t i = 0; i < want.size(); ++i) {
      EXPECT_TRUE(got[i] == want[i])
          << ir::Name(program.nodes[program.outputs[i]].op) << " of "
          << type.name;
    }
  }
}

TEST(ArraysTest, AnIndexOutOfRangeFailsAsInTheInterpreter) {
  for (const char* text :
       {"def main(x<3,5>, ids<i64: 40>) {\n  return x[ids]; }",
        "def main(x<1,5>, ids<i64: 40>) {\n  return x[ids]; }",
        "def main(x<3>, ids<i64: 40>) {\n  return x.at[ids].set(1); }"}) {
    const ir::Program program = frontend::LowerText(text).value();
    const std::vector<Tensor> inputs = RandomInputs(program);
    const absl::Status status = RunCompiled(program, {}, inputs).status();
    EXPECT_EQ(status, ir::Interpret(program, inputs).status()) << text;
    EXPECT_EQ(ir::PositionOfFailure(status).value_or(Position{}).line, 2)
        << text;
  }
}

TEST(OverlapTest, ProvesViewsDisjointOnlyWhereTheyAre) {
  const struct {
    const char* name;
    ir::View a, b;
    bool disjoint;
  } kCases[] = {
      {"rows", {{10}, {1}, 0}, {{10}, {1}, 10}, true},
      {"columns", {{5}, {10}, 2}, {{5}, {-10}, 43}, true},
      {"even and odd", {{5}, {2}, 0}, {{5}, {2}, 1}, true},
      {"shifted", {{9}, {1}, 0}, {{9}, {1}, 1}, false},
      {"a row and a column", {{10}, {1}, 20}, {{5}, {10}, 3}, false},
      {"a run that wraps into the next row",
       {{4}, {1}, 8},
       {{5}, {10}, 1},
       false},
  };
  for (const auto& c : kCases)
    EXPECT_EQ(plan::AreDisjoint(c.a, c.b), c.disjoint) << c.name;
}

}  // namespace
}  // namespace yolk::backend_testing

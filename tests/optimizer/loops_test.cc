// What becomes of loops. tests/differential/control has the random nests.

#include "optimizer/loops/loops.h"

#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/control/interpreter.h"
#include "ir/control/text/printer.h"
#include "tests/optimizer/programs.h"

namespace yolk::optimizer {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Case {
  const char* name;
  const char* body;
  const char* notes;  // A part of them, with "|" between two loops.
};

ir::Procedure Written(absl::string_view parameters, absl::string_view body) {
  const std::string text =
      absl::StrCat("def main(", parameters, ") {\n", body, "\n}");
  const auto module = frontend::Parse(Source::Decode("loops", text).value());
  return frontend::Lower(module.value(), {}, {.unroll = 0}).value().procedure;
}

Options With(Math math) {
  Options options = FixedOptions();
  options.math = math;
  return options;
}

std::vector<ir::Tensor> RandomInputs(const ir::Procedure& procedure) {
  std::mt19937 random(1);
  std::vector<ir::Tensor> inputs;
  for (int i = 0; i < procedure.num_parameters; ++i) {
    const ir::Type& type = procedure.variables[i].type;
    std::vector<double> values(type.elements());
    for (double& value : values) value = std::ldexp(random(), -32) - 0.5;
    inputs.push_back(ir::Tensor::Of(type, values));
  }
  return inputs;
}

void ExpectAgreement(const ir::Procedure& written, const ir::Procedure& changed,
                     const std::vector<ir::Tensor>& inputs, double tolerance) {
  const std::vector<ir::Tensor> want = ir::Interpret(written, inputs).value();
  const std::vector<ir::Tensor> got = ir::Interpret(changed, inputs).value();
  for (size_t i = 0; i < want.size(); ++i) {
    if (tolerance == 0) ASSERT_TRUE(got[i] == want[i]) << ir::ToToy(changed);
    for (int64_t k = 0; tolerance > 0 && k < want[i].size(); ++k) {
      const double x = want[i].Get(k);
      ASSERT_NEAR(got[i].Get(k), x, tolerance * (1 + std::abs(x)))
          << ir::ToToy(changed);
    }
  }
}

void Check(absl::string_view parameters, const std::vector<Case>& cases,
           const Options& options, double tolerance) {
  for (const auto& [name, body, notes] : cases) {
    SCOPED_TRACE(name);
    const ir::Procedure written = Written(parameters, body);
    const loops::Transformed changed =
        loops::TransformLoops(written, options).value();
    std::vector<std::string> texts;
    texts.reserve(changed.notes.size());
    for (const loops::Note& note : changed.notes) texts.push_back(note.text);
    EXPECT_THAT(absl::StrJoin(texts, "|"), HasSubstr(notes));
    ExpectAgreement(written, changed.procedure, RandomInputs(written),
                    tolerance);
  }
}

constexpr char kArrays[] = "x<70>, y<70>, A<70,40>, S<70,70>";

TEST(LoopsTest, LiftsIndependentTurns) {
  Check(kArrays,
        {{"a product",
          "for i in range(70) { for j in range(40) { x[i] = x[i] + A[i, j] * "
          "y[j]; } } return x;",
          "becomes an axis of its arrays|becomes an axis of its arrays"},
         {"a branch",
          "for i in range(70) { if y[i] > 0 { x[i] = y[i]; } else { x[i] = 2; "
          "} } return x;",
          "becomes an axis"},
         {"backwards", "for i in range(69, 0, -2) { x[i] = y[-i]; } return x;",
          "becomes an axis"},
         {"a triangle",
          "for i in range(70) { for j in range(i) { x[i] = x[i] + S[i, j]; "
          "x[j] = x[j] - S[i, j]; } } return x;",
          "becomes an axis of its arrays|becomes an axis of its arrays, under "
          "a mask"},
         {"a triangle in a recurrence",
          "for i in range(70) { var s = y[i]; for j in range(i) { s = s - S[i, "
          "j] * x[j]; } x[i] = s / 9; } return x;",
          "another one writes|becomes an axis"},
         {"lanes",
          "for i in range(70) { var q = y[i]; while q < 3 { q = q * q + 0.3; } "
          "x[i] = q; } return x;",
          "runs in vector lanes, 32 turns at a time|stays a loop"},
         {"a recurrence",
          "var s = f64(0); for i in range(70) { s = s / 2 + x[i]; } return s;",
          "each turn needs 's' from the one before"},
         {"a compensated sum",
          "var s = f64(0); var c = f64(0); for i in range(70) { var t = s + "
          "(x[i] - c); c = t - s - (x[i] - c); s = t; } return s;",
          "each turn needs"},
         {"a neighbour",
          "for i in range(1, 70) { x[i] = x[i - 1] + y[i]; } return x;",
          "a turn may use elements that another one writes"},
         {"a sum that is read before a write that may hit it",
          "for i in range(70) { var old = x[3]; x[i] = x[i] + 1; x[3] = old + "
          "1; } return x;",
          "a turn may use elements that another one writes"},
         {"an early end",
          "for i in range(70) { if y[i] > 0.4 { break; } x[i] = 1; } return x;",
          "it may end early"},
         {"an index that a branch protects",
          "for i in range(70) { if i < 69 { x[i] = y[i + 1]; } } return x;",
          "an index may be out of range"}},
        With(Math::kChecked), 1e-13);
}

TEST(LoopsTest, StrictMathReordersNoSum) {
  Check(kArrays,
        {{"a sum",
          "var s = f64(0); for i in range(70) { s = s + x[i]; } return s;",
          "each turn needs 's'"},
         {"sums side by side",
          "for i in range(70) { var s = f64(0); for j in range(40) { s = s + "
          "A[i, j]; } x[i] = s; } return x;",
          "runs in vector lanes"}},
        With(Math::kStrict), 0);
}

TEST(LoopsTest, RunningExtremesKeepTiesZerosAndNans) {
  const double kNan = std::nan("");
  for (const char* test :
       {"x[i] < best", "x[i] <= best", "x[i] > best", "x[i] >= best"}) {
    const ir::Procedure written =
        Written("x<40>, best<>",
                absl::StrCat("var at = i64(-1); for i in range(40) { if ", test,
                             " { best = x[i]; at = i; } } return best, at;"));
    const loops::Transformed lifted =
        loops::TransformLoops(written, With(Math::kStrict)).value();
    EXPECT_THAT(ir::ToToy(lifted.procedure), Not(HasSubstr("for ")));
    std::mt19937 random(2);
    for (int draw = 0; draw < 200; ++draw) {
      const std::vector<double> choices = {0.0, -0.0,     kNan,     1,
                                           -1,  INFINITY, -INFINITY};
      const size_t kinds = 1 + draw % choices.size();
      std::vector<double> x(40);
      for (double& element : x) element = choices[random() % kinds];
      ExpectAgreement(written, lifted.procedure,
                      {ir::Tensor::Of({ir::DType::kF64, {40}}, x),
                       ir::Tensor::Scalar(ir::DType::kF64,
                                          choices[random() % choices.size()])},
                      0);
    }
  }
}

TEST(LoopsTest, TakesProductsOutOfARecurrence) {
  Check(
      "h<30>, U<30,30>, W<30,40>, xs<50,40>",
      {{"before",
        "for t in range(50) { h = tanh(U @ h + W @ xs[t]); } return h;",
        "all turns before it"},
       {"after",
        "for t in range(50) { h = tanh(U @ h + 1); xs[t] = h @ W; } return xs;",
        "all turns after it"},
       {"a sum of outer products",
        "for t in range(49, -1, -1) { h = tanh(U @ h + 1); W = W + reshape(h, "
        "[30, 1]) * xs[t]; } return W;",
        "all turns after it"},
       {"a value that is only handed to the next turn",
        "for t in range(50) { W = W + reshape(h, [30, 1]) * xs[t]; h = xs[t, "
        ":30]; } return W;",
        "all turns after it"}},
      With(Math::kChecked), 1e-12);
}

constexpr char kDescent[] =
    "for t in range(200) { w = maximum(w - 0.002 * (transpose(X) @ (X @ w - "
    "y)), 0); } return w;";

TEST(LoopsTest, RegroupsWithInvariants) {
  for (const Strategy strategy : {Strategy::kEGraph, Strategy::kGreedy}) {
    Options options = With(Math::kChecked);
    options.strategy = strategy;
    Check("U<500,3>, V<3,500>, x<500>",
          {{"a matrix of low rank",
            "var G = U @ V; for t in range(9) { x = tanh(G @ x); } return x;",
            "regrouped"}},
          options, 1e-11);
  }
  Check("X<2000,12>, y<2000>, w<12>",
        {{"a Gram matrix", kDescent, "regrouped"}}, With(Math::kChecked),
        1e-11);
  const auto strict = loops::TransformLoops(
      Written("X<2000,12>, y<2000>, w<12>", kDescent), With(Math::kStrict));
  EXPECT_THAT(strict.value().notes[0].text, Not(HasSubstr("regrouped")));
}

TEST(LoopsTest, ATurnThatFailsAGuardRunsAsWritten) {
  const ir::Procedure written = Written(
      "U<500,2>, V<2,500>, x<500>",
      "var G = U @ V; for t in range(9) { x = tanh(G @ x); } return x;");
  const loops::Transformed changed =
      loops::TransformLoops(written, With(Math::kChecked)).value();
  ASSERT_THAT(changed.notes[0].text, HasSubstr("regrouped"));
  // `V @ x` overflows, where `U @ V` is ordinary.
  std::vector<ir::Tensor> inputs = RandomInputs(written);
  for (int64_t i = 0; i < inputs[0].size(); ++i) {
    inputs[0].Set(i, inputs[0].Get(i) * 1e-307);
    inputs[1].Set(i, 1e307 * (1 + inputs[1].Get(i)));
  }
  for (int64_t i = 0; i < inputs[2].size(); ++i) inputs[2].Set(i, 1);
  ExpectAgreement(written, changed.procedure, inputs, 1e-9);
}

TEST(LoopsTest, SkewedStencilsGiveTheSameBits) {
  Options options = With(Math::kStrict);
  options.target.cpu.l2_bytes = 2048;
  Check("u<150,9>, v<150,9>, c<148,9>",
        {{"two arrays in turn",
          "for t in range(37) { v[1:-1] = u[2:] - u[:-2] * c; u[1:-1] = (v[2:] "
          "+ v[:-2]) / 3; } return u, v;",
          "is a stencil"},
         {"a swap, and an odd count",
          "for t in range(41) { v[1:-1, 1:] = (u[2:, 1:] + u[:-2, :-1]) / 2 - "
          "v[1:-1, 1:]; var old = u; u = v; v = old; } return u, v;",
          "is a stencil"},
         {"one array, with a longer reach",
          "for t in range(9) { u[2:-1] = (u[:-3] + u[3:]) / 2; } return u;",
          "is a stencil"},
         {"a count from the data",
          "for t in range(i64(20 + 30 * c[0, 0])) { u[1:-1] = (u[2:] + u[:-2]) "
          "/ 2; } return u;",
          "is a stencil"},
         {"an older version",
          "for t in range(9) { var old = u; u[1:-1] = v[2:] / 2; v[1:-1] = "
          "old[:-2]; } return u, v;",
          "stays a loop"},
         {"a row from far away",
          "for t in range(9) { u[1:-1] = u[2:] / 2; u[0] = u[-2]; } return u;",
          "stays a loop"}},
        options, 0);
}

TEST(LoopsTest, ALongLoopIsLiftedInStripsSoThatItCanBeInterrupted) {
  const ir::Procedure written = Written(
      "x<>", "for i in range(100000000000) { x = x + sin(f64(i)); } return x;");
  const loops::Transformed changed =
      loops::TransformLoops(written, With(Math::kChecked)).value();
  EXPECT_THAT(changed.notes[0].text, HasSubstr("turns at a time"));
}

}  // namespace
}  // namespace yolk::optimizer

// Each kind of kernel, compiled once and called at many sizes.

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "backend/plan/flow/planner.h"
#include "backend/plan/flow/printer.h"
#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/control/sizes.h"
#include "tests/backend/harness.h"

namespace yolk::backend_testing {
namespace {

using ::testing::HasSubstr;

// Each named extent is planned for as `typical`.
ir::Procedure Lower(const std::string& text, int64_t typical) {
  const ir::Procedure procedure = frontend::LowerTextToProcedure(text).value();
  std::map<ir::Symbol, ir::Symbol> renamed;
  for (const auto& [symbol, variable] : procedure.sizes)
    renamed[symbol] = {symbol.id, symbol.least, typical, symbol.name};
  return ir::WithSymbols(procedure, renamed);
}

// On both sides of the widths of vectors, tiles and blocks.
std::vector<ir::Sizes> DrawSizes(const ir::Procedure& procedure, int64_t least,
                                 int seed) {
  constexpr int64_t kLengths[] = {0,  1,  2,  3,  5,  7,  8,  9,  15,
                                  16, 17, 31, 33, 48, 63, 65, 131};
  std::mt19937 random(seed);
  std::vector<ir::Sizes> calls(8);
  for (size_t call = 0; call < calls.size(); ++call) {
    for (const auto& [symbol, variable] : procedure.sizes) {
      const size_t choices = call == 0 ? 2 : std::size(kLengths);
      calls[call][symbol] = least + kLengths[random() % choices];
    }
  }
  return calls;
}

struct Case {
  const char* name;
  const char* text;
  int64_t least = 0;
};

constexpr Case kCases[] = {
    {"Map", "def main(x<n,m>, y<m>) { return exp(x) / y + 1; }"},
    {"Bytes", "def main(x<u8: n,3>) { return x + x, transpose(x); }"},
    {"Transposition", "def main(x<f32: n,m>) { return transpose(x); }"},
    {"Reversal", "def main(x<n,m>) { return x[::-1, ::-1] + x; }"},
    {"Interleaving", "def main(x<n,2>) { return x[:, 0] * x[:, 1]; }"},
    {"Sums",
     "def main(x<f32: n,m>) { return sum(x, [0]), sum(x, [1]), sum(x); }"},
    {"Product", "def main(a<m,k>, b<k,n>, c<n>) { return maximum(a @ b, c); }"},
    {"PackedFactors",
     "def main(a<f32: k,m>, b<f32: n,k>) {"
     "  return transpose(2 * a) @ transpose(b + 1); }"},
    {"FewRows", "def main(a<f32: 5,k>, b<f32: k,n>) { return a @ b; }"},
    {"Gram", "def main(a<n,50>) { return transpose(a) @ a; }"},
    {"TwoProductsOfOneMatrix",
     "def main(a<f32: n,m>, x<f32: m>) { return (a @ x) @ a; }"},
    {"Softmax",
     "def main(x<3,n,m>) { var e = exp(x); return e / sum(e, [2], keepdims); "
     "}"},
    {"Distances",
     "def main(x<n,1,k>, c<m,k>) { var d = x - c; return sum(d * d, [2]); }"},
    {"Scans", "def main(x<n,m>) { return cumsum(x, 0), cumsum(x, 1); }"},
    {"Joins",
     "def main(x<n,m>, y<k,m>) { var z = concat({x, y}, 0);"
     "  return z, sum(z * z, [1]); }"},
    {"Lookup", "def main(x<9,m>, i<i64: n>) { return x[i], x[i, :] * 2; }"},
    {"Extremes", "def main(x<n,m>) { return max(x, [0]), argmax(x, 1); }", 1},
    {"SmallSolves", "def main(a<n,3,3>) { return inv(a + 4 * eye(3)); }"},
};

class AnySizeTest : public testing::TestWithParam<Case> {};

TEST_P(AnySizeTest, AgreesWithTheInterpreter) {
  const Case& c = GetParam();
  int seed = 0;
  for (const plan::Cpu& cpu : RunnableCpus()) {
    for (const int64_t typical : {3, 40, 700}) {
      const ir::Procedure procedure = Lower(c.text, typical);
      ++seed;
      const plan::Target target{.cpu = seed % 4 == 3 ? cpu : Shrunk(cpu),
                                .threads = 1 + seed % 2 * 2};
      EXPECT_EQ(CompareAtSizes(procedure, target,
                               DrawSizes(procedure, c.least, seed)),
                absl::OkStatus());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, AnySizeTest, testing::ValuesIn(kCases),
                         [](const auto& info) { return info.param.name; });

TEST(AnySizePlanTest, KeepsFusionStripsAndThreads) {
  const ir::Procedure softmax = Lower(
      "def main(x<n,m>) { var e = exp(x); return e / sum(e, [1], keepdims); }",
      /*typical=*/2000);
  const std::string plan = ToString(plan::flow::MakePlan(
      softmax, {.cpu = plan::Cpu::Named("x86-64-v3").value(), .threads = 2}));
  EXPECT_THAT(plan, HasSubstr("strips, 2 threads"));
  EXPECT_THAT(plan, HasSubstr("4 lanes"));
  EXPECT_THAT(plan, testing::Not(HasSubstr("step 2")));
}

}  // namespace
}  // namespace yolk::backend_testing

// Outputs that take the memory of inputs.

#include "backend/plan/schedule/in_place.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/substitute.h"
#include "backend/codegen/codegen.h"
#include "backend/plan/planner.h"
#include "frontend/frontend.h"
#include "gtest/gtest.h"
#include "tests/backend/harness.h"

namespace yolk::backend_testing {
namespace {

plan::InPlace InPlaceOf(const ir::Program& program, const plan::Plan& plan) {
  return plan::InPlace::Of(plan, program.parameters.size(),
                           program.outputs.size());
}

TEST(InPlaceTest, AllowsOnlyWhatIsReadFirst) {
  const struct {
    absl::string_view name;
    absl::string_view body;
    absl::string_view allowed;  // For each output: may it take x, and y?
  } kCases[] = {
      {"elementwise", "return x * 2 + y;", "xy"},
      {"an unused input", "return transpose(x);", "-y"},
      {"a reversal", "return x[::-1] + y;", "-y"},
      {"a broadcast row", "return x - x[0] + y;", "-y"},
      {"a product", "return x @ y;", "--"},
      {"after a product", "return (x @ x) @ y;", "x-"},
      {"a sum of all comes first", "return x / sum(x) + y;", "xy"},
      {"a sum of each row comes first",
       "return x / reshape(sum(x, [1]), [-1, 1]) + y;", "xy"},
      {"a step with momentum", "var m = x * 0.9 + 1; return m, y - m;",
       "x- xy"},
      {"a later failure", "var a = x + 1; return a, inv(a * y);", "-- --"},
      {"an earlier failure", "return x + inv(y);", "xy"},
  };
  for (const auto& c : kCases) {
    const ir::Program program =
        frontend::LowerText(
            absl::StrCat("def main(x<70,70>, y<70,70>) {", c.body, "}"))
            .value();
    const plan::InPlace in_place = InPlaceOf(
        program,
        plan::MakePlan(
            program,
            {.cpu = Shrunk(plan::Cpu::Named("x86-64").value()), .threads = 3}));
    std::string allowed;
    for (int output = 0; output < std::ssize(program.outputs); ++output) {
      absl::StrAppend(&allowed, output > 0 ? " " : "",
                      in_place.Allows(output, 0) ? "x" : "-",
                      in_place.Allows(output, 1) ? "y" : "-");
    }
    EXPECT_EQ(allowed, c.allowed) << c.name;
  }
}

// Updates three square matrices from each other, and returns them.
ir::Program RandomUpdates(std::mt19937& random) {
  constexpr absl::string_view kUpdates[] = {
      "$0 * 0.5 + $1",
      "$0 - sqrt(abs($1)) * $0",
      "$0 + transpose($1)",
      "$0[::-1] + $1[:, ::-1]",
      "$0 * $1[0]",
      "$0 + 0.01 * ($0 @ $1)",
      "$0 / reshape(sum(abs($1), [1]), [-1, 1])",
      "$0 / sum(abs($1), [0])",
      "cumsum($0, 0) * 0.1 + $1",
      "cumsum($0 * $1, 1)",
      "pad($0[1:], [[0, 1], [0, 0]]) + $1",
      "pad($0[:, :-1] * $1[:, 1:], [[0, 0], [1, 0]])",
  };
  std::vector<std::string> names = {"a", "b", "c"};
  std::string text = absl::Substitute(
      "def main(a<$0,$0>, b<$0,$0>, c<$0,$0>) {", 5 + random() % 70);
  for (int i = 0; i < 4; ++i) {
    const absl::string_view update = kUpdates[random() % std::size(kUpdates)];
    std::string& target = names[random() % names.size()];
    const std::string& other = names[random() % names.size()];
    absl::StrAppend(&text, "var v", i, " = ",
                    absl::Substitute(update, target, other), ";");
    target = absl::StrCat("v", i);
  }
  absl::StrAppend(&text, "return ", names[0], ",", names[1], ",", names[2],
                  ";}");
  return frontend::LowerText(text).value();
}

TEST(InPlaceTest, GivesTheSameBitsForAnyAllowedPairs) {
  const std::vector<plan::Cpu> cpus = RunnableCpus();
  int shared = 0;
  for (int seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const ir::Program program = RandomUpdates(random);
    const plan::Plan plan = plan::MakePlan(
        program,
        {.cpu = Shrunk(cpus[seed % cpus.size()]), .threads = 1 + seed % 3});
    const plan::InPlace in_place = InPlaceOf(program, plan);
    const auto code =
        codegen::LoadedObject::Load(codegen::EmitObject(plan).value()).value();

    // Output i takes the memory of input partners[i] if it may.
    const auto run = [&](const std::vector<int>& partners) {
      std::vector<ir::Tensor> inputs = RandomInputs(program);
      std::vector<ir::Tensor> outputs = RandomInputs(program);
      std::vector<const void*> sources;
      std::vector<void*> destinations;
      for (int i = 0; i < std::ssize(inputs); ++i) {
        const bool shares =
            !partners.empty() && in_place.Allows(i, partners[i]);
        shared += shares;
        sources.push_back(inputs[i].data());
        destinations.push_back(
            (shares ? inputs[partners[i]] : outputs[i]).data());
      }
      EXPECT_TRUE(code->Call(sources.data(), destinations.data()).ok());
      for (size_t i = 0; i < outputs.size(); ++i)
        std::memmove(outputs[i].data(), destinations[i],
                     outputs[i].type().bytes());
      return outputs;
    };
    const std::vector<ir::Tensor> apart = run({});
    std::vector<int> partners = {0, 1, 2};
    do {
      EXPECT_TRUE(run(partners) == apart) << "seed " << seed;
    } while (std::ranges::next_permutation(partners).found);
  }
  EXPECT_GT(shared, 100);
}

}  // namespace
}  // namespace yolk::backend_testing

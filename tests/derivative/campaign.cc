#include "tests/derivative/campaign.h"

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "ir/interpreter.h"
#include "ir/printer.h"
#include "support/status_macros.h"
#include "tests/derivative/finite_differences.h"
#include "tests/differential/generator.h"
#include "tests/differential/trial.h"

namespace yolk::differential {
namespace {

// Larger programs only try the back end harder.
constexpr int64_t kMostElements = 5000;

bool IsSmall(const ir::Program& program) {
  int64_t elements = 0;
  for (const ir::Node& node : program.nodes) elements += node.type.elements();
  return elements <= kMostElements;
}

// Off the round numbers, at which functions have their kinks.
std::vector<ir::Tensor> GenericInputs(const ir::Program& program,
                                      Random& random) {
  std::vector<ir::Tensor> inputs =
      RandomInputs(program, /*special=*/false, random);
  for (ir::Tensor& x : inputs) {
    for (int64_t i = 0; IsFloat(x.type().dtype) && i < x.size(); ++i) {
      x.Set(i, x.Get(i) + 0.1 * random.Fraction());
    }
  }
  return inputs;
}

absl::Status Try(Trial trial, bool compiles, Random& random,
                 DerivativeTally& tally) {
  const ir::Program program = Widened(trial.program);
  const std::vector<ir::Tensor> inputs = GenericInputs(program, random);
  const absl::StatusOr<ir::Program> gradient = GradientOf(program, random);
  if (!gradient.ok() || !ir::Interpret(program, inputs).ok()) {
    return absl::OkStatus();
  }
  if (gradient->outputs.empty()) return absl::OkStatus();

  const auto compare = [&](const ir::Program& which, int64_t& count) {
    const absl::StatusOr<Agreement> found = Compare(which, inputs, random);
    count += found.ok() && found->nonzero > 0;
    // A step may make the program itself fail, as by changing an index.
    return absl::IsInternal(found.status()) ? found.status() : absl::OkStatus();
  };
  YOLK_RETURN_IF_ERROR(compare(program, tally.first_agrees));
  YOLK_RETURN_IF_ERROR(compare(*gradient, tally.second_agrees));
  if (!compiles) return absl::OkStatus();
  YOLK_ASSIGN_OR_RETURN(trial.program, GradientOf(trial.program, random));
  Tally unused;
  ++tally.compiled;
  return Run(trial, unused);
}

}  // namespace

absl::Status TryDerivatives(uint64_t seed, bool compiles,
                            DerivativeTally& tally) {
  const Trial trial = Trial::FromSeed(seed);
  ++tally.drawn;
  if (!IsSmall(trial.program)) return absl::OkStatus();
  Random random(seed);
  absl::Status status = Try(trial, compiles, random, tally);
  if (status.ok()) return status;
  return absl::InternalError(absl::StrCat("seed ", seed, ": ", status.message(),
                                          "\n", ir::ToToy(trial.program)));
}

std::string ToString(const DerivativeTally& tally) {
  return absl::StrCat("of ", tally.drawn, " programs, ", tally.first_agrees,
                      " agree in their first derivative and ",
                      tally.second_agrees, " in their second; ", tally.compiled,
                      " gradients were compiled");
}

}  // namespace yolk::differential

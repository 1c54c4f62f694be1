#include "tests/differential/awkward/promise.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "driver/compile.h"
#include "frontend/frontend.h"
#include "ir/printer.h"
#include "optimizer/optimizer.h"
#include "support/source.h"
#include "support/status_macros.h"
#include "tests/differential/awkward/data.h"
#include "tests/differential/awkward/programs.h"
#include "tests/differential/awkward/wide.h"
#include "tests/differential/random.h"

namespace yolk::differential {
namespace {

constexpr double kThreeDigits = 1e-3;
constexpr double kAllowedFactor = 100;
constexpr int kAwkwardDraws = 4;

// With a regrouping rule of the user's, regrouping need not pay for its guards,
// so that programs this small get many more of them.
const rules::RuleSet& EagerRules() {
  static const auto& rules = *new rules::RuleSet(
      rules::RuleSet()
          .WithFile(Source::Decode("eager.rules",
                                   "(rule odd-sine :class regrouping"
                                   " (sin (neg ?x)) (neg (sin ?x)))")
                        .value())
          .value());
  return rules;
}

driver::Options RandomOptions(optimizer::Math math, Random& random) {
  driver::Options options = {.cache = false};
  options.optimizer.math = math;
  options.optimizer.target.threads = 1;
  if (random.Chance(0.5))
    options.optimizer.strategy = optimizer::Strategy::kGreedy;
  if (random.Chance(0.7)) options.optimizer.rules = EagerRules();
  if (random.Chance(0.75)) options.engine = driver::Engine::kInterpreter;
  return options;
}

// Relative to the largest true element, and infinite for a NaN.
double Error(const Wide& result, const Wide& truth, ir::DType dtype) {
  WideReal largest = dtype == ir::DType::kF32 ? FLT_MIN : DBL_MIN;
  WideReal worst = 0;
  for (size_t i = 0; i < truth.size(); ++i) {
    const WideReal gap = std::abs(result[i] - truth[i]);
    if (!std::isfinite(gap)) return INFINITY;
    worst = std::max(worst, gap);
    largest = std::max(largest, std::abs(truth[i]));
  }
  return worst / largest;
}

class PromiseTrial {
 public:
  PromiseTrial(uint64_t seed, optimizer::Math math, PromiseTally& tally)
      : random_(seed), options_(RandomOptions(math, random_)), tally_(tally) {}

  absl::Status Run() && {
    YOLK_ASSIGN_OR_RETURN(program_, frontend::LowerText(source_));
    YOLK_ASSIGN_OR_RETURN(const driver::Compiled compiled,
                          driver::Compile(program_, options_));
    const driver::Executable& executable = compiled.executable;
    const bool guarded = compiled.report.stats->guards > 0;
    ++tally_.programs;
    tally_.guarded += guarded;

    YOLK_ASSIGN_OR_RETURN(const bool all_judged,
                          Try(executable, OrdinaryData(program_, random_)));
    const int64_t fell_back = executable.fallbacks();
    if (guarded && all_judged) {
      ++tally_.ordinary_calls;
      tally_.ordinary_fallbacks += fell_back;
    }
    for (int i = 0; i < kAwkwardDraws; ++i) {
      YOLK_RETURN_IF_ERROR(
          Try(executable, AwkwardData(program_, random_)).status());
    }
    if (guarded) tally_.awkward_calls += kAwkwardDraws;
    tally_.awkward_fallbacks += executable.fallbacks() - fell_back;
    return absl::OkStatus();
  }

 private:
  // Returns whether every result could be judged.
  absl::StatusOr<bool> Try(const driver::Executable& executable,
                           const Data& data) {
    YOLK_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> results,
                          executable.Run(data.inputs));
    const auto evaluate = [&](Precision precision) {
      return EvaluateWide(program_, dtype_, data.inputs, precision);
    };
    const std::vector<Wide> truth = evaluate(Precision::kTrue);
    const double eps = dtype_ == ir::DType::kF32 ? FLT_EPSILON : DBL_EPSILON;
    bool all_judged = true;
    for (size_t i = 0; i < results.size(); ++i) {
      const auto error = [&](const Wide& x) {
        return Error(x, truth[i], dtype_);
      };
      const double ours = error(Widened(results[i]));
      // Each further order of the sums can only raise the written error.
      double written = eps;
      const auto is_broken = [&] {
        return written < kThreeDigits && ours > kAllowedFactor * written;
      };
      for (const Precision order :
           {Precision::kForward, Precision::kBackward}) {
        if (is_broken()) written = std::max(written, error(evaluate(order)[i]));
      }
      if (is_broken()) {
        YOLK_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> strict,
                              RunStrictly(data));
        written = std::max(written, error(Widened(strict[i])));
      }
      if (is_broken()) return Breach(data, i, ours / eps, written / eps);
      tally_.judged += written < kThreeDigits;
      all_judged &= written < kThreeDigits;
    }
    return all_judged;
  }

  absl::StatusOr<std::vector<ir::Tensor>> RunStrictly(const Data& data) const {
    driver::Options options = options_;
    options.optimizer.math = optimizer::Math::kStrict;
    YOLK_ASSIGN_OR_RETURN(const driver::Compiled compiled,
                          driver::Compile(program_, options));
    return compiled.executable.Run(data.inputs);
  }

  absl::Status Breach(const Data& data, size_t output, double ours,
                      double written) const {
    const optimizer::Optimized optimized =
        optimizer::Optimize(program_, options_.optimizer).value();
    return absl::InternalError(absl::StrFormat(
        "result %d is off by %.3g eps, and as written by %.3g, on %s\n%s"
        "It became, with %d guards:\n%s",
        output, ours, written, data.kinds, source_, optimized.stats.guards,
        ir::ToToy(optimized.program)));
  }

  Random random_;
  const driver::Options options_;
  PromiseTally& tally_;
  const ir::DType dtype_ = random_.Pick({ir::DType::kF32, ir::DType::kF64});
  const std::string source_ = RegroupableSource(dtype_, random_);
  ir::Program program_;
};

}  // namespace

absl::Status TryPromise(uint64_t seed, optimizer::Math math,
                        PromiseTally& tally) {
  return PromiseTrial(seed, math, tally).Run();
}

std::string ToString(const PromiseTally& tally) {
  return absl::StrCat(tally.programs, " programs, ", tally.guarded,
                      " of them under guards; ", tally.judged,
                      " results judged. Calls that fell back: ",
                      tally.awkward_fallbacks, " of ", tally.awkward_calls,
                      " on awkward data, ", tally.ordinary_fallbacks, " of ",
                      tally.ordinary_calls, " on ordinary data.\n");
}

}  // namespace yolk::differential

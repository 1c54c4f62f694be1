#include "tests/differential/awkward/promise.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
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
constexpr int kAwkwardDraws = 4;
// Random roundings only approach the worst ones, and the more closely the more
// are tried.
constexpr int kPerturbations = 24;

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

// One result beside its true value, and beside the errors that evaluations of
// the written program have had so far. Each further one can only raise those.
class Comparison {
 public:
  Comparison(Wide ours, Wide truth, ir::DType dtype)
      : eps_(dtype == ir::DType::kF32 ? FLT_EPSILON : DBL_EPSILON),
        least_(dtype == ir::DType::kF32 ? FLT_MIN : DBL_MIN),
        truth_(std::move(truth)),
        ours_(ErrorsOf(std::move(ours))),
        actual_(ours_.size()),
        possible_(ours_.size()) {}

  // An evaluation in the program's type.
  void AddActual(const Wide& result) {
    Raise(actual_, result);
    Raise(possible_, result);
  }
  void AddPossible(const Wide& result) { Raise(possible_, result); }
  // A near tie that the allowed error may break, as in `max(x) - x`, shows only
  // in roundings of that size. It counts for true zeros alone.
  void AddMagnified(Wide result) {
    for (size_t i = 0; i < result.size(); ++i) {
      result[i] = truth_[i] == 0 ? result[i] / kAllowedFactor : truth_[i];
    }
    AddPossible(result);
  }

  // Whether the result as a whole has three digits as written, as far as known.
  bool IsJudged() const { return WrittenError() < kThreeDigits; }

  // How the result breaks the promise, or nothing if it does not.
  std::string Breach() const {
    for (size_t i = 0; i < ours_.size(); ++i) {
      const WideReal size = std::abs(truth_[i]);
      const WideReal written = std::max(possible_[i], eps_ * size / 2);
      if (written <= kThreeDigits * size && std::isfinite(size) &&
          ours_[i] > std::max(kAllowedFactor * written, least_)) {
        return absl::StrFormat(
            "element %d, %.3Lg, is off by %.3Lg, and as written by %.3Lg", i,
            truth_[i], ours_[i], written);
      }
    }
    const WideReal ours = std::ranges::max(ours_) / Largest();
    if (!IsJudged() || ours <= kAllowedFactor * WrittenError()) return "";
    return absl::StrFormat(
        "the whole is off by %.3Lg eps, and as written by %.3Lg", ours / eps_,
        WrittenError() / eps_);
  }

 private:
  // Infinite for a NaN.
  Wide ErrorsOf(Wide result) const {
    for (size_t i = 0; i < result.size(); ++i) {
      const WideReal gap = std::abs(result[i] - truth_[i]);
      result[i] = std::isfinite(gap) ? gap : INFINITY;
    }
    return result;
  }

  void Raise(Wide& worst, const Wide& result) const {
    std::ranges::transform(
        worst, ErrorsOf(result), worst.begin(),
        [](WideReal a, WideReal b) { return std::max(a, b); });
  }

  WideReal Largest() const {
    WideReal largest = least_;
    for (const WideReal x : truth_) largest = std::max(largest, std::abs(x));
    return largest;
  }

  // The worst actual one, relative to the largest element.
  WideReal WrittenError() const {
    const WideReal worst = std::ranges::max(actual_);
    return std::isfinite(worst) ? std::max(eps_, worst / Largest()) : worst;
  }

  WideReal eps_;
  WideReal least_;  // Errors below the least normal number do not count.
  Wide truth_;
  Wide ours_;
  Wide actual_;
  Wide possible_;
};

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
    const absl::StatusOr<std::vector<ir::Tensor>> results =
        executable.Run(data.inputs);
    // Only a matrix that is singular as written is an error.
    if (!results.ok() && !RunStrictly(data).ok()) return false;
    if (!results.ok()) return Breach(data, 0, results.status().message());
    // Judging must not change what is drawn next.
    Random roundings(source_.size());
    const auto evaluate = [&](Precision precision) {
      return EvaluateWide(program_, dtype_, data.inputs, precision, roundings);
    };
    const std::vector<Wide> truth = evaluate(Precision::kTrue);
    bool all_judged = true;
    for (size_t i = 0; i < truth.size(); ++i) {
      Comparison comparison(Widened((*results)[i]), truth[i], dtype_);
      const auto is_broken = [&] { return !comparison.Breach().empty(); };
      for (const Precision order :
           {Precision::kForward, Precision::kBackward}) {
        if (is_broken()) comparison.AddActual(evaluate(order)[i]);
      }
      for (int draw = 0; draw < kPerturbations && is_broken(); ++draw) {
        comparison.AddPossible(evaluate(Precision::kPerturbed)[i]);
      }
      for (int draw = 0; draw < kPerturbations && is_broken(); ++draw) {
        comparison.AddMagnified(evaluate(Precision::kMagnified)[i]);
      }
      if (is_broken()) {
        const absl::StatusOr<std::vector<ir::Tensor>> strict =
            RunStrictly(data);
        if (!strict.ok()) return Breach(data, i, "as written it is an error");
        comparison.AddActual(Widened((*strict)[i]));
      }
      if (is_broken()) return Breach(data, i, comparison.Breach());
      tally_.judged += comparison.IsJudged();
      all_judged &= comparison.IsJudged();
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

  absl::Status Breach(const Data& data, size_t output,
                      absl::string_view how) const {
    const optimizer::Optimized optimized =
        optimizer::Optimize(program_, options_.optimizer).value();
    return absl::InternalError(absl::StrFormat(
        "in result %d, %s, on %s\n%sIt became, with %d guards:\n%s", output,
        how, data.kinds, source_, optimized.stats.guards,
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

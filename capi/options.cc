#include "capi/options.h"

#include <initializer_list>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "backend/plan/target.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/source.h"
#include "support/status_macros.h"

namespace yolk::capi {
namespace {

constexpr int kMaxThreads = 1024;

struct Setting {
  absl::Status Refuse(absl::string_view expected) const {
    return absl::InvalidArgumentError(absl::StrCat(
        "option ", Quote(name), " takes ", expected, ", not ", Quote(value)));
  }

  template <typename T>
  absl::Status Choose(
      T& chosen,
      std::initializer_list<std::pair<absl::string_view, T>> choices) const {
    std::string expected;
    for (const auto& [word, choice] : choices) {
      if (word == value) {
        chosen = choice;
        return absl::OkStatus();
      }
      absl::StrAppend(&expected, expected.empty() ? "" : "|", word);
    }
    return Refuse(expected);
  }

  absl::Status Choose(bool& chosen) const {
    return Choose(chosen, {{"true", true}, {"false", false}});
  }

  absl::string_view name;
  absl::string_view value;
};

absl::Status AddRules(const std::string& path, rules::RuleSet& rules) {
  YOLK_ASSIGN_OR_RETURN(const std::string text,
                        ReadFile(path, kMaxSourceBytes));
  YOLK_ASSIGN_OR_RETURN(const Source source, Source::Decode(path, text));
  YOLK_ASSIGN_OR_RETURN(rules, rules.WithFile(source));
  return absl::OkStatus();
}

absl::Status Apply(const Setting& setting, driver::Options& all) {
  using optimizer::Extraction;
  using optimizer::Math;
  using optimizer::Strategy;
  optimizer::Options& options = all.optimizer;
  if (setting.name == "cache") return setting.Choose(all.cache);
  if (setting.name == "strict") return setting.Choose(options.strict);
  if (setting.name == "math") {
    return setting.Choose(options.math, {{"checked", Math::kChecked},
                                         {"strict", Math::kStrict},
                                         {"fast", Math::kFast}});
  }
  if (setting.name == "optimizer") {
    return setting.Choose(options.strategy, {{"egraph", Strategy::kEGraph},
                                             {"greedy", Strategy::kGreedy},
                                             {"none", Strategy::kNone}});
  }
  if (setting.name == "extract") {
    return setting.Choose(
        options.extraction,
        {{"heuristic", Extraction::kHeuristic}, {"exact", Extraction::kExact}});
  }
  if (setting.name == "library") {
    return setting.Choose(options.target.library,
                          {{"blas", plan::Library::kBlas},
                           {"dnnl", plan::Library::kDnnl},
                           {"none", plan::Library::kNone}});
  }
  if (setting.name == "rules") {
    return AddRules(std::string(setting.value), options.rules);
  }
  if (setting.name == "threads") {
    int& threads = options.target.threads;
    return absl::SimpleAtoi(setting.value, &threads) && threads >= 1 &&
                   threads <= kMaxThreads
               ? absl::OkStatus()
               : setting.Refuse(absl::StrCat("1 to ", kMaxThreads));
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "unknown option ", Quote(setting.name),
      DidYouMean(setting.name, {"cache", "extract", "library", "math",
                                "optimizer", "rules", "strict", "threads"})));
}

}  // namespace

absl::StatusOr<driver::Options> ParseOptions(const char* const* words) {
  driver::Options options;
  options.optimizer.target.threads = plan::AvailableCores();
  for (; words != nullptr && *words != nullptr; ++words) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(*words, absl::MaxSplits('=', 1));
    YOLK_RETURN_IF_ERROR(Apply({parts.first, parts.second}, options));
  }
  return options;
}

}  // namespace yolk::capi

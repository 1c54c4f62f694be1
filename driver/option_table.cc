#include "driver/option_table.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "backend/plan/target.h"
#include "support/compiler_scope.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/source.h"
#include "support/status_macros.h"

namespace yolk::driver {
namespace {

constexpr int kMaxThreads = 1024;

absl::Status Refuse(absl::string_view name, absl::string_view expected,
                    absl::string_view value, absl::string_view hint = "") {
  return absl::InvalidArgumentError(absl::StrCat("option ", Quote(name),
                                                 " takes ", expected, ", not ",
                                                 Quote(value), hint));
}

template <typename T>
OptionInfo Choice(absl::string_view name, absl::string_view help,
                  T& (*field)(Options&),
                  const std::vector<std::pair<absl::string_view, T>>& choices) {
  std::vector<absl::string_view> words;
  words.reserve(choices.size());
  for (const auto& [word, choice] : choices) words.push_back(word);
  const std::string values = absl::StrJoin(words, "|");
  return {name, values, help, [=](absl::string_view value, Options& options) {
            const auto found = std::ranges::find(words, value);
            if (found == words.end()) {
              return Refuse(name, values, value, DidYouMean(value, words));
            }
            field(options) = choices[found - words.begin()].second;
            return absl::OkStatus();
          }};
}

absl::Status SetStrict(absl::string_view value, Options& options) {
  if (value == "true") options.optimizer.math = optimizer::Math::kStrict;
  return value == "true" || value == "false"
             ? absl::OkStatus()
             : Refuse("strict", "false|true", value,
                      DidYouMean(value, {"false", "true"}));
}

absl::Status SetThreads(absl::string_view value, Options& options) {
  int& threads = options.optimizer.target.threads;
  return absl::SimpleAtoi(value, &threads) && threads >= 1 &&
                 threads <= kMaxThreads
             ? absl::OkStatus()
             : Refuse("threads", absl::StrCat("1 to ", kMaxThreads), value);
}

absl::Status SetUnroll(absl::string_view value, Options& options) {
  return absl::SimpleAtoi(value, &options.unroll) && options.unroll >= 0
             ? absl::OkStatus()
             : Refuse("unroll", "a number of turns, 0 or more", value);
}

absl::Status AddRules(absl::string_view value, Options& options) {
  const std::string path(value);
  rules::RuleSet& rules = options.optimizer.rules;
  YOLK_ASSIGN_OR_RETURN(const std::string text,
                        ReadFile(path, kMaxSourceBytes));
  const CompilerScope scope;
  YOLK_ASSIGN_OR_RETURN(const Source source, Source::Decode(path, text));
  YOLK_ASSIGN_OR_RETURN(rules, rules.WithFile(source));
  return absl::OkStatus();
}

#define YOLK_FIELD(path) (+[](Options& all) -> auto& { return all.path; })

std::vector<OptionInfo> MakeTable() {
  using optimizer::Extraction;
  using optimizer::Math;
  using optimizer::Strategy;
  using plan::Library;
  return {
      {"rules", "FILE", "Add the rules in this file; may be repeated",
       AddRules},
      Choice("optimizer", "How to search", YOLK_FIELD(optimizer.strategy),
             {{"egraph", Strategy::kEGraph},
              {"greedy", Strategy::kGreedy},
              {"solvers", Strategy::kSolvers},
              {"none", Strategy::kNone}}),
      Choice("extract", "'exact' solves an integer program",
             YOLK_FIELD(optimizer.extraction),
             {{"heuristic", Extraction::kHeuristic},
              {"exact", Extraction::kExact}}),
      Choice("math", "Regroup under guards, never, or freely",
             YOLK_FIELD(optimizer.math),
             {{"checked", Math::kChecked},
              {"strict", Math::kStrict},
              {"fast", Math::kFast}}),
      // It comes after "math", which it overrides.
      {"strict", "false|true", "The same as --math=strict", SetStrict},
      {"unroll", "N", "The most turns of a loop that may unroll [1024]",
       SetUnroll},
      Choice("symbolic",
             "Take any size for a named extent, not just the inputs'",
             YOLK_FIELD(symbolic), {{"false", false}, {"true", true}}),
      Choice("engine", "'interp' is the reference interpreter",
             YOLK_FIELD(engine),
             {{"jit", Engine::kJit}, {"interp", Engine::kInterpreter}}),
      {"threads", "N", "How many threads to run on [the cores available]",
       SetThreads},
      Choice("library", "What large kernels may be handed to",
             YOLK_FIELD(optimizer.target.library),
             {{"blas", Library::kBlas},
              {"dnnl", Library::kDnnl},
              {"none", Library::kNone}}),
      Choice("tune", "Time a few plans here, and keep the fastest",
             YOLK_FIELD(tune), {{"false", false}, {"true", true}}),
      Choice("cache", "Neither use nor store compiled code", YOLK_FIELD(cache),
             {{"true", true}, {"false", false}}),
  };
}

#undef YOLK_FIELD

absl::Status Apply(absl::string_view word, Options& options) {
  const std::pair<absl::string_view, absl::string_view> name_and_value =
      absl::StrSplit(word, absl::MaxSplits('=', 1));
  const auto [name, value] = name_and_value;
  std::vector<absl::string_view> names;
  for (const OptionInfo& option : OptionTable()) {
    if (option.name == name) return option.set(value, options);
    names.push_back(option.name);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("unknown option ", Quote(name), DidYouMean(name, names)));
}

}  // namespace

absl::Span<const OptionInfo> OptionTable() {
  static const auto* const kTable = new std::vector<OptionInfo>(MakeTable());
  return *kTable;
}

Options DefaultOptions() {
  Options options;
  options.optimizer.target.threads = plan::AvailableCores();
  return options;
}

absl::StatusOr<Options> ParseOptions(absl::Span<const std::string> words) {
  Options options = DefaultOptions();
  for (const std::string& word : words) {
    YOLK_RETURN_IF_ERROR(Apply(word, options));
  }
  if (std::ranges::count(words, "strict=true") > 0) {
    options.optimizer.math = optimizer::Math::kStrict;
  }
  return options;
}

}  // namespace yolk::driver

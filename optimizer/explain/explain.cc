#include "optimizer/explain/explain.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/types/span.h"
#include "backend/plan/cost/cost.h"
#include "backend/plan/planner.h"
#include "ir/control/text/printer.h"
#include "ir/sizes.h"
#include "optimizer/explain/steps.h"
#include "optimizer/explain/tracer.h"
#include "optimizer/guard/guards.h"
#include "optimizer/loops/loops.h"
#include "optimizer/pipeline.h"
#include "optimizer/procedure.h"
#include "support/status_macros.h"

namespace yolk::optimizer {
namespace {

// Of a longer program, only so many lines from each end are shown.
constexpr size_t kLinesAtEachEnd = 16;
// Of a procedure, only so many blocks have their steps shown.
constexpr size_t kMostBlocks = 6;

// "1.5 G" and the like, in steps of a thousand from the first prefix.
std::string Scaled(double value,
                   std::initializer_list<absl::string_view> prefixes,
                   absl::string_view unit) {
  const auto* prefix = prefixes.begin();
  for (; value >= 999.5 && prefix + 1 != prefixes.end(); ++prefix) value /= 1e3;
  return absl::StrFormat("%.3g %s%s", value, *prefix, unit);
}

std::string CostRow(absl::string_view form, const plan::Cost& cost) {
  const auto large = [](double value, absl::string_view unit) {
    return Scaled(value, {"", "k", "M", "G", "T", "P"}, unit);
  };
  return absl::StrFormat("  %-9s %10s %12s %10s %12s\n", form,
                         Scaled(1e9 * cost.seconds, {"n", "u", "m", ""}, "s"),
                         large(cost.flops, "FLOP"), large(cost.bytes, "B"),
                         large(cost.temporary_bytes, "B"));
}

std::string Abridged(const std::vector<std::string>& lines,
                     absl::string_view indent) {
  std::string text;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (i == kLinesAtEachEnd && lines.size() > 3 * kLinesAtEachEnd) {
      const size_t skipped = lines.size() - 2 * kLinesAtEachEnd;
      absl::StrAppend(&text, indent, "  # ... ", skipped, " more lines\n");
      i += skipped;
    }
    absl::StrAppend(&text, indent, lines[i], "\n");
  }
  return text;
}

// Of a program or a procedure.
std::string Listing(absl::string_view title, const auto& code) {
  const std::string toy = ir::ToToy(code, {.abridge_constants = true});
  return absl::StrCat(
      title, "\n",
      Abridged(absl::StrSplit(toy, '\n', absl::SkipEmpty()), /*indent=*/"  "));
}

// A line with the sizes that its costs are for, if it has symbols.
std::string TypicalSizes(const ir::Program& program) {
  std::vector<std::string> sizes;
  for (const ir::Symbol& symbol : ir::SymbolsOf(program)) {
    sizes.push_back(
        absl::StrCat(ir::ToString(ir::Extent(symbol)), " = ", symbol.typical));
  }
  if (sizes.empty()) return "";
  return absl::StrCat("  at ", absl::StrJoin(sizes, ", "), "\n");
}

// The optimizer's work on one program.
struct Account {
  Outcome outcome;
  std::string text;  // The costs, the steps and the guards.
  double seconds_saved = 0;
};

absl::StatusOr<Account> AccountFor(const ir::Program& program,
                                   const Options& options) {
  Account account = {.text = absl::StrFormat("%-11s %10s %12s %10s %12s\n",
                                             "Predicted", "time", "arithmetic",
                                             "traffic", "temporaries")};
  const Strategy last = options.strategy == Strategy::kSolvers
                            ? Strategy::kSolvers
                            : Strategy::kEGraph;
  for (const Strategy strategy : {Strategy::kNone, Strategy::kGreedy, last}) {
    const bool is_chosen = strategy == options.strategy;
    const bool is_written = strategy == Strategy::kNone;
    Options variant = options;
    variant.strategy = strategy;
    if (!is_chosen) variant.trace = nullptr;
    Search search{variant, /*explains=*/is_chosen};
    YOLK_ASSIGN_OR_RETURN(Outcome result, RunPipeline(program, search));
    const plan::Cost cost = plan::Predict(plan::MakePlan(
        result.guarded ? result.guarded->program : result.best.program,
        options.target));
    account.text += CostRow(is_written ? "written" : Name(strategy), cost);
    account.seconds_saved += (is_written - is_chosen) * cost.seconds;
    if (is_chosen) account.outcome = std::move(result);
  }
  const auto& [best, regrouped, guarded] = account.outcome;
  absl::StrAppend(
      &account.text, TypicalSizes(program), "\n",
      DescribeSteps(best.steps, options),
      guarded ? "\n" + guard::Describe(*guarded, options.file_name) : "");
  return account;
}

std::string DescribeLoops(const std::vector<loops::Note>& notes,
                          const Options& options) {
  std::vector<std::string> lines;
  lines.reserve(notes.size());
  for (const auto& [position, depth, text] : notes) {
    lines.push_back(absl::StrCat(std::string(2 * depth, ' '),
                                 Where(options, position), "  ", text));
  }
  return lines.empty() ? "" : "\nLoops\n" + Abridged(lines, /*indent=*/"  ");
}

// A loop that stays has its reason first, and then "; " before each change.
absl::string_view ChangeIn(const loops::Note& note) {
  const absl::string_view text = note.text;
  if (!absl::StartsWith(text, "stays a loop")) return text;
  const size_t end = text.find("; ");
  return end == absl::string_view::npos ? "" : text.substr(end + 2);
}

std::vector<ChangedNest> ChangedNests(const std::vector<loops::Note>& notes) {
  std::vector<ChangedNest> nests;
  Position nest;
  for (const loops::Note& note : notes) {
    if (note.depth == 0) nest = note.position;
    const absl::string_view change = ChangeIn(note);
    if (change.empty() || std::ranges::count(nests, nest, &ChangedNest::nest))
      continue;
    const bool stays = change.size() < note.text.size();
    nests.push_back(
        {nest, note.position,
         absl::StrCat(stays ? "the loop stays, but " : "the loop ", change)});
  }
  return nests;
}

// Optimizes the blocks of a procedure in place, and keeps their accounts.
class BlockExplainer {
 public:
  // Adds the guards and the savings of each block to `explanation`.
  BlockExplainer(const Options& options, Explanation& explanation)
      : options_(options), explanation_(explanation) {}

  absl::Status Visit(ir::Statements& body, int depth) {
    for (auto& [kind, position] : body) {
      if (auto* compute = std::get_if<ir::Compute>(&kind)) {
        YOLK_RETURN_IF_ERROR(Improve(compute->program, position, depth));
      } else if (auto* branch = std::get_if<ir::If>(&kind)) {
        YOLK_RETURN_IF_ERROR(Visit(branch->then, depth));
        YOLK_RETURN_IF_ERROR(Visit(branch->otherwise, depth));
      } else if (auto* block = std::get_if<ir::Block>(&kind)) {
        YOLK_RETURN_IF_ERROR(Visit(block->body, depth));
      } else if (auto* loop = std::get_if<ir::Loop>(&kind)) {
        YOLK_RETURN_IF_ERROR(Visit(loop->body, depth + 1));
      }
    }
    return absl::OkStatus();
  }

  // The rewritten blocks that matter most.
  std::string Report() && {
    std::string text;
    if (rewritten_.empty()) return text + "\n" + DescribeSteps({}, options_);
    std::ranges::sort(rewritten_, {}, [](const Rewritten& block) {
      return std::tuple(-block.depth, -block.account.seconds_saved,
                        block.position.line, block.position.column);
    });
    const size_t shown = std::min(rewritten_.size(), kMostBlocks);
    for (const auto& [position, depth, account] :
         absl::MakeSpan(rewritten_).first(shown)) {
      absl::StrAppend(&text, "\nThe block at ", Where(options_, position),
                      depth > 0 ? ", for one turn" : "", "\n", account.text);
    }
    if (shown < rewritten_.size()) {
      absl::StrAppend(&text, "\nBlocks that are rewritten too: ",
                      rewritten_.size() - shown, "\n");
    }
    return text;
  }

 private:
  struct Rewritten {
    Position position;
    int depth;  // In loops.
    Account account;
  };

  absl::Status Improve(ir::Program& block, Position position, int depth) {
    auto& guarded = explanation_.optimized.guarded.emplace_back();
    auto& savings = explanation_.savings.emplace_back();
    if (!IsWorthSearching(block, options_)) return absl::OkStatus();
    YOLK_ASSIGN_OR_RETURN(Account account, AccountFor(block, options_));
    guarded = account.outcome.guarded;
    savings = ShareSaving(account.outcome.best.steps, account.seconds_saved,
                          options_);
    for (const ir::Node& node : block.nodes) {
      if (!position.known() && !node.operands.empty())
        position = node.origin.position;
    }
    block = account.outcome.best.program;
    if (!account.outcome.best.steps.empty())
      rewritten_.push_back({position, depth, std::move(account)});
    return absl::OkStatus();
  }

  const Options& options_;
  Explanation& explanation_;
  std::vector<Rewritten> rewritten_;
};

}  // namespace

absl::StatusOr<Explanation> ExplainInFull(const ir::Procedure& procedure,
                                          const Options& options) {
  if (const ir::Program* program = procedure.AsProgram()) {
    YOLK_ASSIGN_OR_RETURN(const Account account, AccountFor(*program, options));
    const auto& [best, regrouped, guarded] = account.outcome;
    return Explanation{
        .text =
            absl::StrCat(Listing("Before", *program),
                         Listing("After", best.program), "\n", account.text),
        .transformed = procedure,
        .optimized = {.procedure = ir::Procedure::Of(best.program),
                      .guarded = {guarded}},
        .savings = {ShareSaving(best.steps, account.seconds_saved, options)}};
  }
  YOLK_ASSIGN_OR_RETURN(const loops::Transformed transformed,
                        loops::TransformLoops(procedure, options));
  Explanation result = {.transformed = transformed.procedure,
                        .optimized = {transformed.procedure},
                        .changed_nests = ChangedNests(transformed.notes)};
  ir::Procedure& after = result.optimized.procedure;
  BlockExplainer blocks(options, result);
  YOLK_RETURN_IF_ERROR(blocks.Visit(after.body, /*depth=*/0));
  result.text = absl::StrCat(
      Listing("Before", procedure), Listing("After", after),
      DescribeLoops(transformed.notes, options), std::move(blocks).Report());
  return result;
}

absl::StatusOr<std::string> Explain(const ir::Program& program,
                                    const Options& options) {
  return Explain(ir::Procedure::Of(program), options);
}

absl::StatusOr<std::string> Explain(const ir::Procedure& procedure,
                                    const Options& options) {
  YOLK_ASSIGN_OR_RETURN(Explanation explanation,
                        ExplainInFull(procedure, options));
  return std::move(explanation.text);
}

}  // namespace yolk::optimizer

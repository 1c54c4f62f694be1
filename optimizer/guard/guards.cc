#include "optimizer/guard/guards.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "optimizer/guard/diagonals.h"
#include "optimizer/guard/error_analysis.h"
#include "optimizer/guard/fingerprint.h"
#include "optimizer/guard/matrices.h"
#include "optimizer/guard/propagation.h"
#include "optimizer/guard/zeros.h"
#include "support/diagnostic.h"

namespace yolk::guard {
namespace {

// Norms read about as many elements as take 3% of the call, and each at least
// a few vectors' worth.
constexpr double kElementsPerSecond = 0.03 * 2e9;
constexpr double kLeastWholeElements = 256;

MaybeError ErrorOf(ir::ValueId value, ErrorAnalysis& analysis) {
  const ir::Program& program = analysis.program();
  const ir::Type& type = program.type(value);
  if (type.elements() == 0) return std::nullopt;
  if (!ir::IsFloat(type.dtype)) {
    analysis.CheckOperands(value);
    return std::nullopt;
  }
  if (OnlyPicks(program, value)) return ErrorOfPicked(value, analysis);
  return std::visit(
      [&](const auto& form) { return guard::ErrorOf(form, value, analysis); },
      program.form(value));
}

}  // namespace

std::optional<Guarded> AddGuards(const ir::Program& regrouped,
                                 const Baseline& baseline, double seconds) {
  const double whole_elements =
      std::clamp(seconds * kElementsPerSecond / std::max(baseline.num_new(), 1),
                 kLeastWholeElements, 1.0 * ir::kMaxElements);
  ErrorAnalysis analysis(regrouped, baseline,
                         static_cast<int64_t>(whole_elements));
  for (ir::ValueId value = 0; value < std::ssize(regrouped.nodes); ++value) {
    analysis.Record(ErrorOf(value, analysis));
  }
  for (const ir::ValueId output : regrouped.outputs) analysis.Check(output);
  if (baseline.num_new() > 0) GuardWrittenDiagonals(analysis);
  GuardSkippedZeros(analysis);
  return std::move(analysis).Finish();
}

bool IsRegrouped(const ir::Program& rewritten, const ir::Program& written) {
  const Baseline baseline(rewritten, {&written});
  return baseline.num_new() > 0 ||
         (MultipliesZeros(written) && AddGuards(rewritten, baseline, 0));
}

std::string Describe(const Guarded& guarded, absl::string_view file_name) {
  std::string text = absl::StrCat(
      "Guards, on ", Count(guarded.verdict.num_readings, "measurement"),
      ". A call that fails one runs as written.\n");
  for (const auto& [position, watched, demand] : guarded.guards) {
    absl::StrAppend(&text, "  ", file_name);
    if (position.known()) {
      absl::StrAppend(&text, ":", position.line, ":", position.column);
    }
    absl::StrAppend(&text, "  ", demand, "\n      ", watched, "\n");
  }
  return text;
}

}  // namespace yolk::guard

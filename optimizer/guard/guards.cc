#include "optimizer/guard/guards.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "optimizer/guard/fingerprint.h"
#include "optimizer/guard/forms.h"
#include "optimizer/guard/ledger.h"
#include "optimizer/guard/matrices.h"
#include "support/diagnostic.h"
#include "support/memory.h"

namespace yolk::guard {
namespace {

// Gauges read about as many elements as take 3% of the call, and each at least
// a few vectors' worth.
constexpr double kElementsPerSecond = 0.03 * 2e9;
constexpr double kLeastWholeElements = 256;

MaybeNoise NoiseOf(ir::ValueId value, Ledger& ledger) {
  const ir::Program& program = ledger.program();
  const ir::Type& type = program.type(value);
  if (type.elements() == 0) return std::nullopt;
  if (!ir::IsFloat(type.dtype)) {
    ledger.CheckOperands(value);
    return std::nullopt;
  }
  if (OnlyPicks(program, value)) return NoiseOfPicked(value, ledger);
  return std::visit(
      [&](const auto& form) { return guard::NoiseOf(form, value, ledger); },
      program.form(value));
}

}  // namespace

std::optional<Guarded> AddGuards(const ir::Program& regrouped,
                                 const Reference& reference, double seconds) {
  if (reference.num_new() == 0) return std::nullopt;
  const double whole_elements =
      std::clamp(seconds * kElementsPerSecond / reference.num_new(),
                 kLeastWholeElements, 1.0 * ir::kMaxElements);
  Ledger ledger(regrouped, reference, static_cast<int64_t>(whole_elements));
  for (ir::ValueId value = 0; value < std::ssize(regrouped.nodes); ++value) {
    ledger.Record(NoiseOf(value, ledger));
  }
  for (const ir::ValueId output : regrouped.outputs) ledger.Check(output);
  return std::move(ledger).Finish();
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

std::string NoRoomWarning(int64_t bytes) {
  return absl::StrCat("as written, the program needs ", FormatBytes(bytes),
                      " of temporaries, which do not fit in memory; it runs "
                      "regrouped and unchecked, and on some data loses digits");
}

}  // namespace yolk::guard

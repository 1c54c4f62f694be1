#include "frontend/sizes.h"

#include <algorithm>
#include <utility>

#include "ir/sizes.h"

namespace yolk::frontend {

void Sizes::Require(ir::ValueId condition, absl::StatusCode code,
                    std::string message) {
  ++tests_;
  procedure_.set_position(position_);
  // Toy never stretches a length that only the call knows.
  if (code == absl::StatusCode::kUnimplemented) {
    code = absl::StatusCode::kInvalidArgument;
  }
  CheckedSizes::Require(condition, code, std::move(message));
}

ir::Extent Sizes::Define(ir::ValueId value, int64_t typical, int64_t least) {
  return Noted(CheckedSizes::Define(value, typical, least));
}

ir::Extent Sizes::OfParameter(ir::ValueId parameter,
                              const ir::Symbol& declared) {
  return Noted(procedure_.AddSize(parameter, declared.typical, declared.least,
                                  declared.name));
}

ir::Extent Sizes::OfPhi(ir::ValueId phi, int64_t typical,
                        absl::string_view name) {
  return Noted(procedure_.AddSize(phi, typical, /*least=*/0, name));
}

ir::Extent Sizes::Noted(ir::Extent extent) {
  definitions_ += !extent.is_constant();
  for (const ir::Symbol& symbol : ir::SymbolsOf(extent)) {
    births_.try_emplace(symbol, values_.size() - 1);
  }
  return extent;
}

bool Sizes::Predates(ir::Extent extent, ir::ValueId first) const {
  return std::ranges::all_of(ir::SymbolsOf(extent), [&](const ir::Symbol& x) {
    const auto birth = births_.find(x);
    return birth != births_.end() && birth->second < first;
  });
}

}  // namespace yolk::frontend

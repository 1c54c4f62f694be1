#include "ir/control/typical.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace yolk::ir::control {
namespace {

// The most operations that are looked through.
constexpr int kSearchBudget = 256;
// A loop over slices between unknown bounds mostly cuts an array into many
// short rows. Code for a long row would try to wake threads for each.
constexpr int64_t kRaggedRow = 32;

class Estimator {
 public:
  Estimator(const Recording& recording, int64_t guess)
      : recording_(recording), values_(recording.values), guess_(guess) {}

  double Of(ValueId value) {
    const Node& node = values_.node(value);
    if (const Tensor* number = values_.constant(value)) return number->Get(0);
    if (const auto* size = node.As<Size>()) return size->extent.typical();
    if (--budget_ < 0) return guess_;
    if (const ValueIds* range = recording_.RangeOf(value)) {
      return (Of((*range)[0]) + Of((*range)[1])) / 2;
    }
    const auto x = [&](int i) { return Of(node.operands[i]); };
    using enum Function;
    if (node.Applies(kAdd)) return x(0) + x(1);
    if (node.Applies(kSubtract)) return x(0) - x(1);
    if (node.Applies(kMultiply)) return x(0) * x(1);
    if (node.Applies(kNegate)) return -x(0);
    if (node.Applies(kMinimum)) return std::min(x(0), x(1));
    if (node.Applies(kMaximum)) return std::max(x(0), x(1));
    if (node.Applies(kFloorDivide)) return x(0) / std::max(x(1), 1.0);
    if (node.Applies(kModulo)) return x(1) / 2;
    // Mostly `where(i < 0, i + n, i)`.
    if (node.Applies(kWhere)) return x(2);
    const Symbol* size = values_.symbol_of(value);
    return size != nullptr ? size->typical : guess_;
  }

 private:
  const Recording& recording_;
  const Values& values_;
  const double guess_;
  int budget_ = kSearchBudget;
};

bool IsInLoop(const Recording& recording) {
  std::vector<Event::Kind> regions;
  for (const Event& event : recording.events) {
    if (event.kind == Event::kBeginIf || event.kind == Event::kBeginLoop) {
      regions.push_back(event.kind);
    } else if (event.kind == Event::kEnd && !regions.empty()) {
      regions.pop_back();
    }
  }
  return std::ranges::count(regions, Event::kBeginLoop) > 0;
}

}  // namespace

int64_t TypicalValue(const Recording& recording, ValueId length,
                     int64_t guess) {
  const double estimate = Estimator(recording, guess).Of(length);
  if (estimate > 0) return std::ceil(std::min<double>(estimate, kMaxElements));
  // Two guesses have cancelled.
  return IsInLoop(recording) ? std::min(guess, kRaggedRow) : guess;
}

}  // namespace yolk::ir::control

#include "frontend/linear_form.h"

#include <cmath>
#include <iterator>
#include <optional>

namespace yolk::frontend {
namespace {

using enum ir::Function;

// Keeps a long chain of additions from being walked at each of its links.
constexpr int kMostSteps = 64;
// Numbers below this multiply and add exactly in f64.
constexpr double kSmall = 0x1p40;

std::optional<double> SmallInteger(ir::numpy::ArrayBuilder& b, ir::ValueId x) {
  const std::optional<ir::Tensor> known = b.Known(x);
  if (!known) return std::nullopt;
  const double number = known->Get(0);
  if (std::abs(number) > kSmall || number != std::floor(number)) {
    return std::nullopt;
  }
  return number;
}

// Adds `factor * x` to `form` in terms of the operands of `x`, if it can.
bool AddParts(ir::numpy::ArrayBuilder& b, ir::ValueId x, double factor,
              LinearForm& form) {
  if (const std::optional<double> number = SmallInteger(b, x)) {
    if (std::abs(factor * *number) > kSmall) return false;
    form.constant += factor * *number;
    return true;
  }
  // A narrow integer wraps around at an index that an array may have.
  if (SizeOf(b.dtype(x)) < 4) return false;
  const ir::Node& node = b.node(x);
  const ir::ValueIds& operands = node.operands;
  if (node.Applies(kAdd) || node.Applies(kSubtract)) {
    form.factors[operands[0]] += factor;
    form.factors[operands[1]] += node.Applies(kAdd) ? factor : -factor;
    return true;
  }
  if (node.Applies(kNegate) ||
      (node.Applies(kToI64) && !IsFloat(b.dtype(operands[0])))) {
    form.factors[operands[0]] += node.Applies(kNegate) ? -factor : factor;
    return true;
  }
  for (int i = 0; node.Applies(kMultiply) && i < 2; ++i) {
    const std::optional<double> scale = SmallInteger(b, operands[i]);
    if (!scale || std::abs(factor * *scale) > kSmall) continue;
    form.factors[operands[1 - i]] += factor * *scale;
    return true;
  }
  return false;
}

}  // namespace

// Takes the latest value first, so equal terms cancel before they are expanded.
LinearForm Expand(ir::numpy::ArrayBuilder& b, LinearForm form) {
  std::map<ir::ValueId, double> whole;
  for (int step = 0; !form.factors.empty(); ++step) {
    const auto [x, factor] = *form.factors.rbegin();
    form.factors.erase(std::prev(form.factors.end()));
    if (factor == 0) continue;
    if (step >= kMostSteps || !AddParts(b, x, factor, form)) whole[x] = factor;
  }
  return {whole, form.constant};
}

}  // namespace yolk::frontend

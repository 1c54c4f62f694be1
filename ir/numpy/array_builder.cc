#include "ir/numpy/array_builder.h"

#include <algorithm>
#include <cstdint>
#include <variant>

#include "ir/form.h"
#include "ir/interpreter.h"
#include "ir/sizes.h"

namespace yolk::ir::numpy {
namespace {

// Work is counted in elements visited. Values as small as a list of axes are
// always computed; larger ones share a budget of about a second.
constexpr double kFreeWork = 256;
constexpr double kMostWorkOnOneValue = 1 << 20;
constexpr double kMostWork = 1 << 24;

}  // namespace

bool ArrayBuilder::DependsOnInput(ValueId x) {
  for (ValueId next = depends_on_input_.size(); next <= x; ++next) {
    depends_on_input_.push_back(
        (node(next).As<Input>() != nullptr && !known_.contains(next)) ||
        builder_.IsVariable(next) || !SymbolsOf(node(next).op).empty() ||
        std::ranges::any_of(node(next).operands, [&](ValueId operand) -> bool {
          return depends_on_input_[operand];
        }));
  }
  return depends_on_input_[x];
}

std::optional<Tensor> ArrayBuilder::Compute(ValueId x) {
  if (const auto* constant = node(x).As<ir::Constant>()) return constant->value;
  std::vector<Tensor> operands;
  for (const ValueId operand : node(x).operands) {
    const std::optional<Tensor>& value = known_.at(operand);
    if (!value) return std::nullopt;
    operands.push_back(*value);
  }
  const Form form = builder_.form(x);
  const auto* fold = std::get_if<form::Fold>(&form);
  double work = 1;
  for (const Extent extent : fold ? fold->extents : shape(x)) {
    work *= static_cast<double>(std::max<int64_t>(extent.constant(), 1));
  }
  if (work > kFreeWork) {
    if (work > kMostWorkOnOneValue || work_done_ > kMostWork) {
      return std::nullopt;
    }
    work_done_ += work;
  }
  absl::StatusOr<Tensor> value = Evaluate(node(x), operands);
  if (!value.ok()) return std::nullopt;
  return *std::move(value);
}

std::optional<Tensor> ArrayBuilder::Known(ValueId x) {
  if (DependsOnInput(x)) return std::nullopt;
  std::vector<ValueId> wanted = {x};
  while (!known_.contains(x)) {
    const ValueId next = wanted.back();
    const ValueIds& operands = node(next).operands;
    const auto* missing = std::ranges::find_if(
        operands, [&](ValueId operand) { return !known_.contains(operand); });
    if (missing != operands.end()) {
      wanted.push_back(*missing);
    } else {
      known_.emplace(next, Compute(next));
      wanted.pop_back();
    }
  }
  return known_.at(x);
}

}  // namespace yolk::ir::numpy

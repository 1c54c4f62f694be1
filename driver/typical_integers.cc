#include "driver/typical_integers.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ir/control/walk.h"

namespace yolk::driver {
namespace {

using Guess = std::optional<double>;

Guess Apply(ir::Function function, double a, double b) {
  switch (function) {
    case ir::Function::kAdd:
      return a + b;
    case ir::Function::kSubtract:
      return a - b;
    case ir::Function::kMultiply:
      return a * b;
    case ir::Function::kFloorDivide:
      return b == 0 ? Guess() : std::floor(a / b);
    case ir::Function::kMinimum:
      return std::min(a, b);
    case ir::Function::kMaximum:
      return std::max(a, b);
    default:
      return std::nullopt;
  }
}

// Of a node that is no input.
Guess Evaluate(const ir::Node& node, const std::vector<Guess>& earlier) {
  if (const auto* size = node.As<ir::Size>()) return size->extent.typical();
  if (const auto* constant = node.As<ir::Constant>())
    return constant->value.GetInteger(0);
  const auto* map = node.As<ir::Elementwise>();
  if (map == nullptr || node.operands.size() != 2) return std::nullopt;
  const Guess a = earlier[node.operands[0]], b = earlier[node.operands[1]];
  return a && b ? Apply(map->function, *a, *b) : std::nullopt;
}

}  // namespace

void TypicalIntegers::Assign(const ir::Compute& compute) {
  std::vector<Guess> guesses;
  guesses.reserve(compute.program.nodes.size());
  for (const ir::Node& node : compute.program.nodes) {
    if (node.type != ir::Type{ir::DType::kI64, {}}) {
      guesses.emplace_back();
    } else if (const auto* input = node.As<ir::Input>()) {
      guesses.push_back(Of(compute.inputs[input->index].variable));
    } else {
      guesses.push_back(Evaluate(node, guesses));
    }
  }
  for (size_t i = 0; i < compute.outputs.size(); ++i) {
    const auto& [variable, window] = compute.outputs[i];
    values_[variable] = window ? Guess() : guesses[compute.program.outputs[i]];
  }
}

std::optional<double> TypicalIntegers::Enter(const ir::Loop& loop) {
  Guess turns, middle;
  if (const std::optional<ir::Range>& range = loop.range) {
    const Guess start = Of(range->start), stop = Of(range->stop);
    const Guess step = Of(range->step);
    if (start && stop && step && *step != 0) {
      turns = std::max(0.0, std::ceil((*stop - *start) / *step));
      middle = *start + *step * std::max(0.0, *turns - 1) / 2;
    }
    values_[range->counter] = middle;
  }
  Forget(loop.body);
  return turns;
}

void TypicalIntegers::Forget(const ir::Statements& statements) {
  ir::ForEachCompute(statements, [&](const ir::Compute& compute) {
    for (const ir::Place& place : compute.outputs)
      values_.erase(place.variable);
  });
}

Guess TypicalIntegers::Of(ir::VariableId variable) const {
  const auto found = values_.find(variable);
  return found == values_.end() ? Guess() : found->second;
}

Guess TypicalIntegers::Of(const ir::Bound& bound) const {
  return bound.variable ? Of(*bound.variable) : bound.constant;
}

}  // namespace yolk::driver

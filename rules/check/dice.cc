#include "rules/check/dice.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "ir/axes.h"

namespace yolk::rules {

using ir::Dims;
using ir::Extent;
using ir::Function;
using ir::Shape;

ir::DType Dice::ElementType() {
  using enum ir::DType;
  return Pick(std::array{
      kF64, kF64, kF64, kF64, kF64, kF32, kF32, kF32, kBool, kI64, kI8,
      ir::kDTypeTable[Below(std::size(ir::kDTypeTable))].dtype});
}

Extent Dice::AnyExtent() {
  if (with_symbols_ && !OneIn(3)) {
    const Extent n(ir::Symbol{.id = 1, .typical = 2 + style_, .name = "n"});
    const Extent m(ir::Symbol{.id = 2, .least = 1, .typical = 4, .name = "m"});
    if (style_ == 0) return n;
    return Pick(std::array{n, n, m, m, n + 1, 2 * n, n + m, n * m});
  }
  constexpr std::array<std::array<int, 6>, 4> kExtents = {{{2, 2, 2, 2, 2, 2},
                                                           {2, 2, 3, 3, 4, 6},
                                                           {1, 1, 2, 3, 4, 9},
                                                           {0, 1, 2, 2, 3, 4}}};
  return kExtents[style_][Below(6)];
}

Extent Dice::UpTo(Extent most) {
  if (most.is_constant()) return Below(most.constant() + 1);
  std::vector<Extent::Term> terms = most.terms();
  for (Extent::Term& term : terms) {
    if (term.coefficient < 0) return OneIn(2) ? 0 : most;
    term.coefficient = Below(term.coefficient + 1);
  }
  return Extent::Sum(std::move(terms));
}

Dims Dice::Shuffled(Dims values) {
  for (int i = values.size() - 1; i > 0; --i) {
    std::swap(values[i], values[Below(i + 1)]);
  }
  return values;
}

Dims Dice::SomeAxes(int count, int rank) {
  Dims axes = Shuffled(ir::Iota(rank));
  axes.resize(count);
  return ir::Sorted(axes);
}

Shape Dice::Regrouped(const Shape& shape) {
  Shape factors;
  for (Extent extent : shape) {
    if (const auto terms = extent.terms(); terms.size() == 1) {
      for (const ir::Symbol& symbol : terms[0].factors)
        factors.emplace_back(symbol);
      if (terms[0].coefficient == 1 && !extent.is_constant()) continue;
      extent = terms[0].coefficient;
    }
    for (int64_t prime = 2;
         extent.is_constant() && prime < extent.constant();) {
      if (const std::optional<Extent> rest = ExactQuotient(extent, prime)) {
        factors.push_back(prime);
        extent = *rest;
      } else {
        ++prime;
      }
    }
    factors.push_back(extent);
  }
  if (OneIn(4))
    factors = ir::Gather(factors, Shuffled(ir::Iota(factors.size())));
  Shape regrouped;
  for (const Extent factor : factors) {
    if (regrouped.empty() || Below(3) != 0) regrouped.push_back(1);
    regrouped.back() *= factor;
  }
  return regrouped;
}

ir::Contract Dice::Labels(int rank) {
  Dims lhs;
  Dims rhs;
  const int num_labels = rank + 1 + (Below(3) == 0);
  for (int label = 0; label < num_labels; ++label) {
    const int side = label < rank ? Below(3) : 2;
    if (side != 1) lhs.push_back(label);
    if (side != 0) rhs.push_back(label);
  }
  return ir::Contract::Of(Shuffled(lhs), Shuffled(rhs), ir::Iota(rank));
}

ir::Slice Dice::Window(const Shape& whole, const Shape& shape) {
  ir::Slice window{.shape = shape};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Extent count = window.shape[axis] =
        SurelyAtMost(shape[axis], whole[axis]) ? shape[axis] : whole[axis];
    int64_t step = Pick(std::array{1, 1, 1, 1, 2, 3, -1, -2});
    if (!SurelyLess(std::abs(step) * (count - 1), whole[axis]))
      step /= std::abs(step);
    const Extent span = count == 0 ? 0 : std::abs(step) * (count - 1);
    const Extent lowest = count == 0 ? 0 : UpTo(whole[axis] - span - 1);
    window.start.push_back(step > 0 ? lowest : lowest + span);
    window.step.push_back(step);
  }
  return window;
}

Function Dice::AnyFunction() {
  while (true) {
    const auto function =
        static_cast<Function>(Below(ir::FunctionTable().size()));
    // Most rules are about the functions that regrouping moves.
    if (OneIn(4)) {
      return Pick(std::array{Function::kAdd, Function::kSubtract,
                             Function::kMultiply, Function::kDivide,
                             Function::kNegate, Function::kWhere});
    }
    if (!ir::IsExtern(function) || OneIn(8)) return function;
  }
}

Function Dice::FoldFunction(ir::DType dtype) {
  while (true) {
    const auto function =
        static_cast<Function>(Below(ir::FunctionTable().size()));
    if (ir::CanFold(function, dtype)) return function;
  }
}

}  // namespace yolk::rules

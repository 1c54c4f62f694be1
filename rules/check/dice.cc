#include "rules/check/dice.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "ir/axes.h"

namespace yolk::rules {

using ir::Dims;
using ir::Function;

ir::DType Dice::ElementType() {
  using enum ir::DType;
  return Pick(std::array{
      kF64, kF64, kF64, kF64, kF64, kF32, kF32, kF32, kBool, kI64, kI8,
      ir::kDTypeTable[Below(std::size(ir::kDTypeTable))].dtype});
}

int64_t Dice::Extent() {
  constexpr std::array<std::array<int, 6>, 4> kExtents = {{{2, 2, 2, 2, 2, 2},
                                                           {2, 2, 3, 3, 4, 6},
                                                           {1, 1, 2, 3, 4, 9},
                                                           {0, 1, 2, 2, 3, 4}}};
  return kExtents[style_][Below(6)];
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

Dims Dice::Regrouped(const Dims& shape) {
  Dims factors;
  for (int64_t extent : shape) {
    for (int64_t prime = 2; prime < extent;) {
      if (extent % prime == 0) {
        factors.push_back(prime);
        extent /= prime;
      } else {
        ++prime;
      }
    }
    factors.push_back(extent);
  }
  Dims regrouped;
  for (const int64_t factor : Below(4) == 0 ? Shuffled(factors) : factors) {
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

ir::Slice Dice::Window(const Dims& whole, const Dims& shape) {
  ir::Slice window{.shape = shape};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t count = window.shape[axis] =
        std::min(shape[axis], whole[axis]);
    int64_t step = Pick(std::array{1, 1, 1, 1, 2, 3, -1, -2});
    if (std::abs(step) * (count - 1) >= whole[axis]) step /= std::abs(step);
    const int64_t span = std::abs(step) * std::max<int64_t>(count - 1, 0);
    const int64_t lowest = count == 0 ? 0 : Below(whole[axis] - span);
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

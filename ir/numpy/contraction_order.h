// Internal. The order in which to multiply out a product of many tensors.

#ifndef YOLK_IR_NUMPY_CONTRACTION_ORDER_H_
#define YOLK_IR_NUMPY_CONTRACTION_ORDER_H_

#include <bitset>
#include <vector>

#include "ir/type.h"

namespace yolk::ir::numpy {

// An einsum has a label for each letter, and for each axis of its `...`.
inline constexpr int kMaxLabels = 52 + kMaxRank;
using LabelSet = std::bitset<kMaxLabels>;

// Makes a new operand, numbered after all before it, out of two.
struct Pairing {
  int left;
  int right;
  LabelSet kept;  // The others are summed.
};

// Pairings that leave one operand, with the labels `result`: those of the
// fewest multiplications if there are up to ten operands, else good ones.
// `extents` is by label. Requires that a label is in `result` or comes twice.
std::vector<Pairing> OrderContractions(const std::vector<LabelSet>& operands,
                                       const LabelSet& result,
                                       const Dims& extents);

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_CONTRACTION_ORDER_H_

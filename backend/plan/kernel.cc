#include "backend/plan/kernel.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <utility>

namespace yolk::plan {

AxisSet Access::axes() const { return AxesOf(strides) | index_axes; }

bool Kernel::SumsProducts() const {
  return fold != kNone && exprs[fold].function == ir::Function::kAdd &&
         exprs[term()].kind == Expr::kApply &&
         exprs[term()].function == ir::Function::kMultiply;
}

double Kernel::Volume(AxisSet axes) const {
  double volume = 1;
  for (int axis = 0; axis < rank(); ++axis) {
    if (Has(axes, axis)) volume *= extents[axis];
  }
  return volume;
}

int Kernel::LargestAccess() const {
  int largest = 0;
  double most = 0;
  for (size_t i = 0; i < accesses.size(); ++i) {
    const double volume = Volume(accesses[i].axes());
    if (volume > most) largest = i;
    most = std::max(most, volume);
  }
  return largest;
}

void Kernel::InferAxes() {
  for (Expr& expr : exprs) {
    expr.axes = 0;
    for (const int operand : expr.operands) expr.axes |= exprs[operand].axes;
    if (expr.kind == Expr::kLoad) {
      accesses[expr.access].index_axes = expr.axes;
      expr.axes = accesses[expr.access].axes();
    }
    if (expr.kind == Expr::kFold || expr.kind == Expr::kScan)
      expr.axes = free_axes();
    if (expr.kind == Expr::kChoice) expr.axes |= Only(choice_axis);
  }
  if (store_index != kNone) accesses[0].index_axes = exprs[store_index].axes;
}

bool MayShareDivisor(const Kernel& kernel, const Expr& expr, const Cpu& cpu) {
  // A fold has no registers to spare, and f32's divider is quick enough.
  return expr.kind == Expr::kApply && expr.function == ir::Function::kDivide &&
         expr.dtype == ir::DType::kF64 && kernel.fold == kNone &&
         cpu.vector_bytes >= 32;
}

AxisSet AxesOf(const Dims& strides) {
  AxisSet axes = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] != 0) axes |= Only(axis);
  }
  return axes;
}

Dims OutermostFirst(const Dims& strides) {
  Dims axes;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] != 0) axes.push_back(axis);
  }
  std::sort(axes.begin(), axes.end(), [&](int64_t a, int64_t b) {
    return std::pair(-std::abs(strides[a]), a) <
           std::pair(-std::abs(strides[b]), b);
  });
  return axes;
}

Transfer ChooseTransfer(const Dims& strides, const Dims& tile, int lane_axis) {
  const int64_t lane_stride = strides[lane_axis];
  if (lane_stride == 0) return Transfer::kBroadcast;
  if (lane_stride == 1 || tile[lane_axis] == 1) return Transfer::kContiguous;
  if (lane_stride == -1) return Transfer::kReversed;
  if (lane_stride < 0) return Transfer::kScattered;

  // Going out from the smallest stride, the tile's other axes cover the `run`
  // elements from each lane on, exactly once each if `seamless`.
  int64_t run = 1;
  bool seamless = true;
  bool transposable = false;
  const Dims axes = OutermostFirst(strides);
  for (const int64_t axis : std::views::reverse(axes)) {
    if (tile[axis] == 1 || strides[axis] >= lane_stride) continue;
    seamless &= strides[axis] == run;
    transposable |= strides[axis] == 1;
    run *= tile[axis];
  }
  if (lane_stride <= kMaxInterleave && seamless) {
    if (run == lane_stride) return Transfer::kInterleaved;
    if (run == 1) return Transfer::kSpaced;
  }
  return transposable ? Transfer::kTransposed : Transfer::kScattered;
}

}  // namespace yolk::plan

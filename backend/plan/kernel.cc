#include "backend/plan/kernel.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <ranges>
#include <utility>

#include "ir/sizes.h"

namespace yolk::plan {
namespace {

bool IsLonger(Extent stride, Extent other) {
  if (stride.is_constant() && other.is_constant())
    return std::abs(stride.constant()) > std::abs(other.constant());
  if (IsMultiple(other, stride)) return false;
  return IsMultiple(stride, other) ||
         std::abs(TypicalStride(stride)) > std::abs(TypicalStride(other));
}

}  // namespace

AxisSet Access::axes() const { return AxesOf(strides) | index_axes; }

bool Kernel::SumsProducts() const {
  return fold != kNone && exprs[fold].function == ir::Function::kAdd &&
         exprs[term()].kind == Expr::kApply &&
         exprs[term()].function == ir::Function::kMultiply;
}

double Kernel::Volume(AxisSet axes) const {
  double volume = 1;
  for (int axis = 0; axis < rank(); ++axis) {
    if (Has(axes, axis)) volume *= length(axis);
  }
  return volume;
}

int64_t Kernel::WidestTile(int axis) const {
  constexpr uint64_t kMostLanes = kCacheLineBytes / sizeof(float);
  if (extents[axis].is_constant()) return length(axis);
  return std::bit_ceil(std::max<uint64_t>(length(axis), kMostLanes));
}

int64_t Kernel::ShortStripExtent() const {
  if (strip_axis == kNone) return 0;
  return (all_strips_extent.constant() - 1) % length(strip_axis) + 1;
}

std::vector<ir::Symbol> Kernel::Symbols() const {
  ir::Symbols symbols = ir::SymbolsOf(extents);
  for (const Access& access : accesses) {
    ir::CollectSymbols(access.strides, symbols);
    ir::CollectSymbols(access.index_stride, symbols);
    ir::CollectSymbols(DistanceFromLeader(access), symbols);
  }
  return {symbols.begin(), symbols.end()};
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

AxisSet AxesOf(const Shape& strides) {
  AxisSet axes = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] != 0) axes |= Only(axis);
  }
  return axes;
}

int64_t TypicalStride(Extent stride) {
  if (stride.is_constant()) return stride.constant();
  constexpr int64_t kLeast = kMaxInterleave + 1;
  const int64_t typical = stride.typical();
  return typical < 0 ? std::min(typical, -kLeast) : std::max(typical, kLeast);
}

Dims TypicalStrides(const Shape& strides) {
  Dims typical(strides.size());
  std::ranges::transform(strides, typical.begin(), TypicalStride);
  return typical;
}

Dims OutermostFirst(const Shape& strides) {
  Dims axes;
  for (int axis = 0; axis < std::ssize(strides); ++axis) {
    if (strides[axis] == 0) continue;
    const auto* shorter = std::ranges::find_if(axes, [&](int64_t other) {
      return IsLonger(strides[axis], strides[other]);
    });
    axes.insert(shorter, axis);
  }
  return axes;
}

int ContiguousAxis(const Shape& strides) {
  const auto* found = std::find(strides.begin(), strides.end(), 1);
  return found == strides.end() ? kNone : found - strides.begin();
}

// Each answer holds for any value of a stride with symbols, as that is never
// taken for a short one.
Transfer ChooseTransfer(const Shape& strides, const Dims& tile, int lane_axis) {
  const int64_t lane_stride = TypicalStride(strides[lane_axis]);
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
    if (tile[axis] == 1 || !LiesBetweenLanes(strides[axis], lane_stride))
      continue;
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

#include "backend/plan/schedule/spread_rows.h"

#include <algorithm>

#include "backend/plan/cost/flop_weights.h"

namespace yolk::plan {
namespace {

// Shorter rows do not repay a call for each strip, or storing each row's result
// by itself.
constexpr int64_t kMinRowBytes = 4 << 10;

// Whether the kernel only waits for rows that it has to itself, which it reads
// in place and does little to.
bool StreamsRows(const Kernel& kernel, int64_t rows, const Plan& plan) {
  const int axis = kernel.strip_axis;
  const bool writes_much =
      plan.buffers[kernel.store().buffer].bytes() > plan.target.cpu.l2_bytes;
  const double points = kernel.Volume(kernel.all_axes());
  return kernel.extents[axis] == rows && axis != kernel.choice_axis &&
         !writes_much &&
         kernel.Volume(kernel.accesses[kernel.LargestAccess()].axes()) ==
             points &&
         std::ranges::none_of(kernel.accesses, &Access::indexed) &&
         std::ranges::none_of(kernel.exprs, [&](const Expr& expr) {
           return expr.kind == Expr::kApply && IsCall(expr.function) &&
                  expr.axes != Only(axis);
         });
}

}  // namespace

bool GainsFromSpreadRows(const Group& group, const Plan& plan) {
  const Cpu& cpu = plan.target.cpu;
  const Kernel& first = group.kernels[0];
  // With enough strips, none lacks more than one row.
  if (cpu.unaided != Unaided::kStreams || first.fold == kNone ||
      group.units < kSpreadRows * kSpreadRows * plan.target.threads) {
    return false;
  }
  // The tiles of a lone fold along rows do as well.
  if (group.kernels.size() == 1 && !first.IsReduced(first.strip_axis))
    return false;
  const Access& rows = first.accesses[first.LargestAccess()];
  const Buffer& array = plan.buffers[rows.buffer];
  return GoesThroughInOrder(plan, first, rows, first.strip_axis) &&
         array.bytes() > cpu.l3_bytes / 8 &&
         array.bytes() >= kMinRowBytes * group.units &&
         std::ranges::all_of(group.kernels, [&](const Kernel& kernel) {
           return StreamsRows(kernel, group.units, plan);
         });
}

}  // namespace yolk::plan

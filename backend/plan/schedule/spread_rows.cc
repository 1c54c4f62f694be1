#include "backend/plan/schedule/spread_rows.h"

#include <algorithm>
#include <cstdint>

#include "backend/plan/cost/flop_weights.h"

namespace yolk::plan {
namespace {

constexpr int64_t kMinParts = 4;
// A shorter row does not repay storing its result by itself.
constexpr int64_t kMinRowBytes = 2 << 10;
// Several kernels also pay a call for each strip, which is too large for L1.
constexpr int64_t kMinStripRowBytes = 4 << 10;

// Turns `axis` into a place within a part and, after it, the part.
void SplitAxis(Kernel& kernel, int axis, int64_t parts) {
  const int64_t rows = kernel.extents[axis] /= parts;
  const auto insert = [&](Dims& dims, int64_t value) {
    dims.insert(dims.begin() + axis + 1, value);
  };
  insert(kernel.extents, parts);
  for (Access& access : kernel.accesses)
    insert(access.strides, access.strides[axis] * rows);
  kernel.num_free += axis < kernel.num_free ? 1 : 0;
  if (kernel.strip_axis == axis) kernel.short_strip_extent = rows;
  kernel.InferAxes();

  Schedule& schedule = kernel.schedule;
  Nest& nest = schedule.nest;
  nest.tile[axis] = 1;
  insert(nest.tile, parts);
  for (int* later : {&nest.lane_axis, &schedule.fold_lane_axis})
    *later += *later >= axis ? 1 : 0;
  for (Loop& loop : nest.loops) {
    if (loop.axis == axis) loop.step = 1;
    loop.axis += loop.axis > axis ? 1 : 0;
  }
  const int depth =
      kernel.IsReduced(axis) ? schedule.fold_depth : schedule.fold_depth++;
  nest.loops.insert(nest.loops.begin() + depth, {axis + 1, parts});
}

// Whether the kernel only waits for its `rows`: it uses each element once, does
// little to it, and stores little.
bool OnlyReads(const Kernel& kernel, int64_t rows, const Plan& plan) {
  const int axis = kernel.strip_axis;
  const auto calls_along_row = [&](const Expr& expr) {
    return expr.kind == Expr::kApply && IsCall(expr.function) &&
           Has(expr.axes, axis) && expr.axes != Only(axis);
  };
  return kernel.extents[axis] == rows && axis != kernel.choice_axis &&
         kernel.accesses[kernel.LargestAccess()].axes() == kernel.all_axes() &&
         plan.buffers[kernel.store().buffer].bytes() <=
             plan.target.cpu.l2_bytes &&
         std::ranges::none_of(kernel.accesses, &Access::indexed) &&
         std::ranges::none_of(kernel.exprs, calls_along_row);
}

}  // namespace

void SpreadRows(Kernel& kernel) {
  const Schedule& schedule = kernel.schedule;
  if (kernel.fold == kNone || kernel.rank() != 2 ||
      kernel.choice_axis != kNone || schedule.streams ||
      std::ranges::any_of(kernel.accesses, &Access::indexed)) {
    return;
  }
  const int along = schedule.fold_lane_axis;
  const int axis = 1 - along;
  const Dims& strides = kernel.accesses[kernel.LargestAccess()].strides;
  const int64_t rows = kernel.extents[axis];
  const int64_t row_bytes =
      kernel.extents[along] * ir::SizeOf(kernel.exprs[kernel.term()].dtype);
  const bool even_strips =
      kernel.strip_axis == kNone ||
      (kernel.strip_axis == axis && kernel.short_strip_extent == rows);
  if (strides[axis] != kernel.extents[along] || row_bytes < kMinRowBytes ||
      !even_strips) {
    return;
  }
  for (int64_t parts = schedule.nest.tile[axis]; parts >= kMinParts; --parts) {
    if (rows % parts == 0) return SplitAxis(kernel, axis, parts);
  }
}

bool GainsFromSpreadRows(const Group& group, const Plan& plan) {
  const Cpu& cpu = plan.target.cpu;
  const Kernel& first = group.kernels[0];
  // With enough strips, none lacks more than one row.
  if (cpu.unaided != Unaided::kStreams || first.fold == kNone ||
      group.units < kSpreadRows * kSpreadRows * plan.target.threads) {
    return false;
  }
  const Access& rows = first.accesses[first.LargestAccess()];
  const int64_t bytes = plan.buffers[rows.buffer].bytes();
  return GoesThroughInOrder(plan, first, rows, first.strip_axis) &&
         bytes >= kMinStripRowBytes * group.units &&
         std::ranges::all_of(group.kernels,
                             [&](const Kernel& kernel) {
                               return OnlyReads(kernel, group.units, plan);
                             }) &&
         bytes > cpu.l3_bytes / 8;
}

}  // namespace yolk::plan

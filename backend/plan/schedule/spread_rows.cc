#include "backend/plan/schedule/spread_rows.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace yolk::plan {
namespace {

constexpr int64_t kMinParts = 4;
// A shorter row does not repay storing its result by itself.
constexpr int64_t kMinRowBytes = 2 << 10;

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
  if (kernel.strip_axis == axis) kernel.last_strip_extent = rows;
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
      (kernel.strip_axis == axis && kernel.last_strip_extent == rows);
  if (strides[axis] != kernel.extents[along] || row_bytes < kMinRowBytes ||
      !even_strips) {
    return;
  }
  for (int64_t parts = schedule.nest.tile[axis]; parts >= kMinParts; --parts) {
    if (rows % parts == 0) return SplitAxis(kernel, axis, parts);
  }
}

}  // namespace yolk::plan

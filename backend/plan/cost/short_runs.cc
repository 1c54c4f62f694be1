#include "backend/plan/cost/short_runs.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <ranges>

#include "absl/types/span.h"

namespace yolk::plan {
namespace {

// These were measured on an AMD Zen 4, on products along each axis of arrays
// with four.
constexpr double kLongRunBytes = 1024;
constexpr double kMaxLoadedRows = 40;
constexpr double kMaxStoredRows = 64;
// Rows that are a multiple of a page apart compete for the same sets.
constexpr int64_t kPageBytes = 4096;
constexpr double kMaxAliasedRows = 16;
constexpr double kCyclesPerLine = 28;
constexpr double kMaxCyclesPerRun = 110;
constexpr double kCyclesPerLoneMiss = 10;
// From L2, only such rows are slow. These two were measured on Zen 5.
constexpr double kMaxAliasedRowsInL2 = 32;
constexpr double kCyclesPerRunInL2 = 6;

// What the loops touch of an access before any of its runs is continued.
struct Burst {
  double rows = 1;
  int64_t run = 1;         // In elements.
  int64_t row_stride = 0;  // The least, or zero if there is one row.
};

// `loops` go from the outermost to the tile.
Burst FindBurst(const Kernel& kernel, const Shape& strides,
                absl::Span<const Loop> loops, Dims covered) {
  const Dims axes = OutermostFirst(strides);
  Burst burst;
  for (int depth = std::ssize(loops) - 1; depth >= 0; --depth) {
    burst = {};
    int open_axis = kNone;  // The one that continues the run.
    for (const int64_t axis : std::views::reverse(axes)) {
      const int64_t stride = std::abs(TypicalStride(strides[axis]));
      if (open_axis == kNone && burst.rows == 1 && stride == burst.run) {
        burst.run *= covered[axis];
        if (covered[axis] < kernel.length(axis)) open_axis = axis;
      } else if (covered[axis] > 1) {
        burst.rows *= covered[axis];
        if (burst.row_stride == 0) burst.row_stride = stride;
      }
    }
    const int axis = loops[depth].axis;
    int64_t reach = kernel.length(axis);
    for (const Loop& outer : loops.first(depth)) {
      if (outer.axis == axis) reach = std::min(reach, outer.step);
    }
    if (axis == open_axis && reach > covered[axis]) break;
    covered[axis] = reach;
  }
  return burst;
}

double WaitFor(const Burst& burst, double elements, int size, double max_rows,
               const Cpu& cpu) {
  const bool aliased = burst.row_stride * size % kPageBytes == 0;
  const double run_bytes = 1.0 * burst.run * size;
  if (run_bytes >= kLongRunBytes || burst.rows <= max_rows) return 0;
  const double runs = elements / burst.run;
  const double lines = run_bytes / kCacheLineBytes;
  const bool lines_last =
      burst.rows * (aliased ? kPageBytes : kCacheLineBytes) < cpu.l2_bytes;
  return runs * std::clamp(lines * kCyclesPerLine,
                           lines_last ? 0 : kCyclesPerLoneMiss,
                           kMaxCyclesPerRun);
}

// The pack that a load is read for, or null.
const Pack* FindPack(const Kernel& kernel, const Schedule& schedule, int load) {
  for (const Pack& pack : schedule.packs) {
    if (kernel.exprs[load].in_fold && load <= pack.expr &&
        (kernel.exprs[load].axes & ~kernel.exprs[pack.expr].axes) == 0) {
      return &pack;
    }
  }
  return nullptr;
}

}  // namespace

double ShortRunCycles(const Kernel& kernel, const Schedule& schedule,
                      const Cpu& cpu) {
  const Nest& nest = schedule.nest;
  const auto bytes = [&](AxisSet axes, ir::DType dtype) {
    return kernel.Volume(axes) * ir::SizeOf(dtype);
  };
  double cycles = 0;
  if (bytes(kernel.free_axes(), kernel.dtype()) > cpu.l2_bytes) {
    cycles += WaitFor(
        FindBurst(kernel, kernel.store().strides, nest.loops, nest.tile),
        kernel.Volume(kernel.free_axes()), ir::SizeOf(kernel.dtype()),
        kMaxStoredRows, cpu);
  }
  for (int i = 0; i <= kernel.result(); ++i) {
    const Expr& load = kernel.exprs[i];
    if (load.kind != Expr::kLoad || load.counts || !load.operands.empty() ||
        bytes(load.axes, load.dtype) <= cpu.l1_bytes ||
        schedule.FetchesFromAfar(load.access)) {
      continue;
    }
    auto loops = nest.loops;
    const Pack* pack = FindPack(kernel, schedule, i);
    if (pack == nullptr && load.in_fold && schedule.PacksTwins()) continue;
    if (pack != nullptr) {
      if (!pack->nest.prefetches.empty()) continue;
      loops.resize(pack->depth);
      loops.insert(loops.end(), pack->nest.loops.begin(),
                   pack->nest.loops.end());
    }
    const int size = ir::SizeOf(load.dtype);
    const Burst burst = FindBurst(kernel, kernel.accesses[load.access].strides,
                                  loops, pack ? pack->nest.tile : nest.tile);
    const bool aliased = burst.row_stride * size % kPageBytes == 0;
    const double elements = kernel.Volume(load.axes);
    if (elements * size > cpu.l2_bytes) {
      cycles += WaitFor(burst, elements, size,
                        aliased ? kMaxAliasedRows : kMaxLoadedRows, cpu);
    } else if (aliased && burst.rows > kMaxAliasedRowsInL2) {
      cycles += elements / burst.run * kCyclesPerRunInL2;
    }
  }
  return cycles;
}

}  // namespace yolk::plan

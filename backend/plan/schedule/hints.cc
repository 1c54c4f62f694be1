#include "backend/plan/schedule/hints.h"

#include <algorithm>
#include <vector>

#include "ir/axes.h"

namespace yolk::plan {
namespace {

// The first access of `kernel` to `buffer`, or kNone.
int FindAccess(const Kernel& kernel, BufferId buffer) {
  for (size_t i = 0; i < kernel.accesses.size(); ++i) {
    if (kernel.accesses[i].buffer == buffer) return i;
  }
  return kNone;
}

// What it takes to hide memory's latency.
constexpr int64_t kLeadBytes = 2 << 10;
// A prefetcher needs longer rows in a strip, where it starts anew for each
// kernel.
constexpr int64_t kLongRowBytes = 4 << 10;
constexpr int64_t kLongStripRowBytes = 8 << 10;
constexpr size_t kMaxReadAheads = 3;
// What is fetched ahead may fill these shares of L2: a strip, or a chunk.
constexpr double kStripShareOfL2 = 1.0 / 3;
constexpr double kChunkShareOfL2 = 1.0 / 6;
constexpr double kMinChunks = 4;
// A lone kernel fetches ahead once a call's data fills this share of L3.
constexpr double kFetchingShareOfL3 = 0.25;
// The shares of L3 from which stores go past the caches: that of the result,
// and that of the call's data, if the result is a large or a small part of it.
constexpr double kStreamedResultShare = 1.0 / 8;
constexpr double kCrowdedShare = 2.0 / 3;
constexpr double kBusyShare = 0.5;
// A kernel that stores a smaller share of a result leaves it to the caches.
constexpr double kMinStreamedCoverage = 1.0 / 8;

bool IsFar(const Plan& plan, const Access& access) {
  const Buffer& buffer = plan.buffers[access.buffer];
  return !buffer.per_strip && !access.indexed() &&
         buffer.bytes() > plan.target.cpu.l2_bytes;
}

int ElementBytes(const Plan& plan, const Access& access) {
  return ir::SizeOf(plan.buffers[access.buffer].dtype);
}

void AddReadAhead(Kernel& kernel, int access, double start, double bytes) {
  auto& read_aheads = kernel.schedule.read_aheads;
  if (read_aheads.size() == kMaxReadAheads) return;
  read_aheads.push_back({access, static_cast<int64_t>(start),
                         bytes / kernel.Volume(kernel.all_axes())});
}

// Whether a fold reads several rows of the access side by side, which are long
// enough to be left to the hardware. It cannot keep up with loads that each
// take a whole cache line.
bool ReadsLongRows(const Plan& plan, const Kernel& kernel, const Access& access,
                   int64_t row_bytes) {
  if (kernel.fold == kNone || kernel.schedule.product ||
      plan.target.cpu.vector_bytes >= kCacheLineBytes) {
    return false;
  }
  const int inner = ContiguousAxis(access.strides);
  return inner != kNone && kernel.Volume(access.axes() & ~Only(inner)) > 1 &&
         kernel.length(inner) * ElementBytes(plan, access) >= row_bytes;
}

// The kernels that read a strip fetch the next one between them, so that memory
// is not idle once the first has brought it in.
void FetchNextStrip(const Plan& plan, const Access& first, Step& step) {
  const int64_t bytes =
      first.strip_stride.typical() * ElementBytes(plan, first);
  if (bytes <= 0 || bytes > kStripShareOfL2 * plan.target.cpu.l2_bytes) return;
  absl::InlinedVector<Kernel*, 4> readers;
  double cycles = 0;
  for (Kernel& kernel : step.kernels) {
    const int access = FindAccess(kernel, first.buffer);
    if (access == kNone || !kernel.generated() ||
        ReadsLongRows(plan, kernel, kernel.accesses[access],
                      kLongStripRowBytes)) {
      continue;
    }
    readers.push_back(&kernel);
    cycles += kernel.schedule.cycles;
  }
  double start = bytes;
  for (Kernel* kernel : readers) {
    const double share = bytes * kernel->schedule.cycles / cycles;
    AddReadAhead(*kernel, FindAccess(*kernel, first.buffer), start, share);
    start += share;
  }
}

void FetchNextStrips(const Plan& plan, Step& step) {
  absl::InlinedVector<BufferId, 8> seen;
  for (const Kernel& kernel : step.kernels) {
    for (const Access& access : kernel.accesses) {
      if (!IsFar(plan, access) ||
          std::count(seen.begin(), seen.end(), access.buffer) != 0) {
        continue;
      }
      seen.push_back(access.buffer);
      if (!kernel.IsStore(access)) FetchNextStrip(plan, access, step);
    }
  }
}

// A kernel goes through an access in consecutive chunks, and in any order
// within one. Returns their size in elements.
double ChunkOf(const Kernel& kernel, const Access& access) {
  Dims extents = ir::TypicalLengths(kernel.extents);
  const Dims strides = TypicalStrides(access.strides);
  double chunk = kernel.Volume(AxesOf(access.strides));
  for (const Loop& loop : kernel.schedule.nest.loops) {
    int64_t& extent = extents[loop.axis];
    if (loop.step >= extent) continue;
    if (1.0 * strides[loop.axis] * extent != chunk) break;
    extent = loop.step;
    chunk = strides[loop.axis] * extent;
  }
  return chunk;
}

void FetchNextChunks(const Plan& plan, Kernel& kernel) {
  for (const Expr& expr : kernel.exprs) {
    if (expr.kind != Expr::kLoad) continue;
    const Access& access = kernel.accesses[expr.access];
    if (!IsFar(plan, access) ||
        ReadsLongRows(plan, kernel, access, kLongRowBytes) ||
        kernel.schedule.FetchesFromAfar(expr.access)) {
      continue;
    }
    const int size = ir::SizeOf(expr.dtype);
    const double chunk_bytes = ChunkOf(kernel, access) * size;
    const double bytes = kernel.Volume(expr.axes) * size;
    if (chunk_bytes <= std::min(bytes / kMinChunks,
                                kChunkShareOfL2 * plan.target.cpu.l2_bytes)) {
      AddReadAhead(kernel, expr.access, chunk_bytes + kLeadBytes, bytes);
    }
  }
}

// A map that goes block by block fetches the next block during this one.
void FetchNextBlocks(const Plan& plan, Kernel& kernel) {
  Schedule& schedule = kernel.schedule;
  const absl::Span<const Loop> loops = schedule.nest.loops;
  if (kernel.fold != kNone || std::ssize(loops) <= kernel.rank() ||
      !schedule.read_aheads.empty()) {
    return;
  }
  const Loop* next = nullptr;
  for (const Loop& loop : loops.first(kernel.rank())) {
    if (loop.step < kernel.length(loop.axis)) next = &loop;
  }
  if (next == nullptr) return;
  for (int i = schedule.streams ? 1 : 0; i < std::ssize(kernel.accesses); ++i) {
    const Access& access = kernel.accesses[i];
    if (IsFar(plan, access) && access.axes() == kernel.store().axes()) {
      schedule.nest.prefetches.push_back(
          {i, next->step * access.strides[next->axis]});
    }
  }
}

void FetchNextRows(const Plan& plan, Kernel& kernel) {
  const auto fetch = [&](int number, int index) {
    const Access& access = kernel.accesses[number];
    const Expr& indices = kernel.exprs[index];
    if (plan.buffers[access.buffer].bytes() <= plan.target.cpu.l2_bytes ||
        indices.kind != Expr::kLoad || indices.counts ||
        !indices.operands.empty() || indices.axes == 0 ||
        Has(indices.axes, kernel.schedule.fold_lane_axis)) {
      return;
    }
    const double row_bytes = kernel.Volume(access.axes() & ~indices.axes) *
                             ElementBytes(plan, access);
    if (row_bytes > kLongRowBytes) return;
    const Shape& strides = kernel.accesses[indices.access].strides;
    kernel.schedule.row_fetches.push_back(
        {number, indices.access,
         static_cast<int>(OutermostFirst(strides).back()),
         CeilDiv(kLeadBytes,
                 std::max<int64_t>(row_bytes, 2 * kCacheLineBytes))});
  };
  if (kernel.store_index != kNone) return fetch(0, kernel.store_index);
  for (const Expr& expr : kernel.exprs) {
    if (expr.kind == Expr::kLoad && !expr.operands.empty() &&
        expr.in_fold == (kernel.fold != kNone)) {
      fetch(expr.access, expr.operands[0]);
    }
  }
}

// Whether the kernel stores each result once, in aligned vectors, and finishes
// a line before it has started many others.
bool StoresWholeLines(const Kernel& kernel, int element_bytes) {
  const Schedule& schedule = kernel.schedule;
  const Nest& nest = schedule.nest;
  const Access& store = kernel.store();
  const int inner = ContiguousAxis(store.strides);
  const Dims strides = TypicalStrides(store.strides);
  if (inner == kNone || kernel.triangle || schedule.fold_depth == 0 ||
      schedule.lanes * element_bytes < 16 ||
      (kernel.strip_axis != kNone && kernel.IsReduced(kernel.strip_axis))) {
    return false;
  }
  for (int depth = 0; depth < schedule.fold_depth; ++depth) {
    if (kernel.IsReduced(nest.loops[depth].axis)) return false;
  }

  // A tile stores runs of this many elements, which `along` continues.
  int along = inner;
  int64_t run = nest.tile[inner];
  while (nest.tile[along] == kernel.extents[along] && !kernel.IsOpen(along)) {
    const int outer = ir::IndexOf(strides, run);
    if (outer == kNone || outer == along || store.strides[outer] != run) break;
    along = outer;
    run *= nest.tile[outer];
  }
  const bool sequential =
      nest.loops[schedule.fold_depth - 1].axis == along && !schedule.product;
  const int64_t unit =
      sequential ? schedule.lanes : kCacheLineBytes / element_bytes;
  const bool interleaved =
      ChooseTransfer(store.strides, nest.tile, nest.lane_axis) ==
      Transfer::kInterleaved;
  if (run % unit != 0 || !IsMultiple(store.strip_stride, unit) ||
      !IsMultiple(store.offset, unit))
    return false;
  for (int axis = 0; axis < kernel.rank(); ++axis) {
    const Extent stride = store.strides[axis];
    if (SurelyAtMost(stride, interleaved ? strides[nest.lane_axis] : 1))
      continue;
    if (!IsMultiple(stride, SurelyLess(stride, run) ? schedule.lanes : unit))
      return false;
  }
  return true;
}

// A wide stencil has more accesses than there are registers. Small kernels keep
// their own addresses, since then more of them have the same code.
void ShareAddresses(Kernel& kernel) {
  constexpr size_t kAddressRegisters = 7;
  constexpr double kMinPoints = 4096;
  std::vector<Access>& accesses = kernel.accesses;
  if (accesses.size() <= kAddressRegisters || !kernel.generated() ||
      kernel.Volume(kernel.all_axes()) < kMinPoints) {
    return;
  }
  for (auto access = accesses.begin(); access != accesses.end(); ++access) {
    const auto leader =
        std::find_if(accesses.begin(), access, [&](const Access& other) {
          return other.buffer == access->buffer &&
                 other.strides == access->strides &&
                 other.strip_stride == access->strip_stride &&
                 other.task_stride == access->task_stride;
        });
    if (leader != access) access->follows = leader - accesses.begin();
  }
}

// Other cores, and the caller's other arrays, take their share of L3. Where it
// may still hold everything, it is quicker than memory for a large part.
bool IsWorthStreaming(const Buffer& result, double footprint, const Cpu& cpu) {
  if (result.bytes() < kStreamedResultShare * cpu.l3_bytes) return false;
  return footprint > kCrowdedShare * cpu.l3_bytes ||
         (footprint > kBusyShare * cpu.l3_bytes &&
          result.bytes() / cpu.memory_bytes_per_cycle <
              footprint / cpu.l3_bytes_per_cycle);
}

// Sends the step's large results past the caches.
void StreamResults(const Plan& plan, double footprint, Step& step) {
  for (auto kernel = step.kernels.begin(); kernel != step.kernels.end();
       ++kernel) {
    const BufferId id = kernel->store().buffer;
    const Buffer& buffer = plan.buffers[id];
    const bool covers_most =
        step.strips * kernel->Volume(kernel->free_axes()) >=
        kMinStreamedCoverage * ir::TypicalLength(buffer.elements);
    // A temporary is soon read again, and may be the one that it replaces.
    if (!kernel->generated() || kernel->ordered_axes != 0 ||
        buffer.overwritten || buffer.space != kYolkOutput || !covers_most ||
        !IsWorthStreaming(buffer, footprint, plan.target.cpu)) {
      continue;
    }
    const bool reread = std::any_of(
        kernel + 1, step.kernels.end(),
        [&](const Kernel& later) { return FindAccess(later, id) != kNone; });
    kernel->schedule.streams =
        !reread && StoresWholeLines(*kernel, ir::SizeOf(buffer.dtype));
  }
}

}  // namespace

void AddMemoryHints(Plan& plan) {
  for (Step& step : plan.steps)
    std::ranges::for_each(step.kernels, ShareAddresses);
  const Cpu& cpu = plan.target.cpu;
  const double footprint = plan.Footprint();
  if (footprint <= cpu.l2_bytes) return;
  for (Step& step : plan.steps) {
    if (cpu.streams_stores) StreamResults(plan, footprint, step);
    if (step.kernels.size() > 1) {
      FetchNextStrips(plan, step);
    } else if (step.kernels[0].generated() &&
               footprint > kFetchingShareOfL3 * cpu.l3_bytes) {
      Kernel& kernel = step.kernels[0];
      FetchNextChunks(plan, kernel);
      FetchNextBlocks(plan, kernel);
    }
    for (Kernel& kernel : step.kernels) {
      if (kernel.generated()) FetchNextRows(plan, kernel);
    }
  }
}

}  // namespace yolk::plan

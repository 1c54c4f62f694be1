#include "backend/plan/schedule/steps.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "backend/plan/cost/flop_weights.h"
#include "backend/plan/schedule/grouping.h"
#include "backend/plan/schedule/split_fold.h"

namespace yolk::plan {
namespace {

// A task takes at least this many times as long as it does to start one.
constexpr double kMinTaskLength = 5;
// A strip has enough rows for a fold along them to reuse what they share, for a
// fold down them to repay updating its results, and for a product to repay
// packing.
constexpr int64_t kMinSharingRows = 4;
constexpr int64_t kMinFoldedRows = 8;
constexpr int64_t kMinProductRows = 96;
// A factor that does not stay in L2 from strip to strip is dearer to pack. It
// takes more rows, even if those then go through L3, unless that is slow.
constexpr int64_t kMinRowsOfLargeProduct = 384;
constexpr double kFastL3BytesPerCycle = 16;
constexpr double kLargeFactorShareOfL2 = 1.0 / 8;
// A strip aims to fill this share of L1. It takes more rows where a kernel
// needs them, up to this share of L2.
constexpr double kStripShareOfL1 = 1.0 / 3;
constexpr double kMaxStripShareOfL2 = 0.25;
// The strips of all the kernels of a step fill at most this share of L2.
constexpr double kMaxStepShareOfL2 = 0.5;
// Rounding a strip up to whole cache lines is cheap if it has this many.
constexpr int64_t kManyLines = 8;
// With this many strips for each task, it hardly matters if one has one more.
constexpr int64_t kManyStrips = 8;

constexpr int kSeveral = -2;

// For each buffer, the one group that touches it, or kSeveral.
std::vector<int> FindOwners(const std::vector<Group>& groups,
                            const Plan& plan) {
  std::vector<int> owners(plan.buffers.size(), kNone);
  for (int id = 0; id < std::ssize(groups); ++id) {
    for (const Kernel& kernel : groups[id].kernels) {
      for (const Access& access : kernel.accesses) {
        int& owner = owners[access.buffer];
        owner = owner == kNone || owner == id ? id : kSeveral;
      }
    }
  }
  return owners;
}

// Whether `axis` is one of the two that a triangle lies in.
bool CutsTriangle(const Kernel& kernel, int axis) {
  return kernel.triangle && (axis == kernel.triangle->row_axis ||
                             axis == kernel.triangle->column_axis);
}

// How many steps along a product's strip axis repay packing the other factor.
// Each step may bring many rows, if that factor also lacks other free axes.
int64_t StepsToRepayPacking(const Kernel& kernel, const Cpu& cpu) {
  AxisSet factor_axes = 0;
  for (const Expr& expr : kernel.exprs) {
    if (expr.in_fold && !Has(expr.axes, kernel.strip_axis))
      factor_axes |= expr.axes;
  }
  const double bytes = kernel.Volume(factor_axes) * ir::SizeOf(kernel.dtype());
  const bool large = bytes >= kLargeFactorShareOfL2 * cpu.l2_bytes &&
                     cpu.l3_bytes_per_cycle >= kFastL3BytesPerCycle;
  const AxisSet row_axes =
      kernel.free_axes() & ~Only(kernel.strip_axis) & ~factor_axes;
  return CeilDiv(large ? kMinRowsOfLargeProduct : kMinProductRows,
                 kernel.Volume(row_axes));
}

// The rows that a kernel needs in a strip to run well, where L2 has `room` for
// so many.
int64_t LeastRows(const Kernel& kernel, int64_t room, const Cpu& cpu) {
  const int axis = kernel.strip_axis;
  if (kernel.routine_call) return kYolkFourierLanes;
  if (CutsProduct(kernel, axis)) return StepsToRepayPacking(kernel, cpu);
  if (kernel.IsReduced(axis)) return std::min(room, kMinFoldedRows);
  const bool shares = std::ranges::any_of(kernel.exprs, [&](const Expr& expr) {
    return expr.in_fold && expr.axes != 0 && !Has(expr.axes, axis);
  });
  return shares || kernel.scans() ? std::min(room, kMinSharingRows) : 1;
}

// The free axes that every large access varies along. Tasks that share out any
// other would each go through the whole of some large array.
AxisSet AxesOfAllLargeAccesses(const Kernel& kernel) {
  const double largest =
      kernel.Volume(kernel.accesses[kernel.LargestAccess()].axes());
  AxisSet axes = kernel.free_axes();
  for (const Access& access : kernel.accesses) {
    if (2 * kernel.Volume(access.axes()) >= largest) axes &= access.axes();
  }
  return axes;
}

// The axes that tasks might share out, with the best first. Some come twice.
Dims RankTaskAxes(const Kernel& kernel) {
  const Access& largest = kernel.accesses[kernel.LargestAccess()];
  Dims axes = largest.indexed() ? Dims() : OutermostFirst(largest.strides);
  for (int axis = 0; axis < kernel.rank(); ++axis) axes.push_back(axis);
  if (kernel.fold == kNone || kernel.IsReduced(axes.front())) return axes;
  const AxisSet preferred = AxesOfAllLargeAccesses(kernel);
  const auto first = std::ranges::find_if(
      axes, [&](int64_t axis) { return Has(preferred, axis); });
  if (first != axes.end()) std::rotate(axes.begin(), first, first + 1);
  return axes;
}

// What each of so many strips along `axis` is a multiple of: a cache line where
// tasks would otherwise share lines, or where that is cheap.
int64_t GranuleOfStrips(const Kernel& kernel, int axis, int64_t strips) {
  const int64_t share = CeilDiv(kernel.length(axis), strips);
  const int64_t line = kCacheLineBytes / ir::SizeOf(kernel.dtype());
  const bool contiguous =
      std::ranges::any_of(kernel.accesses, [&](const Access& access) {
        return std::abs(TypicalStride(access.strides[axis])) == 1;
      });
  const bool rounds =
      CutsTriangle(kernel, axis) || contiguous || share >= kManyLines * line;
  return rounds ? line : 1;
}

// The typical extent of each of those strips.
int64_t EvenStrip(const Kernel& kernel, int axis, int64_t strips) {
  const int64_t length = kernel.length(axis);
  return std::min(length, RoundUp(CeilDiv(length, strips),
                                  GranuleOfStrips(kernel, axis, strips)));
}

// Requires a multiple of the step's units.
Extent PartInStrip(Extent whole, const Step& step) {
  return *ir::ExactQuotient(whole, step.units) * step.units_per_strip;
}

// Turns each group into a step, and those that finish its split folds.
class StepFormer {
 public:
  StepFormer(Plan& plan, std::vector<int> owners)
      : plan_(plan), cpu_(plan.target.cpu), owners_(std::move(owners)) {}

  void Add(Group group, int id) {
    Step step;
    step.tasks = CountTasks(group);
    const int64_t strip = group.kernels.size() > 1
                              ? CachedStrip(group, step.tasks)
                              : ShareAlone(group, step);
    step.strips = CeilDiv(ir::TypicalLength(group.units), strip);
    step.units = group.units;
    step.units_per_strip =
        step.share ? step.share->granule * Extent(step.share->symbol) : strip;
    step.tasks = std::min<int64_t>(step.tasks, step.strips);

    std::vector<Kernel> finishers;
    for (Kernel& kernel : group.kernels) {
      if (kernel.strip_axis == kNone) continue;
      if (kernel.IsReduced(kernel.strip_axis)) {
        finishers.push_back(SplitFold(kernel, step.tasks, plan_));
      } else if (group.kernels.size() > 1) {
        for (const Access& store : kernel.stores()) {
          if (owners_[store.buffer] == id) ShrinkToStrips(kernel, store, step);
        }
      }
      CutIntoStrips(kernel, step);
    }
    step.kernels = std::move(group.kernels);
    plan_.steps.push_back(std::move(step));
    for (Kernel& finisher : finishers)
      Add({.kernels = {std::move(finisher)}}, kNone);
  }

 private:
  // From a rough count of cycles, since the kernels have no schedules yet.
  int CountTasks(const Group& group) const {
    if (plan_.target.threads == 1) return 1;
    double cycles = 0;
    for (const Kernel& kernel : group.kernels) {
      const auto vectors = [&](AxisSet axes, ir::DType dtype) {
        return kernel.Volume(axes) * ir::SizeOf(dtype) / cpu_.vector_bytes;
      };
      for (const Expr& expr : kernel.exprs) {
        if (expr.kind == Expr::kLoad) cycles += vectors(expr.axes, expr.dtype);
        if (expr.kind == Expr::kApply) {
          cycles += vectors(expr.axes, expr.dtype) *
                    Weight(expr.function, expr.dtype, 4) / 2;
        }
      }
      if (kernel.routine_call && kernel.CanGoByStrips())
        cycles += kernel.length(0) * kernel.routine_call->schedule.cycles;
      cycles += 2 * vectors(kernel.free_axes(), kernel.dtype());
    }
    return std::clamp<double>(cycles / (kMinTaskLength * cpu_.dispatch_cycles),
                              1, plan_.target.threads);
  }

  // A kernel that is alone has strips only to share them among tasks. Chooses
  // their axis, and returns their typical extent.
  int64_t ShareAlone(Group& group, Step& step) const {
    Kernel& kernel = group.kernels[0];
    const int axis = kernel.strip_axis = ChooseTaskAxis(kernel, step.tasks);
    group.units = axis == kNone ? 1 : kernel.extents[axis];
    step.from_both_ends = CutsTriangle(kernel, axis);
    // A library is called once for each step along its batch axis.
    if (axis == kNone ||
        (kernel.library_call && axis == kernel.library_call->batch_axis))
      return 1;
    const int64_t strips = (step.from_both_ends ? 2 : 1) * step.tasks;
    const int64_t strip = EvenStrip(kernel, axis, strips);
    if (!group.units.is_constant()) {
      const int64_t granule = GranuleOfStrips(kernel, axis, strips);
      step.share = {{.id = kNone,
                     .least = 1,
                     .typical = CeilDiv(strip, granule),
                     .name = "share"},
                    granule};
    }
    return strip;
  }

  // May be kNone.
  int ChooseTaskAxis(const Kernel& kernel, int tasks) const {
    if (const auto& call = kernel.library_call) {
      if (call->batch_axis != kNone) return call->batch_axis;
      return tasks > 1 ? call->m_axis : kNone;
    }
    if (tasks == 1) {
      // A fold down the rows of a large array is split even for one task. Its
      // partial results then lie as the array does, and may be wider.
      const bool folds_rows = kernel.strip_axis != kNone &&
                              kernel.IsReduced(kernel.strip_axis) &&
                              kernel.Volume(kernel.free_axes()) > 1;
      return folds_rows ? kernel.strip_axis : kNone;
    }
    const bool may_split_fold = HasFewResults(kernel, plan_.target.threads);
    if (kernel.triangle && kernel.num_free == 2) {
      if (kernel.rank() == 3 && may_split_fold) return kernel.num_free;
      return kernel.triangle->upper ? kernel.triangle->column_axis
                                    : kernel.triangle->row_axis;
    }

    // The first axis that divides about evenly, or else the evenest.
    int best = kNone;
    double least_share = 1;
    for (const int64_t axis : RankTaskAxes(kernel)) {
      if (Has(kernel.ordered_axes, axis) || axis == kernel.choice_axis ||
          (kernel.IsReduced(axis) && !may_split_fold) ||
          (kernel.triangle && axis >= kernel.triangle->row_axis)) {
        continue;
      }
      const double share =
          1.0 * EvenStrip(kernel, axis, tasks) / kernel.length(axis);
      if (share * tasks <= kMaxImbalance) return axis;
      if (share < least_share) best = axis;
      least_share = std::min(least_share, share);
    }
    return best;
  }

  // The units in a strip of several kernels: about as many as fill a third of
  // L1, but enough for each kernel to run well.
  int64_t CachedStrip(const Group& group, int tasks) const {
    const int64_t units = ir::TypicalLength(group.units);
    double unit_bytes = 1;
    int64_t least = 1;
    for (const Kernel& kernel : group.kernels) {
      const int64_t rows_per_unit =
          CeilDiv(kernel.length(kernel.strip_axis), units);
      const Buffer& largest =
          plan_.buffers[kernel.accesses[kernel.LargestAccess()].buffer];
      const double bytes = std::max(1.0, 1.0 * largest.bytes() / units);
      unit_bytes = std::max(unit_bytes, bytes);
      const int64_t room =
          std::bit_floor<uint64_t>(kMaxStripShareOfL2 * cpu_.l2_bytes / bytes);
      least = std::max(least,
                       CeilDiv(LeastRows(kernel, room, cpu_), rows_per_unit));
    }
    const int64_t fitting = std::min(
        std::bit_ceil<uint64_t>(kStripShareOfL1 * cpu_.l1_bytes / unit_bytes),
        std::bit_floor<uint64_t>(kMaxStepShareOfL2 * cpu_.l2_bytes /
                                 (unit_bytes * group.kernels.size())));
    const int64_t strip = std::max(least, fitting);
    const int64_t strips = CeilDiv(units, strip);
    if (strips >= kManyStrips * tasks) return strip;
    return CeilDiv(units, RoundUp(strips, tasks));
  }

  // A temporary that never leaves its step needs room for one strip per task.
  void ShrinkToStrips(const Kernel& writer, const Access& store,
                      const Step& step) {
    Buffer& buffer = plan_.buffers[store.buffer];
    if (buffer.space != kYolkArena || buffer.per_strip ||
        !GoesThroughInOrder(plan_, writer, store, writer.strip_axis)) {
      return;
    }
    buffer.per_strip = true;
    buffer.elements =
        step.tasks * PadToLines(PartInStrip(buffer.elements, step));
  }

  // Leaves the kernel with the extent of one strip.
  void CutIntoStrips(Kernel& kernel, const Step& step) const {
    const int axis = kernel.strip_axis;
    const Extent rows = PartInStrip(kernel.extents[axis], step);
    kernel.all_strips_extent = std::exchange(kernel.extents[axis], rows);
    for (Access& access : kernel.accesses) {
      const Buffer& buffer = plan_.buffers[access.buffer];
      if (buffer.per_strip) {
        access.task_stride = *ir::ExactQuotient(buffer.elements, step.tasks);
      } else {
        access.strip_stride = access.strides[axis] * rows;
      }
    }
  }

  Plan& plan_;
  const Cpu& cpu_;
  const std::vector<int> owners_;
};

}  // namespace

void FormSteps(std::vector<Kernel> kernels, Plan& plan) {
  std::vector<Group> groups = GroupKernels(std::move(kernels), plan);
  StepFormer former(plan, FindOwners(groups, plan));
  plan.steps.reserve(groups.size());
  for (int id = 0; id < std::ssize(groups); ++id)
    former.Add(std::move(groups[id]), id);
}

}  // namespace yolk::plan

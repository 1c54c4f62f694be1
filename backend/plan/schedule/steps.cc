#include "backend/plan/schedule/steps.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <utility>

#include "backend/plan/cost/cycles.h"
#include "backend/plan/schedule/product_schedule.h"
#include "backend/plan/schedule/split_fold.h"

namespace yolk::plan {
namespace {

// How many of the latest groups a kernel may join.
constexpr int kWindow = 4;
constexpr size_t kMaxGroupSize = 16;
// A task takes at least this many times as long as it does to start one.
constexpr double kMinTaskLength = 5;
// A strip has enough rows to fill a tile, and for a product to repay packing.
constexpr int64_t kMinRows = 4;
constexpr int64_t kMinProductRows = 96;

// Kernels that will share a step. Each has chosen its swept axis.
struct Group {
  std::vector<Kernel> kernels;
  // The most strips that divide every swept axis evenly. Zero if the group is
  // one kernel that nothing may join.
  int64_t units = 0;
};

class StepFormer {
 public:
  explicit StepFormer(Plan& plan)
      : plan_(plan),
        cpu_(plan.target.cpu),
        writer_(plan.buffers.size(), kNone) {}

  void Add(Kernel kernel) {
    const int count = order_.size();
    int position = count - 1;
    const int oldest = std::max(0, count - kWindow);
    for (; position >= oldest; --position) {
      const int id = order_[position];
      if (TryToJoin(id, kernel)) return;
      if (Reads(kernel, id)) break;
    }
    // What the last group does not feed goes before it, and leaves it open.
    const bool hoist =
        count > 0 && position < count - 1 && groups_[order_.back()].units != 0;
    const int id = groups_.size();
    groups_.emplace_back();
    order_.insert(order_.end() - (hoist ? 1 : 0), id);
    const int axis = Outermost(kernel.accesses[kernel.LargestAccess()]);
    const bool open = axis != kNone && IsLarge(LargestBuffer(kernel)) &&
                      CanSweep(kernel, axis);
    groups_[id].units = open ? kernel.extents[axis] : 0;
    Append(id, std::move(kernel), open ? axis : kNone);
  }

  void Finish() {
    readers_.assign(plan_.buffers.size(), kNone);
    for (const int id : order_) {
      for (const Kernel& kernel : groups_[id].kernels) NoteReads(kernel, id);
    }
    plan_.steps.reserve(order_.size());
    for (const int id : order_) AddSteps(id);
  }

 private:
  static constexpr int kSeveral = -2;

  const Buffer& BufferOf(const Access& access) const {
    return plan_.buffers[access.buffer];
  }
  const Buffer& LargestBuffer(const Kernel& kernel) const {
    return BufferOf(kernel.accesses[kernel.LargestAccess()]);
  }
  bool IsLarge(const Buffer& buffer) const {
    return buffer.bytes() > cpu_.l2_bytes / 2;
  }

  static int Outermost(const Access& access) {
    const auto& strides = access.strides;
    const auto largest = std::max_element(strides.begin(), strides.end());
    return *largest == 0 ? kNone : largest - strides.begin();
  }

  // Whether strips along `axis` are consecutive pieces of the buffer.
  bool Streams(const Kernel& kernel, const Access& access, int axis) const {
    return access.strides[axis] * kernel.extents[axis] ==
           BufferOf(access).elements;
  }

  bool Reads(const Kernel& kernel, int id) const {
    return std::any_of(
        kernel.accesses.begin(), kernel.accesses.end(),
        [&](const Access& access) { return writer_[access.buffer] == id; });
  }

  // Whether each task can afford its own copy of the fold's results. This never
  // holds for the kernel that adds those copies up, so splitting ends.
  bool HasFewResults(const Kernel& kernel) const {
    // Any other way to share a triangle packs its factors several times.
    const int ratio = kernel.triangle ? 2 : 8;
    const Access& largest = kernel.accesses[kernel.LargestAccess()];
    return ratio * kernel.Volume(kernel.free_axes()) * plan_.target.threads <=
           kernel.Volume(AxesOf(largest.strides));
  }

  // Whether `axis` is one of the two that a triangle lies in.
  static bool CutsTriangle(const Kernel& kernel, int axis) {
    return kernel.triangle && (axis == kernel.triangle->row_axis ||
                               axis == kernel.triangle->column_axis);
  }

  // Whether strips along `axis` would make a product pack a factor again.
  static bool CutsProduct(const Kernel& kernel, int axis) {
    return !kernel.IsReduced(axis) && RowAxisOfProduct(kernel, axis) != kNone;
  }

  // Whether short strips along `axis` leave the kernel about as fast.
  bool CanSweep(const Kernel& kernel, int axis) const {
    if (kernel.library_call || kernel.triangle) return false;
    if (kernel.IsReduced(axis) && !HasFewResults(kernel)) return false;
    const bool product = CutsProduct(kernel, axis);
    if (product && LargestBuffer(kernel).bytes() < cpu_.l3_bytes / 4) {
      return false;
    }
    return std::all_of(
        kernel.accesses.begin(), kernel.accesses.end(),
        [&](const Access& access) {
          return !IsLarge(BufferOf(access)) || Streams(kernel, access, axis) ||
                 (product && access.strides[axis] == 0 &&
                  8 * BufferOf(access).bytes() < LargestBuffer(kernel).bytes());
        });
  }

  bool GroupStreams(const Group& group, BufferId buffer) const {
    for (const Kernel& kernel : group.kernels) {
      for (const Access& access : kernel.accesses) {
        if (access.buffer == buffer) {
          return Streams(kernel, access, kernel.swept_axis);
        }
      }
    }
    return false;
  }

  bool TryToJoin(int id, Kernel& kernel) {
    Group& group = groups_[id];
    if (group.units == 0 || group.kernels.size() >= kMaxGroupSize) return false;
    const Access* shared = nullptr;
    for (const Access& access : kernel.accesses) {
      const Buffer& buffer = BufferOf(access);
      if ((IsLarge(buffer) || writer_[access.buffer] == id) &&
          (shared == nullptr || buffer.bytes() > BufferOf(*shared).bytes()) &&
          GroupStreams(group, access.buffer)) {
        shared = &access;
      }
    }
    if (shared == nullptr) return false;
    const int axis = Outermost(*shared);
    if (axis == kNone || !CanSweep(kernel, axis)) return false;
    const bool large = IsLarge(BufferOf(*shared));
    if (!large && (kernel.IsReduced(axis) || CutsProduct(kernel, axis))) {
      return false;
    }
    // Taking turns on two large arrays saves nothing, and upsets the
    // prefetchers.
    if (!large && kernel.fold != kNone && IsLarge(LargestBuffer(kernel)))
      return false;
    // A strip may read only what the same strip wrote.
    for (const Access& access : kernel.accesses) {
      if (writer_[access.buffer] == id &&
          !(Streams(kernel, access, axis) &&
            GroupStreams(group, access.buffer))) {
        return false;
      }
    }
    const int64_t units = std::gcd(group.units, kernel.extents[axis]);
    if (units < 2 || !SharesEvenly(units)) return false;
    group.units = units;
    Append(id, std::move(kernel), axis);
    return true;
  }

  bool SharesEvenly(int64_t units) const {
    return RoundUp(units, plan_.target.threads) <= 1.15 * units;
  }

  void Append(int id, Kernel kernel, int axis) {
    kernel.swept_axis = axis;
    writer_[kernel.store().buffer] = id;
    groups_[id].kernels.push_back(std::move(kernel));
  }

  void NoteReads(const Kernel& kernel, int id) {
    for (size_t i = 1; i < kernel.accesses.size(); ++i) {
      int& reader = readers_[kernel.accesses[i].buffer];
      reader = reader == kNone || reader == id ? id : kSeveral;
    }
  }

  int CountTasks(const Group& group) const {
    if (plan_.target.threads == 1) return 1;
    double cycles = 0;
    for (const Kernel& kernel : group.kernels) {
      for (const Expr& expr : kernel.exprs) {
        const double vectors = kernel.Volume(expr.axes) *
                               ir::SizeOf(expr.dtype) / cpu_.vector_bytes;
        if (expr.kind == Expr::kLoad) cycles += vectors;
        if (expr.kind == Expr::kApply) {
          cycles += vectors * Weight(expr.function, expr.dtype, 4) / 2;
        }
      }
      cycles += 2.0 * BufferOf(kernel.store()).bytes() / cpu_.vector_bytes;
    }
    return std::clamp<double>(cycles / (kMinTaskLength * cpu_.dispatch_cycles),
                              1, plan_.target.threads);
  }

  // The axis to share a lone kernel along, or kNone.
  int ChooseTaskAxis(const Kernel& kernel, int tasks) const {
    if (const auto& call = kernel.library_call) {
      if (call->batch_axis != kNone) return call->batch_axis;
      return tasks > 1 ? call->m_axis : kNone;
    }
    Dims axes = OutermostFirst(kernel.accesses[kernel.LargestAccess()].strides);
    if (tasks == 1) {
      // Its own buffer lets a fold keep partial results in their best form.
      const bool reshapes = kernel.swept_axis != kNone &&
                            kernel.IsReduced(kernel.swept_axis) &&
                            kernel.Volume(kernel.free_axes()) > 1;
      return reshapes ? kernel.swept_axis : kNone;
    }
    if (kernel.triangle && kernel.num_free == 2) {
      if (kernel.rank() == 3 && HasFewResults(kernel)) return kernel.num_free;
      return kernel.triangle->upper ? kernel.triangle->column_axis
                                    : kernel.triangle->row_axis;
    }
    for (int axis = 0; axis < kernel.rank(); ++axis) axes.push_back(axis);
    int best = kNone;
    double least_share = 1;
    for (const int64_t axis : axes) {
      if (kernel.IsReduced(axis) && !HasFewResults(kernel)) continue;
      if (kernel.triangle && axis >= kernel.triangle->row_axis) continue;
      const int64_t extent = kernel.extents[axis];
      const double share = 1.0 * EvenStrip(kernel, axis, tasks) / extent;
      if (share * tasks <= 1.15) return axis;
      if (share < least_share) best = axis;
      least_share = std::min(least_share, share);
    }
    return best;
  }

  // A share of `axis` that, where it can, keeps to whole tiles and lines.
  int64_t EvenStrip(const Kernel& kernel, int axis, int64_t strips) const {
    const int64_t share = CeilDiv(kernel.extents[axis], strips);
    const int64_t line = kCacheLineBytes / ir::SizeOf(kernel.exprs[0].dtype);
    const bool contiguous = std::any_of(
        kernel.accesses.begin(), kernel.accesses.end(),
        [&](const Access& access) { return access.strides[axis] == 1; });
    const bool rounds =
        CutsTriangle(kernel, axis) || contiguous || share >= 8 * line;
    return std::min(kernel.extents[axis],
                    rounds ? RoundUp(share, line) : share);
  }

  // The units in a strip of a group of several kernels.
  int64_t CachedStrip(const Group& group, int tasks) const {
    double unit_bytes = 0;
    int64_t least = 1;
    for (const Kernel& kernel : group.kernels) {
      const int axis = kernel.swept_axis;
      const int64_t rows = kernel.extents[axis] / group.units;
      const double bytes = 1.0 * LargestBuffer(kernel).bytes() / group.units;
      unit_bytes = std::max(unit_bytes, bytes);
      if (CutsProduct(kernel, axis)) {
        least = std::max(least, CeilDiv(kMinProductRows, rows));
      } else if (bytes * kMinRows <= cpu_.l2_bytes / 4.0) {
        least = std::max(least, CeilDiv(kMinRows, rows));
      }
    }
    const int64_t fitting =
        std::bit_ceil<uint64_t>(cpu_.l1_bytes / 3.0 / unit_bytes);
    const int64_t strip = std::max(least, fitting);
    // Every task gets as many strips as the others, or very many.
    const int64_t strips = CeilDiv(group.units, strip);
    if (strips >= 8 * tasks) return strip;
    return CeilDiv(group.units, RoundUp(strips, tasks));
  }

  void AddSteps(int id) {
    Group& group = groups_[id];
    Step step;
    step.tasks = CountTasks(group);
    int64_t strip = 1;
    if (group.kernels.size() > 1) {
      strip = CachedStrip(group, step.tasks);
    } else {
      Kernel& kernel = group.kernels[0];
      const int axis = kernel.swept_axis = ChooseTaskAxis(kernel, step.tasks);
      group.units = axis == kNone ? 1 : kernel.extents[axis];
      step.from_both_ends = CutsTriangle(kernel, axis);
      const bool batch =
          kernel.library_call && axis == kernel.library_call->batch_axis;
      if (axis != kNone && !batch) {
        strip =
            EvenStrip(kernel, axis, (step.from_both_ends ? 2 : 1) * step.tasks);
      }
    }
    step.strips = CeilDiv(group.units, strip);
    step.tasks = std::min<int64_t>(step.tasks, step.strips);

    std::vector<Kernel> finishers;
    for (Kernel& kernel : group.kernels) {
      if (kernel.swept_axis == kNone) continue;
      if (kernel.IsReduced(kernel.swept_axis)) {
        finishers.push_back(SplitFold(kernel, step.tasks, plan_));
      }
      CutIntoStrips(kernel, id, strip, step);
    }
    step.kernels = std::move(group.kernels);
    plan_.steps.push_back(std::move(step));
    for (Kernel& finisher : finishers) {
      groups_.emplace_back().kernels.push_back(std::move(finisher));
      AddSteps(groups_.size() - 1);
    }
  }

  void CutIntoStrips(Kernel& kernel, int id, int64_t strip, const Step& step) {
    const int64_t units = groups_[id].units;
    int64_t& extent = kernel.extents[kernel.swept_axis];
    const int64_t rows = extent / units * strip;
    kernel.last_strip_extent = extent - (step.strips - 1) * rows;
    extent = rows;

    const BufferId stored = kernel.store().buffer;
    Buffer& buffer = plan_.buffers[stored];
    if (buffer.space == Buffer::kArena &&
        !kernel.IsReduced(kernel.swept_axis) && readers_[stored] == id) {
      buffer.per_strip = true;
      buffer.elements =
          step.tasks * PadToLines(buffer.elements / units * strip);
    }
    for (Access& access : kernel.accesses) {
      if (BufferOf(access).per_strip) {
        access.task_stride = BufferOf(access).elements / step.tasks;
      } else {
        access.strip_stride = access.strides[kernel.swept_axis] * rows;
      }
    }
  }

  Plan& plan_;
  const Cpu& cpu_;
  std::vector<Group> groups_;
  std::vector<int> order_;    // Of groups.
  std::vector<int> writer_;   // By buffer: a group, or kNone.
  std::vector<int> readers_;  // By buffer: a group, kNone or kSeveral.
};

}  // namespace

void FormSteps(std::vector<Kernel> kernels, Plan& plan) {
  StepFormer former(plan);
  for (Kernel& kernel : kernels) former.Add(std::move(kernel));
  former.Finish();
}

}  // namespace yolk::plan

#include "backend/plan/cost/cost.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "backend/plan/cost/cycles.h"
#include "backend/plan/cost/flop_weights.h"
#include "backend/plan/lower/library.h"
#include "backend/plan/schedule/routines.h"
#include "ir/axes.h"
#include "ir/view.h"

namespace yolk::plan {
namespace {

constexpr double kCyclesPerCall = 30;
constexpr double kCyclesPerKernel = 25;
// A line is read before it is written, and written back later, unless it is
// stored past the caches.
constexpr double kWriteFactor = 1.3;
constexpr double kStreamedWriteFactor = 0.8;
// Blocks of short runs defeat the prefetchers.
constexpr double kTransposeFactor = 1.25;
// What each further thread adds, as a share of the first.
constexpr double kArithmeticScaling = 0.9;
constexpr double kMemoryScaling = 0.85;
// Of the lesser of arithmetic and memory traffic, the share that is not hidden.
constexpr double kExposedShare = 0.25;
// For operations that are priced alone: a product's time over that of its
// multiply-adds, and what a transposition that is fused adds for each byte.
constexpr double kProductOverhead = 1.1;
constexpr double kCyclesPerReorderedByte = 0.002;

// Arithmetic and memory traffic overlap, but not perfectly.
double Overlap(double a, double b) {
  return std::max(a, b) + kExposedShare * std::min(a, b);
}

double Speedup(double tasks, double scaling) {
  return 1 + scaling * (tasks - 1);
}

// A kernel's work over its whole step, in full strips.
double StripsOfWork(const Step& step, const Kernel& kernel) {
  if (kernel.strip_axis == kNone) return 1;
  return 1.0 * ir::TypicalLength(step.units) /
         ir::TypicalLength(step.units_per_strip);
}

// The share of its points that a kernel computes.
double Coverage(const Kernel& kernel) {
  if (!kernel.triangle) return 1;
  const Dims& tile = kernel.schedule.nest.tile;
  const auto [upper, row, column] = *kernel.triangle;
  const double order = std::max(kernel.length(row), kernel.length(column));
  return std::min(1.0, 0.5 + 0.5 * (tile[row] + tile[column]) / order);
}

double StripBytes(const Plan& plan, const Kernel& kernel,
                  const Access& access) {
  const Buffer& buffer = plan.buffers[access.buffer];
  if (kernel.routine_call && kernel.CanGoByStrips())
    return 1.0 * kernel.length(0) * TypicalStride(access.strides[0]) *
           ir::SizeOf(buffer.dtype);
  if (kernel.routine_call || buffer.space == kYolkPositions)
    return buffer.bytes();
  // Elements that are apart bring the rest of their lines with them.
  const int size = ir::SizeOf(buffer.dtype);
  int64_t spacing = kCacheLineBytes / size;
  for (const Extent stride : access.strides) {
    if (stride != 0)
      spacing = std::min(spacing, std::abs(TypicalStride(stride)));
  }
  return std::min<double>(kernel.Volume(access.axes()) * size * spacing,
                          buffer.bytes());
}

// Of one strip, if memory kept up.
double ComputeCycles(const Kernel& kernel, const Target& target) {
  if (kernel.routine_call)
    return kernel.length(0) * kernel.routine_call->schedule.cycles;
  return kernel.library_call ? LibraryCycles(kernel, target)
                             : kernel.schedule.cycles;
}

bool IsTransposing(const Kernel& kernel) {
  return kernel.fold == kNone &&
         std::cmp_greater(kernel.schedule.nest.loops.size(), kernel.rank());
}

// Calls are assumed to follow each other, so what one goes through is in
// whichever cache can hold it all.
class StepTimer {
 public:
  explicit StepTimer(const Plan& plan)
      : plan_(plan),
        cpu_(plan.target.cpu),
        footprint_(plan.Footprint()),
        last_touch_(plan.buffers.size()) {}

  // Takes the steps in order.
  double Cycles(const Step& step) {
    double strip_footprint = 0;
    for (const Kernel& kernel : step.kernels) {
      strip_footprint +=
          StripBytes(plan_, kernel, kernel.accesses[kernel.LargestAccess()]);
    }
    const double near_rate = BytesPerCycle(strip_footprint, cpu_);
    const double busiest = CeilDiv(step.strips, step.tasks);
    const double tasks = step.strips / busiest;

    double cycles = step.tasks > 1 ? cpu_.dispatch_cycles : 0;
    for (const Kernel& kernel : step.kernels) {
      const double work = StripsOfWork(step, kernel) * Coverage(kernel);
      const double compute = work * ComputeCycles(kernel, plan_.target);
      const double memory = MemoryCycles(step, kernel, work, near_rate);
      cycles += busiest * kCyclesPerKernel +
                Overlap(compute / Speedup(tasks, kArithmeticScaling),
                        memory / Speedup(tasks, kMemoryScaling));
    }
    return cycles;
  }

 private:
  struct Touch {
    const Step* step = nullptr;
    double traffic = 0;  // The value of traffic_ just before.
  };

  // Reading one small slice of a large input does not bring the next one in.
  Touch& LastTouch(const Access& access, double bytes) {
    const Buffer& buffer = plan_.buffers[access.buffer];
    Touch& whole = last_touch_[access.buffer];
    if (buffer.space != kYolkInput || buffer.bytes() <= cpu_.l2_bytes ||
        2 * bytes > buffer.bytes()) {
      return whole;
    }
    // Slices that start within a slice's size of each other count as one.
    const double start =
        1.0 * access.offset.typical() * ir::SizeOf(buffer.dtype);
    const auto place = static_cast<int64_t>(start / std::max(bytes, 1.0));
    return slice_touches_.try_emplace({access.buffer, place}, whole)
        .first->second;
  }

  double MemoryCycles(const Step& step, const Kernel& kernel, double work,
                      double near_rate) {
    double kernel_bytes = 0;
    for (const Access& access : kernel.accesses) {
      kernel_bytes += FarBytes(kernel, access, work);
    }
    double cycles = 0;
    for (const Access& access : kernel.accesses) {
      Touch& last = LastTouch(access, FarBytes(kernel, access, work));
      double access_cycles;
      if (plan_.buffers[access.buffer].per_strip || last.step == &step) {
        access_cycles = work * StripBytes(plan_, kernel, access) / near_rate;
      } else {
        // It comes from the cache that holds all traffic since its last use.
        const double since = last.step == nullptr
                                 ? footprint_
                                 : traffic_ - last.traffic + kernel_bytes / 2;
        access_cycles = FarBytes(kernel, access, work) /
                        BytesPerCycle(std::min(since, footprint_), cpu_);
      }
      if (kernel.IsStore(access)) {
        access_cycles *=
            kernel.schedule.streams ? kStreamedWriteFactor : kWriteFactor;
      }
      cycles += access_cycles;
      last = {&step, traffic_};
    }
    traffic_ += kernel_bytes;
    return IsTransposing(kernel) ? kTransposeFactor * cycles : cycles;
  }

  double FarBytes(const Kernel& kernel, const Access& access,
                  double work) const {
    return StripBytes(plan_, kernel, access) *
           (kernel.strip_axis != kNone && Has(access.axes(), kernel.strip_axis)
                ? work
                : 1);
  }

  const Plan& plan_;
  const Cpu& cpu_;
  const double footprint_;
  std::vector<Touch> last_touch_;
  absl::flat_hash_map<std::pair<BufferId, int64_t>, Touch> slice_touches_;
  double traffic_ = 0;
};

double Flops(const Kernel& kernel) {
  double flops =
      kernel.routine_call
          ? kernel.length(0) * kernel.routine_call->routine.operations
          : 0;
  for (const Expr& expr : kernel.exprs) {
    if (expr.kind == Expr::kApply || expr.kind == Expr::kScan)
      flops += kernel.Volume(expr.axes);
    if (expr.kind == Expr::kFold) flops += kernel.Volume(kernel.all_axes());
  }
  return flops;
}

// What an operation adds to a program, whatever its neighbours.
struct WorkGuesser {
  struct Work {
    double operations = 0;  // In multiply-adds of one lane.
    double bytes = 0;
  };

  // Its operands are likely to be fused, or to be read in any case.
  Work operator()(const ir::form::Map& map) const {
    return {result.elements() * Weight(map.function, result.dtype, lanes),
            1.0 * result.bytes()};
  }
  Work operator()(const ir::form::Fold& fold) const {
    double terms = operands.size() == 2 ? kProductOverhead : 1;
    for (const Extent extent : fold.extents) terms *= ir::TypicalLength(extent);
    return {terms, AllBytes()};
  }
  Work operator()(const ir::form::Scan&) const {
    return {2.0 * lanes * result.elements(), AllBytes()};
  }
  // About half of all joins are fused.
  Work operator()(const ir::form::Pieces&) const {
    return {0, result.bytes() / 2.0};
  }
  Work operator()(const ir::form::Overwrite&) const {
    return {0, 2.0 * operands[1]->bytes()};
  }
  Work operator()(const ir::form::IndexedRead&) const {
    return {2.0 * lanes * operands[1]->elements(), 2.0 * result.bytes()};
  }
  Work operator()(const ir::form::IndexedWrite&) const {
    return {4.0 * lanes * operands[1]->elements(), 3.0 * operands[2]->bytes()};
  }
  Work operator()(const ir::form::Routine& routine) const {
    return {lanes * cpu.multiply_adds_per_cycle *
                ScheduleRoutine(routine, {cpu}).cycles,
            AllBytes()};
  }
  Work operator()(const ir::form::Composite&) const {
    return {AllBytes() / 4, AllBytes()};
  }
  Work operator()(const ir::form::Source&) const { return {}; }
  Work operator()(const ir::form::Movement&) const { return {}; }

  double AllBytes() const {
    double bytes = result.bytes();
    for (const ir::Type* operand : operands) bytes += operand->bytes();
    return bytes;
  }

  ir::OperandTypes operands;
  const ir::Type& result;
  int lanes;
  const Cpu& cpu;
};

}  // namespace

std::vector<double> PredictSteps(const Plan& plan) {
  StepTimer timer(plan);
  std::vector<double> seconds;
  seconds.reserve(plan.steps.size());
  for (const Step& step : plan.steps) {
    seconds.push_back(timer.Cycles(step) / plan.target.cpu.cycles_per_second);
  }
  return seconds;
}

Cost Predict(const Plan& plan) {
  const std::vector<double> seconds = PredictSteps(plan);
  Cost cost{
      .seconds =
          std::accumulate(seconds.begin(), seconds.end(),
                          kCyclesPerCall / plan.target.cpu.cycles_per_second),
      .temporary_bytes = plan.arena_bytes,
      .peak_bytes = static_cast<int64_t>(std::min(plan.Footprint(), 0x1p62))};
  for (const Step& step : plan.steps) {
    for (const Kernel& kernel : step.kernels) {
      const double work = StripsOfWork(step, kernel) * Coverage(kernel);
      cost.flops += work * Flops(kernel);
      for (const Access& access : kernel.accesses) {
        cost.bytes += work * StripBytes(plan, kernel, access);
      }
    }
  }
  return cost;
}

double EstimateSeconds(const ir::Op& op,
                       absl::Span<const ir::Type* const> operands,
                       const ir::Type& result, const Target& target) {
  if (operands.empty()) return 0;
  const Cpu& cpu = target.cpu;
  const int lanes = cpu.vector_bytes / std::max(4, ir::SizeOf(result.dtype));
  const double rate = lanes * cpu.multiply_adds_per_cycle;
  const ir::Form form = ir::FormOf(op, operands);
  if (const auto* movement = std::get_if<ir::form::Movement>(&form)) {
    const bool reorders =
        !ir::IsSorted(OutermostFirst(ir::Coalesce(movement->view).strides));
    // A slice lies as far away as the whole, which its users cannot know.
    const double whole = operands[0]->bytes() + 1;
    const double part = std::min(whole, result.bytes() + 1.0);
    const double further =
        part / BytesPerCycle(whole, cpu) - part / BytesPerCycle(part, cpu);
    return (1 + further +
            (reorders ? kCyclesPerReorderedByte * result.bytes() : 0)) /
           cpu.cycles_per_second;
  }
  const auto [operations, bytes] =
      std::visit(WorkGuesser{operands, result, lanes, cpu}, form);
  const double compute = operations / rate;
  const double cycles = Overlap(compute, bytes / BytesPerCycle(bytes + 1, cpu));
  const double shared = cpu.dispatch_cycles +
                        cycles / Speedup(target.threads, kArithmeticScaling);
  return (kCyclesPerKernel + std::min(cycles, shared)) / cpu.cycles_per_second;
}

}  // namespace yolk::plan

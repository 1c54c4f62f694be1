#include "backend/plan/cost/cycles.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/plan/cost/flop_weights.h"
#include "backend/plan/cost/short_runs.h"
#include "ir/axes.h"

namespace yolk::plan {
namespace {

using ir::Function;

constexpr double kAddLatency = 4;
constexpr double kLoadsPerCycle = 2;
constexpr double kShufflesPerCycle = 1.5;
constexpr double kCyclesPerIteration = 0.25;
constexpr double kCyclesPerFold = 6;  // To start its loops and to drain them.
constexpr double kSharedDivisionWeight = 4;
// Shuffles share ports with arithmetic, but for this many a cycle.
constexpr double kSpareShufflesPerCycle = 0.5;
// The cycles of a load or a shuffle that fail to overlap with other work.
constexpr double kExposedCycles = 0.05;
// For each row of a transposed square, if that is more than its stages take.
constexpr double kShufflesPerRow = 1.5;
// Each later block of terms loads the results and stores them again.
constexpr double kStoresPerUpdate = 1.5;
// So many additions of a chain overlap with those of the next tile.
constexpr double kOverlappedAdditions = 4;
// An operand shares each cache with others, so it fits in this share of one.
constexpr double kOperandShareOfCache = 0.25;

// Counts the vector instructions in the tiles of one nest.
class Counter {
 public:
  Counter(const Kernel& kernel, const Schedule& schedule, const Cpu& cpu,
          const Dims& tile, int lane_axis, AxisSet domain)
      : kernel_(kernel),
        schedule_(schedule),
        cpu_(cpu),
        tile_(tile),
        lane_axis_(lane_axis),
        domain_(domain) {}

  // How often a vector that varies along `axes` is computed.
  double Times(AxisSet axes) const {
    double times = 1;
    for (int axis = 0; axis < kernel_.rank(); ++axis) {
      if (!Has(domain_, axis)) continue;
      const double step = !Has(axes, axis)     ? tile_[axis]
                          : axis == lane_axis_ ? schedule_.lanes
                                               : 1;
      times *= std::ceil(kernel_.length(axis) / step);
    }
    return times;
  }

  // Counts `root` and what it is made of, down to the fold and other packs.
  void AddExpr(int root, const Pack* filling = nullptr) {
    absl::InlinedVector<bool, 32> needed(root + 1, false);
    needed[root] = true;
    for (int i = root; i >= 0; --i) {
      const Expr& expr = kernel_.exprs[i];
      if (!needed[i] || expr.kind == Expr::kFold) continue;
      if (filling == nullptr && IsPacked(i)) {
        loads_ += Times(expr.axes);
      } else if (expr.kind == Expr::kLoad) {
        AddLoad(expr);
        for (const int index : expr.operands) needed[index] = true;
      } else if (expr.kind != Expr::kLiteral) {
        if (expr.kind != Expr::kChoice)
          AddArithmetic(Times(expr.axes) * WeightOf(expr));
        for (const int operand : expr.operands) needed[operand] = true;
      }
    }
  }

  void AddStore(const Shape& strides, double repeats = 1) {
    stores_ += Move(strides, repeats * Times(domain_));
  }
  void AddArithmetic(double count) { arithmetic_ += count; }
  void AddShuffles(double count) { shuffles_ += count; }

  double Cycles(double at_least = 0) const {
    const double rate = MultiplyAddsPerCycle();
    const double busiest =
        std::max({arithmetic_ / rate,
                  (arithmetic_ + shuffles_) / (rate + kSpareShufflesPerCycle),
                  shuffles_ / kShufflesPerCycle, loads_ / kLoadsPerCycle,
                  stores_, cache_cycles_, at_least});
    // Reading again from L2 takes the buffers that would be fetching from
    // further away.
    return busiest + kExposedCycles * (loads_ + shuffles_) +
           (reads_far_ ? std::min(cache_cycles_, busiest / 2) : 0) +
           kCyclesPerIteration * Times(0);
  }

 private:
  // Where a whole vector takes two turns in a multiplier, half of one takes
  // one.
  double MultiplyAddsPerCycle() const {
    const int bytes = schedule_.lanes * ir::SizeOf(kernel_.dtype());
    const bool short_vectors = ir::IsFloat(kernel_.dtype()) &&
                               cpu_.vector_bytes >= 32 &&
                               2 * bytes <= cpu_.vector_bytes;
    return short_vectors ? 2 : cpu_.multiply_adds_per_cycle;
  }

  double WeightOf(const Expr& expr) const {
    if (MayShareDivisor(kernel_, expr, cpu_) &&
        Times(kernel_.exprs[expr.operands[1]].axes) * (kVectorsPerDivisor - 1) <
            Times(expr.axes)) {
      return kSharedDivisionWeight;
    }
    return Weight(expr.function, expr.dtype, schedule_.lanes);
  }

  bool IsPacked(int expr) const {
    return std::any_of(schedule_.packs.begin(), schedule_.packs.end(),
                       [&](const Pack& pack) {
                         return pack.expr == expr || pack.twin == expr;
                       });
  }

  void AddLoad(const Expr& load) {
    const Shape& strides = kernel_.accesses[load.access].strides;
    const double times = Times(load.axes);
    if (load.counts) return AddArithmetic(times);
    const bool gathers =
        Has(kernel_.accesses[load.access].index_axes, lane_axis_);
    loads_ += gathers ? MoveLanes(times) : Move(strides, times);
    if (schedule_.product) return;
    // With no blocking, each further pass comes from the cache that fits it.
    const double footprint = kernel_.Volume(load.axes) * ir::SizeOf(load.dtype);
    reads_far_ |= footprint > kOperandShareOfCache * cpu_.l3_bytes;
    if (footprint <= kOperandShareOfCache * cpu_.l1_bytes) return;
    // As much again of the other operands goes through the cache meanwhile.
    const double passes = times / Times(load.axes, load.axes);
    cache_cycles_ +=
        (passes - 1) * footprint / BytesPerCycle(2 * footprint, cpu_);
  }

  double Times(AxisSet axes, AxisSet domain) const {
    return Counter(kernel_, schedule_, cpu_, tile_, lane_axis_, domain)
        .Times(axes);
  }

  // Counts the shuffles of moving `vectors`, and returns the memory operations.
  double Move(const Shape& strides, double vectors) {
    const int64_t spacing = TypicalStride(strides[lane_axis_]);
    const double lanes = std::min<int64_t>(schedule_.lanes, tile_[lane_axis_]);
    switch (ChooseTransfer(strides, tile_, lane_axis_)) {
      case Transfer::kBroadcast:
        return vectors;
      case Transfer::kContiguous:
        // An odd number of lanes takes a mask, or several pieces.
        return lanes == schedule_.lanes ? vectors : 2 * vectors;
      case Transfer::kReversed:
        shuffles_ += vectors;
        return vectors;
      case Transfer::kSpaced:
        shuffles_ += vectors * spacing;
        return vectors * spacing;
      case Transfer::kInterleaved:
        shuffles_ += vectors * (spacing - 1);
        return vectors;
      case Transfer::kTransposed: {
        const int64_t width = tile_[ContiguousAxis(strides)];
        const double rows = lanes * CeilDiv(width, schedule_.lanes) / width;
        const double stages = std::countr_zero<unsigned>(schedule_.lanes);
        shuffles_ += vectors * std::max(stages, kShufflesPerRow * rows);
        return vectors * rows;
      }
      case Transfer::kScattered:
        break;
    }
    return MoveLanes(vectors);
  }

  double MoveLanes(double vectors) {
    const double lanes = std::min<int64_t>(schedule_.lanes, tile_[lane_axis_]);
    shuffles_ += vectors * lanes;
    return vectors * lanes;
  }

  const Kernel& kernel_;
  const Schedule& schedule_;
  const Cpu& cpu_;
  const Dims& tile_;
  const int lane_axis_;
  const AxisSet domain_;
  double arithmetic_ = 0, shuffles_ = 0, loads_ = 0, stores_ = 0;
  double cache_cycles_ = 0;
  bool reads_far_ = false;
};

// How often the first `depth` loops repeat along `axes`.
double Repeats(const Kernel& kernel, const Nest& nest, int depth,
               AxisSet axes) {
  double repeats = 1;
  for (int i = depth - 1; i >= 0; --i) {
    const Loop& loop = nest.loops[i];
    if (!Has(axes, loop.axis)) continue;
    repeats *= CeilDiv(kernel.length(loop.axis), loop.step);
    axes &= ~Only(loop.axis);
  }
  return repeats;
}

double FoldCycles(const Kernel& kernel, const Schedule& schedule,
                  const Cpu& cpu) {
  const AxisSet all = kernel.all_axes();
  Counter body(kernel, schedule, cpu, schedule.nest.tile,
               schedule.fold_lane_axis, all);
  body.AddExpr(kernel.term());
  const double terms = body.Times(all);
  if (kernel.exprs[kernel.fold].function != Function::kAdd) {
    body.AddArithmetic(2 * terms);
  } else if (schedule.accumulator != kernel.exprs[kernel.term()].dtype) {
    body.AddArithmetic(4 * terms);
  } else if (!kernel.SumsProducts()) {
    body.AddArithmetic(terms);
  }
  const double steps = body.Times(all & ~kernel.free_axes()) / schedule.ways;
  const double tiles =
      Repeats(kernel, schedule.nest, schedule.fold_depth, kernel.free_axes());
  return body.Cycles(kAddLatency * (steps - kOverlappedAdditions * tiles));
}

double PackCycles(const Kernel& kernel, const Schedule& schedule,
                  const Pack& pack, const Cpu& cpu) {
  const Expr& expr = kernel.exprs[pack.expr];
  Counter fill(kernel, schedule, cpu, pack.nest.tile, pack.nest.lane_axis,
               expr.axes);
  fill.AddExpr(pack.expr, &pack);
  fill.AddStore(pack.tile_strides);
  const double bytes = kernel.Volume(expr.axes) * ir::SizeOf(expr.dtype);
  // Unless its source was fetched ahead, nothing hides the wait for it.
  const bool fetched =
      schedule.next_block_fetch &&
      schedule.next_block_fetch->depth == pack.depth &&
      AxesOf(kernel.accesses[schedule.next_block_fetch->access].strides) ==
          expr.axes;
  const double rate =
      BytesPerCycle(fetched ? cpu.l2_bytes : 2 * bytes, cpu) / 2;
  return Repeats(kernel, schedule.nest, pack.depth, ~expr.axes) *
         fill.Cycles(bytes / rate);
}

}  // namespace

double BytesPerCycle(double footprint, const Cpu& cpu) {
  // The share of accesses that miss a cache rises from none, when half of it is
  // used, to all at twice its size.
  const auto misses = [&](double size) {
    return std::clamp((4 - 2 * size / footprint) / 3, 0.0, 1.0);
  };
  constexpr double kL1 = 96, kL2 = 36;
  const double l3 = cpu.l3_bytes_per_cycle;
  return 1 / (1 / kL1 + misses(cpu.l1_bytes) * (1 / kL2 - 1 / kL1) +
              misses(cpu.l2_bytes) * (1 / l3 - 1 / kL2) +
              misses(cpu.l3_bytes) * (1 / cpu.memory_bytes_per_cycle - 1 / l3));
}

double CountCycles(const Kernel& kernel, const Schedule& schedule,
                   const Cpu& cpu) {
  const Nest& nest = schedule.nest;
  const AxisSet free = kernel.free_axes();
  Counter results(kernel, schedule, cpu, nest.tile, nest.lane_axis, free);
  results.AddExpr(kernel.result());
  double cycles = 0;
  if (kernel.fold == kNone) {
    results.AddStore(kernel.store().strides);
  } else {
    const double blocks = Repeats(kernel, nest, schedule.fold_depth, ~free);
    results.AddStore(kernel.store().strides,
                     1 + kStoresPerUpdate * (blocks - 1));
    if (schedule.fold_lane_axis != nest.lane_axis) {
      const double stages = std::countr_zero<unsigned>(schedule.lanes);
      const double merges =
          blocks * (kernel.Volume(free) + (stages - 1) * results.Times(free));
      results.AddShuffles(2 * merges);
      results.AddArithmetic(merges);
    }
    cycles = FoldCycles(kernel, schedule, cpu);
    cycles += ShortRunCycles(kernel, schedule, cpu);
    const bool loops =
        !std::equal(nest.tile.begin() + kernel.num_free, nest.tile.end(),
                    kernel.extents.begin() + kernel.num_free);
    if (loops) cycles += kCyclesPerFold * blocks * results.Times(0);
  }
  for (const Pack& pack : schedule.packs) {
    cycles += PackCycles(kernel, schedule, pack, cpu);
  }
  // Each step along an ordered axis waits for the one before.
  const bool waits = Has(kernel.ordered_axes, kernel.rank() - 1);
  return cycles + results.Cycles(waits ? kAddLatency * results.Times(free) : 0);
}

ProductShape ShapeOfProduct(const ir::form::Fold& fold, int rank) {
  ProductShape shape;
  for (int label = 0; label < std::ssize(fold.extents); ++label) {
    (label >= rank                          ? shape.k
     : !ir::Contains(fold.labels[0], label) ? shape.n
     : !ir::Contains(fold.labels[1], label) ? shape.m
                                            : shape.batch) *=
        ir::TypicalLength(fold.extents[label]);
  }
  return shape;
}

}  // namespace yolk::plan

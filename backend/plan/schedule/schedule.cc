#include "backend/plan/schedule/schedule.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>
#include <utility>
#include <vector>

#include "backend/plan/cost/cycles.h"
#include "backend/plan/cost/flop_weights.h"
#include "backend/plan/schedule/product_schedule.h"
#include "ir/axes.h"

namespace yolk::plan {
namespace {

// Bounds the instructions of a tile, and with them the time to compile it.
constexpr int kTileInstructions = 96;
// Each vector of a long function takes several registers.
constexpr int64_t kMaxCallVectors = 4;
// Enough independent additions to hide their latency.
constexpr int64_t kChains = 8;
// The most f32 terms that go through one f32 accumulator. A plain sum is held
// to the accuracy of pairwise summation, a sum of products to that of BLAS.
constexpr double kMaxF32Chain = 32;
constexpr double kMaxF32ProductChain = 512;
// Rows that a sum down columns reads side by side.
constexpr int64_t kStreams = 8;
// Rows this long come fastest to a tile that takes a few vectors of each.
constexpr int64_t kLongRowBytes = 4 << 10;
constexpr int64_t kVectorsPerStream = 4;
// The contiguous bytes that a transposition reads, and writes, in one block.
// It needs no blocks if both sides have such runs in common.
constexpr int64_t kRunBytes = 512;
// It stores to fewer rows at once if they compete for the same sets of a cache,
// and to half as many if they go to memory.
constexpr int64_t kMaxAliasedRows = 32;
// What a call counts for among a tile's instructions.
constexpr int kInstructionsPerCall = 8;
// The vectors in a tile of an elementwise kernel.
constexpr int64_t kMapVectors = 4;
// Even a long one has this many, so that their chains of operations overlap.
constexpr int kMinMapVectors = 2;
// A row of at most this many vectors is short, and one of at least this many
// tiles is worth unrolling.
constexpr int kShortRowVectors = 32;
constexpr int kMinUnrolledTiles = 16;

// Schedules a kernel whose tile has no packed operands.
class LoopScheduler {
 public:
  LoopScheduler(const Kernel& kernel, const Cpu& cpu)
      : kernel_(kernel), cpu_(cpu), largest_(kernel.LargestAccess()) {
    int instructions = 0;
    bool calls = false;
    // Floats set the number of lanes, and wider positions take two registers.
    int float_bytes = 0;
    for (const Expr& expr : kernel.exprs) {
      if (expr.in_fold != (kernel.fold != kNone)) continue;
      int& widest = ir::IsFloat(expr.dtype) ? float_bytes : element_bytes_;
      widest = std::max(widest, ir::SizeOf(expr.dtype));
      const bool call = expr.kind == Expr::kApply && IsCall(expr.function);
      instructions += call ? kInstructionsPerCall : 1;
      calls |= call;
    }
    if (float_bytes > 0) element_bytes_ = float_bytes;
    max_vectors_ = std::max(kernel.fold == kNone ? kMinMapVectors : 1,
                            kTileInstructions / instructions);
    if (calls) max_vectors_ = std::min(max_vectors_, kMaxCallVectors);
  }

  int native_lanes() const { return cpu_.vector_bytes / element_bytes_; }

  // The schedule whose vectors lie along `axis`, in the fold if there is one.
  // It has a tile, and only the loops that its cost depends on.
  Schedule Along(int axis) const {
    Schedule schedule;
    Nest& nest = schedule.nest;
    schedule.lanes = LanesFor(kernel_.WidestTile(axis), native_lanes());
    schedule.fold_lane_axis = axis;
    nest.lane_axis = kernel_.IsReduced(axis) ? kernel_.num_free - 1 : axis;
    nest.tile.assign(kernel_.rank(), 1);
    Widen(schedule, axis, schedule.lanes);
    if (kernel_.choice_axis != kNone) {
      Widen(schedule, kernel_.choice_axis, kMaxInterleave);
    }
    for (const Expr& expr : kernel_.exprs) {
      if (expr.kind == Expr::kLoad && expr.operands.empty() &&
          (expr.in_fold || !kernel_.IsReduced(axis))) {
        CoverLines(schedule, kernel_.accesses[expr.access]);
      }
    }
    if (!kernel_.IsReduced(axis)) CoverLines(schedule, kernel_.store());

    if (kernel_.fold == kNone) {
      if (Vectors(schedule) == 1)
        Unroll(schedule, axis,
               SharesDivisor(axis) ? kVectorsPerDivisor : kMapVectors);
      if (Vectors(schedule) == 1 && axis > 0)
        Unroll(schedule, axis - 1, kMapVectors);
      FinishLines(schedule);
      OrderMapLoops(nest);
      schedule.fold_depth = nest.loops.size();
    } else {
      TileFold(schedule);
      OrderFoldLoops(schedule);
      BoundChains(schedule);
      ChooseAccumulator(schedule);
    }
    return schedule;
  }

  // The same for a kernel with ordered axes. Along one of those there is only
  // one lane.
  Schedule InOrderAlong(int axis) const {
    Schedule schedule;
    Nest& nest = schedule.nest;
    const bool ordered = Has(kernel_.ordered_axes, axis);
    schedule.lanes =
        ordered ? 1 : LanesFor(kernel_.WidestTile(axis), native_lanes());
    nest.lane_axis = schedule.fold_lane_axis = axis;
    nest.tile.assign(kernel_.rank(), 1);
    Widen(schedule, axis, schedule.lanes);
    const int last = kernel_.rank() - 1;
    // A scan carries its results through a tile, but a scatter only through
    // memory.
    if (!Has(kernel_.ordered_axes, last)) {
      Unroll(schedule, last, kMapVectors);
    } else if (kernel_.scans()) {
      Widen(schedule, last, native_lanes());
    }
    for (int i = 0; i <= last; ++i) nest.loops.push_back({i, nest.tile[i]});
    schedule.fold_depth = nest.loops.size();
    return schedule;
  }

 private:
  bool SharesDivisor(int axis) const {
    return std::ranges::any_of(kernel_.exprs, [&](const Expr& expr) {
      return MayShareDivisor(kernel_, expr, cpu_) &&
             !Has(kernel_.exprs[expr.operands[1]].axes, axis);
    });
  }

  void Widen(Schedule& schedule, int axis, int64_t extent) const {
    int64_t& tile = schedule.nest.tile[axis];
    tile = std::max(tile, std::min(extent, kernel_.WidestTile(axis)));
  }

  // The vectors in the tile, counting only along `axes`.
  int64_t Vectors(const Schedule& schedule, AxisSet axes = ~AxisSet{0}) const {
    int64_t vectors = 1;
    for (int axis = 0; axis < kernel_.rank(); ++axis) {
      if (!Has(axes, axis)) continue;
      const int lanes = axis == schedule.fold_lane_axis ? schedule.lanes : 1;
      vectors *= CeilDiv(schedule.nest.tile[axis], lanes);
    }
    return vectors;
  }

  // Repeats the tile up to `factor` times along `axis`, if it stays small.
  void Unroll(Schedule& schedule, int axis, int64_t factor) const {
    factor = std::min(factor, max_vectors_ / Vectors(schedule));
    if (factor < 2) return;
    Widen(schedule, axis,
          schedule.nest.tile[axis] * std::bit_floor<uint64_t>(factor));
  }

  // Grows the tile so that a strided access moves whole vectors.
  void CoverLines(Schedule& schedule, const Access& access) const {
    const Dims strides = TypicalStrides(access.strides);
    const int lane_axis = schedule.fold_lane_axis;
    const int64_t lane_stride = strides[lane_axis];
    if (lane_stride <= 1 || Vectors(schedule) > kMaxInterleave) return;
    if (lane_stride <= kMaxInterleave) {
      for (int axis = 0; axis < kernel_.rank(); ++axis) {
        if (strides[axis] > 0 && strides[axis] < lane_stride) {
          Widen(schedule, axis, kMaxInterleave);
        }
      }
    } else if (const int axis = ir::IndexOf(strides, 1); axis != kNone) {
      Widen(schedule, axis, schedule.lanes);
    }
  }

  // Grows a tile that is transposed until it stores whole lines.
  void FinishLines(Schedule& schedule) const {
    const int inner = kernel_.num_free - 1;
    const int64_t line = kCacheLineBytes / element_bytes_;
    if (!kernel_.triangle && schedule.nest.tile[inner] == schedule.lanes) {
      Unroll(schedule, inner, line / schedule.lanes);
    }
  }

  // A free axis, not `taken`, along which a load of the fold can be reused.
  int ReuseAxis(int taken) const {
    int best = kNone;
    double most = 0;
    for (const Expr& expr : kernel_.exprs) {
      if (expr.kind != Expr::kLoad || !expr.in_fold) continue;
      const double volume = kernel_.Volume(expr.axes);
      for (int axis = kernel_.num_free - 1; axis >= 0; --axis) {
        if (axis != taken && !Has(expr.axes, axis) && volume > most) {
          best = axis;
          most = volume;
        }
      }
    }
    return best;
  }

  void TileFold(Schedule& schedule) const {
    const int lane_axis = schedule.nest.lane_axis;
    const bool dots = kernel_.IsReduced(schedule.fold_lane_axis);
    const AxisSet free = kernel_.free_axes();
    const double terms = kernel_.Volume(~free);
    const int64_t registers = cpu_.vector_registers / 2;
    const auto room = [&] { return registers / Vectors(schedule, free); };

    if (const int axis = ReuseAxis(lane_axis); axis != kNone) {
      Unroll(schedule, axis, std::min(room(), registers / 4));
    }
    if (Vectors(schedule) == 1 && StreamsLongRows(schedule)) {
      Widen(schedule, kernel_.num_free, kStreams);
      return Unroll(schedule, lane_axis, kVectorsPerStream);
    }
    // Short rows go a vector's worth at a time, to share their last steps.
    const int64_t rows =
        terms <= kShortRowVectors * schedule.lanes ? schedule.lanes : kStreams;
    const int64_t columns = terms <= kMaxInterleave ? 1 : kChains;
    Unroll(schedule, lane_axis, std::min(room(), dots ? rows : columns));

    const int inner = dots ? schedule.fold_lane_axis : kernel_.rank() - 1;
    const int64_t results = Vectors(schedule, free);
    if (terms <= kMaxInterleave) {
      for (int axis = kernel_.num_free; axis < kernel_.rank(); ++axis) {
        Widen(schedule, axis, kMaxInterleave);
      }
    } else if (terms >= kMinUnrolledTiles * Vectors(schedule, ~free) *
                            (dots ? schedule.lanes : 1)) {
      // A longer term hides more of the wait by itself.
      const int64_t chains = max_vectors_ > 2 * kChains ? kChains : kChains / 2;
      Unroll(schedule, inner, chains / Vectors(schedule));
    }
    schedule.ways =
        std::clamp<int64_t>(kChains / results, 1, Vectors(schedule, ~free));
    if (terms <= kMaxInterleave) schedule.ways = 1;
  }

  // The free axes, in the order that the largest access has them, and then the
  // ones that it is reused along.
  Dims FreeAxesInOrder() const {
    Dims axes;
    const Shape& strides = kernel_.accesses[largest_].strides;
    for (const int64_t axis : OutermostFirst(strides)) {
      if (!kernel_.IsReduced(axis)) axes.push_back(axis);
    }
    for (int axis = 0; axis < kernel_.num_free; ++axis) {
      if (strides[axis] == 0) axes.push_back(axis);
    }
    return axes;
  }

  // Grows `block` until it has long runs in the access.
  void CoverRuns(const Shape& strides, const Dims& tile, Dims& block) const {
    for (int axis = 0; axis < kernel_.num_free; ++axis) {
      if (strides[axis] == 0) continue;
      const int64_t extent =
          kRunBytes / (std::abs(TypicalStride(strides[axis])) * element_bytes_);
      block[axis] = std::max(block[axis], RoundUp(extent, tile[axis]));
    }
  }

  // Whether an access as large as the store has short runs in the store's
  // order.
  bool CrossesStore(const Access& access) const {
    if (AxesOf(access.strides) != AxesOf(kernel_.store().strides)) return false;
    const Dims order = OutermostFirst(access.strides);
    for (int i = 0; i < std::ssize(order); ++i) {
      if (order[i] != i &&
          std::abs(TypicalStride(access.strides[order[i]])) * element_bytes_ <
              kRunBytes) {
        return true;
      }
    }
    return false;
  }

  // Loops follow the store, unless a load crosses it.
  void OrderMapLoops(Nest& nest) const {
    std::vector<const Shape*> crossing;
    for (const Access& access : kernel_.accesses) {
      if (ResultBytes() > cpu_.l1_bytes / 2.0 && CrossesStore(access)) {
        crossing.push_back(&access.strides);
      }
    }
    if (!crossing.empty()) return OrderInBlocks(crossing, nest);
    for (int axis = 0; axis < kernel_.num_free; ++axis) {
      nest.loops.push_back({axis, nest.tile[axis]});
    }
  }

  double ResultBytes() const {
    return kernel_.Volume(kernel_.free_axes()) * element_bytes_;
  }

  // Goes block by block, in the order of the last load that crosses the store.
  void OrderInBlocks(absl::Span<const Shape* const> loads, Nest& nest) const {
    const Shape& store = kernel_.store().strides;
    const Dims load_order = OutermostFirst(*loads.back());
    const int rows = load_order.back();  // Those of the store.
    const bool stores_alias = RowsAlias(store[rows] * element_bytes_);
    const bool cached =
        (loads.size() + 1) * ResultBytes() <= cpu_.l3_bytes / 2.0;

    Dims block = nest.tile;
    for (const Shape* load : loads) CoverRuns(*load, nest.tile, block);
    if (int64_t most = block[rows]; most < kernel_.length(rows)) {
      if (!cached) most = CeilDiv(most, 2);
      if (stores_alias) most = std::min(most, kMaxAliasedRows);
      block[rows] = RoundUp(most, nest.tile[rows]);
    }
    CoverRuns(store, nest.tile, block);
    for (const int64_t axis : load_order) {
      nest.loops.push_back({static_cast<int>(axis), block[axis]});
    }

    // A line that two tiles share must last from one to the other, so tiles go
    // along the side whose rows alias. If both do, a store to the caches counts
    // for more than one load.
    const bool loads_alias = RowsAlias(loads.back()->back() * element_bytes_);
    const bool store_wins = stores_alias && cached && loads.size() == 1;
    const bool follows_loads = loads_alias && !store_wins;
    for (const int64_t axis :
         follows_loads ? load_order : ir::Iota(kernel_.num_free)) {
      if (block[axis] == nest.tile[axis]) continue;
      nest.loops.push_back({static_cast<int>(axis), nest.tile[axis]});
    }
  }

  // Whether the fold goes down rows that are wider than the tile.
  bool FoldsWideRows(const Schedule& schedule) const {
    const Dims strides = TypicalStrides(kernel_.accesses[largest_].strides);
    const int axis = schedule.fold_lane_axis;
    const int rows = kernel_.num_free;
    return !kernel_.IsReduced(axis) && kernel_.rank() == rows + 1 &&
           kernel_.length(axis) > schedule.nest.tile[axis] &&
           strides[rows] > strides[axis];
  }

  // Whether it takes them a few at a time. A tile that went down whole columns
  // would touch a short piece of very many rows, which no prefetcher follows.
  bool BlocksRows(const Schedule& schedule) const {
    const Expr& fold = kernel_.exprs[kernel_.fold];
    const int rows = kernel_.num_free;
    // Partial sums in f32 would form one long chain.
    return FoldsWideRows(schedule) && kernel_.length(rows) > 2 * kStreams &&
           kernel_.Volume(Only(schedule.fold_lane_axis) | Only(rows)) *
                   element_bytes_ >
               cpu_.l1_bytes &&
           (fold.dtype != ir::DType::kF32 ||
            fold.function != ir::Function::kAdd);
  }

  // Whether those few rows, or all of a strip's, are long and fit in one tile.
  bool StreamsLongRows(const Schedule& schedule) const {
    const int64_t length = kernel_.length(schedule.fold_lane_axis);
    return FoldsWideRows(schedule) && max_vectors_ >= 2 * kStreams &&
           length * element_bytes_ >= kLongRowBytes &&
           (kernel_.extents.back() == kStreams || BlocksRows(schedule));
  }

  void OrderFoldLoops(Schedule& schedule) const {
    Nest& nest = schedule.nest;
    const bool blocks = BlocksRows(schedule);
    const int rows = kernel_.num_free;
    for (const int64_t axis : FreeAxesInOrder()) {
      if (blocks && axis == nest.lane_axis) {
        const int64_t tiles = StreamsLongRows(schedule) ? 1 : kStreams;
        nest.loops.push_back({rows, tiles * nest.tile[rows]});
      }
      nest.loops.push_back({static_cast<int>(axis), nest.tile[axis]});
    }
    schedule.fold_depth = nest.loops.size();
    for (int axis = kernel_.num_free; axis < kernel_.rank(); ++axis) {
      nest.loops.push_back({axis, nest.tile[axis]});
    }
  }

  bool IsF32Sum() const {
    return kernel_.exprs[kernel_.term()].dtype == ir::DType::kF32 &&
           kernel_.exprs[kernel_.fold].function == ir::Function::kAdd;
  }

  // The accumulators, counting each lane, among which a result's terms go.
  int64_t Accumulators(const Schedule& schedule) const {
    return schedule.ways *
           (kernel_.IsReduced(schedule.fold_lane_axis) ? schedule.lanes : 1);
  }

  // A sum of products of any length stays in f32 if it goes block by block.
  void BoundChains(Schedule& schedule) const {
    const int axis = kernel_.num_free;
    if (!IsF32Sum() || !kernel_.SumsProducts() || kernel_.rank() > axis + 1 ||
        kernel_.extents[axis].is_constant()) {
      return;
    }
    const int64_t terms = kMaxF32ProductChain * Accumulators(schedule);
    auto& loops = schedule.nest.loops;
    loops.insert(loops.begin() + schedule.fold_depth++,
                 {axis, RoundUp(terms, schedule.nest.tile[axis])});
  }

  void ChooseAccumulator(Schedule& schedule) const {
    schedule.accumulator = kernel_.exprs[kernel_.term()].dtype;
    if (!IsF32Sum() || schedule.fold_depth > kernel_.num_free) return;
    const bool is_bounded =
        std::all_of(kernel_.extents.begin() + kernel_.num_free,
                    kernel_.extents.end(), std::mem_fn(&Extent::is_constant));
    const double chain =
        kernel_.Volume(~kernel_.free_axes()) / Accumulators(schedule);
    if (!is_bounded ||
        chain > (kernel_.SumsProducts() ? kMaxF32ProductChain : kMaxF32Chain)) {
      schedule.accumulator = ir::DType::kF64;
    }
  }

  const Kernel& kernel_;
  const Cpu& cpu_;
  const int largest_;
  int element_bytes_ = 4;
  int64_t max_vectors_;
};

}  // namespace

Schedule ChooseSchedule(const Kernel& kernel, const Cpu& cpu) {
  Schedule best;
  const auto consider = [&](Schedule schedule) {
    schedule.cycles = CountCycles(kernel, schedule, cpu);
    if (best.nest.tile.empty() || schedule.cycles < best.cycles) {
      best = std::move(schedule);
    }
  };

  const LoopScheduler loops(kernel, cpu);
  if (kernel.triangle && !kernel.triangle->upper) {
    // A mirror's tiles must be square, and within the blocks on the diagonal.
    consider(loops.Along(kernel.triangle->column_axis));
    return best;
  }
  for (int axis = kernel.rank() - 1; axis >= 0; --axis) {
    if ((kernel.extents[axis] == 1 && axis > 0) || axis == kernel.choice_axis)
      continue;
    const bool in_order =
        kernel.ordered_axes != 0 || kernel.store_index != kNone;
    consider(in_order ? loops.InOrderAlong(axis) : loops.Along(axis));
  }
  for (int n = kernel.num_free - 1; n >= 0; --n) {
    if (const int m = RowAxisOfProduct(kernel, n); m != kNone) {
      consider(ScheduleProduct(kernel, m, n, loops.native_lanes(), cpu));
    }
  }
  return best;
}

}  // namespace yolk::plan

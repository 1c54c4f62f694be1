#include "backend/codegen/kernel_emitter.h"

#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "backend/codegen/evaluator.h"
#include "backend/codegen/functions.h"
#include "backend/codegen/loops.h"
#include "backend/codegen/operands.h"
#include "backend/codegen/prefetcher.h"
#include "backend/codegen/tile.h"

namespace yolk::codegen {
namespace {

using plan::AxisSet;
using plan::Expr;
using plan::Kernel;
using plan::kNone;
using Point = Tile::Point;

// The parameters of a YolkKernel.
enum Parameter : uint8_t { kOperands, kExtent, kOrigin, kFirst };

void BindSymbols(const Kernel& kernel, Builder& b) {
  int operand = kernel.accesses.size() + (kernel.scratch != kNone);
  for (const ir::Symbol& symbol : kernel.Symbols()) {
    b.Bind(symbol, LLVMBuildPtrToInt(b.instructions(), b.Operand(operand++),
                                     b.ScalarType(ir::DType::kI64), ""));
  }
}

Range WholeRange(const Kernel& kernel, int axis, Builder& b) {
  const bool in_strips = axis == kernel.strip_axis;
  if (kernel.IsOpen(axis)) {
    return {b.Index(0),
            in_strips ? b.Argument(kExtent) : b.Index(kernel.extents[axis])};
  }
  const int64_t extent = kernel.length(axis);
  if (!in_strips || kernel.ShortStripExtent() == extent)
    return {b.Index(0), b.Index(extent), {extent}};
  return {b.Index(0), b.Argument(kExtent), {extent, kernel.ShortStripExtent()}};
}

class KernelEmitter {
 public:
  KernelEmitter(const Kernel& kernel, std::vector<Range> ranges,
                Builder& builder)
      : kernel_(kernel),
        schedule_(kernel.schedule),
        nest_(schedule_.nest),
        b_(builder),
        loops_(builder, std::move(ranges)),
        operands_(kernel, builder, loops_),
        prefetcher_(kernel, builder, loops_, operands_),
        pack_corners_(schedule_.packs.size()) {}

  void EmitLoopsFrom(int depth) {
    prefetcher_.EnterLoops(depth);
    for (size_t i = 0; i < schedule_.packs.size(); ++i) {
      if (schedule_.packs[i].depth == depth) EmitPack(i);
    }
    if (depth == schedule_.fold_depth) return EmitResults();
    const plan::Loop& loop = nest_.loops[depth];
    // Outside the fold, terms go by blocks, since there may be no whole tile.
    ir::Dims tile = nest_.tile;
    if (kernel_.IsReduced(loop.axis) && kernel_.IsOpen(loop.axis))
      tile[loop.axis] = 0;
    loops_.Emit({loop}, tile, VectorsOf(schedule_.fold_lane_axis), {},
                [&](const Values&) {
                  return b_.If(MeetsTriangle(loop.axis), {}, [&] {
                    EmitLoopsFrom(depth + 1);
                    return Values();
                  });
                });
  }

 private:
  Loops::Vectors VectorsOf(int lane_axis) const {
    return {lane_axis, schedule_.lanes};
  }

  // Where a position in a strip lies on the whole axis.
  Value Absolute(int axis, Value position) {
    if (axis != kernel_.strip_axis) return position;
    return b_.Add(position, b_.Argument(kOrigin));
  }

  // Whether `outer` begins before `inner` ends, in the blocks of a triangle.
  Value BeginsBeforeEnd(int outer, int inner) {
    const int line = plan::kCacheLineBytes / ir::SizeOf(kernel_.dtype());
    return b_.Less(
        b_.RoundDown(Absolute(outer, loops_.range(outer).begin), line),
        Absolute(inner, loops_.range(inner).end));
  }

  // Whether the ranges, which have just narrowed along `axis`, hold any work.
  Value MeetsTriangle(int axis) {
    if (!kernel_.triangle) return b_.Bool(true);
    const auto [upper, row, column] = *kernel_.triangle;
    if (axis != row && axis != column) return b_.Bool(true);
    return upper ? BeginsBeforeEnd(row, column) : BeginsBeforeEnd(column, row);
  }

  // The tile that the loops have come to, flat along axes outside `axes`.
  Tile CurrentTile(AxisSet axes, int lane_axis) {
    ir::Dims size(kernel_.rank(), 1);
    for (int axis = 0; axis < kernel_.rank(); ++axis) {
      if (plan::Has(axes, axis)) size[axis] = loops_.range(axis).lengths[0];
    }
    Value live_lanes = plan::Has(axes, lane_axis)
                           ? loops_.range(lane_axis).live_lanes
                           : nullptr;
    return {b_, std::move(size), lane_axis, schedule_.lanes, live_lanes};
  }

  Region PackRegion(int index) {
    const plan::Pack& pack = schedule_.packs[index];
    const ir::DType dtype = kernel_.exprs[pack.expr].dtype;
    Value start = b_.Advance(operands_.scratch(),
                             b_.Index(pack.offset / ir::SizeOf(dtype)), dtype);
    const Values& corner = pack_corners_[index];
    start = operands_.Seek(start, pack.strides, dtype, corner);
    // What whole tiles leave of an open axis starts in the middle of a panel.
    for (int axis = 0; axis < kernel_.rank(); ++axis) {
      const int64_t excess = pack.strides[axis] - pack.tile_strides[axis];
      const Range& range = loops_.range(axis);
      if (excess == 0 || !kernel_.IsOpen(axis) ||
          (range.live_lanes == nullptr && range.lengths[0] == nest_.tile[axis]))
        continue;
      Value distance = b_.Subtract(range.begin, corner[axis]);
      Value within =
          b_.Subtract(distance, b_.RoundDown(distance, nest_.tile[axis]));
      start = b_.Advance(start, b_.Scale(within, -excess), dtype);
    }
    return {start, pack.tile_strides, dtype};
  }

  // The current rows of a pack's twin, which are some columns of one panel.
  Region TwinRegion(int index) {
    const int n = nest_.lane_axis;
    const int m =
        kernel_.triangle->row_axis + kernel_.triangle->column_axis - n;
    Value row = loops_.range(m).begin;
    Value panel = b_.RoundDown(row, nest_.tile[n]);
    Value to_panel = b_.Scale(b_.Subtract(panel, loops_.range(n).begin),
                              schedule_.packs[index].strides[n]);
    Region region = PackRegion(index);
    region.origin = b_.Advance(
        region.origin, b_.Add(to_panel, b_.Subtract(row, panel)), region.dtype);
    std::swap(region.strides[m], region.strides[n]);
    return region;
  }

  int scanned_axis() const { return std::countr_zero(kernel_.ordered_axes); }

  // The results of a scan, one step before the current ones.
  Region PreviousResults() {
    Region region = operands_.RegionOf(0);
    region.origin = b_.Advance(
        region.origin, b_.Index(-region.strides[scanned_axis()]), region.dtype);
    return region;
  }

  enum class Part : uint8_t { kPack, kFold, kResults };

  // Where that part of the kernel reads an expression, unless it computes it.
  std::optional<Region> Locate(Part part, int index) {
    const Expr& expr = kernel_.exprs[index];
    if (expr.in_fold == (part == Part::kResults)) return std::nullopt;
    for (size_t i = 0; part == Part::kFold && i < schedule_.packs.size(); ++i) {
      if (schedule_.packs[i].expr == index) return PackRegion(i);
      if (schedule_.packs[i].twin == index) return TwinRegion(i);
    }
    if (expr.kind == Expr::kScan) return PreviousResults();
    if (expr.kind != Expr::kLoad) return std::nullopt;
    return operands_.RegionOf(expr.access);
  }

  Evaluator EvaluatorFor(Part part, Tile& tile) {
    return {kernel_, b_, tile, [&](int index) { return Locate(part, index); }};
  }

  void EmitPack(int index) {
    const plan::Pack& pack = schedule_.packs[index];
    Values& corner = pack_corners_[index];
    corner.clear();
    for (int axis = 0; axis < kernel_.rank(); ++axis) {
      corner.push_back(loops_.range(axis).begin);
    }
    loops_.Emit(pack.nest.loops, pack.nest.tile, VectorsOf(pack.nest.lane_axis),
                {}, [&](const Values&) {
                  return b_.If(MeetsTriangle(pack.nest.lane_axis), {}, [&] {
                    Tile tile = CurrentTile(plan::AxesOf(pack.tile_strides),
                                            pack.nest.lane_axis);
                    prefetcher_.BesidePack(pack, tile);
                    const Values vectors =
                        EvaluatorFor(Part::kPack, tile).Everywhere(pack.expr);
                    tile.Store(PackRegion(index), vectors);
                    return Values();
                  });
                });
  }

  void StoreResults(Tile& tile, Region output, const Values& results) {
    Value streams = b_.Bool(false);
    if (schedule_.streams) {
      streams = b_.IsAligned(operands_.origin(0),
                             schedule_.lanes * ir::SizeOf(output.dtype));
    }
    for (const bool streamed : {true, false}) {
      output.streamed = streamed;
      b_.If(streamed ? streams : b_.Not(streams), {}, [&] {
        tile.Store(output, results);
        return Values();
      });
    }
  }

  void EmitMap(Tile& tile) {
    prefetcher_.BesideTile(tile);
    Evaluator evaluator = EvaluatorFor(Part::kResults, tile);
    if (kernel_.scans()) {
      evaluator.ResumeScanIf(
          b_.Less(b_.Index(0), loops_.range(scanned_axis()).begin));
    }
    Region output = operands_.RegionOf(0);
    if (kernel_.store_index != kNone) {
      // The whole tile has one index.
      Value index =
          b_.Lane(evaluator.At(kernel_.store_index, tile.points()[0]), 0);
      output.origin = b_.Advance(output.origin,
                                 b_.Scale(index, kernel_.store().index_stride),
                                 output.dtype);
    }
    StoreResults(tile, output, evaluator.Everywhere(kernel_.result()));
  }

  void EmitResults() {
    Tile tile = CurrentTile(kernel_.free_axes(), nest_.lane_axis);
    if (kernel_.fold == kNone) return EmitMap(tile);
    prefetcher_.BeforeFold(tile);
    Values results = EmitFold(tile);
    const Region output = operands_.RegionOf(0);
    // Only the outermost reduced axis is ever cut outside the fold.
    const Range& block = loops_.range(kernel_.num_free);
    Value resumes = b_.Less(b_.Index(0), block.begin);
    const bool across_strips =
        kernel_.strip_axis != kNone && kernel_.IsReduced(kernel_.strip_axis);
    if (across_strips) {
      resumes = b_.Or(resumes, b_.Equal(b_.Argument(kFirst), b_.Index(0)));
    }
    results = b_.If(resumes, results, [&] {
      Values sums;
      for (size_t i = 0; i < results.size(); ++i) {
        sums.push_back(
            Combine(tile.Load(output, tile.points()[i]), results[i]));
      }
      return sums;
    });
    if (kernel_.fold != kernel_.result()) {
      Value ends =
          b_.Equal(block.end, b_.Index(kernel_.extents[kernel_.num_free]));
      results = b_.If(ends, results, [&] {
        Evaluator evaluator = EvaluatorFor(Part::kResults, tile);
        evaluator.Define(kernel_.fold, results);
        return evaluator.Everywhere(kernel_.result());
      });
    }
    StoreResults(tile, output, results);
  }

  Value Combine(Value a, Value b) {
    const Expr& fold = kernel_.exprs[kernel_.fold];
    return EmitFunction(b_, fold.function, fold.dtype, {a, b}, schedule_.lanes);
  }

  // An f32 sum may be accumulated, and also stored, as f64.
  Value Converted(Value vector, ir::DType dtype) {
    return ir::IsFloat(dtype) ? b_.Convert(vector, dtype) : vector;
  }

  // Folds what is left of the reduced axes, for each vector of `results`.
  Values EmitFold(const Tile& results) {
    const Expr& fold = kernel_.exprs[kernel_.fold];
    // If the lanes lie along a reduced axis, each result has a whole vector.
    const Tile owners =
        CurrentTile(kernel_.free_axes(), schedule_.fold_lane_axis);
    const int count = owners.points().size();
    Values sums(count * schedule_.ways,
                b_.Splat(ir::Identity(fold.function, schedule_.accumulator),
                         schedule_.lanes));
    auto loops = nest_.loops;
    ir::Dims tile = nest_.tile;
    // The edges of a product are too rare to be worth unrolling.
    if (schedule_.product &&
        !std::equal(tile.begin(), tile.begin() + kernel_.num_free,
                    results.size().begin())) {
      loops.back().step = tile.back() = 1;
    }
    sums = loops_.Emit(
        absl::MakeSpan(loops).subspan(schedule_.fold_depth), tile,
        VectorsOf(schedule_.fold_lane_axis), sums,
        [&](const Values& partial) { return Accumulate(owners, partial); });
    for (int ways = schedule_.ways; ways > 1; ways = (ways + 1) / 2) {
      const int kept = (ways + 1) / 2 * count;
      for (int i = kept; i < ways * count; ++i) {
        sums[i - kept] = Combine(sums[i - kept], sums[i]);
      }
    }

    Values folded;
    for (Point point : results.points()) {
      Value vector = sums[owners.IndexOf(point)];
      if (owners.lane_axis() != results.lane_axis()) {
        Values rows(results.CountAt(point));
        for (Value& row : rows) {
          row = sums[owners.IndexOf(point)];
          ++point[results.lane_axis()];
        }
        vector = FoldEach(b_, std::move(rows),
                          [&](Value x, Value y) { return Combine(x, y); });
      }
      folded.push_back(Converted(vector, fold.dtype));
    }
    return folded;
  }

  // Adds one tile of terms to `sums`, which has `ways` vectors for each owner.
  Values Accumulate(const Tile& owners, Values sums) {
    Tile tile = CurrentTile(kernel_.all_axes(), schedule_.fold_lane_axis);
    prefetcher_.BesideTile(tile);
    for (size_t i = 0; i < schedule_.packs.size(); ++i) {
      if (const int64_t lead = schedule_.packs[i].lead; lead != 0) {
        prefetcher_.Fetch(PackRegion(i), tile, lead);
      }
    }
    Evaluator evaluator = EvaluatorFor(Part::kFold, tile);
    const Expr& term = kernel_.exprs[kernel_.term()];
    const int count = owners.points().size();
    std::vector<int> turns(count, 0);
    for (const Point& point : tile.InFoldOrder(kernel_.num_free)) {
      Point owner_point = point;
      std::fill(owner_point.begin() + kernel_.num_free, owner_point.end(), 0);
      const int owner = owners.IndexOf(owner_point);
      Value& sum = sums[turns[owner]++ % schedule_.ways * count + owner];
      Value next;
      if (kernel_.SumsProducts() && ir::IsFloat(term.dtype) &&
          term.dtype == schedule_.accumulator) {
        Value left = evaluator.At(term.operands[0], point);
        next = b_.MultiplyAdd(left, evaluator.At(term.operands[1], point), sum);
      } else {
        next = Combine(Converted(evaluator.At(kernel_.term(), point),
                                 schedule_.accumulator),
                       sum);
      }
      const bool lanes_are_terms = kernel_.IsReduced(tile.lane_axis());
      sum = lanes_are_terms ? tile.Blend(next, sum, point) : next;
    }
    return sums;
  }

  const Kernel& kernel_;
  const plan::Schedule& schedule_;
  const plan::Nest& nest_;
  Builder& b_;
  Loops loops_;
  Operands operands_;
  Prefetcher prefetcher_;
  // Where on each axis the block that each pack holds begins.
  std::vector<Values> pack_corners_;
};

}  // namespace

void EmitKernel(const Kernel& kernel, Builder& builder) {
  BindSymbols(kernel, builder);
  std::vector<Range> ranges;
  Value has_results = builder.Bool(true);
  for (int axis = 0; axis < kernel.rank(); ++axis) {
    const Range& range = ranges.emplace_back(WholeRange(kernel, axis, builder));
    if (kernel.IsOpen(axis) && !kernel.IsReduced(axis)) {
      has_results =
          builder.And(has_results, builder.Less(range.begin, range.end));
    }
  }
  builder.If(has_results, {}, [&] {
    KernelEmitter(kernel, std::move(ranges), builder).EmitLoopsFrom(0);
    return Values();
  });
}

}  // namespace yolk::codegen

// In C[m,n] += A[m,k] * B[k,n], a tile loads vectors of B and broadcasts
// elements of A. So B must be contiguous along n, while A may lie any way.
//
// With many rows, a block of B is packed to stay in L2 while A goes by. With
// few, B is the one that goes by, a block of its rows at a time.

#include "backend/plan/schedule/product_schedule.h"

#include <limits>
#include <utility>

#include "backend/plan/cost/cycles.h"
#include "backend/plan/cost/flop_weights.h"
#include "ir/axes.h"

namespace yolk::plan {
namespace {

constexpr int64_t kMaxTileRows = 12;
constexpr int64_t kMaxTileVectors = 4;
constexpr int kMaxTermOps = 4;
// A turn of the inner loop takes enough terms to go through about this many
// registers, in products that are deep and large enough to repay compiling it.
constexpr int64_t kUnrolledRegisters = 64;
constexpr int64_t kMinUnrolledDepth = 16;
constexpr double kMinUnrolledTerms = 1e6;
// B goes by if at most this many rows use it. It is read in place by fewer.
constexpr double kMaxStreamedRows = 128;
constexpr double kMaxUnpackedRows = 32;
// With so few rows, a product only waits for B, which the hardware fetches best
// when this many of its rows go by side by side.
constexpr double kMaxMemoryBoundRows = 4;
constexpr int64_t kStreams = 8;
constexpr int64_t kL1Ways = 8;
// A fold this long lasts until a line has come from memory.
constexpr int64_t kMinHidingTerms = 32;
constexpr int64_t kMaxLookaheadRows = 3;
// How far ahead B is fetched in place, a pack's source, and the pack itself.
constexpr int64_t kLeadTiles = 2;
constexpr int64_t kPackPrefetchBytes = 3 << 10;
constexpr int64_t kLeadTerms = 8;
// One pack for both factors is worth blocks as shallow as this.
constexpr double kMinTwinTerms = 96;
// B is read in place while it fills at most this share of L1. More rows let it
// go by once it fills this share of L3.
constexpr double kSmallShareOfL1 = 0.5;
constexpr double kHugeShareOfL3 = 1.0 / 8;
// The terms in a block of a B that goes by: one that is no wider than the tile,
// one that is packed, and one that several bands of tiles read in place.
constexpr int64_t kNarrowTerms = 32 * kStreams;
constexpr int64_t kPackedTerms = 8 * kStreams;
constexpr int64_t kRereadTerms = 4 * kStreams;
// The shares of the caches that blocks may fill.
constexpr double kStreamedShareOfL2 = 0.6;
constexpr double kBShareOfL2 = 0.5;
constexpr double kAShareOfL1 = 0.5;
constexpr double kAShareOfL2 = 1.0 / 6;
constexpr double kAShareOfL3 = 1.0 / 8;
// Results are fetched ahead once they fill this share of L2.
constexpr double kResultShareOfL2 = 0.25;
// Columns of A are packed if they are more than this many tiles apart.
constexpr int64_t kMaxTilesBetweenColumns = 8;

// A tile is priced in multiply-adds. It needs this many accumulators to hide
// their latency, and its loads do not quite overlap with them.
constexpr int64_t kLeastAccumulators = 8;
constexpr double kBroadcastPrice = 0.1;
constexpr double kVectorLoadPrice = 0.25;
// The shares that it loses for each kind of edge, which is more code to
// compile, and for packing both factors of a Gram matrix.
constexpr double kEdgePenalty = 0.01;
constexpr double kSecondPackPenalty = 0.15;

// A block of an axis whose extent has symbols is at most this many times the
// typical length, unless it would be shorter than the next number.
constexpr int64_t kTypicalLengthsPerBlock = 2;
constexpr int64_t kLeastOpenBlock = 128;
// Every tile's height and width divide it.
constexpr int64_t kEvenCount = 27720;

// The largest step of at most `limit` that cuts `extent` into even pieces.
int64_t EvenStep(int64_t extent, int64_t limit, int64_t granule) {
  limit = std::max(granule, limit / granule * granule);
  return RoundUp(CeilDiv(extent, CeilDiv(extent, limit)), granule);
}

class ProductScheduler {
 public:
  ProductScheduler(const Kernel& kernel, int m, int n, int native_lanes,
                   const Cpu& cpu)
      : kernel_(kernel),
        cpu_(cpu),
        m_(m),
        n_(n),
        k_(kernel.num_free),
        element_bytes_(cpu.vector_bytes / native_lanes),
        block_(ir::TypicalLengths(kernel.extents)) {
    schedule_.lanes = LanesFor(kernel.WidestTile(n), native_lanes);
    schedule_.product = true;
    schedule_.nest.lane_axis = schedule_.fold_lane_axis = n;
    schedule_.accumulator = kernel.exprs[kernel.term()].dtype;
    FindFactors();
  }

  Schedule Run() && {
    ChooseTile();
    AddBatchLoops();
    const double b_bytes =
        inner_depth_ * kernel_.length(k_) * kernel_.length(n_) * element_bytes_;
    const bool in_place = std::all_of(b_.begin(), b_.end(), [&](int factor) {
      return IsContiguous(factor, n_);
    });
    const double rows = kernel_.Volume(rows_);
    const bool large = b_bytes > kSmallShareOfL1 * cpu_.l1_bytes;
    const bool huge = b_bytes > kHugeShareOfL3 * cpu_.l3_bytes;
    if (in_place && large &&
        rows <= (huge ? kMaxStreamedRows : kMaxUnpackedRows)) {
      StreamB(rows);
    } else {
      KeepB(/*pack=*/!in_place || large);
    }
    schedule_.fold_depth = depth();
    for (int axis = k_; axis < kernel_.rank(); ++axis)
      AddLoop(axis, tile(axis));
    schedule_.prefetch_results =
        block_[k_] * inner_depth_ >= kMinHidingTerms &&
        Bytes(kernel_.free_axes()) > kResultShareOfL2 * cpu_.l2_bytes;
    return std::move(schedule_);
  }

 private:
  // A and B are the largest expressions that vary along just one of m and n.
  void FindFactors() {
    AxisSet b_axes = 0;
    for (const Expr& expr : kernel_.exprs) {
      if (!expr.in_fold || !Has(expr.axes, m_) || !Has(expr.axes, n_)) continue;
      for (const int operand : expr.operands) {
        const AxisSet axes = kernel_.exprs[operand].axes;
        if (Has(axes, m_) == Has(axes, n_)) continue;
        auto& factors = Has(axes, m_) ? a_ : b_;
        if (std::count(factors.begin(), factors.end(), operand) == 0) {
          factors.push_back(operand);
        }
        if (Has(axes, n_)) b_axes |= axes;
      }
    }
    rows_ = kernel_.free_axes() & ~b_axes;
    inner_depth_ = kernel_.Volume(~kernel_.free_axes() & ~Only(k_));
  }

  // The largest load that `factor` is made of.
  int AccessOf(int factor) const {
    const Expr* expr = &kernel_.exprs[factor];
    while (expr->kind != Expr::kLoad) {
      expr = &kernel_.exprs[*std::max_element(
          expr->operands.begin(), expr->operands.end(), [&](int a, int b) {
            return std::pair(kernel_.Volume(kernel_.exprs[a].axes),
                             kernel_.exprs[a].axes != 0) <
                   std::pair(kernel_.Volume(kernel_.exprs[b].axes),
                             kernel_.exprs[b].axes != 0);
          })];
    }
    return expr->access;
  }

  const Shape& StridesOf(int factor) const {
    return kernel_.accesses[AccessOf(factor)].strides;
  }

  // Whether each term is one multiply-add. Those come with 256-bit vectors.
  bool IsPlain() const {
    if (!kernel_.SumsProducts() || cpu_.vector_bytes < 32) return false;
    const auto& factors = kernel_.exprs[kernel_.term()].operands;
    return std::all_of(factors.begin(), factors.end(), [&](int factor) {
      return factor == a_[0] || factor == b_[0];
    });
  }

  // Whether A and B have the same elements.
  bool HasTwins() const {
    return kernel_.is_gram && IsPlain() && rows_ == Only(m_) &&
           kernel_.strip_axis != m_ && kernel_.strip_axis != n_;
  }

  // Whether A could be read from a pack of all of B's columns.
  bool FitsInPanelsOfB() const {
    return HasTwins() && tile(n_) % tile(m_) == 0;
  }

  bool Aliases(int factor, int axis) const {
    return RowsAlias(StridesOf(factor)[axis] * element_bytes_);
  }

  double Bytes(AxisSet axes) const {
    return kernel_.Volume(axes) * element_bytes_;
  }

  bool IsContiguous(int factor, int axis) const {
    return StridesOf(factor)[axis] == 1;
  }

  // Picks the tile that takes fewest cycles per step of k, edges included.
  void ChooseTile() {
    // The edges of a typical length say nothing about those of a call.
    const auto count = [&](int axis, int64_t unit, int64_t most) {
      const int64_t units = CeilDiv(kernel_.length(axis), unit);
      return kernel_.IsOpen(axis) && units > 2 * most ? kEvenCount : units;
    };
    const int64_t rows = count(m_, 1, kMaxTileRows);
    const int64_t vectors = count(n_, schedule_.lanes, kMaxTileVectors);
    const auto cycles = [](int64_t height, int64_t width) {
      if (height == 0 || width == 0) return 0.0;
      return std::max<int64_t>(
                 {height * width, height + width, kLeastAccumulators}) +
             kBroadcastPrice * height + kVectorLoadPrice * width;
    };
    const int spare = IsPlain() && cpu_.vector_registers == 16 ? 1 : 2;
    // Rows of A that share a set of L1 must not outnumber its ways.
    const int64_t most_rows = Aliases(a_[0], m_) ? kL1Ways : kMaxTileRows;
    Dims& tile = schedule_.nest.tile;
    tile.assign(kernel_.rank(), 1);
    double least = std::numeric_limits<double>::infinity();
    for (int64_t width = std::min(vectors, kMaxTileVectors); width > 0;
         --width) {
      const int64_t fits = (cpu_.vector_registers - spare) / width - 1;
      const int64_t tallest = std::min({fits, rows, most_rows});
      for (int64_t height = tallest; 3 * height > 2 * tallest; --height) {
        const auto band = [&](int64_t h) {
          const int64_t whole = vectors / width;
          return whole * cycles(h, width) + cycles(h, vectors % width);
        };
        const int64_t bands = rows / height;
        const int edges = (rows % height != 0) + (vectors % width != 0);
        const bool packs_twice =
            HasTwins() && width * schedule_.lanes % height != 0;
        const double total =
            (bands * band(height) + band(rows % height)) *
            (1 + kEdgePenalty * edges + kSecondPackPenalty * packs_twice);
        if (total >= least) continue;
        least = total;
        tile[m_] = height;
        tile[n_] = std::min(width * schedule_.lanes, kernel_.WidestTile(n_));
      }
    }
    // With any other term, LLVM runs out of registers.
    if (IsPlain() && kernel_.length(kernel_.rank() - 1) >= kMinUnrolledDepth &&
        kernel_.Volume(kernel_.all_axes()) >= kMinUnrolledTerms) {
      tile.back() = kUnrolledRegisters / cpu_.vector_registers;
    }
  }

  int64_t tile(int axis) const { return schedule_.nest.tile[axis]; }

  void AddLoop(int axis, int64_t step) {
    schedule_.nest.loops.push_back({axis, step});
  }

  int depth() const { return schedule_.nest.loops.size(); }

  // Cuts `axis` into blocks of at most about `limit`. An extent with symbols
  // always gets them, since a pack has room for no more.
  void ChooseBlock(int axis, double limit) {
    const int64_t extent = kernel_.length(axis);
    if (!kernel_.extents[axis].is_constant()) {
      const int64_t wanted =
          std::max(kTypicalLengthsPerBlock * extent, kLeastOpenBlock);
      const int64_t tiles = std::min<double>(limit, wanted) / tile(axis);
      block_[axis] = std::max<int64_t>(tiles, 2) * tile(axis);
      return;
    }
    if (limit >= extent) return;
    block_[axis] = std::min(extent, EvenStep(extent, limit, tile(axis)));
  }

  bool IsBlocked(int axis) const { return block_[axis] < kernel_.length(axis); }

  void AddBlockLoop(int axis) {
    if (IsBlocked(axis) || !kernel_.extents[axis].is_constant())
      AddLoop(axis, block_[axis]);
  }

  int64_t TilesInBlock(int axis) const {
    return CeilDiv(std::min(block_[axis], kernel_.length(axis)), tile(axis));
  }

  void AddBatchLoops() {
    for (int axis = 0; axis < kernel_.num_free; ++axis) {
      if (axis != n_ && !Has(rows_, axis)) AddLoop(axis, 1);
    }
  }

  void AddOuterRowLoops() {
    for (int axis = 0; axis < kernel_.num_free; ++axis) {
      if (axis != m_ && Has(rows_, axis)) AddLoop(axis, 1);
    }
  }

  void StreamB(double rows) {
    const bool once = rows == tile(m_) && rows <= kMaxMemoryBoundRows;
    const bool pack =
        rows > kMaxUnpackedRows || (Aliases(b_[0], k_) && rows > 2 * tile(m_));
    // Deep blocks spare the result some updates, and shallow ones suit the
    // prefetchers. Only a B that is wider than the tile is read out of order.
    const bool wide = kernel_.length(n_) > tile(n_);
    const int64_t terms = !wide  ? kNarrowTerms
                          : pack ? kPackedTerms
                          : once ? kStreams
                                 : kRereadTerms;
    ChooseBlock(k_, terms / inner_depth_);
    // L2 holds a block of the result, and this block of B and the next.
    const double column = rows + (pack ? 3 : 2) * block_[k_] * inner_depth_;
    ChooseBlock(n_,
                kStreamedShareOfL2 * cpu_.l2_bytes / (column * element_bytes_));
    if (!kernel_.extents[m_].is_constant()) ChooseBlock(m_, kMaxStreamedRows);
    AddBlockLoop(m_);
    AddBlockLoop(n_);
    AddBlockLoop(k_);
    if (wide && !once && IsBlocked(k_) && StridesOf(b_[0])[k_].is_constant()) {
      const int64_t stride = StridesOf(b_[0])[k_].constant();
      FetchNextBlock(
          {.access = AccessOf(b_[0]),
           .distance = block_[k_] * stride,
           .wrap_distance =
               IsBlocked(n_)
                   ? block_[n_] - LastBlockStart(k_) * stride
                   : (kernel_.length(k_) - LastBlockStart(k_)) * stride,
           .row_stride = stride},
          block_[k_], block_[n_],
          TilesInBlock(n_) * TilesInBlock(m_) * rows / kernel_.length(m_));
    }
    if (pack) {
      PackB();
      AddOuterRowLoops();
      if (FitsInPanelsOfB() && !IsBlocked(n_)) {
        schedule_.packs[0].twin = a_[0];
      } else {
        PackA();
      }
      AddLoop(m_, tile(m_));
      return AddLoop(n_, tile(n_));
    }
    if (rows_ == Only(m_)) PackA();
    AddLoop(n_, tile(n_));
    AddOuterRowLoops();
    AddLoop(m_, tile(m_));
    if (wide && !once) {
      schedule_.nest.prefetches.push_back(
          {AccessOf(b_[0]), kLeadTiles * tile(n_), /*near=*/true});
    }
  }

  int64_t LastBlockStart(int axis) const {
    return (kernel_.length(axis) - 1) / block_[axis] * block_[axis];
  }

  void KeepB(bool pack) {
    // B's block takes half of L2. Its depth leaves a tile of A in half of L1,
    // unless B is so narrow that A is hardly used twice.
    const double term_bytes = element_bytes_ * inner_depth_;
    const double room = kBShareOfL2 * cpu_.l2_bytes / (term_bytes * b_.size());
    const bool pack_a = std::any_of(a_.begin(), a_.end(),
                                    [&](int a) { return NeedsPacking(a); });
    const double terms = kAShareOfL1 * cpu_.l1_bytes / (term_bytes * tile(m_));
    const double whole_rows = room / RoundUp(kernel_.length(n_), tile(n_));
    if (FitsInPanelsOfB() && pack_a && whole_rows >= kMinTwinTerms) {
      return KeepTwins(std::min(terms, whole_rows));
    }
    ChooseBlock(k_, pack_a ? terms : std::max(terms, whole_rows));
    ChooseBlock(n_, room / block_[k_]);
    // If B has many blocks, A is packed once for them all, and stays in L3.
    const bool a_first = pack_a && IsBlocked(n_) && rows_ == Only(m_);
    if (pack_a) {
      const double bytes =
          a_first ? kAShareOfL3 * cpu_.l3_bytes : kAShareOfL2 * cpu_.l2_bytes;
      ChooseBlock(m_, bytes / (term_bytes * block_[k_]));
    }
    if (a_first) {
      AddBlockLoop(m_);
      AddBlockLoop(k_);
      PackA();
      AddBlockLoop(n_);
    } else {
      AddBlockLoop(n_);
      AddBlockLoop(k_);
    }
    if (pack) PackB();
    AddOuterRowLoops();
    if (pack_a && !a_first) {
      AddBlockLoop(m_);
      PackA();
    }
    AddLoop(m_, tile(m_));
    if (!pack_a) FetchNextRowsOfA();
    AddLoop(n_, tile(n_));
  }

  // One pack, of at most so many terms, holds both factors.
  void KeepTwins(double terms) {
    ChooseBlock(k_, terms);
    AddBlockLoop(k_);
    PackB();
    schedule_.packs[0].twin = a_[0];
    AddLoop(m_, tile(m_));
    AddLoop(n_, tile(n_));
  }

  void PackB() {
    for (const int factor : b_) AddPack(factor, n_, /*panels=*/true);
  }

  // A tile reads plain rows of A in place, and columns too if they are short.
  bool NeedsPacking(int a) const {
    const Expr& expr = kernel_.exprs[a];
    if (expr.kind != Expr::kLoad) return true;
    return IsContiguous(a, m_) &&
           TypicalStride(StridesOf(a)[k_]) >
               kMaxTilesBetweenColumns * tile(n_) &&
           Bytes(Only(m_) | ~kernel_.free_axes()) > cpu_.l1_bytes;
  }

  void PackA() {
    for (const int a : a_) {
      if (NeedsPacking(a)) AddPack(a, m_, /*panels=*/IsContiguous(a, m_));
    }
  }

  void FetchNextRowsOfA() {
    const int a = a_[0];
    if (!IsContiguous(a, k_) || !StridesOf(a)[m_].is_constant() ||
        block_[k_] < kMinHidingTerms ||
        Bytes(kernel_.exprs[a].axes) <= (1 - kBShareOfL2) * cpu_.l2_bytes) {
      return;
    }
    const int64_t stride = StridesOf(a)[m_].constant();
    FetchNextBlock({.access = AccessOf(a),
                    .distance = tile(m_) * stride,
                    .wrap_distance = tile(m_) * stride,
                    .row_stride = stride},
                   tile(m_), block_[k_], TilesInBlock(n_));
  }

  // Shares a block of `rows` rows of `length` among `tiles`, inside the loops
  // that have been added so far.
  void FetchNextBlock(NextBlockFetch ahead, int64_t rows, int64_t length,
                      int64_t tiles) {
    if (kernel_.rank() != k_ + 1) return;
    if (ahead.row_stride == length) {
      ahead.row_stride = length *= std::exchange(rows, 1);
    }
    ahead.depth = depth();
    ahead.pieces_per_row = std::max<int64_t>(1, tiles / rows);
    ahead.rows_per_tile = CeilDiv(rows, tiles);
    ahead.piece_elements = CeilDiv(length, ahead.pieces_per_row);
    ahead.bytes_per_term =
        CeilDiv(ahead.piece_elements * element_bytes_, block_[k_]);
    if (ahead.rows_per_tile <= kMaxLookaheadRows)
      schedule_.next_block_fetch = ahead;
  }

  // Packs the block of a factor that varies along `side`, as panels that are
  // one tile wide or else as rows along the reduced axes.
  void AddPack(int factor, int side, bool panels) {
    const Expr& expr = kernel_.exprs[factor];
    const int rank = kernel_.rank();
    const int lanes = schedule_.lanes;
    Pack pack{.expr = factor,
              .depth = depth(),
              .strides = Dims(rank, 0),
              .offset = schedule_.scratch_bytes};
    const int64_t panel = side == n_ ? RoundUp(tile(side), lanes) : tile(side);
    int64_t stride = panels ? panel : 1;
    for (int axis = rank - 1; axis >= k_; --axis) {
      if (!Has(expr.axes, axis)) continue;
      pack.strides[axis] = stride;
      stride *= block_[axis];
    }
    pack.strides[side] = panels ? stride / panel : RoundUp(stride, lanes);
    pack.tile_strides = pack.strides;
    if (panels) pack.tile_strides[side] = 1;
    schedule_.scratch_bytes +=
        RoundUp(pack.strides[side] * RoundUp(block_[side], panel) *
                    ir::SizeOf(expr.dtype),
                kCacheLineBytes);

    // With wide vectors, the tile drains L1 faster than the hardware refills
    // it.
    if (side == n_ && cpu_.vector_bytes == kCacheLineBytes &&
        schedule_.scratch_bytes - pack.offset > cpu_.l1_bytes) {
      pack.lead = kLeadTerms * panel;
    }

    // It is filled in the order that its source is stored.
    const Shape& source = StridesOf(factor);
    const int contiguous = ContiguousAxis(source);
    Nest& nest = pack.nest;
    nest.tile.assign(rank, 1);
    nest.lane_axis = panels ? side : rank - 1;
    if (panels) {
      nest.tile[side] = tile(side);
      if (Has(expr.axes, rank - 1)) nest.tile.back() = tile(rank - 1);
    }
    for (const int axis : {nest.lane_axis, contiguous}) {
      if (axis >= k_) nest.tile[axis] = std::min<int64_t>(lanes, block_[axis]);
    }
    const bool side_first =
        TypicalStride(source[side]) > TypicalStride(source[rank - 1]);
    if (side_first) nest.loops.push_back({side, nest.tile[side]});
    for (int axis = k_; axis < rank; ++axis) {
      if (Has(expr.axes, axis)) nest.loops.push_back({axis, nest.tile[axis]});
    }
    if (!side_first) nest.loops.push_back({side, nest.tile[side]});
    // Runs too short for the hardware's prefetcher.
    const int outer = nest.loops.front().axis;
    if (contiguous != kNone && contiguous != outer && IsBlocked(contiguous) &&
        !schedule_.next_block_fetch && Bytes(expr.axes) > cpu_.l2_bytes) {
      const int64_t rows =
          CeilDiv(kPackPrefetchBytes, block_[contiguous] * element_bytes_);
      nest.prefetches.push_back(
          {AccessOf(factor), std::max(rows, nest.tile[outer]) * source[outer],
           /*near=*/true});
    }
    schedule_.packs.push_back(std::move(pack));
  }

  const Kernel& kernel_;
  const Cpu& cpu_;
  const int m_, n_;
  const int k_;  // The outermost reduced axis, the only one that is blocked.
  const int element_bytes_;
  Dims block_;  // The extents of a cache block.
  absl::InlinedVector<int, 2> a_, b_;
  AxisSet rows_ = 0;        // The free axes that B is reused along.
  double inner_depth_ = 1;  // The volume of the other reduced axes.
  Schedule schedule_;
};

}  // namespace

int RowAxisOfProduct(const Kernel& kernel, int n) {
  if (kernel.fold == kNone) return kNone;
  // Only the first reduced axis is cut into blocks that fit in a pack.
  for (int axis = kernel.num_free + 1; axis < kernel.rank(); ++axis) {
    if (!kernel.extents[axis].is_constant()) return kNone;
  }
  const AxisSet term_axes = kernel.exprs[kernel.term()].axes;
  // Only a sum of products may be one long chain in f32.
  const bool plain_f32_sum =
      kernel.exprs[kernel.term()].dtype == ir::DType::kF32 &&
      kernel.exprs[kernel.fold].function == ir::Function::kAdd &&
      !kernel.SumsProducts();
  if (!Has(term_axes, n) || plain_f32_sum) return kNone;
  AxisSet candidates = term_axes & kernel.free_axes();
  for (const Expr& expr : kernel.exprs) {
    if (!expr.in_fold || expr.kind != Expr::kLoad) continue;
    if (kernel.accesses[expr.access].indexed()) return kNone;
    if (Has(expr.axes, n)) candidates &= ~expr.axes;
  }
  int m = kNone;
  for (int axis = 0; axis < kernel.num_free; ++axis) {
    if (!Has(candidates, axis)) continue;
    if (m == kNone || kernel.length(axis) >= kernel.length(m)) m = axis;
  }
  if (m == kNone) return kNone;

  int ops = 0;  // Each is repeated for every accumulator.
  for (const Expr& expr : kernel.exprs) {
    if (expr.in_fold && Has(expr.axes, m) && Has(expr.axes, n)) {
      ops += IsCall(expr.function) ? kMaxTermOps + 1 : 1;
    }
  }
  return ops <= kMaxTermOps ? m : kNone;
}

Schedule ScheduleProduct(const Kernel& kernel, int m, int n, int native_lanes,
                         const Cpu& cpu) {
  return ProductScheduler(kernel, m, n, native_lanes, cpu).Run();
}

}  // namespace yolk::plan

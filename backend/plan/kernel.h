// A kernel says what a loop nest computes; its schedule says how.

#ifndef YOLK_BACKEND_PLAN_KERNEL_H_
#define YOLK_BACKEND_PLAN_KERNEL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "backend/plan/target.h"
#include "backend/runtime/program.h"
#include "ir/form.h"
#include "ir/function.h"
#include "ir/tensor.h"
#include "ir/type.h"
#include "support/position.h"

namespace yolk::plan {

using ir::Dims;
using ir::Extent;
using ir::Shape;

inline constexpr int kCacheLineBytes = 64;
inline constexpr int kNone = -1;  // For an absent index of any kind.

// One bit per axis of a kernel.
using AxisSet = uint64_t;
inline constexpr int kMaxAxes = 64;
inline AxisSet Only(int axis) { return AxisSet{1} << axis; }
inline bool Has(AxisSet set, int axis) { return (set & Only(axis)) != 0; }

inline int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
inline int64_t RoundUp(int64_t a, int64_t b) { return CeilDiv(a, b) * b; }

// Whether it is one in every call.
inline bool IsMultiple(Extent x, Extent of) {
  return ir::ExactQuotient(x, of).has_value();
}

// An index into Plan::buffers.
using BufferId = int32_t;

// Where each point of a kernel lies in a buffer. All distances are in elements.
struct Access {
  // The axes that its position varies along.
  AxisSet axes() const;
  bool indexed() const { return index_stride != 0; }
  // Whether each point of a kernel is at the same place in both.
  bool LiesLike(const Access& other) const {
    return offset == other.offset && strides == other.strides && !indexed() &&
           !other.indexed();
  }

  BufferId buffer = kNone;
  Shape strides;  // One per axis.
  Extent offset = 0;
  // An indexed access moves this much further for each unit of an index, which
  // is an expression and varies along `index_axes`.
  Extent index_stride = 0;
  AxisSet index_axes = 0;
  // How far the origin moves with each strip, and with each task, of a Step.
  Extent strip_stride = 0;
  Extent task_stride = 0;
  // An earlier access that it keeps its distance from, so that one register
  // can address both.
  int follows = kNone;
};

// A scalar at each point of a kernel.
struct Expr {
  enum Kind : uint8_t {
    kLoad,     // From `access`. If that is indexed, its operand is the index.
    kLiteral,  // `literal`.
    kApply,    // `function` of `operands`.
    kFold,     // Its operand, combined by `function` over the reduced axes.
    kScan,     // The same up to this point, along the kernel's ordered axis.
    kChoice,   // The operand at the point's place along the choice axis.
  };

  Kind kind;
  ir::DType dtype;  // A fold's may be wider than its operand's.
  ir::Function function = ir::Function::kAdd;
  absl::InlinedVector<int, 3> operands;  // Earlier expressions.
  int access = kNone;
  // Whether a load is from the buffer of positions, which has no memory.
  bool counts = false;
  std::optional<ir::Tensor> literal;  // Of one element.
  AxisSet axes = 0;                   // Those that it varies along.
  bool in_fold = false;  // Whether the fold's operand is made of it.
};

// Cuts what is left of `axis` into pieces of `step` elements.
struct Loop {
  int axis;
  int64_t step;
};

// Asks for the line that is `distance` elements past each one of a tile.
struct Prefetch {
  int access;
  Extent distance;
  bool near = false;  // Into L1, and not just L2.
};

// Fetches consecutive lines, at a steady pace, while a kernel runs. That order
// is the quickest for memory, whichever order the tiles read them in.
struct ReadAhead {
  int access;
  int64_t start;  // In bytes from the access's origin.
  double bytes_per_point;
};

// Fetches the block of an access that comes next, a little in each step of the
// fold, so that memory is busy all the time that the arithmetic takes. The
// block is rows of contiguous elements. The tiles take one piece of a row each,
// in order, or else several whole rows.
struct NextBlockFetch {
  int access;
  int depth;  // The last of this many loops goes from block to block.
  // From the start of a block to that of the next, within that loop and at its
  // end.
  int64_t distance, wrap_distance;
  int64_t row_stride;
  int64_t pieces_per_row = 1;
  int64_t piece_elements;
  int64_t rows_per_tile = 1;
  int64_t bytes_per_term;  // How far it moves with the reduced axis.
};

// Fetches the part of a row that a lookup or a scatter will come to `distance`
// steps further along `axis`, which no hardware can foresee.
struct RowFetch {
  int access;
  int index_access;  // Where its indices lie.
  int axis;
  int64_t distance;
};

// Loops around a tile: a block of points that is computed in registers, by
// straight-line code. An axis's last loop steps by its tile, and an earlier
// one, which makes a cache block, by a multiple of that.
struct Nest {
  absl::InlinedVector<Loop, 8> loops;  // Outermost first.
  Dims tile;                           // One extent per axis.
  int lane_axis = 0;                   // The axis that vectors lie along.
  absl::InlinedVector<Prefetch, 2> prefetches;
};

// A copy of one block of an expression, laid out in the order it will be read.
struct Pack {
  int expr;
  int depth;  // It is filled inside this many of the kernel's loops.
  Nest nest;  // How it is filled.
  // A tile starts at `strides` times its distance from the start of the block,
  // and its own points are `tile_strides` apart.
  Dims strides;
  Dims tile_strides;
  int64_t offset = 0;  // In bytes, from the start of the kernel's scratch.
  int64_t lead = 0;    // How many elements ahead the fold fetches it into L1.
  // The other factor of a Gram matrix, if it reads this copy too. The copy then
  // spans its whole axis, and a tile's rows lie within one of its panels.
  int twin = kNone;
};

struct Schedule {
  // Whether a fold has all of the access on its way to L2 well before it is
  // read.
  bool FetchesFromAfar(int access) const {
    return next_block_fetch && next_block_fetch->access == access;
  }
  // Whether one pack holds both factors, so that the fold loads nothing else.
  bool PacksTwins() const { return !packs.empty() && packs[0].twin != kNone; }

  Nest nest;
  int lanes = 1;

  // The loops from this depth in are all over reduced axes, and accumulate in
  // registers. A reduced loop further out keeps partial results in the output.
  int fold_depth = 0;
  // The lane axis inside the fold: the nest's, or a reduced one.
  int fold_lane_axis = 0;
  int ways = 1;  // Independent accumulators for each result.
  ir::DType accumulator = ir::DType::kF64;

  std::vector<Pack> packs;
  int64_t scratch_bytes = 0;
  std::optional<NextBlockFetch> next_block_fetch;
  absl::InlinedVector<ReadAhead, 2> read_aheads;
  std::vector<RowFetch> row_fetches;
  // Whether what a tile loads and stores after its fold is fetched before it.
  bool prefetch_results = false;
  // Whether stores go past the caches, if the buffer turns out to be aligned.
  bool streams = false;
  // Whether the tile is an outer product, blocked for the caches.
  bool product = false;
  double cycles = 0;  // Of one strip, if memory kept up.
};

// Restricts a square kernel to one side of its diagonal. Blocks of one cache
// line's worth of elements each way, on the diagonal, belong to both sides.
struct Triangle {
  bool upper;
  int row_axis;
  int column_axis;
};

// A routine that does a kernel's work. Accesses 1 and 2 are its operands.
struct LibraryCall {
  YolkLibraryRoutine routine;
  // As in row-major BLAS. An elementwise routine has only m.
  int64_t m = 1, n = 1, k = 1;
  int64_t lda = 1, ldb = 1, ldc = 1;
  bool transpose_a = false, transpose_b = false;
  int m_axis = kNone;
  int batch_axis = kNone;  // One call for each step along it.
};

struct RoutineSchedule {
  int tasks = 1;
  // If not zero, generated code does the work, on so many matrices at once.
  int lanes = 0;
  int64_t scratch_bytes = 0;  // For each task.
  double cycles = 0;          // From start to end, if memory kept up.
};

// A routine of the runtime. Its operands are all of the kernel's accesses.
struct RoutineCall {
  absl::string_view name;  // The operation's.
  ir::form::Routine routine;
  Position position;  // For its failure.
  RoutineSchedule schedule;
  // Whether its kernel's axis goes over lines, each as long as an access's
  // stride. Its operations and cycles are then those of one line.
  bool goes_by_lines = false;
  int num_stores = 1;  // They are the first accesses.
};

// Stores its last expression at each point of its free axes. These come first,
// outermost in the store first, and there is at least one. There are reduced
// axes if and only if there is a fold.
struct Kernel {
  int rank() const { return static_cast<int>(extents.size()); }
  bool IsReduced(int axis) const { return axis >= num_free; }
  // Whether it becomes code of its own.
  bool generated() const { return !library_call && !routine_call; }
  bool CanGoByStrips() const {
    return generated() || (routine_call && routine_call->goes_by_lines);
  }
  bool scans() const { return exprs.back().kind == Expr::kScan; }
  ir::DType dtype() const { return exprs.back().dtype; }
  const Access& store() const { return accesses[0]; }
  absl::Span<const Access> stores() const {
    return absl::MakeSpan(accesses).first(
        routine_call ? routine_call->num_stores : 1);
  }
  // Requires one of its own.
  bool IsStore(const Access& access) const { return &access < stores().end(); }
  int result() const { return static_cast<int>(exprs.size()) - 1; }
  // The expression that the fold combines.
  int term() const { return exprs[fold].operands[0]; }
  // Whether the term is a product that is added with no rounding in between.
  bool SumsProducts() const;
  // What to plan for along an axis, and the points in the box that `axes` span.
  // With symbols they are typical values.
  int64_t length(int axis) const { return ir::TypicalLength(extents[axis]); }
  double Volume(AxisSet axes) const;
  // The most that a tile may cover of an axis. Where the extent has symbols, it
  // leaves room for a whole vector.
  int64_t WidestTile(int axis) const;
  // Whether only the call knows the extent of an axis, or of its strips.
  bool IsOpen(int axis) const {
    return !extents[axis].is_constant() ||
           (axis == strip_axis && !all_strips_extent.is_constant());
  }
  AxisSet free_axes() const { return Only(num_free) - 1; }
  AxisSet all_axes() const { return ~AxisSet{0} >> (kMaxAxes - rank()); }
  // In elements, from the access that it follows, or zero if there is none.
  Extent DistanceFromLeader(const Access& access) const {
    return access.follows == kNone
               ? Extent(0)
               : access.offset - accesses[access.follows].offset;
  }
  // The access that touches most elements. A tie goes to the earlier.
  int LargestAccess() const;

  // The extent of the last strip. Zero if it has no strips. Requires that
  // they are not open.
  int64_t ShortStripExtent() const;
  // Those that its code needs, ascending. Their values follow its accesses and
  // its scratch among its operands, each in the place of a pointer.
  std::vector<ir::Symbol> Symbols() const;

  // Sets each Expr::axes from the accesses.
  void InferAxes();

  Shape extents;  // One with symbols may be zero in a call.
  int num_free = 0;
  std::vector<Expr> exprs;
  int fold = kNone;
  std::vector<Access> accesses;  // The store, then the loads.
  int store_index = kNone;  // The expression that an indexed store goes by.
  // Along these a point may need what an earlier one stored, so points are
  // neither lanes of one vector nor shared among tasks.
  AxisSet ordered_axes = 0;
  // A short axis along which each point has a formula of its own. A tile covers
  // it whole, so the choice is made while compiling.
  int choice_axis = kNone;
  std::optional<Triangle> triangle;
  bool is_gram = false;  // Whether it is a triangle of X Xᵀ, with no weights.

  // In a Step of several strips, extents[strip_axis] is that of one strip. If
  // the axis is reduced, a task's strips accumulate in the output.
  int strip_axis = kNone;
  Extent all_strips_extent = 0;  // That of the whole axis.

  std::optional<LibraryCall> library_call;
  std::shared_ptr<const RoutineCall> routine_call;
  Schedule schedule;         // If it is generated. A routine may have scratch.
  BufferId scratch = kNone;  // For the schedule's packs.
};

// Whether `expr` is a division that takes one reciprocal for this many vectors
// of a tile, if they have the same divisor.
inline constexpr int kVectorsPerDivisor = 8;
bool MayShareDivisor(const Kernel& kernel, const Expr& expr, const Cpu& cpu);

// The axes with a nonzero stride.
AxisSet AxesOf(const Shape& strides);

// What to plan for. A stride with symbols counts as too long to interleave.
int64_t TypicalStride(Extent stride);
Dims TypicalStrides(const Shape& strides);

// Those axes, by descending size of stride. Where symbols leave that open, by
// typical size.
Dims OutermostFirst(const Shape& strides);

// The first axis with a stride of one, or kNone.
int ContiguousAxis(const Shape& strides);

// How the vectors of a tile move between registers and memory.
enum class Transfer : uint8_t {
  kBroadcast,   // All lanes are one element.
  kContiguous,  // Lanes are neighbours.
  kReversed,    // Lanes are neighbours, from the last to the first.
  kSpaced,      // Lanes are a few elements apart, and the tile has none between
                // them.
  kInterleaved,  // A few vectors of the tile share one run of memory.
  kTransposed,   // Another axis of the tile is contiguous.
  kScattered,    // Lane by lane.
};
inline constexpr int kMaxInterleave = 4;

// Whether an axis with this stride counts as one within a vector's lanes.
inline bool LiesBetweenLanes(Extent stride, int64_t lane_stride) {
  return stride.is_constant() && stride.constant() < lane_stride;
}

Transfer ChooseTransfer(const Shape& strides, const Dims& tile, int lane_axis);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_KERNEL_H_

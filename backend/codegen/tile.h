// A block of a kernel's points, held in vector registers.

#ifndef YOLK_BACKEND_CODEGEN_TILE_H_
#define YOLK_BACKEND_CODEGEN_TILE_H_

#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "backend/codegen/builder.h"
#include "backend/plan/kernel.h"

namespace yolk::codegen {

// Where a tile's points are in memory.
struct Region {
  Value origin;
  ir::Shape strides;
  ir::DType dtype;
  // Whether whole vectors are aligned, and go past the caches.
  bool streamed = false;
  // Whether it is in the buffer of positions, which has no memory.
  bool counts = false;
};

// A vector is named by the point in its first lane, relative to the tile's
// origin. Nothing outside the tile is ever read or written.
class Tile {
 public:
  using Point = ir::Dims;

  // With `live_lanes`, it is one vector wide, and has only so many of its
  // lanes. The others may hold any numbers.
  Tile(Builder& builder, ir::Dims size, int lane_axis, int lanes,
       Value live_lanes = nullptr);

  const ir::Dims& size() const { return size_; }
  int lanes() const { return lanes_; }
  int lane_axis() const { return lane_axis_; }
  // Every vector, in row-major order but with the lane axis innermost.
  const std::vector<Point>& points() const { return points_; }
  // The position of `point` in points().
  int IndexOf(const Point& point) const;
  // How many of its lanes are inside the tile.
  int CountAt(const Point& point) const;
  // Those lanes of `inside`, and the others of `outside`.
  Value Blend(Value inside, Value outside, const Point& point);
  // The same vectors, with the axes from `first_reduced` on outermost.
  std::vector<Point> InFoldOrder(int first_reduced) const;
  // The offsets of the tile's points that are multiples of `line` along the
  // contiguous axis: one in each cache line, if the tile starts on one.
  ir::Shape LineOffsets(const ir::Shape& strides, int line) const;

  Value Load(const Region& region, const Point& point);
  // The same, but it shares no work with other vectors, and so may be emitted
  // under a condition.
  Value LoadAlone(const Region& region, const Point& point);
  // Each lane is further on by `stride` times its lane of `indices`. Unless
  // `per_lane`, those are all equal.
  Value LoadIndexed(Region region, const Point& point, Value indices,
                    ir::Extent stride, bool per_lane);
  // Takes one vector for each of points().
  void Store(const Region& region, const Values& vectors);

 private:
  // The distance of `point` from the origin, over axes with smaller strides
  // than the lane axis, and over the rest.
  std::pair<int64_t, ir::Extent> SplitOffset(const Region& region,
                                             const Point& point) const;
  Value Address(const Region& region, const Point& point);
  Value At(const Region& region, ir::Extent offset);
  // Of a lane of the vector whose first is at `offset`. One that is not live
  // gets the address of the first.
  Value AtLane(const Region& region, ir::Extent offset, int lane);
  plan::Transfer TransferOf(const Region& region) const;
  // The lanes of a vector, in an order in which they can be stored.
  std::vector<int> StoreOrder(const Point& point) const;
  Value LoadRun(const Region& region, ir::Extent offset, int count);
  void StoreRun(const Region& region, Value address, Value vector, int count);
  Value LoadSpaced(const Region& region, const Point& point);
  Value Reverse(Value vector, int count);
  Value LoadInterleaved(const Region& region, const Point& point);
  Value LoadTransposed(const Region& region, const Point& point);
  void StoreInterleaved(const Region& region, const Values& vectors);
  void StoreTransposed(const Region& region, const Values& vectors);

  Builder& b_;
  ir::Dims size_;
  int lane_axis_;
  int lanes_;
  Value live_lanes_;
  Value mask_;  // Of those.
  std::vector<Point> points_;
  // By the origin of a region, its strides, an offset from it, and the rows and
  // columns that were loaded: overlapping windows differ in those alone.
  absl::flat_hash_map<std::tuple<Value, ir::Shape, ir::Extent, int, int>,
                      Values>
      blocks_;
};

// Of a square of vectors. Missing rows become poison lanes.
Values Transpose(Builder& b, Values rows);

// Lane i of the result combines all the lanes of vectors[i]. There are no more
// vectors than lanes.
Value FoldEach(Builder& b, Values vectors,
               absl::FunctionRef<Value(Value, Value)> combine);

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_TILE_H_

#include "backend/codegen/tile.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace yolk::codegen {
namespace {

using ir::Extent;
using plan::Transfer;

// Swaps the lanes of `x` whose number has bit `distance` set with the lanes of
// `y` that lack it. Doing so for every bit transposes a square of vectors.
std::pair<Value, Value> Butterfly(Builder& b, Value x, Value y, int distance) {
  const int lanes = Builder::LanesOf(x);
  std::vector<int> low(lanes);
  std::vector<int> high(lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    const bool set = (lane & distance) != 0;
    low[lane] = set ? lanes + lane - distance : lane;
    high[lane] = set ? lanes + lane : lane + distance;
  }
  return {b.Shuffle(x, y, low), b.Shuffle(x, y, high)};
}

// Lane i is lane pick(i).second of sources[pick(i).first], for i below `count`.
Value Collect(Builder& b, const Values& sources, int count,
              absl::FunctionRef<std::pair<int, int>(int)> pick) {
  const int lanes = Builder::LanesOf(sources[0]);
  Value result = Builder::PoisonLike(sources[0]);
  for (int source = 0; std::cmp_less(source, sources.size()); ++source) {
    std::vector<int> mask(lanes, -1);
    for (int lane = 0; lane < count; ++lane) {
      const auto [from, position] = pick(lane);
      if (from < source) mask[lane] = lane;
      if (from == source) mask[lane] = lanes + position;
    }
    result = b.Shuffle(result, sources[source], mask);
  }
  return result;
}

// Lane i is the first lane of elements[i].
Value Assemble(Builder& b, const Values& elements) {
  return Collect(b, elements, elements.size(),
                 [](int lane) { return std::pair(lane, 0); });
}

// An axis of the tile along which the region is contiguous.
int ContiguousAxis(const Region& region, const ir::Dims& size) {
  int axis = 0;
  while (region.strides[axis] != 1 || size[axis] == 1) ++axis;
  return axis;
}

}  // namespace

Values Transpose(Builder& b, Values rows) {
  const int lanes = Builder::LanesOf(rows[0]);
  rows.resize(lanes, Builder::PoisonLike(rows[0]));
  for (int distance = 1; distance < lanes; distance *= 2) {
    for (int i = 0; i < lanes; ++i) {
      if ((i & distance) != 0) continue;
      std::tie(rows[i], rows[i + distance]) =
          Butterfly(b, rows[i], rows[i + distance], distance);
    }
  }
  return rows;
}

Tile::Tile(Builder& builder, ir::Dims size, int lane_axis, int lanes,
           Value live_lanes)
    : b_(builder),
      size_(std::move(size)),
      lane_axis_(lane_axis),
      lanes_(lanes),
      live_lanes_(live_lanes),
      mask_(live_lanes ? builder.MaskOfFirst(live_lanes, lanes) : nullptr) {
  points_.emplace_back(size_.size(), 0);
  const auto repeat = [&](int axis, int step) {
    if (size_[axis] <= step) return;
    std::vector<Point> points;
    for (Point point : points_) {
      for (; point[axis] < size_[axis]; point[axis] += step) {
        points.push_back(point);
      }
    }
    points_ = std::move(points);
  };
  for (int axis = 0; std::cmp_less(axis, size_.size()); ++axis) {
    if (axis != lane_axis) repeat(axis, 1);
  }
  repeat(lane_axis, lanes);
}

int Tile::IndexOf(const Point& point) const {
  int index = 0;
  for (int axis = 0; std::cmp_less(axis, size_.size()); ++axis) {
    if (axis != lane_axis_) index = index * size_[axis] + point[axis];
  }
  return index * plan::CeilDiv(size_[lane_axis_], lanes_) +
         point[lane_axis_] / lanes_;
}

int Tile::CountAt(const Point& point) const {
  return std::min<int64_t>(lanes_, size_[lane_axis_] - point[lane_axis_]);
}

Value Tile::Blend(Value inside, Value outside, const Point& point) {
  return mask_ ? b_.Select(mask_, inside, outside)
               : b_.Blend(inside, outside, CountAt(point));
}

std::vector<Tile::Point> Tile::InFoldOrder(int first_reduced) const {
  std::vector<Point> points = points_;
  const auto key = [&](const Point& point) {
    return std::pair(Point(point.begin() + first_reduced, point.end()),
                     IndexOf(point));
  };
  std::sort(points.begin(), points.end(),
            [&](const Point& x, const Point& y) { return key(x) < key(y); });
  return points;
}

ir::Shape Tile::LineOffsets(const ir::Shape& strides, int line) const {
  ir::Shape offsets = {0};
  for (size_t axis = 0; axis < size_.size(); ++axis) {
    if (strides[axis] == 0) continue;
    const int64_t step =
        plan::CeilDiv(line, std::abs(plan::TypicalStride(strides[axis])));
    const size_t count = offsets.size();
    for (int64_t position = step; position < size_[axis]; position += step) {
      for (size_t i = 0; i < count; ++i) {
        offsets.push_back(offsets[i] + position * strides[axis]);
      }
    }
  }
  return offsets;
}

std::pair<int64_t, Extent> Tile::SplitOffset(const Region& region,
                                             const Point& point) const {
  const int64_t lane_stride = plan::TypicalStride(region.strides[lane_axis_]);
  Extent inner = 0;
  Extent outer = 0;
  for (size_t axis = 0; axis < point.size(); ++axis) {
    const Extent stride = region.strides[axis];
    (plan::LiesBetweenLanes(stride, lane_stride) ? inner : outer) +=
        stride * point[axis];
  }
  return {inner.constant(), outer};
}

Value Tile::At(const Region& region, Extent offset) {
  return b_.Advance(region.origin, b_.Index(offset), region.dtype);
}

Value Tile::AtLane(const Region& region, Extent offset, int lane) {
  const Extent distance = lane * region.strides[lane_axis_];
  if (mask_ == nullptr || distance == 0) return At(region, offset + distance);
  Value is_live = b_.Less(b_.Index(lane), live_lanes_);
  return b_.Advance(At(region, offset),
                    b_.Select(is_live, b_.Index(distance), b_.Index(0)),
                    region.dtype);
}

// A run of memory that several lanes share would end where only the call knows.
Transfer Tile::TransferOf(const Region& region) const {
  const Transfer transfer =
      plan::ChooseTransfer(region.strides, size_, lane_axis_);
  const bool shares_run = transfer == Transfer::kInterleaved ||
                          transfer == Transfer::kSpaced ||
                          transfer == Transfer::kReversed;
  return mask_ != nullptr && shares_run ? Transfer::kScattered : transfer;
}

// The first goes last if it must replace what lanes that are not live left.
std::vector<int> Tile::StoreOrder(const Point& point) const {
  std::vector<int> lanes(CountAt(point));
  std::iota(lanes.begin(), lanes.end(), 0);
  if (mask_ != nullptr) std::ranges::reverse(lanes);
  return lanes;
}

Value Tile::Address(const Region& region, const Point& point) {
  const auto [inner, outer] = SplitOffset(region, point);
  return At(region, inner + outer);
}

Value Tile::LoadRun(const Region& region, Extent offset, int count) {
  return b_.Load(At(region, offset), region.dtype, std::min(count, lanes_),
                 lanes_);
}

void Tile::StoreRun(const Region& region, Value address, Value vector,
                    int count) {
  if (region.streamed && count == lanes_) return b_.Stream(address, vector);
  b_.Store(address, vector, count);
}

Value Tile::Reverse(Value vector, int count) {
  std::vector<int> mask(lanes_, -1);
  for (int lane = 0; lane < count; ++lane) mask[lane] = count - 1 - lane;
  return b_.Shuffle(vector, vector, mask);
}

Value Tile::Load(const Region& region, const Point& point) {
  const Transfer transfer = TransferOf(region);
  if (!region.counts && transfer == Transfer::kInterleaved)
    return LoadInterleaved(region, point);
  if (!region.counts && transfer == Transfer::kTransposed)
    return LoadTransposed(region, point);
  return LoadAlone(region, point);
}

Value Tile::LoadAlone(const Region& region, const Point& point) {
  const auto [inner, outer] = SplitOffset(region, point);
  const int count = CountAt(point);
  const Extent stride = region.strides[lane_axis_];
  if (region.counts)
    return b_.Positions(Address(region, point), stride, lanes_);
  if (stride == 0)
    return b_.LoadSplat(Address(region, point), region.dtype, lanes_);
  if (mask_ != nullptr) {
    if (stride == 1)
      return b_.LoadMasked(Address(region, point), region.dtype, mask_);
  } else if (stride == 1 || count == 1) {
    return LoadRun(region, inner + outer, count);
  } else if (stride == -1) {
    return Reverse(LoadRun(region, inner + outer - (count - 1), count), count);
  } else if (stride.is_constant() && stride.constant() > 0 &&
             stride.constant() <= plan::kMaxInterleave) {
    return LoadSpaced(region, point);
  }
  Values elements;
  for (int lane = 0; lane < count; ++lane) {
    elements.push_back(
        b_.Load(AtLane(region, inner + outer, lane), region.dtype, 1, lanes_));
  }
  return Assemble(b_, elements);
}

Value Tile::LoadIndexed(Region region, const Point& point, Value indices,
                        Extent stride, bool per_lane) {
  if (region.counts) {
    return b_.Binary(
        LLVMAdd, LoadAlone(region, point),
        b_.Binary(LLVMMul, indices, b_.Repeat(b_.Index(stride), lanes_)));
  }
  const auto moved = [&](Value pointer, int lane) {
    return b_.Advance(pointer, b_.Scale(b_.Lane(indices, lane), stride),
                      region.dtype);
  };
  if (!per_lane) {
    region.origin = moved(region.origin, 0);
    return LoadAlone(region, point);
  }
  if (mask_ != nullptr)
    indices = Blend(indices, b_.SplatLike(0, indices), point);
  const auto [inner, outer] = SplitOffset(region, point);
  Values elements;
  for (int lane = 0; lane < CountAt(point); ++lane) {
    elements.push_back(b_.Load(moved(AtLane(region, inner + outer, lane), lane),
                               region.dtype, 1, lanes_));
  }
  return Assemble(b_, elements);
}

// Loads all from the first lane's element to the last's, and picks from that.
Value Tile::LoadSpaced(const Region& region, const Point& point) {
  const auto [inner, outer] = SplitOffset(region, point);
  const int stride = region.strides[lane_axis_].constant();
  const int count = CountAt(point);
  const int span = (count - 1) * stride + 1;
  // The last vector overlaps the one before, so that it needs no mask.
  const int last_start = std::max(0, span - lanes_);
  Values runs;
  for (int i = 0; i < span; i += lanes_) {
    runs.push_back(
        LoadRun(region, inner + outer + std::min(i, last_start), span));
  }
  return Collect(b_, runs, count, [&](int lane) {
    const int run = lane * stride / lanes_;
    return std::pair(run, lane * stride - std::min(run * lanes_, last_start));
  });
}

Value Tile::LoadInterleaved(const Region& region, const Point& point) {
  const auto [inner, outer] = SplitOffset(region, point);
  const int stride = region.strides[lane_axis_].constant();
  const int count = CountAt(point);
  Values& run = blocks_[{region.origin, region.strides, outer, count, stride}];
  for (int i = run.size() * lanes_; i < count * stride; i += lanes_) {
    run.push_back(LoadRun(region, outer + i, count * stride - i));
  }
  return Collect(b_, run, count, [&](int lane) {
    const int element = inner + lane * stride;
    return std::pair(element / lanes_, element % lanes_);
  });
}

Value Tile::LoadTransposed(const Region& region, const Point& point) {
  const auto [inner, outer] = SplitOffset(region, point);
  const int axis = ContiguousAxis(region, size_);
  const int column = point[axis] % lanes_;
  const Extent corner = inner + outer - column;
  const int rows = CountAt(point);
  const int width =
      std::min<int64_t>(lanes_, size_[axis] - (point[axis] - column));
  Values& columns =
      blocks_[{region.origin, region.strides, corner, rows, width}];
  if (columns.empty()) {
    for (int row = 0; row < rows; ++row) {
      columns.push_back(
          b_.Load(AtLane(region, corner, row), region.dtype, width, lanes_));
    }
    columns = Transpose(b_, std::move(columns));
  }
  return columns[column];
}

void Tile::Store(const Region& region, const Values& vectors) {
  const Transfer transfer = TransferOf(region);
  if (transfer == Transfer::kInterleaved) {
    return StoreInterleaved(region, vectors);
  }
  if (transfer == Transfer::kTransposed) {
    return StoreTransposed(region, vectors);
  }
  for (size_t i = 0; i < points_.size(); ++i) {
    Point point = points_[i];
    const int count = CountAt(point);
    if (transfer == Transfer::kReversed) {
      point[lane_axis_] += count - 1;
      b_.Store(Address(region, point), Reverse(vectors[i], count), count);
      continue;
    }
    if (transfer == Transfer::kContiguous || transfer == Transfer::kBroadcast) {
      if (mask_ != nullptr) {
        b_.StoreMasked(Address(region, point), vectors[i], mask_);
      } else {
        StoreRun(region, Address(region, point), vectors[i], count);
      }
      continue;
    }
    const auto [inner, outer] = SplitOffset(region, point);
    for (const int lane : StoreOrder(point)) {
      b_.Store(AtLane(region, inner + outer, lane),
               b_.Shuffle(vectors[i], vectors[i], {lane}), 1);
    }
  }
}

void Tile::StoreInterleaved(const Region& region, const Values& vectors) {
  const int stride = region.strides[lane_axis_].constant();
  for (const Point& point : points_) {
    const auto [inner, outer] = SplitOffset(region, point);
    if (inner != 0) continue;
    Values sources(stride);
    for (size_t i = 0; i < points_.size(); ++i) {
      const auto [position, run] = SplitOffset(region, points_[i]);
      if (run == outer) sources[position] = vectors[i];
    }
    const int elements = CountAt(point) * stride;
    for (int start = 0; start < elements; start += lanes_) {
      const int count = std::min(lanes_, elements - start);
      Value run = Collect(b_, sources, count, [&](int lane) {
        return std::pair((start + lane) % stride, (start + lane) / stride);
      });
      StoreRun(region, At(region, outer + start), run, count);
    }
  }
}

void Tile::StoreTransposed(const Region& region, const Values& vectors) {
  const int axis = ContiguousAxis(region, size_);
  for (const Point& corner : points_) {
    if (corner[axis] % lanes_ != 0) continue;
    Values columns;
    const int64_t end = std::min(corner[axis] + lanes_, size_[axis]);
    for (Point point = corner; point[axis] < end; ++point[axis]) {
      columns.push_back(vectors[IndexOf(point)]);
    }
    const Values rows = Transpose(b_, columns);
    const auto [inner, outer] = SplitOffset(region, corner);
    for (const int row : StoreOrder(corner)) {
      StoreRun(region, AtLane(region, inner + outer, row), rows[row],
               columns.size());
    }
  }
}

Value FoldEach(Builder& b, Values vectors,
               absl::FunctionRef<Value(Value, Value)> combine) {
  const int count = vectors.size();
  const int lanes = Builder::LanesOf(vectors[0]);
  for (int distance = 1; distance < lanes; distance *= 2) {
    for (int i = 0; i < count; i += 2 * distance) {
      Value other = vectors[i + distance < count ? i + distance : i];
      const auto [low, high] = Butterfly(b, vectors[i], other, distance);
      vectors[i] = combine(low, high);
    }
  }
  return vectors[0];
}

}  // namespace yolk::codegen

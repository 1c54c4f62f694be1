#include "backend/plan/lower/domain.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace yolk::plan {
namespace {

// Never negative.
int64_t Modulo(int64_t a, int64_t b) { return (a % b + b) % b; }

}  // namespace

using Affine = Domain::Affine;

Affine Affine::Plus(const Affine& other, int64_t factor) const {
  Affine sum = *this;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    sum.strides[axis] += factor * other.strides[axis];
  }
  sum.offset += factor * other.offset;
  return sum;
}

Domain::Domain(int64_t elements) {
  maps_.reserve(8);
  Add(Coordinate(AddAxis(elements, Role::kFree)));
}

Domain::MapId Domain::Add(Affine map) {
  const MapId id = std::ranges::find(maps_, map) - maps_.begin();
  if (id == std::ssize(maps_)) maps_.push_back(std::move(map));
  return id;
}

int Domain::AddAxis(int64_t extent, Role role) {
  extents_.push_back(extent);
  roles_.push_back(role);
  for (Affine& map : maps_) map.strides.push_back(0);
  return rank() - 1;
}

Affine Domain::Coordinate(int axis) const {
  Affine map{Dims(rank(), 0)};
  map.strides[axis] = extents_[axis] > 1;
  return map;
}

int64_t Domain::Lowest(const Affine& map) const {
  return ir::View{extents_, map.strides, map.offset}.Lowest();
}

int64_t Domain::Highest(const Affine& map) const {
  return ir::View{extents_, map.strides, map.offset}.Highest();
}

std::optional<Domain::MapId> Domain::Compose(MapId id, const ir::View& view) {
  const ir::View runs = ir::Coalesce(view);
  const std::optional<Digits> digits = ToDigits(id, runs.shape);
  if (!digits) return std::nullopt;
  Affine place{Dims(rank(), 0), runs.offset};
  for (size_t i = 0; i < runs.shape.size(); ++i) {
    place = place.Plus((*digits)[i], runs.strides[i]);
  }
  return Add(std::move(place));
}

std::optional<Domain::Around> Domain::Separate(MapId id, const Dims& shape,
                                               int begin, int end) {
  const auto volume = [&](int from, int to) {
    return ir::NumElements({shape.begin() + from, shape.begin() + to});
  };
  const Dims radices = {volume(0, begin), volume(begin, end),
                        volume(end, shape.size())};
  const std::optional<Digits> digits = ToDigits(id, radices);
  if (!digits) return std::nullopt;
  return Around{(*digits)[0], (*digits)[1], (*digits)[2], radices[2]};
}

std::optional<Domain::Digits> Domain::ToDigits(MapId id, const Dims& shape) {
  Digits digits(std::max<size_t>(shape.size(), 1));
  digits[0] = maps_[id];
  for (int i = std::ssize(shape) - 1; i > 0; --i) {
    if (std::optional<Affine> digit = TakeRemainder(digits[0], shape[i])) {
      digits[i] = *std::move(digit);
    } else if (SplitAtWrap(digits[0], shape[i])) {
      return ToDigits(id, shape);
    } else {
      return std::nullopt;
    }
  }
  return digits;
}

// The remainders at the origin and one step from it fix the only candidate.
std::optional<Affine> Domain::TakeRemainder(Affine& map,
                                            int64_t divisor) const {
  Affine remainder{map.strides, Modulo(map.offset, divisor)};
  for (int64_t& stride : remainder.strides) {
    stride = Modulo(map.offset + stride, divisor) - remainder.offset;
  }
  if (Lowest(remainder) < 0 || Highest(remainder) >= divisor)
    return std::nullopt;
  map = map.Plus(remainder, -1);
  for (int64_t& stride : map.strides) stride /= divisor;
  map.offset /= divisor;
  return remainder;
}

bool Domain::SplitAtWrap(const Affine& map, int64_t divisor) {
  for (int axis = 0; axis < rank() && rank() < kMaxAxes; ++axis) {
    const int64_t period = divisor / std::gcd(map.strides[axis], divisor);
    if (period == 1 || period >= extents_[axis] ||
        extents_[axis] % period != 0 || roles_[axis] == Role::kScanned ||
        roles_[axis] == Role::kIndex) {
      continue;
    }
    AddAxis(extents_[axis] / period, roles_[axis]);
    extents_[axis] = period;
    for (Affine& other : maps_)
      other.strides.back() = other.strides[axis] * period;
    return true;
  }
  return false;
}

std::optional<Domain::Cut> Domain::FindCut(const Affine& map,
                                           int64_t threshold) const {
  for (int axis = 0; axis < rank(); ++axis) {
    const int64_t stride = map.strides[axis];
    if (stride == 0 || roles_[axis] != Role::kFree) continue;
    // The range of `map` over the first points along the axis.
    Affine first = map;
    first.strides[axis] = 0;
    const int64_t low = Lowest(first);
    const int64_t high = Highest(first);
    // So many steps stay on the side that it starts on, and the next must have
    // crossed altogether.
    const int64_t room = stride > 0 ? threshold - high : low - threshold + 1;
    const int64_t at = CeilDiv(std::max<int64_t>(room, 0), std::abs(stride));
    const bool crossed = stride > 0 ? low + at * stride >= threshold
                                    : high + at * stride < threshold;
    if (crossed && at > 0 && at < extents_[axis]) return Cut{axis, at};
  }
  return std::nullopt;
}

Domain Domain::Side(const Cut& cut, bool second, int num_maps) const {
  Domain side = *this;
  side.maps_.resize(num_maps);
  side.extents_[cut.axis] = second ? extents_[cut.axis] - cut.at : cut.at;
  for (Affine& map : side.maps_) {
    if (second) map.offset += cut.at * map.strides[cut.axis];
  }
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (roles_[axis] == Role::kFree && side.extents_[axis] > 1) continue;
    side.extents_.erase(side.extents_.begin() + axis);
    side.roles_.erase(side.roles_.begin() + axis);
    for (Affine& map : side.maps_)
      map.strides.erase(map.strides.begin() + axis);
  }
  return side;
}

}  // namespace yolk::plan

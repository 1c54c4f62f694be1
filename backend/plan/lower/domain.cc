#include "backend/plan/lower/domain.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace yolk::plan {
namespace {

// Of constants it is never negative. With symbols it is a guess.
Extent Modulo(Extent a, Extent b) {
  const Extent remainder = ir::Divide(a, b).remainder;
  return remainder.typical() < 0 ? remainder + b : remainder;
}

bool HasSureSign(Extent x) { return SurelyAtMost(0, x) || SurelyAtMost(x, 0); }

// After so many steps of `stride`, a remainder by `divisor` repeats.
std::optional<Extent> Period(Extent stride, Extent divisor) {
  if (stride.is_constant() && divisor.is_constant())
    return divisor.constant() / std::gcd(stride.constant(), divisor.constant());
  if (IsMultiple(stride, divisor)) return 1;
  return ir::ExactQuotient(divisor, stride.typical() < 0 ? -stride : stride);
}

}  // namespace

using Affine = Domain::Affine;

Affine Affine::Plus(const Affine& other, Extent factor) const {
  Affine sum = *this;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    sum.strides[axis] += factor * other.strides[axis];
  }
  sum.offset += factor * other.offset;
  return sum;
}

Domain::Domain(Extent elements) {
  maps_.reserve(8);
  Add(Coordinate(AddAxis(elements, Role::kFree)));
}

Domain::MapId Domain::Add(Affine map) {
  const MapId id = std::ranges::find(maps_, map) - maps_.begin();
  if (id == std::ssize(maps_)) maps_.push_back(std::move(map));
  return id;
}

int Domain::AddAxis(Extent extent, Role role) {
  extents_.push_back(extent);
  roles_.push_back(role);
  for (Affine& map : maps_) map.strides.push_back(0);
  return rank() - 1;
}

Affine Domain::Coordinate(int axis) const {
  Affine map{Shape(rank(), 0)};
  map.strides[axis] = extents_[axis] == 1 ? 0 : 1;
  return map;
}

Extent Domain::Lowest(const Affine& map) const {
  return ir::View{extents_, map.strides, map.offset}.Lowest();
}

Extent Domain::Highest(const Affine& map) const {
  return ir::View{extents_, map.strides, map.offset}.Highest();
}

std::optional<Domain::MapId> Domain::Compose(MapId id, const ir::View& view) {
  const ir::View runs = ir::Coalesce(view);
  const std::optional<Digits> digits = ToDigits(id, runs.shape);
  if (!digits) return std::nullopt;
  Affine place{Shape(rank(), 0), runs.offset};
  for (size_t i = 0; i < runs.shape.size(); ++i) {
    place = place.Plus((*digits)[i], runs.strides[i]);
  }
  return Add(std::move(place));
}

std::optional<Domain::Around> Domain::Separate(MapId id, const Shape& shape,
                                               int begin, int end) {
  const auto volume = [&](int from, int to) {
    return ir::NumElements(Shape(shape.begin() + from, shape.begin() + to));
  };
  const Shape radices = {volume(0, begin), volume(begin, end),
                         volume(end, shape.size())};
  const std::optional<Digits> digits = ToDigits(id, radices);
  if (!digits) return std::nullopt;
  return Around{(*digits)[0], (*digits)[1], (*digits)[2], radices[2]};
}

std::optional<Domain::Digits> Domain::ToDigits(MapId id, const Shape& shape) {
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
std::optional<Affine> Domain::TakeRemainder(Affine& map, Extent divisor) const {
  Affine remainder{map.strides, Modulo(map.offset, divisor)};
  for (Extent& stride : remainder.strides) {
    stride = Modulo(map.offset + stride, divisor) - remainder.offset;
  }
  if (!std::ranges::all_of(remainder.strides, HasSureSign) ||
      !SurelyAtMost(0, Lowest(remainder)) ||
      !SurelyLess(Highest(remainder), divisor)) {
    return std::nullopt;
  }
  Affine quotient = map.Plus(remainder, -1);
  quotient.strides.push_back(quotient.offset);
  for (Extent& part : quotient.strides) {
    const std::optional<Extent> exact = ir::ExactQuotient(part, divisor);
    if (!exact) return std::nullopt;
    part = *exact;
  }
  quotient.offset = quotient.strides.back();
  quotient.strides.pop_back();
  map = std::move(quotient);
  return remainder;
}

bool Domain::SplitAtWrap(const Affine& map, Extent divisor) {
  for (int axis = 0; axis < rank() && rank() < kMaxAxes; ++axis) {
    const Extent period = Period(map.strides[axis], divisor).value_or(1);
    const Extent rounds = ir::ExactQuotient(extents_[axis], period).value_or(1);
    if (period == 1 || rounds == 1 || roles_[axis] == Role::kScanned ||
        roles_[axis] == Role::kIndex) {
      continue;
    }
    AddAxis(rounds, roles_[axis]);
    extents_[axis] = period;
    for (Affine& other : maps_)
      other.strides.back() = other.strides[axis] * period;
    return true;
  }
  return false;
}

std::optional<Domain::Cut> Domain::FindCut(const Affine& map,
                                           Extent threshold) const {
  for (int axis = 0; axis < rank(); ++axis) {
    const Extent stride = map.strides[axis];
    if (stride == 0 || roles_[axis] != Role::kFree) continue;
    // The range of `map` over the first points along the axis.
    Affine first = map;
    first.strides[axis] = 0;
    const Extent low = Lowest(first);
    const Extent high = Highest(first);
    // So many steps stay on the side that it starts on, and the next must have
    // crossed altogether.
    const bool rises = stride.typical() > 0;
    const Extent room = rises ? threshold - high : low - threshold + 1;
    const Extent at = -ir::Divide(-room, rises ? stride : -stride).quotient;
    const auto is_below = [&](Extent step) {
      return SurelyLess(high + step * stride, threshold);
    };
    const auto is_above = [&](Extent step) {
      return SurelyAtMost(threshold, low + step * stride);
    };
    if ((rises ? is_below(at - 1) && is_above(at)
               : is_above(at - 1) && is_below(at)) &&
        at != 0 && SurelyAtMost(0, at) && at != extents_[axis] &&
        SurelyAtMost(at, extents_[axis])) {
      return Cut{axis, at};
    }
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
    if (roles_[axis] == Role::kFree && side.extents_[axis] != 1) continue;
    side.extents_.erase(side.extents_.begin() + axis);
    side.roles_.erase(side.roles_.begin() + axis);
    for (Affine& map : side.maps_)
      map.strides.erase(map.strides.begin() + axis);
  }
  return side;
}

}  // namespace yolk::plan

#include "ir/derivative/cotangent.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "ir/axes.h"
#include "ir/derivative/sum.h"
#include "ir/view.h"

namespace yolk::ir::derivative {
namespace {

// Every term goes through every operation by itself, so their number bounds how
// much larger a Jacobian's program is than a gradient's.
constexpr size_t kMostTerms = 12;

// `count` consecutive integers.
struct Run {
  Extent first;
  Extent count;
};

// The i in [0, count) for which `start + step * i` is in [0, limit). Nullopt if
// no polynomials are sure to give them.
std::optional<Run> Clip(Extent start, int64_t step, Extent count,
                        Extent limit) {
  if (step < 0) return Clip(limit - 1 - start, -step, count, limit);
  const auto first_from = [&](Extent bound) -> std::optional<Extent> {
    const Extent gap = bound - start;
    if (SurelyAtMost(gap, 0)) return 0;
    if (SurelyLess(step * (count - 1), gap)) return count;
    const auto [first, rest] = ir::Divide(gap + step - 1, step);
    const bool is_sure = rest.is_constant() && SurelyAtMost(0, first) &&
                         SurelyAtMost(first, count);
    return is_sure ? std::optional(first) : std::nullopt;
  };
  const std::optional<Extent> first = first_from(0), end = first_from(limit);
  if (!first || !end) return std::nullopt;
  return Run{*first, *end - *first};
}

// Gives `axis` a label of its own that fills it.
void Expand(Monomial& term, int axis) {
  MapAxes(
      term, axis, 1, {term.type.shape[axis]}, [](Value x, int) { return x; },
      /*moves=*/true);
}

// Keeps `count` elements along `axis`. False if they are all zero.
bool SliceAxis(Monomial& term, int axis, Extent start, int64_t step,
               Extent count) {
  if (start == 0 && step == 1 && count == term.type.shape[axis]) return true;
  const auto slice_expanded = [&] {
    Expand(term, axis);
    return SliceAxis(term, axis, start, step, count);
  };
  const Place old = term.places[axis];
  if (step % old.step != 0 && old.step % step != 0) return slice_expanded();
  const Extent extent = term.extents[old.label];
  // Go along the sparser of the two, and find its elements among the other's.
  const bool slice_leads = step % old.step == 0;
  const int64_t unit = slice_leads ? old.step : step;
  const auto [distance, misfit] =
      ir::Divide(slice_leads ? start - old.start : old.start - start, unit);
  if (misfit != 0) return !misfit.is_constant() && slice_expanded();
  const int64_t stride = (slice_leads ? step : old.step) / unit;
  const std::optional<Run> shared =
      term.Fills(axis) ? Run{0, count}
                       : Clip(distance, stride, slice_leads ? count : extent,
                              slice_leads ? extent : count);
  if (!shared) return slice_expanded();
  const auto [first, found] = *shared;
  if (found == 0) return false;
  const int64_t label = term.NewLabel(found).label;
  const Place leader{label, first};
  const Place follower{label, distance + stride * first, stride};
  Substitute(term, old.label, slice_leads ? follower : leader);
  term.places[axis] = slice_leads ? leader : follower;
  term.type.shape[axis] = count;
  Normalize(term);
  return true;
}

// Makes `count` axes from `first` into axes of `shape`.
void ReshapeAxes(Monomial& term, int first, int count, const Shape& shape) {
  bool is_uniform = true;
  for (int axis = first; axis < first + count; ++axis) {
    is_uniform &= term.Fills(axis) && !term.IsTied(axis) &&
                  !term.VariesWith({term.places[axis].label});
  }
  if (!is_uniform) {
    const auto reshape = [&](Value x, int axis) {
      Shape all = x.shape();
      const auto* gap = all.begin() + axis;
      all.insert(all.erase(gap, gap + count), shape.begin(), shape.end());
      return Reshaped(x, all);
    };
    return MapAxes(term, first, count, shape, reshape, /*moves=*/true);
  }
  for (int i = 0; i < count; ++i) {
    term.extents[term.places[first].label] = 1;
    term.places.erase(term.places.begin() + first);
    term.type.shape.erase(term.type.shape.begin() + first);
  }
  for (int axis = first; const Extent extent : shape) {
    term.places.insert(term.places.begin() + axis, term.NewLabel(extent));
    term.type.shape.insert(term.type.shape.begin() + axis++, extent);
  }
  Normalize(term);
}

// Reshapes each smallest run of axes by itself, so that the others keep their
// structure. The axes before `axis` are as in `shape` already.
void ReshapeFrom(Monomial& term, int axis, const Shape& shape) {
  const Shape& now = term.type.shape;
  while (now != shape) {
    const bool drops = axis < std::ssize(now) && now[axis] == 1;
    const bool adds = axis < std::ssize(shape) && shape[axis] == 1;
    int from = adds && !drops ? 0 : 1;
    int to = drops && !adds ? 0 : 1;
    const auto run = [&](const Shape& all, int count) {
      return Shape(all.begin() + axis, all.begin() + axis + count);
    };
    while (NumElements(run(now, from)) != NumElements(run(shape, to))) {
      ++(ExactQuotient(NumElements(run(shape, to)), NumElements(run(now, from)))
             ? from
             : to);
    }
    if (from != 1 || to != 1) ReshapeAxes(term, axis, from, run(shape, to));
    axis += to;
  }
}

// Boxes that together are all of `shape` but `box`. Some may be empty.
std::vector<Slice> Margins(const Slice& box, const Shape& shape) {
  std::vector<Slice> margins;
  Slice rest = Everything(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto narrow = [&](Extent start, Extent end) {
      rest.start[axis] = start;
      rest.shape[axis] = end - start;
      return rest;
    };
    const Extent end = box.start[axis] + box.shape[axis];
    margins.push_back(narrow(0, box.start[axis]));
    margins.push_back(narrow(end, shape[axis]));
    narrow(box.start[axis], end);
  }
  return margins;
}

}  // namespace

Cotangent::Cotangent(Emitter& emitter, Shape batch, Type type)
    : emitter_(&emitter), batch_(std::move(batch)), type_(std::move(type)) {}

Cotangent Cotangent::Identity(Emitter& emitter, const Type& type) {
  Cotangent identity(emitter, type.shape, type);
  if (IsEmpty(type.shape)) return identity;
  Monomial term{
      .emitter = &emitter,
      .type = {type.dtype, Concat(type.shape, type.shape)},
      .batch_rank = type.rank(),
      .places = PlacesOf(Concat(Iota(type.rank()), Iota(type.rank()))),
      .extents = type.shape};
  Normalize(term);
  identity.Add(term);
  return identity;
}

Cotangent Cotangent::Of(Value x, int batch_rank) {
  const Shape shape = x.shape();
  const auto* split = shape.begin() + batch_rank;
  Cotangent g(x.emitter(), Shape(shape.begin(), split),
              {x.dtype(), Shape(split, shape.end())});
  if (!IsEmpty(shape)) g.Add(MonomialOf(x, batch_rank));
  return g;
}

Value Cotangent::Evaluate() const {
  if (!is_zero()) return Total(terms_);
  return Fill(*emitter_, {type_.dtype, Concat(batch_, type_.shape)}, 0);
}

// With no batch, the sum is no larger than the value itself.
Cotangent Cotangent::Gathered() const {
  Cotangent gathered = *this;
  if (terms_.size() > 1 && batch_.empty()) gathered.terms_ = {Flatten(terms_)};
  return gathered;
}

void Cotangent::Add(const Monomial& term) {
  for (Monomial& own : terms_) {
    if (TryAdd(own, term)) return;
  }
  terms_.push_back(term);
  if (terms_.size() > kMostTerms) terms_ = {Flatten(terms_)};
}

Cotangent& Cotangent::operator+=(const Cotangent& other) {
  for (const Monomial& term : other.terms_) Add(term);
  return *this;
}

Cotangent Cotangent::Changed(const Shape& shape,
                             absl::FunctionRef<bool(Monomial&)> change) const {
  Cotangent changed = ZeroFor({type_.dtype, shape});
  if (IsEmpty(shape)) return changed;
  for (Monomial term : terms_) {
    if (!change(term)) continue;
    term.type.shape = Concat(batch_, shape);
    Normalize(term);
    changed.Add(term);
  }
  return changed;
}

Cotangent Cotangent::Placed(
    const Shape& shape,
    absl::FunctionRef<void(Monomial&, std::vector<Place>&)> change) const {
  return Changed(shape, [&](Monomial& term) {
    std::vector<Place> own(term.places.begin() + batch_rank(),
                           term.places.end());
    change(term, own);
    term.places.resize(batch_rank());
    std::ranges::copy(own, std::back_inserter(term.places));
    return true;
  });
}

Cotangent Cotangent::Picked(const Dims& axes) const {
  const auto pick = [&](Monomial&, std::vector<Place>& places) {
    const std::vector<Place> all = std::exchange(places, {});
    for (const int64_t axis : axes) places.push_back(all[axis]);
  };
  return Placed(Gather(type_.shape, axes), pick);
}

Cotangent Cotangent::Moved(int64_t first, int count, const Shape& shape,
                           AxisMap map) const {
  const int64_t after = type_.rank() - first - count;
  const Shape replacement(shape.begin() + first, shape.end() - after);
  return Changed(shape, [&](Monomial& term) {
    MapAxes(term, batch_rank() + static_cast<int>(first), count, replacement,
            map, /*moves=*/true);
    return true;
  });
}

Factor Cotangent::Read(Value x, const Monomial& term) const {
  return derivative::Read(
      x, absl::MakeConstSpan(term.places).subspan(batch_rank()), term.extents);
}

Cotangent Cotangent::operator*(double number) const {
  return Changed(type_.shape, [&](Monomial& term) {
    Multiply(term, number);
    return true;
  });
}

Cotangent Cotangent::operator*(Value factor) const {
  return Changed(type_.shape, [&](Monomial& term) {
    Multiply(term, Read(factor, term));
    return true;
  });
}

Cotangent Cotangent::operator/(Value divisor) const {
  return Changed(type_.shape, [&](Monomial& term) {
    Divide(term, Read(divisor, term));
    return true;
  });
}

Cotangent Cotangent::Where(Value test, bool wanted) const {
  return Changed(type_.shape, [&](Monomial& term) {
    return Require(term, {Read(test, term), wanted});
  });
}

Cotangent Cotangent::Cast(DType dtype) const {
  Cotangent cast = *this;
  cast.type_.dtype = dtype;
  for (Monomial& term : cast.terms_) {
    term.type.dtype = dtype;
    for (Factor& x : term.factors) x.value = derivative::Cast(x.value, dtype);
  }
  return cast;
}

Cotangent Cotangent::Transposed(const Dims& permutation) const {
  return Picked(permutation);
}

Cotangent Cotangent::Reshaped(const Shape& shape) const {
  return Changed(shape, [&](Monomial& term) {
    ReshapeFrom(term, batch_rank(), Concat(batch_, shape));
    return true;
  });
}

Cotangent Cotangent::Spread(const Shape& shape, const Dims& kept) const {
  return Placed(shape, [&](Monomial& term, std::vector<Place>& places) {
    for (const int64_t axis : Complement(kept, std::ssize(shape))) {
      places.insert(places.begin() + axis, term.NewLabel(shape[axis]));
    }
  });
}

Cotangent Cotangent::Summed(const Dims& axes) const {
  return Picked(Complement(axes, type_.rank()));
}

Cotangent Cotangent::Sliced(const Slice& slice) const {
  const Slice normal = slice.Normalized();
  return Changed(slice.shape, [&](Monomial& term) {
    for (int axis = 0; axis < type_.rank(); ++axis) {
      if (!SliceAxis(term, batch_rank() + axis, normal.start[axis],
                     normal.step[axis], normal.shape[axis])) {
        return false;
      }
    }
    return true;
  });
}

Cotangent Cotangent::Diagonal(int64_t first, int64_t second) const {
  const int a = batch_rank() + static_cast<int>(first);
  const int b = batch_rank() + static_cast<int>(second);
  const Shape shape = Gather(type_.shape, Complement({second}, type_.rank()));
  return Changed(shape, [&](Monomial& term) {
    if (term.places[a] != term.places[b]) {
      for (const int axis : {a, b}) {
        if (!term.Fills(axis)) Expand(term, axis);
      }
      Substitute(term, term.places[b].label, Place(term.places[a]));
    }
    term.places.erase(term.places.begin() + b);
    return true;
  });
}

Cotangent Cotangent::Taken(Value indices, int64_t axis) const {
  Shape shape = type_.shape;
  const Shape own = indices.shape();
  shape.insert(shape.erase(shape.begin() + axis), own.begin(), own.end());
  return Moved(axis, 1, shape, [&](Value x, int along) {
    return Apply(Take{along}, {x, indices});
  });
}

Cotangent Cotangent::Contracted(const Dims& own, Value other,
                                const Dims& labels, const Dims& result) const {
  const Dims all = Concat(own, labels);
  const Shape extents = Concat(type_.shape, other.shape());
  const Shape shape = Gather(extents, Positions(all, result));
  if (IsEmpty(extents)) return ZeroFor({type_.dtype, shape});
  return Placed(shape, [&](Monomial& term, std::vector<Place>& places) {
    for (size_t i = own.size(); i < all.size(); ++i) {
      const int axis = IndexOf(own, all[i]);
      places.push_back(axis < 0 ? term.NewLabel(extents[i]) : places[axis]);
    }
    const std::vector<Place> both = std::exchange(places, {});
    Multiply(term,
             derivative::Read(other, absl::MakeSpan(both).subspan(own.size()),
                              term.extents));
    for (const int64_t i : Positions(all, result)) places.push_back(both[i]);
  });
}

Cotangent Cotangent::Embedded(const Slice& slice, const Shape& shape) const {
  const Slice normal = slice.Normalized();
  return Placed(shape, [&](Monomial&, std::vector<Place>& places) {
    for (size_t axis = 0; axis < places.size(); ++axis) {
      Place& place = places[axis];
      place.start = normal.start[axis] + normal.step[axis] * place.start;
      place.step *= normal.step[axis];
    }
  });
}

Cotangent Cotangent::OnDiagonal(int64_t first, int64_t second) const {
  Shape shape = type_.shape;
  shape.insert(shape.begin() + second, type_.shape[first]);
  return Placed(shape, [&](Monomial&, std::vector<Place>& places) {
    places.insert(places.begin() + second, Place(places[first]));
  });
}

Cotangent Cotangent::Scattered(Value indices, int64_t axis,
                               const Shape& shape) const {
  return Moved(axis, indices.rank(), shape, [&](Value x, int along) {
    Type type = x.type();
    const auto* gap = type.shape.begin() + along;
    type.shape.insert(type.shape.erase(gap, gap + indices.rank()), shape[axis]);
    return Apply(Scatter{Addition(type.dtype), along},
                 {Fill(*emitter_, type, 0), indices, x});
  });
}

// Element p is the sum over j of the elements (p - j, j). The windows go on
// only the factors that vary along `axis`, so a convolution gives a
// convolution.
Cotangent Cotangent::Overlapped(int64_t axis, int64_t other) const {
  const Extent width = type_.shape[other];
  const auto with_windows = [&](Shape shape, int64_t along) {
    shape[along] += width - 1;
    shape.insert(shape.begin() + along + 1, width);
    return shape;
  };
  const auto slide = [&](Value x, int along) {
    Shape padded = x.shape();
    const Slice inside = Part(padded, along, width - 1, padded[along]);
    padded[along] += 2 * (width - 1);
    Shape strides = View::Dense(padded).strides;
    const Extent stride = strides[along];
    strides.insert(strides.begin() + along + 1, -stride);
    return Apply(
        Restride{with_windows(x.shape(), along), strides, (width - 1) * stride},
        {derivative::Embedded(x, inside, padded)});
  };
  const int64_t first = std::min(axis + 1, other);
  return Moved(axis, 1, with_windows(type_.shape, axis), slide)
      .Diagonal(first, std::max(axis, other) + 1)
      .Summed({first});
}

// A write costs only its slice. But it would expand a diagonal, which slices
// and conditions do not.
Cotangent Cotangent::Cleared(const Slice& slice) const {
  const Slice normal = slice.Normalized();
  const auto clear = [&](Value x, int axis) {
    Slice window = Everything(x.shape());
    for (int i = 0; i < type_.rank(); ++i) {
      window.start[axis + i] = normal.start[i];
      window.step[axis + i] = normal.step[i];
      window.shape[axis + i] = normal.shape[i];
    }
    return Apply(Update{window.start, window.step},
                 {x, Fill(*emitter_, {x.dtype(), window.shape}, 0)});
  };
  if (normal.shape == type_.shape) return ZeroFor(type_);
  if (Sliced(normal).is_zero()) return *this;
  if (std::ranges::none_of(terms_,
                           [](const Monomial& t) { return t.IsTied(); })) {
    return Moved(0, type_.rank(), type_.shape, clear);
  }
  if (normal.step != Dims(type_.rank(), 1) ||
      !SurelyHasMargins(normal, type_.shape)) {
    return Where(clear(Fill(*emitter_, {DType::kBool, type_.shape}, 1), 0));
  }
  Cotangent around = ZeroFor(type_);
  for (const Slice& margin : Margins(normal, type_.shape)) {
    around += Sliced(margin).Embedded(margin, type_.shape);
  }
  return around;
}

Cotangent Cotangent::Outside(const Slice& slice) const {
  const Slice normal = slice.Normalized();
  if (Sliced(normal).is_zero()) return *this;
  const auto filled = [&](const Shape& shape, bool truth) {
    return Fill(*emitter_, {DType::kBool, shape}, truth);
  };
  return Cleared(normal).Within(
      Apply(Update{normal.start, normal.step},
            {filled(type_.shape, true), filled(normal.shape, false)}));
}

Cotangent Cotangent::Within(Value test) const {
  return Changed(type_.shape, [&](Monomial& term) {
    // Its own conditions have moved with its elements, and show the zeros.
    if (!term.conditions.empty() && term.is_masked) return true;
    const bool is_masked = term.conditions.empty() && term.factors.size() == 1;
    if (!Require(term, {Read(test, term)})) return false;
    term.is_masked = is_masked;
    return true;
  });
}

Cotangent Cotangent::SummedBackwards(int64_t axis) const {
  return Moved(axis, 1, type_.shape, [](Value x, int along) {
    const Scan sums{Addition(x.dtype()), along};
    return Flipped(Apply(sums, {Flipped(x, along)}), along);
  });
}

Cotangent Cotangent::Mapped(int count, AxisMap map) const {
  const Shape shape(type_.shape.begin(), type_.shape.begin() + count);
  return Changed(type_.shape, [&](Monomial& term) {
    MapAxes(term, batch_rank(), count, shape, map, /*moves=*/false);
    return true;
  });
}

}  // namespace yolk::ir::derivative

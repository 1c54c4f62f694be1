#include "ir/derivative/monomial.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/axes.h"

namespace yolk::ir::derivative {
namespace {

// A coefficient waits, in case it cancels or finds a small factor to go on. One
// that went on growing or shrinking would take the factors out of range.
constexpr double kLargestCoefficient = 1 << 16;

// Removes and returns those that `chosen` accepts.
template <typename T, typename Predicate>
std::vector<T> Extract(std::vector<T>& items, Predicate chosen) {
  std::vector<T> extracted;
  std::ranges::copy_if(items, std::back_inserter(extracted), chosen);
  std::erase_if(items, chosen);
  return extracted;
}

Factor& Smallest(std::vector<Factor>& factors) {
  return *std::ranges::min_element(factors, {}, &Factor::size);
}

void ApplyCoefficient(Monomial& term, Factor& factor) {
  factor = Scaled(factor, std::exchange(term.coefficient, 1));
}

// Whether to multiply the two now. A scale stays apart from a factor that has
// the batch's axes: it is far smaller, and may be added to other scales first.
bool Absorbs(const Monomial& term, const Factor& large, const Factor& small) {
  return large.Covers(small.labels) &&
         (small.Covers(large.labels) || !term.HasBatchLabel(large.labels));
}

// Multiplies one pair of factors. False if none should be.
bool AbsorbOne(Monomial& term) {
  for (auto small = term.factors.begin(); small != term.factors.end();
       ++small) {
    for (Factor& large : term.factors) {
      if (&large == &*small || !Absorbs(term, large, *small)) continue;
      if (small->size() < large.size()) ApplyCoefficient(term, *small);
      large = Combine(Function::kMultiply, {*small, large}, term.extents);
      term.factors.erase(small);
      return true;
    }
  }
  return false;
}

void Absorb(Monomial& term) {
  while (AbsorbOne(term)) {
  }
  const double size = std::abs(term.coefficient);
  const bool is_moderate =
      size <= kLargestCoefficient && size >= 1 / kLargestCoefficient;
  if (!is_moderate && !term.factors.empty()) {
    ApplyCoefficient(term, Smallest(term.factors));
  }
}

// Numbers the labels in the order of the axes, and then those that are on none.
// Returns how many are on one.
int64_t Renumber(Monomial& term) {
  Dims order;
  for (Place& place : term.places) {
    if (term.extents[place.label] == 1) {
      place = {term.NewLabel(1).label, place.start};
    }
    order = Union(order, {place.label});
  }
  const int64_t kept = std::ssize(order);
  order = Union(order, Iota(std::ssize(term.extents)));
  const Dims numbers = Inverse(order);
  for (Place& place : term.places) place.label = numbers[place.label];
  for (Factor& x : term.factors) x.labels = Gather(numbers, x.labels);
  for (auto& [test, wanted] : term.conditions) {
    test.labels = Gather(numbers, test.labels);
  }
  term.extents = Gather(term.extents, order);
  return kept;
}

// Moves to a term of their own the factors and conditions that have one of
// `labels`, and the factors that are no more than scales of those.
Monomial SplitOff(Monomial& term, const Dims& labels) {
  Monomial part = term;
  part.coefficient = 1;
  part.conditions = Extract(term.conditions, [&](const Condition& condition) {
    return condition.test.Touches(labels);
  });
  part.factors =
      Extract(term.factors, [&](const Factor& x) { return x.Touches(labels); });
  for (size_t i = 0, count = part.factors.size(); i < count; ++i) {
    const Factor large = part.factors[i];
    std::ranges::copy(
        Extract(term.factors,
                [&](const Factor& x) { return large.Covers(x.labels); }),
        std::back_inserter(part.factors));
  }
  // The zeros may be in a factor that stays behind.
  part.is_masked &= term.factors.empty();
  term.is_masked = false;
  return part;
}

// Puts exact zeros in the factors, so that they can be summed with no
// condition. A zero times a NaN is a NaN, so every factor needs its own.
void MaskFactors(Monomial& term, const Condition& condition) {
  const Dims& labels = condition.test.labels;
  bool is_covered = false;
  for (Factor& x : term.factors) {
    if (!x.Touches(labels)) continue;
    is_covered |= x.Covers(labels);
    x = Masked(x, Anywhere(condition, x.labels), term.extents);
  }
  if (is_covered) return;
  const Factor truth = Truth(condition);
  term.factors.push_back({Cast(truth.value, term.type.dtype), truth.labels});
}

// Sums over a label that nothing varies with.
void SumRepeats(Monomial& term, int64_t label) {
  const Extent count = term.extents[label];
  if (count.is_constant()) {
    term.coefficient *= static_cast<double>(count.constant());
  } else {
    term.factors.push_back(
        {Cast(ValueOf(*term.emitter, count), term.type.dtype), {}});
  }
}

// Sums over the labels from `kept` on.
void SumFrom(Monomial& term, int64_t kept) {
  const Dims summed = Complement(Iota(kept), std::ssize(term.extents));
  for (const int64_t label : summed) {
    if (!term.VariesWith({label})) SumRepeats(term, label);
  }
  if (!term.VariesWith(summed)) return;
  Monomial part = SplitOff(term, summed);
  if (!part.conditions.empty()) {
    const Condition all = AllOf(part.conditions, part.extents);
    const auto is_reached = [&](const Factor& x) {
      return x.Touches(all.test.labels);
    };
    term.is_masked = term.factors.empty() && term.conditions.empty() &&
                     std::ranges::all_of(part.factors, is_reached);
    if (!part.is_masked) MaskFactors(part, all);
    term.conditions.push_back(Anywhere(all, Iota(kept)));
  }

  double size = 1;
  for (int64_t label = 0; label < kept; ++label) {
    if (part.VariesWith({label}))
      size *= static_cast<double>(TypicalLength(term.extents[label]));
  }
  if (Factor& smallest = Smallest(part.factors);
      2 * static_cast<double>(smallest.size()) < size) {
    ApplyCoefficient(term, smallest);
  }
  term.factors.push_back(SumOfProducts(part.factors, kept, term.extents));
}

// A sum of no terms is exactly 0, even if a factor that was taken out of it is
// infinite, as the 1 / n of a mean is.
void RequireNonempty(Monomial& term, Extent count) {
  if (SurelyLess(0, count)) return;
  const Value length = ValueOf(*term.emitter, count);
  // Nothing else has this test the other way round, so something is left.
  std::ignore = Require(term, {{Less(FillLike(length, 0), length), {}}});
}

// Gives `axis` a label of its own, and `x` the diagonal that this takes.
void Untie(Monomial& term, int axis, Factor& x) {
  if (!term.IsTied(axis)) return;
  int64_t& label = term.places[axis].label;
  const Dims order = Concat(Difference(x.labels, {label}), {label});
  const Value square = Apply(Diag{}, {Arrange(x, order, term.extents)});
  label = term.NewLabel(term.extents[label]).label;
  x = {square, Concat(order, {label})};
}

Dims LabelsOf(absl::Span<const Place> places) {
  Dims labels;
  for (const Place& place : places) labels = Union(labels, {place.label});
  return labels;
}

// MapAxes, for the one array `x` that has all that varies along those axes.
// Changes the places of `term`, and returns the factor that `x` becomes.
Factor MapFactor(Monomial& term, Factor x, int first, int count,
                 const Shape& shape, AxisMap map) {
  for (int axis = first; axis < first + count; ++axis) Untie(term, axis, x);
  const auto places = absl::MakeConstSpan(term.places);
  const Dims own = LabelsOf(places.subspan(first, count));
  const Dims before = Intersection(LabelsOf(places.first(first)), x.labels);
  const Dims after = Difference(Sorted(x.labels), Concat(before, own));
  const Dims labels = Concat(Concat(before, own), after);

  std::vector<Place> window = PlacesOf(labels);
  Shape whole = Gather(term.extents, labels);
  for (int i = 0; i < count; ++i) {
    window[before.size() + i] = places[first + i];
    whole[before.size() + i] = term.type.shape[first + i];
  }
  const Value mapped = map(Embedded(Arrange(x, labels, term.extents),
                                    WindowOf(window, term.extents), whole),
                           static_cast<int>(before.size()));

  for (const int64_t label : own) term.extents[label] = 1;
  Dims fresh;
  for (const Extent extent : shape) {
    fresh.push_back(term.NewLabel(extent).label);
  }
  const auto replace = [&](auto& items, const auto& by) {
    const auto gap = items.begin() + first;
    items.insert(items.erase(gap, gap + count), by.begin(), by.end());
  };
  replace(term.places, PlacesOf(fresh));
  replace(term.type.shape, shape);
  return Read(mapped, PlacesOf(Concat(Concat(before, fresh), after)),
              term.extents);
}

}  // namespace

Place Monomial::NewLabel(Extent extent) {
  extents.push_back(extent);
  return {std::ssize(extents) - 1};
}

Factor Monomial::Scalar(double number) const {
  return {Fill(*emitter, {type.dtype, {}}, number), {}};
}

bool Monomial::Fills(int axis) const {
  const auto [label, start, step] = places[axis];
  return start == 0 && step == 1 && extents[label] == type.shape[axis];
}

bool Monomial::IsTied(int axis) const {
  return std::ranges::count(places, places[axis].label, &Place::label) > 1;
}

bool Monomial::IsTied() const { return extents.size() < places.size(); }

bool Monomial::HasBatchLabel(const Dims& labels) const {
  const Dims own = LabelsOf(absl::MakeConstSpan(places).subspan(batch_rank));
  return !Difference(labels, own).empty();
}

bool Monomial::VariesWith(const Dims& labels) const {
  const auto touches = [&](const Factor& x) { return x.Touches(labels); };
  return std::ranges::any_of(factors, touches) ||
         std::ranges::any_of(conditions, touches, &Condition::test);
}

void Normalize(Monomial& term) {
  const int64_t kept = Renumber(term);
  SumFrom(term, kept);
  for (int64_t label = kept; label < std::ssize(term.extents); ++label)
    RequireNonempty(term, term.extents[label]);
  term.extents.resize(kept);
  Absorb(term);
}

void Multiply(Monomial& term, double number) {
  term.coefficient *= number;
  term.is_masked &= std::isfinite(number);
}

void Multiply(Monomial& term, const Factor& factor) {
  if (const std::optional<double> number = factor.value.Uniform()) {
    return Multiply(term, *number);
  }
  term.factors.push_back(factor);
  term.is_masked = false;
}

void Divide(Monomial& term, const Factor& divisor) {
  if (const std::optional<double> number = divisor.value.Uniform()) {
    return Multiply(term, 1 / *number);
  }
  term.is_masked = false;
  auto dividend = std::ranges::find_if(term.factors, [&](const Factor& x) {
    return Absorbs(term, x, divisor) || Absorbs(term, divisor, x);
  });
  if (dividend == term.factors.end()) {
    dividend = term.factors.insert(dividend, term.Scalar(1));
  }
  *dividend = Combine(Function::kDivide, {*dividend, divisor}, term.extents);
}

bool Require(Monomial& term, Condition condition) {
  Value& test = condition.test.value;
  for (; test.node().Applies(Function::kNot); test = test.operand(0)) {
    condition.wanted = !condition.wanted;
  }
  if (const std::optional<double> known = test.Uniform()) {
    return (*known != 0) == condition.wanted;
  }
  if (std::ranges::count(term.conditions, !condition) > 0) return false;
  if (std::ranges::count(term.conditions, condition) > 0) return true;
  // In one order, so that equal sets of conditions give one node.
  const auto id = [](const Condition& c) { return c.test.value.id(); };
  const auto place = std::ranges::find_if(
      term.conditions,
      [&](const Condition& c) { return id(c) > id(condition); });
  term.conditions.insert(place, std::move(condition));
  term.is_masked = false;
  return true;
}

void Substitute(Monomial& term, int64_t label, const Place& by) {
  const auto reread = [&](Factor& x) {
    const int axis = IndexOf(x.labels, label);
    if (axis < 0) return;
    std::vector<Place> places = PlacesOf(x.labels);
    places[axis] = by;
    x = Read(x.value, places, term.extents);
  };
  for (Factor& x : term.factors) reread(x);
  for (Condition& condition : term.conditions) reread(condition.test);
  for (Place& place : term.places) {
    if (place.label != label) continue;
    place = {by.label, place.start + place.step * by.start,
             place.step * by.step};
  }
  term.extents[label] = 1;  // So that it is not summed over.
}

void MapAxes(Monomial& term, int first, int count, const Shape& shape,
             AxisMap map, bool moves) {
  Monomial part = SplitOff(
      term, LabelsOf(absl::MakeConstSpan(term.places).subspan(first, count)));
  part.coefficient = std::exchange(term.coefficient, 1);
  if (moves && !part.conditions.empty()) {
    Monomial support = Support(part);
    term.is_masked = term.conditions.empty() && term.factors.empty();
    term.conditions.push_back(
        {MapFactor(support, Product(support), first, count, shape, map)});
  }
  term.factors.push_back(
      MapFactor(term, Product(part), first, count, shape, map));
  Normalize(term);
}

Value Block(Monomial term) {
  Factor x = Product(term);
  for (int axis = term.type.rank() - 1; axis >= 0; --axis) Untie(term, axis, x);
  return Arrange(x, LabelsOf(term.places), term.extents);
}

Monomial Support(Monomial term) {
  term.type.dtype = DType::kBool;
  term.coefficient = 1;
  term.factors.clear();
  if (!term.conditions.empty()) {
    term.factors.push_back(Truth(AllOf(term.conditions, term.extents)));
  }
  term.conditions.clear();
  return term;
}

Factor Product(const Monomial& term) {
  std::vector<Factor> factors = term.factors;
  if (factors.empty()) {
    factors.push_back(term.Scalar(term.coefficient));
  } else {
    Factor& smallest = Smallest(factors);
    smallest = Scaled(smallest, term.coefficient);
  }
  Factor product =
      SumOfProducts(std::move(factors), std::ssize(term.extents), term.extents);
  if (term.conditions.empty() || term.is_masked) return product;
  return Masked(product, AllOf(term.conditions, term.extents), term.extents);
}

}  // namespace yolk::ir::derivative

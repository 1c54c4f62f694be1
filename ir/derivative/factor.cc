#include "ir/derivative/factor.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "ir/axes.h"

namespace yolk::ir::derivative {
namespace {

Dims NonUnitAxes(const Shape& shape) {
  Dims axes;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 1) axes.push_back(axis);
  }
  return axes;
}

// If `x` only repeats or reorders its operand, or adds or drops unit axes: for
// each axis of the operand, the axis of `x` that it is, or else -1.
std::optional<Dims> SourceAxes(Value x) {
  if (const auto* broadcast = x.node().As<Broadcast>()) return broadcast->kept;
  if (const auto* transpose = x.node().As<Transpose>()) {
    return Inverse(transpose->permutation);
  }
  if (x.node().As<Reshape>() == nullptr) return std::nullopt;
  const Shape source = x.operand(0).shape();
  const Dims from = NonUnitAxes(source);
  const Dims to = NonUnitAxes(x.shape());
  if (Gather(source, from) != Gather(x.shape(), to)) return std::nullopt;
  Dims axes(source.size(), -1);
  for (size_t i = 0; i < from.size(); ++i) axes[from[i]] = to[i];
  return axes;
}

// The labels of them all: as one of them has them, if one has them all.
Dims JointLabels(absl::Span<const Factor> factors) {
  Dims all;
  for (const Factor& x : factors) all = Union(all, x.labels);
  Dims order = Sorted(all);
  for (const Factor& x : factors) {
    if (x.Covers(all)) order = x.labels;
  }
  return order;
}

Factor FoldExcept(Function function, const Factor& x, const Dims& needed) {
  const Dims axes = Positions(x.labels, Difference(x.labels, needed));
  return {Reduced(function, x.value, axes), Intersection(x.labels, needed)};
}

// The labels of factors `i` and `j` that their product has to keep.
Dims NeededLabels(const std::vector<Factor>& factors, size_t i, size_t j,
                  int64_t kept) {
  Dims needed = Iota(kept);
  for (size_t other = 0; other < factors.size(); ++other) {
    if (other != i && other != j) needed = Union(needed, factors[other].labels);
  }
  return Intersection(Union(factors[i].labels, factors[j].labels), needed);
}

// The two factors whose product is smallest, the earlier one first.
std::pair<size_t, size_t> CheapestPair(const std::vector<Factor>& factors,
                                       int64_t kept, const Shape& extents) {
  std::pair<size_t, size_t> best = {0, 1};
  double least = std::numeric_limits<double>::infinity();
  for (size_t j = 1; j < factors.size(); ++j) {
    for (size_t i = 0; i < j; ++i) {
      double size = 1;
      for (const int64_t label : NeededLabels(factors, i, j, kept)) {
        size *= static_cast<double>(TypicalLength(extents[label]));
      }
      if (size >= least) continue;
      least = size;
      best = {i, j};
    }
  }
  return best;
}

// Requires that both have every label that is not `needed`.
Factor Multiply(Factor x, Factor y, const Dims& needed, const Shape& extents) {
  if (Difference(x.labels, needed).empty()) {
    return Combine(Function::kMultiply, {x, y}, extents);
  }
  const Dims labels = Sorted(needed);
  // As `@` has it, the operand with the result's first axis comes first.
  if (!labels.empty() && !Contains(x.labels, labels[0])) std::swap(x, y);
  return {Apply(Contract::Of(x.labels, y.labels, labels), {x.value, y.value}),
          labels};
}

}  // namespace

std::vector<Place> PlacesOf(const Dims& labels) {
  std::vector<Place> places;
  for (const int64_t label : labels) places.push_back({label});
  return places;
}

Slice WindowOf(absl::Span<const Place> places, const Shape& extents) {
  Slice window;
  for (const Place& place : places) {
    window.start.push_back(place.start);
    window.step.push_back(place.step);
    window.shape.push_back(place.label < 0 ? 1 : extents[place.label]);
  }
  return window;
}

bool Factor::Touches(const Dims& others) const {
  return !Intersection(labels, others).empty();
}

bool Factor::Covers(const Dims& others) const {
  return Difference(others, labels).empty();
}

Factor Read(Value x, absl::Span<const Place> places, const Shape& extents) {
  if (const std::optional<double> number = x.Uniform()) {
    return {Fill(x.emitter(), {x.dtype(), {}}, *number), {}};
  }
  std::vector<Place> at(places.begin(), places.end());
  while (const std::optional<Dims> axes = SourceAxes(x)) {
    std::vector<Place> inner;
    for (const int64_t axis : *axes) {
      inner.push_back(axis < 0 ? Place{-1} : at[axis]);
    }
    at = std::move(inner);
    x = x.operand(0);
  }
  const Slice window = WindowOf(at, extents);
  Dims labels;
  for (const int64_t axis : NonUnitAxes(window.shape)) {
    labels.push_back(at[axis].label);
  }
  x = Reshaped(Sliced(x, window), Gather(extents, labels));
  for (int64_t axis = std::ssize(labels) - 1; axis > 0; --axis) {
    const int first = IndexOf(labels, labels[axis]);
    if (first == axis) continue;
    x = Apply(Diagonal{first, axis}, {x});
    labels.erase(labels.begin() + axis);
  }
  return {x, labels};
}

Value Arrange(const Factor& x, const Dims& labels, const Shape& extents) {
  const Dims axes = Positions(labels, x.labels);
  return Spread(Transposed(x.value, ArgSort(axes)), Gather(extents, labels),
                Sorted(axes));
}

Factor Combine(Function function, absl::Span<const Factor> operands,
               const Shape& extents) {
  const Dims labels = JointLabels(operands);
  std::vector<Value> values;
  for (const Factor& x : operands) {
    values.push_back(Arrange(x, labels, extents));
  }
  return {Apply(Elementwise{function}, values), labels};
}

Factor Scaled(const Factor& x, double number) {
  if (number == 1) return x;
  if (number == -1) return {-x.value, x.labels};
  const bool is_reciprocal = x.value.node().Applies(Function::kDivide) &&
                             x.value.operand(0).Uniform() == 1;
  return {is_reciprocal ? number / x.value.operand(1) : number * x.value,
          x.labels};
}

Factor SumOfProducts(std::vector<Factor> factors, int64_t kept,
                     const Shape& extents) {
  for (size_t i = 0; i < factors.size(); ++i) {
    factors[i] = FoldExcept(Function::kAdd, factors[i],
                            NeededLabels(factors, i, i, kept));
  }
  while (factors.size() > 1) {
    const auto [i, j] = CheapestPair(factors, kept, extents);
    factors[i] = Multiply(factors[i], factors[j],
                          NeededLabels(factors, i, j, kept), extents);
    factors.erase(factors.begin() + static_cast<std::ptrdiff_t>(j));
  }
  return factors[0];
}

Condition AllOf(absl::Span<const Condition> conditions, const Shape& extents) {
  Condition all = conditions[0];
  for (const Condition& next : conditions.subspan(1)) {
    all = {Combine(Function::kAnd, {Truth(all), Truth(next)}, extents)};
  }
  return all;
}

Factor Truth(const Condition& condition) {
  const auto& [value, labels] = condition.test;
  return {condition.wanted ? value : Map(Function::kNot, value), labels};
}

Condition Anywhere(const Condition& condition, const Dims& labels) {
  const Function fold = condition.wanted ? Function::kOr : Function::kAnd;
  return {FoldExcept(fold, condition.test, labels), condition.wanted};
}

Factor Masked(const Factor& x, const Condition& condition,
              const Shape& extents) {
  const Factor zero{Fill(x.value.emitter(), {x.value.dtype(), {}}, 0), {}};
  return Combine(Function::kWhere,
                 {condition.test, condition.wanted ? x : zero,
                  condition.wanted ? zero : x},
                 extents);
}

}  // namespace yolk::ir::derivative

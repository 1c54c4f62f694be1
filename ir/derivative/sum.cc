#include "ir/derivative/sum.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/axes.h"
#include "ir/view.h"

namespace yolk::ir::derivative {
namespace {

// Removes from both what they have in common, and returns it.
template <typename T>
std::vector<T> ExtractCommon(std::vector<T>& a, std::vector<T>& b) {
  std::vector<T> common;
  for (auto item = a.begin(); item != a.end();) {
    const auto twin = std::ranges::find(b, *item);
    if (twin == b.end()) {
      ++item;
      continue;
    }
    common.push_back(*item);
    b.erase(twin);
    item = a.erase(item);
  }
  return common;
}

bool HasFactorWith(const Monomial& term, const Dims& labels) {
  return std::ranges::any_of(term.factors,
                             [&](const Factor& x) { return x.Covers(labels); });
}

bool IsCheapToAdd(const Monomial& a, const Monomial& b) {
  Dims labels;
  for (const int64_t label : Iota(std::ssize(a.extents))) {
    if (a.VariesWith({label}) || b.VariesWith({label})) labels.push_back(label);
  }
  return !a.HasBatchLabel(labels) ||
         (HasFactorWith(a, labels) && HasFactorWith(b, labels));
}

bool AreTwoBranches(const Monomial& a, const Monomial& b) {
  return a.conditions.size() == 1 && b.conditions.size() == 1 &&
         a.conditions[0] == !b.conditions[0];
}

// If `x` is values added into zeros, adds them into `sum` instead, which costs
// only as much as there are values.
std::optional<Value> ScatterInto(Value sum, Value x) {
  const auto* found = x.node().As<Scatter>();
  if (found == nullptr || found->function != Function::kAdd ||
      x.operand(0).Uniform() != 0) {
    return std::nullopt;
  }
  return Apply(Scatter(*found), {sum, x.operand(1), x.operand(2)});
}

// The sum of the two products, but for the returned `a.coefficient`.
Factor AddProducts(Monomial& a, Monomial b) {
  if (AreTwoBranches(a, b)) {
    const Condition first = a.conditions[0];
    const double shared = a.coefficient == b.coefficient ? a.coefficient : 1;
    if (shared != 1) a.coefficient = b.coefficient = 1;
    a.conditions.clear();
    b.conditions.clear();
    const Factor x = Product(first.wanted ? a : b);
    const Factor y = Product(first.wanted ? b : a);
    a.coefficient = shared;
    return Combine(Function::kWhere, {first.test, x, y}, a.extents);
  }
  double shared = 1;
  if (std::abs(a.coefficient) == std::abs(b.coefficient) &&
      std::isnormal(a.coefficient)) {
    shared = std::abs(a.coefficient);
  }
  if (a.coefficient < 0 && b.coefficient < 0) shared = -shared;
  a.coefficient /= shared;
  b.coefficient /= shared;
  if (a.coefficient < 0) std::swap(a, b);
  const bool subtracts = b.coefficient < 0;
  b.coefficient = std::abs(b.coefficient);
  const Factor x = Product(a);
  const Factor y = Product(b);
  a.coefficient = shared;
  if (!subtracts && x.labels == y.labels) {
    if (const auto sum = ScatterInto(x.value, y.value)) return {*sum, x.labels};
  }
  return Combine(subtracts ? Function::kSubtract : Function::kAdd, {x, y},
                 a.extents);
}

// A part of an array is added in place, unless it is most of the array. Then a
// padding costs as little, and fuses with its neighbours.
bool IsAddedInPlace(const Monomial& term) {
  const Slice window = WindowOf(term.places, term.extents);
  return 2 * TypicalElements(window.shape) < term.type.elements();
}

// Whether, along some axis, one lies wholly before the other.
bool AreApart(const Slice& a, const Slice& b) {
  for (size_t axis = 0; axis < a.shape.size(); ++axis) {
    const View x{{a.shape[axis]}, {a.step[axis]}, a.start[axis]};
    const View y{{b.shape[axis]}, {b.step[axis]}, b.start[axis]};
    if (SurelyLess(x.Highest(), y.Lowest()) ||
        SurelyLess(y.Highest(), x.Lowest()))
      return true;
  }
  return false;
}

}  // namespace

bool TryAdd(Monomial& term, const Monomial& other) {
  if (term.places != other.places || term.extents != other.extents) {
    return false;
  }
  Monomial a = term;
  Monomial b = other;
  std::vector<Factor> factors = ExtractCommon(a.factors, b.factors);
  if (!factors.empty()) a.is_masked = b.is_masked = false;
  std::vector<Condition> conditions = ExtractCommon(a.conditions, b.conditions);
  if (!IsCheapToAdd(a, b)) return false;

  term.is_masked = factors.empty() && conditions.empty();
  term.factors = std::move(factors);
  term.conditions = std::move(conditions);
  if (!a.conditions.empty() && !b.conditions.empty() && !AreTwoBranches(a, b)) {
    term.conditions.push_back(
        {Combine(Function::kOr, {Product(Support(a)), Product(Support(b))},
                 term.extents)});
  }
  if (a.factors.empty() && b.factors.empty() && a.conditions.empty() &&
      b.conditions.empty()) {
    term.coefficient += other.coefficient;
  } else {
    term.factors.push_back(AddProducts(a, std::move(b)));
    term.coefficient = a.coefficient;
  }
  Normalize(term);
  return true;
}

Value Total(absl::Span<const Monomial> terms) {
  Dims turns;
  for (const Monomial& term : terms) {
    turns.push_back(IsAddedInPlace(term) ? 2 : term.coefficient < 0);
  }
  const Type& type = terms[0].type;
  Value sum = Fill(*terms[0].emitter, type, 0);
  std::vector<Slice> written;
  for (const int64_t next : ArgSort(turns)) {
    Monomial term = terms[next];
    const Slice window = WindowOf(term.places, term.extents);
    const bool is_first = std::ranges::all_of(written, [&](const Slice& other) {
      return IsAddedInPlace(term) && AreApart(window, other);
    });
    written.push_back(window);
    const bool subtracts = !is_first && term.coefficient < 0;
    if (subtracts) term.coefficient = -term.coefficient;
    const auto add = [&](Value before, Value x) {
      return is_first ? x : subtracts ? before - x : before + x;
    };
    const Value block = Block(term);
    sum = IsAddedInPlace(term) ? Apply(Update{window.start, window.step},
                                       {sum, add(Sliced(sum, window), block)})
                               : add(sum, Embedded(block, window, type.shape));
  }
  return sum;
}

Monomial Flatten(absl::Span<const Monomial> terms) {
  Monomial flat = MonomialOf(Total(terms), terms[0].batch_rank);
  const auto is_everywhere = [](const Monomial& term) {
    return term.conditions.empty() && term.extents == term.type.shape;
  };
  const auto has_conditions = [](const Monomial& term) {
    return !term.conditions.empty();
  };
  if (std::ranges::any_of(terms, is_everywhere) ||
      std::ranges::none_of(terms, has_conditions)) {
    return flat;
  }
  std::vector<Monomial> supports;
  for (const Monomial& term : terms) supports.push_back(Support(term));
  flat.conditions.push_back({Read(Total(supports), flat.places, flat.extents)});
  flat.is_masked = true;
  return flat;
}

Monomial MonomialOf(Value x, int batch_rank) {
  Monomial term{.emitter = &x.emitter(),
                .type = x.type(),
                .batch_rank = batch_rank,
                .places = PlacesOf(Iota(x.rank())),
                .extents = x.shape()};
  Multiply(term, Read(x, term.places, term.extents));
  return term;
}

}  // namespace yolk::ir::derivative

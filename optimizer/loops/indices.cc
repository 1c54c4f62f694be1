#include "optimizer/loops/indices.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace yolk::loops {
namespace {

constexpr int kMaxDepth = 32;
// Up to this, no product of two coefficients overflows.
constexpr int64_t kMaxCoefficient = int64_t{1} << 30;

bool IsModest(Extent extent) {
  return std::ranges::all_of(extent.terms(), [](const Extent::Term& term) {
    return std::abs(term.coefficient) <= kMaxCoefficient;
  });
}

bool IsModest(const Affine& x) {
  return IsModest(x.constant) &&
         std::ranges::all_of(
             x.terms, [](const auto& term) { return IsModest(term.second); });
}

}  // namespace

Extent Affine::coefficient(ValueId value) const {
  const auto found = terms.find(value);
  return found == terms.end() ? 0 : found->second;
}

Affine Affine::Without(ValueId value) const {
  Affine rest = *this;
  rest.terms.erase(value);
  return rest;
}

std::optional<Extent> Affine::AsExtent() const {
  return terms.empty() ? std::optional(constant) : std::nullopt;
}

Affine operator+(Affine a, const Affine& b) {
  a.constant += b.constant;
  for (const auto& [value, coefficient] : b.terms) {
    a.terms[value] += coefficient;
    if (a.terms[value] == 0) a.terms.erase(value);
  }
  return a;
}

Affine operator*(Affine a, Extent factor) {
  if (factor == 0) return {};
  a.constant *= factor;
  for (auto& [value, coefficient] : a.terms) coefficient *= factor;
  return a;
}

void Indices::SetInterval(ValueId counter, Interval interval) {
  intervals_[counter] = std::move(interval);
}

Affine Indices::Of(ValueId index, int depth) {
  if (const auto found = known_.find(index); found != known_.end()) {
    return found->second;
  }
  std::optional<Affine> sum =
      depth < kMaxDepth ? OfOperation(index, depth + 1) : std::nullopt;
  if (!sum || !IsModest(*sum)) {
    const ir::Symbol* symbol = values_.symbol_of(index);
    sum = symbol != nullptr && values_.kind(index) != Kind::kCounter
              ? Affine{Extent(*symbol)}
              : Affine{.terms = {{index, 1}}};
  }
  return known_[index] = *std::move(sum);
}

std::optional<Affine> Indices::OfOperation(ValueId index, int depth) {
  const ir::Node node = values_.node(index);
  if (const ir::Tensor* constant = values_.constant(index)) {
    return Affine{constant->GetInteger(0)};
  }
  if (const auto* size = node.As<ir::Size>()) return Affine{size->extent};
  const auto operand = [&](int i) { return Of(node.operands[i], depth); };
  if (node.Applies(Function::kAdd)) return operand(0) + operand(1);
  if (node.Applies(Function::kSubtract)) return operand(0) - operand(1);
  if (node.Applies(Function::kNegate)) return operand(0) * -1;
  if (!node.Applies(Function::kMultiply)) return std::nullopt;
  for (const int i : {0, 1}) {
    if (const std::optional<Extent> factor = operand(i).AsExtent()) {
      return operand(1 - i) * *factor;
    }
  }
  return std::nullopt;
}

// An inner counter has the higher number, and goes first.
std::optional<Affine> Indices::Lowest(Affine x, ValueId outermost) const {
  while (true) {
    const auto term = std::find_if(
        x.terms.rbegin(), x.terms.rend(), [&](const auto& candidate) {
          return candidate.first >= outermost &&
                 values_.kind(candidate.first) == Kind::kCounter;
        });
    if (term == x.terms.rend()) return x;
    const auto [counter, coefficient] = *term;
    const auto interval = intervals_.find(counter);
    const bool rises = SurelyAtMost(0, coefficient);
    if (interval == intervals_.end() || !IsModest(x) ||
        !(rises || SurelyAtMost(coefficient, 0))) {
      return std::nullopt;
    }
    const auto& [lowest, highest] = interval->second;
    x = x.Without(counter) + (rises ? lowest : highest) * coefficient;
  }
}

std::optional<Affine> Indices::Highest(const Affine& x,
                                       ValueId outermost) const {
  const std::optional<Affine> negated = Lowest(x * -1, outermost);
  return negated ? std::optional(*negated * -1) : std::nullopt;
}

bool Indices::IsSurelyAtMost(const Affine& a, const Affine& b) const {
  const std::optional<Affine> gap = Lowest(b - a);
  return gap && gap->terms.empty() && SurelyAtMost(0, gap->constant);
}

std::optional<Affine> Indices::FromFront(const ir::Shift& shift) {
  Affine index = Of(shift.index);
  if (!shift.wraps || IsSurelyAtMost({}, index)) return index;
  if (IsSurelyAtMost(index, {-1})) return index + Affine{shift.extent};
  return std::nullopt;
}

bool Indices::IsSurelyInRange(const ir::Shift& shift) {
  const Affine index = Of(shift.index);
  return IsSurelyAtMost({shift.wraps ? -shift.extent : 0}, index) &&
         IsSurelyAtMost(index, {shift.extent - 1});
}

std::optional<int64_t> StepOf(Indices& indices, const Step& loop) {
  if (!loop.has_range()) return std::nullopt;
  const std::optional<Extent> step = indices.Of(loop.operands[2]).AsExtent();
  if (!step || !step->is_constant() || *step == 0) return std::nullopt;
  return step->constant();
}

void NoteInterval(Indices& indices, const Step& loop) {
  const std::optional<int64_t> step = StepOf(indices, loop);
  if (!step) return;
  const Affine first = indices.Of(loop.operands[0]);
  const Affine stop = indices.Of(loop.operands[1]);
  const std::optional<Span> span = SpanOf(first, stop, *step);
  const Affine last = span ? span->last() : stop - Affine{*step > 0 ? 1 : -1};
  indices.SetInterval(
      loop.counter, *step > 0 ? Interval{first, last} : Interval{last, first});
}

std::optional<Span> SpanOf(const Affine& start, const Affine& stop,
                           int64_t step) {
  const std::optional<Extent> distance =
      ((stop - start) * (step > 0 ? 1 : -1)).AsExtent();
  if (!distance || !SurelyAtMost(0, *distance)) return std::nullopt;
  const int64_t size = std::abs(step);
  const std::optional<Extent> count =
      distance->is_constant() ? (distance->constant() + size - 1) / size
                              : ir::ExactQuotient(*distance, size);
  return count ? std::optional(Span{start, step, *count}) : std::nullopt;
}

ValueId Evaluate(Emitter& emit, const Affine& x) {
  std::optional<ValueId> sum;
  if (x.constant != 0 || x.terms.empty()) sum = emit.Integer(x.constant);
  for (auto [value, coefficient] : x.terms) {
    const ValueId term =
        coefficient == 1
            ? value
            : emit.Map(Function::kMultiply, {value, emit.Integer(coefficient)});
    sum = sum ? emit.Map(Function::kAdd, {term, *sum}) : term;
  }
  return *sum;
}

}  // namespace yolk::loops

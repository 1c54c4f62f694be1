#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "ir/axes.h"
#include "ir/contraction_order.h"
#include "optimizer/solve/network.h"

namespace yolk::solve {
namespace {

using ir::Dims;
using rules::Labeled;

// More scalars than this are spread over the steps. Their product could leave
// the range that they are there to keep the values in.
constexpr size_t kMostGathered = 24;

class Writer {
 public:
  Writer(const Network& network, const ir::ContractionOrder& order,
         const Term& like)
      : network_(network),
        order_(order),
        like_(like),
        einsum_(network.extents),
        values_(network.factors) {}

  // The operand or step that takes the scalars: the last of the smallest, so
  // that networks which differ only in their scalars share the most.
  size_t Scaled() const {
    size_t scaled = 0;
    for (size_t i = 1; i < values_.size() + order_.pairings.size(); ++i) {
      if (SizeOf(i) < 2 * SizeOf(scaled)) scaled = i;
    }
    return scaled;
  }

  double SizeOf(size_t value) const {
    const size_t leaves = network_.factors.size();
    return einsum_.Size(value < leaves ? network_.factors[value].tensor.labels
                                       : order_.pairings[value - leaves].kept);
  }

  Term Write() && {
    if (values_.empty()) values_.push_back({{Number(1), {}}});
    const size_t leaves = values_.size();
    const size_t count = leaves + order_.pairings.size();
    const size_t scaled = Scaled();
    const absl::Span<const Factor> scalars = network_.scalars;
    const bool spreads = scalars.size() > kMostGathered && count > leaves;
    for (size_t i = 0; i < count; ++i) {
      if (i >= leaves) {
        values_.push_back(
            {Multiply(order_.pairings[i - leaves], i + 1 == count)});
      }
      if (i == scaled) {
        Scale(values_[i], spreads ? scalars.first(0) : scalars,
              network_.numerator, network_.denominator);
      }
      if (spreads && i >= leaves) {
        const size_t steps = count - leaves;
        const size_t begin = (i - leaves) * scalars.size() / steps;
        const size_t end = (i - leaves + 1) * scalars.size() / steps;
        Scale(values_[i], scalars.subspan(begin, end - begin), 1, 1);
      }
    }
    const Dims& result = network_.result;
    return rules::Reshape(
        einsum_.Arrange(rules::SumExcept(AsMultiplier(values_.back()), result),
                        result),
        like_.shape());
  }

 private:
  Term Number(double value) const {
    return rules::internal::Source(
        like_, ir::Constant{ir::Tensor::Scalar(like_.type().dtype, value)});
  }

  static Labeled AsMultiplier(const Factor& factor) {
    const auto& [term, labels] = factor.tensor;
    return {factor.divides ? rules::Fill(term, 1) / term : term, labels};
  }

  Labeled Multiply(const ir::Pairing& step, bool is_last) const {
    const Factor* x = &values_[step.left];
    const Factor* y = &values_[step.right];
    if (x->divides) std::swap(x, y);
    const auto& [term, labels] = x->tensor;
    if (y->divides && !x->divides &&
        ir::Difference(y->tensor.labels, labels).empty()) {
      return rules::SumExcept(
          {term / einsum_.Arrange(y->tensor, labels), labels}, step.kept);
    }
    const Labeled a = AsMultiplier(*x);
    const Labeled b = AsMultiplier(*y);
    if (!is_last) return einsum_.Intermediate(a, b, step.kept);
    const Dims kept = ir::Intersection(network_.result, step.kept);
    return {einsum_.Product(a, b, kept), kept};
  }

  void Scale(Factor& value, absl::Span<const Factor> scalars, double numerator,
             double denominator) const {
    Term above = Number(numerator);
    Term below = Number(denominator);
    for (const Factor& scalar : scalars) {
      Term& side = scalar.divides ? below : above;
      side = side * scalar.tensor.term;
    }
    value = {AsMultiplier(value)};
    auto& [term, labels] = value.tensor;
    if (scalars.empty() && numerator == -denominator) {
      term = -term;
    } else if (above.ok() && above.uniform() == 1) {
      term = term / einsum_.Arrange({below, {}}, labels);
    } else {
      term = term * einsum_.Arrange({above / below, {}}, labels);
    }
  }

  const Network& network_;
  const ir::ContractionOrder& order_;
  const Term& like_;
  const rules::Einsum einsum_;
  std::vector<Factor> values_;  // The factors, and then each step's product.
};

}  // namespace

Term MultiplyOut(const Network& network, const Term& like) {
  // A smaller gain is lost in what the costs leave out.
  constexpr double kLeastGain = 0.01;
  if (network.needs_terms) return Term::Refusal("a sum may have no terms");
  std::vector<Dims> operands;
  operands.reserve(network.factors.size());
  for (const Factor& factor : network.factors) {
    operands.push_back(factor.tensor.labels);
  }
  const ir::ContractionOrder order =
      ir::BestOrder(operands, network.result, network.extents);
  Writer writer(network, order, like);
  double cost = order.cost;
  if (!operands.empty() &&
      (!network.scalars.empty() || network.numerator != network.denominator)) {
    const double size = writer.SizeOf(writer.Scaled());
    cost += ir::ProductCost(size, size);
  }
  if (cost >= (1 - kLeastGain) * network.written_cost) {
    return Term::Refusal("no other order is cheaper");
  }
  return rules::ZeroIfEmpty(std::move(writer).Write(), network.repeated);
}

}  // namespace yolk::solve

#include "ir/numpy/derivatives.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/axes.h"
#include "ir/derivative/derivative.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/layout.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

// Forming a Jacobian is like multiplying it by the identity, whose structure
// saves some of the work. So it pays to avoid that only for far fewer vectors.
constexpr int64_t kColumnsPerVector = 8;
// How many sums, scales and transposes to look through for a Jacobian.
constexpr int kDeepestJacobian = 5;

// Multiplies matrices by given vectors. Each function gives nullopt unless it
// found a Jacobian that it need not form.
class VectorProducts {
 public:
  VectorProducts(ArrayBuilder& b, ValueId vectors, Dims labels, int rank)
      : b_(b), vectors_(vectors), labels_(std::move(labels)), rank_(rank) {}

  std::optional<ValueOr> With(ValueId matrix, const Dims& labels,
                              int depth = 0) {
    if (b_.jacobians().contains(matrix)) return WithJacobian(matrix, labels);
    if (depth == kDeepestJacobian) return std::nullopt;
    const Node node = b_.node(matrix);
    if (const auto* transpose = node.As<ir::Transpose>()) {
      return With(node.operands[0],
                  Gather(labels, Inverse(transpose->permutation)), depth + 1);
    }
    const auto* map = node.As<Elementwise>();
    if (map == nullptr || !IsLinear(node)) return std::nullopt;
    const bool scales =
        node.Applies(Function::kMultiply) || node.Applies(Function::kDivide);
    std::vector<std::optional<ValueOr>> found;
    for (const ValueId x : node.operands)
      found.push_back(With(x, labels, depth + 1));
    if (std::ranges::none_of(found,
                             [](const auto& x) { return x.has_value(); }))
      return std::nullopt;
    ValueIds parts;
    for (const ValueId x : node.operands) {
      const auto otherwise = [&]() -> ValueOr {
        if (scales) return b_.node(x).operands[0];
        return b_.Add(Contract::Of(labels, labels_, Iota(rank_)),
                      {x, vectors_});
      };
      const std::optional<ValueOr>& product = found[parts.size()];
      YOLK_ASSIGN_OR_RETURN(parts.emplace_back(),
                            product ? *product : otherwise());
    }
    return Map(b_, map->function, parts);
  }

 private:
  bool IsRepeatedScalar(ValueId x) const {
    const auto* broadcast = b_.node(x).As<Broadcast>();
    return broadcast != nullptr && broadcast->kept.empty() &&
           !b_.jacobians().contains(x);
  }

  bool IsLinear(const Node& node) const {
    using enum Function;
    const bool scales_by_last = IsRepeatedScalar(node.operands.back());
    return node.Applies(kAdd) || node.Applies(kSubtract) ||
           node.Applies(kNegate) || (node.Applies(kDivide) && scales_by_last) ||
           (node.Applies(kMultiply) &&
            (scales_by_last || IsRepeatedScalar(node.operands[0])));
  }

  std::optional<ValueOr> WithJacobian(ValueId matrix, const Dims& labels) {
    const auto [y, variable] = b_.jacobians().at(matrix);
    const Dims rows = Gather(labels, Iota(b_.rank(y)));
    const Dims columns = Difference(labels, rows);
    const Dims summed = Difference(labels, Iota(rank_));
    const bool sums_rows = summed == rows;
    if ((!sums_rows && summed != columns) ||
        Intersection(labels, labels_) != summed) {
      return std::nullopt;
    }
    const Dims batch = Difference(labels_, summed);
    const int64_t count =
        TypicalElements(Gather(b_.shape(vectors_), Positions(labels_, batch)));
    const int64_t columns_formed =
        std::min(b_.type(y).elements(), b_.type(variable).elements());
    if (count > 1 && count * kColumnsPerVector > columns_formed)
      return std::nullopt;

    YOLK_ASSIGN_OR_RETURN(
        const ValueId weights,
        Transpose(b_, vectors_, Positions(labels_, Concat(batch, summed))));
    const auto multiply = sums_rows ? derivative::VectorJacobianProduct
                                    : derivative::JacobianVectorProduct;
    YOLK_ASSIGN_OR_RETURN(const ValueId product,
                          multiply(b_.builder(), y, variable, weights));
    return Transpose(b_, product,
                     Inverse(Concat(batch, sums_rows ? columns : rows)));
  }

  ArrayBuilder& b_;
  ValueId vectors_;
  Dims labels_;
  int rank_;  // Of a product.
};

}  // namespace

ValueOr Variable(ArrayBuilder& b, ValueId x) {
  if (IsFloat(b.dtype(x))) return b.builder().AddVariable(x);
  return Refuse("a derivative is taken with respect to floats, not ",
                ToString(b.type(x)));
}

absl::StatusOr<std::vector<ValueId>> Jacobians(
    ArrayBuilder& b, ValueId y, absl::Span<const ValueId> variables) {
  if (!IsFloat(b.dtype(y))) {
    return Refuse("a derivative is that of floats, but the function gives ",
                  ToString(b.type(y)));
  }
  const ValueId first_new = b.builder().size();
  YOLK_ASSIGN_OR_RETURN(std::vector<ValueId> jacobians,
                        derivative::Jacobians(b.builder(), y, variables));
  for (size_t i = 0; i < jacobians.size(); ++i) {
    // One that was there already costs nothing to form.
    if (b.rank(y) == 0 || jacobians[i] < first_new) continue;
    b.jacobians().try_emplace(jacobians[i], y, variables[i]);
  }
  return jacobians;
}

std::optional<ValueOr> MultiplyByJacobian(ArrayBuilder& b,
                                          const Contract& contract, ValueId lhs,
                                          ValueId rhs) {
  if (b.jacobians().empty() || b.dtype(lhs) != b.dtype(rhs)) {
    return std::nullopt;
  }
  const auto& [left, right, rank] = contract;
  if (auto product = VectorProducts(b, rhs, right, rank).With(lhs, left)) {
    return product;
  }
  return VectorProducts(b, lhs, left, rank).With(rhs, right);
}

}  // namespace yolk::ir::numpy
